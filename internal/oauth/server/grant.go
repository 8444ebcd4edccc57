package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/toolgate/toolgate/internal/secret"
)

// The grant types.
const (
	CodeGrant    = "authorization_code"
	RefreshGrant = "refresh_token"
)

// TokenRequest is a request to the token endpoint from a client that has authenticated, if it must.
type TokenRequest struct {
	ClientID  string
	GrantType string

	Code, Verifier string
	RedirectURI    string // may be left out, since PKCE binds the code

	RefreshToken RefreshToken
}

// ReadTokenRequest checks all that can be checked without knowing the grant.
func ReadTokenRequest(resource Resource, req *http.Request) (TokenRequest, error) {
	client, err := readClient(req)
	form := req.PostForm
	err = cmp.Or(err, checkSingle(form, "grant_type", "code", "code_verifier", "redirect_uri", "refresh_token"), resource.checkTarget(form))
	r := TokenRequest{
		ClientID: client, GrantType: form.Get("grant_type"), RefreshToken: RefreshToken(form.Get("refresh_token")),
		Code: form.Get("code"), Verifier: form.Get("code_verifier"), RedirectURI: form.Get("redirect_uri"),
	}
	switch {
	case err != nil:
	case r.GrantType == CodeGrant && (r.Code == "" || r.Verifier == ""):
		err = Refuse(InvalidRequest, "code and code_verifier are required")
	case r.GrantType == RefreshGrant && r.RefreshToken == "":
		err = Refuse(InvalidRequest, "refresh_token is required")
	case r.GrantType != CodeGrant && r.GrantType != RefreshGrant:
		err = Refuse(UnsupportedGrantType, "grant_type must be authorization_code or refresh_token")
	}
	return r, err
}

// ReadRevocation returns the client and the token of a request as RFC 7009 has it.
func ReadRevocation(req *http.Request) (client, token string, err error) {
	if client, err = readClient(req); err == nil && len(req.PostForm["token"]) != 1 {
		err = Refuse(InvalidRequest, "token must be given once")
	}
	return client, req.PostForm.Get("token"), err
}

// readClient parses the form, and returns the id of the client that sent it.
func readClient(req *http.Request) (string, error) {
	if err := req.ParseForm(); err != nil || len(req.PostForm) == 0 {
		return "", Refuse(InvalidRequest, "the body must be a short form, sent as application/x-www-form-urlencoded")
	}
	id, password := req.PostForm.Get("client_id"), req.PostForm.Get("client_secret")
	if user, basicPassword, basic := req.BasicAuth(); basic {
		user, _ = url.QueryUnescape(user) // what does not decode names no client
		if id != "" && id != user {
			return "", Refuse(InvalidRequest, "client_id and the Authorization header name different clients")
		}
		id, password = user, basicPassword
	}
	return id, cmp.Or(checkSingle(req.PostForm, "client_id", "client_secret"), authenticate(id, password))
}

// TokenReply is what the token endpoint answers.
type TokenReply struct {
	AccessToken  string       `json:"access_token"`
	TokenType    string       `json:"token_type"`
	ExpiresIn    int          `json:"expires_in"`
	RefreshToken RefreshToken `json:"refresh_token"`
}

// RefreshToken is a secret that its whole family shares, and one of its own. So two
// hashes tell the current token from any earlier one, and both from a guess.
type RefreshToken string

// NewRefreshToken starts a family.
func NewRefreshToken() RefreshToken {
	return RefreshToken(secret.RefreshToken.New() + "." + rand.Text())
}

// Next returns the successor under a random salt. With the salt stored, any process can give the
// same successor again to whoever shows t, although the database holds neither token.
func (t RefreshToken) Next(salt []byte) RefreshToken {
	mac := hmac.New(sha256.New, salt)
	mac.Write([]byte(t))
	return RefreshToken(t.family() + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))
}

// Matches reports whether hash is this token's.
func (t RefreshToken) Matches(hash []byte) bool {
	own := t.Hash()
	return hmac.Equal(own[:], hash)
}

// Family is the same for a token and all its successors.
func (t RefreshToken) Family() secret.TokenHash { return secret.HashToken(t.family()) }

// Hash is this token's alone.
func (t RefreshToken) Hash() secret.TokenHash { return secret.HashToken(string(t)) }

func (t RefreshToken) family() string {
	family, _, _ := strings.Cut(string(t), ".")
	return family
}
