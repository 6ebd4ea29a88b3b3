// Package hosts is the host type: a line of /etc/hosts.
package hosts

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the host type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"parsed"}, List: format.List, Listed: []string{format.Default}}
}

var format = &entries.Format{Default: "/etc/hosts", Mode: 0o600, Parse: entries.EachLine(parse), Render: render}

func declare(d *resource.Decl) resource.Resource {
	name := d.Name()
	if !validName(name) {
		d.Failf("name", "Invalid host name")
	}
	e := entries.New(format, d, name)
	if ip, ok := e.WantText("ip", ""); ok && !validAddress(ip) {
		d.Failf("ip", "Invalid IP address %q", ip)
	}
	if aliases := d.Strings("host_aliases"); aliases != nil {
		for _, alias := range aliases {
			if strings.ContainsAny(alias, entries.Spaces) {
				d.Failf("host_aliases", "Host aliases cannot include whitespace")
			} else if alias == "" {
				d.Failf("host_aliases", "Host aliases cannot be an empty string. Use an empty array to delete all host_aliases")
			}
			e.Forbid("host_aliases", alias, "#")
		}
		e.Wants = append(e.Wants, entries.Want{Name: "host_aliases", Value: pcore.Strings(aliases), Same: func(is pcore.Value) bool {
			list, _ := is.(pcore.Array)
			return pcore.Same(slices.DeleteFunc(slices.Clone(list), func(v pcore.Value) bool { return v == pcore.String("") }), pcore.Strings(aliases))
		}})
	}
	if comment, _ := e.WantText("comment", ""); strings.ContainsAny(comment, "\r\n") {
		d.Failf("comment", "Comment cannot include newline")
	}
	return e
}

func validName(name string) bool {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	for part := range strings.SplitSeq(strings.TrimRight(name, "."), ".") {
		if part == "" || part[0] == '-' || part[len(part)-1] == '-' || strings.Trim(part, word+"-") != "" {
			return false
		}
	}
	return true
}

func validAddress(ip string) bool {
	if strings.Contains(ip, ":") {
		_, err := netip.ParseAddr(ip)
		return err == nil && !strings.ContainsAny(ip, entries.Spaces)
	}
	octets := strings.Split(ip, ".") // netip would refuse a leading zero
	return len(octets) == 4 && !slices.ContainsFunc(octets, func(octet string) bool {
		_, err := strconv.ParseUint(octet, 10, 8)
		return err != nil || len(octet) > 3
	})
}

func parse(line string) (entries.Record, bool) {
	ip, rest := entries.CutField(line)
	name, rest := entries.CutField(rest)
	if len(ip) < 2 || name == "" || name[0] == '#' || name[0] == '+' ||
		!strings.Contains("0123456789abcdef:", ip[:1]) && !validAddress(ip) {
		return entries.Record{}, false
	}
	rest, comment, commented := strings.Cut(rest, "#")
	attrs := entries.Attrs{"ip": pcore.String(ip), "name": pcore.String(name), "comment": pcore.String(strings.TrimLeft(comment, entries.Spaces))}
	if aliases := entries.Fields(rest); len(aliases) > 0 {
		if !commented && strings.TrimRight(rest, entries.Spaces) != rest {
			aliases = append(aliases, "") // Puppet writes one trailing space back
		}
		attrs["host_aliases"] = pcore.Strings(aliases)
	}
	return entries.Record{Key: name, Attrs: attrs}, true
}

func render(r entries.Record) (string, error) {
	if r.Attrs["ip"] == nil {
		return "", errors.New("ip is a required attribute for hosts")
	}
	line := r.Attrs.Text("ip", "") + "\t" + r.Key
	if r.Attrs["host_aliases"] != nil {
		line += "\t" + r.Attrs.Text("host_aliases", " ")
	}
	if comment := r.Attrs.Text("comment", ""); comment != "" {
		line += "\t# " + comment
	}
	return line, nil
}
