package facts

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// link is a network interface, or an alias of one such as eth0:1.
type link struct {
	name      string
	index     int // 0 for an alias
	mtu       int
	mac       string
	addresses []address
}

type address struct {
	netip.Prefix
	flags uint8
}

// kernelLinks asks the kernel for interfaces and addresses. A failure leaves the list short.
func kernelLinks() []link {
	interfaces, _ := net.Interfaces()
	links := make([]link, len(interfaces))
	byIndex := map[uint32]int{}
	for i, it := range interfaces {
		links[i] = link{name: it.Name, index: it.Index, mtu: it.MTU}
		if len(it.HardwareAddr) >= 6 {
			links[i].mac = it.HardwareAddr.String()
		}
		byIndex[uint32(it.Index)] = i
	}
	// The standard library drops an address's label and flags.
	table, _ := syscall.NetlinkRIB(unix.RTM_GETADDR, unix.AF_UNSPEC)
	messages, _ := syscall.ParseNetlinkMessage(table)
	for _, m := range messages {
		if m.Header.Type != unix.RTM_NEWADDR || len(m.Data) < unix.SizeofIfAddrmsg {
			continue
		}
		i, known := byIndex[binary.NativeEndian.Uint32(m.Data[4:])]
		ip, label := addressOf(&m)
		if !known || !ip.IsValid() {
			continue
		}
		if label != "" && label != links[i].name {
			i = slices.IndexFunc(links, func(l link) bool { return l.name == label })
			if i < 0 {
				i, links = len(links), append(links, link{name: label})
			}
		}
		links[i].addresses = append(links[i].addresses, address{netip.PrefixFrom(ip, int(m.Data[1])), m.Data[2]})
	}
	return links
}

func addressOf(m *syscall.NetlinkMessage) (ip netip.Addr, label string) {
	attributes, _ := syscall.ParseNetlinkRouteAttr(m)
	for _, a := range attributes {
		switch {
		case a.Attr.Type == unix.IFA_LABEL:
			label = unix.ByteSliceToString(a.Value)
		case a.Attr.Type == unix.IFA_LOCAL, a.Attr.Type == unix.IFA_ADDRESS && !ip.IsValid(): // the second may be the peer's
			ip, _ = netip.AddrFromSlice(a.Value)
		}
	}
	return ip, label
}
