package audit

import (
	"github.com/go-json-experiment/json/jsontext"
)

// resultBounds keep more than those of arguments, since a result is mostly a few long texts.
var resultBounds = bounds{stringBytes: 16 << 10, longValuesUpTo: 32 << 10, elementsUpTo: 48 << 10, recordBytes: 56 << 10, depth: 16, dropsMedia: true}

// RedactResult returns a copy of a result, or of an error, with secrets masked, size capped, and no images or other encoded files.
func RedactResult(result jsontext.Value) (kept jsontext.Value, truncated bool) {
	r := redactor{Call: &Call{}, bounds: resultBounds}
	kept = r.value("", result, 0)
	return kept, r.Truncated
}
