package e2e

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const puppetFlag = "-stdio-puppet"

// With puppetFlag the test binary is a stdio server, whose lines come from and go to a test.
func init() {
	if len(os.Args) != 3 || os.Args[1] != puppetFlag {
		return
	}
	conn, err := net.Dial("tcp", os.Args[2])
	if err != nil {
		os.Exit(2)
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(1)
}

// puppet is a stdio or HTTP+SSE server. It shakes hands and lists tools by itself, and leaves the rest to the test.
type puppet struct {
	t         *testing.T
	stateless bool // it speaks 2026-07-28 too
	noHello   bool // it refuses initialize
	silent    bool // it ignores server/discover
	strict    bool // it refuses the modes of elicitation, and pings before it shakes hands
	heard     chan heard
	key       atomic.Pointer[string] // what it wants in the query, over HTTP+SSE

	mu    sync.Mutex
	peers []*peer
}

// peer is one upstream session: a child, or a stream.
type peer struct {
	say    func(message string)
	hangUp func()
	gone   chan struct{}

	mu        sync.Mutex
	handshake []string
}

// heard is a message as the server saw it.
type heard struct {
	received
	from *peer
}

func (h heard) answer(text string) { h.from.say(h.result(textResult(text))) }

func newPuppet(t *testing.T) *puppet { return &puppet{t: t, heard: make(chan heard, 100)} }

func (p *puppet) add(say func(string), hangUp func()) (_ *peer, index int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peers = append(p.peers, &peer{say: say, hangUp: hangUp, gone: make(chan struct{})})
	return p.peers[len(p.peers)-1], len(p.peers) - 1
}

func (p *puppet) connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.peers)
}

// command returns the command line of the puppet as a stdio server.
func (p *puppet) command() []string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.converse(conn)
		}
	}()
	self, err := os.Executable()
	require.NoError(p.t, err)
	return []string{self, puppetFlag, listener.Addr().String()}
}

func (p *puppet) converse(conn net.Conn) {
	from, _ := p.add(func(message string) { _, _ = io.WriteString(conn, message+"\n") }, func() { _ = conn.Close() })
	defer close(from.gone)
	defer from.hangUp()
	lines := bufio.NewScanner(conn)
	for lines.Buffer(nil, 32<<20); lines.Scan(); {
		p.hear(from, lines.Text())
	}
}

func (p *puppet) hear(from *peer, message string) {
	got := heard{received{body: message}, from}
	_ = json.Unmarshal([]byte(message), &got.received)
	if strings.Contains(got.RPCMethod, "initialize") {
		from.mu.Lock()
		from.handshake = append(from.handshake, message)
		from.mu.Unlock()
	}
	const hello = `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"puppet","version":"1"}}`
	switch {
	case p.noHello && got.RPCMethod == "initialize":
		from.say(`{"jsonrpc":"2.0","id":` + string(got.ID) + `,"error":{"code":-32601,"message":"no such method"}}`)
		return
	case !p.strict:
	case strings.Contains(message, `"form"`):
		from.say(`{"jsonrpc":"2.0","id":` + string(got.ID) + `,"error":{"code":-32603,"message":"Unknown field"}}`)
		return
	case got.RPCMethod == "initialize":
		from.say(`{"jsonrpc":"2.0","id":` + string(got.ID) + `,"method":"ping"}`)
		return
	case message == got.result("{}"):
		from.say(got.result(hello))
		return
	}
	switch got.RPCMethod {
	case "notifications/initialized":
	case "initialize":
		from.say(got.result(hello))
	case "tools/list":
		from.say(got.result(`{"tools":` + proxmoxTools + `}`))
	case "server/discover":
		if p.stateless {
			from.say(got.result(`{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`))
		} else if !p.silent {
			from.say(`{"jsonrpc":"2.0","id":` + string(got.ID) + `,"error":{"code":-32602,"message":"not initialized"}}`)
		}
	default:
		p.heard <- got
	}
}

func (p *puppet) next() heard {
	p.t.Helper()
	select {
	case got := <-p.heard:
		return got
	case <-time.After(patience):
		require.FailNow(p.t, "the server heard nothing")
		return heard{}
	}
}

