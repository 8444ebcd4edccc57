package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestEveryFormCapsItsFields(t *testing.T) {
	s := newSite(t)
	crowded := url.Values{"servers": slices.Repeat([]string{"x"}, 20_000)}
	s.eachRoute(func(method, pattern, path string) {
		if method == http.MethodPost {
			reply := s.request(s.logins[model.Owner], method, path, crowded)
			assert.Contains(t, reply.Body.String(), "The request could not be read.", pattern)
			assert.Less(t, reply.Body.Len(), 64<<10, pattern)
		}
	})

	reply := s.request(s.logins[model.Owner], http.MethodPost, "/catalog/classify", url.Values{"tools": {`{"tools":[` + strings.Repeat("1,", 1_000_000) + "1]}"}})
	assert.Contains(t, reply.Body.String(), "more than 1,000,000 JSON values")
}
