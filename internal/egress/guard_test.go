package egress

import (
	"errors"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The table is checked as a pure function: nothing here is ever dialled.
func TestAddressTable(t *testing.T) {
	for _, test := range []struct {
		allow, kind string
		addrs       []string
	}{
		{"", "", []string{"1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:1.1.1.1", "64:ff9b::101:101"}},
		{"", "loopback", []string{"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"}},
		{"", "private", []string{"10.0.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "fd12::1"}},
		{"", "link-local", []string{"169.254.1.1", "fe80::1", "fe80::1%eth0"}},
		{"", "reserved", []string{"0.0.0.0", "::", "::7f00:1", "224.0.0.1", "255.255.255.255", "ff02::1", "2001::1", "64:ff9b:1::1", "fec0::1"}},
		{LocalNetworks, "", []string{"127.0.0.1", "::1", "::ffff:10.0.0.1", "192.168.1.1", "fd12::1"}},
		{LocalNetworks, "link-local", []string{"169.254.1.1"}},
		{"0.0.0.0/0, ::/0", "cloud metadata", []string{"169.254.169.254", "::ffff:169.254.169.254", "fd00:ec2::254"}},
		{"100.100.100.200", "", []string{"100.100.100.200"}},
		{"10.1.0.0/16", "private", []string{"10.2.0.1"}},
	} {
		guard, err := NewGuard(test.allow)
		require.NoError(t, err)
		for _, addr := range test.addrs {
			kind := ""
			if blocked, ok := errors.AsType[*BlockedError](guard.check(netip.MustParseAddr(addr))); ok {
				kind = blocked.Kind
			}
			assert.Equal(t, test.kind, kind, "%s with %q allowed", addr, test.allow)
		}
	}
}

func TestDialChecksTheResolvedAddress(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	closed, err := NewGuard("")
	require.NoError(t, err)
	_, err = closed.DialContext(t.Context(), "tcp4", "localhost:"+port)
	require.ErrorContains(t, err, "127.0.0.1/32 to TOOLGATE_ALLOW_NETWORKS")
	require.ErrorContains(t, closed.CheckURL(t.Context(), "http://localhost:"+port), "loopback")

	open, err := NewGuard("127.0.0.0/8")
	require.NoError(t, err)
	conn, err := open.DialContext(t.Context(), "tcp4", "localhost:"+port)
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	require.NoError(t, open.CheckURL(t.Context(), "http://localhost:"+port))
}

func TestAMalformedNetworkIsNamed(t *testing.T) {
	_, err := NewGuard("10.0.0.0/8,lan")
	assert.ErrorContains(t, err, `"lan"`)
}
