package policy

import "github.com/go-json-experiment/json/jsontext"

// Source is a policy that still knows its text, and so can say where a rule stands and how it was written.
type Source struct {
	*Policy
	doc   *document
	rules map[string]*node // by the rule's name
}

// Load is Parse for those who need the text too. Its error is always an Errors.
func Load(src []byte) (*Source, error) {
	doc, p, err := load(src)
	if err != nil {
		return nil, err
	}
	s := &Source{Policy: p, doc: doc, rules: map[string]*node{}}
	for _, section := range []string{"tools", "categories"} {
		for _, e := range s.entries(section) {
			oneOrMany(e.value, fieldPath(section, e.key.text), func(rule *node, name string) { s.rules[name] = rule })
		}
	}
	return s, nil
}

func (s *Source) entries(section string) []entry {
	return orEmptyMap(s.doc.root.get(section)).entries
}

// YAML returns the text to store, as Normalize does.
func (s *Source) YAML() ([]byte, error) {
	if !s.doc.isJSON {
		return []byte(s.doc.text), nil
	}
	return withinSize([]byte(blockYAML(s.doc.root, 0)), "YAML")
}

// Entries returns what tools says under each name or glob, in the form that SetRule takes.
func (s *Source) Entries() map[string]jsontext.Value {
	entries := map[string]jsontext.Value{}
	for _, e := range s.entries("tools") {
		entries[e.key.text] = appendJSON(nil, e.value)
	}
	return entries
}
