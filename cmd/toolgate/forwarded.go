package main

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// behindProxies gives next the client's address in place of that of a trusted
// balancer. X-Forwarded-For is read from its end: the start is the client's own claim.
func behindProxies(trusted []netip.Prefix, next http.Handler) http.Handler {
	isTrusted := func(addr netip.Addr) bool {
		return slices.ContainsFunc(trusted, func(network netip.Prefix) bool { return network.Contains(addr.Unmap()) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		peer, _ := netip.ParseAddrPort(req.RemoteAddr)
		client := peer.Addr()
		for _, hop := range slices.Backward(strings.Split(strings.Join(req.Header["X-Forwarded-For"], ","), ",")) {
			addr, err := netip.ParseAddr(strings.TrimSpace(hop))
			if err != nil || !isTrusted(client) {
				break
			}
			client = addr
		}
		forwarded := req.WithContext(req.Context())
		forwarded.RemoteAddr = netip.AddrPortFrom(client, peer.Port()).String()
		next.ServeHTTP(w, forwarded)
	})
}
