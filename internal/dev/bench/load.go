package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	firstID      = 1_000_000_000 // every id is as long as this one, so a request keeps its length
	replyTimeout = 30 * time.Second
)

// route is one server, as one agent's session reaches it.
type route struct {
	Path, Key string
	session   string
	prefix    string // of its tools' names
}

func (r route) head(method string) string {
	return method + " " + r.Path + " HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer " + r.Key + "\r\nMcp-Session-Id: " + r.session +
		"\r\nMcp-Protocol-Version: 2025-11-25\r\nAccept: application/json, text/event-stream\r\n"
}

// call returns a whole request, but for the id and the brace that end it.
func (r route) call(tool string) []byte {
	body := `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"` + r.prefix + tool + `","arguments":{"node":"pve1","limit":20}},"id":`
	return fmt.Appendf(nil, "%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", r.head("POST"), len(body)+len(strconv.Itoa(firstID)+"}"), body)
}

// target is an address, and the calls that a load picks from.
type target struct {
	address string
	calls   [][]byte
	tools   int // how many of each server's are called
}

func (o *options) newTarget(address string, routes []route) target {
	t := target{address: address, tools: o.Tools}
	for _, route := range routes {
		t.calls = append(t.calls, route.call(toolNames[0]))
	}
	return t
}

// pick appends a call to a random tool of a random server.
//
//nolint:gosec // chance only spreads the load
func (t target) pick(call []byte) []byte {
	call = append(call, t.calls[rand.IntN(len(t.calls))]...)
	copy(call[bytes.LastIndex(call, []byte(toolPrefix)):], toolNames[rand.IntN(t.tools)])
	return call
}

// caller is one connection. It speaks HTTP itself, since net/http's client
// would take as much of the machine as what it measures.
type caller struct {
	net.Conn
	in      *bufio.Reader
	id      int64
	request []byte
}

func dial(ctx context.Context, address string) (*caller, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &caller{Conn: conn, in: bufio.NewReaderSize(conn, 2048), id: firstID}, conn.SetDeadline(time.Now().Add(replyTimeout))
}

// send returns the reply's body, which is good until the next send.
func (c *caller) send(call []byte) ([]byte, error) {
	c.id++
	c.request = append(strconv.AppendInt(append(c.request[:0], call...), c.id, 10), '}')
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	length, err := c.readHead()
	if err != nil {
		return nil, err
	}
	body, err := c.in.Peek(length)
	_, _ = c.in.Discard(len(body))
	return body, err
}

func (c *caller) readHead() (length int, _ error) {
	line, err := c.in.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 200")) {
		return 0, fmt.Errorf("the reply is %q", line)
	}
	for ; err == nil && len(line) > len("\r\n"); line, err = c.in.ReadSlice('\n') {
		if value, ok := bytes.CutPrefix(line, []byte("Content-Length:")); ok {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(value)))
		}
	}
	return length, err
}

// call fails unless the reply is the server's result for this very request.
func (c *caller) call(call []byte) error {
	body, err := c.send(call)
	if err == nil && (!bytes.Contains(body, []byte(resultText)) || !bytes.Contains(body, c.request[len(call):len(c.request)-1])) {
		return fmt.Errorf("the reply to call %d is not the server's result: %s", c.id, body)
	}
	return err
}

// load keeps connections calling for a while, and returns how long each call took.
func (t target) load(ctx context.Context, connections int, length time.Duration) ([]time.Duration, error) {
	times, end := make([][]time.Duration, connections), time.Now().Add(length)
	callers, ctx := errgroup.WithContext(ctx)
	for n := range connections {
		callers.Go(func() error {
			c, err := dial(ctx, t.address)
			if err != nil {
				return err
			}
			defer func() { _ = c.Close() }()
			_ = c.SetDeadline(end.Add(replyTimeout))
			var call []byte
			for began := time.Now(); began.Before(end) && ctx.Err() == nil; {
				call = t.pick(call[:0])
				if err := c.call(call); err != nil {
					return err
				}
				ended := time.Now()
				times[n], began = append(times[n], ended.Sub(began)), ended
			}
			return ctx.Err()
		})
	}
	err := callers.Wait()
	return slices.Concat(times...), err
}

// warm makes each call once, so that a worker has loaded every organisation.
func (t target) warm(ctx context.Context) error {
	c, err := dial(ctx, t.address)
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	for _, call := range t.calls {
		_ = c.SetDeadline(time.Now().Add(replyTimeout))
		if err := c.call(call); err != nil {
			return err
		}
	}
	return nil
}
