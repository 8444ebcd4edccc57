package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
)

func (v *visit) readForm() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &control.Error{Code: control.CodeInvalid, Message: "That is more than a form may hold (4 MiB)."}
	}
	if err != nil {
		return &control.Error{Code: control.CodeInvalid, Message: "The request could not be read. Reload the page and try again."}
	}
	return nil
}

// raw returns a field of the form or the query as it was typed.
func (v *visit) raw(name string) string { return v.r.Form.Get(name) }

func (v *visit) text(name string) string { return strings.TrimSpace(v.raw(name)) }

// lines undoes a browser's line endings, which would show as a change to every line.
func (v *visit) lines(name string) string { return strings.ReplaceAll(v.raw(name), "\r\n", "\n") }

// list is never nil, since no box ticked means none and not "as before".
func (v *visit) list(name string) []string { return append([]string{}, v.r.Form[name]...) }

// eachRow reads fields that a form repeats side by side.
func (v *visit) eachRow(names []string, read func(values []string) error) error {
	rows := len(v.r.Form[names[0]])
	for i := range rows {
		values := make([]string, len(names))
		for j, name := range names {
			if len(v.r.Form[name]) != rows {
				return invalid(name, "must be given once for each "+names[0])
			}
			values[j] = v.r.Form[name][i]
		}
		if err := read(values); err != nil {
			return err
		}
	}
	return nil
}

// number returns nil for a field that was left empty.
func (v *visit) number(name string) (*int, error) {
	if v.text(name) == "" {
		return nil, nil
	}
	number, err := strconv.Atoi(v.text(name))
	if err != nil {
		return nil, invalid(name, "must be a whole number")
	}
	return &number, nil
}

// expiry reads a date, which ends with that day in UTC. nil is never.
func (v *visit) expiry() (*time.Time, error) {
	if v.text("expires_at") == "" {
		return nil, nil
	}
	date, err := time.Parse(time.DateOnly, v.text("expires_at"))
	if err != nil {
		return nil, invalid("expires_at", "must be a date, such as 2030-01-31")
	}
	return new(date.Add(day - time.Second)), nil
}

// moment reads a date and time in UTC. An empty field is the zero time.
func (v *visit) moment(name string) (time.Time, error) {
	if v.text(name) == "" {
		return time.Time{}, nil
	}
	moment, err := time.Parse("2006-01-02T15:04", v.text(name))
	if err != nil {
		return moment, invalid(name, "must be a date and time, such as 2030-01-31T09:00")
	}
	return moment, nil
}

// confirmed checks that the name of what is to be deleted was typed.
func (v *visit) confirmed(name string) error {
	if v.text("confirm") != name {
		return invalid("confirm", "must be exactly "+name)
	}
	return nil
}

func (v *visit) page() control.PageRequest {
	return control.PageRequest{Cursor: v.raw("cursor")}
}

func invalid(field, message string) error {
	return &control.Error{Code: control.CodeInvalid, Message: field + ": " + message, Fields: []control.FieldError{{Field: field, Message: message}}}
}

// everything reads a list that is short enough to show whole.
func everything[T any](v *visit, list func(context.Context, control.Actor, control.PageRequest) (control.Page[T], error)) (items []T, err error) {
	for request := (control.PageRequest{Limit: control.MaxPageSize}); ; {
		page, err := list(v.ctx, v.actor, request)
		if items = append(items, page.Items...); err != nil || page.NextCursor == nil {
			return items, err
		}
		request.Cursor = *page.NextCursor
	}
}
