package workload

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

const audience = "https://toolgate.test/mcp/acme"

// fixture is a cache with a clock of its own, and one issuer.
type fixture struct {
	*testenv.Issuer
	keys    *Keys
	entry   model.Issuer
	elapsed atomic.Int64
}

func newFixture(t testing.TB, networks string, start func(http.Handler) *httptest.Server) *fixture {
	guard, err := egress.NewGuard(networks)
	require.NoError(t, err)
	f := &fixture{Issuer: testenv.NewIssuer(t, start), keys: NewKeys(upstream.NewPool(guard), slog.New(slog.DiscardHandler))}
	began := time.Now()
	f.entry.URL, f.keys.now = f.URL, func() time.Time { return began.Add(time.Duration(f.elapsed.Load())) }
	return f
}

func newLocal(t testing.TB) *fixture { return newFixture(t, "127.0.0.1", httptest.NewServer) }

func (f *fixture) wait(span time.Duration) { f.elapsed.Add(int64(span)) }

func (f *fixture) verify(t testing.TB, token string) error {
	return f.keys.Verify(t.Context(), &f.entry, Parse(token))
}

func (f *fixture) answer(status int, body string) {
	f.Intercept.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})))
}

func TestOnlyAnAsymmetricSignatureMakesAToken(t *testing.T) {
	claims := jwt.MapClaims{"aud": audience}
	shared, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(strings.Repeat("k", 32)))
	require.NoError(t, err)
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
	require.NoError(t, err)
	f := newLocal(t)
	for _, text := range []string{shared, unsigned, "a.b.c", f.Sign(audience, jwt.MapClaims{"exp": "soon"}), f.Sign(audience, jwt.MapClaims{"a": strings.Repeat("a", maxTokenBytes)})} {
		assert.Nil(t, Parse(text), "%.200s", text)
	}
}

func TestATokenIsForOneAudienceAndOnePeriod(t *testing.T) {
	f, now := newLocal(t), time.Now()
	for _, c := range []struct {
		claims jwt.MapClaims
		says   string
	}{
		{jwt.MapClaims{"aud": []string{"other", audience}, "nbf": now.Unix() + 5}, ""},
		{jwt.MapClaims{"exp": nil}, "it has no exp"},
		{jwt.MapClaims{"exp": now.Unix()}, "it has expired"},
		{jwt.MapClaims{"nbf": now.Unix() + 60}, "it is not valid yet"},
		{jwt.MapClaims{"aud": nil}, "its audience must be " + audience},
		{jwt.MapClaims{"aud": audience + "-other"}, "its audience must be " + audience},
	} {
		if err := Parse(f.Sign(audience, c.claims)).Check(audience, now); c.says == "" {
			assert.NoError(t, err)
		} else {
			assert.EqualError(t, err, c.says)
		}
	}
}

func TestATokenMustFitEveryClaim(t *testing.T) {
	f := newLocal(t)
	token := Parse(f.Sign(audience, jwt.MapClaims{
		"sub": "repo:acme/shop:ref:main", "id": int64(9007199254740993), "protected": true, "teams": []string{"a", "b"}, "example.com/team": "web",
		"kubernetes.io": map[string]any{"namespace": "prod", "serviceaccount": map[string]string{"name": "bot"}},
	}))
	for claim, want := range map[string]bool{
		"sub=repo:acme/*": true, "sub=repo:acme": false, "Sub=repo:acme/*": false, "missing=*": false, "kubernetes.io=*": false,
		"id=9007199254740993": true, "id=9007199254740992": false, "protected=true": true, "teams=b": true, "teams=c": false, "example.com/team=web": true,
		"kubernetes.io/namespace=prod": true, "kubernetes.io.namespace=prod": true, "kubernetes.io/serviceaccount/name=bot": true, "kubernetes.io/name=bot": false,
	} {
		name, glob, _ := strings.Cut(claim, "=")
		assert.Equal(t, want, token.Matches(&model.Issuer{URL: f.URL, Claims: map[string]string{"aud": audience, name: glob}}), claim)
	}
	assert.False(t, token.Matches(&model.Issuer{URL: f.URL + "/", Claims: map[string]string{"teams": "a"}}))
	assert.False(t, token.Matches(&model.Issuer{URL: f.URL}))
}

func TestClaimsThatLetStrangersInAreRefused(t *testing.T) {
	const github, gitlab, own = "https://token.actions.githubusercontent.com", "https://gitlab.com", "https://issuer.example.com"
	for says, cases := range map[string][]string{
		"": {
			own + " sub=job", own + " sub=system:serviceaccount:prod:*", own + " ref=main aud=x", gitlab + " namespace_path=acme/*",
			github + " sub=repo:acme/*", github + " sub=repo:acme@12/*", github + " repository_id=12 ref=refs/heads/*", github + " repository=acme/*",
		},
		"would match anyone's": {own + " sub=*", own + " sub=job ref=?*", own + " sub=*:*", own + " sub=repo:*", own + " sub=system:serviceaccount:*:*"},
		"which workload":       {own, own + " aud=x iss=y"},
		"1 to 512":             {own + " sub=", own + " =x", own + " sub=\x00"},
		"name the owner in full": {
			github + " ref=refs/heads/main", github + " sub=repo:acme*", github + " sub=*:acme/*", github + " repository=*/shop", github + " repository_owner=acme*",
			github + " job_workflow_ref=acme/ci/*", gitlab + " project_path=acme*", gitlab + " ref_protected=true",
		},
	} {
		for _, c := range cases {
			words, claims := strings.Fields(c), map[string]string{}
			for _, claim := range words[1:] {
				name, glob, _ := strings.Cut(claim, "=")
				claims[name] = glob
			}
			if err := CheckClaims(words[0], claims); says == "" {
				assert.NoError(t, err, c)
			} else {
				assert.ErrorContains(t, err, says, c)
			}
		}
	}
}

