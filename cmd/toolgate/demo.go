package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/dev/demo"
	"github.com/toolgate/toolgate/proxy"
)

// addDemo serves the simulated server on a port of its own, as a real one
// would be, registers it, and returns what to tell the user.
func (s *service) addDemo(ctx context.Context, dataDir string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	proxmox := &http.Server{Handler: demo.NewProxmox(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = proxmox.Serve(listener) }()
	s.onClose(func() { _ = proxmox.Close() })

	operator := plane.New(s.controlConfig(controlSettings{Signup: "open"}))
	access, err := demo.Seed(ctx, operator, dataDir, "http://"+listener.Addr().String()+"/mcp")
	if err != nil {
		return "", err
	}
	go demo.SendTraffic(ctx, "http://"+s.listener.Addr().String()+proxy.PathPrefix+access.Org+"/"+demo.ServerSlug, access.TrafficKey)
	return fmt.Sprintf(`The demo protects a simulated Proxmox server, and a call is waiting for your approval. Log in with:

  Email     %s
  Password  %s

Paste this to see a call refused:

  curl %s \
    -H 'Authorization: Bearer %s' \
    -H 'Content-Type: application/json' \
    -d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pve_delete_vm","arguments":{"node":"pve1","vmid":100}}}'
`, demo.Email, access.Password, access.ProxyURL, access.Key), nil
}
