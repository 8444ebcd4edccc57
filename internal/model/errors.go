package model

import "errors"

// What the store reports when it will not do as asked.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)

// ErrApprovalsFull means that an organisation's approvals are at their quota.
var ErrApprovalsFull = errors.New("the approvals are at their quota")

// ErrUnavailable means that the database is down, frozen, or out of disk, memory or connections.
var ErrUnavailable = errors.New("the database is unavailable")
