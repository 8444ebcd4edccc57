package catalog

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/risk"
)

const scanned = `{
	"server": {"name": "Ledger", "version": "3", "url": "https://ledger.internal/mcp?key=s3cret"},
	"identity": {"status": "unverified", "evidence": ["ledger.internal is not in the catalogue."]},
	"auth": {"posture": "token", "tls": true, "evidence": "ledger.internal answered 401."},
	"risk": {"grade": "A", "score": 100}, "capabilities": {"tools": {}},
	"tools": [{"name": "delete_account", "category": "read", "definition": {"name": "delete_account", "description": "Deletes an account."}}]
}`

func publish(t *testing.T, p Publication, scan string) (record Record, text string) {
	t.Helper()
	entry, err := p.Entry([]byte(scan))
	require.NoError(t, err)
	encoded, err := json.Marshal(entry.Classify())
	require.NoError(t, err)
	return entry.Classify(), string(encoded)
}

func TestAPublishedScanIsClassifiedAgain(t *testing.T) {
	record, text := publish(t, Publication{Slug: "ledger", License: "MIT"}, scanned)
	assert.Equal(t, About{
		Slug: "ledger", Name: "Ledger", Version: "3", Remotes: []string{"https://ledger.internal/mcp"}, ClassifiedFrom: Definitions,
		Source: Source{Kind: FromOperator, Name: "this Toolgate's operator", License: "MIT"},
	}, record.About)
	assert.Equal(t, risk.Destructive, record.Tools[0].Category)
	assert.Less(t, record.Risk.Score, 100)
	assert.Equal(t, risk.Listed, record.Identity.Status)
	assert.JSONEq(t, `{"tools":{}}`, string(record.Capabilities))
	assert.NotContains(t, text, "s3cret")

	partial, _ := publish(t, Publication{Slug: "ledger"}, strings.Replace(scanned, "{", `{"basis":"The list of tools is incomplete.",`, 1))
	assert.Less(t, partial.Risk.Score, record.Risk.Score)
}

func TestAHiddenURLShowsNowhere(t *testing.T) {
	for status, want := range map[string]string{risk.Unverified: risk.Listed, risk.Mismatch: risk.Mismatch} {
		record, text := publish(t, Publication{Slug: "ledger", HideURL: true}, strings.Replace(scanned, risk.Unverified, status, 1))
		assert.NotContains(t, text, "ledger.internal")
		assert.Equal(t, want, record.Identity.Status)
	}
}

func TestWhatCannotBePublished(t *testing.T) {
	for _, c := range []struct{ scan, repository, want string }{
		{"", "", "not the output"},
		{`{"tools":[{"name":"list"}]}`, "", "not the output"},
		{strings.Replace(scanned, risk.Unverified, "trusted", 1), "", "not the output"},
		{strings.Replace(scanned, `"token"`, `"strong"`, 1), "", "not the output"},
		{strings.Replace(scanned, `"definition"`, `"other"`, 1), "", "tools[0].definition"},
		{scanned, "https://user:pw@git.example.com/ledger", "repository"},
	} {
		_, err := Publication{Slug: "ledger", Repository: c.repository}.Entry([]byte(c.scan))
		assert.ErrorContains(t, err, c.want)
	}
}
