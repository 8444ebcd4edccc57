// Package policy compiles a server's policy, and decides calls by it.
//
// It is pure: it does no I/O and reads no clock, so the same call under the same policy always gets the same
// decision. A decision names the limits to charge; counting them is the caller's job. The zero Decision denies.
//
// A worker needs only this package and the two that it builds on: syntax reads the text, and expr evaluates conditions
// and costs. The rest are for the people who write policies: edit, analyze, simulate and importer.
//
// # Adding a key
//
// In this order:
//
//  1. policy.go: a field of Policy, or in rule.go for a key of a rule.
//  2. compile.go: the key in policyKeys or ruleKeys, and the case that reads it. A key with a structure of its own gets
//     a file, as in compile_approval.go.
//  3. schema.json: the key, for editors. TestSchemaAgreesWithTheParser fails until it is there.
//  4. decide.go: what it does to a call, with examples in testdata/decide.
//  5. reach.go and tiers.go, if it changes which rule decides: they follow the order of decide.go.
//  6. analyze/loosen.go: how a change to it can let more through. analyze/warn.go: how it can be valid and yet wrong.
//  7. simulate/suggest.go: keptKeys, or a suggested policy drops it.
package policy
