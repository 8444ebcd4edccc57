package upstream

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
)

// shortestSecret keeps a value such as "1" or "true" from being masked wherever it appears.
const shortestSecret = 6

// Masker hides a server's credentials in its error messages, which often quote the request.
type Masker [][]byte

// NewMasker returns the masker for credentials.
func NewMasker(credentials model.Credentials) Masker {
	var values []string
	for _, value := range credentials.Headers {
		_, afterScheme, _ := strings.Cut(value, " ")
		values = append(values, cmp.Or(afterScheme, value))
	}
	for param := range strings.SplitSeq(credentials.Query, "&") {
		name, value, _ := strings.Cut(param, "=")
		value = cmp.Or(strings.Trim(value, "="), name)
		decoded, _ := url.QueryUnescape(value)
		values = append(values, value, decoded)
	}
	var masker Masker
	for _, value := range values {
		if len(value) >= shortestSecret {
			masker = append(masker, []byte(value), []byte(strings.ReplaceAll(value, "/", `\/`)))
		}
	}
	// A secret inside another must not leave the rest of that one showing.
	slices.SortFunc(masker, func(a, b []byte) int { return len(b) - len(a) })
	return masker
}

// Mask returns text without the credentials.
func (m Masker) Mask(text []byte) []byte {
	for _, secret := range m {
		text = bytes.ReplaceAll(text, secret, []byte("***"))
	}
	return text
}
