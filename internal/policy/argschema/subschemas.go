package argschema

import (
	"errors"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// These bound how far a schema may unfold on one value, through $ref, allOf and the like.
const (
	maxChain    = 32
	maxUnfolded = 2000
)

// inPlace returns the subschemas that s may apply to the very value that it is given.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	found := slices.AppendSeq(slices.Concat(s.AllOf, s.AnyOf, s.OneOf), maps.Values(s.DependentSchemas))
	for _, dependency := range s.Dependencies {
		found = appendSchemas(found, dependency)
	}
	return appendSchemas(found, s.Ref, s.Not, s.If, s.Then, s.Else)
}

// forElement returns the subschemas that s may apply to an array's element.
func forElement(s *jsonschema.Schema, index int) []*jsonschema.Schema {
	tuple, rest := s.PrefixItems, appendSchemas(nil, s.Items, s.Items2020, s.AdditionalItems, s.UnevaluatedItems)
	if items, isTuple := s.Items.([]*jsonschema.Schema); isTuple {
		tuple = items
	}
	if index < len(tuple) {
		return appendSchemas(nil, tuple[index], s.Contains)
	}
	return appendSchemas(rest, s.Contains)
}

// forMember returns the subschemas that s may apply to an object's member. It takes every pattern to match.
func forMember(s *jsonschema.Schema, name string) []*jsonschema.Schema {
	found := slices.Collect(maps.Values(s.PatternProperties))
	if declared := s.Properties[name]; declared != nil {
		return append(found, declared)
	}
	return appendSchemas(found, s.AdditionalProperties, s.UnevaluatedProperties)
}

// appendSchemas adds those keywords that hold one schema. The library types some as any, since they may be a boolean or a list.
func appendSchemas(found []*jsonschema.Schema, keywords ...any) []*jsonschema.Schema {
	for _, keyword := range keywords {
		if s, _ := keyword.(*jsonschema.Schema); s != nil {
			found = append(found, s)
		}
	}
	return found
}

// reachable returns the roots and every schema that they may apply to anything, once each.
func reachable(roots ...*jsonschema.Schema) (found []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] {
			continue
		}
		seen[s], found = true, append(found, s)
		tuple, _ := s.Items.([]*jsonschema.Schema)
		queue = append(queue, slices.Concat(inPlace(s), tuple, s.PrefixItems)...)
		queue = slices.AppendSeq(slices.AppendSeq(queue, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
		queue = appendSchemas(queue, s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames,
			s.Items, s.Items2020, s.AdditionalItems, s.UnevaluatedItems, s.Contains)
	}
	return found
}

// checkReferences refuses a schema that would take too much work on any value, or whose work cannot be foreseen.
func checkReferences(parts []*jsonschema.Schema) error {
	if slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return s.DynamicRef != nil || s.RecursiveRef != nil }) {
		return errors.New("it uses $dynamicRef or $recursiveRef, which are not supported")
	}
	type unfolding struct{ chain, count int }
	known := map[*jsonschema.Schema]unfolding{}
	var unfold func(s *jsonschema.Schema) unfolding
	unfold = func(s *jsonschema.Schema) unfolding {
		if u, met := known[s]; met {
			return u
		}
		known[s] = unfolding{chain: maxChain} // what a cycle finds
		u := unfolding{count: 1}
		for _, next := range inPlace(s) {
			inner := unfold(next)
			u = unfolding{max(u.chain, inner.chain+1), min(u.count+inner.count, maxUnfolded+1)}
		}
		known[s] = u
		return u
	}
	for _, part := range parts {
		if u := unfold(part); u.chain > maxChain || u.count > maxUnfolded {
			return errors.New("its $ref, allOf, anyOf and oneOf go round in a circle, or unfold too far")
		}
	}
	return nil
}
