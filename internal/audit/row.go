package audit

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"
)

// The kinds of row.
const (
	CallKind   = "call"
	ChangeKind = "change"
)

// Row is a call or a change exactly as it is stored, column for column.
type Row struct {
	OrgID uuid.UUID
	ID    uuid.UUID
	Time  time.Time
	Kind  string

	ServerID      *uuid.UUID
	Server        string
	AgentID       *uuid.UUID
	Agent         string
	Person        string
	Session       string
	Method        string
	Tool          string
	Outcome       string
	WouldBe       string
	Rule          string
	Reason        string
	Continues     *uuid.UUID
	ApprovalID    *uuid.UUID
	PolicyVersion int
	Arguments     string
	ArgumentsKept string
	Masked        bool
	Truncated     bool

	Actor   string
	TokenID *uuid.UUID
	Action  string
	Target  string
	Detail  string

	Chain int64
	Seq   int64
	Hash  []byte

	Toolset  string
	Findings string
}

// encode appends all of the row but its hash. The numbers are part of the stored format.
func (r *Row) encode(f fields) fields {
	return f.id(1, &r.OrgID).id(2, &r.ID).number(3, r.Time.UnixMicro()).text(4, r.Kind).number(5, r.Chain).number(6, r.Seq).
		id(7, r.ServerID).text(8, r.Server).id(9, r.AgentID).text(10, r.Agent).text(11, r.Person).text(12, r.Session).
		text(13, r.Method).text(14, r.Tool).text(15, r.Outcome).text(16, r.WouldBe).text(17, r.Rule).text(18, r.Reason).
		id(19, r.Continues).id(20, r.ApprovalID).number(21, int64(r.PolicyVersion)).
		text(22, r.Arguments).text(23, r.ArgumentsKept).flag(24, r.Masked).flag(25, r.Truncated).
		text(26, r.Actor).id(27, r.TokenID).text(28, r.Action).text(29, r.Target).text(30, r.Detail).
		text(31, r.Toolset).text(32, r.Findings)
}

// fields is what gets hashed. Each has a number and a known length, so no two
// rows encode alike; empty ones are left out, so a new column spoils no old hash.
type fields []byte

func (f fields) text(field byte, value string) fields {
	if value == "" {
		return f
	}
	return append(f.number(field, int64(len(value))), value...)
}

func (f fields) number(field byte, value int64) fields {
	if value == 0 {
		return f
	}
	return binary.AppendVarint(append(f, field), value)
}

func (f fields) id(field byte, value *uuid.UUID) fields {
	if value == nil {
		return f
	}
	return append(append(f, field), value[:]...)
}

func (f fields) flag(field byte, value bool) fields {
	if !value {
		return f
	}
	return append(f, field)
}
