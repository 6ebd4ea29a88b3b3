package catalog

import "strings"

// coreTypes names the types that coreSchema builds.
var coreTypes = []string{
	"anchor", "concat_file", "concat_fragment", "exec", "file", "filebucket",
	"notify", "resources", "schedule", "stage", "tidy",
}

// coreSchema builds the schema of a type that manages whole files, runs commands or steers the run.
func coreSchema(name string) *Schema {
	switch name {
	case "anchor":
		return &Schema{Module: "stdlib", Doc: "Does nothing, but holds its place in the order and passes refreshes on.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "Any name."},
		}}
	case "concat_file":
		return concatFileSchema()
	case "concat_fragment":
		return &Schema{Module: "concat", Doc: "One part of a `concat_file`.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "Any name. It breaks ties in the order."},
			{Name: "target", Doc: "The title or path of the `concat_file`."},
			{Name: "content", Doc: "The text."},
			{Name: "source", Doc: "Where to read the text; of several, the first that exists."},
			{Name: "order", Default: "10", Doc: "Its place among the fragments."},
		}}
	case "exec":
		return execSchema()
	case "file":
		return fileSchema()
	case "filebucket":
		return &Schema{Doc: "A local store of replaced files, by checksum, that a file's `backup` can name.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "The name that `backup` uses."},
			{Name: "path", Default: "clientbucket in the state directory", Doc: "The directory. `false` asks for a remote bucket."},
			{Name: "server", Doc: "There is no server: without a `path`, backups stay on this host, with a warning."},
			{Name: "port", Doc: "As `server`."},
		}}
	case "notify":
		return &Schema{Doc: "Logs a message on every run, which counts as a change.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "Any name."},
			{Name: "message", Property: true, Default: "the name", Doc: "What to log."},
			{Name: "withpath", Values: []string{"true", "false"}, Default: "false", Doc: "Whether to log it under the resource's path."},
		}}
	case "resources":
		return &Schema{Doc: "Removes the instances of a type that the catalog does not declare.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "The type."},
			{Name: "purge", Default: "false", Doc: "Whether to remove them."},
			{Name: "unless_system_user", Default: "true", Doc: "Spares users up to this UID; `true` means those below `UID_MIN`."},
			{Name: "unless_uid", Doc: "Spares users with these UIDs."},
		}}
	case "schedule":
		return &Schema{Doc: "Limits when the resources that name it are applied.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "The name that `schedule` uses."},
			{Name: "range", Doc: "Times of day, such as `2:00 - 4:30`. A range may span midnight."},
			{Name: "period", Values: []string{"hourly", "daily", "weekly", "monthly", "never"}, Doc: "How often a resource is checked."},
			{Name: "periodmatch", Values: []string{"number", "distance"}, Default: "distance", Doc: "Whether a period is a calendar unit or a length of time."},
			{Name: "repeat", Default: "1", Doc: "How many times in each period."},
			{Name: "weekday", Doc: "Days of the week, by name or as 0 to 6 from Sunday."},
		}}
	case "stage":
		return &Schema{Doc: "A phase of the run, which classes join with the `stage` metaparameter.", Attributes: []Attribute{
			{Name: "name", Namevar: true, Doc: "The name that `stage` uses."},
		}}
	case "tidy":
		return tidySchema()
	}
	return nil
}

// pathKey drops the trailing slashes of a title.
func pathKey(title string) TitleParts {
	path := strings.TrimRight(title, "/")
	if path == "" && title != "" {
		path = "/"
	}
	return TitleParts{{"path", path}}
}

func fileSchema() *Schema {
	return &Schema{Doc: "A file, directory or symlink.", Key: pathKey, Attributes: []Attribute{
		{Name: "path", Namevar: true, Doc: "The absolute path."},
		{Name: "ensure", Property: true, Doc: "`file`, `directory`, `link`, `present` or `absent`. Any other value is the target of a link."},
		{Name: "content", Property: true, Doc: "The content, as a String or Binary."},
		{Name: "checksum_value", Property: true, Doc: "The checksum that the source must have. A file that has it is not fetched."},
		{Name: "target", Property: true, Doc: "What a link points to."},
		{Name: "owner", Property: true, Doc: "A user's name or number."},
		{Name: "group", Property: true, Doc: "A group's name or number."},
		{Name: "mode", Property: true, Doc: "Octal or symbolic, as a String. With an octal mode, a directory can be searched by whoever can read it."},
		{Name: "type", Property: true, Doc: "Read-only: the kind of file."},
		{Name: "seluser", Property: true, Doc: "The SELinux user."},
		{Name: "selrole", Property: true, Doc: "The SELinux role."},
		{Name: "seltype", Property: true, Doc: "The SELinux type."},
		{Name: "selrange", Property: true, Doc: "The SELinux range."},
		{Name: "ctime", Property: true, Doc: "Read-only: when its status last changed."},
		{Name: "mtime", Property: true, Doc: "Read-only: when its content last changed."},
		{Name: "source", Doc: "An absolute path or a `puppet:///`, `file:`, `http:` or `https:` URL; of several, the first that exists."},
		{Name: "sourceselect", Values: []string{"first", "all"}, Default: "first", Doc: "Whether recursion copies from every source."},
		{Name: "source_permissions", Values: []string{"use", "use_when_creating", "ignore"}, Default: "ignore", Doc: "Whether to copy the source's owner, group and mode."},
		{Name: "checksum", Default: "sha256", Doc: "How content is compared and shown.", Values: []string{
			"sha256", "sha256lite", "md5", "md5lite", "sha1", "sha1lite", "sha512", "sha384", "sha224", "mtime", "ctime", "none",
		}},
		{Name: "backup", Default: "false", Doc: "A suffix that starts with a dot, or a filebucket, for the old content."},
		{Name: "recurse", Values: []string{"true", "false", "remote"}, Default: "false", Doc: "Whether to manage all that a directory holds or, with `remote`, what its source holds."},
		{Name: "recurselimit", Doc: "How many levels to descend."},
		{Name: "max_files", Default: "0", Doc: "Fails a recursion over more files than this. 0 warns above 1,000; -1 never does."},
		{Name: "ignore", Doc: "Shell patterns of names that recursion skips."},
		{Name: "purge", Default: "false", Doc: "Whether recursion removes what is not managed."},
		{Name: "force", Default: "false", Doc: "Whether directories may be removed or replaced."},
		{Name: "replace", Default: "true", Doc: "Whether existing content is replaced."},
		{Name: "links", Values: []string{"follow", "manage"}, Default: "manage", Doc: "Whether to manage a symlink or what it points to."},
		{Name: "show_diff", Default: "true", Doc: "Whether `--show_diff` may show its changes."},
		{Name: "validate_cmd", Doc: "A command that must accept new content before it is put in place."},
		{Name: "validate_replacement", Default: "%", Doc: "What stands for the new file in `validate_cmd`."},
		{Name: "staging_location", Doc: "The directory in which `validate_cmd` is shown the new file."},
		{Name: "selinux_ignore_defaults", Default: "false", Doc: "Whether to leave alone the parts of the SELinux context that are not set."},
		{Name: "provider", Values: []string{"posix"}, Default: "posix", Doc: "The provider."},
	}}
}

