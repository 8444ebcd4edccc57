package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/secret"
)

func TestWorkersKeepOnlyTheArgumentsThatTheyShould(t *testing.T) {
	o, upstream := newStack(t, 1).signUp(t), newRecorder(t)
	bot := o.protect(upstream.URL, "default: allow")
	server := "O/servers/" + bot.server
	assert.Equal(t, "redacted", o.rest(http.MethodGet, server, "").text("audit_arguments"))
	o.rest(http.MethodPatch, server, `{"audit_arguments":"all"}`).expect(http.StatusUnprocessableEntity)
	for i, want := range [][2]string{{"keys", `{"node":null}`}, {"none", `{}`}, {"redacted", `{"node":"pve1"}`}} {
		o.rest(http.MethodPatch, server, `{"audit_arguments":"`+want[0]+`"}`).expect(http.StatusOK)
		bot.settle()
		bot.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pve_list_vms","arguments":{"node":"pve1"}}}`)
		row := bot.awaitAudit(i+1, "")[0]
		assert.Equal(t, want, [2]string{o.rest(http.MethodGet, "O/audit/"+row.ID, "").text("arguments_kept"), string(row.Arguments)})
	}
	created := o.rest(http.MethodPost, "O/servers", `{"slug":"quiet","url":"`+upstream.URL+`","audit_arguments":"none"}`)
	assert.Equal(t, "none", created.expect(http.StatusCreated).text("audit_arguments"))
}

func TestAReasonQuotesNoArgument(t *testing.T) {
	bot := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow")
	const private = "4111111111111111"
	replies := []response{
		bot.post(callOf("pve_list_vms", `{"card":`+private+`e999}`)),
		bot.post(callOf("pve_list_vms", `{"cards":{"`+private+`":1,"`+private+`":2}}`)),
		bot.post(callOf("pve_list_vms", `{"cards":{"`+private+`\u0000":1}}`)),
		bot.post(`{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"card:1"}}`, "Mcp-Name", "card:"+private),
	}
	for _, reply := range replies {
		assert.Contains(t, reply.expect(http.StatusBadRequest).body, private, "the agent is told what to mend")
	}
	for _, row := range bot.awaitAudit(len(replies), "outcome=invalid") {
		assert.Contains(t, row.Reason, "[redacted]")
		assert.NotContains(t, row.Reason, private)
	}
}

func TestAuditVerifyNamesARowThatSQLChanged(t *testing.T) {
	s := newStack(t, 1)
	o, other := s.signUp(t), s.signUp(t)
	bot := o.protect(newRecorder(t).URL, "tools: {list: deny}")
	for range 3 {
		bot.outcome("list")
	}
	rows := bot.awaitAudit(3, "")
	run := func(env []string, status int, args ...string) string {
		t.Helper()
		p := start(t, env, toolgate(t), args...)
		require.Equal(t, status, p.wait(), p.output())
		return p.output()
	}
	verify := func(status int, args ...string) string {
		t.Helper()
		return run(s.env, status, append([]string{"audit", "verify"}, args...)...)
	}

	// The operator's changes join the chain, and under a wrong key are not made.
	wrongKey := slices.Concat(s.env, []string{"TOOLGATE_SECRET_KEY=" + secret.GenerateKey()})
	assert.Contains(t, run(wrongKey, 1, "reset-password", o.email), "opens no audit chain")
	assert.Contains(t, run(wrongKey, 1, "audit", "verify"), "another TOOLGATE_SECRET_KEY")
	run(s.env, 0, "reset-password", o.email)

	heads := slices.DeleteFunc(strings.Split(verify(0), "\n"), func(line string) bool { return line == "" || strings.Contains(line, "intact") })
	require.Len(t, heads, 2)
	kept := filepath.Join(t.TempDir(), "heads")
	require.NoError(t, os.WriteFile(kept, []byte(strings.Join(heads, "\r\n")), 0o600))
	verify(0, "--heads", kept, "--head", heads[0])
	assert.Contains(t, verify(1, "--head", "acme:1"), "is not a head")
	assert.Contains(t, verify(1, "--org", "nobody"), "no such organisation")

	sql, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	defer func() { _ = sql.Close(t.Context()) }()
	tamper := func(statement, id string) {
		_, err := sql.Exec(t.Context(), statement, id)
		require.NoError(t, err)
	}
	tamper("UPDATE audit_log SET outcome = 'allowed' WHERE id = $1", rows[1].ID)
	assert.Regexp(t, o.slug+`: FAILED: row \d+ \(call `+rows[1].ID+` at \S+\) was changed`, verify(1))
	tamper("DELETE FROM audit_log WHERE id = $1", rows[1].ID)
	assert.Regexp(t, `row \d+ was removed, between .*`+rows[2].ID+`.* and .*`+rows[0].ID, verify(1))

	verify(0, "--org", other.slug, "--heads", kept)
	tamper("DELETE FROM organizations WHERE slug = $1", other.slug)
	assert.Contains(t, verify(1, "--heads", kept), other.slug+": FAILED: the organisation has been deleted")
}
