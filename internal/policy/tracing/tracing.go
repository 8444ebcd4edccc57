// Package tracing finds the addresses that a traced flow goes by: emails, hosts of URLs, IBANs and phone numbers.
package tracing

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/inspect"
)

// MaxAddresses is the most of one message that are told apart. A list of one more stands for every address.
const MaxAddresses = 1000

// Met is the distinct addresses of a call's reply, by how the caller came upon them.
type Met struct {
	Traced []string // in the free text of an untrusted reply
	Known  []string // in the call's own arguments, in a trusted reply, or only as the whole value of a field
}

type set map[string]bool

func (s set) add(address string) {
	if len(s) <= MaxAddresses {
		s[address] = true
	}
}

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// each takes what is not JSON for plain text.
func each(value jsontext.Value, visit func(inspect.Address)) {
	inText := func(text []byte) {
		for _, address := range inspect.Addresses(text) {
			visit(address)
		}
	}
	if inspect.Fields(value, func(field inspect.Field) { inText(field.Text) }) != nil {
		inText(value)
	}
}

// InArguments returns the distinct addresses in a call's arguments, wherever they stand.
func InArguments(arguments jsontext.Value) []string { return inArguments(arguments).sorted() }

func inArguments(arguments jsontext.Value) set {
	named := set{}
	each(arguments, func(address inspect.Address) { named.add(address.Value) })
	return named
}

// InReply sorts the addresses of a reply. Within one reply free text wins, since the sender of a mail is in a field of its own too.
func InReply(arguments, reply jsontext.Value, untrusted bool) Met {
	named, traced, known := inArguments(arguments), set{}, set{}
	each(reply, func(address inspect.Address) {
		if untrusted && !address.Whole && !named[address.Value] {
			traced.add(address.Value)
		} else {
			known.add(address.Value)
		}
	})
	for _, address := range named.sorted() {
		known.add(address)
	}
	maps.DeleteFunc(known, func(address string, _ bool) bool { return traced[address] })
	return Met{Traced: traced.sorted(), Known: known.sorted()}
}
