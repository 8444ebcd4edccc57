package upstreamoauth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/jobs"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const (
	// renewalLease leaves time to save new tokens through a short outage of the database.
	renewalLease = 3 * oauthclient.TokenTimeout
	// renewalWait is how long a process waits for the database, or for another's renewal.
	renewalWait = oauthclient.TokenTimeout + 2*time.Second
	renewalPoll = 50 * time.Millisecond
	// minRenewalDelay keeps very short tokens from being renewed without end while nobody uses them.
	minRenewalDelay = 30 * time.Second

	renewalJob store.JobKind = "renew-token"

	unreadableGrant = "its tokens were stored under another secret key"
)

var errGrantReplaced = &upstream.Error{Cause: "its OAuth connection has just been changed; try again", NotSent: true}

// TokenRefresher renews servers' OAuth tokens, for workers and the control plane alike.
//
// A refresh token may work only once, so a renewal takes a lease in the
// database and everyone else waits for its outcome. It is a lease and not a
// lock so that a slow authorization server holds no connection.
type TokenRefresher struct {
	store    *store.Store
	sealer   *secret.Sealer
	pool     *upstream.Pool
	log      *slog.Logger
	renewing sync.RWMutex // read-locked by each renewal
}

// NewTokenRefresher returns a TokenRefresher that reaches authorization servers through pool.
func NewTokenRefresher(database *store.Store, keys *secret.Keyring, pool *upstream.Pool, log *slog.Logger) *TokenRefresher {
	return &TokenRefresher{store: database, sealer: keys.Sealer(secret.UpstreamGrants), pool: pool, log: log}
}

// Bearer returns the holder of a grant's token, or nil if there is no grant.
func (tr *TokenRefresher) Bearer(org, server uuid.UUID, grant model.UpstreamGrant) *credential.Bearer {
	if grant.ID == uuid.Nil {
		return nil
	}
	return tr.bearer(grantRef{org: org, holder: server, grant: grant.ID}, grant)
}

func (tr *TokenRefresher) bearer(ref grantRef, grant model.UpstreamGrant) *credential.Bearer {
	secrets, problem := tr.open(ref.holder, grant)
	if problem != "" {
		return credential.Lapsed(ref.reconnectNeeded(problem))
	}
	return credential.NewBearer(secrets.Token, func(ctx context.Context, refused string) (model.AccessToken, error) {
		token, err := tr.current(ctx, ref, refused)
		if _, explained := errors.AsType[*upstream.Error](err); err != nil && !explained && !errors.Is(err, credential.ErrDisconnected) {
			tr.log.ErrorContext(ctx, "cannot renew a server's OAuth token", "org_id", ref.org, "holder_id", ref.holder, "error", err)
			err = cannotRenew("Toolgate cannot reach its database, or another renewal is stuck")
		}
		return token, err
	})
}

// Problem says why a grant needs reconnecting, if it does.
func (tr *TokenRefresher) Problem(holder uuid.UUID, grant model.UpstreamGrant) string {
	_, problem := tr.open(holder, grant)
	return problem
}

// Warning says why a grant that works will not last, if so.
func (tr *TokenRefresher) Warning(server uuid.UUID, grant model.UpstreamGrant) string {
	if secrets, _ := tr.open(server, grant); secrets.Client.Flow != model.AuthorizationCode || secrets.Refresh != "" {
		return ""
	}
	return "Its authorization server gave no refresh token, so an admin must connect it again when this token ends. " +
		"To get one, some need the scope offline_access, and others an authorization parameter such as access_type=offline or prompt=consent."
}

// Revoke asks the authorization server to end a grant. It is a courtesy: the tokens are already gone from here.
func (tr *TokenRefresher) Revoke(ctx context.Context, holder uuid.UUID, grant model.UpstreamGrant, server model.Endpoint) {
	if grant.ID == uuid.Nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, revocationTimeout)
	defer cancel()
	secrets, _ := tr.open(holder, grant)
	httpClient, err := tr.httpClient(server)
	if err == nil {
		err = oauthclient.Revoke(ctx, httpClient, secrets)
	}
	if err != nil {
		tr.log.WarnContext(ctx, "a server's OAuth tokens are deleted, but were not revoked", "holder_id", holder, "cause", err)
	}
}

// Wait returns once the renewals in progress have saved their tokens.
func (tr *TokenRefresher) Wait() {
	tr.renewing.Lock()
	defer tr.renewing.Unlock()
}

