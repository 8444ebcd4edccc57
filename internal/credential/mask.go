package credential

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// shortestSecret keeps a value such as "1" or "true" from being masked wherever it appears.
const shortestSecret = 6

// protocolWords are values that a client needs in order to read a message. Anyone could guess them, so they are no secret.
const protocolWords = "resource_link input_required completed cancelled working failed assistant warning critical emergency notice application/json text/plain"

// masker hides a server's credentials in its error messages, which often quote the request.
type masker [][]byte

func maskerOf(values ...string) masker {
	var secrets masker
	for _, value := range values {
		if len(value) >= shortestSecret && !strings.Contains(protocolWords, value) {
			secrets = append(secrets, []byte(value), []byte(url.QueryEscape(value)), []byte(strings.ReplaceAll(value, "/", `\/`)))
		}
	}
	// A secret inside another must not leave the rest of that one showing.
	slices.SortFunc(secrets, func(a, b []byte) int { return cmp.Or(len(b)-len(a), bytes.Compare(a, b)) })
	return slices.CompactFunc(secrets, bytes.Equal)
}

// mask returns text without the credentials. In JSON it reads each string
// value, however that is escaped, and leaves names and all other bytes as they are.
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
		if within, read := in.StackIndex(in.StackDepth()); token.Kind() != '"' || within == '{' && read%2 == 1 {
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
