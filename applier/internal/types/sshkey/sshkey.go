// Package sshkey is the sshkey type: a host's public key in a known_hosts file.
package sshkey

import (
	"context"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the sshkey type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"parsed"}, List: list, Listed: []string{format.Default}, Title: identity}
}

var format = &entries.Format{Default: "/etc/ssh/ssh_known_hosts", Mode: 0o644, Parse: entries.EachLine(parse), Render: render}

// Algorithm gives OpenSSH's name for a kind of key, which Puppet may also know by a short one.
func Algorithm(name string) (full string, known bool) {
	switch name {
	case "dsa":
		return "ssh-dss", true
	case "rsa", "ed25519":
		return "ssh-" + name, true
	case "ecdsa-sk":
		return "sk-ecdsa-sha2-nistp256@openssh.com", true
	case "ed25519-sk":
		return "sk-ssh-ed25519@openssh.com", true
	case "ssh-dss", "ssh-ed25519", "ssh-rsa", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521",
		"sk-ecdsa-sha2-nistp256@openssh.com", "sk-ssh-ed25519@openssh.com":
		return name, true
	}
	return name, false
}

// InvalidAlgorithm is the complaint about an unknown kind of key, as a format for its name.
const InvalidAlgorithm = "Invalid value %q. Valid values are ssh-dss, ssh-ed25519, ssh-rsa, ecdsa-sha2-nistp256, ecdsa-sha2-nistp384, " +
	"ecdsa-sha2-nistp521, sk-ecdsa-sha2-nistp256@openssh.com, sk-ssh-ed25519@openssh.com, and their short forms such as rsa."

func algorithmOf(d *resource.Decl) (string, bool) {
	_, fromTitle, _ := strings.Cut(d.Title, "@")
	return Algorithm(d.StringOr("type", fromTitle))
}

func identity(d *resource.Decl) string {
	algorithm, _ := algorithmOf(d)
	return d.Name() + "@" + algorithm
}

func declare(d *resource.Decl) resource.Resource {
	if name := d.Name(); strings.ContainsAny(name, entries.Spaces) {
		d.Failf("name", "Resourcename cannot include whitespaces")
	} else if strings.Contains(name, ",") {
		d.Failf("name", "No comma in resourcename allowed. Other names belong in host_aliases")
	}
	algorithm, known := algorithmOf(d)
	if !known && algorithm != "" {
		d.Failf("type", InvalidAlgorithm, algorithm)
	}
	e := entries.New(format, d, identity(d))
	e.Base["type"] = pcore.String(algorithm)
	e.WantText("key", "")
	if aliases := d.Strings("host_aliases"); aliases != nil {
		for _, alias := range aliases {
			if strings.ContainsAny(alias, entries.Spaces) {
				d.Failf("host_aliases", "Aliases cannot include whitespace")
			} else if strings.Contains(alias, ",") {
				d.Failf("host_aliases", "Aliases must be provided as an array, not a comma-separated list")
			}
		}
		e.Wants = append(e.Wants, entries.Want{Name: "host_aliases", Value: pcore.Strings(aliases)})
	}
	return e
}

func parse(line string) (entries.Record, bool) {
	fields := entries.Fields(line)
	if len(fields) < 3 || fields[0][0] == ',' {
		return entries.Record{}, false
	}
	names := strings.Split(fields[0], ",")
	return entries.Record{Key: names[0] + "@" + fields[1], Attrs: entries.Attrs{
		"name": pcore.String(names[0]), "host_aliases": pcore.Strings(names[1:]),
		"type": pcore.String(fields[1]), "key": pcore.String(strings.Join(fields[2:], " ")),
	}}, true
}

func render(r entries.Record) (string, error) {
	names := append(r.Attrs.List("name"), r.Attrs.List("host_aliases")...)
	return strings.Join(names, ",") + " " + r.Attrs.Text("type", "") + " " + r.Attrs.Text("key", ""), r.Attrs.Require("name", "type", "key")
}

// list leaves out lines that no resource can stand for, such as those of certificate authorities.
func list(ctx context.Context, h *host.Host) ([]resource.Instance, error) {
	found, err := format.List(ctx, h)
	return slices.DeleteFunc(found, func(i resource.Instance) bool {
		_, algorithm, _ := strings.Cut(i.Title, "@")
		_, known := Algorithm(algorithm)
		return !known
	}), err
}
