// Package egress is the one way out to an address that a tenant can name. It
// keeps tenants from reaching the operator's own network through Toolgate.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const lookupTimeout = 2 * time.Second

// BlockedError is a refusal to connect to a non-public address.
type BlockedError struct {
	Addr netip.Addr
	Kind string
}

func (e *BlockedError) Error() string {
	return fmt.Sprintf("%s is a %s address; the operator can allow it by adding %s to TOOLGATE_ALLOW_NETWORKS",
		e.Addr, e.Kind, netip.PrefixFrom(e.Addr, e.Addr.BitLen()))
}

// Guard connects to public addresses and to the networks that the operator allows.
type Guard struct {
	allowed []netip.Prefix
	proxy   *forwardProxy // nil if there is none
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// NewGuard allows the comma-separated CIDRs or single addresses in networks.
func NewGuard(networks string) (*Guard, error) {
	guard := &Guard{lookup: net.DefaultResolver.LookupNetIP}
	for _, network := range splitList(networks) {
		prefix, err := netip.ParsePrefix(network)
		if err != nil {
			addr, addrErr := netip.ParseAddr(network)
			if addrErr != nil {
				return nil, fmt.Errorf("%q is not a CIDR such as 10.0.0.0/8", network)
			}
			prefix = netip.PrefixFrom(addr, addr.BitLen())
		}
		guard.allowed = append(guard.allowed, prefix)
	}
	return guard, nil
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// DialContext checks the very address that it is about to connect to, so a
// name that resolves differently the second time gains nothing.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		addrPort, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.check(addrPort.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

// CheckURL gives an early answer when a URL is saved: an error if the host
// resolves only to blocked addresses. The defence is DialContext, so a host
// that does not resolve now passes.
func (g *Guard) CheckURL(ctx context.Context, rawURL string) error {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return fmt.Errorf("parse URL: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	_, err = g.allowedAddresses(ctx, parsed.Hostname())
	if blocked, ok := errors.AsType[*BlockedError](err); ok {
		return blocked
	}
	return nil
}

// allowedAddresses returns at least one address of host, or an error.
func (g *Guard) allowedAddresses(ctx context.Context, host string) (allowed []netip.Addr, _ error) {
	addrs, err := g.lookup(ctx, "ip", host)
	for _, addr := range addrs {
		if err = g.check(addr); err == nil {
			allowed = append(allowed, addr.Unmap())
		}
	}
	if len(allowed) == 0 {
		return nil, err
	}
	return allowed, nil
}
