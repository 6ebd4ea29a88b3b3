package lib

import (
	"context"
	"errors"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

var (
	basicSocket     = class("BasicSocket", ioClass)
	ipSocket        = class("IPSocket", basicSocket)
	tcpSocket       = class("TCPSocket", ipSocket)
	udpSocket       = class("UDPSocket", ipSocket)
	unixSocket      = class("UNIXSocket", basicSocket)
	socketClass     = class("Socket", basicSocket)
	socketConstants = module("Socket::Constants")
	socketError     = class("SocketError", ruby.StandardError)
	resolutionError = class("Socket::ResolutionError", socketError)
)

func init() {
	basicSocket.Define(defineBasicSocket)
	ipSocket.Define(func(t *table) {
		t.Static("getaddress", 1, 1, func(c *call) value { return str(resolve(c.Interp, c.Text(0))[0].String()) })
		t.Def("addr", 0, 1, func(c *call) value { return addressList(connection(c).LocalAddr()) })
		t.Def("peeraddr", 0, 1, func(c *call) value { return addressList(connection(c).RemoteAddr()) })
	})
	tcpSocket.Define(defineOpening, func(t *table) {
		t.Private("initialize", 2, 3, func(c *call) value { return setState(c, connectTCP(c)) })
	})
	unixSocket.Define(defineOpening, func(t *table) {
		t.Private("initialize", 1, 1, func(c *call) value {
			conn, err := dial(c.Interp, "unix", fromWorkDir(c.Interp, pathArg(c, 0)), c.WaitLimit())
			RaiseErrno(c.Interp, err, " - connect(2) for "+pathArg(c, 0))
			return setState(c, socketStream(conn))
		})
	})
	udpSocket.Define(defineOpening, defineUDP)
	socketClass.Define(defineSocketConstants, defineSocket)
	socketConstants.Define(defineSocketConstants)
	ruby.ObjectClass.Define(func(t *table) { t.Autoload("Addrinfo", "addrinfo") })
	ruby.Export(basicSocket, ipSocket, tcpSocket, udpSocket, unixSocket, socketClass, socketError)
	ruby.Provide("socket")
}

func socketStream(conn net.Conn) *stream { return &stream{r: conn, w: conn, encoding: binary} }

func connection(c *call) net.Conn {
	conn, ok := opened(c).device().(net.Conn)
	if !ok {
		RaiseErrno(c.Interp, unix.ENOTCONN, "")
	}
	return conn
}

// dial connects through the System. At the limit, its error is ETIMEDOUT.
func dial(in *interp, network, address string, limit time.Duration) (net.Conn, error) {
	in.Note(ruby.Network, address)
	ctx, cancel := context.WithTimeout(in.Ctx(), limit)
	defer cancel()
	conn, err := in.System.Dial(ctx, network, address)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		awaitDeadline(in)
		err = unix.ETIMEDOUT
	}
	if err != nil {
		in.CheckStop()
	}
	return conn, err
}

// awaitDeadline lets the Context end, if its deadline has passed: a socket may have noticed that first.
func awaitDeadline(in *interp) {
	if deadline, ok := in.Ctx().Deadline(); ok && !time.Now().Before(deadline) {
		<-in.Ctx().Done()
	}
}

func resolver(in *interp) *net.Resolver { return &net.Resolver{PreferGo: true, Dial: in.System.Dial} }

// isShorthand reports whether Ruby or the C library may read a host as an address, as they do 127.1 and <any>.
func isShorthand(host string) bool {
	if host == "" || host[0] == '<' {
		return true
	}
	parts := strings.Split(host, ".")
	for i, part := range parts {
		number, err := strconv.ParseUint(part, 0, 32)
		fillsTheRest := i == len(parts)-1 && i < 3
		if err != nil || number > 255 && !fillsTheRest {
			return false
		}
	}
	return len(parts) <= 4
}

// resolve gives the addresses of a host, of which there is at least one.
func resolve(in *interp, host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	if isShorthand(host) {
		in.Refuse("the address %q", host)
	}
	in.Note(ruby.Network, host)
	ctx, cancel := context.WithTimeout(in.Ctx(), in.WaitLimit())
	defer cancel()
	addresses, err := resolver(in).LookupNetIP(ctx, "ip", host)
	in.CheckStop()
	if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
		in.Raise(resolutionError, "getaddrinfo: Temporary failure in name resolution")
	}
	if len(addresses) == 0 {
		in.Raise(resolutionError, "getaddrinfo: Name or service not known")
	}
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	return addresses
}

