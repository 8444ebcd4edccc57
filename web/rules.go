package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/wire"
)

// choice is what a row of the tool table can be set to: an action, or allow with a limit.
type choice string

const (
	chooseAllow    choice = "allow"
	chooseLimit    choice = "limit"
	chooseApproval choice = "require_approval"
	chooseDeny     choice = "deny"
	chooseHide     choice = "hide"
)

var ruleChoices = []choice{chooseAllow, chooseLimit, chooseApproval, chooseDeny, chooseHide}

func (c choice) style() style { return styleOf(string(c)) }

// callLimit is the one limit that a row edits.
type callLimit struct {
	Max    int64  `json:"max"`
	Window string `json:"window"`
	Per    string `json:"per"`
}

// ruleRow is a tool in the table.
type ruleRow struct {
	policies.ToolPolicy // under the server's policy alone, which is what the row edits
	combined            policies.ToolRule
	record              risk.Tool
	choice              choice
	limit               callLimit
	reason              string // only what its own rule says
	// compound says that its own entry has conditions or is a list, even if every call gets the same.
	compound bool
	// schemaProblem says that validate_arguments cannot check all of its input schema.
	schemaProblem bool
}

func newRuleRow(tool policies.ToolPolicy, record risk.Tool) ruleRow {
	own, compound := plainRuleOf(tool)
	combined := tool.ToolRule
	tool.ToolRule = tool.ServerRule
	row := ruleRow{ToolPolicy: tool, combined: combined, record: record, choice: choiceOf(tool), limit: callLimit{10, "1m", string(policy.PerAgent)}, reason: own.Reason, compound: compound}
	// Saving writes over the tool's own limit, so that is the one to show, if it has one.
	i := slices.IndexFunc(tool.Charges, func(limit policy.Limit) bool { return countsToolCalls(limit) && limit.Rule == "tools."+tool.Name })
	if i < 0 {
		i = slices.IndexFunc(tool.Charges, countsToolCalls)
	}
	if i >= 0 {
		row.limit = callLimit{tool.Charges[i].Max, windowText(tool.Charges[i].Window), string(tool.Charges[i].Per)}
	}
	return row
}

// countsToolCalls is false for a spending cap, and for the limit across all tools.
func countsToolCalls(limit policy.Limit) bool {
	return limit.Measure == "" && limit.Rule != "rate_limit"
}

func choiceOf(tool policies.ToolPolicy) choice {
	if choice(tool.ServerRule.Action) == chooseAllow && slices.ContainsFunc(tool.Charges, countsToolCalls) {
		return chooseLimit
	}
	return choice(tool.ServerRule.Action)
}

func windowText(window time.Duration) string {
	for _, unit := range []period{{name: "d", length: day}, {name: "h", length: time.Hour}, {name: "m", length: time.Minute}, {name: "s", length: time.Second}} {
		if window%unit.length == 0 {
			return strconv.Itoa(int(window/unit.length)) + unit.name
		}
	}
	return window.String()
}

// outcome is the row's choice, unless the organisation's policy is stricter.
func (r ruleRow) outcome() choice {
	if policy.IsOrgRule(r.combined.Rule) {
		return choice(r.combined.Action)
	}
	return r.choice
}

// orgNote says what the organisation's policy adds, if anything.
func (r ruleRow) orgNote() string {
	added := r.combined.Limits[min(len(r.Limits), len(r.combined.Limits)):]
	switch {
	case policy.IsOrgRule(r.combined.Rule):
		return describeAction(r.combined) + ", by " + r.combined.Rule
	case len(added) > 0:
		return "at most " + strings.Join(added, " and ")
	case r.combined.Conditional && !r.Conditional:
		return "some callers or arguments get less"
	}
	return ""
}

