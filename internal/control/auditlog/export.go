package auditlog

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	exportPage        = 1000
	exportBufferBytes = 64 << 10
)

// ExportFormat is the kind of file that an export makes.
type ExportFormat string

// The formats of an export. The zero value means NDJSON.
const (
	CSV    ExportFormat = "csv"
	NDJSON ExportFormat = "ndjson"
)

// Export is a download that has been allowed and not yet begun.
type Export struct {
	ContentType, Filename string
	// Write streams it. If it fails, the front end must break the download off, or a part would pass for the whole.
	Write func(io.Writer) error
}

// ExportCalls prepares a download of the matching calls, newest first.
func (s *Service) ExportCalls(ctx context.Context, a control.Actor, filter model.CallFilter, format ExportFormat) (Export, error) {
	filter, err := checkFilter(a, filter)
	if err := cmp.Or(a.Require(model.MemberRole), err); err != nil {
		return Export{}, err
	}
	return exporter[model.CallRecord]{
		name: "calls", table: audit.CallTable,
		position: func(call model.CallRecord) model.LogPosition { return model.LogPosition{Time: call.Time, ID: call.ID} },
		page: func(t store.Tenant, from model.LogPosition) ([]model.CallRecord, error) {
			calls, err := t.AuditLog().Calls(ctx, filter, from, exportPage)
			for i := range calls {
				calls[i] = presentCall(a, calls[i])
			}
			return calls, err
		},
	}.prepare(ctx, s, a, format)
}

// ExportChanges prepares a download of all changes, newest first.
func (s *Service) ExportChanges(ctx context.Context, a control.Actor, format ExportFormat) (Export, error) {
	if err := a.Require(model.Viewer); err != nil {
		return Export{}, err
	}
	return exporter[model.ChangeRecord]{
		name: "changes", table: audit.ChangeTable,
		position: func(c model.ChangeRecord) model.LogPosition { return model.LogPosition{Time: c.Time, ID: c.ID} },
		page: func(t store.Tenant, from model.LogPosition) ([]model.ChangeRecord, error) {
			return t.AuditLog().Changes(ctx, from, exportPage)
		},
	}.prepare(ctx, s, a, format)
}

type exporter[T any] struct {
	name     string
	table    audit.Table[T]
	position func(T) model.LogPosition
	page     func(store.Tenant, model.LogPosition) ([]T, error)
}

func (e exporter[T]) prepare(ctx context.Context, s *Service, a control.Actor, format ExportFormat) (Export, error) {
	format = cmp.Or(format, NDJSON)
	contentType, known := map[ExportFormat]string{CSV: "text/csv; charset=utf-8", NDJSON: "application/x-ndjson"}[format]
	if !known {
		return Export{}, control.Invalid("format", "must be csv or ndjson")
	}
	return Export{
		ContentType: contentType,
		Filename:    a.Organization().Slug + "-" + e.name + "-" + time.Now().UTC().Format(time.DateOnly) + "." + string(format),
		Write: func(w io.Writer) error {
			out := bufio.NewWriterSize(w, exportBufferBytes)
			if format == NDJSON {
				encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
				return cmp.Or(e.each(ctx, s, a, func(record *T) error { return json.MarshalEncode(encoder, record, json.Deterministic(true)) }), out.Flush())
			}
			rows := csv.NewWriter(out) // shares out's buffer
			return cmp.Or(rows.Write(e.table.Header), e.each(ctx, s, a, func(record *T) error { return rows.Write(e.table.Row(*record)) }), out.Flush())
		},
	}, nil
}

// each reads a page at a time, so a slow download holds no database connection, and a demoted member's ends.
func (e exporter[T]) each(ctx context.Context, s *Service, a control.Actor, write func(*T) error) error {
	for from := (model.LogPosition{}); ; {
		records, err := control.Read(ctx, s.store, a, model.MemberRole, func(t store.Tenant) ([]T, error) {
			if err := a.Reconfirm(ctx, t, a.Organization().Role); err != nil {
				return nil, err
			}
			return e.page(t, from)
		})
		for i := 0; i < len(records) && err == nil; i++ {
			err = write(&records[i])
		}
		if err != nil || len(records) < exportPage {
			return err
		}
		from = e.position(records[exportPage-1])
	}
}
