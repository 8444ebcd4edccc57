package policy

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

const (
	expectHidden = "hidden"
	maxTimes     = 100_000
)

var (
	suiteKeys = vocabulary{"key", []string{"policy", "tools", "cases"}}
	caseKeys  = vocabulary{"key", []string{
		"name", "agent", "session", "tool", "arguments", "category", "severity", "changed", "approved", "at", "after", "times",
		"expect", "rule", "reason",
	}}
	expectations = vocabulary{"outcome", []string{string(Allowed), string(Denied), expectHidden, string(RateLimited), string(PendingApproval)}}
	severities   = vocabulary{"severity", []string{"low", "medium", "high", "critical"}}
	booleans     = vocabulary{"value", []string{"true", "false"}}

	// suiteStart is a Monday noon, so that a suite means the same whenever it runs.
	suiteStart = time.Date(2024, time.January, 1, 12, 0, 0, 0, time.UTC)
)

// Suite is a file of test cases for a policy.
type Suite struct {
	Policy, Tools string // the names of files, as written; either may be empty
	cases         []testCase
}

type testCase struct {
	Attempt
	name                 string
	line                 int
	times                int64
	expect, rule, reason string
}

// CaseResult is how one case went.
type CaseResult struct {
	Name    string
	Line    int
	Failure string // empty if it passed
}

// ParseSuite reads test cases in YAML or JSON. Its error is always an Errors.
func ParseSuite(src []byte) (*Suite, error) {
	doc, err := readDocument(src)
	if err != nil {
		return nil, err
	}
	var c compiler
	var s Suite
	c.flatten(doc.root, "")
	understood := c.fields(doc.root, "", suiteKeys, func(key string, value *node, path string) {
		switch key {
		case "policy":
			s.Policy, _ = c.text(value, path)
		case "tools":
			s.Tools, _ = c.text(value, path)
		case "cases":
			now := time.Time{}
			oneOrMany(value, path, func(item *node, path string) {
				s.cases = append(s.cases, c.testCase(item, path, now))
				now = s.cases[len(s.cases)-1].Now
			})
		}
	})
	if understood && len(s.cases) == 0 {
		c.addf(doc.root.at, "cases", "there are no cases; write one such as {tool: delete_vm, expect: denied}")
	}
	return &s, c.err()
}

func (c *compiler) testCase(n *node, path string, previous time.Time) testCase {
	t := testCase{line: n.at.line, times: 1}
	t.Agent, t.Now = "agent", cmp.Or(previous, suiteStart)
	texts := map[string]*string{"name": &t.name, "agent": &t.Agent, "session": &t.Session, "tool": &t.Tool.Name, "rule": &t.rule, "reason": &t.reason}
	var wait time.Duration
	understood := c.fields(n, path, caseKeys, func(key string, value *node, path string) {
		switch key {
		case "arguments":
			t.Arguments = c.arguments(value, path)
		case "category":
			t.Tool.Category = c.word(value, path, categories)
		case "severity":
			t.Tool.Severity = c.word(value, path, severities)
		case "changed":
			t.Tool.Changed = c.word(value, path, booleans) == "true"
		case "approved":
			t.Approved = c.word(value, path, booleans) == "true"
		case "at":
			t.Now = c.instant(value, path, previous)
		case "after":
			wait = c.duration(value, path, 0, 2*maxWindow, "up to two years")
		case "times":
			if t.times = wholeNumber(value.text); t.times < 1 || t.times > maxTimes {
				c.addf(value.at, path, "times must be a whole number from 1 to %d", maxTimes)
			}
		case "expect":
			t.expect = c.word(value, path, expectations)
		default:
			*texts[key], _ = c.text(value, path)
		}
	})
	for _, key := range []string{"tool", "expect"} {
		if understood && n.get(key) == nil {
			c.addf(n.at, fieldPath(path, key), "a case needs a tool and what to expect, as in {tool: delete_vm, expect: denied}")
		}
	}
	t.Now, t.name = t.Now.Add(wait), cmp.Or(t.name, t.Tool.Name)
	return t
}

func (c *compiler) instant(n *node, path string, notBefore time.Time) time.Time {
	at, err := time.Parse(time.RFC3339Nano, n.text)
	if err != nil {
		c.addf(n.at, path, "expected a time with its zone, such as 2026-03-02T09:30:00Z, found %s", n.describe())
	} else if at.Before(notBefore) {
		c.addf(n.at, path, "time does not go back: the case before is at %s", notBefore.Format(time.RFC3339))
	}
	return at
}

func (c *compiler) arguments(n *node, path string) jsontext.Value {
	if n.kind != kindMap && n.kind != kindNull {
		c.addf(n.at, path, "expected a map of arguments, found %s", n.describe())
	}
	arguments := appendJSONWith(nil, n, appendTypedScalar)
	if err := wire.CheckUnambiguous(arguments); err != nil {
		c.addf(n.at, path, "a worker would refuse these before any rule is asked: %v", err)
	}
	return arguments
}

// Run makes the calls in order, as if the policy were enforced, so counts carry over from one case to the next.
// With no tools, each is accepted and has only the class that its case gives it.
func (s *Suite) Run(p *Policy, tools Toolset) []CaseResult {
	simulation := p.Simulate(tools)
	results := make([]CaseResult, len(s.cases))
	for i, t := range s.cases {
		if known := tools.Tool(t.Tool.Name); len(tools.tools) > 0 {
			t.Tool = Tool{known.Name, cmp.Or(t.Tool.Category, known.Category), cmp.Or(t.Tool.Severity, known.Severity), t.Tool.Changed || known.Changed}
		}
		results[i] = CaseResult{Name: t.name, Line: t.line}
		for n := int64(1); n <= t.times && results[i].Failure == ""; n++ {
			if results[i].Failure = t.failure(simulation.Try(t.Attempt)); results[i].Failure != "" && t.times > 1 {
				results[i].Failure = fmt.Sprintf("call %d of %d: %s", n, t.times, results[i].Failure)
			}
		}
	}
	return results
}

func (t testCase) failure(v Verdict) string {
	got := string(v.Outcome)
	if v.Hidden && t.expect != got {
		got = expectHidden
	}
	want := t.expect
	if t.rule != "" {
		want += " by " + t.rule
	}
	if t.reason != "" {
		want += " with a reason that holds " + quote(t.reason)
	}
	if got == t.expect && cmp.Or(t.rule, v.Rule) == v.Rule && strings.Contains(v.Reason, t.reason) {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("expected %s, got %s by %s. %s", want, got, v.Rule, v.Reason))
}
