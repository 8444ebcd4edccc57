package audit

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// How long an organisation's rows can be kept, in days.
const (
	DefaultRetention = 90
	MaxRetention     = 3650
)

// The first byte of what is hashed, so that a row's hash can never pass for a state's tag.
const (
	rowDomain   = 'r'
	stateDomain = 's'
)

// Why a chain cannot be used.
var (
	ErrChainKey   = errors.New("its key does not open: it was sealed under another TOOLGATE_SECRET_KEY, or has been swapped")
	ErrChainState = errors.New("the record of its ends and its retention has been changed")
)

// ChainState is a chain as it is stored. Tag vouches for the rest, so without
// the key nobody can move its ends or shorten its retention to cover a deletion.
type ChainState struct {
	OrgID         uuid.UUID
	ID            int64 // when it started, in Unix microseconds
	Original      bool  // it started with its organisation, and not in place of one that broke
	RetentionDays int
	BaseSeq       int64 // the last row that retention removed
	BaseHash      []byte
	HeadSeq       int64
	HeadHash      []byte
	Tag           []byte
	SealedKey     []byte // random, so that the master key can change without rewriting the log
}

// Started returns when the chain started.
func (s ChainState) Started() time.Time {
	return time.UnixMicro(s.ID).UTC()
}

// KeyOwner is what SealedKey is tied to, so that no other chain's key opens in its place.
func (s ChainState) KeyOwner() []byte {
	return binary.BigEndian.AppendUint64(s.OrgID[:], uint64(s.ID)) //nolint:gosec // only its bits matter
}

// Chain links rows: each one's hash is an HMAC-SHA256 of its columns and the hash before it.
type Chain struct {
	ChainState
	mac    hash.Hash
	buffer fields
}

// NewChain starts a chain under a new key.
func NewChain(sealer *secret.Sealer, org uuid.UUID, now time.Time, original bool, retentionDays int) *Chain {
	key := make([]byte, sha256.Size)
	_, _ = rand.Read(key) // documented never to fail
	state := ChainState{OrgID: org, ID: now.UnixMicro(), Original: original, RetentionDays: retentionDays, BaseHash: []byte{}, HeadHash: []byte{}}
	state.SealedKey = sealer.Seal(key, state.KeyOwner())
	return &Chain{ChainState: state, mac: hmac.New(sha256.New, key)}
}

// OpenChain resumes a stored chain. With ErrChainState it still returns one, fit only for checking rows.
func OpenChain(sealer *secret.Sealer, state ChainState) (*Chain, error) {
	key, err := sealer.Open(state.SealedKey, state.KeyOwner())
	if err != nil {
		return nil, ErrChainKey
	}
	chain := &Chain{ChainState: state, mac: hmac.New(sha256.New, key)}
	if !hmac.Equal(chain.State().Tag, state.Tag) {
		return chain, ErrChainState
	}
	return chain, nil
}

// State returns what to store of the chain as it is now.
func (c *Chain) State() ChainState {
	s := c.ChainState
	s.Tag = c.sum(fields{stateDomain}.flag(1, s.Original).number(2, int64(s.RetentionDays)).
		number(3, s.BaseSeq).text(4, string(s.BaseHash)).number(5, s.HeadSeq).text(6, string(s.HeadHash)))
	return s
}

// Append gives a row the next place in the chain.
func (c *Chain) Append(row *Row) {
	row.Chain, row.Seq = c.ID, c.HeadSeq+1
	row.Hash = c.hash(c.HeadHash, row)
	c.HeadSeq, c.HeadHash = row.Seq, row.Hash
}

// Cutoff returns the time before which rows have outlived the retention.
func (c *Chain) Cutoff(now time.Time) time.Time {
	return now.Add(-time.Duration(c.RetentionDays) * 24 * time.Hour)
}

// Expire moves the base past the expired among rows, which are the oldest, in order.
// It believes only a time that a row's hash vouches for: backdating a row must not
// make retention remove it and all before it.
func (c *Chain) Expire(rows []Row, cutoff time.Time) {
	previous := c.BaseHash
	for i := range rows {
		row := &rows[i]
		if c.follows(previous, row) && row.Seq <= c.HeadSeq {
			if !row.Time.Before(cutoff) {
				return
			}
			c.BaseSeq, c.BaseHash = row.Seq, row.Hash
		}
		previous = row.Hash
	}
}

func (c *Chain) follows(previous []byte, row *Row) bool {
	return hmac.Equal(c.hash(previous, row), row.Hash)
}

func (c *Chain) hash(previous []byte, row *Row) []byte {
	c.buffer = row.encode(append(c.buffer[:0], rowDomain).text(0, string(previous)))
	return c.sum(c.buffer)
}

func (c *Chain) sum(content fields) []byte {
	c.mac.Reset()
	c.mac.Write(content)
	return c.mac.Sum(nil)
}
