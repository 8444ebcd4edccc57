package audit

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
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

// secretForm is a shape of credential. Its first group, if any, is kept. The
// hints spare most strings the cost of the expression.
type secretForm struct {
	hints   []string
	pattern *regexp.Regexp
}

var secretForms = []secretForm{
	{[]string{"private key"}, regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*`)},
	{[]string{"://"}, regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+(@)`)},
	{[]string{"bearer "}, regexp.MustCompile(`(?i)(\bbearer )[\w.~+/=-]{12,}`)},
	{[]string{": basic "}, regexp.MustCompile(`(?i)(: basic )[\w+/=]{8,}`)},
	{[]string{"eyj"}, regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	{[]string{"akia", "asia", "aiza"}, regexp.MustCompile(`\b(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35})`)},
	{
		[]string{"tga_", "tgk_", "tgi_", "tgp_", "ghp_", "gho_", "ghs_", "ghu_", "_pat_", "glpat-", "sk-", "k_live_", "k_test_", "xox", "npm_", "whsec_"},
		regexp.MustCompile(`\b(?:tg[akip]_|gh[posu]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|npm_|whsec_)[\w-]{16,}`),
	},
	{
		[]string{"passw", "secret", "token", "key"},
		regexp.MustCompile(`(?i)((?:passw(?:or)?d|secret|token|(?:api|access)[_-]?key)["']?(?:=|: ?)["']?)[^\s"'&;,]{4,}`),
	},
}

func maskSecrets(text string) string {
	const shortestSecret = 10
	if len(text) < shortestSecret {
		return text
	}
	lower := strings.ToLower(text)
	for _, form := range secretForms {
		if slices.ContainsFunc(form.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = form.pattern.ReplaceAllString(text, "${1}"+MaskedMark+"${2}")
		}
	}
	return text
}
