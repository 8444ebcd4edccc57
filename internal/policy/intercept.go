package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	interceptKeys     = vocabulary{"key", []string{"version", "description", "default", "hide", "tools"}}
	interceptToolKeys = vocabulary{"key", []string{"rules"}}
	interceptRuleKeys = vocabulary{"key", []string{"name", "action", "conditions", "on_deny", "rate_limit", "state"}}
	interceptDefaults = vocabulary{"action", []string{"allow", "deny"}}
	interceptActions  = vocabulary{"action", []string{"evaluate", "deny"}}
)

const interceptWildcard = "*"

// The ways in which an imported policy differs from its source.
const (
	differsWindows = "Limits slide, where Intercept's reset at the start of each UTC minute, hour or day. Callers still share them."
	differsRefunds = "A call that fails at the server stays counted, where Intercept returns it. A cost comes back only if the call never left."
	differsCosts   = "A call with a negative amount is denied, and an amount's fraction counts."
	differsTypes   = `Values of different JSON types do not compare: "100" where a rule has 100 denies the call, as does an argument's name in another letter case.`
	differsHide    = "A call to a hidden tool is answered as one to an unknown tool, not as a denial."
)

// Imported is a policy converted from another format.
type Imported struct {
	YAML []byte
	// Differences are the ways in which it does not behave as its source did.
	Differences []string
}

// ImportIntercept converts a policy of PolicyLayer's Intercept. It refuses what it could carry over only by loosening
// it. Its error is always an Errors.
//
// There a call must pass every rule of its tool and of "*". Here the first rule that matches decides, so each check
// becomes a denial of the calls that fail it, and an allow with the tool's limits comes last.
func ImportIntercept(src []byte) (Imported, error) {
	doc, err := readDocument(src)
	if err != nil {
		return Imported{}, err
	}
	im := importer{fallback: Allow.String()}
	im.flatten(doc.root, "")
	im.read(doc.root)
	if err := im.err(); err != nil {
		return Imported{}, err
	}
	out := []byte(im.write())
	if _, err := Parse(out); err != nil {
		return Imported{}, errorAt(origin, "the converted policy would pass a bound: %v", err)
	}
	return Imported{YAML: out, Differences: im.differences}, nil
}

type importer struct {
	compiler
	description, fallback string
	hide                  []*node
	tools                 []importedTool
	wildcard              importedTool
	differences           []string
}

type importedTool struct {
	name    string
	denials []importedDenial
	limits  []*node
}

type importedDenial struct {
	name, when, reason string
}

func (im *importer) differs(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(im.differences, text) {
		im.differences = append(im.differences, text)
	}
}

func (im *importer) read(root *node) {
	understood := im.fields(root, "", interceptKeys, func(key string, value *node, path string) {
		switch {
		case key == "version":
			if wholeNumber(value.text) != 1 {
				im.addf(value.at, path, "unknown version %s; only version 1 can be imported", value.describe())
			}
		case value.kind == kindNull:
		case key == "description":
			im.description, _ = im.text(value, path)
		case key == "default":
			im.fallback = im.word(value, path, interceptDefaults)
		case key == "hide":
			oneOrMany(value, path, func(name *node, path string) {
				im.exactName(name, path)
				im.hide = append(im.hide, nameNode(name.text))
				im.differs(differsHide)
			})
		case value.kind != kindMap:
			im.addf(value.at, path, "expected a map from tool names to rules, found %s", value.describe())
		default:
			for _, e := range value.entries {
				im.tool(e, fieldPath(path, e.key.text))
			}
		}
	})
	if understood && root.get("version") == nil {
		im.addf(root.at, "version", `an Intercept policy starts with version: "1"`)
	}
}

func (im *importer) exactName(n *node, path string) {
	if im.name(n, path) && IsGlob(n.text) && n.text != interceptWildcard {
		im.addf(n.at, path, "%s is an exact name in Intercept, and would be a glob here", quote(n.text))
	}
}

