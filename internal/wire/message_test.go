package wire

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func call(params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
}

func withArguments(arguments string) string {
	return call(`{"name":"t","arguments":` + arguments + `}`)
}

func nested(depth int) string {
	return withArguments(strings.Repeat(`{"a":`, depth-2) + "1" + strings.Repeat("}", depth-2))
}

func manyKeys(last string) string {
	var keys strings.Builder
	for i := range 40 {
		fmt.Fprintf(&keys, `"k%d":0,`, i)
	}
	return withArguments(`{` + keys.String() + `"` + last + `":0}`)
}

var refusedBodies = []struct {
	body string
	code int
	says string
}{
	{``, CodeParse, "not valid JSON"},
	{`{"jsonrpc":"2.0"`, CodeParse, "not valid JSON"},
	{call(`{"name":"t"}`) + `{}`, CodeParse, "follows"},
	{"\uFEFF" + call(`{"name":"t"}`), CodeParse, "not valid JSON"},
	{withArguments(`{"a":"\ud800"}`), CodeParse, "surrogate"},
	{withArguments("{\"a\":\"\xff\"}"), CodeParse, "UTF-8"},
	{withArguments(`{"a":NaN}`), CodeParse, "not valid JSON"},
	{withArguments(`{"a":[1}`), CodeParse, "not valid JSON"},
	{` [` + call(`{"name":"t"}`) + `]`, CodeInvalidRequest, "one message a request"},
	{`"text"`, CodeInvalidRequest, "not a JSON object"},
	{call(`{"name":"a","Name":"b"}`), CodeInvalidRequest, `"Name" appears twice`},
	{call(`{"name":"a","n\u0061me":"b"}`), CodeInvalidRequest, "appears twice"},
	{call(`{"name":"a","arguments":{},"argumentſ":{}}`), CodeInvalidRequest, "appears twice"},
	{withArguments(`{"a":[{"vmid":1,"VMID":2}]}`), CodeInvalidRequest, "appears twice"},
	{manyKeys("K3"), CodeInvalidRequest, "appears twice"},
	{manyKeys("\u212A30"), CodeInvalidRequest, "appears twice"},
	{withArguments(`{"vmid\u0000":1}`), CodeInvalidRequest, "NUL"},
	{withArguments(`{"n":1e999}`), CodeInvalidRequest, "out of range"},
	{withArguments(`{"n":1e-999}`), CodeInvalidRequest, "out of range"},
	{withArguments(`{"n":1` + strings.Repeat("0", 320) + `}`), CodeInvalidRequest, "out of range"},
	{nested(MaxDepth + 1), CodeInvalidRequest, "128 levels"},
	{`{"jsonrpc":"2.0","id":1,"method":"ping","METHOD":"tools/call"}`, CodeInvalidRequest, "appears twice"},
	{`{"jsonrpc":"2.0","id":1,"Method":"tools/call","result":{}}`, CodeInvalidRequest, `must be spelled "method"`},
	{`{"jsonrpc":"2.0","id":1,"method":"tools/call","result":{}}`, CodeInvalidRequest, "either"},
	{`{"jsonrpc":"2.0","id":1}`, CodeInvalidRequest, "either"},
	{`{"id":1,"method":"ping"}`, CodeInvalidRequest, `"jsonrpc"`},
	{`{"jsonrpc":"2.0","id":1,"method":["tools/call"]}`, CodeInvalidRequest, `"method" must be a string`},
	{`{"jsonrpc":"2.0","id":1,"method":"Tools/Call"}`, CodeInvalidRequest, `must be spelled "tools/call"`},
	{`{"jsonrpc":"2.0","id":1,"method":" tools/call\u200b"}`, CodeInvalidRequest, `must be spelled "tools/call"`},
	{`{"jsonrpc":"2.0","id":1,"method":"tools/call\u0000x"}`, CodeInvalidRequest, "control characters"},
	{`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"t"}}`, CodeInvalidRequest, `needs an "id"`},
	{`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"t"}}`, CodeInvalidRequest, `"id" must be`},
	{call(`["t",{}]`), CodeInvalidRequest, `"params"`},
	{call(`null`), CodeInvalidParams, `"name"`},
	{call(`{"name":7}`), CodeInvalidParams, `"name"`},
	{call(`{"name":"t","Arguments":{"vmid":1}}`), CodeInvalidParams, `must be spelled "arguments"`},
	{withArguments(`"{\"vmid\":1}"`), CodeInvalidParams, `"arguments" must be an object`},
}

func TestParseRefusesWhatHasTwoReadings(t *testing.T) {
	for _, test := range refusedBodies {
		_, err := Parse([]byte(test.body))
		if assert.NotNil(t, err, "%.200s", test.body) {
			assert.Equal(t, test.code, err.Code, "%.200s", test.body)
			assert.Contains(t, err.Message, test.says, "%.200s", test.body)
		}
	}
}

var acceptedBodies = []struct{ body, id, method, tool, arguments string }{
	{withArguments(`{"n": 9007199254740993, "z":0e-999}`), "1", "tools/call", "t", `{"n": 9007199254740993, "z":0e-999}`},
	{withArguments(`null`), "1", "tools/call", "t", ""},
	{withArguments(`{"a":{"k":1},"b":{"K":2}}`), "1", "tools/call", "t", `{"a":{"k":1},"b":{"K":2}}`},
	{` {"method":"tools\/c\u0061ll","params":{"n\u0061me":"\u00e9"},"id":"1","jsonrpc":"2.0"} `, `"1"`, "tools/call", "é", ""},
	{`{"jsonrpc":"2.0","id":9007199254740993,"method":"x/unknown","params":null}`, "9007199254740993", "x/unknown", "", ""},
	{`{"jsonrpc":"2.0","method":"notifications/initialized"}`, "", "notifications/initialized", "", ""},
	{`{"jsonrpc":"2.0","id":0,"result":{}}`, "0", "", "", ""},
}

func TestParseKeepsValuesExact(t *testing.T) {
	for _, test := range acceptedBodies {
		msg, err := Parse([]byte(test.body))
		require.Nil(t, err, test.body)
		assert.Equal(t, []string{test.id, test.method, test.tool, test.arguments}, []string{string(msg.ID), msg.Method, msg.Tool, string(msg.Arguments)})
	}
	for _, body := range []string{nested(MaxDepth), manyKeys("k40")} {
		_, err := Parse([]byte(body))
		assert.Nil(t, err)
	}
}

func TestChangingOneMemberLeavesTheRest(t *testing.T) {
	object, err := ParseObject([]byte(`{ "z": 1.50, "drop": 0, "a": {"n": 9007199254740993}, "k": 1 }`))
	require.NoError(t, err)
	changed := object.Without("drop").With("k", Quote("<é>")).With("new", []byte("null"))
	assert.Equal(t, []byte(`{"z":1.50,"a":{"n": 9007199254740993},"k":"<é>","new":null}`), []byte(changed.Bytes()))
	assert.Equal(t, "1", string(object.Get("k")))
}

func BenchmarkParse(b *testing.B) {
	body := []byte(withArguments(`{"node":"pve1","vmid":100,"options":{"purge":true}}`))
	for b.Loop() {
		if _, err := Parse(body); err != nil {
			b.Fatal(err)
		}
	}
}
