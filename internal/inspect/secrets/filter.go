package secrets

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// Past these bounds a filter stops judging and lets the expression decide.
const (
	maxFilterStates = 4096
	maxFilterBytes  = 256
)

// A filter says whether an expression can match at a place in a text. It may
// say yes wrongly, and never says no wrongly.
//
// Package regexp takes microseconds to turn down each "key" and "token" in
// ordinary text. A filter is the same program run as a DFA, whose states are
// built when first reached, so it takes one table lookup for each byte.
type filter struct {
	program *syntax.Prog
	class   [256]uint8 // bytes that the program cannot tell apart share a class
	example []rune     // of each class
	// A leading \b holds at start, and fails at startInWord.
	start, startInWord *state

	mu     sync.Mutex
	states map[string]*state
}

// A state is the instructions that wait for the next byte.
type state struct {
	waiting []uint32
	next    []atomic.Pointer[state] // by class
}

// The states in which a filter has its answer.
var impossible, possible = new(state), new(state)

func newFilter(expression string) (*filter, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	f := &filter{program: program, states: map[string]*state{}}
	f.classify()
	entry := []uint32{uint32(program.Start)} //nolint:gosec // an index of an instruction
	f.start = f.stateOf(entry, 0)
	f.startInWord = f.stateOf(entry, syntax.EmptyWordBoundary)
	return f, nil
}

func (f *filter) classify() {
	var distinct []*syntax.Inst
	for i := range f.program.Inst {
		inst := &f.program.Inst[i]
		same := func(other *syntax.Inst) bool { return other.Arg == inst.Arg && slices.Equal(other.Rune, inst.Rune) }
		if len(inst.Rune) > 0 && !slices.ContainsFunc(distinct, same) {
			distinct = append(distinct, inst)
		}
	}
	f.example = []rune{utf8.RuneError} // class 0 is every byte outside ASCII
	classes, accepted := map[string]uint8{}, make([]byte, len(distinct))
	for c := range rune(utf8.RuneSelf) {
		clear(accepted)
		for i, inst := range distinct {
			if inst.MatchRune(c) {
				accepted[i] = 1
			}
		}
		if classes[string(accepted)] == 0 {
			classes[string(accepted)] = uint8(len(f.example)) //nolint:gosec // at most 128
			f.example = append(f.example, c)
		}
		f.class[c] = classes[string(accepted)]
	}
}

func (f *filter) mayMatch(text []byte, at int) bool {
	s := f.start
	if at > 0 && syntax.IsWordChar(rune(text[at-1])) && syntax.IsWordChar(rune(text[at])) {
		s = f.startInWord
	}
	for _, c := range text[at:min(len(text), at+maxFilterBytes)] {
		if s.next == nil {
			break
		}
		if next := s.next[f.class[c]].Load(); next != nil {
			s = next
		} else {
			s = f.build(s, f.class[c])
		}
	}
	return s != impossible
}

func (f *filter) build(s *state, class uint8) *state {
	var reached []uint32
	for _, pc := range s.waiting {
		if inst := &f.program.Inst[pc]; len(inst.Rune) > 0 && inst.MatchRune(f.example[class]) {
			reached = append(reached, inst.Out)
		}
	}
	next := possible // the program counts characters, and a filter only bytes
	if class != 0 || len(reached) == 0 {
		next = f.stateOf(reached, 0)
	}
	s.next[class].Store(next)
	return next
}

// stateOf follows every instruction that reads nothing. It takes each assertion
// to hold, but for those in failing and for the end of the text.
func (f *filter) stateOf(pending []uint32, failing syntax.EmptyOp) *state {
	var waiting []uint32
	seen := make([]bool, len(f.program.Inst))
	for pending = slices.Clone(pending); len(pending) > 0; {
		pc := pending[0]
		if pending = pending[1:]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &f.program.Inst[pc]; {
		case inst.Op == syntax.InstMatch:
			return possible
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case len(inst.Rune) > 0 || inst.Op == syntax.InstEmptyWidth && inst.Arg == uint32(syntax.EmptyEndText):
			waiting = append(waiting, pc)
		case inst.Op == syntax.InstFail || inst.Op == syntax.InstEmptyWidth && inst.Arg&uint32(failing) != 0:
		default:
			pending = append(pending, inst.Out)
		}
	}
	if len(waiting) == 0 {
		return impossible
	}
	slices.Sort(waiting)
	key := fmt.Sprint(waiting)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.states[key] == nil {
		if len(f.states) == maxFilterStates {
			return possible
		}
		f.states[key] = &state{waiting: waiting, next: make([]atomic.Pointer[state], len(f.example))}
	}
	return f.states[key]
}

// A trigram is the low five bits of three bytes, which are the same in either letter case.
type trigram uint16

const trigrams = 1 << 15

func (t trigram) then(c byte) trigram { return (t<<5 | trigram(c&31)) % trigrams }

// openings returns the trigrams with which a match can begin, or nil if they are too many to be worth looking for.
func (f *filter) openings() []trigram {
	const tooMany = 512
	type path struct {
		state   *state
		trigram trigram
	}
	paths := map[path]bool{{state: f.start}: true}
	for range 3 {
		longer := map[path]bool{}
		for p := range paths {
			for c := range byte(utf8.RuneSelf + 32) {
				next := p.state
				if next != possible {
					if next = p.state.next[f.class[c]].Load(); next == nil {
						next = f.build(p.state, f.class[c])
					}
				}
				if next != impossible {
					longer[path{next, p.trigram.then(c)}] = true
				}
			}
		}
		if paths = longer; len(paths) > tooMany {
			return nil
		}
	}
	var openings []trigram
	for p := range paths {
		openings = append(openings, p.trigram)
	}
	slices.Sort(openings)
	return slices.Compact(openings)
}
