package argschema

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The weights of a pattern's parts.
const (
	instructionWeight  = 64
	runeWeight         = 4
	unicodeClassWeight = 16 << 10
)

var (
	// escape finds every escape, so that an escaped backslash before a u is not taken for the start of one.
	escape = regexp.MustCompile(`\\(u[0-9A-Fa-f]{4}|u\{[0-9A-Fa-f]+\}|.)`)
	// Go folds the case of a range one character at a time, which takes milliseconds for a wide one.
	ignoresCase, beyondASCII = regexp.MustCompile(`\(\?[a-zA-Z-]*i`), regexp.MustCompile(`\\x\{|[^\x00-\x7f]`)
)

// pattern is a schema's regular expression.
type pattern struct {
	source       string
	regexp       *regexp.Regexp // nil if Go cannot compile it
	instructions int
}

func (p *pattern) String() string { return p.source }

func (p *pattern) MatchString(text string) bool { return p.regexp == nil || p.regexp.MatchString(text) }

func isSkipped(re jsonschema.Regexp) bool {
	p, _ := re.(*pattern)
	return p != nil && p.regexp == nil
}

// patternSet compiles the patterns of one schema, and adds to its weight before it does the work.
type patternSet struct {
	schema   *Schema
	bySource map[string]*pattern
}

func (set patternSet) compile(source string) (jsonschema.Regexp, error) {
	if p := set.bySource[source]; p != nil {
		return p, nil
	}
	p, s, translated := &pattern{source: source}, set.schema, toRE2(source)
	set.bySource[source] = p
	if s.weight += len(source)*instructionWeight + strings.Count(strings.ToLower(source), `\p`)*unicodeClassWeight; s.weight > MaxWeight {
		return nil, errTooLarge
	}
	if !ignoresCase.MatchString(translated) || !beyondASCII.MatchString(translated) {
		if parsed, err := syntax.Parse(translated, syntax.Perl); err == nil {
			instructions, runes := measure(parsed)
			if s.weight += instructions*instructionWeight + runes*runeWeight; s.weight > MaxWeight {
				return nil, errTooLarge
			}
			p.instructions = instructions
			p.regexp, err = regexp.Compile(translated)
			return p, err
		}
	}
	s.skipped = append(s.skipped, source)
	return p, nil
}

// toRE2 respells the \uXXXX of JavaScript, in whose syntax schemas are written.
func toRE2(source string) string {
	return escape.ReplaceAllStringFunc(source, func(found string) string {
		if digits, ok := strings.CutPrefix(found, `\u`); ok && digits != "" {
			return `\x{` + strings.Trim(digits, "{}") + "}"
		}
		return found
	})
}

// measure returns about how many instructions an expression compiles to, and how many runes their classes hold.
func measure(re *syntax.Regexp) (instructions, runes int) {
	instructions, runes = 1, len(re.Rune)
	if re.Op == syntax.OpLiteral {
		instructions = len(re.Rune)
	}
	for _, sub := range re.Sub {
		i, r := measure(sub)
		instructions, runes = instructions+i, runes+r
	}
	copies := max(1, re.Min, re.Max)
	return instructions * copies, runes * copies
}
