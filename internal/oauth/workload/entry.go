package workload

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	maxClaims     = 16
	maxTextLength = 512
)

// CheckIssuer checks an issuer's URL.
func CheckIssuer(issuer string) error {
	address, err := url.Parse(issuer)
	switch {
	case err != nil || !isText(issuer) || !upstream.Confidential(address) || address.User != nil || strings.ContainsAny(issuer, "?# "):
		return errors.New("must be an https URL as it stands in the tokens' iss, such as https://token.actions.githubusercontent.com")
	case strings.Contains(address.Path, "/.well-known/"):
		return errors.New("must be the issuer itself, without " + discoveryPath)
	}
	return nil
}

// commonClaims say nothing of who holds a token.
var commonClaims = []string{"iss", "aud", "exp", "nbf", "iat", "jti"}

// anySubjects are the subjects of GitHub, GitLab and Kubernetes, with a byte that no glob can spell in place of each name.
var anySubjects = []string{"repo:\x00/\x00:\x00", "project_path:\x00/\x00:\x00", "system:serviceaccount:\x00:\x00"}

var (
	exactly    = regexp.MustCompile(`^[^*?]+$`)
	underOwner = regexp.MustCompile(`^[^*?/]+/`)
)

// ownerClaims are for issuers that sign for anyone with an account. They give each claim that a stranger cannot
// copy, and the form of a glob for it that fixes the owner. job_workflow_ref is not one: anyone can call a public workflow.
var ownerClaims = map[string]map[string]*regexp.Regexp{
	"https://token.actions.githubusercontent.com": {
		"sub":        regexp.MustCompile(`^(repo:[^*?/@]+[/@]|(repository_id|repository_owner|repository_owner_id):[^*?:]+(:|$))`),
		"repository": underOwner, "workflow_ref": underOwner,
		"repository_id": exactly, "repository_owner": exactly, "repository_owner_id": exactly, "enterprise": exactly, "enterprise_id": exactly,
	},
	"https://gitlab.com": {
		"sub":            regexp.MustCompile(`^project_path:[^*?/]+/`),
		"namespace_path": regexp.MustCompile(`^[^*?/]+(/|$)`),
		"project_path":   underOwner, "project_id": exactly, "namespace_id": exactly,
	},
}

// CheckClaims refuses claims that would let in all of an issuer's users, or any stranger who cares to fit them.
func CheckClaims(issuer string, claims map[string]string) error {
	if len(claims) > maxClaims {
		return fmt.Errorf("must be at most %d", maxClaims)
	}
	owners, shared := ownerClaims[issuer]
	var identifies, fixesOwner bool
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		glob := claims[name]
		switch {
		case !isText(name) || !isText(glob):
			return fmt.Errorf("each name and each glob must have 1 to %d printable characters", maxTextLength)
		case matchesAnything(name, glob):
			return fmt.Errorf("%q would match anyone's %s; narrow it, or leave that claim out", glob, name)
		}
		identifies = identifies || !slices.Contains(commonClaims, name)
		fixesOwner = fixesOwner || owners[name] != nil && owners[name].MatchString(glob)
	}
	switch {
	case !identifies:
		return errors.New("must say which workload is meant, with a claim such as sub; every token of the issuer would match")
	case shared && !fixesOwner:
		return fmt.Errorf("anyone can get a token from this issuer, so one of these must name the owner in full, with no * or ? in that name: %s",
			strings.Join(slices.Sorted(maps.Keys(owners)), ", "))
	}
	return nil
}

func matchesAnything(name, glob string) bool {
	spellsNothing := !strings.ContainsFunc(glob, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	return policy.IsGlob(glob) && spellsNothing ||
		name == "sub" && slices.ContainsFunc(anySubjects, func(subject string) bool { return policy.MatchGlob(glob, subject) })
}

func isText(text string) bool {
	return text != "" && len(text) <= maxTextLength && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}
