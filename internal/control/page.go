package control

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	// DefaultPageSize stands in for a Limit of zero.
	DefaultPageSize = 50
	// MaxPageSize is the largest Limit of a PageRequest.
	MaxPageSize = 200
)

// PageRequest asks for part of a list. The zero value asks for the start.
type PageRequest struct {
	Limit  int
	Cursor string
}

// Page is part of a list.
type Page[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"next_cursor" doc:"The cursor of the next page; null on the last"`
}

// ErrBadCursor refuses a cursor that no page gave.
var ErrBadCursor = Invalid("cursor", "must be the next_cursor of an earlier page")

// Paginate pages a list by key, so that rows which come and go never shift a
// page. fetch returns up to limit items whose key follows after.
func Paginate[T any](request PageRequest, key func(T) string, fetch func(after string, limit int) ([]T, error)) (Page[T], error) {
	limit := cmp.Or(request.Limit, DefaultPageSize)
	if limit < 1 || limit > MaxPageSize {
		return Page[T]{}, Invalid("limit", "must be from 1 to %d", MaxPageSize)
	}
	after, err := base64.RawURLEncoding.DecodeString(request.Cursor)
	if err != nil {
		return Page[T]{}, ErrBadCursor
	}
	items, err := fetch(string(after), limit+1)
	if err != nil || len(items) <= limit {
		return Page[T]{Items: items}, err
	}
	next := base64.RawURLEncoding.EncodeToString([]byte(key(items[limit-1])))
	return Page[T]{Items: items[:limit], NextCursor: &next}, nil
}

// List is Paginate over a query in the actor's organisation.
func List[T any](ctx context.Context, database *store.Store, a Actor, least model.Role, request PageRequest, key func(T) string,
	fetch func(t store.Tenant, after string, limit int) ([]T, error),
) (Page[T], error) {
	return Read(ctx, database, a, least, func(t store.Tenant) (Page[T], error) {
		return Paginate(request, key, func(after string, limit int) ([]T, error) { return fetch(t, after, limit) })
	})
}

// MapPage converts the items of a page.
func MapPage[From, To any](page Page[From], convert func(From) To) Page[To] {
	items := make([]To, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return Page[To]{Items: items, NextCursor: page.NextCursor}
}

// ParseIDCursor reads the key of a list that goes by id, newest first.
func ParseIDCursor(after string) (before uuid.UUID, _ error) {
	before, err := uuid.Parse(cmp.Or(after, uuid.Max.String()))
	if err != nil {
		return before, ErrBadCursor
	}
	return before, nil
}
