package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/memberlist"
)

// DefaultPort is the mesh's one port, for both TCP and UDP.
const DefaultPort = 7946

// Transport is memberlist's, with a dial that can be cancelled.
type Transport interface {
	WriteTo(packet []byte, address string) (time.Time, error)
	PacketCh() <-chan *memberlist.Packet
	Dial(ctx context.Context, address string) (net.Conn, error)
	StreamCh() <-chan net.Conn
	Shutdown() error
}

// adapter gives every outgoing stream a deadline, which memberlist does not, and ends them all when the link closes.
type adapter struct {
	Transport
	link *Link
}

func (a adapter) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return a.link.address.Addr().AsSlice(), int(a.link.address.Port()), nil
}

func (a adapter) WriteToAddress(packet []byte, to memberlist.Address) (time.Time, error) {
	return a.WriteTo(packet, to.Addr)
}

func (a adapter) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	return a.DialTimeout(to.Addr, timeout)
}

func (a adapter) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(a.link.ctx, timeout)
	defer cancel()
	conn, err := a.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Now().Add(streamTimeout))
	return stream{conn, context.AfterFunc(a.link.ctx, func() { _ = conn.Close() })}, nil
}

type stream struct {
	net.Conn
	release func() bool
}

func (s stream) Close() error {
	s.release()
	return s.Conn.Close()
}

type sockets struct{ *memberlist.NetTransport }

func (sockets) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Listen binds the mesh's port, and returns which that is.
func Listen(bind netip.AddrPort) (_ Transport, port uint16, err error) {
	config := &memberlist.NetTransportConfig{BindAddrs: []string{bind.Addr().String()}, BindPort: int(bind.Port()), Logger: log.New(io.Discard, "", 0)}
	for range 10 { // a free TCP port may be taken for UDP
		var t *memberlist.NetTransport
		t, err = memberlist.NewNetTransport(config)
		if err == nil {
			return sockets{t}, uint16(t.GetAutoBindPort()), nil
		}
		if bind.Port() != 0 {
			break
		}
	}
	return nil, 0, err
}

// Endpoint is an address as the config gives it.
type Endpoint struct {
	Host string
	Port uint16
}

// ParseEndpoint reads "host", "host:port" or ":port".
func ParseEndpoint(text string, defaultPort uint16) (Endpoint, error) {
	text = strings.TrimSpace(text)
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return Endpoint{ip.String(), defaultPort}, nil
	}
	host, port := text, strconv.Itoa(int(defaultPort))
	var err error
	if strings.Contains(text, ":") {
		host, port, err = net.SplitHostPort(text)
	}
	number, bad := strconv.ParseUint(port, 10, 16)
	if err != nil || bad != nil || strings.ContainsAny(host, " /,") {
		return Endpoint{}, fmt.Errorf("%q is not an address such as 192.0.2.11:%d", text, DefaultPort)
	}
	return Endpoint{host, uint16(number)}, nil
}

// Resolve looks the host up. IPv4 addresses come first; no host means every interface.
func (e Endpoint) Resolve(ctx context.Context) (addresses []netip.AddrPort, err error) {
	if e.Host == "" {
		return []netip.AddrPort{netip.AddrPortFrom(netip.IPv4Unspecified(), e.Port)}, nil
	}
	if ip, err := netip.ParseAddr(e.Host); err == nil {
		return []netip.AddrPort{netip.AddrPortFrom(ip.Unmap(), e.Port)}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", e.Host)
	for _, v4 := range []bool{true, false} {
		for _, ip := range ips {
			if ip.Unmap().Is4() == v4 {
				addresses = append(addresses, netip.AddrPortFrom(ip.Unmap(), e.Port))
			}
		}
	}
	if err == nil && len(addresses) == 0 {
		err = errors.New("no address for " + e.Host)
	}
	return addresses, err
}

// Outward guesses the address at which peers reach a host that listens on every interface: the
// one that it would send from to a seed, else that of the default route's interface, else any.
func Outward(seeds []netip.AddrPort) netip.Addr {
	for _, seed := range seeds {
		if !seed.Addr().IsGlobalUnicast() {
			continue
		}
		// Connecting a UDP socket only consults the routing table.
		if conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(seed)); err == nil {
			local, _ := netip.ParseAddrPort(conn.LocalAddr().String())
			_ = conn.Close()
			return local.Addr().Unmap()
		}
	}
	best, bestScore := netip.AddrFrom4([4]byte{127, 0, 0, 1}), 0
	interfaces, _ := net.Interfaces()
	routed := defaultInterface()
	for _, nic := range interfaces {
		addresses, _ := nic.Addrs()
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if err != nil || nic.Flags&net.FlagUp == 0 || !prefix.Addr().IsGlobalUnicast() {
				continue
			}
			score := 1
			if prefix.Addr().Is4() {
				score += 2
			}
			if nic.Name == routed {
				score++
			}
			if score > bestScore {
				best, bestScore = prefix.Addr(), score
			}
		}
	}
	return best
}

func defaultInterface() string {
	table, _ := os.ReadFile("/proc/net/route")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[1] == "00000000" {
			return fields[0]
		}
	}
	return ""
}
