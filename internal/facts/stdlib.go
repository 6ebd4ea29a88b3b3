package facts

import (
	"cmp"
	"path/filepath"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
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
			add("puppet_"+name, func() pcore.Value { return h.setting(name) })
		}
	case "facter_dot_d.rb": // from before Facter read facts.d itself
	default:
		return false
	}
	return true
}

// setting returns one of Puppet's settings, or nil if pullet has nothing like it. Where Puppet
// is or was installed its folders are kept, so that no file that a module puts there moves.
func (h *host) setting(name string) pcore.Value {
	vardir, confdir, codedir := cmp.Or(h.StateDir, "/var/lib/pullet"), "/etc/puppetlabs/puppet", "/etc/puppetlabs/code"
	ssldir, certname := confdir+"/ssl", func() string { return cmp.Or(h.Certname, strings.ToLower(h.hostname().fqdn)) }
	if h.uid == 0 && h.exists("/opt/puppetlabs/puppet/cache") {
		vardir = "/opt/puppetlabs/puppet/cache"
	} else if h.uid == 0 && h.exists("/var/cache/puppet") {
		vardir, confdir, codedir, ssldir = "/var/cache/puppet", "/etc/puppet", "/etc/puppet/code", "/var/lib/puppet/ssl"
	}
	switch name {
	case "vardir":
		return text(vardir)
	case "confdir":
		return text(confdir)
	case "codedir":
		return text(codedir)
	case "environmentpath":
		return text(codedir + "/environments")
	case "server":
		return text("puppet")
	case "environment":
		return text(cmp.Or(h.Environment, "production"))
	case "certname":
		return text(certname())
	case "config":
		return text(confdir + "/puppet.conf")
	case "ssldir":
		return text(ssldir)
	case "localcacert":
		return text(ssldir + "/certs/ca.pem")
	case "hostcert":
		return text(ssldir + "/certs/" + certname() + ".pem")
	case "hostpubkey":
		return text(ssldir + "/public_keys/" + certname() + ".pem")
	case "hostprivkey":
		return text(ssldir + "/private_keys/" + certname() + ".pem")
	case "noop":
		return pcore.Boolean(h.Noop)
	}
	return nil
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
