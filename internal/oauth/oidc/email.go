package oidc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Confirmation is the reason to believe that an email address is a person's.
type Confirmation string

// The confirmations, as logs and the audit log name them.
const (
	EmailVerified Confirmation = "email_verified"
	// DomainOwnerVerified is what Microsoft Entra ID sends in place of email_verified.
	DomainOwnerVerified Confirmation = "xms_edov"
	// TrustedDomain rests on the operator's word, and not on a claim.
	TrustedDomain Confirmation = "trusted_domain"
)

// emailClaims come from one source, so that a claim about one address never confirms another.
type emailClaims struct {
	Email               string `json:"email"`
	EmailVerified       any    `json:"email_verified"`
	DomainOwnerVerified any    `json:"xms_edov"`
}

func (c emailClaims) complete() bool {
	return c.Email != "" && (c.EmailVerified != nil || c.DomainOwnerVerified != nil)
}

func (c emailClaims) confirmation(trusted Domains) Confirmation {
	switch {
	case isTrue(c.EmailVerified):
		return EmailVerified
	case c.EmailVerified == nil && isTrue(c.DomainOwnerVerified):
		return DomainOwnerVerified
	case trusted.include(c.Email):
		return TrustedDomain
	}
	return ""
}

// isTrue also takes the strings that some providers send for a boolean.
func isTrue(claim any) bool { return claim == true || claim == "true" || claim == "1" }

// Domains are email domains, in lower case. None stands for its subdomains.
type Domains []string

var domainForm = regexp.MustCompile(`^[\pL\pN-]+(\.[\pL\pN-]+)*$`)

// ParseDomains reads a list parted by commas or white space. A domain may have an @ before it.
func ParseDomains(list string) (domains Domains, _ error) {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		domain := strings.ToLower(strings.TrimPrefix(entry, "@"))
		if !domainForm.MatchString(domain) {
			return nil, fmt.Errorf("%q is not a domain; list each in full, as in example.com,mail.example.com", entry)
		}
		domains = append(domains, domain)
	}
	return domains, nil
}

func (d Domains) include(email string) bool {
	return slices.ContainsFunc(d, func(domain string) bool { return strings.HasSuffix(strings.ToLower(email), "@"+domain) })
}
