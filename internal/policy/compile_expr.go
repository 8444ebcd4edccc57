package policy

import (
	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// maxExpressionBytes bounds the time that one policy can take to compile.
const maxExpressionBytes = 256 << 10

// expressions is a policy's conditions, or its costs. Each is compiled once, however many rules repeat it.
type expressions struct {
	bySource, bySpelling map[string]*expr.Expr
}

// expression compiles a value into the set, and returns its spelling.
func (c *compiler) expression(n *syntax.Node, path string, set *expressions, compile func(string) (*expr.Expr, error)) string {
	source, ok := c.Text(n, path)
	switch compiled := set.bySource[source]; {
	case !ok || c.expressionBytes > maxExpressionBytes || c.size > maxCompiledSize:
		return ""
	case compiled != nil:
		return compiled.String()
	case source == "":
		c.Addf(n.At, path, "the expression is empty")
		return ""
	}
	if c.expressionBytes += len(source); c.expressionBytes > maxExpressionBytes {
		c.Addf(n.At, path, "the policy's expressions are more than 256 KiB together")
		return ""
	}
	compiled, err := compile(source)
	if err != nil {
		c.Addf(n.At, path, "%v", err)
		return ""
	}
	if !c.grow(n, path, compiled.Size()) {
		return ""
	}
	for _, variable := range []string{expr.VarServer, expr.VarEmail, expr.VarGroups, expr.VarLabels} {
		if compiled.Reads(variable) {
			c.markNew(path + ": " + variable)
		}
	}
	if set.bySource == nil {
		set.bySource, set.bySpelling = map[string]*expr.Expr{}, map[string]*expr.Expr{}
	}
	set.bySource[source], set.bySpelling[compiled.String()] = compiled, compiled
	return compiled.String()
}
