package model

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// JudgedCall is what a replay needs of a recorded call that a policy was asked about.
type JudgedCall struct {
	LogPosition
	Server, Agent, Session, Tool string
	Person                       string // empty if there was none
	Outcome, Rule                string
	Reason                       string
	Arguments                    jsontext.Value
	Kept                         ArgumentMode
	Marked                       bool // something in Arguments was masked or cut
	Held                         bool // it needed approval
	Unsent                       bool // it was allowed, and never left the worker
}

// CallSpan selects some servers' calls from Since up to, but not including, Until.
type CallSpan struct {
	ServerIDs     []uuid.UUID
	Server        string // its slug, if there is only one
	Since, Until  time.Time
	WithArguments bool // without it, Arguments and Unsent are left out
}