// summary says what the buttons cannot: limits, conditions, and where an inherited rule stands.
func (r ruleRow) summary() string {
	parts := slices.Clone(r.Limits)
	if r.Conditional {
		parts = append(parts, "with conditions")
	}
	switch {
	case r.reason != "":
		parts = append(parts, r.reason)
	case r.Reason == policy.ReasonNotAccepted:
		parts = append(parts, "until its change is accepted")
	case r.Recommended:
		parts = append(parts, "as recommended")
	case len(r.Own.Value) == 0 && r.Rule != "hide":
		parts = append(parts, "from "+r.Rule)
	}
	return strings.Join(parts, " · ")
}

// plainRule is a rule that applies to every call.
type plainRule struct {
	Action    string         `json:"action"`
	Reason    string         `json:"reason,omitzero"`
	RateLimit jsontext.Value `json:"rate_limit,omitzero"`
	Approval  jsontext.Value `json:"approval,omitzero"`
}

// plainRuleOf is zero for a list or a rule with conditions, which a choice replaces whole.
func plainRuleOf(tool policies.ToolPolicy) (rule plainRule, compound bool) {
	if json.Unmarshal(tool.Own.Value, &rule, json.RejectUnknownMembers(true)) != nil {
		return plainRule{}, tool.Own.Kind() == '{' || tool.Own.Kind() == '['
	}
	return rule, false
}

// with applies a choice, and keeps what a row does not show: spending caps, further limits and an approval's times.
func (rule plainRule) with(chosen choice, limit callLimit, reason string) (plainRule, error) {
	next := plainRule{Action: string(chosen), Reason: reason}
	if chosen == chooseApproval {
		next.RateLimit, next.Approval = rule.RateLimit, rule.Approval
	}
	if chosen != chooseAllow && chosen != chooseLimit {
		return next, nil
	}
	var limits []jsontext.Value
	if len(rule.RateLimit) > 0 && json.Unmarshal(rule.RateLimit, &limits) != nil {
		limits = []jsontext.Value{rule.RateLimit}
	}
	countsCalls := func(written jsontext.Value) bool {
		keys, _ := wire.ParseObject(written)
		return len(keys.Get("cost")) == 0
	}
	edited, err := json.Marshal(limit)
	switch i := slices.IndexFunc(limits, countsCalls); {
	case err != nil:
		return next, err
	case chosen == chooseAllow:
		limits = slices.DeleteFunc(limits, countsCalls)
	case i < 0:
		limits = append(limits, edited)
	default:
		limits[i] = edited
	}
	if next.Action = string(chooseAllow); len(limits) == 1 {
		next.RateLimit = limits[0]
	} else if len(limits) > 1 {
		next.RateLimit, err = json.Marshal(limits)
	}
	return next, err
}

func editsFor(name string, own plainRule, chosen choice, most string, limit callLimit, reason string) (_ []policies.ToolEdit, err error) {
	refuse := func(why string) error { return &control.Error{Code: control.CodeInvalid, Message: name + ": " + why} }
	switch limit.Max, err = strconv.ParseInt(strings.TrimSpace(most), 10, 64); {
	case policy.IsGlob(name):
		return nil, refuse("a policy would read this name as a pattern for other tools too. Write its rule under Policy.")
	case !slices.Contains(ruleChoices, chosen):
		return nil, refuse("choose Allow, Rate limit, Approval, Deny or Hide.")
	case chosen == chooseLimit && (err != nil || limit.Max < 1):
		return nil, refuse("its limit must be a whole number of calls, at least 1.")
	case chosen == chooseHide:
		return []policies.ToolEdit{{Op: policies.OpHide, Tool: name}}, nil
	}
	rule, ruleErr := own.with(chosen, limit, reason)
	written, err := json.Marshal(rule, jsontext.AllowInvalidUTF8(true))
	if rule.Reason == "" && len(rule.RateLimit)+len(rule.Approval) == 0 {
		written = wire.Quote(rule.Action)
	}
	return []policies.ToolEdit{{Op: policies.OpUnhide, Tool: name}, {Op: policies.OpSetRule, Tool: name, Rule: policies.RuleJSON{Value: written}}}, cmp.Or(ruleErr, err)
}
