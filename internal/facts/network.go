package facts

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/pcore"
)

type hostname struct{ host, domain, fqdn string }

func (h *host) findHostname() hostname {
	host, domain, _ := strings.Cut(h.uname().node, ".")
	fqdn := ""
	if domain == "" && host != "" {
		if canonical := h.canonicalName(host); canonical != host {
			fqdn = canonical
		}
		if rest, ok := strings.CutPrefix(fqdn, host+"."); ok {
			domain = rest
		}
	}
	if domain == "" {
		domain = h.resolverDomain()
	}
	return hostname{host, domain, cmp.Or(fqdn, strings.TrimSuffix(host+"."+domain, "."))}
}

// canonicalName is what getaddrinfo calls the host: its first name in /etc/hosts, or else what DNS says.
func (h *host) canonicalName(host string) string {
	for line := range strings.Lines(h.read("/etc/hosts")) {
		line, _, _ = strings.Cut(line, "#")
		if f := strings.Fields(line); len(f) > 1 && slices.ContainsFunc(f[1:], func(name string) bool { return strings.EqualFold(name, host) }) {
			return f[1]
		}
	}
	if h.Root != "" || h.resolverDomain() == "" { // with no domain to search, DNS cannot qualify the name
		return host
	}
	ctx, cancel := context.WithTimeout(h.Context, 10*time.Second)
	defer cancel()
	name, err := net.DefaultResolver.LookupCNAME(ctx, host)
	if err != nil {
		return host
	}
	return strings.TrimSuffix(name, ".")
}

func (h *host) resolverDomain() string {
	config := h.read("/etc/resolv.conf")
	for _, keyword := range []string{"domain", "search"} {
		for line := range strings.Lines(config) {
			if domain := word(line, 1); word(line, 0) == keyword && domain != "" && domain[0] != '.' {
				return domain
			}
		}
	}
	return ""
}

func (h *host) networking() pcore.Value {
	links := h.links()
	interfaces := make([]field, len(links))
	for i, l := range links {
		interfaces[i] = field{l.name, h.describeLink(l)}
	}
	all, primary, name := hashOf(interfaces), h.primaryLink(links), h.hostname()
	main := func(key string) field { return field{key, descend(all, []string{primary, key})} }
	return record(
		main("dhcp"), field{"domain", text(name.domain)}, field{"fqdn", text(name.fqdn)}, field{"hostname", text(name.host)},
		field{"interfaces", all}, main("ip"), main("ip6"), main("mac"), main("mtu"), main("netmask"), main("netmask6"),
		main("network"), main("network6"), field{"primary", text(primary)}, main("scope6"),
	)
}

// primaryLink names the interface of the default route, or else the first with a usable address.
func (h *host) primaryLink(links []link) string {
	for line := range strings.Lines(h.read("/proc/net/route")) {
		if f := strings.Fields(line); len(f) > 7 && f[1] == "00000000" && f[7] == "00000000" && f[0] != "*" {
			return f[0]
		}
	}
	for _, l := range links {
		if slices.ContainsFunc(l.addresses, address.usable) {
			return l.name
		}
	}
	return ""
}

func (a address) usable() bool {
	ip := a.Addr()
	return !ip.IsLoopback() && !ip.IsLinkLocalUnicast() && (ip.Is4() || !ip.IsPrivate())
}

func (a address) netmask() pcore.Value {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(a.Bits(), a.Addr().BitLen()))
	return text(mask.String())
}

func (a address) network() pcore.Value { return text(a.Masked().Addr().String()) }

func (a address) scope() pcore.Value {
	switch ip := a.Addr(); {
	case ip.Is4():
		return nil
	case ip.IsLinkLocalUnicast():
		return text("link")
	case ip.IsLoopback():
		return text("host")
	case netip.MustParsePrefix("fec0::/10").Contains(ip):
		return text("site")
	}
	return text("global")
}

