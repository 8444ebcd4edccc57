package policy

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

const (
	// maxExpansion bounds what aliases may add to a policy, in bytes of text plus nodeWeight a value.
	maxExpansion = 4 * MaxSize
	nodeWeight   = 8
	// maxAngleRun bounds a run of <, which the scanner reads to its end again at each character.
	maxAngleRun = 256
)

func (doc *document) readYAML() (err error) {
	// The library indexes freely into its input, and one tenant's text must not bring down a shared process.
	defer func() {
		if recover() != nil {
			err = errorAt(origin, "not valid YAML")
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
	return nil
}

// scan returns the tokens of the document's body, and notes its comments and its end.
func (doc *document) scan() (token.Tokens, error) {
	if err := checkIndentation(doc.text); err != nil {
		return nil, err
	}
	if i := strings.Index(doc.text, strings.Repeat("<", maxAngleRun)); i >= 0 {
		return nil, errorAt(origin.after(doc.text[:i]), "too many < in a row")
	}
	// The scanner miscounts columns after a tab, drops some tabs, and slows down on others. It also loses the last
	// character of some texts that lack a final line break.
	var s scanner.Scanner
	s.Init(strings.TrimSuffix(strings.ReplaceAll(doc.text, "\t", " "), "\n") + "\n")
	var all token.Tokens
	for {
		tokens, err := s.Scan()
		if errors.Is(err, io.EOF) {
			break
		}
		if invalid, ok := errors.AsType[*scanner.InvalidTokenError](err); ok {
			return nil, errorAt(positionOf(invalid.Token), "not valid YAML: %s", invalid.Token.Error)
		}
		if err != nil {
			return nil, syntaxError(err)
		}
		all = append(all, tokens...)
	}
	if err := checkQuotedTabs(doc.text, all); err != nil {
		return nil, err
	}
	return doc.body(all)
}

// checkQuotedTabs refuses the tabs that may be part of a name, and so must not be read as spaces.
func checkQuotedTabs(text string, tokens token.Tokens) error {
	if !strings.Contains(text, "\t") {
		return nil
	}
	g := newGrid(text)
	for _, t := range tokens {
		if t.Indicator != token.QuotedScalarIndicator {
			continue
		}
		rest := g.chars[g.offset(positionOf(t)):]
		if slices.Contains(rest[:min(len(rest), len([]rune(strings.TrimSpace(t.Origin))))], '\t') {
			return errorAt(positionOf(t), `this quoted text holds a tab; write a space, or \t in double quotes`)
		}
	}
	return nil
}

func (doc *document) body(tokens token.Tokens) (token.Tokens, error) {
	body := tokens[:0]
	started, directiveLine := false, 0
	for _, t := range tokens {
		switch {
		case t.Type == token.CommentType:
			doc.comments = append(doc.comments, comment{line: t.Position.Line, text: "#" + t.Value})
		case doc.end != position{}, started && t.Type == token.DocumentHeaderType:
			return nil, errorAt(positionOf(t), "a second YAML document starts here; a policy is one document")
		case t.Type == token.DocumentEndType:
			doc.end = positionOf(t)
		case !started && t.Type == token.DirectiveType && t.Next != nil && t.Next.Value == "YAML":
			directiveLine = t.Position.Line
		case t.Position.Line == directiveLine:
		case t.Type == token.DocumentHeaderType:
			started = true
		default:
			started = true
			body = append(body, t)
		}
	}
	return body, nil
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
