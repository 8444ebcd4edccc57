package web

import (
	"context"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/control/auditlog"
)

const exportTimeout = time.Hour

// download streams an export, which may take longer than a page.
func (r *request) download(prepare func(context.Context) (auditlog.Export, error)) error {
	ctx, cancel := context.WithTimeout(r.http.Context(), exportTimeout)
	defer cancel()
	export, err := prepare(ctx)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", export.ContentType)
	r.w.Header().Set("Content-Disposition", `attachment; filename="`+export.Filename+`"`)
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(exportTimeout)) // not every writer has one
	if err := export.Write(r.w); err != nil {
		r.logFault(err)
		panic(http.ErrAbortHandler) // a part must not pass for the whole
	}
	return nil
}
