package policy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/wire"
)

// Source is a policy that still knows its text, and so can say where a rule stands and how it was written.
type Source struct {
	*Policy
	Document  *syntax.Document
	RuleNodes map[string]*syntax.Node // by the rule's name
	// Size estimates the memory that Policy holds, in bytes. It errs on the high side.
	Size int64

	conditions map[string]*expr.Expr // by their text as written
}

// Load is Parse for those who need the text too. Its error is always a syntax.Errors.
func Load(src []byte) (*Source, error) {
	doc, err := syntax.Read(src)
	if err != nil {
		return nil, err
	}
	var c compiler
	p, err := c.compile(doc.Root)
	if err != nil {
		return nil, err
	}
	s := &Source{Policy: p, Document: doc, Size: c.size, conditions: c.conditions.bySource, RuleNodes: map[string]*syntax.Node{}}
	for _, section := range []string{"tools", "categories", "resources", "prompts"} {
		for _, e := range s.Section(section) {
			syntax.OneOrMany(e.Value, syntax.FieldPath(section, e.Key.Text), func(rule *syntax.Node, name string) { s.RuleNodes[name] = rule })
		}
	}
	for i, flow := range p.Flows {
		s.RuleNodes[flow.Name] = doc.Root.Get(flowsKey).Items[i]
	}
	for i, rule := range p.Inspect {
		s.RuleNodes[rule.Name] = doc.Root.Get(inspectKey).Items[i]
	}
	return s, nil
}

// LoadOrganization is Load for an organisation's policy, which cannot say all that a server's can.
func LoadOrganization(src []byte) (*Source, error) {
	s, err := Load(src)
	if err != nil {
		return nil, err
	}
	var c syntax.Checker
	if entries := s.Section(labelsKey); len(entries) > 0 {
		c.Addf(entries[0].Key.At, labelsKey, "labels belong in the policy of the server that has the tool; the organisation's flows can use them from there")
	}
	return s.ForOrganization(), c.Err()
}

// ForOrganization is Policy.ForOrganization for a policy with its text.
func (s *Source) ForOrganization() *Source {
	org := *s
	org.Policy = s.Policy.ForOrganization()
	return &org
}

// Section returns the entries under a top-level key, in the order written.
func (s *Source) Section(section string) []syntax.Entry {
	return syntax.OrEmptyMap(s.Document.Root.Get(section)).Entries
}

// YAML returns the text to store: UTF-8 with LF line ends. YAML keeps its comments and layout, and JSON becomes
// block YAML in the same key order.
func (s *Source) YAML() ([]byte, error) {
	if !s.Document.IsJSON {
		return []byte(s.Document.Text), nil
	}
	return syntax.WithinSize([]byte(syntax.BlockYAML(s.Document.Root, 0)), "YAML")
}

// Entries returns what tools says under each name or glob, in the form that edit.SetRule takes.
func (s *Source) Entries() map[string]jsontext.Value {
	entries := map[string]jsontext.Value{}
	for _, e := range s.Section("tools") {
		entries[e.Key.Text] = syntax.JSON(e.Value)
	}
	return entries
}

// ToJSON validates a policy and returns it as JSON, with aliases written out and without comments.
func ToJSON(src []byte) ([]byte, error) {
	s, err := Load(src)
	if err != nil {
		return nil, err
	}
	return syntax.WithinSize(s.json(), "JSON")
}

func (s *Source) json() []byte {
	var object wire.Object
	for _, e := range s.Document.Root.Entries {
		write := syntax.JSON
		if e.Key.Text == RuleArguments || e.Key.Text == RuleValidateArguments {
			write = syntax.TypedJSON
		}
		object = object.With(e.Key.Text, write(e.Value))
	}
	return object.Bytes()
}
