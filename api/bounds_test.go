package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func listOf(count int, item string) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

func numbered(count int, format, separator string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, separator)
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// TestEveryRouteCapsItsErrors walks the OpenAPI document, so a new route is tested as soon as it exists.
func TestEveryRouteCapsItsErrors(t *testing.T) {
	const maxReply = 64 << 10
	owner := deploy(t).signUp("acme")
	owner.register("lab")
	var document struct {
		Paths map[string]map[string]struct {
			RequestBody struct {
				Content map[string]struct {
					Schema struct {
						Ref string `json:"$ref"`
					} `json:"schema"`
				} `json:"content"`
			} `json:"requestBody"`
		} `json:"paths"`
		Components struct {
			Schemas map[string]struct {
				Properties map[string]jsontext.Value `json:"properties"`
			} `json:"schemas"`
		} `json:"components"`
	}
	require.NoError(t, json.Unmarshal([]byte(owner.get("/openapi.json").expect(200).body), &document))

	unknownFields, bodies := "{"+numbered(5000, `"x%d":1`, ",")+"}", 0
	for pattern, operations := range document.Paths {
		path := strings.NewReplacer("/api/v1", "", "{org}", owner.org, "{server}", "lab").Replace(pattern)
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
		for method, operation := range operations {
			check := func(query, body string) {
				reply := owner.do(strings.ToUpper(method), path+query, body)
				assert.Less(t, len(reply.body), maxReply, "%s %s%.20s with %.40s", method, pattern, query, body)
				assert.Less(t, reply.status, 500, "%s %s%.20s with %.40s", method, pattern, query, body)
			}
			if method == "get" && !strings.HasSuffix(path, ".json") {
				check("?"+numbered(5000, "x%d", "&"), "")
			}
			content, takesBody := operation.RequestBody.Content["application/json"]
			if !takesBody {
				continue
			}
			bodies++
			check("", unknownFields)
			check("", `{"`+strings.Repeat("x", 2*maxReply)+`":1}`)
			for name, schema := range document.Components.Schemas[strings.TrimPrefix(content.Schema.Ref, "#/components/schemas/")].Properties {
				if strings.Contains(string(schema), `"array"`) {
					check("", `{"`+name+`":`+listOf(5000, "1")+`}`)
					check("", `{"`+name+`":`+listOf(5000, "{}")+`}`)
				}
				if strings.Contains(string(schema), `"additionalProperties"`) {
					check("", `{"`+name+`":`+unknownFields+`}`)
				}
			}
		}
	}
	assert.Greater(t, bodies, 25)

	problem := owner.post("O/agents", `{"name":"a","servers":`+listOf(25, "1")+`}`).refused(422, "invalid")
	assert.Len(t, problem.items("errors"), 20)
	assert.Regexp(t, `^servers\[0\]: expected string; .*; and 5 more$`, problem.text("detail"))
}

func TestABodyOfVeryManyValuesIsRefusedBeforeItIsDecoded(t *testing.T) {
	owner := deploy(t).signUp("acme")
	owner.register("lab")
	for _, c := range []struct {
		path, body string
		status     int
	}{
		{"/classify", `{"tools":` + listOf(2_000_000, "1") + `}`, 422},
		{"/classify", `{"tools":[{"name":"a","inputSchema":` + listOf(1_300_000, "{}") + `}]}`, 422},
		{"O/servers/lab/policy/draft", `{"edits":` + listOf(1_000_000, "1") + `}`, 400},
		{"O/servers/lab/policy/explain", `{"tool":"a","arguments":{"a":` + listOf(1_000_000, "{}") + `}}`, 400},
		{"/login", `{"email":` + listOf(300_000, "{}") + `}`, 400},
	} {
		var reply response
		allocated := allocatedBy(func() { reply = owner.post(c.path, c.body) })
		assert.Equal(t, c.status, reply.status, c.path)
		assert.Regexp(t, `more than [\d,]+ JSON values`, fmt.Sprintf("%.1000s", reply.body), c.path)
		assert.Less(t, allocated, uint64(12*len(c.body)), c.path)
	}

	tool := `{"name":"get_%d","inputSchema":{"type":"object","properties":{"a":{"enum":` + listOf(200, "1") + `}}}}`
	assert.Len(t, owner.post("/classify", `{"tools":[`+numbered(500, tool, ",")+`]}`).expect(200).items("items"), 500, "a long list is still classified")
	owner.post("/classify", `{"tools":[`).refused(400, "malformed", "body")
	owner.post("/classify", `{}`).refused(422, "invalid", "tools")
}

func TestOneOrganisationsHeavyRequestsWaitOnlyForEachOther(t *testing.T) {
	d := deploy(t)
	busy, other := d.signUp("busy"), d.signUp("other")
	busy.register("lab")
	other.register("lab")

	// Each request reports when its body is first read, and then waits for the test.
	reading, finish := make(chan struct{}, 3), make(chan struct{})
	statuses := make(chan int, 3)
	for range 3 {
		go func() {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/v1/orgs/busy/servers/lab/policy/check", heldBody{reading, finish})
			request.Header.Set("Authorization", "Bearer "+busy.token)
			recorder := httptest.NewRecorder()
			d.handler.ServeHTTP(recorder, request)
			statuses <- recorder.Code
		}()
	}
	<-reading
	<-reading
	other.post("O/servers/lab/policy/check", "{}").expect(200)
	busy.do("PUT", "O/servers/lab/policy", `{"default":"deny"}`).expect(200)
	assert.Never(t, func() bool { return len(reading) > 0 }, 200*time.Millisecond, 10*time.Millisecond, "a third runs beside the two")
	close(finish)
	for range 3 {
		assert.Equal(t, http.StatusOK, <-statuses)
	}
}

type heldBody struct{ reading, finish chan struct{} }

func (b heldBody) Read(into []byte) (int, error) {
	b.reading <- struct{}{}
	<-b.finish
	return copy(into, "{}"), io.EOF
}
