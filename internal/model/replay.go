package model

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// JudgedCall is what a replay needs of a recorded call that a policy was asked about, or that gave labels.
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
	ServerID, AgentID            uuid.UUID
	Method                       string
	Judged                       bool   // otherwise it is there only because it was forwarded, and so gave labels
	Status                       string // of its result, if that was asked for and is there
	Took                         time.Duration
}

// CallSpan selects some servers' calls from Since up to, but not including, Until.
type CallSpan struct {
	ServerIDs     []uuid.UUID
	Server        string // its slug, if there is only one
	Since, Until  time.Time
	WithArguments bool // without it, Arguments are left out
	WithForwarded bool // adds every other call that was forwarded; Server must then be empty. With neither, Status is left out
}

// LabelsCleared is the action of the change that clears an agent's labels.
const LabelsCleared = "agent.labels_cleared"

// LabelClearing is one such change.
type LabelClearing struct {
	Time    time.Time
	AgentID string
}
