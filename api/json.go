package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	jsonType = "application/json"
	// maxBodyValues bounds the work of validating a body, which decodes every value and finds every error.
	maxBodyValues = 50_000
)

var errTooManyValues = errors.New("holds more than 50,000 JSON values")

// jsonFormat passes stored JSON through with its numbers and key order intact,
// and reads requests strictly: no repeated names, no other letter case.
var jsonFormat = huma.Format{Marshal: writeEncoded, Unmarshal: readJSON}

func writeJSON(w io.Writer, v any) error {
	encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return json.MarshalEncode(encoder, v, json.Deterministic(true))
}

// encodeReply runs before huma sends the status, so that a reply which cannot be encoded becomes a 500.
// It panics because huma answers a transformer's error with the route's own status.
func encodeReply(_ huma.Context, _ string, body any) (any, error) {
	encoded := new(bytes.Buffer)
	if err := writeJSON(encoded, body); err != nil {
		panic(err)
	}
	return encoded, nil
}

// writeEncoded sends what encodeReply made.
func writeEncoded(w io.Writer, encoded any) error {
	_, _ = encoded.(*bytes.Buffer).WriteTo(w) // fails only if the client has gone
	return nil
}

func readJSON(data []byte, v any) error {
	if wire.HasMoreValues(data, maxBodyValues) {
		return errTooManyValues
	}
	return wordJSONError(json.Unmarshal(data, v, json.RejectUnknownMembers(true)))
}

// wordJSONError replaces the decoder's words, which name Go types and quote values.
func wordJSONError(err error) error {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return fmt.Errorf("has an unknown field %.64q", wrong.JSONPointer.LastToken())
		}
		return fmt.Errorf("has a value of the wrong form at %.64q", wrong.JSONPointer)
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("has the field %.64q twice", broken.JSONPointer.LastToken())
		}
		return fmt.Errorf("is not valid JSON at byte %d", broken.ByteOffset)
	}
	return err
}

// nullableTime tells a null from a field that was left out.
type nullableTime struct {
	given bool
	time  *time.Time
}

func (n *nullableTime) UnmarshalJSON(data []byte) error {
	n.given = true
	return json.Unmarshal(data, &n.time)
}

func (nullableTime) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

// roleSchema and idSchema describe types that must not import huma to describe themselves.
type (
	roleSchema struct{}
	idSchema   struct{}
)

func (roleSchema) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, role := range model.Roles() {
		schema.Enum = append(schema.Enum, string(role))
	}
	return schema
}

func (idSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "uuid"}
}
