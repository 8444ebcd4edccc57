package inspect

import (
	"bytes"
	"net/netip"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// Address is somewhere that data or money can be sent.
type Address struct {
	// Kind is email, host, iban or phone.
	Kind string
	// Value is the same however the address was written: an email or a host in lower case and ASCII, without "www.";
	// an IBAN in capitals without spaces; a phone number in its E.164 form.
	Value string
	// Whole is whether the text is nothing but the address, or its URL, white space aside.
	Whole bool
}

// Addresses returns the email addresses, hosts of URLs, IBANs and phone numbers in text, with any repeats. A host
// counts after "://" or, under a public suffix, after "www." or before "/".
func Addresses(text []byte) (addresses []Address) {
	text = bytes.TrimSpace(text)
	add := func(kind, value string, at span) {
		addresses = append(addresses, Address{Kind: kind, Value: value, Whole: at.start == 0 && at.end == len(text)})
	}
	for _, at := range findEmails(text) {
		local, host, _ := strings.Cut(string(text[at.start:at.end]), "@")
		add("email", strings.ToLower(local)+"@"+normalHost(host), at)
	}
	isOneWord := !bytes.ContainsAny(text, " \t\r\n")
	for _, url := range append(urlsWithScheme(text), urlsWithoutScheme(text)...) {
		addresses = append(addresses, Address{Kind: "host", Value: normalHost(url.host), Whole: url.start == 0 && isOneWord})
	}
	for _, at := range findIBANs(text) {
		iban, _ := readIBAN(text, at.start)
		add("iban", iban, at)
	}
	for at, number := range phones(text) {
		add("phone", number, at)
	}
	return addresses
}

type urlStart struct {
	start int
	host  string
}

func urlsWithScheme(text []byte) (urls []urlStart) {
	for from := 0; ; {
		i := bytes.Index(text[from:], []byte("://"))
		if i < 0 {
			return urls
		}
		start := from + i
		for start > from && isAlnum(text[start-1]) {
			start--
		}
		from += i + len("://")
		authority := text[from:]
		if end := bytes.IndexAny(authority, "/\\?# \t\r\n\"<>"); end >= 0 {
			authority = authority[:end]
		}
		host := authority[bytes.LastIndexByte(authority, '@')+1:]
		if literal, _, closed := bytes.Cut(host, []byte("]")); closed && host[0] == '[' {
			host = literal[1:]
		} else {
			host = host[:hostEnd(host, 0)]
		}
		if len(host) > 0 {
			urls = append(urls, urlStart{start, string(host)})
		}
	}
}

func urlsWithoutScheme(text []byte) (urls []urlStart) {
	for i := 0; i < len(text); i++ {
		if before := byteAt(text, i-1); !isAlnum(text[i]) || isAlnum(before) || strings.IndexByte("/@.-_", before) >= 0 {
			continue
		}
		end := hostEnd(text, i)
		if word := text[i:end]; bytes.IndexByte(word, '.') > 0 {
			host := strings.ToLower(string(word))
			if byteAt(text, end) == '/' || strings.HasPrefix(host, "www.") {
				if _, public := publicsuffix.PublicSuffix(host[strings.LastIndexByte(host, '.')+1:]); public {
					urls = append(urls, urlStart{i, host})
				}
			}
		}
		i = max(i, end-1)
	}
	return urls
}

func normalHost(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return strings.TrimPrefix(strings.ToLower(host), "www.")
}
