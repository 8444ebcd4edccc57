// Package graceful stops an HTTP server without failing a request.
//
// http.Server.Shutdown closes idle connections, and drops a request that
// arrives on one at that moment. A balancer cannot tell that from a request
// which ran, so it may not repeat it. Behind a balancer, a Server therefore
// leaves it to the balancer to close every connection.
package graceful

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const pollInterval = 10 * time.Millisecond

// ErrCutOff means that requests were still in flight when the grace ran out.
var ErrCutOff = errors.New("requests still in flight were cut off")

// Server is an HTTP server that drains when it is stopped.
type Server struct {
	HTTP *http.Server
	// Delay is how long new connections are still taken, so that a balancer can
	// notice. Zero means that there is no balancer, and idle connections are closed at once.
	Delay time.Duration
	// Grace is how long requests in flight then have to finish.
	Grace time.Duration

	onShutdown []func()
	draining   atomic.Bool
	open       atomic.Int64
}

// Listen returns a listener that a Server can close without resetting a connection.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // such a socket takes no filter
	return config.Listen(ctx, "tcp", address)
}

// RegisterOnShutdown has end called once no new connection can arrive. It is
// for requests that have no end of their own. Call it before Run.
func (s *Server) RegisterOnShutdown(end func()) { s.onShutdown = append(s.onShutdown, end) }

// Draining reports whether the server has been told to stop.
func (s *Server) Draining() bool { return s.draining.Load() }

// Run serves until ctx ends, and then drains.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	s.watchConnections()
	stopped := make(chan error, 1)
	go func() { stopped <- s.HTTP.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}

	s.draining.Store(true)
	time.Sleep(s.Delay)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Grace)
	defer cancel()
	if s.Delay > 0 {
		emptyBacklog(grace, listener)
	}
	_ = listener.Close()
	<-stopped //nolint:errcheck // it says that the listener is closed
	for _, end := range s.onShutdown {
		go end()
	}
	if s.Delay > 0 {
		await(grace, func() bool { return s.open.Load() == 0 })
	}
	if s.HTTP.Shutdown(grace) != nil {
		return errors.Join(ErrCutOff, s.HTTP.Close())
	}
	return nil
}

func (s *Server) watchConnections() {
	handler := s.HTTP.Handler
	s.HTTP.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if s.Draining() {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, req)
	})
	watch := s.HTTP.ConnState
	s.HTTP.ConnState = func(conn net.Conn, state http.ConnState) {
		if watch != nil {
			watch(conn, state)
		}
		switch state {
		case http.StateNew:
			s.open.Add(1)
		case http.StateClosed, http.StateHijacked:
			s.open.Add(-1)
		case http.StateActive, http.StateIdle:
		}
	}
}

func await(ctx context.Context, done func() bool) {
	for !done() && ctx.Err() == nil {
		time.Sleep(pollInterval)
	}
}
