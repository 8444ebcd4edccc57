package e2e

import (
	"net/http"
	"regexp"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

func TestTheAPIAndTheDashboardSayWhenPostgresIsUnavailable(t *testing.T) {
	t.Parallel()
	postgres := testenv.PostgresServer(t)
	s := newStackOn(t, postgres.URL, 0)
	t.Cleanup(postgres.Thaw)
	org, parameter := s.signUp(t), regexp.MustCompile(`\{\w+\}`)
	credentials := `{"email":"` + org.email + `","password":"` + password + `"}`
	requests := map[string]func() response{
		"log-in": func() response { return org.rest(http.MethodPost, "/login", credentials) },
		"OAuth":  func() response { return send(t, http.MethodPost, s.api.URL+"/oauth/"+org.slug+"/lab/token", "") },
		"page": func() response {
			return send(t, http.MethodGet, s.api.URL+"/o/"+org.slug, "", "Cookie", "toolgate_login="+org.token)
		},
		"form": func() response {
			return send(t, http.MethodPost, s.api.URL+"/login", "email=a@example.com&password=b", "HX-Request", "true", "Content-Type", "application/x-www-form-urlencoded")
		},
	}
	for _, op := range s.operations() {
		if op.Role != "none" {
			requests[op.ID] = func() response { return org.rest(op.method, parameter.ReplaceAllString(op.path, "x"), "{}") }
		}
	}
	assertUnavailable := func(name string, r response) {
		assert.Equal(t, http.StatusServiceUnavailable, r.status, name)
		assert.Contains(t, r.body, "Toolgate cannot use its database", name)
	}

	var running sync.WaitGroup
	for _, outage := range []struct{ begin, end func() }{{postgres.Stop, postgres.Start}, {postgres.Freeze, postgres.Thaw}} {
		outage.begin()
		for name, request := range requests {
			running.Go(func() { assertUnavailable(name, request()) })
		}
		running.Wait()
		outage.end()
		eventually(t, "it answers again", func() bool { return requests["page"]().status == http.StatusOK })
	}

	// The connection of a request that is under way is ended.
	holder, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	defer func() { _ = holder.Close(t.Context()) }()
	_, err = holder.Exec(t.Context(), "BEGIN; LOCK agents")
	require.NoError(t, err)
	running.Go(func() { assertUnavailable("cut off", org.rest(http.MethodGet, "O/agents", "")) })
	eventually(t, "the request waits", func() bool {
		return queryValue[int](t, s.database, "SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE relation = 'agents'::regclass AND NOT granted") > 0
	})
	running.Wait()
}
