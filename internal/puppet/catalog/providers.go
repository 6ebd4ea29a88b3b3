package catalog

import "strings"

// PuppetProviders lists the providers that Puppet itself has for a core type, whether or not pullet has them.
func (s *Schema) PuppetProviders() []string { return strings.Fields(puppetProviders(s.Name)) }

func puppetProviders(typ string) string {
	switch typ {
	case "package":
		return "aix appdmg apple apt aptitude aptrpm blastwave dnf dnfmodule dpkg fink freebsd gem hpux macports nim openbsd opkg " +
			"pacman pip pip2 pip3 pkg pkgdmg pkgin pkgng pkgutil portage ports portupgrade puppet_gem puppetserver_gem rpm rug " +
			"sun sunfreeware tdnf up2date urpmi windows xbps yum zypper"
	case "service":
		return "base bsd daemontools debian freebsd gentoo init launchd openbsd openrc openwrt rcng redhat runit service smf src systemd upstart windows"
	case "user":
		return "aix directoryservice hpux ldap openbsd pw user_role_add useradd windows_adsi"
	case "group":
		return "aix directoryservice groupadd ldap pw windows_adsi"
	case "exec":
		return "posix shell windows"
	case "file":
		return "posix windows"
	}
	return ""
}
