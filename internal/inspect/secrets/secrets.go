// Package secrets finds credentials in text, by the rules of gitleaks and those in rules.toml.
//
// It takes only the rules from gitleaks. That project's detector would bring archive readers, git and a template
// library with it, runs each expression over the whole of any text that holds its keyword, and lets a comment in the
// text switch it off.
package secrets

import (
	"bytes"
	"iter"
	"math"
	"regexp"
	"regexp/syntax"
)

// These bound the work at each place in a text, which keeps the whole linear.
const (
	maxMatchBytes = 32 << 10
	beforeKeyword = 128
	afterKeyword  = 512
	maxNameBytes  = 50
)

// Match is a secret at text[Start:End].
type Match struct {
	Start, End int
	Rule       string
}

// Find yields the secrets in text. Several rules may yield the same one.
func Find(text []byte) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		set := loadRules()
		var resume []int // for each rule that has read some of the text, where it goes on
		for at, rules := set.next(text, 0); rules != nil; at, rules = set.next(text, at+1) {
			for _, r := range rules {
				if resume != nil && at < resume[r.index] || !r.filter.mayMatch(text, at) {
					continue
				}
				matches, next := r.findAt(text, at)
				if resume == nil {
					resume = make([]int, len(set.rules))
				}
				resume[r.index] = next
				for _, match := range matches {
					if !yield(match) {
						return
					}
				}
			}
		}
	}
}

// next returns the first place, from there on, at which some rules may begin to match, and those rules.
func (set *ruleSet) next(text []byte, from int) (int, []*rule) {
	if from+2 >= len(text) {
		return 0, nil
	}
	t := trigram(0).then(text[from]).then(text[from+1])
	for i, c := range text[from+2:] {
		if t = t.then(c); set.opening[t] != 0 {
			return from + i, set.groups[set.opening[t]]
		}
	}
	return 0, nil
}

type rule struct {
	id    string
	index int
	// filter finds where a match begins or, under byKeyword, a word that stands near one.
	filter      *filter
	byKeyword   bool
	pattern     func() *regexp.Regexp
	secretGroup int
	entropy     float64 // that a secret must exceed
	allowlists  []allowlist
}

// findAt returns the rule's secrets at a place that its filter passed, and the next place worth trying.
func (r *rule) findAt(text []byte, at int) (matches []Match, next int) {
	from, to, most, next := max(0, at-1), min(len(text), at+maxMatchBytes), 1, at+1
	if r.byKeyword {
		from, to, most, next = max(0, at-beforeKeyword), min(len(text), at+afterKeyword), -1, at+afterKeyword/2
	}
	for _, groups := range r.pattern().FindAllSubmatchIndex(text[from:to], most) {
		start, end := from+groups[0], from+groups[1]
		if !r.byKeyword {
			start = at
		}
		secret := Match{start, end, r.id}
		for g := max(1, r.secretGroup); 2*g < len(groups); g++ {
			// Some rules have groups for a part of the secret alone, and those do not reach the end of the match.
			if from+groups[2*g+1] >= end-len(`" `) && groups[2*g+1] > groups[2*g] || r.byKeyword && groups[2*g] >= 0 {
				secret.Start, secret.End = from+groups[2*g], from+groups[2*g+1]
				break
			}
		}
		if !r.byKeyword {
			next = secret.End
			// What one name seems to have as its value may be another name and its secret, as in "auth, token=…".
			if equals := bytes.LastIndexByte(bytes.TrimRight(text[secret.Start:secret.End], "="), '='); equals >= 0 {
				next = max(secret.Start+equals-maxNameBytes, secret.Start, at+1)
			}
		}
		if r.isSecret(text, start, secret) {
			for secret.End < len(text) && isWord(text[secret.End-1]) && isWord(text[secret.End]) {
				secret.End++ // a token may be longer than its rule knows
			}
			matches, next = append(matches, secret), max(next, secret.End)
		}
	}
	return matches, next
}

func (r *rule) isSecret(text []byte, start int, secret Match) bool {
	value := text[secret.Start:secret.End]
	if r.entropy > 0 && entropy(value) <= r.entropy {
		return false
	}
	for limit := max(0, start-maxNameBytes); start > limit && (isWord(text[start-1]) || text[start-1] == '.' || text[start-1] == '-'); {
		start-- // allowlists read the whole name
	}
	for i := range r.allowlists {
		if r.allowlists[i].allows(text[start:secret.End], value) {
			return false
		}
	}
	return r.id != genericRule || !isIdentifier(text[start:secret.Start], value)
}

func isWord(c byte) bool { return syntax.IsWordChar(rune(c)) }

// entropy is Shannon's, in bits for each byte.
func entropy(value []byte) (bits float64) {
	var counts [256]int32
	for _, c := range value {
		counts[c]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(value))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
