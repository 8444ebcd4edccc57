package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// Head is a chain's last row at some time. Kept outside the database, it shows
// whether the log has since been put back to an earlier state, or deleted whole.
type Head struct {
	Org  string // its slug
	Seq  int64
	Hash []byte
}

func (h Head) String() string {
	return fmt.Sprintf("%s:%d:%x", h.Org, h.Seq, h.Hash)
}

// UnmarshalText reverses String.
func (h *Head) UnmarshalText(text []byte) error {
	org, rest, _ := strings.Cut(strings.TrimSpace(string(text)), ":")
	seqText, hashText, _ := strings.Cut(rest, ":")
	seq, seqErr := strconv.ParseInt(seqText, 10, 64)
	hash, hashErr := hex.DecodeString(hashText)
	if org == "" || seqErr != nil || seq < 1 || hashErr != nil || len(hash) != sha256.Size {
		return fmt.Errorf("%.100q is not a head as verify prints it: ORGANISATION:ROW:HASH", text)
	}
	*h = Head{Org: org, Seq: seq, Hash: hash}
	return nil
}
