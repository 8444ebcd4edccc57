package upstream

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// maxCookieBytes leaves room for any balancer's cookies, in a session id that must still fit in a header.
const maxCookieBytes = 2048

// Cookies are those that a server has set in one session, as the value of a Cookie header.
// A balancer in front of the server may need them to route the session's requests.
type Cookies string

// Update returns the cookies as resp leaves them. Path and Domain are ignored, since a session has one URL.
func (c Cookies) Update(resp *http.Response) Cookies {
	for _, set := range resp.Cookies() {
		kept := slices.DeleteFunc(c.pairs(), func(pair string) bool { return cookieName(pair) == set.Name })
		if deleted := set.MaxAge < 0 || set.MaxAge == 0 && !set.Expires.IsZero() && set.Expires.Before(time.Now()); !deleted {
			kept = append(kept, (&http.Cookie{Name: set.Name, Value: set.Value, Quoted: set.Quoted}).String()) //nolint:gosec // a request's cookie has no attributes
		}
		slices.Sort(kept)
		if joined := strings.Join(kept, "; "); len(joined) <= maxCookieBytes {
			c = Cookies(joined)
		}
	}
	return c
}

// after returns a Cookie header of the stored cookies and these. A server cannot replace one that an admin stored.
func (c Cookies) after(stored string) string {
	own := Cookies(stored).pairs()
	return strings.Join(append(own, slices.DeleteFunc(c.pairs(), func(pair string) bool {
		return slices.ContainsFunc(own, func(other string) bool { return cookieName(other) == cookieName(pair) })
	})...), "; ")
}

func (c Cookies) pairs() (pairs []string) {
	for pair := range strings.SplitSeq(string(c), ";") {
		if pair = strings.TrimSpace(pair); pair != "" {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func cookieName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}
