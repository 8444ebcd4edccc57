package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

func TestTheFirstFormatNeedsTheFirstLevel(t *testing.T) {
	p := mustParse(t, `
version: 1
default: Require approval
mode: Shadow
on_change: block
hide: [resources]
rate_limit: [1/s per agent, {max: 1, window: 1, per: Server, cost: args.n}]
methods: {tools/list: deny, ping: {action: allow, reason: Why not.}}
categories: {read: allow, write: deny, execute: deny, financial: deny, destructive: deny, unknown: deny}
tools:
  recommended: &held {action: require_approval, approval: {hold: 1s, expires: 1m}}
  arguments: [{<<: *held, agents: [a], when: args.n > 1, reason: Large.}, {action: rate-limit, rate_limit: 1/s}]
`)
	assert.Empty(t, p.NewFields)
	assert.Equal(t, FirstLevel, p.Level())
}

// None of these compiles: each stands for something that a later release adds, with no word in level.go.
func TestWhatTheFirstFormatLacksIsNew(t *testing.T) {
	for src, want := range map[string]string{
		"later: {a: b}":    "later",
		"default: Later":   "default: later",
		"hide: [{a: b}]":   "hide[0].a",
		"tools: {a: soon}": "tools.a: soon",
		"tools: {a: [allow, {action: allow, later: x}]}":           "tools.a[1].later",
		"tools: {a: {approval: {later: x}}}":                       "tools.a.approval.later",
		"categories: {later: allow}":                               "categories.later",
		"categories: {read: {rate_limit: [{max: 1, per: later}]}}": "categories.read.rate_limit[0].per: later",
		"methods: {ping: {action: require_approval}}":              "methods.ping.action: require_approval",
	} {
		doc, err := syntax.Read([]byte(src))
		require.NoError(t, err)
		var c compiler
		c.Flatten(doc.Root, "")
		c.findNew(doc.Root, "", firstFormat)
		assert.Equal(t, []string{want}, c.newFields, src)
	}
}
