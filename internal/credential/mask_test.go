package credential

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestMask(t *testing.T) {
	masker := newMasker(model.Credentials{
		Query: "key=query%2Fsecret&project=123456&v=1",
		Headers: map[string]string{
			"Authorization": "Bearer a&b<c/d+e",
			"Cookie":        "session=first-cookie; other=second-cookie",
			"X-Basic":       "Basic cm9vdDpodW50ZXIyMg==", // root:hunter22
			"X-Proxmox":     "PVEAPIToken=root@pam!mcp=0f3c-77aa",
		},
	})
	for text, want := range map[string]string{
		`bad key query/secret in /mcp?key=query%2Fsecret&v=1`: `bad key *** in /mcp?key=***&v=1`,
		`{"message" : "a\u0026b\u003cc\/d+e", "x":"\u00e9"}`:  `{"message" : "***", "x":"\u00e9"}`,
		`["{\"token\":\"a&b<c\\/d+e\"}"]`:                     `["{\"token\":\"***\"}"]`,
		`?next=a%26b%3Cc%2Fd%2Be`:                             `?next=***`,
		`no session first-cookie or second-cookie`:            `no session *** or ***`,
		`root:hunter22 (cm9vdDpodW50ZXIyMg==)`:                `root:*** (***)`,
		`no token 0f3c-77aa`:                                  `no token ***`,
		`{"id":91234567,"error":{"123456":"Bearer"}}`:         `{"id":91234567,"error":{"***":"Bearer"}}`,
	} {
		assert.Equal(t, want, string(masker.mask([]byte(text))))
	}
}