func (a address) binding() pcore.Value {
	fields := []field{{"address", text(a.Addr().String())}, {"netmask", a.netmask()}, {"network", a.network()}, {"scope6", a.scope()}}
	if a.Addr().Is6() {
		flags := pcore.Array{}
		for bit, name := range strings.Fields("temporary noad optimistic dadfailed homeaddress deprecated tentative permanent") {
			if a.flags&(1<<bit) != 0 {
				flags = append(flags, pcore.String(name))
			}
		}
		fields = append(fields, field{"flags", flags})
	}
	return hashOf(fields)
}

func (h *host) describeLink(l link) pcore.Value {
	dir := "/sys/class/net/" + l.name
	fields := []field{{"mac", text(cmp.Or(h.line(dir+"/bonding_slave/perm_hwaddr"), l.mac))}}
	var chosen []field
	for _, suffix := range []string{"", "6"} {
		addresses := slices.DeleteFunc(slices.Clone(l.addresses), func(a address) bool { return a.Addr().Is6() != (suffix == "6") })
		if len(addresses) == 0 {
			continue
		}
		bindings := make(pcore.Array, len(addresses))
		for i, a := range addresses {
			bindings[i] = a.binding()
		}
		fields = append(fields, field{"bindings" + suffix, bindings})
		a := addresses[max(slices.IndexFunc(addresses, address.usable), 0)]
		chosen = append(chosen, field{"ip" + suffix, text(a.Addr().String())}, field{"netmask" + suffix, a.netmask()},
			field{"network" + suffix, a.network()}, field{"scope6", a.scope()})
	}
	if l.index > 0 {
		fields = append(fields, field{"mtu", pcore.Integer(l.mtu)}, field{"dhcp", text(h.dhcpServer(l))})
	}
	physical := h.exists(dir + "/device")
	fields = append(fields, field{"operational_state", text(h.line(dir + "/operstate"))}, field{"physical", pcore.Boolean(physical)})
	if physical {
		if speed, ok := wholeNumber(h.line(dir + "/speed")); ok {
			fields = append(fields, field{"speed", pcore.Integer(speed)})
		}
		fields = append(fields, field{"duplex", text(h.line(dir + "/duplex"))})
	}
	return hashOf(append(fields, chosen...))
}

// dhcpServer looks in the leases of networkd, dhclient, NetworkManager and dhcpcd.
func (h *host) dhcpServer(l link) string {
	if l.mac == "" {
		return ""
	}
	if server := pairs(h.read("/run/systemd/netif/leases/"+strconv.Itoa(l.index)), "=")["SERVER_ADDRESS"]; server != "" {
		return server
	}
	for _, dir := range []string{"/var/lib/dhclient/", "/var/lib/dhcp/", "/var/lib/dhcp3/", "/var/lib/NetworkManager/", "/var/db/"} {
		for _, name := range h.list(dir) {
			server := ""
			if strings.HasPrefix(name, "internal") && strings.HasSuffix(name, "-"+l.name+".lease") {
				server = pairs(h.read(dir+name), "=")["SERVER_ADDRESS"]
			} else if strings.Contains(name, "dhclient") && strings.Contains(name, ".lease") {
				if lease := h.read(dir + name); strings.Contains(lease, `interface "`+l.name+`"`) {
					_, after, _ := strings.Cut(lease, "dhcp-server-identifier ")
					server = leading(after, "0123456789.")
				}
			}
			if server != "" {
				return server
			}
		}
	}
	return dhcpcdServer(cmp.Or(h.read("/var/lib/dhcpcd/"+l.name+".lease"), h.read("/var/db/dhcpcd/"+l.name+".lease")))
}

// dhcpcdServer finds the server identifier in a lease, which is the server's DHCP message itself.
func dhcpcdServer(message string) string {
	const optionsStart, pad, serverIdentifier, end = 240, 0, 54, 255
	for i := optionsStart; i+6 <= len(message) && message[i] != end; i++ {
		switch message[i] {
		case serverIdentifier:
			return net.IP(message[i+2 : i+6]).String()
		case pad:
		default:
			i += 1 + int(message[i+1])
		}
	}
	return ""
}
