package e2e

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClientMetadataDocuments(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		fetches.Add(1)
		w.Header().Set("Cache-Control", "public, max-age=300")
		writeJSON(w, `{"client_id":"https://`+req.Host+`/client.json","client_name":"Documented","redirect_uris":["http://127.0.0.1/callback"]}`)
	}))
	defer site.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
	s := newOAuthStack(t, 1, "SSL_CERT_FILE="+authority)
	a := s.signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")
	metadata := func() string {
		return send(t, http.MethodGet, s.api.URL+"/.well-known/oauth-authorization-server/mcp/"+a.slug+"/"+a.server, "").expect(http.StatusOK).body
	}
	assert.Contains(t, metadata(), `"client_id_metadata_document_supported":true`)

	documented := a.oauthClient(a.tenant)
	documented.id = site.URL + "/client.json"
	send(t, http.MethodGet, documented.authorizeURL(), "").expect(http.StatusSeeOther)
	assert.Zero(t, fetches.Load(), "a stranger causes no fetch")
	documented.getCode().getCode().redeem().expect(http.StatusOK)
	documented.requireWorks()
	assert.Equal(t, "Documented", a.connections()[0].ClientName)
	assert.EqualValues(t, 1, fetches.Load(), "the second consent uses the cache")

	unreachable := documented.consent("client_id", "https://"+freeAddress(t)+"/client.json").expect(http.StatusUnprocessableEntity)
	assert.Contains(t, unreachable.body, "TOOLGATE_CLIENT_DOCUMENTS=off")
	s.api.await(`(cannot be fetched.*TOOLGATE_CLIENT_DOCUMENTS=off)`)

	s.api = serve(t, append(s.env, "TOOLGATE_CLIENT_DOCUMENTS=off"), "api")
	assert.Contains(t, metadata(), `"client_id_metadata_document_supported":false`)
	assert.Contains(t, documented.consent().expect(http.StatusUnprocessableEntity).body, "TOOLGATE_CLIENT_DOCUMENTS is off")
	documented.renew().expect(http.StatusOK)
	documented.requireWorks()
	a.connectedBy(a.tenant).requireWorks()
	assert.EqualValues(t, 1, fetches.Load())
}
