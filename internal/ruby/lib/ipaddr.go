package lib

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby"
)

// The address families, as Linux numbers them.
const (
	afInet  = 2
	afInet6 = 10
)

var (
	ipAddrClass    = class("IPAddr", ruby.ObjectClass, ruby.Comparable)
	ipAddrError    = class("IPAddr::Error", ruby.ArgumentError)
	invalidAddress = class("IPAddr::InvalidAddressError", ipAddrError)
	invalidPrefix  = class("IPAddr::InvalidPrefixError", invalidAddress)
	familyError    = class("IPAddr::AddressFamilyError", ipAddrError)
)

func init() {
	ipAddrClass.Define(defineIPAddr, defineIPText, defineIPRanges)
	ruby.Export(ipAddrClass)
	ruby.Provide("ipaddr")
}

// An address is an IPAddr. It lives in the instance variables that Ruby's has, since plugins read them.
type address struct {
	n, mask *big.Int
	bits    int
}

func ones(bits int) *big.Int {
	n := new(big.Int).Lsh(big.NewInt(1), uint(bits))
	return n.Sub(n, big.NewInt(1))
}

func host(n *big.Int, bits int) address { return address{n, ones(bits), bits} }

func (a address) hostBits() *big.Int { return new(big.Int).Xor(a.mask, ones(a.bits)) }
func (a address) prefix() int        { return a.bits - a.hostBits().BitLen() }
func (a address) first() *big.Int    { return new(big.Int).And(a.n, a.mask) }
func (a address) last() *big.Int     { return new(big.Int).Or(a.n, a.hostBits()) }
func (a address) bytes() []byte      { return a.n.FillBytes(make([]byte, a.bits/8)) }
func (a address) HashKey() string    { return a.full() + "/" + a.mask.String() }

func (a address) ip() netip.Addr {
	ip, _ := netip.AddrFromSlice(a.bytes()) // the length is always right
	return ip
}

func (a address) full() string { return a.ip().StringExpanded() }

func (a address) String() string {
	if b := a.bytes(); a.bits == 128 && a.n.BitLen() > 16 && a.n.BitLen() <= 32 {
		return "::" + netip.AddrFrom4([4]byte(b[12:])).String()
	}
	return a.ip().String()
}

func (a address) store(in *interp, o *ruby.Object) value {
	if a.n.Sign() < 0 || a.n.BitLen() > a.bits {
		in.Raise(invalidAddress, "invalid address: %s", a.n)
	}
	o.Data = a
	in.SetIvar(o, "@addr", ruby.NewInteger(a.n))
	in.SetIvar(o, "@mask_addr", ruby.NewInteger(a.mask))
	in.SetIvar(o, "@family", map[int]ruby.Int{32: afInet, 128: afInet6}[a.bits])
	return o
}

// like makes an IPAddr of the receiver's class.
func (a address) like(c *call) value {
	return a.store(c.Interp, ruby.NewObject(ruby.ClassOf(c.Self), nil))
}

func parseHost(in *interp, s string) address {
	inner := s
	if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		inner = s[1 : len(s)-1]
	}
	plain, zone, zoned := strings.Cut(inner, "%")
	ip, err := netip.ParseAddr(plain)
	switch {
	case err != nil && strings.Contains(err.Error(), "leading zero"):
		in.Raise(invalidAddress, "zero-filled number in IPv4 address is ambiguous: %s", s)
	case err != nil || ip.Is4() && plain != s || zoned && zone == "":
		in.Raise(invalidAddress, "invalid address: %s", s)
	case zoned:
		in.Refuse("an IPAddr with a zone")
	}
	return host(new(big.Int).SetBytes(ip.AsSlice()), ip.BitLen())
}

// masked applies a prefix length or a netmask.
func (a address) masked(in *interp, spec string) address {
	if length, err := strconv.Atoi(spec); err == nil && spec[0] != '+' {
		if len(spec) > 1 && spec[0] == '0' {
			in.Raise(invalidPrefix, "leading zeros in prefix")
		}
		if length < 0 || length > a.bits {
			in.Raise(invalidPrefix, "invalid length")
		}
		a.mask = new(big.Int).Xor(ones(a.bits), ones(a.bits-length))
	} else {
		netmask := parseHost(in, spec)
		if netmask.bits != a.bits {
			in.Raise(invalidPrefix, "address family is not same")
		}
		a.mask = netmask.n
		if a.hostBits().Cmp(ones(a.hostBits().BitLen())) != 0 {
			in.Raise(invalidPrefix, "invalid mask %s", spec)
		}
	}
	a.n = a.first()
	return a
}

