package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

// Issuer signs workloads' tokens on loopback, and publishes its one key by OpenID discovery.
type Issuer struct {
	*httptest.Server
	Fetches   atomic.Int32                     // of the discovery document
	Intercept atomic.Pointer[http.HandlerFunc] // if set, it answers in the issuer's place

	t   testing.TB
	key atomic.Pointer[issuerKey]
}

type issuerKey struct {
	id      string
	private *rsa.PrivateKey
}

// NewIssuer starts an issuer with start, which is httptest.NewServer or httptest.NewTLSServer.
func NewIssuer(t testing.TB, start func(http.Handler) *httptest.Server) *Issuer {
	i := &Issuer{t: t}
	i.Rotate()
	i.Server = start(http.HandlerFunc(i.serve))
	t.Cleanup(i.Close)
	return i
}

// Rotate replaces the key.
func (i *Issuer) Rotate() {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(i.t, err)
	i.key.Store(&issuerKey{rand.Text(), private})
}

func (i *Issuer) serve(w http.ResponseWriter, req *http.Request) {
	discovers := req.URL.Path == "/.well-known/openid-configuration"
	if discovers {
		i.Fetches.Add(1)
	}
	switch intercept, key := i.Intercept.Load(), i.key.Load(); {
	case intercept != nil:
		(*intercept)(w, req)
	case discovers:
		_ = json.MarshalWrite(w, map[string]string{"issuer": i.URL, "jwks_uri": i.URL + "/keys"})
	default:
		_ = json.MarshalWrite(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &key.private.PublicKey, KeyID: key.id, Use: "sig"}}})
	}
}

// Sign returns a token that lasts an hour. claims replace the usual ones, and a nil value removes one.
func (i *Issuer) Sign(audience string, claims jwt.MapClaims) string {
	all := jwt.MapClaims{"iss": i.URL, "aud": audience, "exp": time.Now().Add(time.Hour).Unix()}
	for name, value := range claims {
		if all[name] = value; value == nil {
			delete(all, name)
		}
	}
	token, key := jwt.NewWithClaims(jwt.SigningMethodRS256, all), i.key.Load()
	token.Header["kid"] = key.id
	signed, err := token.SignedString(key.private)
	require.NoError(i.t, err)
	return signed
}
