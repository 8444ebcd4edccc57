package e2e

import (
	"bytes"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

// The manual's commands, less what names the server.
const (
	dumpCommand    = "pg_dump --format=custom"
	roleStatement  = "CREATE ROLE toolgate_app NOLOGIN"
	restoreCommand = "pg_restore --single-transaction --no-owner"
)

func postgresClient(t *testing.T, command, database string, input []byte) ([]byte, error) {
	words := strings.Fields(command)
	cmd := exec.Command(postgresProgram(t, words[0]), append(words[1:], "--dbname", database)...)
	var complaints bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		return complaints.Bytes(), err
	}
	return output, nil
}

func TestABackupIsRestoredIntoAnEmptyServer(t *testing.T) {
	t.Parallel()
	for _, command := range []string{dumpCommand, roleStatement, restoreCommand} {
		require.Contains(t, readFile(t, "../docs/operate/backups.md"), command)
	}
	for name, setUp := range map[string]string{
		"for a superuser":          "CREATE ROLE keeper LOGIN SUPERUSER PASSWORD 'secret'",
		"for the database's owner": "CREATE ROLE keeper LOGIN PASSWORD 'secret'; ALTER DATABASE toolgate OWNER TO keeper",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, 1)
			e := newEstate(t, s)
			backup, err := postgresClient(t, dumpCommand, s.database, nil) // while Toolgate runs
			require.NoError(t, err, "%s", backup)
			late := e.newAgent(e.server)
			_, lateHead, _ := strings.Cut(s.operate(0, "audit", "verify"), "\n")
			s.workers[0].stop(syscall.SIGTERM)
			s.api.stop(syscall.SIGTERM)

			address := freeAddress(t)
			postgresOnTCP(t, address, "admin", "secret", "toolgate", nil, nil)
			as := func(user string) string {
				return (&url.URL{Scheme: "postgres", User: url.UserPassword(user, "secret"), Host: address, Path: "toolgate"}).String()
			}
			output, err := postgresClient(t, "psql --set ON_ERROR_STOP=1", as("admin"), []byte(setUp+";"+roleStatement))
			require.NoError(t, err, "%s", output)
			output, err = postgresClient(t, restoreCommand, as("keeper"), backup)
			require.NoError(t, err, "%s", output)

			s.database = as("keeper")
			s.env = slices.Concat(s.env, []string{"TOOLGATE_DATABASE_URL=" + s.database, "TOOLGATE_REDIS_URL=" + testenv.Redis(t)})
			s.api, s.workers[0] = serve(t, s.env, "api"), serve(t, s.env, "proxy")

			late.post(listTools).expect(http.StatusUnauthorized)
			assert.Contains(t, s.operate(1, "audit", "verify", "--head", strings.TrimSpace(lateHead)), "the kept head", "what came after the backup is missed")
			e.requireIntact()

			newcomer := s.signUp(t).protect(e.upstream.URL, "tools: {pve_list_vms: {rate_limit: 1/hour}}")
			assert.Equal(t, []string{"allowed", "rate_limited", "denied"},
				[]string{newcomer.outcome("pve_list_vms"), newcomer.outcome("pve_list_vms"), newcomer.outcome("pve_delete_vm")})
			newcomer.awaitAudit(3, "")
			newcomer.rest(http.MethodGet, "/orgs/"+e.slug+"/servers", "").expect(http.StatusNotFound)
			s.operate(0, "audit", "verify")

			const policies = `SELECT (SELECT count(*) FROM pg_policies) || ' on ' || count(*) FROM pg_class WHERE relrowsecurity AND relforcerowsecurity`
			assert.Equal(t, queryValue[string](t, strings.TrimPrefix(s.env[0], "TOOLGATE_DATABASE_URL="), policies), queryValue[string](t, s.database, policies))
		})
	}
}
