package lib

import (
	byteorder "encoding/binary"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

// Package net leaves out an address's label and peer and most flags, so this asks the kernel as getifaddrs does.

// An ifaddr is one entry of getifaddrs: an interface itself, or one of its addresses.
type ifaddr struct {
	name         string
	index, flags uint32
	family       int
	address      value // a String, or nil
	netmask      value
	peer         value // the broadcast address, or the other end
}

func (a ifaddr) row() value {
	return list(Binary(a.name), ruby.Int(a.index), ruby.Int(a.flags), ruby.Int(a.family), a.address, a.netmask, a.peer)
}

// askKernel yields the fixed part and the attributes of each answer to a request for links or addresses.
func askKernel(in *interp, request int, yield func(head []byte, attributes map[uint16][]byte)) {
	answer, err := syscall.NetlinkRIB(request, unix.AF_UNSPEC)
	RaiseErrno(in, err, " - getifaddrs")
	messages, err := syscall.ParseNetlinkMessage(answer)
	RaiseErrno(in, err, " - getifaddrs")
	for _, message := range messages {
		listed, err := syscall.ParseNetlinkRouteAttr(&message)
		if err != nil {
			continue // the message that ends the list
		}
		attributes := map[uint16][]byte{}
		for _, attribute := range listed {
			attributes[attribute.Attr.Type] = attribute.Value
		}
		yield(message.Data, attributes)
	}
}

func hardwareText(address []byte) value {
	return optional(net.HardwareAddr(address).String(), address != nil)
}

// addressText names the interface of an IPv6 address that means nothing without one.
func addressText(address []byte, zone string) value {
	ip, ok := netip.AddrFromSlice(address)
	if ip.IsLinkLocalUnicast() {
		ip = ip.WithZone(zone)
	}
	return optional(ip.String(), ok)
}

// addressOn reads an address of a link.
func addressOn(link ifaddr, head []byte, attributes map[uint16][]byte) ifaddr {
	own, peer := attributes[unix.IFA_LOCAL], attributes[unix.IFA_ADDRESS]
	if own == nil {
		own, peer = peer, nil
	}
	if broadcast := attributes[unix.IFA_BROADCAST]; broadcast != nil {
		peer = broadcast
	}
	entry := link
	if label := attributes[unix.IFA_LABEL]; label != nil {
		entry.name = unix.ByteSliceToString(label)
	}
	entry.family = int(head[0])
	entry.address = addressText(own, link.name)
	entry.netmask = addressText(net.CIDRMask(int(head[1]), 8*len(own)), "")
	entry.peer = addressText(peer, link.name)
	return entry
}

// interfaceRows lists the interfaces, and then their addresses.
func interfaceRows(c *call) value {
	c.Note(ruby.Network, "addresses")
	rows, links := list(), map[uint32]ifaddr{}
	askKernel(c.Interp, unix.RTM_GETLINK, func(head []byte, attributes map[uint16][]byte) {
		link := ifaddr{
			name:    unix.ByteSliceToString(attributes[unix.IFLA_IFNAME]),
			index:   byteorder.NativeEndian.Uint32(head[4:]),
			flags:   byteorder.NativeEndian.Uint32(head[8:]),
			family:  unix.AF_PACKET,
			address: hardwareText(attributes[unix.IFLA_ADDRESS]),
			peer:    hardwareText(attributes[unix.IFLA_BROADCAST]),
		}
		links[link.index] = link
		push(c.Interp, rows, link.row())
	})
	askKernel(c.Interp, unix.RTM_GETADDR, func(head []byte, attributes map[uint16][]byte) {
		link, found := links[byteorder.NativeEndian.Uint32(head[4:])]
		if isIP := head[0] == unix.AF_INET || head[0] == unix.AF_INET6; found && isIP {
			push(c.Interp, rows, addressOn(link, head, attributes).row())
		}
	})
	return rows
}
