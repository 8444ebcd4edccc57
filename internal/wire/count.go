package wire

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// HasMoreValues reports whether JSON holds more than limit values, names included, before its end or its first fault.
// A decoded value takes far more memory than its text, so it is worth asking before one decodes a stranger's.
func HasMoreValues(data []byte, limit int) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for values := 0; values <= limit; {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if kind := token.Kind(); kind != '}' && kind != ']' {
			values++
		}
	}
	return true
}