func (im *importer) tool(e entry, path string) {
	im.exactName(e.key, path)
	tool := importedTool{name: e.key.text}
	if e.value.kind != kindNull {
		im.fields(e.value, path, interceptToolKeys, func(_ string, rules *node, path string) {
			if rules.kind != kindNull {
				oneOrMany(rules, path, func(rule *node, path string) { im.interceptRule(&tool, rule, path) })
			}
		})
	}
	if tool.name == interceptWildcard {
		im.wildcard = tool
	} else {
		im.tools = append(im.tools, tool)
	}
}

func (im *importer) interceptRule(tool *importedTool, n *node, path string) {
	var denial importedDenial
	denies := false
	if !im.fields(n, path, interceptRuleKeys, func(key string, value *node, path string) {
		switch key {
		case "name":
			denial.name, _ = im.text(value, path)
		case "on_deny":
			denial.reason, _ = im.text(value, path)
		case "action":
			denies = im.word(value, path, interceptActions) == "deny"
		}
	}) {
		return
	}
	conditions, shorthand, state := n.get("conditions"), n.get("rate_limit"), n.get("state")
	if conditions != nil && conditions.isEmpty() {
		conditions = nil
	}
	limits := len(tool.limits)
	switch {
	case denies && (conditions != nil || shorthand != nil):
		im.addf(n.at, path, "a rule that denies takes no conditions and no rate_limit")
	case denies:
		tool.denials = append(tool.denials, denial)
	case shorthand != nil && (conditions != nil || state != nil):
		im.addf(n.at, path, "a rule with a rate_limit takes no conditions and no state")
	case shorthand != nil:
		tool.limits = append(tool.limits, im.shorthandLimit(shorthand, fieldPath(path, "rate_limit")))
	case conditions == nil:
		im.addf(n.at, path, "the rule needs conditions, a rate_limit or action: deny")
	default:
		if passes := im.checks(tool, conditions, state, path); passes != nil {
			denial.when = "!(" + strings.Join(passes, " && ") + ")"
			tool.denials = append(tool.denials, denial)
			im.differs(differsTypes)
		}
	}
	if len(tool.limits) > limits {
		im.differs(differsWindows)
		im.differs(differsRefunds)
		if denial.reason != "" {
			im.differs("%s: an agent over this limit is told the limit and when to retry, not the text of on_deny.", path)
		}
	}
}

func (im *importer) write() string {
	var b strings.Builder
	if im.description != "" {
		b.WriteString("# " + oneLine(im.description) + "\n")
	}
	b.WriteString("version: 1\ndefault: " + im.fallback + "\n")
	if im.hide != nil {
		b.WriteString(blockYAML(mapOf(entryOf("hide", listOf(im.hide...))), 0))
	}
	if im.wildcard.limits != nil {
		b.WriteString("rate_limit:\n")
		writeLimits(&b, "  ", im.wildcard.limits)
	}
	b.WriteString("tools:\n")
	for _, tool := range im.tools {
		tool.denials = append(tool.denials, im.wildcard.denials...)
		tool.write(&b)
	}
	// Under default: deny, Intercept never asks "*" about a tool that is not listed.
	if im.wildcard.denials != nil && im.fallback == Allow.String() {
		importedTool{name: interceptWildcard, denials: im.wildcard.denials}.write(&b)
	}
	return b.String()
}

func (t importedTool) write(b *strings.Builder) {
	b.WriteString("  " + flowYAML(nameNode(t.name)) + ":")
	if t.denials == nil && t.limits == nil {
		b.WriteString(" allow\n")
		return
	}
	b.WriteString("\n")
	for _, d := range t.denials {
		if d.name != "" {
			b.WriteString("    # " + oneLine(d.name) + "\n")
		}
		b.WriteString("    - action: deny\n")
		if d.when != "" {
			b.WriteString("      when: " + strconv.Quote(d.when) + "\n")
		}
		if d.reason != "" {
			b.WriteString("      reason: " + strconv.Quote(d.reason) + "\n")
		}
		if d.when == "" {
			return
		}
	}
	if b.WriteString("    - action: allow\n"); t.limits != nil {
		b.WriteString("      rate_limit:\n")
		writeLimits(b, "        ", t.limits)
	}
}

func writeLimits(b *strings.Builder, margin string, limits []*node) {
	for _, l := range limits {
		b.WriteString(margin + "- " + flowYAML(l) + "\n")
	}
}

// oneLine makes text fit for a comment, which it must not be able to end.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}
