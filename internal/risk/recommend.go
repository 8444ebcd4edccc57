package risk

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
)

func recommend(severity Severity) Recommendation {
	rule := policy.Recommend(string(severity))
	return Recommendation{Action: rule.Action.String(), RateLimit: rule.RateLimit()}
}

const policyHead = `# Recommended by Toolgate from what each tool's definition says. Read it before you rely on it.
version: 1

# A call that no rule decides is refused.
default: deny

# A tool that is new or changed is hidden until an admin accepts it.
on_change: block

`

var groupHeads = map[Severity]string{
	Critical: "Critical or unknown: a person approves each call.",
	High:     "High: 10 calls a minute for each agent.",
	Medium:   "Medium: 30 calls a minute for each agent.",
	Low:      "Low: allowed.",
}

// RecommendPolicy writes a policy with a rule for each tool, the riskiest first. To stay within policy.MaxSize it drops
// the comments on rules, and then the rules of the least risky tools. It has no rule for a category, which would allow
// a tool that comes later whatever its severity.
func RecommendPolicy(tools []Tool) string {
	tools = slices.Clone(tools)
	slices.SortStableFunc(tools, func(a, b Tool) int {
		return cmp.Or(cmp.Compare(b.severity().rank(), a.severity().rank()), cmp.Compare(a.Name, b.Name))
	})
	text, whole := writePolicy(tools, true)
	if !whole {
		text, _ = writePolicy(tools, false)
	}
	return text
}

func writePolicy(tools []Tool, comments bool) (text string, whole bool) {
	const room = policy.MaxSize - 2048 // the rest is for the head and the closing note
	var rules strings.Builder
	var group Severity
	seen := map[string]bool{}
	leftOut := 0
	whole = true
	for _, tool := range tools {
		if seen[tool.Name] {
			continue // of two tools with one name, the riskier has the rule
		}
		seen[tool.Name] = true
		var rule string
		if nameable(tool.Name) {
			rule = writeRule(tool, comments)
			whole = whole && rules.Len()+len(rule) <= room
		}
		if rule == "" || !whole {
			leftOut++
			continue
		}
		if group != tool.severity() {
			if group != "" {
				rules.WriteByte('\n')
			}
			group = tool.severity()
			fmt.Fprintf(&rules, "  # --- %s ---\n", groupHeads[group])
		}
		rules.WriteString(rule)
	}
	text = policyHead
	if leftOut > 0 {
		text += fmt.Sprintf("# Tools left without a rule, for want of room or of a name that a rule can hold: %d.\n", leftOut)
	}
	if rules.Len() == 0 {
		return text + "tools: {}\n", whole
	}
	return text + "tools:\n" + rules.String(), whole
}

// writeRule keeps a stranger's words out of the comment: a meaning is always ours.
func writeRule(tool Tool, comment bool) string {
	var text string
	if comment {
		text = "  # " + ruleComment(tool) + "\n"
	}
	rule := recommend(tool.severity())
	text += "  " + yamlKey(tool.Name) + ":\n    action: " + rule.Action + "\n"
	if rule.RateLimit != "" {
		text += "    rate_limit: " + rule.RateLimit + "\n"
	}
	return text
}

func ruleComment(tool Tool) string {
	text := string(tool.Category)
	switch {
	case tool.Override != nil && tool.SetAside() == "":
		text += ": classed so by an admin"
	case len(tool.Evidence) > 0:
		text += ": " + tool.Evidence[0].Meaning
	}
	if len(tool.Warnings) > 0 {
		text += "; its definition carries a warning"
	}
	return quote(text)
}

// nameable reports whether a rule can select this name and no other.
func nameable(name string) bool {
	return wire.ValidName(name) && utf8.ValidString(name) && !strings.ContainsAny(name, "*?")
}

var (
	plainKey  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]*$`)
	yamlWords = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
)

func yamlKey(name string) string {
	if plainKey.MatchString(name) && !slices.Contains(yamlWords, strings.ToLower(name)) {
		return name
	}
	return strconv.Quote(name) // Go's escapes are all YAML's too
}
