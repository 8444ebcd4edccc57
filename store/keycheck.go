package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/secret"
)

// ErrWrongKey means that the database was not written under the store's secret key.
var ErrWrongKey = errors.New("TOOLGATE_SECRET_KEY opens no audit chain in this database; give the key that it was written with")

// CheckKey returns ErrWrongKey if there are audit chains, and the secret key opens none.
// Writing under such a key would start new chains.
func (s *Store) CheckKey(ctx context.Context) error {
	orgs, err := s.OrgVersions(ctx)
	if sqlState(err) == pgerrcode.UndefinedTable {
		return nil // a worker may start before the first migration
	}
	if err != nil {
		return err
	}
	var verdict error
	for _, org := range orgs {
		var stored []audit.ChainState
		if err := s.Read(ctx, org.ID, func(t Tenant) (err error) {
			stored, _, err = t.AuditLog().chains(ctx)
			return err
		}); err != nil {
			return err
		}
		for _, state := range stored {
			if _, err := audit.OpenChain(s.chainKeys, state); !errors.Is(err, audit.ErrChainKey) {
				return nil
			}
			verdict = ErrWrongKey
		}
	}
	return verdict
}

// announceKeys starts a connection's application_name with a word that names its list of master keys.
func announceKeys(config *pgx.ConnConfig, keys *secret.Keyring) {
	config.RuntimeParams["application_name"] = strings.TrimSpace("toolgate/" + keys.ID() + " " + config.RuntimeParams["application_name"])
}

// CheckPeers fails if a process is connected with another list of master keys than the store's.
//
// A pooler's connection keeps the name of its last user, so there only recent
// use counts, and a process can go unseen.
func (s *Store) CheckPeers(ctx context.Context) error {
	var others int
	err := s.pool.QueryRow(ctx, `
		SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name LIKE 'toolgate/%'
			AND split_part(application_name, ' ', 1) <> split_part(current_setting('application_name'), ' ', 1)
			AND (NOT $1 OR state_change > now() - interval '10 seconds')`, s.pooled).Scan(&others)
	if err == nil && others > 0 {
		return fmt.Errorf("a process runs with another list of keys (connections: %d): restart every API and worker, then try again", others)
	}
	return err
}