func parseAddress(in *interp, s string) address {
	name, spec, hasMask := strings.Cut(s, "/")
	if hasMask {
		return parseHost(in, name).masked(in, spec)
	}
	return parseHost(in, name)
}

// operand reads an IPAddr, a String or an Integer, which is taken to be of a's family.
func (a address) operand(in *interp, v value) address {
	if other, ok := dataOf[address](v); ok {
		return other
	}
	if s, ok := v.(*ruby.String); ok {
		return parseAddress(in, s.Text())
	}
	n := bigOf(toInteger(in, in.Send(v, "to_i")))
	if n.Sign() < 0 || n.BitLen() > a.bits {
		in.Raise(invalidAddress, "invalid address: %s", n)
	}
	return host(n, a.bits)
}

func defineAddress(t *table, names string, args int, f func(c *call, a address) value) {
	t.Def(names, args, args, func(c *call) value { return f(c, state[address](c)) })
}

func initializeIPAddr(c *call) value {
	family := intOr(c, 1, 0)
	bits := map[int]int{afInet: 32, afInet6: 128}[family]
	s, isText := orElse(c.Arg(0), str("")).(*ruby.String)
	var a address
	switch {
	case len(c.Args) == 0:
		a = host(new(big.Int), 128)
	case isText && c.Args[0] != nil:
		isDotted := family != 0 && c.Matches(compile(c.Interp, `\A\d+\.\d+\.\d+\.\d+(?:/|\z)`, 0), s)
		if family == afInet6 && isDotted {
			c.Raise(invalidAddress, "invalid address: %s", s.Text())
		}
		if family == afInet && !isDotted {
			c.Raise(familyError, "address family mismatch")
		}
		a = parseAddress(c.Interp, s.Text())
	case family == 0:
		c.Raise(familyError, "address family must be specified")
	case bits == 0:
		c.Raise(familyError, "unsupported address family: %d", family)
	default:
		a = address{bits: bits}.operand(c.Interp, c.Args[0])
	}
	return a.store(c.Interp, c.Self.(*ruby.Object))
}

func defineIPAddr(t *table) {
	t.Nest(ipAddrError, invalidAddress, invalidPrefix, familyError)
	t.Const("IN4MASK", ruby.NewInteger(ones(32)))
	t.Const("IN6MASK", ruby.NewInteger(ones(128)))
	t.Private("initialize", 0, 2, initializeIPAddr)
	spell := func(c *call) value {
		if n := len(c.Text(0)); n != 4 && n != 16 {
			c.Raise(familyError, "unsupported address family")
		}
		return str(host(new(big.Int).SetBytes([]byte(c.Text(0))), 8*len(c.Text(0))).full())
	}
	t.Static("ntop", 1, 1, spell)
	t.Static("new_ntoh", 1, 1, func(c *call) value { return c.Send(c.Self, "new", spell(c)) })
	defineAddress(t, "to_i", 0, func(_ *call, a address) value { return ruby.NewInteger(a.n) })
	defineAddress(t, "prefix", 0, func(_ *call, a address) value { return ruby.Int(a.prefix()) })
	defineAddress(t, "ipv4?", 0, func(_ *call, a address) value { return ruby.Bool(a.bits == 32) })
	defineAddress(t, "ipv6?", 0, func(_ *call, a address) value { return ruby.Bool(a.bits == 128) })
	defineAddress(t, "family", 0, func(c *call, _ address) value {
		family, _ := c.Ivar(c.Self, "@family")
		return family
	})
	defineAddress(t, "mask", 1, func(c *call, a address) value { return a.masked(c.Interp, c.ToS(c.Args[0])).like(c) })
	remask := func(c *call) value {
		return state[address](c).masked(c.Interp, c.ToS(c.Args[0])).store(c.Interp, c.Self.(*ruby.Object))
	}
	t.Def("prefix=", 1, 1, func(c *call) value {
		if !isInteger(c.Args[0]) {
			c.Raise(invalidPrefix, "prefix must be an integer")
		}
		return remask(c)
	})
	t.Private("mask!", 1, 1, remask)
	defineAddress(t, "& | << >>", 1, func(c *call, a address) value {
		if hasWord("<< >>", c.Name) && c.IsA(c.Args[0], ruby.NumericClass) && (!isInteger(c.Args[0]) || bigOf(c.Args[0]).Sign() < 0) {
			c.Refuse("IPAddr#%s with a number that is negative or not whole", c.Name)
		}
		if hasWord("<< >>", c.Name) && !isInteger(c.Args[0]) {
			c.Raise(ruby.TypeError, "%s can't be coerced into Integer", ruby.Describe(c.Args[0]))
		}
		a.n = bigOf(c.Send(ruby.NewInteger(a.n), c.Name, ruby.NewInteger(a.operand(c.Interp, c.Args[0]).n)))
		if c.Name == "<<" {
			a.n = new(big.Int).And(a.n, ones(a.bits))
		}
		return a.like(c)
	})
	defineAddress(t, "~", 0, func(c *call, a address) value {
		return address{new(big.Int).Xor(a.n, ones(a.bits)), a.mask, a.bits}.like(c)
	})
	defineAddress(t, "succ", 0, func(c *call, a address) value {
		return address{new(big.Int).Add(a.n, big.NewInt(1)), a.mask, a.bits}.like(c)
	})
	order := func(c *call, a address) value {
		var other address
		ordered := c.Rescue(func() { other = a.operand(c.Interp, c.Args[0]) }) == nil && other.bits == a.bits
		if !ordered {
			return nil
		}
		return ruby.Int(a.n.Cmp(other.n))
	}
	defineAddress(t, "<=>", 1, order)
	defineAddress(t, "==", 1, func(c *call, a address) value { return ruby.Bool(order(c, a) == ruby.Int(0)) })
}

