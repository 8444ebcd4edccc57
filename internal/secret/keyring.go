// Package secret holds the cryptography that the control plane and the
// workers share: keys derived from the one master key, sealing, and the random
// tokens that people and agents present.
package secret

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

const keySize = 32

// Purpose names one use of the master key. Each gets an independent key, so a
// value made for one purpose is worthless for another. The strings are part of
// the stored format.
type Purpose string

// The uses of the master key.
const (
	LoginTokens          Purpose = "login-tokens"
	UpstreamCredentials  Purpose = "upstream-credentials" //nolint:gosec // a label
	AgentSessions        Purpose = "agent-sessions"
	SSESessions          Purpose = "sse-sessions"
	ApprovalArguments    Purpose = "approval-arguments"
	ApprovalFingerprints Purpose = "approval-fingerprints"
	Continuations        Purpose = "continuations"
	Webhooks             Purpose = "webhooks"
	AuditChains          Purpose = "audit-chains"
)

// Keyring derives every signing and sealing key from the master key.
type Keyring struct {
	master []byte
}

// GenerateKey returns a new master key in the form that ParseKey reads.
func GenerateKey() string {
	return base64.StdEncoding.EncodeToString(random(keySize))
}

// ParseKey reads a master key: 32 bytes in either base64 alphabet.
func ParseKey(encoded string) (*Keyring, error) {
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimSpace(encoded))
	master, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(standard, "="))
	if err != nil || len(master) != keySize {
		return nil, fmt.Errorf("must be %d bytes in base64; make one with: openssl rand -base64 %[1]d", keySize)
	}
	return &Keyring{master: master}, nil
}

// Key returns the 32-byte key for a purpose.
func (k *Keyring) Key(purpose Purpose) []byte {
	key, err := hkdf.Key(sha256.New, k.master, nil, "toolgate/"+string(purpose), keySize)
	if err != nil {
		panic(err) // only a length beyond 255 hash blocks fails
	}
	return key
}

// Fingerprints returns a keyed hash of data under each master key, the current one first.
func (k *Keyring) Fingerprints(purpose Purpose, data []byte) [][]byte {
	mac := hmac.New(sha256.New, k.Key(purpose))
	mac.Write(data)
	return [][]byte{mac.Sum(nil)}
}

// Sealer returns the sealer for a purpose.
func (k *Keyring) Sealer(purpose Purpose) *Sealer {
	// XChaCha's nonce is long enough to draw at random for every session ever opened.
	aead, err := chacha20poly1305.NewX(k.Key(purpose))
	if err != nil {
		panic(err) // only a wrong key length fails
	}
	return &Sealer{aead: aead}
}

// ErrUnsealable means that a value was altered, belongs to another owner, or
// was sealed under another master key.
var ErrUnsealable = errors.New("sealed value does not open with this secret key")

// Sealer encrypts and authenticates values.
type Sealer struct {
	aead cipher.AEAD
}

// Seal encrypts plain and ties it to owner, which Open must be given again.
func (s *Sealer) Seal(plain, owner []byte) []byte {
	nonce := random(s.aead.NonceSize())
	return s.aead.Seal(nonce, nonce, plain, owner)
}

// Open reverses Seal.
func (s *Sealer) Open(sealed, owner []byte) ([]byte, error) {
	size := s.aead.NonceSize()
	if len(sealed) < size {
		return nil, ErrUnsealable
	}
	plain, err := s.aead.Open(nil, sealed[:size], sealed[size:], owner)
	if err != nil {
		return nil, ErrUnsealable
	}
	return plain, nil
}

func random(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // documented never to fail
	return b
}
