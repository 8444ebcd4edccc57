package policy

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

const (
	day       = 24 * time.Hour
	minWindow = 100 * time.Millisecond
	maxWindow = 366 * day
	// maxMax keeps counts exact in a float64, the only number that Redis scripts and many JSON readers have.
	maxMax        = 1<<53 - 1
	maxListLimits = 16
)

var (
	limitKeys = vocabulary{"key", []string{"max", "window", "per", "cost"}}
	scopes    = vocabulary{"scope", []string{string(PerSession), string(PerAgent), string(PerServer)}}
)

type windowUnit struct {
	name   string
	short  []string
	length time.Duration
}

var windowUnits = []windowUnit{
	{"week", []string{"w"}, 7 * day},
	{"day", []string{"d"}, day},
	{"hour", []string{"h", "hr", "hrs"}, time.Hour},
	{"minute", []string{"m", "min", "mins"}, time.Minute},
	{"second", []string{"s", "sec", "secs"}, time.Second},
	{"millisecond", []string{"ms"}, time.Millisecond},
}

var (
	// A number such as 3.600 or 3,600 means different things in different countries, so it is not read.
	groupedPattern   = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	wholePattern     = regexp.MustCompile(`^\+?(\d+(?:_\d+)*)(?:\.00?)?$`)
	amountPattern    = regexp.MustCompile(`^\+?(\d+(?:_\d+)*)?(?:\.(\d{1,6})0*)?$`)
	exponentPattern  = regexp.MustCompile(`^\d{1,20}(\.\d{1,20})?[eE][-+]?\d{1,2}$`)
	windowPattern    = regexp.MustCompile(`^(\d+(?:\.\d+)?)?\s*([A-Za-z]*)\s*`)
	shorthandPattern = regexp.MustCompile(`(?i)^(\S+?)(?:\s+calls?)?(?:\s*/\s*|\s+per\s+)(.+?)(?:\s+per\s+(\S+))?$`)
)

// limits reads one limit or a list. They have no Counter or Rule until they are bound.
func (c *compiler) limits(n *node, path string) []Limit {
	if n.isEmpty() {
		c.addf(n.at, path, "the limit is empty; write one such as 10/minute or {max: 10, window: 60}")
		return nil
	}
	if len(n.items) > maxListLimits {
		c.addf(n.at, path, "a list holds at most %d limits", maxListLimits)
		return nil
	}
	var limits []Limit
	oneOrMany(n, path, func(item *node, path string) {
		limits = append(limits, c.limit(item, path))
	})
	return limits
}

func bind(limits []Limit, rule, selector, tool string) {
	for i, l := range limits {
		limits[i].Rule, limits[i].Counter = rule, counter(selector, l, tool)
	}
}

func (c *compiler) limit(n *node, path string) Limit {
	l := Limit{Per: PerSession, Cost: 1}
	set := func(key string, value *node, path string) {
		switch key {
		case "max":
			if n.get("cost") == nil {
				l.Max = c.max(value, path)
			} else {
				l.Max = c.maxAmount(value, path)
			}
		case "cost":
			l.Measure = c.expression(value, path, &c.costs, expr.Cost)
		case "window":
			l.Window = c.window(value, path)
		case "per":
			l.Per = Scope(c.word(value, path, scopes))
		}
	}
	if n.kind == kindScalar {
		c.shorthand(n, path, set)
	} else if c.fields(n, path, limitKeys, set) {
		for _, key := range []string{"max", "window"} {
			if n.get(key) == nil {
				c.addf(n.at, fieldPath(path, key), "the limit needs a %s, as in {max: 10, window: 60}", key)
			}
		}
		if n.get("cost") != nil && n.get("per") == nil {
			c.addf(n.at, fieldPath(path, "per"), "a limit with a cost must say who shares it; an agent cannot reset per: agent or per: server")
		}
	}
	return l
}

// shorthand reads "10/minute" or "10 calls per minute per agent" as the fields that it stands for.
func (c *compiler) shorthand(n *node, path string, set func(key string, value *node, path string)) {
	parts := shorthandPattern.FindStringSubmatch(strings.TrimSpace(n.text))
	if parts == nil {
		c.addf(n.at, path, "%s is not a limit; write one such as 10/minute or {max: 10, window: 60}", quote(n.text))
		return
	}
	for i, key := range []string{"max", "window", "per"} {
		if text := parts[i+1]; text != "" {
			set(key, &node{kind: kindScalar, at: n.at, text: text}, path)
		}
	}
}

