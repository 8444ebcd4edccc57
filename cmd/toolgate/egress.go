package main

import (
	"fmt"

	"golang.org/x/net/http/httpproxy"

	"github.com/toolgate/toolgate/internal/egress"
)

// newGuard returns the way out to servers, which heeds HTTPS_PROXY and NO_PROXY.
func newGuard(networks, proxyHosts string) (*egress.Guard, error) {
	guard, err := egress.NewGuard(networks)
	if err != nil {
		return nil, fmt.Errorf("TOOLGATE_ALLOW_NETWORKS: %w", err)
	}
	if err := guard.UseProxy(httpproxy.FromEnvironment(), proxyHosts); err != nil {
		return nil, fmt.Errorf("TOOLGATE_PROXY_HOSTS: %w", err)
	}
	return guard, nil
}
