package facts

import (
	"path/filepath"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
)

// defineNative stands in for one of stdlib's fact files, if it is one that asks Puppet itself.
func (s *Set) defineNative(path string, order int) bool {
	if filepath.Base(filepath.Dir(filepath.Dir(filepath.Dir(path)))) != "stdlib" {
		return false
	}
	h := s.host
	add := func(name string, value func() pcore.Value) {
		s.define(name, &resolution{file: order, value: func() (pcore.Value, error) { return value(), nil }})
	}
	switch filepath.Base(path) {
	case "service_provider.rb":
		add("service_provider", func() pcore.Value { return text(h.serviceProvider()) })
	case "package_provider.rb":
		add("package_provider", func() pcore.Value { return text(h.packageProvider()) })
	case "root_home.rb":
		add("root_home", func() pcore.Value { return text(h.account("passwd", 0, "root")[5]) })
	case "pe_version.rb":
		add("is_pe", func() pcore.Value { return pcore.Boolean(false) })
	case "puppet_settings.rb", "puppet_vardir.rb":
		for _, name := range []string{"vardir", "environmentpath", "server"} {
			add("puppet_"+name, func() pcore.Value { return h.settings()[name] })
		}
	case "facter_dot_d.rb": // from before Facter read facts.d itself
	default:
		return false
	}
	return true
}

func (h *host) layout() settings.Layout { return settings.OfHost(h.Root, h.StateDir, h.uid) }

// settings gives Puppet's settings as a fact sees them.
func (h *host) settings() settings.Settings {
	certname := h.Certname
	if certname == "" {
		certname = strings.ToLower(h.hostname().fqdn)
	}
	all := settings.Defaults(h.layout(), certname, h.Environment)
	all["noop"], all["include_legacy_facts"] = pcore.Boolean(h.Noop), pcore.Boolean(h.Legacy)
	return all
}

// Layout says where the host that the facts describe has Puppet's folders.
func (s *Set) Layout() settings.Layout {
	if s.fixed == nil {
		return s.host.layout()
	}
	vardir, _ := s.fixed.Field("puppet_vardir")
	text, _ := vardir.(pcore.String)
	return settings.WithVardir(string(text))
}

func (h *host) serviceProvider() string {
	switch {
	case h.exists("/run/systemd/system"):
		return "systemd"
	case h.which("rc-service") != "":
		return "openrc"
	case h.which("update-rc.d") != "":
		return "debian"
	case h.which("chkconfig") != "":
		return "redhat"
	case h.exists("/etc/init.d"):
		return "init"
	}
	return "base"
}

func (h *host) packageProvider() string {
	switch family := h.distribution().family(); family {
	case "Debian":
		return "apt"
	case "RedHat":
		if h.which("dnf") != "" {
			return "dnf"
		}
		return "yum"
	case "Suse":
		return "zypper"
	case "Archlinux":
		return "pacman"
	case "Alpine":
		return "apk"
	case "Gentoo":
		return "portage"
	}
	return ""
}
