package syntax

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Day is always 24 hours.
const Day = 24 * time.Hour

type durationUnit struct {
	name   string
	short  []string
	length time.Duration
}

var durationUnits = []durationUnit{
	{"week", []string{"w"}, 7 * Day},
	{"day", []string{"d"}, Day},
	{"hour", []string{"h", "hr", "hrs"}, time.Hour},
	{"minute", []string{"m", "min", "mins"}, time.Minute},
	{"second", []string{"s", "sec", "secs"}, time.Second},
	{"millisecond", []string{"ms"}, time.Millisecond},
}

var (
	groupedPattern  = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	wholePattern    = regexp.MustCompile(`^\+?(\d+(?:_\d+)*)(?:\.00?)?$`)
	amountPattern   = regexp.MustCompile(`^\+?(\d+(?:_\d+)*)?(?:\.(\d{1,6})0*)?$`)
	exponentPattern = regexp.MustCompile(`^\d{1,20}(\.\d{1,20})?[eE][-+]?\d{1,2}$`)
	durationPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)?\s*([A-Za-z]*)\s*`)
)

// withoutExponent spells out a number such as 1e-06, which is how JSON libraries write some. Other text stays.
func withoutExponent(text string) string {
	if !exponentPattern.MatchString(text) {
		return text
	}
	value, _ := new(big.Rat).SetString(text)
	decimals, _ := value.FloatPrec()
	return value.FloatString(decimals)
}

// WholeNumber returns -1 for text that is not one.
func WholeNumber(text string) int64 {
	if parts := wholePattern.FindStringSubmatch(withoutExponent(text)); parts != nil {
		if value, err := strconv.ParseInt(strings.ReplaceAll(parts[1], "_", ""), 10, 64); err == nil {
			return value
		}
	}
	return -1
}

// Millionths reads a number with at most six decimals. It returns -1 for text that is not one.
func Millionths(text string) int64 {
	parts := amountPattern.FindStringSubmatch(withoutExponent(text))
	if parts == nil {
		return -1
	}
	return WholeNumber(parts[1] + (parts[2] + "000000")[:6])
}

// IsGrouped reports whether text is a number such as 3.600, which means different things in different countries.
func IsGrouped(text string) bool {
	return groupedPattern.MatchString(text)
}

// ParseDuration reads seconds ("60"), a unit ("minute") or amounts of units ("1h30m", "2 days"). time.ParseDuration
// knows neither days nor words.
func ParseDuration(text string) (milliseconds float64, ok bool) {
	const longest = 64
	text = withoutExponent(text)
	if text == "" || len(text) > longest {
		return 0, false
	}
	for rest := text; rest != ""; {
		parts := durationPattern.FindStringSubmatch(rest)
		amount, unit := parts[1], parts[2]
		switch {
		case parts[0] == text && amount == "":
			amount = "1"
		case parts[0] == text && unit == "":
			unit = "s"
		}
		count, err := strconv.ParseFloat(amount, 64)
		length := unitLength(unit)
		if err != nil || length == 0 || IsGrouped(amount) {
			return 0, false
		}
		milliseconds += count * float64(length.Milliseconds())
		rest = rest[len(parts[0]):]
	}
	return milliseconds, true
}

// Duration reads a duration from least to most. A message gives that range as bounds words it.
func (c *Checker) Duration(n *Node, path string, least, most time.Duration, bounds string) time.Duration {
	text, ok := c.Text(n, path)
	if !ok {
		return 0
	}
	name := path[strings.LastIndexByte(path, '.')+1:]
	milliseconds, ok := ParseDuration(text)
	if !ok || milliseconds < float64(least.Milliseconds()) || milliseconds > float64(most.Milliseconds()) {
		c.Addf(n.At, path, "%s must be seconds or a duration %s, not %s", name, bounds, Quote(text))
		return 0
	}
	return time.Duration(milliseconds * float64(time.Millisecond))
}

// unitLength returns 0 for what is not a unit.
func unitLength(word string) time.Duration {
	if word == "M" {
		return 0 // a month to some, a minute to others
	}
	word = strings.ToLower(word)
	for _, u := range durationUnits {
		if strings.TrimSuffix(word, "s") == u.name || slices.Contains(u.short, word) {
			return u.length
		}
	}
	return 0
}

// FormatDuration uses the largest unit that fits exactly: "minute", or "90 seconds".
func FormatDuration(d time.Duration) string {
	for _, u := range durationUnits {
		switch {
		case d == u.length:
			return u.name
		case d%u.length == 0:
			return Plural(int64(d/u.length), u.name)
		}
	}
	return d.String()
}

// Plural writes a count of something, such as "1 call" or "2 calls".
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(n, 10) + " " + noun
}
