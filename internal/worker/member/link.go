package member

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// Server is a member.
type Server struct {
	// Key changes whenever a session with it could not be carried on, as when it moves.
	Key     string
	Backend upstream.Backend
}

// Link is the Backend of one member for one of a client's messages. It takes that in the client's
// revision and without a session. Only a request opens one, and anything else is dropped if there is none.
type Link struct {
	Sessions *Sessions
	Client   Client
	Server   Server
	// Alias stands for the request's id and progress token in a session that is shared.
	Alias jsontext.Value
	// Schema returns the called tool's input schema. It is set if the client's Mcp-Param headers may be missing or wrong.
	Schema func(context.Context) wire.Object
	// AltersArguments means that the client's Mcp-Param headers mirror other arguments than the member gets.
	AltersArguments bool
	// OpensToListen lets a GET open the session too.
	OpensToListen bool
	// Streams counts a call that is held while it waits for input.
	Streams *quota.Counter

	sent atomic.Pointer[upstream.Cookies] // with the client's message
}

// session is a client's session with a member.
type session struct {
	Stateless bool             `json:"stateless,omitzero"`
	ID        string           `json:"id,omitempty"`
	Version   string           `json:"version"`
	Cookies   upstream.Cookies `json:"cookies,omitempty"`
}

func (l *Link) field() string { return l.Client.field(l.Server.Key) }

// Do sends a request once more only if the member has forgotten the session, and so did not run it.
func (l *Link) Do(ctx context.Context, req upstream.Request) (*http.Response, error) {
	msg := readMessage(req.Body)
	if req.Method == http.MethodGet {
		defer l.Sessions.publish(ctx, Note{Client: l.Client.Key, Attached: l.Server.Key})
	}
	for retried := false; ; retried = true {
		s, found, err := l.find(ctx, req.Credential, msg.isRequest() || l.OpensToListen && req.Method == http.MethodGet)
		switch {
		case err != nil:
			failure := *upstream.Explain(err)
			failure.NotSent, failure.Status = true, 0
			return nil, &failure
		case !found || s.Stateless && !msg.isRequest():
			return l.drop(ctx, req.Method), nil
		}
		resp, err := l.send(ctx, s, req, msg)
		if req.Method == http.MethodDelete {
			l.forget(ctx)
		}
		if err != nil {
			return nil, err
		}
		if req.Method == http.MethodDelete || !l.isForgotten(ctx, s, req.Credential, resp) {
			return l.receive(ctx, s, req.Method, msg, resp)
		}
		_ = resp.Body.Close()
		if l.forget(ctx); retried {
			return nil, &upstream.Error{Cause: "it forgets each session at once", NotSent: true}
		}
	}
}

func (l *Link) drop(ctx context.Context, method string) *http.Response {
	resp := &http.Response{StatusCode: http.StatusAccepted, Header: http.Header{}, Body: http.NoBody}
	switch method {
	case http.MethodGet:
		resp.StatusCode = http.StatusMethodNotAllowed
	case http.MethodDelete:
		l.forget(ctx)
	}
	return resp
}

func (l *Link) send(ctx context.Context, s session, req upstream.Request, msg message) (*http.Response, error) {
	req.Header = req.Header.Clone()
	if l.AltersArguments {
		maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, wire.HeaderParamPrefix) })
	}
	if msg.isRequest() || l.sent.Load() == nil { // not what Toolgate tells the member on the way
		l.sent.Store(&s.Cookies)
	}
	var err error
	if s.Stateless {
		req.Body, err = l.toStateless(ctx, msg, req.Header)
	} else if req.Body != nil {
		req.Body, err = l.toSession(msg, req.Header)
	}
	if err != nil {
		return nil, err
	}
	if l.mayAskForInput(s, msg) {
		if params := msg.Child("params"); params.Get("requestState").Kind() == '"' && string(params.Get("requestState")) != `""` {
			return l.retry(ctx, s, req, params)
		}
		return l.doHolding(ctx, s, req)
	}
	if !s.Stateless || l.Client.Shared {
		return s.do(ctx, l.Server.Backend, req)
	}
	// Such a member takes a closed connection for a cancellation, which the client may send to any worker.
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, l.Sessions.watch(l.Client, func(note Note) {
		if note.Cancelled == string(msg.Get("id")) {
			cancel()
		}
	}))
	return s.do(ctx, l.Server.Backend, req)
}

func (s session) do(ctx context.Context, backend upstream.Backend, req upstream.Request) (*http.Response, error) {
	if req.Header.Del(wire.HeaderSession); s.ID != "" {
		req.Header.Set(wire.HeaderSession, s.ID)
	}
	if s.Version != "" {
		req.Header.Set(wire.HeaderVersion, s.Version)
	}
	req.Cookies = s.Cookies
	return backend.Do(ctx, req)
}

// isForgotten takes a 404, or the 400 that many servers send in its place, for a lost session only if a ping meets the same.
// Either may also be the answer to a call that ran, or to a GET for which the server has no route.
func (l *Link) isForgotten(ctx context.Context, s session, secret credential.Credential, resp *http.Response) bool {
	refuses := func(status int) bool { return status == http.StatusNotFound || status == http.StatusBadRequest }
	if s.ID == "" || !refuses(resp.StatusCode) {
		return false
	}
	status, reply, err := s.exchange(ctx, l.Server.Backend, secret, wire.MethodPing, nil)
	return err == nil && refuses(status) && string(reply.Envelope.Child("error").Get("code")) != strconv.Itoa(wire.CodeMethodNotFound)
}

// receive keeps from the client a status that would make it doubt its own session or revision.
func (l *Link) receive(ctx context.Context, s session, method string, msg message, resp *http.Response) (*http.Response, error) {
	if now := s.Cookies.Update(resp); now != s.Cookies && s.Cookies != "" {
		s.Cookies = now
		l.Sessions.remember(l.field(), cached{session: s})
		_ = l.Sessions.table(l.Client.Org).Save(ctx, seal(l.Sessions, l.field(), s), recordLifetime, l.field()) // the older ones may do
	}
	if resp.StatusCode == http.StatusNotFound && !msg.isRequest() {
		_ = resp.Body.Close()
		return l.drop(ctx, method), nil
	}
	if resp.StatusCode/100 != 4 || !msg.isRequest() {
		return resp, nil
	}
	defer resp.Body.Close()
	body, err := wire.ReadBody(resp.Body, resp.ContentLength, maxHandshakeReply)
	if reply, parseErr := wire.ParseServerMessage(body); err != nil || parseErr != nil || reply.Envelope.Child("error").Get("code") == nil {
		return nil, &upstream.Error{Cause: fmt.Sprintf("it answered with HTTP %d", resp.StatusCode), Status: resp.StatusCode}
	}
	refused := *resp
	if refused.Body = io.NopCloser(bytes.NewReader(body)); !s.Stateless || !l.Client.Stateless {
		refused.StatusCode = http.StatusOK
	}
	return &refused, nil
}

func (l *Link) forget(ctx context.Context) {
	_ = l.Sessions.table(l.Client.Org).Delete(ctx, l.field()) // or the member's next refusal brings us here again
	l.Sessions.publish(ctx, Note{Client: l.Client.Key, Changed: l.field()})
}

// Cookies returns those that went with the client's message, for masking.
func (l *Link) Cookies() upstream.Cookies {
	if sent := l.sent.Load(); sent != nil {
		return *sent
	}
	return ""
}
