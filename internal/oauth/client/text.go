package client

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxScopes      = 200
	maxValueLength = 2048
	maxTokenLength = 16 << 10
)

var (
	scopePattern     = regexp.MustCompile(`^[!#-\[\]-~]{1,300}$`)
	errorCodePattern = regexp.MustCompile(`^[a-z_]{1,40}$`)
)

// CheckScopes checks a list of scopes against RFC 6749's grammar.
func CheckScopes(scopes []string) error {
	if len(scopes) > maxScopes || slices.ContainsFunc(scopes, func(scope string) bool { return !scopePattern.MatchString(scope) }) {
		return fmt.Errorf("must be at most %d words of ASCII, without spaces, quotes or backslashes", maxScopes)
	}
	return nil
}

// CheckClient checks a client's id or secret.
func CheckClient(text string) error {
	if !visible(text, maxValueLength) {
		return fmt.Errorf("must be at most %d characters of printable ASCII", maxValueLength)
	}
	return nil
}

func visible(text string, limit int) bool {
	return len(text) <= limit && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// describe words an OAuth error, whose parts a stranger chose.
func describe(code, description string) string {
	if !errorCodePattern.MatchString(code) {
		code = "an error"
	}
	if description == "" {
		return code
	}
	return fmt.Sprintf("%s, %+.200q", code, description)
}
