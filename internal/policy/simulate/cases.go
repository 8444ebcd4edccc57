package simulate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	expectHidden = "hidden"
	maxTimes     = 100_000
)

var (
	suiteKeys = syntax.Keys("policy", "organization_policy", "tools", "cases")
	caseKeys  = syntax.Keys(
		"name", "agent", "person", "groups", "server", "session", "tool", "arguments", "category", "severity", "labels", "changed", "approved",
		"result", "fails", "at", "after", "times", "expect", "rule", "reason",
	)
	expectations = syntax.Words("outcome", string(Allowed), string(Denied), expectHidden, string(RateLimited), string(PendingApproval))
	proposable   = syntax.Words("label of a record", policy.AllProposed.List()...)
	severities   = syntax.Words("severity", policy.Severities...)

	// suiteStart is a Monday noon, so that a suite means the same whenever it runs.
	suiteStart = time.Date(2024, time.January, 1, 12, 0, 0, 0, time.UTC)
)

// Suite is a file of test cases for a policy.
type Suite struct {
	Policy, OrgPolicy, Tools string // the names of files, as written; any may be empty
	cases                    []testCase
}

type testCase struct {
	Attempt
	name                 string
	line                 int
	times                int64
	labels               *policy.ProposedLabels // in place of those that the record proposes
	expect, rule, reason string
}

// CaseResult is how one case went.
type CaseResult struct {
	Name    string
	Line    int
	Failure string // empty if it passed
}

// ParseSuite reads test cases in YAML or JSON. Its error is always a syntax.Errors.
func ParseSuite(src []byte) (*Suite, error) {
	doc, err := syntax.Read(src)
	if err != nil {
		return nil, err
	}
	var c suiteReader
	var s Suite
	c.Flatten(doc.Root, "")
	understood := c.Fields(doc.Root, "", suiteKeys, func(key string, value *syntax.Node, path string) {
		switch key {
		case "policy":
			s.Policy, _ = c.Text(value, path)
		case "organization_policy":
			s.OrgPolicy, _ = c.Text(value, path)
		case "tools":
			s.Tools, _ = c.Text(value, path)
		case "cases":
			now := time.Time{}
			syntax.OneOrMany(value, path, func(item *syntax.Node, path string) {
				s.cases = append(s.cases, c.testCase(item, path, now))
				now = s.cases[len(s.cases)-1].Now
			})
		}
	})
	if understood && len(s.cases) == 0 {
		c.Addf(doc.Root.At, "cases", "there are no cases; write one such as {tool: delete_vm, expect: denied}")
	}
	return &s, c.Err()
}

// suiteReader turns flattened nodes into test cases.
type suiteReader struct {
	syntax.Checker
}

func (c *suiteReader) testCase(n *syntax.Node, path string, previous time.Time) testCase {
	t := testCase{line: n.At.Line, times: 1}
	t.Agent, t.Server, t.Now = "agent", "server", cmp.Or(previous, suiteStart)
	texts := map[string]*string{
		"name": &t.name, "agent": &t.Agent, "server": &t.Server,
		"session": &t.Session, "tool": &t.Tool.Name, "rule": &t.rule, "reason": &t.reason,
	}
	var wait time.Duration
	understood := c.Fields(n, path, caseKeys, func(key string, value *syntax.Node, path string) {
		switch key {
		case "arguments":
			t.Arguments = c.arguments(value, path)
		case "person":
			email, ok := c.Text(value, path)
			if t.Person.Email = strings.ToLower(email); ok && (policy.IsGlob(email) || !policy.CanMatchEmail(email)) {
				c.Addf(value.At, path, "expected an email address, found %s", value.Describe())
			}
		case "groups":
			syntax.OneOrMany(value, path, func(item *syntax.Node, path string) {
				if c.Name(item, path) {
					t.Person.Groups = append(t.Person.Groups, item.Text)
				}
			})
		case "category":
			t.Tool.Category = c.Word(value, path, policy.Categories)
		case "severity":
			t.Tool.Severity = c.Word(value, path, severities)
		case "labels":
			t.labels = new(c.labels(value, path))
		case "result":
			t.Result = syntax.TypedJSON(value)
		case "fails":
			if c.Bool(value, path) {
				t.Ending = Failed
			}
		case "changed":
			t.Tool.Changed = c.Bool(value, path)
		case "approved":
			t.Approved = c.Bool(value, path)
		case "at":
			t.Now = c.instant(value, path, previous)
		case "after":
			wait = c.Duration(value, path, 0, 2*policy.MaxWindow, "up to two years")
		case "times":
			if t.times = syntax.WholeNumber(value.Text); t.times < 1 || t.times > maxTimes {
				c.Addf(value.At, path, "times must be a whole number from 1 to %d", maxTimes)
			}
		case "expect":
			t.expect = c.Word(value, path, expectations)
		default:
			*texts[key], _ = c.Text(value, path)
		}
	})
	for _, key := range []string{"tool", "expect"} {
		if understood && n.Get(key) == nil {
			c.Addf(n.At, syntax.FieldPath(path, key), "a case needs a tool and what to expect, as in {tool: delete_vm, expect: denied}")
		}
	}
	if len(t.Person.Groups) > 0 && n.Get("person") == nil {
		c.Addf(n.At, syntax.FieldPath(path, "person"), "only a person is in groups; add one, as in person: dev1@example.com")
	}
	t.Now, t.name = t.Now.Add(wait), cmp.Or(t.name, t.Tool.Name)
	return t
}

