package inspect

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The longest parts of an address, from RFC 5321.
const (
	maxLocalPart = 64
	maxHost      = 255
)

// fileEndings follow an @ in names such as logo@2x.png and getty@tty1.service.
var fileEndings = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "service", "go", "txt", "json"}

func findEmails(text []byte) (matches []span) {
	for from := 0; ; {
		i := bytes.IndexByte(text[from:], '@')
		if i < 0 || enough(matches) {
			return matches
		}
		at := from + i
		start, end := localPartStart(text, from, at), hostEnd(text, at+1)
		from = at + 1
		if start < at && isMailDomain(text[at+1:end]) && !isLogin(text, start, at) {
			matches, from = append(matches, between(start, end)), end
		}
	}
}

// isLogin reports whether text[start:at] is the user of a git remote, or the user or password in a URL.
func isLogin(text []byte, start, at int) bool {
	if byteAt(text, start-1) == ':' {
		return bytes.HasSuffix(text[:localPartStart(text, 0, start-1)], []byte("://"))
	}
	return string(text[start:at]) == "git" || bytes.HasSuffix(text[:start], []byte("://"))
}

func localPartStart(text []byte, limit, at int) int {
	start := at
	for start > max(limit, at-maxLocalPart) {
		r, size := utf8.DecodeLastRune(text[limit:start])
		if !isNameRune(r) && !strings.ContainsRune("._%+-", r) && (r != '\'' || !isLetter(byteAt(text, start-2)) || start == at) {
			break
		}
		start -= size
	}
	for start < at && strings.IndexByte(".+-'", text[start]) >= 0 {
		start++
	}
	return start
}

// hostEnd returns the end of the host name that starts at start, without the full stop of a sentence.
func hostEnd(text []byte, start int) int {
	end := start
	for end < min(len(text), start+maxHost) {
		r, size := utf8.DecodeRune(text[end:])
		if !isNameRune(r) && r != '-' && (r != '.' || byteAt(text, end+1) == '.') {
			break
		}
		end += size
	}
	return start + len(bytes.TrimRight(text[start:end], ".-"))
}

// isNameRune leaves out scripts that are written without spaces, in which an address would take in its sentence.
func isNameRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlnum(byte(r)) //nolint:gosec // it is ASCII
	}
	return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}

func isMailDomain(host []byte) bool {
	dot := bytes.LastIndexByte(host, '.')
	if dot < 1 {
		return false
	}
	top := strings.ToLower(string(host[dot+1:]))
	onlyLetters := !strings.ContainsFunc(top, func(r rune) bool { return !unicode.IsLetter(r) })
	return len(top) >= 2 && (onlyLetters || strings.HasPrefix(top, "xn--")) && !slices.Contains(fileEndings, top)
}
