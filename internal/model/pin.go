package model

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// PinnedMetaKeys is a regular expression, for Go and PostgreSQL alike, of the keys in a tool's _meta that clients act
// on, such as the page that they show for it. The rest is not pinned, since servers put values there that always change.
const PinnedMetaKeys = `(ui|securityschemes|(ui|openai|anthropic|mcpui\.dev|io\.modelcontextprotocol)[./\\][^"]*)`

var pinnedMetaKey = regexp.MustCompile(`(?i)^` + PinnedMetaKeys + `$`)

// Pinned returns the part of a definition that a pin covers, with its keys in order.
func Pinned(definition jsontext.Value) jsontext.Value {
	object, _ := wire.ParseObject(definition)
	meta := pinnedMeta(object)
	if object = object.Without("_meta"); meta != nil {
		object = object.With("_meta", meta)
	}
	pinned := object.Bytes()
	_ = pinned.Format(jsontext.ReorderRawObjects(true)) // what does not format is pinned as it stands
	return pinned
}

// pinnedMeta is nil if there is none. A _meta that can be read in two ways is pinned whole.
func pinnedMeta(definition wire.Object) jsontext.Value {
	raw := definition.Get("_meta")
	if raw.Kind() != '{' {
		return nil
	}
	meta, err := wire.ParseObject(raw)
	if err != nil {
		return raw
	}
	if meta = slices.DeleteFunc(meta, func(m wire.Member) bool { return !pinnedMetaKey.Match(m.Name) }); len(meta) == 0 {
		return nil
	}
	return meta.Bytes()
}

// Pin returns the hash of a definition.
func Pin(definition jsontext.Value) string {
	sum := sha256.Sum256(Pinned(definition))
	return hex.EncodeToString(sum[:])
}

// UpgradePin returns Pin for a definition that is stored with a hash. Release 1 left all of _meta out of that hash.
func UpgradePin(stored string, definition jsontext.Value) string {
	if object, _ := wire.ParseObject(definition); pinnedMeta(object) == nil {
		return stored
	}
	return Pin(definition)
}
