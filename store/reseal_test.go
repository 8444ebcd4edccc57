package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/secret"
)

func TestEverySealedColumnIsResealed(t *testing.T) {
	database := testenv.Postgres(t)
	s, admin := open(t, database), connect(t, database)
	// Nothing in these, or in a column whose name ends in hash, is under the master key.
	listed := []string{"login_failures.subject", "catalog_entries.digest", "audit_chains.tag", "client_connections.refresh_salt"}
	for _, c := range sealedColumns {
		listed = append(listed, c.table+"."+c.column)
		if fingerprint, found := fingerprintColumns[c.purpose]; found {
			listed = append(listed, c.table+"."+fingerprint.column)
		}
	}
	require.ElementsMatch(t, listed, column(t, admin, `
		SELECT table_name || '.' || column_name FROM information_schema.columns
		WHERE table_schema = 'public' AND (column_name LIKE '%sealed%' OR data_type = 'bytea' AND column_name NOT LIKE '%hash')`),
		"add a new column to sealedColumns, unless it needs no master key")

	// Each line of the list is tried on a row, under the role that the service has.
	populate(t, s, "acme")
	oldKey, newKey := secret.GenerateKey(), secret.GenerateKey()
	ring := func(list string) *secret.Keyring {
		keys, err := secret.ParseKey(list)
		require.NoError(t, err)
		return keys
	}
	reseal := func(list string) Resealing {
		result, err := s.Reseal(t.Context(), ring(list))
		require.NoError(t, err)
		return result
	}
	for _, c := range sealedColumns {
		var owner []byte
		require.NoError(t, admin.QueryRow(t.Context(), "SELECT "+c.owner+" FROM "+c.table).Scan(&owner), "populate makes a row of "+c.table)
		_, err := admin.Exec(t.Context(), "UPDATE "+c.table+" SET "+c.column+" = $1", ring(oldKey).Sealer(c.purpose).Seal([]byte("plain"), owner))
		require.NoError(t, err)
	}
	assert.Len(t, reseal(newKey).Unreadable, len(sealedColumns))
	assert.Equal(t, Resealing{Resealed: len(sealedColumns)}, reseal(newKey+","+oldKey))
	assert.Equal(t, Resealing{Current: len(sealedColumns)}, reseal(newKey))
}