func portOf(in *interp, v value) uint16 {
	number, isNumber := v.(ruby.Int)
	isPort := isNumber && number >= 0 && number <= math.MaxUint16
	if !isPort && v != nil && !in.IsA(v, ruby.StringClass) {
		in.Refuse("%s as a port", in.Inspect(v))
	}
	port, err := net.LookupPort("tcp", in.ToS(v))
	if err != nil {
		in.Raise(resolutionError, "getaddrinfo: Servname not supported for ai_socktype")
	}
	return uint16(port)
}

// connectTo tries each address of a host in turn.
func connectTo(in *interp, network, host string, port uint16, limit time.Duration) (conn net.Conn, err error) {
	for _, address := range resolve(in, host) {
		conn, err = dial(in, network, netip.AddrPortFrom(address, port).String(), limit)
		if err == nil {
			break
		}
	}
	return conn, err
}

func connectTCP(c *call) *stream {
	timeout, limit := options(c, "connect_timeout resolv_timeout").Option("connect_timeout"), c.WaitLimit()
	if timeout != nil {
		limit = duration(c.Interp, timeout)
	}
	host, port := textOr(c, 0, "localhost"), portOf(c.Interp, c.Arg(1))
	conn, err := connectTo(c.Interp, "tcp", host, port, limit)
	if errors.Is(err, unix.ETIMEDOUT) && timeout != nil && c.Self != socketClass {
		c.Raise(ioTimeout, "Connect timed out!")
	}
	RaiseErrno(c.Interp, err, " - connect(2) for "+strconv.Quote(host)+" port "+strconv.Itoa(int(port)))
	return socketStream(conn)
}

func familyOf(address netip.Addr) (name string, number ruby.Int) {
	if address.Is4() {
		return "AF_INET", unix.AF_INET
	}
	return "AF_INET6", unix.AF_INET6
}

func addressList(address net.Addr) value {
	parsed, _ := netip.ParseAddrPort(address.String()) // the address of an IP socket always parses
	family, _ := familyOf(parsed.Addr())
	return list(str(family), ruby.Int(parsed.Port()), str(parsed.Addr().String()), str(parsed.Addr().String()))
}

func defineOpening(t *table) {
	t.Static("open", 0, many, func(c *call) value {
		unopened := *c
		unopened.Block = nil
		return closing(c, unopened.Forward(c.Self, "new", 0))
	})
}

func defineBasicSocket(t *table) {
	t.Def("send", 2, 2, func(c *call) value { return c.Send(c.Self, "write", c.Args[0]) })
	t.Def("recv", 1, 1, func(c *call) value {
		if c.Int(0) == 0 {
			c.Refuse("receiving no bytes")
		}
		if readable(c).need(c.Interp, 1) == 0 {
			return nil
		}
		return c.Forward(c.Self, "readpartial", 0)
	})
	t.Def("shutdown", 0, 1, func(c *call) value {
		RaiseErrno(c.Interp, opened(c).closeWrite(), "")
		return ruby.Int(0)
	})
}

func defineUDP(t *table) {
	t.Private("initialize", 0, 1, func(c *call) value { return setState(c, &stream{r: &memory{content: str("")}}) })
	connect := func(c *call, host, port value) {
		conn, err := connectTo(c.Interp, "udp", c.ToStr(host).Text(), portOf(c.Interp, port), c.WaitLimit())
		RaiseErrno(c.Interp, err, " - connect(2) for "+c.Inspect(host)+" port "+c.ToS(port))
		opened(c).close(c.Interp)
		setState(c, socketStream(conn))
	}
	t.Def("connect", 2, 2, func(c *call) value {
		connect(c, c.Args[0], c.Args[1])
		return ruby.Int(0)
	})
	t.Def("send", 2, 4, func(c *call) value {
		if len(c.Args) == 4 {
			connect(c, c.Args[2], c.Args[3])
		}
		return c.Send(c.Self, "write", c.Args[0])
	})
	t.Def("recvfrom", 1, 1, func(c *call) value {
		return list(c.Forward(c.Self, "recv", 0), addressList(connection(c).RemoteAddr()))
	})
}

