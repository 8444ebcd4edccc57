package store

import (
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/toolgate/toolgate/internal/model"
)

// maxKeyBytes keeps indexed text well inside the 2,704 bytes that a B-tree entry can hold.
const maxKeyBytes = 1024

// lenient is for JSON that holds other people's text, which is kept whatever it looks like.
var lenient = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// storable replaces what a text column refuses: NULs and invalid UTF-8.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// key makes any text fit for storing in, or comparing with, an indexed column.
func key(text string) string {
	text = storable(text)
	if len(text) > maxKeyBytes {
		return strings.ToValidUTF8(text[:maxKeyBytes], "")
	}
	return text
}

// jsonText returns JSON as it is stored, or "" for a value that could not be served again as JSON.
func jsonText(value jsontext.Value) string {
	text := storable(string(value))
	if !jsontext.Value(text).IsValid(lenient) {
		return ""
	}
	return text
}

// jsonObject reverses jsonText.
func jsonObject(text string) jsontext.Value {
	if text == "" {
		text = "{}"
	}
	return jsontext.Value(text)
}

func optionalTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// newID returns an id that sorts by time of creation.
func newID() uuid.UUID {
	return uuid.Must(uuid.NewV7())
}

// translate turns the failures that callers act on into the model's errors.
func translate(err error) error {
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return model.ErrNotFound
	case sqlState(err) == pgerrcode.UniqueViolation:
		return model.ErrExists
	default:
		return err
	}
}

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// affected reports a statement that touched no row as model.ErrNotFound.
func affected(rows int64, err error) error {
	if err == nil && rows == 0 {
		return model.ErrNotFound
	}
	return err
}

func mapRows[Row, Value any](rows []Row, convert func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = convert(row)
	}
	return values
}

// decodeRows is mapRows over a query's results, for a conversion that can fail.
func decodeRows[Row, Value any](rows []Row, err error, convert func(Row) (Value, error)) ([]Value, error) {
	values := make([]Value, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		values[i], err = convert(rows[i])
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// encode returns a value as it is stored in a text column: JSON, or "" for nil.
func encode[T any](value *T) (string, error) {
	if value == nil {
		return "", nil
	}
	text, err := json.Marshal(value, lenient)
	return storable(string(text)), err
}

// decode reverses encode.
func decode[T any](text string, into *T) error {
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), into, lenient)
}
