package upstream

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/model"
)

func TestCookiesFollowWhatTheServerSets(t *testing.T) {
	for set, want := range map[string]Cookies{
		"c=3; Path=/other; Secure; HttpOnly":         "a=1; b=2; c=3",
		`a="x/y+z=="; Max-Age=60`:                    `a="x/y+z=="; b=2`,
		"a=; Max-Age=0":                              "b=2",
		"b=2; Expires=Thu, 01 Jan 1970 00:00:00 GMT": "a=1",
		"not a cookie":                               "a=1; b=2",
		"c=" + strings.Repeat("x", maxCookieBytes):   "a=1; b=2",
	} {
		assert.Equal(t, want, Cookies("a=1; b=2").Update(&http.Response{Header: http.Header{"Set-Cookie": {set}}}), set)
	}
}

func TestCookiesSurviveARedirectAndNeverReplaceAStoredOne(t *testing.T) {
	var got string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if got = req.Header.Get("Cookie"); req.URL.Path == "/mcp" {
			w.Header()["Set-Cookie"] = []string{"route=2", "login=other"}
			http.Redirect(w, req, "/mcp/", http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	stored := credential.New(model.Credentials{Headers: map[string]string{"Cookie": "login=stored"}}, nil)
	resp, err := newClient(t, server.URL+"/mcp").Do(t.Context(), Request{Method: http.MethodPost, Header: http.Header{}, Credential: stored, Cookies: "old=1"})
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, "login=stored; old=1; route=2", got)
	assert.EqualValues(t, "login=other; route=2", Cookies("").Update(resp))
}
