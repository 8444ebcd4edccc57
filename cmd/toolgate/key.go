package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/toolgate/toolgate/internal/ops/local"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// keyCommand changes the master key in steps, so that no process ever meets a value that it cannot open.
type keyCommand struct {
	Add     keyAddCommand     `cmd:"" help:"Step 1: add a new key to the key file. Then restart every process."`
	Promote keyPromoteCommand `cmd:"" help:"Step 2: make it the key that seals and signs. Then restart every process."`
	Reseal  keyResealCommand  `cmd:"" help:"Step 3: bring all that is stored under it."`
	Retire  keyRetireCommand  `cmd:"" help:"Step 4: remove the old key from the key file. Then restart every process."`
}

type keyAddCommand struct{ keyedOperatorSettings }

func (c *keyAddCommand) Run() error {
	file, err := c.keyFile()
	if err != nil {
		return err
	}
	if err := file.Add(); err != nil {
		return err
	}
	fmt.Printf("A new key is in %s. Back that file up, restart every process, then run: toolgate key promote\n", file)
	return nil
}

type keyPromoteCommand struct{ keyedOperatorSettings }

func (c *keyPromoteCommand) Run(ctx context.Context) error {
	file, err := c.keyFile()
	if err != nil {
		return err
	}
	err = file.Promote(func() error {
		return c.withSettledKeys(ctx, func(*store.Store, *secret.Keyring) error { return nil })
	})
	if err == nil {
		fmt.Println("The new key comes first. Restart every process, then run: toolgate key reseal")
	}
	return err
}

type keyResealCommand struct{ keyedOperatorSettings }

func (c *keyResealCommand) Run(ctx context.Context) error {
	result, err := c.reseal(ctx)
	if err != nil {
		return err
	}
	if len(result.Unreadable) > 0 {
		return fmt.Errorf("%d values were left as they are: if you have their key, list it last", len(result.Unreadable))
	}
	fmt.Println("Nothing stored needs an old key. Logins and agent sessions from before the change do: retire it once they may end.")
	return nil
}

type keyRetireCommand struct{ keyedOperatorSettings }

func (c *keyRetireCommand) Run(ctx context.Context) error {
	file, err := c.keyFile()
	if err != nil {
		return err
	}
	err = file.Retire(func() error {
		result, err := c.reseal(ctx)
		if err == nil && result.Resealed > 0 {
			// An edit that began before its row was resealed may write the old value back.
			return errors.New("some values were still under an old key: run this again to confirm that none is left")
		}
		return err
	})
	if err == nil {
		fmt.Printf("The old key is now in %s, for older backups. Restart every process.\n", file.Retired())
	}
	return err
}

// keyFile returns the file that the settings name, or else that of toolgate up.
func (s *keyedOperatorSettings) keyFile() (local.KeyFile, error) {
	if s.SecretKey != "" {
		return "", errors.New("this step edits a key file, but TOOLGATE_SECRET_KEY is set: change that list yourself, as docs/operate/master-key.md shows")
	}
	if s.SecretKeyFile == "" {
		path, err := s.dataPath()
		if err != nil {
			return "", err
		}
		s.SecretKeyFile = string(local.KeyFileIn(path))
	}
	return local.KeyFile(s.SecretKeyFile), nil
}

// withSettledKeys runs work if the keys are the database's, and every running process has the same.
func (s *keyedOperatorSettings) withSettledKeys(ctx context.Context, work func(*store.Store, *secret.Keyring) error) error {
	return s.withKeys(ctx, func(database *store.Store, keys *secret.Keyring) error {
		if err := database.CheckKey(ctx); err != nil {
			return err
		}
		if err := database.CheckPeers(ctx); err != nil {
			return err
		}
		return work(database, keys)
	})
}

func (s *keyedOperatorSettings) reseal(ctx context.Context) (result store.Resealing, err error) {
	err = s.withSettledKeys(ctx, func(database *store.Store, keys *secret.Keyring) error {
		if result, err = database.Reseal(ctx, keys); err != nil {
			return err
		}
		for _, place := range result.Unreadable {
			fmt.Fprintln(os.Stderr, "No key opens", place)
		}
		fmt.Printf("Resealed: %d. Under the first key already: %d.\n", result.Resealed, result.Current)
		return nil
	})
	return result, err
}
