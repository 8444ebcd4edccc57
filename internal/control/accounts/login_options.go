package accounts

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// LoginOptions says how a stranger can get in.
type LoginOptions struct {
	SignUp    bool
	Unclaimed bool // there is no account yet
}

// LoginOptions tells a front end what to offer.
func (s *Service) LoginOptions(ctx context.Context) (LoginOptions, error) {
	claimed, err := control.InDirectory(ctx, s.store, func(d store.Directory) (bool, error) { return d.AnyUser(ctx) })
	if err != nil {
		return LoginOptions{}, err
	}
	return LoginOptions{SignUp: s.openSignup || !claimed, Unclaimed: !claimed}, nil
}
