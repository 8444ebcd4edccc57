package risk_test

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/risk"
)

// spotless is a server that loses no points, but for the tools named.
func spotless(names ...string) risk.Facts {
	tools := []tool{{name: "list_notes"}}
	for _, name := range names {
		tools = append(tools, tool{name: name})
	}
	return risk.Facts{
		Identity: risk.Identity{Status: risk.Verified}, Auth: risk.Auth{Posture: risk.AuthOAuth, TLS: true},
		Tools: classifyAll(tools...), Complete: true,
	}
}

func points(t *testing.T, grade risk.Grade) []int {
	t.Helper()
	var points []int
	left := 100
	for _, reason := range grade.Reasons {
		assert.NotEmpty(t, reason.Reason)
		points, left = append(points, reason.Points), left-reason.Points
	}
	assert.Equal(t, max(0, left), grade.Score, "the reasons must account for the score")
	return points
}

func under(facts risk.Facts, protection risk.Protection) risk.Grade {
	return risk.GradeUnder(facts, func(risk.Tool) risk.Protection { return protection })
}

func TestDeductionsForTheServer(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*risk.Facts)
		points []int
		grade  string
	}{
		"spotless":     {func(*risk.Facts) {}, nil, "A"},
		"token":        {func(f *risk.Facts) { f.Auth.Posture = risk.AuthToken }, nil, "A"},
		"local":        {func(f *risk.Facts) { f.Auth = risk.Auth{Local: true} }, nil, "A"},
		"listed":       {func(f *risk.Facts) { f.Identity.Status = risk.Listed }, []int{4}, "A"},
		"unverified":   {func(f *risk.Facts) { f.Identity.Status = risk.Unverified }, []int{8}, "A"},
		"odd identity": {func(f *risk.Facts) { f.Identity.Status = "trusted" }, []int{8}, "A"},
		"mismatch":     {func(f *risk.Facts) { f.Identity.Status = risk.Mismatch }, []int{50}, "D"},
		"open":         {func(f *risk.Facts) { f.Auth.Posture = risk.AuthOpen }, []int{4}, "A"},
		"unknown auth": {func(f *risk.Facts) { f.Auth.Posture = risk.AuthUnknown }, []int{20}, "B"},
		"no TLS":       {func(f *risk.Facts) { f.Auth.TLS = false }, []int{10}, "A"},
		"no tools":     {func(f *risk.Facts) { f.Tools = nil }, []int{46}, "D"},
		"incomplete":   {func(f *risk.Facts) { f.Complete = false }, []int{31}, "C"},
		"names only":   {func(f *risk.Facts) { f.NamesOnly = true }, []int{16}, "B"},
		"lookalike":    {func(f *risk.Facts) { *f = spotless("List_Notes") }, []int{16}, "B"},
		"poisoned":     {func(f *risk.Facts) { *f = spotless("get_\u200bnote") }, []int{46}, "D"},
		"open, writes": {func(f *risk.Facts) { *f = spotless("add_note"); f.Auth.Posture = risk.AuthOpen }, []int{20}, "B"},
		"unchallenged": {func(f *risk.Facts) { f.Auth.Unchallenged = true }, []int{4}, "A"},
		"same, writes": {func(f *risk.Facts) { *f = spotless("add_note"); f.Auth.Unchallenged = true }, []int{20}, "B"},
		"nothing":      {func(f *risk.Facts) { *f = risk.Facts{} }, []int{46, 20, 10, 8}, "F"},
		"below zero":   {func(f *risk.Facts) { *f = risk.Facts{Identity: risk.Identity{Status: risk.Mismatch}} }, []int{50, 46, 20, 10}, "F"},
	} {
		facts := spotless()
		c.change(&facts)
		grade := under(facts, risk.Blocked) // no policy lifts these
		assert.Equal(t, c.points, points(t, grade), name)
		assert.Equal(t, c.grade, grade.Grade, name)
	}
}

func TestDeductionsForTools(t *testing.T) {
	for _, c := range []struct {
		tool            tool
		one, five, many int
	}{
		{tool{name: "widget"}, 18, 26, 30},
		{tool{name: "run_sql"}, 18, 24, 24},
		{tool{name: "pay_bill"}, 16, 24, 24},
		{tool{name: "delete_note"}, 16, 20, 24},
		{tool{name: "stop_vm"}, 4, 6, 8},
		{tool{name: "add_note"}, 2, 3, 5},
	} {
		for count, want := range map[int]int{1: c.one, 5: c.five, 100: c.many} {
			facts := spotless()
			facts.Tools = slices.Repeat(classifyAll(c.tool), count)
			assert.Equal(t, []int{want}, points(t, risk.NewRecord(facts).Risk), "%d of %s", count, c.tool.name)
		}
	}
}

func TestNoUnprotectedCriticalToolGetsAnA(t *testing.T) {
	for _, category := range []risk.Category{risk.Read, risk.Write, risk.Execute, risk.Financial, risk.Destructive, risk.Unknown, ""} {
		facts := spotless()
		facts.Tools[0].Category, facts.Tools[0].Severity = category, risk.Critical
		assert.Equal(t, "B", risk.NewRecord(facts).Risk.Grade, category)
	}
}

func TestGradeUnderAPolicy(t *testing.T) {
	for protection, want := range map[risk.Protection][]int{
		risk.Unprotected: {16}, risk.Conditional: {12}, risk.Limited: {8}, risk.NeedsApproval: {2}, risk.Blocked: nil, 99: {16},
	} {
		assert.Equal(t, want, points(t, under(spotless("delete_note"), protection)))
	}

	oneLeft := risk.GradeUnder(spotless("delete_note", "delete_user"), func(tool risk.Tool) risk.Protection {
		if tool.Name == "delete_note" {
			return risk.NeedsApproval
		}
		return risk.Unprotected
	})
	assert.Equal(t, []risk.Deduction{{Points: 17, Reason: "2 tools that can destroy data, lessened by the policy."}}, oneLeft.Reasons)
}

func TestRecordOfNothingClaimsNothing(t *testing.T) {
	record := risk.NewRecord(risk.Facts{})
	assert.Equal(t, risk.Unverified, record.Identity.Status)
	assert.Equal(t, risk.AuthUnknown, record.Auth.Posture)
	assert.Contains(t, record.Basis, "No tools are known")
	encoded, err := json.Marshal(record, json.FormatNilSliceAsNull(true))
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), "null")
}

func TestRecordSaysWhatItRestsOn(t *testing.T) {
	facts := spotless("delete_note", "widget", "get_\u200bnote")
	facts.NamesOnly, facts.Complete = true, false
	record := risk.NewRecord(facts)
	assert.Equal(t, "Built from tool names alone, without descriptions or schemas. The list of tools is incomplete.", record.Basis)
	assert.Equal(t, risk.ToolSummary{
		Tools: 4, Warnings: 1,
		Categories: map[risk.Category]int{"read": 2, "write": 0, "execute": 0, "financial": 0, "destructive": 1, "unknown": 1},
		Severities: map[risk.Severity]int{"low": 1, "medium": 0, "high": 0, "critical": 3},
	}, record.Summary)
}
