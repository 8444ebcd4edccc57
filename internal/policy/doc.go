// Package policy compiles a server's policy, and decides calls by it.
//
// It is pure: it does no I/O and reads no clock, so the same call under the same policy always gets the same
// decision. A decision names the limits to charge; counting them is the caller's job. The zero Decision denies.
//
// A worker needs only this package and the two that it builds on: syntax reads the text, and expr evaluates conditions
// and costs. The rest are for the people who write policies: edit, analyze, simulate and importer.
//
// CONTRIBUTING.md lists the files that a new key touches.
package policy
