package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolgate/toolgate/internal/secret"
)

// pendingMark is the comment on a key that has been added and not yet promoted.
const pendingMark = " # added; it only opens"

// KeyFile is the path of a file of master keys, of which the first seals.
type KeyFile string

// KeyFileIn returns the key file of a data folder.
func KeyFileIn(dataDir string) KeyFile { return KeyFile(filepath.Join(dataDir, keyFile)) }

func (f KeyFile) read() (keys []string, pending bool, _ error) {
	content, err := readKey(string(f))
	return secret.SplitKeys(content), strings.HasSuffix(content, pendingMark), err
}

// Add generates a key that processes can open with, before any seals with it.
func (f KeyFile) Add() error {
	keys, _, err := f.read()
	if err != nil {
		return err
	}
	if len(keys) > 1 {
		return fmt.Errorf("%s holds %d keys: finish the change that is under way", f, len(keys))
	}
	return writeLine(string(f), keys[0]+"\n"+secret.GenerateKey()+pendingMark, privateFile)
}

// Promote makes the added key the one that seals, if known confirms that every process can open with it.
func (f KeyFile) Promote(known func() error) error {
	keys, pending, err := f.read()
	if err != nil {
		return err
	}
	if !pending {
		return fmt.Errorf("%s holds no key that waits to be promoted", f)
	}
	if err := known(); err != nil {
		return err
	}
	last := len(keys) - 1
	return writeLine(string(f), keys[last]+"\n"+strings.Join(keys[:last], "\n"), privateFile)
}

// Retired is the file in which Retire keeps the keys that it removes, since older backups need them.
func (f KeyFile) Retired() string { return string(f) + ".retired" }

// Retire removes all keys but the first, if unused confirms that nothing stored needs them.
func (f KeyFile) Retire(unused func() error) error {
	keys, pending, err := f.read()
	switch {
	case err != nil:
		return err
	case pending:
		return errors.New("the added key has not been promoted yet")
	case len(keys) == 1:
		return fmt.Errorf("%s holds only one key", f)
	}
	if err := unused(); err != nil {
		return err
	}
	earlier, err := os.ReadFile(f.Retired())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeLine(f.Retired(), string(earlier)+strings.Join(keys[1:], "\n"), privateFile); err != nil {
		return err
	}
	return writeLine(string(f), keys[0], privateFile)
}
