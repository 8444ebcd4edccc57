package member

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	// openTimeout is as long as a scan gives a server that is slow to start.
	openTimeout       = 2 * time.Minute
	maxHandshakeReply = 1 << 20

	// OwnID starts the id of each request that Toolgate sends for itself.
	OwnID   = "toolgate-"
	ownInfo = `{"name":"toolgate","version":"1"}`
)

var (
	errRefused = &upstream.Error{Cause: "it refused to begin a session"}
	errNoRedis = &upstream.Error{Cause: "Toolgate cannot reach Redis, where it keeps its session with it"}
	errEnded   = &upstream.Error{Cause: "the session with the toolset has ended"}
)

// find returns the client's session with the member, and opens one if there is none and open is set.
func (l *Link) find(ctx context.Context, secret credential.Credential, open bool) (s session, found bool, err error) {
	if entry, ok := l.Sessions.recall(l.field()); ok {
		return entry.session, true, nil
	}
	if found, err = load(ctx, l.Sessions, l.Client.Org, l.field(), &s); err != nil {
		return s, false, errNoRedis
	}
	if !found && open {
		opened := l.Sessions.opening.DoChan(l.field(), func() (any, error) { return l.openOnce(context.WithoutCancel(ctx), secret) })
		select {
		case result := <-opened:
			s, _ = result.Val.(session)
			found, err = result.Err == nil, result.Err
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if found {
		l.Sessions.remember(l.field(), cached{session: s})
	}
	return s, found, err
}

// openOnce keeps the session of whichever worker stores one first.
func (l *Link) openOnce(ctx context.Context, secret credential.Credential) (session, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	s, err := l.open(ctx, secret)
	if err != nil {
		return s, err
	}
	added, err := l.Sessions.table(l.Client.Org).Add(ctx, seal(l.Sessions, l.field(), s), recordLifetime, l.field())
	if added && !l.Client.Shared {
		l.Sessions.cache.Remove(l.Client.Key)
		if _, err = l.Sessions.Find(ctx, l.Client.Org, l.Client.Key); errors.Is(err, ErrEnded) {
			l.forget(ctx)
			s.end(ctx, l.Server.Backend, secret)
			return s, errEnded
		}
		l.Sessions.announce(ctx, l.Client, l.Server.Key)
	}
	if added {
		return s, nil
	}
	s.end(ctx, l.Server.Backend, secret)
	var stored session
	switch found, loadErr := load(ctx, l.Sessions, l.Client.Org, l.field(), &stored); {
	case err != nil || loadErr != nil:
		return s, errNoRedis
	case !found:
		l.forget(ctx) // it was sealed under a key that is gone
		return s, errRefused
	}
	return stored, nil
}

// open tries the client's own kind of revision first, since more can be done where the two sides agree.
func (l *Link) open(ctx context.Context, secret credential.Credential) (session, error) {
	first, second := l.initialize, l.discover
	if l.Client.Stateless {
		first, second = second, first
	}
	s, err := first(ctx, secret)
	if errors.Is(err, errRefused) {
		return second(ctx, secret)
	}
	return s, err
}

func (l *Link) discover(ctx context.Context, secret credential.Credential) (session, error) {
	s := session{Stateless: true, Version: wire.StatelessVersion}
	result, err := s.call(ctx, l.Server.Backend, secret, wire.MethodDiscover, wire.Object{}.With("_meta", l.statelessMeta(nil).Bytes()))
	versions, _ := wire.ParseArray(result.Get("supportedVersions"))
	if err == nil && !slices.ContainsFunc(versions, func(v jsontext.Value) bool { return string(v) == string(wire.Quote(s.Version)) }) {
		err = errRefused
	}
	s.Cookies = "" // they would tie together requests that are meant to stand alone
	return s, err
}

// initialize passes on the client's own handshake, or else one that declares no capability.
func (l *Link) initialize(ctx context.Context, secret credential.Credential) (s session, _ error) {
	params, _ := wire.ParseObject(l.Client.Handshake)
	if params == nil {
		params = plainHandshake()
	}
	result, err := s.call(ctx, l.Server.Backend, secret, wire.MethodInitialize, params)
	if err != nil {
		return s, err
	}
	if s.Version, _ = result.Text("protocolVersion"); !wire.ValidName(s.Version) {
		return s, errRefused
	}
	if err := s.tell(ctx, l.Server.Backend, secret, http.MethodPost, wire.Request(nil, wire.MethodInitialized, nil)); err != nil {
		return s, err
	}
	if l.Client.LogLevel != "" && result.Child("capabilities").Get("logging") != nil {
		_, _ = s.call(ctx, l.Server.Backend, secret, wire.MethodSetLevel, wire.Object{}.With("level", wire.Quote(l.Client.LogLevel)))
	}
	return s, nil
}

// call sends a request of Toolgate's own. Its error is errRefused if the reply has no result.
func (s *session) call(ctx context.Context, backend upstream.Backend, secret credential.Credential, method string, params wire.Object) (wire.Object, error) {
	status, reply, err := s.exchange(ctx, backend, secret, method, params)
	if err == nil && (status != http.StatusOK || reply.Result == nil) {
		return nil, cmp.Or[error](ctx.Err(), errRefused)
	}
	return reply.Result, err
}

// exchange is call, whatever the member answers. The session takes the cookies of the reply, and the id that initialize gets.
func (s *session) exchange(ctx context.Context, backend upstream.Backend, secret credential.Credential, method string, params wire.Object) (status int, _ wire.ServerMessage, _ error) {
	header := http.Header{"User-Agent": {"toolgate"}}
	if s.Stateless {
		header.Set(wire.HeaderMethod, method)
	}
	body := wire.Request(wire.Quote(OwnID+strings.ReplaceAll(method, "/", "-")), method, params)
	resp, err := s.do(ctx, backend, upstream.Request{Method: http.MethodPost, Header: header, Body: body, Credential: secret})
	if err != nil {
		return 0, wire.ServerMessage{}, err
	}
	defer resp.Body.Close()
	if s.Cookies = s.Cookies.Update(resp); method == wire.MethodInitialize {
		s.ID = resp.Header.Get(wire.HeaderSession)
	}
	return resp.StatusCode, s.await(ctx, backend, secret, resp), nil
}

// await returns the response in resp, which is zero if there is none.
func (s session) await(ctx context.Context, backend upstream.Backend, secret credential.Credential, resp *http.Response) wire.ServerMessage {
	body := io.LimitReader(resp.Body, maxHandshakeReply)
	if wire.MediaType(resp.Header) != wire.TypeStream {
		data, _ := wire.ReadMessage(body, resp.ContentLength)
		reply, _ := wire.ParseServerMessage(data)
		return reply
	}
	for events := wire.NewEventReader(body); ; {
		event, err := events.Next()
		if err != nil {
			return wire.ServerMessage{}
		}
		switch msg, _ := wire.ParseServerMessage(event.Data); {
		case !event.IsMessage():
		case msg.IsResponse():
			return msg
		case msg.ID() != nil:
			_ = s.tell(ctx, backend, secret, http.MethodPost, Decline(msg)) // it may be waiting for this
		}
	}
}

// Decline answers a member's request that no client can be asked.
func Decline(request wire.ServerMessage) []byte {
	if request.Method() == wire.MethodPing {
		return wire.Result(request.ID(), jsontext.Value("{}"))
	}
	declined := wire.Error{Code: wire.CodeMethodNotFound, Message: "The client cannot be asked this: it has no session, and can be asked only during a call, for the sampling or elicitation that it has declared."}
	return declined.Reply(request.ID())
}

func (s session) tell(ctx context.Context, backend upstream.Backend, secret credential.Credential, method string, body []byte) error {
	resp, err := s.do(ctx, backend, upstream.Request{Method: method, Header: http.Header{"User-Agent": {"toolgate"}}, Body: body, Credential: secret})
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (s session) end(ctx context.Context, backend upstream.Backend, secret credential.Credential) {
	if s.ID != "" {
		_ = s.tell(ctx, backend, secret, http.MethodDelete, nil) // or the member ends it in its own time
	}
}
