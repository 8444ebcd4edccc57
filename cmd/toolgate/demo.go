package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/dev/demo"
	"github.com/toolgate/toolgate/proxy"
)

// addDemo serves each simulated server on a port of its own, as a real one
// would be, registers them, and returns what to tell the user.
func (s *service) addDemo(ctx context.Context, dataDir string) (string, error) {
	urls := map[string]string{}
	for slug, handler := range demo.Servers() {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }()
		s.onClose(func() { _ = server.Close() })
		urls[slug] = "http://" + listener.Addr().String() + "/mcp"
	}

	operator := plane.New(s.controlConfig(controlSettings{Signup: "open"}))
	access, err := demo.Seed(ctx, operator, dataDir, urls)
	if err != nil {
		return "", err
	}
	go demo.SendTraffic(ctx, "http://"+s.listener.Addr().String()+proxy.PathPrefix+access.Org, access.TrafficKey)
	password := access.Password
	if access.PasswordChanged {
		password = fmt.Sprintf("the one that you set. For a new one, run: toolgate reset-password %s --data '%s'", demo.Email, strings.ReplaceAll(dataDir, "'", `'\''`))
	}
	return fmt.Sprintf(`The demo protects three simulated servers, and two calls are waiting for your approval. Log in with:

  Email     %s
  Password  %s

One URL serves the tools of all three, to a client that sends the key below:

  %s

Paste this to see a call refused:

  curl %s \
    -H 'Authorization: Bearer %s' \
    -H 'Content-Type: application/json' \
    -d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pve_delete_vm","arguments":{"node":"pve1","vmid":100}}}'
`, demo.Email, password, access.OneURL, access.ProxyURL, access.Key), nil
}
