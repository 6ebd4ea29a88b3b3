package catalog

import "slices"

// systemTypes names the types that systemSchema builds.
var systemTypes = []string{
	"alternatives", "apt_key", "archive", "augeas", "cron", "file_line", "group", "host", "ini_setting", "ini_subsetting",
	"k5login", "mailalias", "mount", "package", "selboolean", "selmodule", "service", "ssh_authorized_key", "sshkey", "user", "yumrepo",
}

// systemSchema builds the schema of a type that manages software, accounts or a part of a file.
func systemSchema(name string) *Schema {
	switch name {
	case "alternatives":
		return alternativesSchema()
	case "apt_key":
		return aptKeySchema()
	case "archive":
		return archiveSchema()
	case "augeas":
		return augeasSchema()
	case "cron":
		return cronSchema()
	case "file_line":
		return fileLineSchema()
	case "group":
		return groupSchema()
	case "host":
		return hostSchema()
	case "ini_setting":
		return iniSettingSchema()
	case "ini_subsetting":
		return iniSubsettingSchema()
	case "k5login":
		return k5loginSchema()
	case "mailalias":
		return mailaliasSchema()
	case "mount":
		return mountSchema()
	case "package":
		return packageSchema()
	case "selboolean":
		return selbooleanSchema()
	case "selmodule":
		return selmoduleSchema()
	case "service":
		return serviceSchema()
	case "ssh_authorized_key":
		return authorizedKeySchema()
	case "sshkey":
		return sshkeySchema()
	case "user":
		return userSchema()
	case "yumrepo":
		return yumrepoSchema()
	}
	return nil
}

func presence(fallback string) Attribute {
	return Attribute{Name: "ensure", Doc: "Whether it exists.", Property: true, Values: []string{"present", "absent"}, Default: fallback}
}

func toggle(name, fallback, doc string) Attribute {
	return Attribute{Name: name, Doc: doc, Values: []string{"true", "false"}, Default: fallback}
}

func providedBy(names string) Attribute {
	return Attribute{Name: "provider", Doc: "Native: " + names + "."}
}

// foreign declares attributes that Puppet accepts on Linux and uses only on other systems.
func foreign(names ...string) []Attribute {
	attributes := make([]Attribute, len(names))
	for i, name := range names {
		attributes[i] = Attribute{Name: name, Doc: "Has no effect on Linux, as in Puppet."}
	}
	return attributes
}

func packageSchema() *Schema {
	return &Schema{Name: "package", Doc: "A package of the system, of Python or of Ruby.", Attributes: slices.Concat([]Attribute{
		{Name: "name", Doc: "The package's name, as its manager knows it.", Namevar: true},
		{Name: "provider", Doc: "Native: apt, dpkg, dnf, yum, zypper, rpm, apk, pip, pip2, pip3, gem.", Namevar: true, Default: "the system's"},
		{Name: "command", Doc: "The pip or gem program to use.", Namevar: true},
		{Name: "ensure", Doc: "`installed` (or `present`), `absent`, `purged`, `latest`, a version, or a range such as `>=1.2 <2`.", Property: true, Default: "installed"},
		{Name: "mark", Doc: "Whether dpkg holds the package at its version.", Property: true, Values: []string{"hold", "none"}},
		{Name: "source", Doc: "A package file, or for pip and gem a repository."},
		{Name: "responsefile", Doc: "Answers for debconf, loaded before apt runs."},
		{Name: "configfiles", Doc: "What an upgrade does with an edited configuration file.", Values: []string{"keep", "replace"}, Default: "keep"},
		toggle("allowcdrom", "false", "Lets apt run although sources.list names a CD-ROM."),
		toggle("install_only", "false", "For rpm packages of which several versions are installed side by side, such as kernels."),
		{Name: "install_options", Doc: "More arguments for the installer: strings, or hashes that become `key=value`."},
		{Name: "uninstall_options", Doc: "More arguments for removal by rpm, dnf, yum and gem."},
		toggle("allow_virtual", "false for apt and dpkg, else true", "Whether a package that provides the name counts."),
		toggle("reinstall_on_refresh", "false", "Has no effect with the native providers, as in Puppet."),
		{Name: "flavor", Doc: "For the dnfmodule provider, which is not native.", Property: true},
		{Name: "enable_only", Doc: "For the dnfmodule provider, which is not native."},
	}, foreign("package_settings", "adminfile", "category", "description", "instance", "platform", "root", "status", "vendor"))}
}

