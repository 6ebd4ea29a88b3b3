package catalog

// The types that Puppet's agent packages bring along for Augeas, SELinux and Kerberos.

func augeasSchema() *Schema {
	return &Schema{Name: "augeas", Module: "augeas_core", Doc: "Commands that [edit files through lenses](augeas.md).", Attributes: []Attribute{
		{Name: "name", Doc: "A name for the task.", Namevar: true},
		{Name: "changes", Doc: "Commands, one a line or an array: `set`, `setm`, `clear`, `clearm`, `touch`, `rm`, `ins`, `mv`, `rename`, `defvar`, `defnode`."},
		{Name: "context", Doc: "What is put before each relative path.", Default: "/files and incl"},
		{Name: "onlyif", Doc: "A test that must pass: `get`, `match` or `values`."},
		{Name: "lens", Doc: "The lens for `incl`, such as `Hosts.lns`."},
		{Name: "incl", Doc: "The file to edit, or a glob. Without it, each lens is used for the files that it names itself."},
		{Name: "load_path", Doc: "More folders of lenses: an array, or a list with colons."},
		{Name: "root", Doc: "The folder that stands for `/`.", Default: "/"},
		{Name: "force", Doc: "Counts as a change even if no file differs, as long as `onlyif` passes.", Default: "false"},
		toggle("type_check", "false", "Refuses a lens that is ambiguous."),
		toggle("show_diff", "true", "Whether `--show_diff` shows its changes."),
		{Name: "returns", Doc: "The name under which a change is logged. It is not to be set.", Property: true, Default: "0"},
		providedBy("augeas"),
	}}
}

func selbooleanSchema() *Schema {
	return &Schema{Name: "selboolean", Module: "selinux_core", Doc: "A boolean of the SELinux policy.", Attributes: []Attribute{
		{Name: "name", Doc: "The boolean.", Namevar: true},
		{Name: "value", Doc: "Its value in the running kernel.", Property: true, Values: []string{"on", "off", "true", "false"}},
		toggle("persistent", "false", "Whether a change also outlasts a reboot."),
		providedBy("getsetsebool"),
	}}
}

func selmoduleSchema() *Schema {
	return &Schema{Name: "selmodule", Module: "selinux_core", Doc: "A compiled module of the SELinux policy. It requires its file.", Attributes: []Attribute{
		{Name: "name", Doc: "The module, without `.pp`.", Namevar: true},
		presence(whenManaged),
		{Name: "syncversion", Doc: "Whether it is loaded again if its file has another version.", Property: true, Values: []string{"true", "false"}},
		{Name: "selmoduledir", Doc: "The folder of its file.", Default: "/usr/share/selinux/targeted"},
		{Name: "selmodulepath", Doc: "Its file.", Default: "selmoduledir/name.pp"},
		providedBy("semodule"),
	}}
}

func k5loginSchema() *Schema {
	return &Schema{Name: "k5login", Module: "k5login_core", Doc: "A `.k5login` file: who may log in to an account by Kerberos.", Attributes: []Attribute{
		{Name: "path", Doc: "The file.", Namevar: true},
		presence(whenManaged),
		{Name: "principals", Doc: "Its lines, in order.", Property: true},
		{Name: "mode", Doc: "Its mode in octal. As in Puppet, one with a leading zero is set again on each run.", Property: true, Default: "644"},
		{Name: "seluser", Doc: "The user of its SELinux context.", Property: true, Default: "user_u"},
		{Name: "selrole", Doc: "The role of its SELinux context.", Property: true, Default: "object_r"},
		{Name: "seltype", Doc: "The type of its SELinux context.", Property: true, Default: "krb5_home_t"},
		{Name: "selrange", Doc: "The range of its SELinux context.", Property: true, Default: "s0"},
		providedBy("k5login"),
	}}
}
