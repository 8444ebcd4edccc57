package control

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
)

// CatalogReader is someone who reads the catalogue. The zero value is a visitor with no credential.
type CatalogReader struct {
	account uuid.UUID  // whose credential it is
	member  *Principal // nil for a catalogue token, which opens no organisation
	// Quota is set for a catalogue token.
	Quota *Quota
}

// Quota is what a catalogue token has left of its day.
type Quota struct {
	Limit, Remaining int
	ResetsIn         time.Duration
}

// EnterCatalog checks a credential of any scope, or none, and counts one request against a catalogue
// token's quota. A reader that is refused for its quota is still returned, to show it.
func (a *Authenticator) EnterCatalog(ctx context.Context, credential string) (CatalogReader, error) {
	if credential == "" {
		return CatalogReader{}, nil
	}
	p, err := a.principal(ctx, credential)
	if err != nil {
		return CatalogReader{}, err
	}
	if !p.catalogOnly() {
		return CatalogReader{account: p.UserID(), member: &p}, nil
	}
	used, resetsIn, err := a.store.SpendQuota(ctx, *p.token)
	if err != nil {
		return CatalogReader{}, Replace(err, model.ErrNotFound, errUnauthenticated)
	}
	limit := min(p.token.Quota, a.quotas.CatalogRequests())
	left := int64(limit) - used
	quota := &Quota{Limit: limit, Remaining: int(max(left, 0)), ResetsIn: resetsIn}
	if left < 0 {
		return CatalogReader{Quota: quota}, &Error{
			Code: CodeQuotaExceeded, RetryAfter: resetsIn,
			Message: fmt.Sprintf("This token has made its %d requests for today. The count starts again in %s.", quota.Limit, resetsIn),
		}
	}
	return CatalogReader{account: p.UserID(), Quota: quota}, nil
}

// Account identifies the person whose credential the reader has. It is zero for a visitor.
func (r CatalogReader) Account() uuid.UUID { return r.account }

// Member returns who the reader is, if their credential opens organisations too.
func (r CatalogReader) Member() (_ Principal, ok bool) {
	if r.member == nil {
		return Principal{}, false
	}
	return *r.member, true
}

// RequireCredential refuses a visitor.
func (r CatalogReader) RequireCredential() error {
	if r.account == uuid.Nil {
		return errUnauthenticated
	}
	return nil
}