func (tr *TokenRefresher) httpClient(server model.Endpoint) (*http.Client, error) {
	return tr.pool.WebClient(upstream.Target{URL: server.URL, Connection: server.Connection})
}

// grantRef names one connection of one server, so that a later one's token never goes to an earlier one's URL.
type grantRef struct {
	org, grant uuid.UUID
	holder     uuid.UUID // the id of the server, or of the personal credential
	personal   bool
}

// grantTable is where grants are kept, by their holders.
type grantTable interface {
	Lock(ctx context.Context, holder uuid.UUID) (store.LockedGrant, error)
	Lease(ctx context.Context, holder uuid.UUID, term time.Duration) (uuid.UUID, error)
	Release(ctx context.Context, holder, lease uuid.UUID, grant model.UpstreamGrant, pause time.Duration) error
}

func (ref grantRef) table(t store.Tenant) grantTable {
	if ref.personal {
		return t.PersonalCredentials()
	}
	return t.UpstreamGrants()
}

// open returns a grant's secrets, and why it needs reconnecting, if it does.
func (tr *TokenRefresher) open(holder uuid.UUID, grant model.UpstreamGrant) (_ model.GrantSecrets, problem string) {
	secrets, err := model.OpenGrantSecrets(tr.sealer, holder, grant.Sealed)
	switch {
	case grant.Status == model.ReconnectNeeded:
		return secrets, grant.Problem
	case err != nil:
		return secrets, unreadableGrant
	}
	return secrets, ""
}

// renewal is a look at a grant, with the lease on it if it was due and free.
type renewal struct {
	grantRef
	store.LockedGrant
	secrets model.GrantSecrets
	lease   uuid.UUID
}

// current returns the stored token, renewed first if it is due or is the refused one. While
// renewals fail, one that is only due will do.
func (tr *TokenRefresher) current(ctx context.Context, ref grantRef, refused string) (model.AccessToken, error) {
	tr.renewing.RLock()
	defer tr.renewing.RUnlock()
	waiting, cancel := context.WithTimeout(ctx, renewalWait)
	defer cancel()
	r, err := tr.claim(waiting, ref, refused)
	for err == nil && r.Leased {
		time.Sleep(renewalPoll)
		r, err = tr.claim(waiting, ref, "") // whatever that renewal brings will do, even the same token again
	}
	if err == nil && r.lease != uuid.Nil {
		err = tr.renew(context.WithoutCancel(ctx), &r)
	}
	switch token := r.secrets.Token; {
	case err != nil:
		return model.AccessToken{}, control.Replace(err, model.ErrNotFound, errGrantReplaced)
	case r.Paused && (!token.Valid(time.Now()) || token.Value == refused):
		return model.AccessToken{}, cannotRenew(r.Problem)
	default:
		return token, nil
	}
}

func (tr *TokenRefresher) claim(ctx context.Context, ref grantRef, refused string) (r renewal, err error) {
	r.grantRef = ref
	err = tr.store.Maintain(ctx, ref.org, func(t store.Tenant) (err error) {
		if r.LockedGrant, err = ref.table(t).Lock(ctx, ref.holder); err != nil {
			return err
		}
		var problem string
		switch r.secrets, problem = tr.open(ref.holder, r.UpstreamGrant); {
		case r.ID != ref.grant:
			return errGrantReplaced
		case problem != "":
			return ref.reconnectNeeded(problem)
		case !r.Leased && !r.Paused && (!r.secrets.Token.Fresh(time.Now()) || r.secrets.Token.Value == refused):
			r.lease, err = ref.table(t).Lease(ctx, ref.holder, renewalLease)
		}
		return err
	})
	return r, err
}