func TestJunkTokensCauseNoFetchStorm(t *testing.T) {
	f := newLocal(t)
	junk := f.Sign(audience, nil)
	f.Rotate()
	good := f.Sign(audience, nil)
	var calling sync.WaitGroup
	for range 50 {
		calling.Go(func() {
			assert.NoError(t, f.verify(t, good))
			for range 10 {
				assert.ErrorIs(t, f.verify(t, junk), ErrSignature)
			}
		})
	}
	calling.Wait()
	assert.EqualValues(t, fetchBurst, f.Fetches.Load())

	f.Rotate()
	f.wait(fetchInterval)
	assert.NoError(t, f.verify(t, f.Sign(audience, nil)), "junk does not keep a new key out")
	assert.ErrorIs(t, f.verify(t, good), ErrSignature)
	assert.EqualValues(t, fetchBurst+1, f.Fetches.Load())
}

func TestAWithdrawnKeyStopsWorking(t *testing.T) {
	f := newLocal(t)
	token := f.Sign(audience, nil)
	require.NoError(t, f.verify(t, token))
	f.Rotate()
	f.wait(freshFor - time.Second)
	require.NoError(t, f.verify(t, token))
	f.wait(time.Second)
	assert.ErrorIs(t, f.verify(t, token), ErrSignature)
}

func TestKeysOutlastAnOutageForAnHour(t *testing.T) {
	f := newLocal(t)
	token := f.Sign(audience, nil)
	require.NoError(t, f.verify(t, token))
	f.answer(http.StatusBadGateway, "")
	f.wait(usableFor - time.Second)
	require.NoError(t, f.verify(t, token))
	f.wait(time.Second)
	for range 20 {
		require.ErrorContains(t, f.verify(t, token), "status 502")
	}
	assert.EqualValues(t, 1+fetchBurst, f.Fetches.Load())
	f.Intercept.Store(nil)
	f.wait(fetchInterval)
	assert.NoError(t, f.verify(t, token))
}

func TestKeysComeOnlyFromTheIssuerAndThroughTheGuard(t *testing.T) {
	f := newFixture(t, "", httptest.NewServer)
	token := f.Sign(audience, nil)
	assert.ErrorContains(t, f.verify(t, token), "loopback")
	assert.Zero(t, f.Fetches.Load())

	f = newLocal(t)
	for document, says := range map[string]string{
		`{"issuer":"URL/other","jwks_uri":"URL/keys"}`: "names another issuer",
		`{"issuer":"URL"}`:                       "no https URL as jwks_uri",
		`{"issuer":"URL","jwks_uri":"URL/keys"}`: "no key set",
		"<html>":                                 "expected JSON",
	} {
		f.answer(http.StatusOK, strings.ReplaceAll(document, "URL", f.URL))
		f.wait(fetchInterval)
		assert.ErrorContains(t, f.verify(t, token), says)
	}
}

func TestAPrivateAuthorityVouchesOnlyForItsOwnEntry(t *testing.T) {
	f := newFixture(t, "127.0.0.1", httptest.NewTLSServer)
	f.entry.CACertificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw}))
	require.NoError(t, f.verify(t, f.Sign(audience, nil)))
	f.entry.CACertificate = ""
	assert.ErrorContains(t, f.verify(t, f.Sign(audience, nil)), "not trusted")
}

func TestOnlySoundPublicSigningKeysCount(t *testing.T) {
	curve, errCurve := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	edwardsPublic, edwards, errEdwards := ed25519.GenerateKey(nil)
	short, err := rsa.GenerateKey(rand.Reader, 1024)
	require.Equal(t, []error{nil, nil, nil}, []error{errCurve, errEdwards, err})
	for i, c := range []struct {
		method    jwt.SigningMethod
		private   any
		published jose.JSONWebKey
		signed    bool
	}{
		{jwt.SigningMethodES256, curve, jose.JSONWebKey{Key: &curve.PublicKey, KeyID: "a"}, true},
		{jwt.SigningMethodEdDSA, edwards, jose.JSONWebKey{Key: edwardsPublic}, true},
		{jwt.SigningMethodES256, curve, jose.JSONWebKey{Key: &curve.PublicKey, Use: "enc"}, false},
		{jwt.SigningMethodES256, curve, jose.JSONWebKey{Key: &curve.PublicKey, Algorithm: "ES384"}, false},
		{jwt.SigningMethodES256, curve, jose.JSONWebKey{Key: curve}, false},
		{jwt.SigningMethodRS256, short, jose.JSONWebKey{Key: &short.PublicKey}, false},
	} {
		token, errToken := jwt.New(c.method).SignedString(c.private)
		key, err := c.published.MarshalJSON()
		require.Equal(t, []error{nil, nil}, []error{errToken, err})
		known := knownKeys{keys: signingKeys([]jsontext.Value{jsontext.Value(`{"kty":"later"}`), key})}
		assert.Equal(t, c.signed, known.signed(Parse(token)), "case %d", i)
	}
}

func BenchmarkWarmToken(b *testing.B) {
	f := newLocal(b)
	token := f.Sign(audience, jwt.MapClaims{"sub": "repo:acme/shop:ref:refs/heads/main"})
	for b.Loop() {
		require.NoError(b, f.verify(b, token))
	}
}
