package expr

import (
	"regexp/syntax"

	"cel.dev/cel-go/common/ast"
)

// These are in bytes, and calibrated with the sizes in package policy.
const (
	programOverhead     = 512
	nodeOverhead        = 224
	patternOverhead     = 1024
	instructionOverhead = 160
	runeSize            = 8
)

// Size estimates the memory that the expression holds, in bytes.
func (e *Expr) Size() int64 { return e.size }

func sizeOf(tree ast.Expr, source string) int64 {
	size := int64(programOverhead + 2*len(source))
	ast.PreOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		size += nodeOverhead
		if p, isPattern := e.AsLiteral().(*pattern); isPattern {
			size += patternOverhead + int64(p.size)*instructionOverhead + int64(p.runes)*runeSize //nolint:gosec // at most maxInstructions
		}
	}))
	return size
}

// runesOf counts the bounds of the character ranges that a compiled pattern holds.
// In one that is anchored, each alternative may hold those of all that can follow it.
func runesOf(program *syntax.Prog) (runes int) {
	var alternatives, distinct int
	seen := map[string]bool{}
	for _, instruction := range program.Inst {
		runes += len(instruction.Rune)
		if instruction.Op == syntax.InstAlt {
			alternatives++
		}
		if class := string(instruction.Rune); !seen[class] {
			seen[class] = true
			distinct += len(instruction.Rune) + 1
		}
	}
	if program.StartCond()&syntax.EmptyBeginText != 0 {
		runes += alternatives * distinct
	}
	return runes
}
