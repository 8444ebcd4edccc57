package upstream

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseURL(t *testing.T) {
	base, query, err := ParseURL(" HTTPS://mcp.example.com:8443/mcp?key=abc#top\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"https://mcp.example.com:8443/mcp", "key=abc"}, []string{base, query})

	for raw, says := range map[string]string{
		"mcp.example.com/mcp":            "http or https",
		"file:///etc/passwd":             "http or https",
		"https://":                       "http or https",
		"https://me:s3cret@example.com/": "Authorization header",
		"https://example.com:70000/":     "port",
		"https://example.com/?s3cret x":  "space",
	} {
		_, _, err := ParseURL(raw)
		require.ErrorContains(t, err, says, raw)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestCheckHeaders(t *testing.T) {
	require.NoError(t, CheckHeaders(map[string]string{"authorization": "Bearer x", "X-Api-Key": "y"}))
	for says, headers := range map[string]map[string]string{
		"a header's name":        {"Authorization: s3cret": "x"},
		"Mcp-Session-Id is set":  {"mcp-session-id": "s3cret"},
		"Idempotency-Key is set": {"Idempotency-Key": "s3cret"},
		"given twice":            {"X-Key": "s3cret", "x-key": "s3cret"},
		"one line":               {"X-Key": "s3cret\r\nX-Other: y"},
	} {
		err := CheckHeaders(headers)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestSameOrigin(t *testing.T) {
	assert.True(t, SameOrigin("https://Example.com/a", "https://example.com:443/b"))
	for _, other := range []string{"http://example.com", "https://example.com:8443", "https://example.com.evil.test", "null"} {
		assert.False(t, SameOrigin("https://example.com", other), other)
	}
}
