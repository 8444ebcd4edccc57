package scimhttp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	scimerrors "github.com/elimity-com/scim/errors"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/scim2/filter-parser/v2"
)

const (
	add     = "add"
	replace = "replace"
	remove  = "remove"

	maxOperations = 5000
)

// operation changes one attribute. The body of a POST or a PUT is read as one for each of its attributes.
type operation struct {
	kind      string
	attribute string     // in lower case, as in name.givenname
	where     equalities // selects among its values, as in emails[type eq "work"]
	value     jsontext.Value
}

// attributes is an object whose names may be paths.
type attributes map[string]jsontext.Value

// readResource reads the body of a POST or a PUT.
func (r request) readResource() ([]operation, error) {
	var body attributes
	if err := r.read(&body); err != nil {
		return nil, err
	}
	return body.operations(replace)
}

// readPatch reads the body of a PATCH.
func (r request) readPatch() (operations []operation, _ error) {
	var body struct {
		Operations []struct {
			Op, Path string
			Value    jsontext.Value
		}
	}
	if err := r.read(&body); err != nil {
		return nil, err
	}
	if len(body.Operations) == 0 {
		return nil, badRequest(scimerrors.ScimTypeInvalidSyntax, "A PATCH must have Operations.")
	}
	for _, sent := range body.Operations {
		kind := strings.ToLower(sent.Op) // Entra ID sends Replace
		changed := attributes{sent.Path: sent.Value}
		switch {
		case kind != add && kind != replace && kind != remove:
			return nil, badRequest(scimerrors.ScimTypeInvalidSyntax, "op must be add, replace or remove.")
		case kind == remove && sent.Path == "":
			return nil, badRequest(scimerrors.ScimTypeNoTarget, "A remove must have a path.")
		case kind != remove && len(sent.Value) == 0:
			return nil, badRequest(scimerrors.ScimTypeInvalidValue, "An add or a replace must have a value.")
		case sent.Path == "":
			if clear(changed); decode(sent.Value, &changed) != nil {
				return nil, badRequest(scimerrors.ScimTypeInvalidValue, "Without a path, the value must be an object.")
			}
		}
		more, err := changed.operations(kind)
		if operations = append(operations, more...); err == nil && len(operations) > maxOperations {
			err = errTooMany
		}
		if err != nil {
			return nil, err
		}
	}
	return operations, nil
}

var errTooMany = badRequest(scimerrors.ScimTypeTooMany, "A request may change at most 5,000 attributes.")

// operations leaves out the attributes of extensions, of which none is kept.
func (a attributes) operations(kind string) (operations []operation, _ error) {
	if len(a) > maxOperations {
		return nil, errTooMany
	}
	for _, path := range slices.Sorted(maps.Keys(a)) {
		if lower := strings.ToLower(path); strings.HasPrefix(lower, "urn:") && !strings.HasPrefix(lower, corePrefix) {
			continue
		}
		o, ok := parsePath(path)
		if !ok {
			return nil, badRequest(scimerrors.ScimTypeInvalidPath, fmt.Sprintf("%.100q is not a path with only eq and and in it.", path))
		}
		o.kind, o.value = kind, a[path]
		operations = append(operations, o)
	}
	return operations, nil
}

func parsePath(text string) (o operation, ok bool) {
	if !quickToParse(text) {
		return o, false
	}
	path, err := filter.ParsePath([]byte(text))
	if err != nil {
		return o, false
	}
	if o.attribute = attributeName(path.AttributePath); path.SubAttribute != nil {
		o.attribute += "." + strings.ToLower(*path.SubAttribute)
	}
	if path.ValueExpression == nil {
		return o, true
	}
	o.where = equalities{}
	return o, o.where.add("", path.ValueExpression)
}

// hasValue is false of null too, which SCIM takes for no value.
func (o operation) hasValue() bool { return len(o.value) > 0 && o.value.Kind() != 'n' }

func (o operation) decode(into any) error {
	if decode(o.value, into) != nil {
		return badRequest(scimerrors.ScimTypeInvalidValue, fmt.Sprintf("The value of %s has the wrong form.", o.attribute))
	}
	return nil
}

// set applies the operation to an attribute with one value.
func set[T any](o operation, attribute *T) error {
	if o.kind == remove || !o.hasValue() {
		*attribute = *new(T)
		return nil
	}
	return o.decode(attribute)
}

// values returns the operation's values for an attribute with many. One may come alone, outside a list.
func values[T any](o operation) (list []T, err error) {
	switch {
	case !o.hasValue():
	case o.value.Kind() == '[':
		err = o.decode(&list)
	default:
		list = make([]T, 1)
		err = o.decode(&list[0])
	}
	return list, err
}

// applyAll returns an edit that applies operations in order.
func applyAll[T any](operations []operation, apply func(operation, *T) error) func(*T) error {
	return func(target *T) error {
		for _, o := range operations {
			if err := apply(o, target); err != nil {
				return err
			}
		}
		return nil
	}
}

// boolean also takes "True" and "False", which Entra ID sends.
type boolean bool

func (b *boolean) UnmarshalJSON(text []byte) error {
	switch word := strings.ToLower(strings.Trim(string(text), `"`)); word {
	case "true", "false", "null":
		*b = word == "true"
		return nil
	default:
		return fmt.Errorf("%.20s is not a boolean", text)
	}
}