// renew asks for new tokens, and brings both the database and r up to date.
func (tr *TokenRefresher) renew(ctx context.Context, r *renewal) error {
	ctx, cancel := context.WithTimeout(ctx, renewalLease)
	defer cancel()
	var renewed model.GrantSecrets
	httpClient, failure := tr.httpClient(r.Endpoint)
	if failure == nil {
		renewed, failure = oauthclient.Renew(ctx, httpClient, r.secrets)
	}
	if failure != nil {
		tr.log.WarnContext(ctx, "a server's OAuth token was not renewed", "org_id", r.org, "server", r.Slug, "cause", failure)
		return tr.fail(ctx, r, failure)
	}
	sealed, err := renewed.Seal(tr.sealer, r.holder)
	if err != nil {
		return err
	}
	r.secrets, r.Sealed, r.Problem, r.ExpiresAt = renewed, sealed, "", renewed.Token.ExpiresAt
	for {
		err := tr.store.Maintain(ctx, r.org, func(t store.Tenant) error {
			if err := r.table(t).Release(ctx, r.holder, r.lease, r.UpstreamGrant, 0); err != nil || r.personal {
				return err
			}
			return scheduleRenewal(ctx, t, r.holder, renewed.Token)
		})
		// The old refresh token may be spent, so the new one is worth saving for as long as the lease lasts.
		if err == nil || errors.Is(err, model.ErrNotFound) || ctx.Err() != nil {
			return err
		}
		time.Sleep(10 * renewalPoll)
	}
}

// fail pauses renewals after an outage, and ends the grant after a refusal.
func (tr *TokenRefresher) fail(ctx context.Context, r *renewal, failure error) error {
	r.Problem = failure.Error()
	if _, final := errors.AsType[*oauthclient.RefusedError](failure); !final {
		r.Paused = true
		return tr.store.Maintain(ctx, r.org, func(t store.Tenant) error {
			return r.table(t).Release(ctx, r.holder, r.lease, r.UpstreamGrant, credential.RenewalPause)
		})
	}
	// The client stays, so that an admin need not find its secret again.
	sealed, err := model.GrantSecrets{Client: r.secrets.Client}.Seal(tr.sealer, r.holder)
	if err != nil {
		return err
	}
	r.Status, r.Sealed, r.ExpiresAt = model.ReconnectNeeded, sealed, time.Time{}
	err = tr.store.Change(ctx, r.org, model.Toolgate, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "server.reconnect_needed", Target: r.Slug, Scope: model.Only(r.holder), Detail: map[string]string{"problem": r.Problem}}
		if r.personal {
			change.Action, change.Detail["person"] = "credential.reconnect_needed", r.Person
		}
		return change, r.table(t).Release(ctx, r.holder, r.lease, r.UpstreamGrant, 0)
	})
	return cmp.Or(err, r.reconnectNeeded(r.Problem))
}

// reconnectNeeded is the error for a grant that only an admin can repair, or the person whose own it is.
func (ref grantRef) reconnectNeeded(problem string) error {
	if ref.personal {
		return credential.ErrDisconnected
	}
	return &upstream.Error{Cause: "reconnect needed: " + problem + "; an admin must connect it again", NotSent: true}
}

func cannotRenew(problem string) *upstream.Error {
	return &upstream.Error{Cause: "its OAuth token cannot be renewed just now: " + problem, NotSent: true}
}

func scheduleRenewal(ctx context.Context, t store.Tenant, server uuid.UUID, token model.AccessToken) error {
	if token.RenewAt.IsZero() {
		return t.Jobs().Unschedule(ctx, renewalJob, server)
	}
	return t.Jobs().Schedule(ctx, renewalJob, server, max(time.Until(token.RenewAt), minRenewalDelay))
}

// RenewalJob keeps the tokens of idle servers alive, and finds a dead grant before an agent does.
func (tr *TokenRefresher) RenewalJob() jobs.Handler {
	return jobs.Handler{Kind: renewalJob, Lease: 2 * renewalLease, Run: func(ctx context.Context, job store.Job) error {
		var due uuid.UUID
		err := tr.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error {
			grant, err := t.UpstreamGrants().Lock(ctx, job.Subject)
			if err := control.IgnoreNotFound(err); err != nil {
				return err
			}
			if grant.Status != model.Connected {
				return t.Jobs().Unschedule(ctx, renewalJob, job.Subject)
			}
			if secrets, _ := tr.open(job.Subject, grant.UpstreamGrant); secrets.Token.Fresh(time.Now()) {
				return scheduleRenewal(ctx, t, job.Subject, secrets.Token)
			}
			due = grant.ID
			return nil
		})
		if due != uuid.Nil {
			_, err = tr.current(ctx, grantRef{org: job.OrgID, holder: job.Subject, grant: due}, "")
		}
		if _, recorded := errors.AsType[*upstream.Error](err); recorded {
			return nil // the job comes due again when its lease ends
		}
		return err
	}}
}