func serviceSchema() *Schema {
	return &Schema{Name: "service", Doc: "A service. A refresh restarts it if it is running.", Attributes: slices.Concat([]Attribute{
		{Name: "name", Doc: "The unit or script.", Namevar: true},
		{Name: "ensure", Doc: "Whether it runs.", Property: true, Values: []string{"running", "stopped", "true", "false"}},
		{Name: "enable", Doc: "Whether it starts at boot.", Property: true, Values: []string{"true", "false", "mask", "manual", "delayed"}},
		{Name: "start", Doc: "A shell command that starts it."},
		{Name: "stop", Doc: "A shell command that stops it."},
		{Name: "restart", Doc: "A shell command that restarts it."},
		{Name: "status", Doc: "A shell command that exits 0 while it runs."},
		{Name: "binary", Doc: "The daemon, which the base provider runs if there is no `start`."},
		{Name: "pattern", Doc: "A regular expression that finds it in the process table, if nothing else gives its status.", Default: "binary, or name"},
		toggle("hasstatus", "true", "Whether its init script has a status action."),
		toggle("hasrestart", "false", "Whether its init script has a restart action."),
		{Name: "path", Doc: "The folders that hold init scripts.", Default: "/etc/init.d"},
		providedBy("systemd, debian, init, base"),
	}, foreign("control", "flags", "logonaccount", "logonpassword", "manifest", "timeout"))}
}

func userSchema() *Schema {
	return &Schema{Name: "user", Doc: "A local account.", Attributes: slices.Concat([]Attribute{
		{Name: "name", Doc: "The login name.", Namevar: true},
		{Name: "ensure", Doc: "Whether it exists.", Property: true, Values: []string{"present", "absent", "role"}, Default: whenManaged},
		{Name: "home", Doc: "The home folder. Changing it moves nothing.", Property: true},
		{Name: "uid", Doc: "The numeric id.", Property: true},
		{Name: "gid", Doc: "The primary group, by name or number.", Property: true},
		{Name: "comment", Doc: "The full name.", Property: true},
		{Name: "shell", Doc: "The login shell, which must exist.", Property: true},
		{Name: "password", Doc: "The password's hash. It is never shown.", Property: true},
		{Name: "password_min_age", Doc: "Days before the password may change.", Property: true},
		{Name: "password_max_age", Doc: "Days before the password must change.", Property: true},
		{Name: "password_warn_days", Doc: "Days of warning before the password expires.", Property: true},
		{Name: "groups", Doc: "The other groups, by name.", Property: true},
		{Name: "expiry", Doc: "The day that the account ends, as YYYY-MM-DD, or `absent`.", Property: true},
		{Name: "membership", Doc: "Whether `groups` is the whole list.", Values: []string{"inclusive", "minimum"}, Default: "minimum"},
		toggle("system", "false", "Creates it with an id in the system range."),
		toggle("allowdupe", "false", "Allows a uid that another account has."),
		toggle("managehome", "false", "Makes the home folder with the account, and removes it with the account."),
		toggle("forcelocal", "false", "Looks only at /etc/passwd, and writes with libuser. Needs libuser, as in Puppet."),
		{Name: "purge_ssh_keys", Doc: "Removes undeclared keys: `true`, or the files to clean, which may start with `~/` or `%h/`.", Default: "false"},
		providedBy("useradd"),
	}, foreign("attribute_membership", "attributes", "auth_membership", "auths", "ia_load_module", "iterations", "key_membership",
		"keys", "loginclass", "profile_membership", "profiles", "project", "role_membership", "roles", "salt"))}
}

func groupSchema() *Schema {
	return &Schema{Name: "group", Doc: "A local group.", Attributes: slices.Concat([]Attribute{
		{Name: "name", Doc: "The group's name.", Namevar: true},
		presence("present"),
		{Name: "gid", Doc: "The numeric id.", Property: true},
		{Name: "members", Doc: "Its users. Needs libuser or Fedora 40, as in Puppet; elsewhere use the user's `groups`.", Property: true},
		toggle("auth_membership", "false", "Whether `members` is the whole list."),
		toggle("system", "false", "Creates it with an id in the system range."),
		toggle("allowdupe", "false", "Allows a gid that another group has."),
		toggle("forcelocal", "false", "Looks only at /etc/group, and writes with libuser. Needs libuser, as in Puppet."),
		providedBy("groupadd"),
	}, foreign("attribute_membership", "attributes", "ia_load_module"))}
}

