package audit

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate/toolgate/internal/inspect"
)

// A name is secret if, without case and punctuation, it holds one of
// secretParts or ends in one of secretEndings, and ends in no harmless way.
var (
	secretParts     = []string{"password", "passwd", "passphrase", "secret", "credential", "authorization", "cookie"}
	secretEndings   = []string{"token", "apikey", "accesskey", "privatekey", "signingkey", "encryptionkey", "cardnumber", "connectionstring"}
	secretNames     = []string{"auth", "pwd", "pass", "pin", "otp", "cvc", "cvv", "jwt", "dsn"}
	harmlessEndings = []string{"pagetoken", "nexttoken", "id", "name", "type"}
)

func isSecretName(name string) bool {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	holds := func(part string) bool { return strings.Contains(name, part) }
	endsIn := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return (slices.Contains(secretNames, name) || slices.ContainsFunc(secretParts, holds) || slices.ContainsFunc(secretEndings, endsIn)) &&
		!slices.ContainsFunc(harmlessEndings, endsIn)
}

// namedInText is a value after a name that says it is secret. A record can do without even a short or a made-up one,
// which the rules for secrets would pass over.
var (
	namedInText = regexp.MustCompile(`(?i)((?:passw(?:or)?d|secret|token|(?:api|access)[_-]?key)["']?(?:=|: ?)["']?)[^\s"'&;,]{4,}|(\bbearer )[\w.~+/=-]{12,}`)
	namesInText = []string{"passw", "secret", "token", "key", "bearer "} // they spare most strings the expression
)

func maskSecrets(text string) string {
	const shortestSecret = 10
	if len(text) < shortestSecret {
		return text
	}
	text = string(inspect.Replace([]byte(text), inspect.Secrets, MaskedMark))
	lower := strings.ToLower(text)
	if slices.ContainsFunc(namesInText, func(name string) bool { return strings.Contains(lower, name) }) {
		text = namedInText.ReplaceAllString(text, "${1}${2}"+MaskedMark)
	}
	return text
}
