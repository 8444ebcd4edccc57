package egress

import (
	"net/netip"
	"slices"
)

// LocalNetworks are the loopback and private ranges, in the form of the setting.
const LocalNetworks = "127.0.0.0/8,::1/128,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7"

type addressRange struct {
	prefix netip.Prefix
	kind   string
}

func ranges(kind string, cidrs ...string) []addressRange {
	table := make([]addressRange, len(cidrs))
	for i, cidr := range cidrs {
		table[i] = addressRange{netip.MustParsePrefix(cidr), kind}
	}
	return table
}

const cloudMetadata = "cloud metadata"

// nonPublic is searched in order.
var nonPublic = slices.Concat(
	ranges(cloudMetadata, "169.254.169.254/32", "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::254/128"),
	ranges("loopback", "127.0.0.0/8", "::1/128"),
	ranges("private", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"),
	ranges("link-local", "169.254.0.0/16", "fe80::/10"),
	ranges("reserved", "0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24",
		"203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32"),
	// All of IPv6 outside 2000::/3, the only part given out for global use.
	ranges("reserved", "::/3", "4000::/2", "8000::/1"),
)

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// destination returns the address that a packet to addr ends at: several IPv6
// ranges are only envelopes for an IPv4 address.
func destination(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	octets := addr.As16()
	switch {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(octets[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(octets[2:6]))
	}
	return addr
}

// check returns a *BlockedError unless addr is public or allowed.
func (g *Guard) check(addr netip.Addr) error {
	addr = destination(addr)
	i := slices.IndexFunc(nonPublic, func(r addressRange) bool { return r.prefix.Contains(addr) })
	if i < 0 {
		return nil
	}
	kind := nonPublic[i].kind
	for _, allowed := range g.allowed {
		// A wide range must not hand out the machine's cloud credentials by accident.
		if allowed.Contains(addr) && (kind != cloudMetadata || allowed.IsSingleIP()) {
			return nil
		}
	}
	return &BlockedError{Addr: addr, Kind: kind}
}
