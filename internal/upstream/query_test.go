package upstream

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANamedURLGetsTheNewestQuery(t *testing.T) {
	registered := func(query string) *Client {
		return &Client{url: &url.URL{Scheme: "https", Host: "example.com", Path: "/sse", RawQuery: query}}
	}
	before, after := registered("key=old/1&v=2"), registered("key=new&v=2")
	for named, want := range map[string]string{
		"":                    "key=new&v=2",
		"z=%7e&a":             "z=%7e&a&key=new&v=2",
		"key=old%2F1&s=1":     "s=1&key=new&v=2",
		"key=of-this-session": "key=of-this-session&v=2",
	} {
		endpoint, err := after.At(before.Reference(url.URL{Path: "/messages", RawQuery: named}))
		require.NoError(t, err)
		assert.Equal(t, "https://example.com/messages?"+want, endpoint.url.String())
	}
}
