package secrets

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// example writes a random text that an expression matches, its assertions aside.
func example(random *rand.Rand, re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		inClass := syntax.Inst{Rune: re.Rune}
		for {
			if c := rune(' ' + random.IntN(95)); re.Op != syntax.OpCharClass || inClass.MatchRune(c) {
				return string(c)
			} else if re.Rune[len(re.Rune)-1] < ' ' {
				return string(re.Rune[0])
			}
		}
	case syntax.OpAlternate:
		return example(random, re.Sub[random.IntN(len(re.Sub))])
	case syntax.OpStar, syntax.OpQuest:
		if random.IntN(2) == 0 {
			return ""
		}
	default:
	}
	for _, sub := range re.Sub {
		text += example(random, sub)
	}
	return text
}

// A new release of the rules must not lose a rule to the index or to its filter.
func TestNoMatchIsLostBeforeItsExpressionIsRun(t *testing.T) {
	set, random := loadRules(), rand.New(rand.NewPCG(1, 2))
	assert.Greater(t, len(set.rules), 200)
	for _, r := range set.rules {
		for _, list := range r.allowlists {
			list.patterns()
			list.stopWords()
		}
		pattern := r.pattern()
		if r.byKeyword {
			continue
		}
		expression := strings.TrimPrefix(pattern.String(), `\A(?s:.)?`)
		anchored := regexp.MustCompile(`\A` + expression)
		parsed, err := syntax.Parse(expression, syntax.Perl)
		require.NoError(t, err)
		matched := 0
		for range 20 {
			text := []byte(example(random, parsed.Simplify()))
			if !anchored.Match(text) {
				continue
			}
			matched++
			opening := trigram(0).then(text[0]).then(text[1]).then(text[2])
			assert.True(t, slices.Contains(set.groups[set.opening[opening]], r) && r.filter.mayMatch(text, 0), "%s: %s", r.id, text)
		}
		assert.Positive(t, matched, r.id)
	}
}

func TestTheRulesStillHaveThePartsThatAreAdapted(t *testing.T) {
	for _, part := range []string{startOfName, endOfValue, commitHash, `id = "` + genericRule + `"`} {
		assert.Contains(t, gitleaks.DefaultConfig, part)
	}
}
