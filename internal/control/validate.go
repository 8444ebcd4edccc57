package control

import (
	"net/mail"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
)

const (
	maxEmailLength    = 254
	maxLabelLength    = 100
	maxNoteLength     = 1000
	minPasswordLength = 8
	maxPasswordLength = 1024
	maxExpiryYears    = 100
)

var (
	slugPattern      = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)
	agentNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
)

func foldEmail(email string) string {
	return strings.ToLower(strings.TrimSpace(email))
}

func checkEmail(email string) error {
	address, err := mail.ParseAddress(email)
	if err != nil || address.Address != email || len(email) > maxEmailLength || !printable(email) {
		return invalid("email", "must be an email address, such as owner@example.com")
	}
	return nil
}

func checkPassword(field, password string) error {
	if length := utf8.RuneCountInString(password); length < minPasswordLength || length > maxPasswordLength {
		return invalid(field, "must have %d to %d characters", minPasswordLength, maxPasswordLength)
	}
	return nil
}

// checkLabel checks a name that is only for people to read.
func checkLabel(field, label string) error {
	if label == "" || utf8.RuneCountInString(label) > maxLabelLength || !printable(label) {
		return invalid(field, "must have 1 to %d printable characters", maxLabelLength)
	}
	return nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
}

func checkSlug(slug string) error {
	if !slugPattern.MatchString(slug) {
		return invalid("slug", "must be 1 to 63 lower-case letters, digits, - or _, starting with a letter or digit")
	}
	return nil
}

func checkAgentName(name string) error {
	if !agentNamePattern.MatchString(name) {
		return invalid("name", "must be 1 to 63 letters, digits, dots, - or _, starting with a letter or digit")
	}
	return nil
}

func checkRole(role model.Role) error {
	if !role.Valid() {
		return invalid("role", "must be viewer, approver, admin or owner")
	}
	return nil
}

// checkExpiry checks the end of a new credential; nil is never.
func checkExpiry(expiry *time.Time) error {
	if expiry != nil && !expiry.After(time.Now()) {
		return invalid("expires_at", "must be in the future")
	}
	return checkHorizon(expiry)
}

func checkHorizon(expiry *time.Time) error {
	if expiry != nil && expiry.After(time.Now().AddDate(maxExpiryYears, 0, 0)) {
		return invalid("expires_at", "must be within %d years, or null for never", maxExpiryYears)
	}
	return nil
}

// parseID reads an id from a path. What is not an id becomes one that nothing has.
func parseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Max
	}
	return id
}

func formatExpiry(expiry *time.Time) string {
	if expiry == nil {
		return "never"
	}
	return expiry.UTC().Format(time.RFC3339)
}

// checkNote checks a person's remark, which may be empty or have several lines.
func checkNote(note string) error {
	if utf8.RuneCountInString(note) > maxNoteLength || !printable(strings.NewReplacer("\r", "", "\n", "").Replace(note)) {
		return invalid("note", "must have at most %d printable characters", maxNoteLength)
	}
	return nil
}
