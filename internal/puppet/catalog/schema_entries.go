package catalog

import "strings"

// whenManaged is the default of an ensure that Puppet sets only if some other property is.
const whenManaged = "present, if a property is set"

func hostSchema() *Schema {
	return &Schema{Name: "host", Module: "host_core", Doc: "A line of /etc/hosts.", Attributes: []Attribute{
		{Name: "name", Doc: "The host's name.", Namevar: true},
		presence(whenManaged),
		{Name: "ip", Doc: "Its IPv4 or IPv6 address.", Property: true},
		{Name: "host_aliases", Doc: "Its other names.", Property: true},
		{Name: "comment", Doc: "Text for the end of the line.", Property: true},
		{Name: "target", Doc: "The file.", Property: true, Default: "/etc/hosts"},
		providedBy("parsed"),
	}}
}

func cronSchema() *Schema {
	return &Schema{Name: "cron", Module: "cron_core", Doc: "A job in a user's crontab. A field that is not given stays as it is; `absent` clears it.", Attributes: []Attribute{
		{Name: "name", Doc: "The name in the comment above the job.", Namevar: true},
		presence(whenManaged),
		{Name: "command", Doc: "What to run.", Property: true},
		{Name: "special", Doc: "A named schedule, such as `reboot` or `daily`, in place of the five fields.", Property: true},
		{Name: "minute", Doc: "0 to 59, a range, a step, or a list of them.", Property: true},
		{Name: "hour", Doc: "0 to 23, a range, a step, or a list of them.", Property: true},
		{Name: "weekday", Doc: "0 to 7 or a day's name, a range, a step, or a list of them.", Property: true},
		{Name: "month", Doc: "1 to 12 or a month's name, a range, a step, or a list of them.", Property: true},
		{Name: "monthday", Doc: "1 to 31, a range, a step, or a list of them.", Property: true},
		{Name: "environment", Doc: "`NAME=value` lines to put above the job. Cron applies them to later jobs too.", Property: true},
		{Name: "user", Doc: "Whose crontab holds it.", Property: true, Default: "the current user"},
		{Name: "target", Doc: "Another name for `user`.", Property: true},
		providedBy("crontab"),
	}}
}

func mountSchema() *Schema {
	return &Schema{Name: "mount", Module: "mount_core", Doc: "A line of /etc/fstab, and whether it is mounted. A change or a refresh remounts it.", Attributes: append([]Attribute{
		{Name: "name", Doc: "The mount point.", Namevar: true},
		{Name: "ensure", Doc: "`defined` (or `present`) only writes the line.", Property: true, Values: []string{"defined", "present", "unmounted", "absent", "mounted"}},
		{Name: "device", Doc: "What is mounted.", Property: true},
		{Name: "fstype", Doc: "The kind of file system.", Property: true},
		{Name: "options", Doc: "Mount options, joined by commas.", Property: true, Default: "defaults"},
		{Name: "pass", Doc: "Its turn in the check at boot.", Property: true, Default: "0"},
		{Name: "dump", Doc: "Whether dump backs it up: 0 or 1.", Property: true, Default: "0"},
		{Name: "target", Doc: "The file.", Property: true, Default: "/etc/fstab"},
		toggle("remounts", "true", "Whether `mount -o remount` works; if not, it is unmounted and mounted."),
		providedBy("parsed"),
	}, foreign("atboot", "blockdevice")...)}
}

func sshkeySchema() *Schema {
	return &Schema{
		Name: "sshkey", Module: "sshkeys_core", Doc: "A host's public key in the system's known hosts. A title may be `name@type`.",
		Attributes: []Attribute{
			{Name: "name", Doc: "The host's name.", Namevar: true},
			{Name: "type", Doc: "The kind of key, such as `ssh-ed25519`.", Namevar: true},
			presence(whenManaged),
			{Name: "key", Doc: "The key, in base64.", Property: true},
			{Name: "host_aliases", Doc: "The host's other names and addresses.", Property: true},
			{Name: "target", Doc: "The file.", Property: true, Default: "/etc/ssh/ssh_known_hosts"},
			providedBy("parsed"),
		},
		Key: func(title string) TitleParts {
			if name, kind, ok := strings.Cut(title, "@"); ok {
				return TitleParts{{"name", name}, {"type", kind}}
			}
			return TitleParts{{"name", title}}
		},
	}
}

func authorizedKeySchema() *Schema {
	return &Schema{Name: "ssh_authorized_key", Module: "sshkeys_core", Doc: "A key that may log in as a user.", Attributes: []Attribute{
		{Name: "name", Doc: "The key's comment, which identifies its line.", Namevar: true},
		presence(whenManaged),
		{Name: "type", Doc: "The kind of key, such as `ssh-ed25519`.", Property: true},
		{Name: "key", Doc: "The key, in base64.", Property: true},
		{Name: "user", Doc: "Whose key it is.", Property: true},
		{Name: "target", Doc: "The file.", Property: true, Default: "~user/.ssh/authorized_keys"},
		{Name: "options", Doc: "Options for sshd, each `name` or `name=\"value\"`.", Property: true, Default: "none"},
		toggle("drop_privileges", "true", "Writes with the user's rights. If false, only root may be able to write to the file's folders."),
		providedBy("parsed"),
	}}
}

func mailaliasSchema() *Schema {
	return &Schema{Name: "mailalias", Module: "mailalias_core", Doc: "A line of /etc/aliases.", Attributes: []Attribute{
		{Name: "name", Doc: "The alias.", Namevar: true},
		presence(whenManaged),
		{Name: "recipient", Doc: "Where its mail goes: one address or a list.", Property: true},
		{Name: "file", Doc: "A file that lists the recipients.", Property: true},
		{Name: "target", Doc: "The file of aliases.", Property: true, Default: "/etc/aliases"},
		providedBy("aliases"),
	}}
}

func yumrepoSchema() *Schema {
	s := &Schema{Name: "yumrepo", Module: "yumrepo_core", Doc: "A repository of dnf or yum. `absent` removes a setting.", Attributes: []Attribute{
		{Name: "name", Doc: "The repository's id.", Namevar: true},
		presence(whenManaged),
		{Name: "descr", Doc: "The `name` setting.", Property: true},
	}}
	for name := range strings.FieldsSeq(`mirrorlist baseurl enabled gpgcheck payload_gpgcheck repo_gpgcheck gpgkey
		mirrorlist_expire include exclude gpgcakey includepkgs enablegroups module_hotfixes failovermethod keepalive retries
		http_caching timeout metadata_expire protect priority minrate throttle bandwidth cost proxy proxy_username proxy_password
		s3_enabled sslcacert sslverify sslclientcert sslclientkey metalink skip_if_unavailable assumeyes deltarpm_percentage
		deltarpm_metadata_percentage username password`) {
		s.Attributes = append(s.Attributes, Attribute{Name: name, Doc: "The setting of this name.", Property: true})
	}
	s.Attributes = append(s.Attributes, Attribute{Name: "target", Doc: "The file that holds it.", Default: "NAME.repo"}, providedBy("inifile"))
	return s
}
