package server

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/toolgate/toolgate/internal/secret"
)

const (
	// MaxMetadataBytes bounds what a client says of itself, by registration or in its document.
	MaxMetadataBytes = 16 << 10

	registeredPrefix = "tgc_"
	// maxClientID leaves room in a URL that balancers will pass.
	maxClientID   = 2048
	maxNameLength = 80

	publicClient = "none"
)

var authMethods = []string{publicClient, "client_secret_post", "client_secret_basic"}

// Client is a program that asks for tokens. Nobody vouches for its name.
type Client struct {
	ID           string
	Name         string
	RedirectURIs []string
}

// metadata is as much of a registration or a client's document as matters here.
type metadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
}

// client leaves out redirect URIs that may not be used, since clients list several for servers to choose from.
func (m metadata) client() (Client, error) {
	usable := slices.DeleteFunc(slices.Clone(m.RedirectURIs), func(uri string) bool { return !usableRedirect(uri) })
	if len(usable) == 0 {
		return Client{}, Refuse(InvalidRedirectURI, "redirect_uris must hold an https URL, or an http URL on loopback, with no fragment")
	}
	return Client{ID: m.ID, Name: displayName(m.Name), RedirectURIs: usable}, nil
}

// displayName drops what could disguise a name, such as a change of writing direction.
func displayName(name string) string {
	visible := slices.DeleteFunc([]rune(strings.Join(strings.Fields(name), " ")), func(r rune) bool { return !unicode.IsPrint(r) })
	return cmp.Or(strings.TrimSpace(string(visible[:min(len(visible), maxNameLength)])), "Unnamed client")
}

// registered is the content of a registered client's id. As the id holds the whole
// registration, strangers can make us store nothing. It needs no signature: whoever
// alters it has only named another client, as anyone may by registering.
type registered struct {
	Nonce        string   `json:"n"`
	Name         string   `json:"name"`
	RedirectURIs []string `json:"to"`
	SecretHash   []byte   `json:"secret,omitempty"`
}

// Registration is the reply of RFC 7591.
type Registration struct {
	ID              string   `json:"client_id"`
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt *int64   `json:"client_secret_expires_at,omitzero"`
	Name            string   `json:"client_name"`
	RedirectURIs    []string `json:"redirect_uris"`
	AuthMethod      string   `json:"token_endpoint_auth_method"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
}

// Register answers a dynamic registration. A client that names no way to authenticate is made a public one.
func Register(request []byte) (Registration, error) {
	var asked metadata
	if err := json.Unmarshal(request, &asked); err != nil {
		return Registration{}, Refuse(InvalidClientMetadata, "the body must be a JSON object of client metadata")
	}
	client, err := asked.client()
	if err != nil {
		return Registration{}, err
	}
	reply := Registration{
		IssuedAt: time.Now().Unix(), Name: client.Name, RedirectURIs: client.RedirectURIs, AuthMethod: cmp.Or(asked.AuthMethod, publicClient),
		GrantTypes: []string{CodeGrant, RefreshGrant}, ResponseTypes: []string{"code"},
	}
	if !slices.Contains(authMethods, reply.AuthMethod) {
		return Registration{}, Refuse(InvalidClientMetadata, "token_endpoint_auth_method must be one of "+strings.Join(authMethods, ", "))
	}
	content := registered{Nonce: rand.Text()[:12], Name: client.Name, RedirectURIs: client.RedirectURIs}
	if reply.AuthMethod != publicClient {
		reply.Secret, reply.SecretExpiresAt = secret.ClientSecret.New(), new(int64(0)) // never
		hash := secret.HashToken(reply.Secret)
		content.SecretHash = hash[:]
	}
	encoded, err := json.Marshal(content)
	if reply.ID = registeredPrefix + base64.RawURLEncoding.EncodeToString(encoded); len(reply.ID) > maxClientID {
		return Registration{}, Refuse(InvalidClientMetadata, fmt.Sprintf("redirect_uris are too long to fit a client id of %d bytes", maxClientID))
	}
	return reply, err
}

var errUnknownClient = Refuse(InvalidClient, "client_id must come from the registration endpoint, or be the https URL of a client metadata document")

func parseRegistered(id string) (content registered, _ error) {
	encoded, found := strings.CutPrefix(id, registeredPrefix)
	decoded, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	if !found || err != nil || len(id) > maxClientID || strings.ContainsAny(id, "\r\n") || json.Unmarshal(decoded, &content) != nil {
		return content, errUnknownClient
	}
	return content, nil
}

// authenticate checks the secret of a client that was given one.
func authenticate(id, given string) error {
	if HasDocument(id) {
		return nil
	}
	content, err := parseRegistered(id)
	if hash := secret.HashToken(given); len(content.SecretHash) > 0 && subtle.ConstantTimeCompare(hash[:], content.SecretHash) != 1 {
		return Refuse(InvalidClient, "client_secret is missing or wrong")
	}
	return err
}