func defineSocketConstants(t *table) {
	for names, number := range map[string]ruby.Int{
		"AF_UNSPEC PF_UNSPEC": unix.AF_UNSPEC, "AF_INET PF_INET": unix.AF_INET, "AF_INET6 PF_INET6": unix.AF_INET6, "AF_UNIX PF_UNIX": unix.AF_UNIX,
		"SOCK_STREAM": unix.SOCK_STREAM, "SOCK_DGRAM": unix.SOCK_DGRAM, "SOCK_RAW": unix.SOCK_RAW,
		"IPPROTO_TCP": unix.IPPROTO_TCP, "IPPROTO_UDP": unix.IPPROTO_UDP, "SHUT_WR": unix.SHUT_WR, "AF_PACKET PF_PACKET": unix.AF_PACKET,
		"IFF_UP": unix.IFF_UP, "IFF_BROADCAST": unix.IFF_BROADCAST, "IFF_LOOPBACK": unix.IFF_LOOPBACK, "IFF_POINTOPOINT": unix.IFF_POINTOPOINT,
		"IFF_RUNNING": unix.IFF_RUNNING, "IFF_NOARP": unix.IFF_NOARP, "IFF_PROMISC": unix.IFF_PROMISC, "IFF_MULTICAST": unix.IFF_MULTICAST,
		"IFF_MASTER": unix.IFF_MASTER, "IFF_SLAVE": unix.IFF_SLAVE,
	} {
		for name := range strings.FieldsSeq(names) {
			t.Const(name, number)
		}
	}
}

// socketFilter reads a family or a kind of socket, given as a number, a name or nil for any.
func socketFilter(in *interp, v value, prefix string) value {
	if _, isNumber := v.(ruby.Int); isNumber || v == nil {
		return orElse(v, ruby.Int(0))
	}
	name := prefix + strings.TrimPrefix(in.ToName(v), prefix)
	if !hasWord("AF_UNSPEC AF_INET AF_INET6 SOCK_STREAM SOCK_DGRAM SOCK_RAW", name) {
		in.Refuse("%s as a kind of socket", in.Inspect(v))
	}
	return in.Send(socketClass, "const_get", str(name))
}

func addressInfo(c *call) value {
	family, kind, found := socketFilter(c.Interp, c.Arg(2), "AF_"), socketFilter(c.Interp, c.Arg(3), "SOCK_"), list()
	port := ruby.Int(portOf(c.Interp, c.Args[1]))
	for _, address := range resolve(c.Interp, textOr(c, 0, "localhost")) {
		name, number := familyOf(address)
		for _, use := range [...][2]ruby.Int{{unix.SOCK_STREAM, unix.IPPROTO_TCP}, {unix.SOCK_DGRAM, unix.IPPROTO_UDP}, {unix.SOCK_RAW, 0}} {
			if (family == ruby.Int(0) || family == number) && (kind == ruby.Int(0) || kind == use[0]) {
				push(c.Interp, found, list(str(name), port, str(address.String()), str(address.String()), number, use[0], use[1]))
			}
		}
	}
	if len(found.Items) == 0 {
		c.Raise(resolutionError, "getaddrinfo: Address family for hostname not supported")
	}
	return found
}

func defineSocket(t *table) {
	t.Nest(socketConstants, resolutionError)
	t.Static("new", 0, many, func(c *call) value { return c.Refuse("the method Socket.new") })
	t.Static("tcp", 2, 3, func(c *call) value { return closing(c, ruby.NewObject(socketClass, connectTCP(c))) })
	t.Static("getaddrinfo", 2, 4, addressInfo)
	t.Static("gethostname", 0, 0, func(c *call) value {
		names := uname(c.Interp)
		return str(unix.ByteSliceToString(names.Nodename[:]))
	})
	t.Static("getservbyname", 1, 2, func(c *call) value {
		protocol := textOr(c, 1, "tcp")
		reach(c.Interp, ruby.FileContent, "/etc/services")
		port, err := net.LookupPort(protocol, c.Text(0))
		if err != nil {
			c.Raise(socketError, "no such service %s/%s", c.Text(0), protocol)
		}
		return ruby.Int(port)
	})
	t.Static("__interfaces__", 0, 0, interfaceRows)
	t.Announce("self.getifaddrs self.ip_address_list self.gethostbyname", "ifaddr")
	t.Autoload("Ifaddr", "ifaddr")
}
