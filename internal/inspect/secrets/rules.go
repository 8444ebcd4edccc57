package secrets

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

//go:embed rules.toml
var ownRules string

// ruleFile is the part of gitleaks' configuration format that has a meaning outside a git repository.
type ruleFile struct {
	Allowlist  allowlistSource
	Allowlists []allowlistSource
	Rules      []ruleSource
}

type ruleSource struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlistSource
}

type allowlistSource struct {
	TargetRules               []string
	Condition, RegexTarget    string
	Regexes, StopWords, Paths []string
}

// genericRule finds any random value after a word such as "key".
const genericRule = "generic-api-key"

// Parts that gitleaks' generator puts into most of its expressions.
const (
	startOfName = `[\w.-]{0,50}?`
	endOfValue  = `(?:[\x60'"\s;]|\\[nr]|$)`
	commitHash  = `|[a-fA-F0-9]{40})` // which is all that Sourcegraph's oldest tokens are
)

// adapted returns a rule's expression as it suits text that is not source code.
func (s *ruleSource) adapted() string {
	// In a sentence or a URL, any punctuation can follow a secret.
	end := `(?:[^\w-]|$)`
	if s.ID == genericRule {
		end = `(?:[\x60'"\s;&<]|\\[nr]|$)`
	}
	return strings.NewReplacer(
		startOfName, "", // a match then begins at a word that can be looked for
		endOfValue, end,
		commitHash, ")",
	).Replace(s.Regex)
}

// ruleSet is the rules, by how their matches begin.
type ruleSet struct {
	rules   []*rule
	opening [trigrams]uint16 // an index of groups
	groups  [][]*rule        // the first is empty
}

// The rules are constants, so a fault in them is a fault of the build, which any test finds.
var loadRules = sync.OnceValue(func() *ruleSet {
	var all ruleFile
	for _, source := range []string{gitleaks.DefaultConfig, ownRules} {
		var file ruleFile
		if err := toml.Unmarshal([]byte(source), &file); err != nil {
			panic(fmt.Errorf("read the secret rules: %w", err))
		}
		all.Rules = append(all.Rules, file.Rules...)
		all.Allowlists = append(append(all.Allowlists, file.Allowlist), file.Allowlists...)
	}
	shared := make([]allowlist, len(all.Allowlists))
	for i, source := range all.Allowlists {
		shared[i] = newAllowlist(source)
	}
	set := &ruleSet{groups: [][]*rule{nil}}
	for _, source := range all.Rules {
		if source.Path != "" { // a message has no file name
			continue
		}
		if err := set.add(source, shared); err != nil {
			panic(fmt.Errorf("compile the secret rule %s: %w", source.ID, err))
		}
	}
	return set
})

func (set *ruleSet) add(source ruleSource, shared []allowlist) (err error) {
	r := &rule{id: source.ID, index: len(set.rules), entropy: source.Entropy, secretGroup: source.SecretGroup}
	for _, own := range source.Allowlists {
		r.allowlists = append(r.allowlists, newAllowlist(own))
	}
	for _, list := range shared {
		if len(list.TargetRules) == 0 || slices.Contains(list.TargetRules, r.id) {
			r.allowlists = append(r.allowlists, list)
		}
	}
	expression := source.adapted()
	if r.filter, err = newFilter(expression); err != nil {
		return err
	}
	openings := r.filter.openings()
	// A rule that reads on to the end of the line would read a long line again from each of its keywords.
	if r.byKeyword = openings == nil || strings.Contains(expression, ".*"); r.byKeyword {
		keywords := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(source.Keywords, "\n")), "\n", "|")
		if r.filter, err = newFilter("(?i)" + keywords); err != nil {
			return err
		}
		if openings = r.filter.openings(); openings == nil {
			return errors.New("it has no keyword to look for")
		}
	} else {
		expression = `\A(?s:.)?(?:` + expression + `)` // with the byte before the match, for \b
	}
	r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	set.rules = append(set.rules, r)
	for _, t := range openings {
		if set.opening[t] == 0 {
			set.opening[t] = uint16(len(set.groups)) //nolint:gosec // at most one for each trigram
			set.groups = append(set.groups, nil)
		}
		set.groups[set.opening[t]] = append(set.groups[set.opening[t]], r)
	}
	return nil
}
