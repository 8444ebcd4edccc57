package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/oauth/workload"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// unknownWorkload does not say which part failed, so that a forged token learns nothing of an organisation's entries.
const unknownWorkload = "No issuer of this organisation takes this token. Check its iss, its claims and its signature; the entry may also have been revoked."

// workloadClaim is a workload's JWT. The zero value is none.
type workloadClaim struct {
	token *workload.Token
	entry uuid.UUID // whose issuer signed it; zero unless that is proven
}

// verifyWorkload checks a workload's token, once for each request. It leaves one that no entry takes for authenticate to refuse.
func (a authenticator) verifyWorkload(ctx context.Context, claimed claim) (claim, *Refusal) {
	token := claimed.workload.token
	if token == nil {
		return claimed, nil
	}
	org, _ := a.snapshots.Org(ctx, claimed.to.org) // authenticate deals with one that is missing or stale
	refuse := func(why error) *Refusal {
		return a.unauthorized(claimed, findEndpoint(org, claimed.to), fmt.Sprintf("This workload token is refused: %v.", why))
	}
	if err := token.Check(address{org: claimed.to.org}.resource(a.site).URL(), time.Now()); err != nil {
		return claimed, refuse(err)
	}
	if org == nil {
		return claimed, nil
	}
	entries := org.Issuers(token.Matches)
	if len(entries) == 0 {
		return claimed, nil
	}
	switch err := a.issuerKeys.Verify(ctx, entries[0], token); {
	case errors.Is(err, workload.ErrSignature):
	case err != nil:
		return claimed, serviceUnavailable(fmt.Sprintf("Toolgate cannot get the keys of this token's issuer: %v.", err))
	case len(entries) > 1:
		return claimed, refuse(errors.New("it matches more than one of the organisation's issuer entries, and an admin must narrow or delete one"))
	default:
		claimed.workload.entry = entries[0].ID
	}
	return claimed, nil
}

// agent returns whom the token stands for, as long as the entry that it was verified under is the only one that it matches.
func (w workloadClaim) agent(org *snapshot.Org) *snapshot.Agent {
	if entries := org.Issuers(w.token.Matches); len(entries) == 1 && entries[0].ID == w.entry {
		return org.AgentByID(entries[0].AgentID)
	}
	return nil
}

// expired is for a stream that only listens. No revocation would end it, since a workload that is gone has only stopped getting tokens.
func (w workloadClaim) expired(now time.Time) bool { return w.token != nil && w.token.Expired(now) }
