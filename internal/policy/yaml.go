package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	// maxExpansion bounds what aliases may add to a policy, in bytes of text plus nodeWeight a value.
	maxExpansion = 4 * MaxSize
	nodeWeight   = 8
)

func (doc *document) readYAML() (err error) {
	// The library indexes freely into its input, and one tenant's text must not bring down a shared process.
	defer func() {
		if recover() != nil {
			err = errorAt(origin, "not valid YAML")
		}
		if err != nil {
			err = blamePasting(doc.text, err)
		}
	}()
	tokens, err := doc.scan()
	if err != nil {
		return err
	}
	pieces, err := cutIntoPieces(tokens)
	if err != nil {
		return err
	}
	doc.root = &node{at: origin}
	r := yamlReader{doc: doc, anchors: make(map[string]anchor)}
	for _, p := range pieces {
		if err := r.addPiece(p); err != nil {
			return err
		}
	}
	// With compact JSON under it, a // comment is sound YAML: one long string.
	if doc.root.kind == kindScalar && strings.HasPrefix(doc.root.text, "/") {
		return errorAt(doc.root.at, "expected a map, found %s", doc.root.describe())
	}
	return nil
}

func positionOf(t *token.Token) position {
	return position{line: t.Position.Line, column: t.Position.Column}
}

func syntaxError(err error) error {
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		message := syntax.GetMessage()
		if strings.Contains(message, "not allowed in this context") {
			message += `; check the indentation, and put text that holds ": " in quotes`
		}
		return errorAt(positionOf(syntax.GetToken()), "not valid YAML: %s", message)
	}
	return errorAt(origin, "not valid YAML")
}

// yamlReader turns the parser's syntax trees into nodes.
type yamlReader struct {
	doc      *document
	anchors  map[string]anchor
	expanded int
}

type anchor struct {
	at    position
	value *node // nil until its value has been read
}

func (r *yamlReader) addPiece(p piece) error {
	file, err := parser.Parse(p.tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return syntaxError(err)
	}
	n, err := r.node(file.Docs[0].Body, max(p.depth, 1))
	if err != nil {
		return err
	}
	if p.depth == 0 {
		r.doc.root = n
		return nil
	}
	parent := r.doc.root
	if p.depth == 2 && len(parent.written) > 0 {
		parent = parent.written[len(parent.written)-1].value
	}
	if n.kind != kindMap || parent.kind != kindMap || parent.isFlow() {
		return errorAt(n.at, "not valid YAML: this key belongs to no map; check the indentation")
	}
	parent.written = append(parent.written, n.written...)
	return nil
}

func (r *yamlReader) node(from ast.Node, depth int) (*node, error) {
	n := &node{at: positionOf(from.GetToken())}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		return r.define(from, depth)
	case *ast.AliasNode:
		return r.expand(from, depth)
	case *ast.LiteralNode:
		n.kind, n.text = kindScalar, from.Value.Value
	case *ast.MappingNode:
		return n, r.fillMap(n, from, depth)
	case *ast.SequenceNode:
		n.kind = kindList
		for _, value := range from.Values {
			item, err := r.node(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	default:
		n = scalar(from.GetToken())
	}
	return n, nil
}

func scalar(t *token.Token) *node {
	return &node{kind: kindScalar, at: positionOf(t), text: t.Value, quoted: t.Indicator == token.QuotedScalarIndicator}
}

func (r *yamlReader) fillMap(n *node, from *ast.MappingNode, depth int) error {
	n.kind = kindMap
	for _, pair := range from.Values {
		switch pair.Key.(type) {
		case *ast.AnchorNode, *ast.AliasNode, *ast.LiteralNode:
			return errorAt(positionOf(pair.Key.GetToken()), "a key must be plain or quoted text")
		}
		value, err := r.node(pair.Value, depth+1)
		if err != nil {
			return err
		}
		n.written = append(n.written, entry{key: scalar(pair.Key.GetToken()), value: value, merge: pair.Key.IsMergeKey()})
	}
	if from.IsFlowStyle {
		n.closing = positionOf(from.End)
	} else {
		n.at = n.written[0].key.at
	}
	return nil
}

func (r *yamlReader) define(from *ast.AnchorNode, depth int) (*node, error) {
	name, at := from.Name.GetToken().Value, positionOf(from.Start)
	r.anchors[name] = anchor{at: at}
	value, err := r.node(from.Value, depth)
	if r.anchors[name].at == at { // unless the value itself took the name over
		r.anchors[name] = anchor{at: at, value: value}
	}
	return value, err
}

func (r *yamlReader) expand(from *ast.AliasNode, depth int) (*node, error) {
	name, at := from.Value.GetToken().Value, positionOf(from.Start)
	target := r.anchors[name]
	if target.value == nil {
		return nil, errorAt(at, "the alias %s stands inside its own anchor", quote("*"+name))
	}
	value, ok := r.clone(target.value, depth)
	if !ok {
		return nil, errorAt(at, "aliases make the policy too large or too deeply nested")
	}
	r.doc.aliases = append(r.doc.aliases, alias{name: name, at: at, anchor: target.at, value: value})
	return value, nil
}

// clone copies what an alias names, so that the rest of the package sees a tree of bounded size and depth.
func (r *yamlReader) clone(n *node, depth int) (*node, bool) {
	r.expanded += nodeWeight + len(n.text)
	if r.expanded > maxExpansion || depth > maxDepth+1 {
		return nil, false
	}
	c := *n
	c.items, c.written = slices.Clone(n.items), slices.Clone(n.written)
	ok := true
	for i := 0; ok && i < len(c.items); i++ {
		c.items[i], ok = r.clone(c.items[i], depth+1)
	}
	for i := 0; ok && i < len(c.written); i++ {
		r.expanded += len(c.written[i].key.text)
		c.written[i].value, ok = r.clone(c.written[i].value, depth+1)
	}
	return &c, ok
}
