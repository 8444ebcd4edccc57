package web

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
)

func (f form) page() control.PageRequest {
	return control.PageRequest{Cursor: f.raw("cursor")}
}

// listAll reads a list that is short enough to show whole.
func listAll[T any](r *request, list func(context.Context, control.Actor, control.PageRequest) (control.Page[T], error)) (items []T, err error) {
	for next := (control.PageRequest{Limit: control.MaxPageSize}); ; {
		page, err := list(r.ctx, r.actor, next)
		if items = append(items, page.Items...); err != nil || page.NextCursor == nil {
			return items, err
		}
		next.Cursor = *page.NextCursor
	}
}
