package admit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	dialTimeout = time.Second
	// noRetries is how the library spells it. A retry after a lost reply would charge and record a call twice.
	noRetries = -1
)

// Connect returns a client for the Redis at rawURL, which connects on first
// use. The scheme redis or rediss may end in +sentinel or +cluster.
func Connect(rawURL string, log *slog.Logger) (redis.UniversalClient, error) {
	setLogger.Do(func() { redis.SetLogger(libraryLog{log}) })
	client, err := connect(rawURL)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err // the outer error quotes the URL, password and all
	}
	if err != nil {
		return nil, fmt.Errorf("read the Redis URL: %w", err)
	}
	return client, nil
}

func connect(rawURL string) (redis.UniversalClient, error) {
	address, err := url.Parse(rawURL)
	if err != nil {
		return nil, err
	}
	var topology string
	address.Scheme, topology, _ = strings.Cut(address.Scheme, "+")
	if strings.Contains(address.Host, ",") {
		return nil, errors.New("name one host, and each further one as ?addr=host:port")
	}
	switch topology {
	case "":
		return connectServer(address)
	case "sentinel":
		return connectSentinel(address)
	case "cluster":
		return connectCluster(address)
	}
	return nil, errors.New("the scheme may end only in +sentinel or +cluster")
}

func connectServer(address *url.URL) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(address.String())
	if err != nil {
		return nil, err
	}
	options.MaxRetries, options.ContextTimeoutEnabled = noRetries, true
	options.DialTimeout, options.DialerRetries = dialTimeout, 1
	return redis.NewClient(options), nil
}

// errReplicas refuses options that would read counts and records from a replica, which lags.
var errReplicas = errors.New("options that send commands to replicas are not supported")

func connectSentinel(address *url.URL) (redis.UniversalClient, error) {
	if address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), "26379")
	}
	options, err := redis.ParseFailoverURL(address.String())
	switch {
	case err != nil:
		return nil, err
	case options.MasterName == "":
		return nil, errors.New("add ?master_name= with the name under which Sentinel knows the master")
	case options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly:
		return nil, errReplicas
	}
	if options.TLSConfig != nil {
		options.TLSConfig.ServerName = "" // each node is checked against its own name
	}
	options.MaxRetries, options.ContextTimeoutEnabled = noRetries, true
	options.DialTimeout, options.DialerRetries = dialTimeout, 1
	return redis.NewFailoverClient(options), nil
}

func connectCluster(address *url.URL) (redis.UniversalClient, error) {
	options, err := redis.ParseClusterURL(address.String())
	switch {
	case err != nil:
		return nil, err
	case options.ReadOnly || options.RouteByLatency || options.RouteRandomly:
		return nil, errReplicas
	case strings.Trim(address.Path, "/0") != "":
		return nil, errors.New("a cluster has only database 0")
	}
	options.MaxRetries, options.ContextTimeoutEnabled = noRetries, true
	options.DialTimeout, options.DialerRetries = dialTimeout, 1
	options.ClusterStateReloadInterval = 2 * time.Second // a master that froze sends no redirect
	client := redis.NewClusterClient(options)
	client.OnNewNode(func(node *redis.Client) { node.AddHook(sendOnce{}) })
	return client, nil
}

// sendOnce keeps a cluster client from repeating a command whose reply was
// lost, which it does whatever MaxRetries says. Redirects are still followed.
// Pipelines are still repeated, so they may hold only what is safe to repeat.
type sendOnce struct{}

func (sendOnce) DialHook(next redis.DialHook) redis.DialHook { return next }

func (sendOnce) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	// A command that follows an ASK redirect travels in a pipeline behind ASKING.
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if len(cmds) == 2 && cmds[0].Name() == "asking" {
			return final(next(ctx, cmds))
		}
		return next(ctx, cmds)
	}
}

func (sendOnce) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return final(next(ctx, cmd)) }
}

// final hides the cause of a failure after which the command may have run, since the cause is what invites a retry.
func final(err error) error {
	_, answered := errors.AsType[redis.Error](err)
	if network, ok := errors.AsType[*net.OpError](err); err == nil || answered || ok && network.Op == "dial" {
		return err
	}
	return errors.New("no reply from Redis: " + err.Error())
}

// setLogger guards go-redis's one logger, which would write plain text among our JSON.
var setLogger sync.Once

type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