func defineIPText(t *table) {
	defineAddress(t, "to_s", 0, func(_ *call, a address) value { return str(a.String()) })
	defineAddress(t, "to_string", 0, func(_ *call, a address) value { return str(a.full()) })
	defineAddress(t, "hton", 0, func(_ *call, a address) value { return Binary(string(a.bytes())) })
	defineAddress(t, "netmask", 0, func(_ *call, a address) value { return str(host(a.mask, a.bits).full()) })
	defineAddress(t, "inspect", 0, func(c *call, a address) value {
		version := map[int]int{32: 4, 128: 6}[a.bits]
		return str(fmt.Sprintf("#<%s: IPv%d:%s/%s>", ruby.ClassOf(c.Self).Name, version, a.full(), host(a.mask, a.bits).full()))
	})
	defineAddress(t, "ip6_arpa", 0, func(c *call, a address) value {
		if a.bits != 128 {
			c.Raise(invalidAddress, "not an IPv6 address: %s", a.n)
		}
		return c.SendBuiltIn(c.Self, "reverse")
	})
	defineAddress(t, "reverse", 0, func(_ *call, a address) value {
		labels, zone := strings.Split(a.full(), "."), ".in-addr.arpa"
		if a.bits == 128 {
			labels, zone = strings.Split(strings.ReplaceAll(a.full(), ":", ""), ""), ".ip6.arpa"
		}
		slices.Reverse(labels)
		return str(strings.Join(labels, ".") + zone)
	})
}

func defineIPRanges(t *table) {
	defineAddress(t, "include? ===", 1, func(c *call, a address) value {
		other := a.operand(c.Interp, c.Args[0])
		return ruby.Bool(other.bits == a.bits && a.first().Cmp(other.first()) <= 0 && a.last().Cmp(other.last()) >= 0)
	})
	defineAddress(t, "to_range", 0, func(c *call, a address) value {
		return &ruby.Range{Begin: host(a.first(), a.bits).like(c), End: host(a.last(), a.bits).like(c)}
	})
	defineAddress(t, "private?", 0, func(_ *call, a address) value { return ruby.Bool(a.ip().IsPrivate()) })
	defineAddress(t, "loopback?", 0, func(_ *call, a address) value { return ruby.Bool(a.ip().IsLoopback()) })
	defineAddress(t, "link_local?", 0, func(_ *call, a address) value { return ruby.Bool(a.ip().IsLinkLocalUnicast()) })
	defineAddress(t, "ipv4_mapped?", 0, func(_ *call, a address) value { return ruby.Bool(a.ip().Is4In6()) })
	defineAddress(t, "ipv4_mapped", 0, func(c *call, a address) value {
		if a.bits != 32 {
			c.Raise(invalidAddress, "not an IPv4 address: %s", a.n)
		}
		return parseHost(c.Interp, "::ffff:"+a.full()).masked(c.Interp, strconv.Itoa(96+a.prefix())).like(c)
	})
	defineAddress(t, "native", 0, func(c *call, a address) value {
		if a.bits == 128 && (a.ip().Is4In6() || a.n.BitLen() > 1 && a.n.BitLen() <= 32) {
			return host(new(big.Int).And(a.n, ones(32)), 32).like(c)
		}
		return c.Self
	})
}
