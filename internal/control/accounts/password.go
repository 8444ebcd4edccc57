package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

const (
	saltSize   = 16
	digestSize = 32
	costFormat = "m=%d,t=%d,p=%d"
)

// cost is argon2id's work factor. Each hash names its own, so it can be raised later.
type cost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

var currentCost = cost{memoryKiB: 19 * 1024, passes: 2, lanes: 1}

var errBadHash = errors.New("stored password hash is not argon2id in PHC form")

// hasher hashes and checks passwords, a few at a time, so that a flood of
// logins queues instead of exhausting memory.
type hasher struct {
	slots *semaphore.Weighted
}

// newHasher returns a hasher that runs at most one hash per core, and at most 8.
func newHasher() *hasher {
	return &hasher{slots: semaphore.NewWeighted(int64(min(runtime.GOMAXPROCS(0), 8)))}
}

// Hash returns the form in which a password is stored.
func (h *hasher) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // documented never to fail
	digest, err := h.derive(ctx, password, salt, currentCost)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s",
		argon2.Version, currentCost.memoryKiB, currentCost.passes, currentCost.lanes, encode(salt), encode(digest)), nil
}

// Verify reports whether password made hash. An empty hash stands for an
// unknown account: it matches nothing, and takes as long as any other.
func (h *hasher) Verify(ctx context.Context, password, hash string) (bool, error) {
	if hash == "" {
		_, err := h.Hash(ctx, password)
		return false, err
	}
	parts := strings.Split(hash, "$")
	if len(parts) != 6 || parts[1] != "argon2id" {
		return false, errBadHash
	}
	var c cost
	_, costErr := fmt.Sscanf(parts[3], costFormat, &c.memoryKiB, &c.passes, &c.lanes)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	want, digestErr := base64.RawStdEncoding.DecodeString(parts[5])
	if errors.Join(costErr, saltErr, digestErr) != nil || c.passes == 0 || c.lanes == 0 {
		return false, errBadHash
	}
	got, err := h.derive(ctx, password, salt, c)
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}

func (h *hasher) derive(ctx context.Context, password string, salt []byte, c cost) ([]byte, error) {
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.slots.Release(1)
	// Keyboards differ in how they compose the same accented letter.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memoryKiB, c.lanes, digestSize), nil
}