func (c *compiler) max(n *node, path string) int64 {
	text, ok := c.text(n, path)
	value := wholeNumber(text)
	switch {
	case !ok:
	case value == 0:
		c.addf(n.at, path, `max must be at least 1; to refuse every call, write "action: deny"`)
	case value < 0 || value > maxMax:
		c.addf(n.at, path, "max must be a whole number from 1 to %d, in plain digits, not %s", int64(maxMax), quote(text))
	}
	return value
}

// maxAmount reads the max of a limit with a cost, in millionths.
func (c *compiler) maxAmount(n *node, path string) int64 {
	text, ok := c.text(n, path)
	if !ok {
		return 0
	}
	if groupedPattern.MatchString(text) {
		c.addf(n.at, path, "countries read %s differently; write %s, or %s0 for the fraction", quote(text), strings.ReplaceAll(text, ".", ""), text)
		return 0
	}
	if parts := amountPattern.FindStringSubmatch(withoutExponent(text)); parts != nil {
		if value := wholeNumber(parts[1] + (parts[2] + "000000")[:6]); value > 0 && value <= maxMax {
			return value
		}
	}
	c.addf(n.at, path, "max must be from 0.000001 to %d, in plain digits with at most six decimals, not %s", int64(maxMax/expr.Unit), quote(text))
	return 0
}

// withoutExponent spells out a number such as 1e-06, which is how JSON libraries write some. Other text stays.
func withoutExponent(text string) string {
	if !exponentPattern.MatchString(text) {
		return text
	}
	value, _ := new(big.Rat).SetString(text)
	decimals, _ := value.FloatPrec()
	return value.FloatString(decimals)
}

// wholeNumber returns -1 for text that is not one.
func wholeNumber(text string) int64 {
	if parts := wholePattern.FindStringSubmatch(withoutExponent(text)); parts != nil {
		if value, err := strconv.ParseInt(strings.ReplaceAll(parts[1], "_", ""), 10, 64); err == nil {
			return value
		}
	}
	return -1
}

func (c *compiler) window(n *node, path string) time.Duration {
	text, ok := c.text(n, path)
	if !ok {
		return 0
	}
	milliseconds, ok := parseWindow(text)
	switch {
	case !ok:
		c.addf(n.at, path, "%s is not a window; write seconds, or a duration such as 90s, 5m, 1h or 7d", quote(text))
	case milliseconds < float64(minWindow.Milliseconds()) || milliseconds > float64(maxWindow.Milliseconds()):
		c.addf(n.at, path, "window must be from 100ms to 366d, not %s", quote(text))
	default:
		return time.Duration(math.Round(milliseconds)) * time.Millisecond
	}
	return 0
}

// parseWindow reads seconds ("60"), a unit ("minute") or amounts of units ("1h30m", "2 days"). time.ParseDuration
// knows neither days nor words.
func parseWindow(text string) (milliseconds float64, ok bool) {
	const longest = 64
	text = withoutExponent(text)
	if text == "" || len(text) > longest {
		return 0, false
	}
	for rest := text; rest != ""; {
		parts := windowPattern.FindStringSubmatch(rest)
		amount, unit := parts[1], parts[2]
		switch {
		case parts[0] == text && amount == "":
			amount = "1"
		case parts[0] == text && unit == "":
			unit = "s"
		}
		count, err := strconv.ParseFloat(amount, 64)
		length := unitLength(unit)
		if err != nil || length == 0 || groupedPattern.MatchString(amount) {
			return 0, false
		}
		milliseconds += count * float64(length.Milliseconds())
		rest = rest[len(parts[0]):]
	}
	return milliseconds, true
}

// unitLength returns 0 for what is not a unit.
func unitLength(word string) time.Duration {
	if word == "M" {
		return 0 // a month to some, a minute to others
	}
	word = strings.ToLower(word)
	for _, u := range windowUnits {
		if strings.TrimSuffix(word, "s") == u.name || slices.Contains(u.short, word) {
			return u.length
		}
	}
	return 0
}
