package policy

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

const (
	minWindow = 100 * time.Millisecond
	// MaxWindow is the longest window of a limit.
	MaxWindow = 366 * syntax.Day
	// MaxLimit keeps counts exact in a float64, the only number that Redis scripts and many JSON readers have.
	MaxLimit      = 1<<53 - 1
	maxListLimits = 16
)

var (
	limitKeys = syntax.Keys("max", "window", "per", "cost")
	scopes    = syntax.Words("scope", string(PerSession), string(PerAgent), string(PerPerson), string(PerServer), string(PerOrganization))
)

var shorthandPattern = regexp.MustCompile(`(?i)^(\S+?)(?:\s+calls?)?(?:\s*/\s*|\s+per\s+)(.+?)(?:\s+per\s+(\S+))?$`)

// limits reads one limit or a list. They have no Counter or Rule until they are bound.
func (c *compiler) limits(n *syntax.Node, path string) []Limit {
	if n.IsEmpty() {
		c.Addf(n.At, path, "the limit is empty; write one such as 10/minute or {max: 10, window: 60}")
		return nil
	}
	if len(n.Items) > maxListLimits {
		c.Addf(n.At, path, "a list holds at most %d limits", maxListLimits)
		return nil
	}
	var limits []Limit
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) {
		limits = append(limits, c.limit(item, path))
	})
	return limits
}

func bind(limits []Limit, rule, selector, tool string) {
	for i, l := range limits {
		limits[i].Rule, limits[i].Counter = rule, counter(selector, l, tool)
	}
}

func (c *compiler) limit(n *syntax.Node, path string) Limit {
	l := Limit{Per: PerSession, Cost: 1}
	set := func(key string, value *syntax.Node, path string) {
		switch key {
		case "max":
			if n.Get("cost") == nil {
				l.Max = c.max(value, path)
			} else {
				l.Max = c.maxAmount(value, path)
			}
		case "cost":
			l.Measure = c.expression(value, path, &c.costs, expr.Cost)
		case "window":
			l.Window = c.window(value, path)
		case "per":
			if l.Per = Scope(c.Word(value, path, scopes)); (l.Per == PerOrganization || l.Per == PerPerson) && n.Kind == syntax.Scalar {
				c.markNew(path + ": per " + string(l.Per))
			}
		}
	}
	if n.Kind == syntax.Scalar {
		c.shorthand(n, path, set)
	} else if c.Fields(n, path, limitKeys, set) {
		for _, key := range []string{"max", "window"} {
			if n.Get(key) == nil {
				c.Addf(n.At, syntax.FieldPath(path, key), "the limit needs a %s, as in {max: 10, window: 60}", key)
			}
		}
		if n.Get("cost") != nil && n.Get("per") == nil {
			c.Addf(n.At, syntax.FieldPath(path, "per"), "a limit with a cost must say who shares it; an agent cannot reset per: agent, per: person or per: server")
		}
	}
	return l
}

// shorthand reads "10/minute" or "10 calls per minute per agent" as the fields that it stands for.
func (c *compiler) shorthand(n *syntax.Node, path string, set func(key string, value *syntax.Node, path string)) {
	parts := shorthandPattern.FindStringSubmatch(strings.TrimSpace(n.Text))
	if parts == nil {
		c.Addf(n.At, path, "%s is not a limit; write one such as 10/minute or {max: 10, window: 60}", syntax.Quote(n.Text))
		return
	}
	for i, key := range []string{"max", "window", "per"} {
		if text := parts[i+1]; text != "" {
			set(key, &syntax.Node{Kind: syntax.Scalar, At: n.At, Text: text}, path)
		}
	}
}

func (c *compiler) max(n *syntax.Node, path string) int64 {
	text, ok := c.Text(n, path)
	value := syntax.WholeNumber(text)
	switch {
	case !ok:
	case value == 0:
		c.Addf(n.At, path, `max must be at least 1; to refuse every call, write "action: deny"`)
	case value < 0 || value > MaxLimit:
		c.Addf(n.At, path, "max must be a whole number from 1 to %d, in plain digits, not %s", int64(MaxLimit), syntax.Quote(text))
	}
	return value
}

// maxAmount reads the max of a limit with a cost, in millionths.
func (c *compiler) maxAmount(n *syntax.Node, path string) int64 {
	text, ok := c.Text(n, path)
	if !ok {
		return 0
	}
	if syntax.IsGrouped(text) {
		c.Addf(n.At, path, "countries read %s differently; write %s, or %s0 for the fraction", syntax.Quote(text), strings.ReplaceAll(text, ".", ""), text)
		return 0
	}
	if value := syntax.Millionths(text); value > 0 && value <= MaxLimit {
		return value
	}
	c.Addf(n.At, path, "max must be from 0.000001 to %d, in plain digits with at most six decimals, not %s", int64(MaxLimit/expr.Unit), syntax.Quote(text))
	return 0
}

func (c *compiler) window(n *syntax.Node, path string) time.Duration {
	text, ok := c.Text(n, path)
	if !ok {
		return 0
	}
	milliseconds, ok := syntax.ParseDuration(text)
	switch {
	case !ok:
		c.Addf(n.At, path, "%s is not a window; write seconds, or a duration such as 90s, 5m, 1h or 7d", syntax.Quote(text))
	case milliseconds < float64(minWindow.Milliseconds()) || milliseconds > float64(MaxWindow.Milliseconds()):
		c.Addf(n.At, path, "window must be from 100ms to 366d, not %s", syntax.Quote(text))
	default:
		return time.Duration(math.Round(milliseconds)) * time.Millisecond
	}
	return 0
}