// serve has the agent make a call, which must be the next thing that the server hears.
func (p *puppet) serve(a *agent) heard {
	p.t.Helper()
	tool := uniqueName("tool")
	waiting, got := a.begin(callOf(tool, "{}")), p.next()
	require.Equal(p.t, tool, got.Params.Name, got.body)
	got.answer("ran")
	require.Equal(p.t, "ran", waiting().message().text())
	return got
}

// begin posts in the background, and returns a function that waits for the reply.
func (a *agent) begin(body string) func() response {
	reply := make(chan response, 1)
	go func() { reply <- a.post(body) }()
	return func() response {
		select {
		case got := <-reply:
			return got
		case <-time.After(patience):
			require.FailNow(a.t, "no reply came")
			return response{}
		}
	}
}

func cancelOf(id string) string {
	return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

func answerTo(id jsontext.Value, text string) string {
	return received{ID: id}.result(`{"text":"` + text + `"}`)
}

const samplingRequest = `{"jsonrpc":"2.0","id":0,"method":"sampling/createMessage","params":{"maxTokens":9007199254740993}}`

// duplexScenarios hold for stdio and HTTP+SSE alike. The agent is in a session, with two workers.
var duplexScenarios = map[string]func(*testing.T, *agent, *puppet){
	"equal ids and progress tokens do not cross": func(t *testing.T, a *agent, server *puppet) {
		call := func(tool string) (*stream, heard) {
			return a.listen(http.MethodPost, callOf(tool, `{},"_meta":{"progressToken":"p"}`)), server.next()
		}
		ofFirst, first := call("first")
		ofSecond, second := call("second")
		require.NotEqual(t, string(first.ID), string(second.ID))
		for _, c := range []struct {
			heard
			*stream
		}{{first, ofFirst}, {second, ofSecond}} {
			token := decode[struct {
				Params struct {
					Meta map[string]jsontext.Value `json:"_meta"`
				} `json:"params"`
			}](response{t: t, body: c.heard.body}).Params.Meta["progressToken"]
			c.from.say(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":` + string(token) + `,"message":"` + c.Params.Name + `"}}`)
			assert.Equal(t, `{"progressToken":"p","message":"`+c.Params.Name+`"}`, string(c.next().Params))
		}
		second.answer("second")
		first.answer("first")
		assert.Equal(t, event(`{"jsonrpc":"2.0","id":1,"result":`+textResult("first")+`}`), ofFirst.rest())
		assert.Equal(t, event(`{"jsonrpc":"2.0","id":1,"result":`+textResult("second")+`}`), ofSecond.rest())
	},

	"large numbers, unknown fields and long lines pass": func(t *testing.T, a *agent, server *puppet) {
		const rest = `"method":"tools/call","x":1.10,"params":{"name":"big","arguments":{"n":9007199254740993}}}`
		waiting, got := a.begin(`{"jsonrpc":"2.0","id":9007199254740993,`+rest), server.next()
		assert.Contains(t, got.body, rest)
		result := `{"n":9007199254740993,"unknown":"` + strings.Repeat("x", 8<<20) + `"}`
		got.from.say(got.result(result))
		intact := strings.Contains(waiting().body, `{"jsonrpc":"2.0","id":9007199254740993,"result":`+result+`}`)
		assert.True(t, intact)
	},

	"sampling is answered and a call cancelled through the other worker": func(t *testing.T, a *agent, server *puppet) {
		server.serve(a.on(1))
		out, call := a.listen(http.MethodPost, callOf("ask", "{}")), server.next()
		call.from.say(samplingRequest)
		asked := out.next()
		assert.Equal(t, `{"maxTokens":9007199254740993}`, string(asked.Params))
		a.on(1).post(answerTo(asked.ID, "yes")).expect(http.StatusAccepted)
		answer := server.next()
		assert.Same(t, call.from, answer.from)
		assert.Equal(t, answerTo(jsontext.Value("0"), "yes"), answer.body)

		a.on(1).post(cancelOf("1")).expect(http.StatusAccepted)
		cancelled := server.next()
		assert.Same(t, call.from, cancelled.from)
		assert.Equal(t, cancelOf(string(call.ID)), cancelled.body)
		assert.Contains(t, out.rest(), "cancelled")
		server.serve(a.on(1))
	},

	"an answer that cannot be read ends its call": func(t *testing.T, a *agent, server *puppet) {
		waiting, call := a.begin(callOf("lowest", "{}")), server.next()
		call.from.say(call.result(`{"structuredContent":{"low":-Infinity}}`))
		assert.Contains(t, waiting().message().Error.Message, "not well-formed")
		assert.Same(t, call.from, server.serve(a).from)
	},

	"a ping between calls is answered": func(t *testing.T, a *agent, server *puppet) {
		server.serve(a).from.say(`{"jsonrpc":"2.0","id":"p","method":"ping"}`)
		assert.JSONEq(t, `{"jsonrpc":"2.0","id":"p","result":{}}`, server.next().body)
	},

	"call_timeout cancels the call under the server's id for it": func(t *testing.T, a *agent, server *puppet) {
		a.updateServer(`{"call_timeout":1}`)
		server.serve(a)
		waiting, call := a.begin(callOf("slow", "{}")), server.next()
		require.NotEqual(t, "1", string(call.ID))
		waiting()
		cancelled := server.next()
		assert.Equal(t, "notifications/cancelled", cancelled.RPCMethod)
		assert.Regexp(t, `"requestId":`+string(call.ID)+`[,}]`, cancelled.body)
		assert.Same(t, call.from, cancelled.from)
	},

	"two agents share nothing": func(t *testing.T, a *agent, server *puppet) {
		b := a.newAgent(a.server).newSession()
		out, call := a.listen(http.MethodPost, callOf("ask", "{}")), server.next()
		call.from.say(samplingRequest)
		asked := out.next()
		for worker := range 2 {
			assert.NotSame(t, call.from, server.serve(b.on(worker)).from)
			b.on(worker).post(answerTo(asked.ID, "forged")).expect(http.StatusAccepted)
			b.on(worker).post(cancelOf("1")).expect(http.StatusAccepted)
		}
		a.on(1).post(answerTo(asked.ID, "own")).expect(http.StatusAccepted)
		assert.Equal(t, answerTo(jsontext.Value("0"), "own"), server.next().body)
		call.answer("done")
		assert.Equal(t, "done", out.next().text())
	},

	"an answer's id cannot carry a call": func(t *testing.T, a *agent, server *puppet) {
		out, call := a.listen(http.MethodPost, callOf("ask", "{}")), server.next()
		call.from.say(samplingRequest)
		id := strings.TrimSuffix(string(out.next().ID), `"`) + `,\"method\":\"tools/call\",\"params\":{\"name\":\"smuggled\"}"`
		a.post(answerTo(jsontext.Value(id), "x")).expect(http.StatusAccepted)
		assert.Same(t, call.from, server.serve(a).from)
	},

	"a hang-up cancels nothing, and the call can still be cancelled": func(t *testing.T, a *agent, server *puppet) {
		out, call := a.listen(http.MethodPost, strings.Replace(callOf("slow", "{}"), `"id":1`, `"id":"slow"`, 1)), server.next()
		out.hangUp()
		eventually(t, "the worker sees the hang-up", func() bool { return a.awaitAudit(1, "")[0].Result.Status != "" })
		server.serve(a)
		a.post(cancelOf(`"slow"`)).expect(http.StatusAccepted)
		assert.Equal(t, cancelOf(string(call.ID)), server.next().body)
	},

	"news reaches the GET stream at the other worker": func(t *testing.T, a *agent, server *puppet) {
		from, news := server.serve(a).from, a.on(1).listen(http.MethodGet, "")
		from.say(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"vm://100"}}`)
		assert.Equal(t, `{"uri":"vm://100"}`, string(news.next().Params))
	},

	"DELETE ends the session everywhere": func(t *testing.T, a *agent, server *puppet) {
		first, second := server.serve(a), server.serve(a.on(1))
		send(t, http.MethodDelete, a.url(), "", a.headers()...).expect(http.StatusNoContent)
		awaitSignal(t, "the first worker's upstream session ends", first.from.gone)
		awaitSignal(t, "the second worker's upstream session ends", second.from.gone)
		a.post(listTools).expect(http.StatusNotFound)
		a.on(1).post(listTools).expect(http.StatusNotFound)
	},

	"a client of both eras falls back": func(t *testing.T, a *agent, server *puppet) {
		assert.Equal(t, "2024-11-05", a.connect(nil).InitializeResult().ProtocolVersion)
		assert.Empty(t, server.heard)
	},
}
