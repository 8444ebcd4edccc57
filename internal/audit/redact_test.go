package audit

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func redacted(arguments string) Call {
	var call Call
	call.Redact([]byte(arguments))
	return call
}

func TestOrdinaryArgumentsAreKeptExactly(t *testing.T) {
	for _, arguments := range []string{
		`{}`,
		`{"vmid":9007199254740993,"ratio":1.50,"nested":[{"a":"\u00e9"},null]}`,
		`{"max_tokens":100,"pageToken":"abcdefghijklmnop","secret_id":"db","key":"PROJ-1","use_password":true}`,
		`{"text":"the task-management-for-large-teams page at https://example.com/a@b"}`,
	} {
		assert.Equal(t, Call{Arguments: []byte(arguments)}, redacted(arguments))
	}
	assert.Equal(t, Call{Arguments: []byte(`{}`)}, redacted(""))
}

func TestSecretsAreMasked(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"Password":"x","api-key":1,"clientSecret":{"a":1}}`:                           `{"Password":"[redacted]","api-key":"[redacted]","clientSecret":"[redacted]"}`,
		`{"a":[{"GITHUB_TOKEN":"x"}]}`:                                                  `{"a":[{"GITHUB_TOKEN":"[redacted]"}]}`,
		`{"env":[{"name":"DB_PASSWORD","value":"x"}]}`:                                  `{"env":[{"name":"DB_PASSWORD","value":"[redacted]"}]}`,
		`{"url":"postgres://app:pw@db/x"}`:                                              `{"url":"postgres://app:[redacted]@db/x"}`,
		`{"cmd":"curl -H 'X: Bearer abcdefghijklmnop' /?token=abcd"}`:                   `{"cmd":"curl -H 'X: Bearer [redacted]' /?token=[redacted]"}`,
		`{"note":"use tga_` + strings.Repeat("0", 48) + ` now"}`:                        `{"note":"use [redacted] now"}`,
		`{"note":"use dop_v1_` + fmt.Sprintf("%x", sha256.Sum256(nil)) + `."}`:          `{"note":"use [redacted]."}`,
		`{"pem":"a -----BEGIN EC PRIVATE KEY-----\n` + strings.Repeat("MHcC", 8) + `"}`: `{"pem":"a [redacted]"}`,
	} {
		assert.Equal(t, Call{Arguments: []byte(want), Masked: true}, redacted(arguments))
	}
}

func TestLongValuesAreCutAndTheirNeighboursKept(t *testing.T) {
	var padding strings.Builder
	for i := range 100 {
		fmt.Fprintf(&padding, `"text%d":"%s","list%[1]d":[%[3]s0],`, i, strings.Repeat("é", 3000), strings.Repeat("0,", 3000))
	}
	call := redacted(`{` + padding.String() + `"spec":{"notes":["` + strings.Repeat("x", 5000) + `"],"vmid":100}}`)
	assert.True(t, call.Truncated)
	assert.True(t, call.Arguments.IsValid())
	assert.Less(t, len(call.Arguments), argumentBounds.recordBytes)
	assert.Contains(t, string(call.Arguments), `é`+TruncatedMark+`","list0":[0,0,`)
	assert.Contains(t, string(call.Arguments), `"vmid":100}}`)
}

func TestARecordIsBoundedAndSaysSo(t *testing.T) {
	var keys strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&keys, `"k%d":{},`, i)
	}
	for _, arguments := range []string{
		`{` + keys.String() + `"vmid":100}`,
		`{"` + strings.Repeat("k", 100_000) + `":1}`,
		strings.Repeat(`{"a":`, 100) + `1` + strings.Repeat(`}`, 100),
	} {
		call := redacted(arguments)
		assert.True(t, call.Truncated && call.Arguments.IsValid())
		assert.Contains(t, string(call.Arguments), TruncatedMark)
		assert.Less(t, len(call.Arguments), 2*argumentBounds.recordBytes)
	}
}

func TestAResultIsBoundedAndLosesItsFiles(t *testing.T) {
	kept, truncated := RedactResult([]byte(`{"content":[{"mimeType":"image/png","data":"AAAA"},{"resource":{"blob":"AAAA"}}],"structuredContent":{"data":1,"password":"x"}}`))
	assert.True(t, truncated)
	assert.Equal(t, `{"content":[{"mimeType":"image/png","data":"…[truncated]"},{"resource":{"blob":"…[truncated]"}}],"structuredContent":{"data":1,"password":"[redacted]"}}`, string(kept))

	text := `{"type":"text","text":"` + strings.Repeat("word ", 20_000) + `"}`
	for _, result := range []string{`{"content":[` + strings.Repeat(text+",", 50) + text + `]}`, `{"n":` + strings.Repeat("9", 100_000) + `}`, `{"a":1,"A":2}`} {
		kept, truncated = RedactResult([]byte(result))
		assert.True(t, truncated && kept.IsValid())
		assert.Less(t, len(kept), 64<<10)
	}
}
