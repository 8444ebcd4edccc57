package audit

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

// Keep sets the call's arguments to as much of them as mode allows. arguments
// is an object that wire.Parse accepted, or nil. An unknown mode keeps nothing.
func (c *Call) Keep(mode model.ArgumentMode, arguments jsontext.Value) {
	switch c.Kept = mode; mode {
	case model.KeepRedacted:
		c.Redact(arguments)
	case model.KeepKeys:
		c.keepKeys(arguments)
	default:
		c.Kept, c.Arguments = model.KeepNone, nil
	}
}

// keepKeys keeps only the outermost names: deeper ones are often data, as in a map by email address.
func (c *Call) keepKeys(arguments jsontext.Value) {
	members, _ := wire.ParseObject(arguments)
	for i := range members {
		members[i].Value = jsontext.Value("null")
	}
	c.Redact(members.Bytes())
}
