package model

import "errors"

// What the store reports when it will not do as asked.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)
