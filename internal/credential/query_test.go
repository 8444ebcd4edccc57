package credential

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestANamedURLGetsTheNewestQuery(t *testing.T) {
	before, after := New(model.Credentials{Query: "key=old/1&v=2"}, nil), New(model.Credentials{Query: "key=new&v=2"}, nil)
	for named, want := range map[string]string{
		"":                    "key=new&v=2",
		"z=%7e&a":             "z=%7e&a&key=new&v=2",
		"key=old%2F1&s=1":     "s=1&key=new&v=2",
		"key=of-this-session": "key=of-this-session&v=2",
	} {
		endpoint := after.AddQuery(before.RemoveQuery(&url.URL{Path: "/messages", RawQuery: named}))
		assert.Equal(t, "/messages?"+want, endpoint.String())
	}
}
