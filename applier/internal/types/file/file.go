// Package file is the file type, with the filebuckets that hold its backups.
package file

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Type is the file type.
func Type() resource.Type { return resource.Type{New: parse, Providers: []string{"posix"}} }

// What a path may be, or be asked to be.
const (
	absent    = "absent"
	present   = "present"
	regular   = "file"
	directory = "directory"
	link      = "link"
)

// file holds what every run needs. A catalog may have tens of thousands, so
// the attributes that only matter to a change are read from d when it comes.
type file struct {
	d                       *resource.Decl
	path, ensure            string // ensure may be ""
	content, target         string
	sources, owners, groups []string
	bucket                  *resource.Decl // the filebucket that backup names, if it is declared
	mode                    mode
	hasContent              bool
	follow, keep            bool // links => follow, replace => false
	recurse                 bool
}

func parse(d *resource.Decl) resource.Resource {
	f := &file{d: d, path: d.StringOr("path", d.StringOr("name", d.Title))}
	if !filepath.IsAbs(f.path) || strings.ContainsRune(f.path, 0) {
		d.Failf("path", "File paths must be fully qualified, not '%s'", f.path)
	}
	f.path = filepath.Clean(f.path)
	for i := range d.Params {
		if name := d.Params[i].Name; !d.Pending(name) {
			f.parseAttribute(name)
		}
	}
	switch f.ensure {
	case "", absent, present, regular, directory, link:
	case "false":
		f.ensure = absent
	default:
		f.ensure, f.target = link, f.ensure
	}
	switch {
	case f.ensure != "":
	case f.target != "":
		f.ensure = link
	case f.hasContent:
		f.ensure = regular
	}
	f.validate()
	return f
}

func (f *file) parseAttribute(name string) {
	d := f.d
	switch name {
	case "ensure":
		f.ensure = d.String(name)
		if f.ensure == "" {
			d.Failf(name, `Invalid value "". Valid values are absent, false, file, present, directory, link.`)
		}
	case "content":
		switch v := d.Value(name).(type) {
		case pcore.String, pcore.Binary:
			f.content, f.hasContent = d.String(name), true
		case pcore.Array: // Puppet writes the last
			for _, f.content = range d.Strings(name) {
				f.hasContent = true
			}
		default:
			d.Failf(name, "Munging failed for value %s: content must be a String or Binary, not %s", resource.Show(v), v.TypeName())
		}
	case "target":
		f.target = d.String(name)
		if f.target == "" {
			d.Failf(name, `Invalid value "". A link needs a target.`)
		}
	case "source":
		f.sources = d.Strings(name)
		for i, source := range f.sources {
			f.checkSource(source)
			if len(source) > 1 {
				f.sources[i] = strings.TrimRight(source, "/")
			}
		}
	case "owner":
		f.owners = d.Strings(name)
	case "group":
		f.groups = d.Strings(name)
		if slices.Contains(f.groups, "") {
			d.Failf(name, `Invalid group name '""'`)
		}
	case "mode":
		f.mode = parseMode(d)
	case "links":
		f.follow = d.Enum(name, "") == "follow"
	case "replace":
		f.keep = !d.Bool(name, true)
	case "recurse":
		f.recurse = d.Enum(name, "false") != "false"
	case "force", "purge", "show_diff", "selinux_ignore_defaults":
		d.Bool(name, false)
	case "sourceselect", "source_permissions":
		d.Enum(name, "")
	case "checksum":
		if d.Has("content") || d.Has("source") || d.Has("audit") {
			d.Enum(name, "")
		}
	case "recurselimit", "max_files":
		if n := d.Int(name, 0); n < -1 || n < 0 && name == "recurselimit" {
			d.Failf(name, "Invalid value %d. It cannot be negative.", n)
		}
	case "staging_location":
		if !filepath.IsAbs(d.String(name)) {
			d.Failf(name, "File paths must be fully qualified, not '%s'", d.String(name))
		}
	case "type", "ctime", "mtime":
		d.Failf(name, "%s is read-only", name)
	case "ignore":
		d.Strings(name)
	case "backup", "checksum_value", "validate_cmd", "validate_replacement", "seluser", "selrole", "seltype", "selrange":
		d.String(name)
	}
}

func (f *file) checkSource(source string) {
	scheme, rest, absolute := strings.Cut(source, ":")
	switch {
	case filepath.IsAbs(source):
	case !absolute:
		f.d.Failf("source", "Cannot use relative URLs '%s'", source)
	case !strings.HasPrefix(rest, "/"):
		f.d.Failf("source", "Cannot use opaque URLs '%s'", source)
	case !slices.Contains([]string{"file", "puppet", "http", "https"}, scheme):
		f.d.Failf("source", "Cannot use URLs of type '%s' as source for fileserving", scheme)
	}
}

// validate checks the attributes against each other.
func (f *file) validate() {
	d := f.d
	kind := f.checksumKind()
	switch hasSource := f.sources != nil; {
	case f.hasContent && (hasSource || f.target != "") || hasSource && f.target != "":
		d.Failf("", "You cannot specify more than one of content, source, target")
	case f.recurse && !hasSource && d.String("recurse") == "remote":
		d.Failf("", "You cannot specify a remote recursion without a source")
	case hasSource && kind == "none":
		d.Failf("", "You cannot specify source when using checksum 'none'")
	case f.hasContent && newHash(kind) == nil:
		d.Failf("", "You cannot specify content when using checksum '%s'", kind)
	case d.Has("checksum_value") && !validChecksum(kind, d.String("checksum_value")):
		d.Failf("", "Checksum value '%s' is not a valid checksum type %s", d.String("checksum_value"), kind)
	case d.Has("checksum_value") && !hasSource && !d.Has("content") && !d.Pending(""):
		d.Logf(diag.Warning, "Checksum value is ignored unless content or source are specified")
	case !f.recurse && d.Has("recurselimit") && !d.Pending(""):
		d.Logf(diag.Warning, "Possible error: recurselimit is set but not recurse, no recursion will happen")
	}
}

func (f *file) Identity() string  { return f.path }
func (f *file) Edits() []string   { return []string{f.path} }
func (f *file) Sources() []string { return f.sources }

// Autorequire puts a file after its nearest managed ancestor, its link's target, its owner and its group.
func (f *file) Autorequire(l resource.Links) {
	for dir := f.path; len(dir) > 1; {
		dir = dir[:max(strings.LastIndexByte(dir, '/'), 1)]
		if l.Require("File", dir) {
			break
		}
	}
	if f.target != "" {
		l.Require("File", f.target)
	}
	if len(f.owners) > 0 && !numeric(f.owners[0]) {
		l.Require("User", f.owners[0])
	}
	if len(f.groups) > 0 && !numeric(f.groups[0]) {
		l.Require("Group", f.groups[0])
	}
	f.findBucket(l)
}

func numeric(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// shownSources lists the sources for a message, without their passwords.
func (f *file) shownSources() string {
	if f.d.Sensitive("source") {
		return "[redacted]"
	}
	shown := slices.Clone(f.sources)
	for i, source := range shown {
		if u, err := url.Parse(source); err == nil && u.User != nil {
			shown[i] = u.Redacted()
		}
	}
	return strings.Join(shown, ", ")
}
