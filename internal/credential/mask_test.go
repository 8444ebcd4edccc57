package credential

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestMask(t *testing.T) {
	masker := maskerOf(secretsIn(model.Credentials{
		Query: "key=query%2Fsecret&pin=123456&v=1",
		Headers: map[string]string{
			"Authorization": "Bearer a&b<c/d+e",
			"Cookie":        "session=first-cookie; other=second-cookie",
			"X-Basic":       "Basic cm9vdDpodW50ZXIyMg==", // root:hunter22
			"X-Proxmox":     "PVEAPIToken=root@pam!mcp=0f3c-77aa",
		},
	})...)
	for text, want := range map[string]string{
		`bad key query/secret in /mcp?key=query%2Fsecret&v=1`:     `bad key *** in /mcp?key=***&v=1`,
		`{"message" : "a\u0026b\u003cc\/d+e", "x":"\u00e9"}`:      `{"message" : "***", "x":"\u00e9"}`,
		`["{\"token\":\"a&b<c\\/d+e\"}"]`:                         `["{\"token\":\"***\"}"]`,
		`?next=a%26b%3Cc%2Fd%2Be`:                                 `?next=***`,
		`no session first-cookie or second-cookie`:                `no session *** or ***`,
		`root:hunter22 (cm9vdDpodW50ZXIyMg==)`:                    `root:*** (***)`,
		`no token 0f3c-77aa`:                                      `no token ***`,
		`{"id":91234567,"123456":["123456",{"123456":"123456"}]}`: `{"id":91234567,"123456":["***",{"123456":"***"}]}`,
	} {
		assert.Equal(t, want, string(masker.mask([]byte(text))))
	}
}

func TestOnlyWhatCanBeASecretIsMasked(t *testing.T) {
	masked := func(stored model.Credentials, value string) bool {
		return string(New(stored, nil).MaskStored([]byte(value))) != value
	}
	for query, want := range map[string]bool{
		"folder=content": false, "region=us-east-1": false, "toolsets=repos%2Cissues": false, "project=123456": false, "readonly": false,
		"token=resource":   false, // a client needs the word
		"password=content": true, "k=hunter22": true, "k=aBcDeFgH": true, "k=correct-horse-battery": true, "0f3c77aa": true,
	} {
		assert.Equal(t, want, masked(model.Credentials{Query: query}, unescape(query[strings.IndexByte(query, '=')+1:])), query)
	}
	for header, want := range map[string]bool{
		"X-Folder: content": false, "Notion-Version: 2025-09-03": false, "X-Api-Key: content": true, "X-Custom: open-sesame": true,
	} {
		name, value, _ := strings.Cut(header, ": ")
		assert.Equal(t, want, masked(model.Credentials{Headers: map[string]string{name: value}}, value), header)
	}
}