func alternativesSchema() *Schema {
	return &Schema{Name: "alternatives", Module: "alternatives", Doc: "Which program a generic name, such as `editor`, stands for.", Attributes: []Attribute{
		{Name: "name", Doc: "The generic name.", Namevar: true},
		{Name: "path", Doc: "The program, which must be one of those registered for the name.", Property: true},
		{Name: "mode", Doc: "Whether the program of highest priority is chosen by itself.", Property: true, Values: []string{"auto", "manual"}},
		providedBy("dpkg, rpm"),
	}}
}

func aptKeySchema() *Schema {
	s := &Schema{Name: "apt_key", Module: "apt", Doc: "A signing key that apt trusts.", Attributes: []Attribute{
		{Name: "id", Doc: "The fingerprint, or its last 8 or 16 digits.", Namevar: true},
		presence("present"),
		{Name: "content", Doc: "The key itself."},
		{Name: "source", Doc: "The path or http(s) address of the key."},
		{Name: "server", Doc: "The key server, used if there is no content or source.", Default: "keyserver.ubuntu.com"},
		{Name: "options", Doc: "Key server options: `http-proxy=URL`."},
		toggle("refresh", "false", "Fetches the key again once it has expired."),
		toggle("weak_ssl", "false", "Accepts any certificate from `source`."),
		providedBy("apt_key"),
	}}
	for _, name := range []string{"fingerprint", "long", "short", "expired", "expiry", "size", "type", "created"} {
		s.Attributes = append(s.Attributes, Attribute{Name: name, Doc: "Read-only.", Property: true})
	}
	return s
}

func archiveSchema() *Schema {
	digests := []string{"none", "md5", "sha1", "sha2", "sha256", "sha384", "sha512"}
	return &Schema{Name: "archive", Module: "archive", Doc: "A file that is fetched, checked and unpacked.", Attributes: []Attribute{
		{Name: "path", Doc: "Where the archive is kept.", Namevar: true},
		presence("present"),
		{Name: "creates", Doc: "A path whose presence shows that the archive is unpacked.", Property: true},
		{Name: "source", Doc: "A path, or a file, puppet, http(s), ftp, s3 or gs address."},
		toggle("extract", "false", "Whether to unpack it."),
		{Name: "extract_path", Doc: "The existing folder to unpack into."},
		{Name: "extract_command", Doc: "A shell command that unpacks it; `%s` is the archive."},
		{Name: "extract_flags", Doc: "Options that replace the unpacker's usual ones: a string, or a hash by program."},
		toggle("cleanup", "true", "Removes the archive once it is unpacked."),
		{Name: "checksum", Doc: "The digest that it must have."},
		{Name: "checksum_url", Doc: "Where to read the digest."},
		{Name: "checksum_type", Doc: "The kind of digest.", Values: digests, Default: "none"},
		toggle("checksum_verify", "true", "Whether a download is checked."),
		{Name: "user", Doc: "Who unpacks it."},
		{Name: "group", Doc: "The group that unpacks it."},
		{Name: "username", Doc: "The name for basic authentication."},
		{Name: "password", Doc: "The password for basic authentication. It is never shown."},
		{Name: "cookie", Doc: "A cookie to send."},
		{Name: "headers", Doc: "More request headers, as `Name: value`."},
		{Name: "proxy_server", Doc: "The proxy's address."},
		{Name: "proxy_type", Doc: "The proxy's scheme.", Values: []string{"none", "ftp", "http", "https"}},
		toggle("allow_insecure", "false", "Accepts any certificate."),
		{Name: "download_options", Doc: "More arguments for curl, wget, aws or gsutil, which then does the download."},
		{Name: "temp_dir", Doc: "Where a download waits to be checked."},
		{Name: "filename", Doc: "Always the last part of `path`."},
		{Name: "url", Doc: "Another name for `source`."},
		{Name: "target", Doc: "Another name for `extract_path`."},
		{Name: "digest_string", Doc: "Another name for `checksum`."},
		{Name: "digest_url", Doc: "Another name for `checksum_url`."},
		{Name: "digest_type", Doc: "Another name for `checksum_type`.", Values: digests},
		providedBy("curl, wget, ruby"),
	}}
}
