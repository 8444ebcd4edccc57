package credential

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

// shortestSecret keeps a value such as "1" or "true" from being masked wherever it appears.
const shortestSecret = 6

// masker hides a server's credentials in its error messages, which often quote the request.
type masker [][]byte

func newMasker(credentials model.Credentials) masker {
	var values []string
	for _, value := range credentials.Headers {
		values = append(values, headerSecrets(value)...)
	}
	for _, param := range parameters(credentials.Query) {
		name, value, _ := strings.Cut(param.raw, "=")
		value = cmp.Or(strings.Trim(value, "="), name)
		values = append(values, value, unescape(value))
	}
	return maskerOf(values...)
}

func maskerOf(values ...string) masker {
	var secrets masker
	for _, value := range values {
		if len(value) >= shortestSecret {
			secrets = append(secrets, []byte(value), []byte(url.QueryEscape(value)), []byte(strings.ReplaceAll(value, "/", `\/`)))
		}
	}
	// A secret inside another must not leave the rest of that one showing.
	slices.SortFunc(secrets, func(a, b []byte) int { return cmp.Or(len(b)-len(a), bytes.Compare(a, b)) })
	return slices.CompactFunc(secrets, bytes.Equal)
}

// headerSecrets returns a header's value, and the parts of it that a server
// might quote alone: what follows a scheme, each cookie, a Basic password.
func headerSecrets(value string) []string {
	scheme, token, _ := strings.Cut(value, " ")
	secrets := []string{value, token}
	if plain, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(plain), ":")
		secrets = append(secrets, cmp.Or(password, user))
	}
	for pair := range strings.SplitSeq(value, ";") {
		pair = strings.Trim(pair, `=" `)
		secrets = append(secrets, strings.Trim(pair[strings.LastIndexByte(pair, '=')+1:], `"`))
	}
	return secrets
}

// mask returns text without the credentials. In JSON it reads each string,
// however that is escaped, and leaves all other bytes as they are.
func (m masker) mask(text []byte) []byte {
	if len(m) == 0 {
		return text
	}
	lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	if !jsontext.Value(text).IsValid(lenient...) {
		return m.replace(text)
	}
	var masked []byte
	for in, copied := jsontext.NewDecoder(bytes.NewReader(text), lenient...), 0; ; {
		before := in.InputOffset()
		token, err := in.ReadToken()
		if err != nil {
			return append(masked, text[copied:]...)
		}
		if token.Kind() != '"' {
			continue
		}
		plain := []byte(token.String())
		if hidden := m.replace(plain); !bytes.Equal(hidden, plain) {
			opening := int(before) + bytes.IndexByte(text[before:], '"')
			masked = append(append(masked, text[copied:opening]...), wire.Quote(string(hidden))...)
			copied = int(in.InputOffset())
		}
	}
}

func (m masker) replace(text []byte) []byte {
	for _, secret := range m {
		if bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte("***"))
		}
	}
	return text
}
