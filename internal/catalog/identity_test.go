package catalog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/risk"
)

func TestIdentify(t *testing.T) {
	published := func(slug, repository string) Listing {
		return Listing{About: About{
			Slug: slug, Name: slug, Repository: repository, Remotes: []string{"https://" + slug + ".example.org/mcp"},
			Source: Source{Kind: FromOperator, Name: "the operator"},
		}}
	}
	const wiki, elsewhere = "https://mcp.example.com/wiki", "https://elsewhere.example.net/mcp"
	index := withBuiltIn(
		registered("com.example/wiki", "Wiki", wiki),
		registered("com.example/plain", "Plain", "http://mcp.example.com/plain"),
		registered("com.example/lookalike", "Lookalike", "https://notexample.com/mcp"),
		registered("com.example.team/sibling", "Sibling", "https://other.example.com/mcp"),
		registered("io.github.mallory/wiki", "Wiki", wiki),
		registered("io.github.mallory/linear", "Linear", "https://linear.example.net/mcp"),
		registered("app.vercel/tenant", "Tenant", "https://customer.vercel.app/mcp"),
		registered("com/all", "All", "https://example.com/all"),
		registered("1.2.0.192/address", "Address", "https://192.0.2.1/mcp"),
		published("ledger", ""), published("notebook", "https://git.example.org/notebook"),
	)
	for name, c := range map[string]struct {
		claim            Claim
		status, evidence string
	}{
		"the namespace's domain serves it":   {Claim{wiki, "", true}, risk.Verified, "com.example/wiki is the domain example.com"},
		"the same URL, written differently":  {Claim{"https://MCP.example.com.:443/wiki/?key=1", "", true}, risk.Verified, "public authority"},
		"no public authority vouches":        {Claim{wiki, "", false}, risk.Listed, "not reached over TLS"},
		"plain HTTP":                         {Claim{"http://mcp.example.com/plain", "", true}, risk.Listed, "not reached over TLS"},
		"a domain that only ends alike":      {Claim{"https://notexample.com/mcp", "", true}, risk.Listed, "No registry namespace"},
		"a sibling of the namespace":         {Claim{"https://other.example.com/mcp", "", true}, risk.Listed, "No registry namespace"},
		"a hosting provider's customer":      {Claim{"https://customer.vercel.app/mcp", "", true}, risk.Listed, "No registry namespace"},
		"a top-level namespace":              {Claim{"https://example.com/all", "", true}, risk.Listed, "No registry namespace"},
		"an address as namespace":            {Claim{"https://192.0.2.1/mcp", "", true}, risk.Listed, "No registry namespace"},
		"a built-in URL":                     {Claim{"https://mcp.linear.app/mcp", "Linear", true}, risk.Listed, "ToolHive"},
		"a published URL":                    {Claim{"https://ledger.example.org/mcp", "ledger", true}, risk.Listed, "the operator"},
		"another path":                       {Claim{wiki + "/other", "", true}, risk.Unverified, "not in the catalogue"},
		"another port":                       {Claim{"https://mcp.example.com:8443/wiki", "", true}, risk.Unverified, "not in the catalogue"},
		"a listed URL as user name":          {Claim{"https://mcp.example.com@elsewhere.example.net/wiki", "", true}, risk.Unverified, "not in"},
		"no URL":                             {Claim{"", "Linear", false}, risk.Unverified, "proves nothing"},
		"the name of a package":              {Claim{elsewhere, "github-mcp-server", true}, risk.Unverified, "proves nothing"},
		"the name of published source":       {Claim{elsewhere, "notebook", true}, risk.Unverified, "proves nothing"},
		"the title of a stranger's entry":    {Claim{elsewhere, "Wiki", true}, risk.Unverified, "proves nothing"},
		"a hosted name on its own site":      {Claim{"https://mcp.linear.app/sse", "Linear", true}, risk.Unverified, "proves nothing"},
		"a hosted name elsewhere":            {Claim{elsewhere, "Linear MCP Server", true}, risk.Mismatch, "https://mcp.linear.app/mcp"},
		"a published name elsewhere":         {Claim{elsewhere, "ledger", true}, risk.Mismatch, "ledger.example.org"},
		"a registry name elsewhere":          {Claim{elsewhere, "com.example/wiki", true}, risk.Mismatch, wiki},
		"an impostor that registered itself": {Claim{"https://linear.example.net/mcp", "Linear", true}, risk.Mismatch, "mcp.linear.app"},
	} {
		got := Identify(c.claim, index)
		assert.Equal(t, c.status, got.Status, name)
		assert.Contains(t, strings.Join(got.Evidence, " "), c.evidence, name)
	}
}

func TestNoBuiltInEntryVerifiesAServer(t *testing.T) {
	// ToolHive files every server under its own namespace, whoever runs it.
	hosted := registered("com.example/wiki", "Wiki", "https://mcp.example.com/wiki")
	hosted.Source = toolHive
	assert.Equal(t, risk.Listed, Identify(Claim{URL: hosted.Remotes[0], PublicTLS: true}, NewIndex([]Listing{hosted})).Status)
	for _, entry := range BuiltIn() {
		for _, remote := range entry.Remotes {
			assert.Equal(t, risk.Listed, IdentifyBuiltIn(Claim{remote, entry.Name, true}).Status, remote)
		}
	}
}