func (c *suiteReader) labels(n *syntax.Node, path string) policy.ProposedLabels {
	var labels []string
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) { labels = append(labels, c.Word(item, path, proposable)) })
	return policy.Propose(labels)
}

func (c *suiteReader) instant(n *syntax.Node, path string, notBefore time.Time) time.Time {
	at, err := time.Parse(time.RFC3339Nano, n.Text)
	if err != nil {
		c.Addf(n.At, path, "expected a time with its zone, such as 2026-03-02T09:30:00Z, found %s", n.Describe())
	} else if at.Before(notBefore) {
		c.Addf(n.At, path, "time does not go back: the case before is at %s", notBefore.Format(time.RFC3339))
	}
	return at
}

func (c *suiteReader) arguments(n *syntax.Node, path string) jsontext.Value {
	if n.Kind != syntax.Map && n.Kind != syntax.Null {
		c.Addf(n.At, path, "expected a map of arguments, found %s", n.Describe())
	}
	arguments := syntax.TypedJSON(n)
	if err := wire.CheckUnambiguous(arguments); err != nil {
		c.Addf(n.At, path, "a worker would refuse these before any rule is asked: %v", err)
	}
	return arguments
}

// Run makes the calls in order, as if the policies were enforced, so counts and labels carry over from one case to the next.
// With no tools, each is accepted and has only the class and the labels that its case gives it. org may be nil.
func (s *Suite) Run(own, org *policy.Policy, tools policy.ServerTools) []CaseResult {
	simulation, server := New(), Alone(own, tools)
	simulation.KnowsResults = true
	if org != nil {
		server.Policy.Org = org.ForOrganization().Enforced()
	}
	results := make([]CaseResult, len(s.cases))
	for i, t := range s.cases {
		if known := tools.Tool(t.Tool.Name); len(tools.All()) > 0 {
			t.Tool = policy.Tool{
				Name: known.Name, Input: known.Input, Proposed: known.Proposed, Clashes: known.Clashes, Changed: t.Tool.Changed || known.Changed,
				Category: cmp.Or(t.Tool.Category, known.Category), Severity: cmp.Or(t.Tool.Severity, known.Severity),
			}
		}
		t.Tool.Proposed, server.Policy.Server = *cmp.Or(t.labels, &t.Tool.Proposed), t.Server
		results[i] = CaseResult{Name: t.name, Line: t.line}
		for n := int64(1); n <= t.times && results[i].Failure == ""; n++ {
			if results[i].Failure = t.failure(simulation.Try(server, t.Attempt)); results[i].Failure != "" && t.times > 1 {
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
		want += " with a reason that holds " + syntax.Quote(t.reason)
	}
	if got == t.expect && cmp.Or(t.rule, v.Rule) == v.Rule && strings.Contains(v.Reason, t.reason) {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("expected %s, got %s by %s. %s", want, got, v.Rule, v.Reason))
}