func execSchema() *Schema {
	return &Schema{Doc: "A command, with the conditions under which it runs.", Shared: true, Attributes: []Attribute{
		{Name: "command", Namevar: true, Doc: "A String for `/bin/sh`, or an Array of a program and its arguments."},
		{Name: "returns", Property: true, Default: "0", Doc: "The exit codes that mean success."},
		{Name: "creates", Doc: "It does not run if any of these paths exists."},
		{Name: "onlyif", Doc: "It runs only if each of these commands succeeds."},
		{Name: "unless", Doc: "It runs only if each of these commands fails."},
		{Name: "refreshonly", Values: []string{"true", "false"}, Default: "false", Doc: "Whether it runs only when refreshed."},
		{Name: "refresh", Doc: "Another command to run when refreshed."},
		{Name: "path", Doc: "The search path. Without it, commands must be absolute."},
		{Name: "cwd", Doc: "The directory to run in."},
		{Name: "environment", Doc: "Further variables, as `NAME=value`."},
		{Name: "user", Doc: "The user to run as."},
		{Name: "group", Doc: "The group to run as."},
		{Name: "umask", Doc: "The umask, in octal."},
		{Name: "timeout", Default: "300", Doc: "Seconds until its process group is killed. 0 sets no limit."},
		{Name: "tries", Default: "1", Doc: "How many times to try."},
		{Name: "try_sleep", Default: "0", Doc: "Seconds between tries."},
		{Name: "logoutput", Values: []string{"true", "false", "on_failure"}, Default: "on_failure", Doc: "When to log its output."},
		{Name: "provider", Values: []string{"posix", "shell"}, Default: "posix", Doc: "`posix` requires that the first word is a program; `shell` does not."},
	}}
}

func tidySchema() *Schema {
	return &Schema{Doc: "Removes files by name, age or size.", Shared: true, Attributes: []Attribute{
		{Name: "path", Namevar: true, Doc: "The file or directory to tidy."},
		{Name: "recurse", Default: "false", Doc: "`true`, or how many levels to descend."},
		{Name: "matches", Doc: "Shell patterns; a file's name must match one."},
		{Name: "age", Doc: "Removes files at least this old: a number with a unit of s, m, h, d or w."},
		{Name: "size", Doc: "Removes files at least this large: a number with a unit of b, k, m, g or t."},
		{Name: "type", Values: []string{"atime", "mtime", "ctime"}, Default: "atime", Doc: "The time that `age` looks at."},
		{Name: "rmdirs", Default: "false", Doc: "Whether directories are removed too."},
		{Name: "max_files", Default: "0", Doc: "As for `file`."},
		{Name: "backup", Default: "false", Doc: "As for `file`."},
	}}
}

func concatFileSchema() *Schema {
	s := &Schema{Module: "concat", Doc: "A file put together from `concat_fragment` resources: those that target it or share its tag.", Attributes: []Attribute{
		{Name: "path", Namevar: true, Doc: "The absolute path."},
		{Name: "ensure", Property: true, Values: []string{"present", "absent"}, Default: "present", Doc: "Whether it exists."},
		{Name: "order", Values: []string{"alpha", "numeric"}, Default: "numeric", Doc: "How the fragments' orders compare."},
		{Name: "ensure_newline", Default: "false", Doc: "Whether each fragment is made to end with a newline."},
		{Name: "format", Values: []string{"plain", "yaml", "json", "json-array", "json-pretty", "json-array-pretty"}, Default: "plain", Doc: "Whether fragments are joined, or merged as data."},
		{Name: "force", Default: "false", Doc: "Whether the first of two clashing values wins a merge, instead of failing it."},
		{Name: "create_empty_file", Default: "true", Doc: "Whether a file is made when there is no content."},
	}}
	for name := range strings.FieldsSeq("owner group mode backup replace validate_cmd show_diff selinux_ignore_defaults seluser selrole seltype selrange") {
		s.Attributes = append(s.Attributes, Attribute{Name: name, Doc: "As for `file`."})
	}
	return s
}
