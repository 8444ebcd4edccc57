// Package migrations embeds the database schema as numbered up and down steps.
//
// A step that adds a table must pass it to protect_table and give it a row
// policy; the store's tests walk the catalogue and fail if it does not.
package migrations

import "embed"

// Files holds the steps, named as golang-migrate expects.
//
//go:embed *.sql
var Files embed.FS
