// Package yumrepo is the yumrepo type: a repository of dnf or yum.
package yumrepo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the yumrepo type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"inifile"}, List: list}
}

const absent = "absent"

type repo struct {
	name, target, ensure string
	settings             []setting // in the order of the schema

	// What Flush has to do.
	edits    []setting
	from, to string // files; to is "" for a removal, and from for a new repository
}

type setting struct {
	attribute string
	values    []string // any will do; the first is written
}

func keyOf(attribute string) string {
	if attribute == "descr" {
		return "name"
	}
	return attribute
}

func isSecret(attribute string) bool { return strings.HasSuffix(attribute, "password") }

func declare(d *resource.Decl) resource.Resource {
	r := &repo{name: d.Name(), target: d.StringOr("target", absent), ensure: d.Enum("ensure", entries.DefaultEnsure(d))}
	for _, a := range d.Schema.Attributes {
		if values := d.Strings(a.Name); a.Property && a.Name != "ensure" && len(values) > 0 {
			for i, value := range values {
				values[i] = normalize(d, a.Name, value)
			}
			r.settings = append(r.settings, setting{a.Name, values})
		}
	}
	return r
}

func normalize(d *resource.Decl, attribute, value string) string {
	if value == absent {
		return value
	}
	number := func(units string) bool {
		digits := strings.TrimRight(value, units)
		_, err := strconv.ParseUint(digits, 10, 64)
		return err == nil && len(value)-len(digits) <= 1
	}
	expect := func(ok bool, what string) {
		if !ok {
			d.Failf(attribute, "Invalid value %q. Valid values are absent, %s.", value, what)
		}
	}
	switch attribute {
	case "enabled", "gpgcheck", "payload_gpgcheck", "repo_gpgcheck", "enablegroups", "module_hotfixes", "keepalive",
		"protect", "s3_enabled", "sslverify", "skip_if_unavailable", "assumeyes":
		ok := slices.Contains([]string{"true", "false", "0", "1", "no", "yes"}, value)
		expect(ok, "true, false, 0, 1, no, yes")
		if ok {
			return strings.ToUpper(value[:1]) + value[1:]
		}
	case "mirrorlist_expire", "retries", "timeout", "minrate", "cost", "deltarpm_percentage", "deltarpm_metadata_percentage":
		expect(number(""), "or a whole number")
	case "priority":
		_, err := strconv.Atoi(value)
		expect(err == nil, "or an integer")
	case "metadata_expire":
		expect(value == "never" || number("dhm"), "never, or a number with an optional d, h or m")
	case "throttle":
		expect(number("kMG%"), "or a number with an optional k, M, G or %")
	case "bandwidth":
		expect(number("kMG"), "or a number with an optional k, M or G")
	case "failovermethod":
		expect(value == "roundrobin" || value == "priority", "roundrobin, priority")
	case "http_caching":
		expect(value == "packages" || value == "all" || value == "none", "packages, all, none")
	case "proxy", "mirrorlist", "baseurl", "gpgkey", "include", "gpgcakey", "metalink":
		if attribute == "proxy" && value == "_none_" {
			if major, _ := strconv.Atoi(d.Fact("os", "release", "major")); major >= 8 {
				return "" // how dnf says it
			}
			return value
		}
		for address := range strings.FieldsSeq(value) {
			if scheme, _, _ := strings.Cut(address, ":"); !slices.Contains([]string{"file", "http", "https", "ftp"}, strings.ToLower(scheme)) {
				d.Failf(attribute, "Must be a valid URL")
			}
		}
	}
	return value
}

// refusal finds text that would add a setting or a section. An indented line only continues a value.
func (r *repo) refusal() error {
	if r.name == "" || r.name == "main" || strings.ContainsAny(r.name, "]/\r\n") {
		return errors.New("a repository's name cannot be empty or 'main', nor hold ']', '/' or a newline")
	}
	for _, s := range r.settings {
		for _, next := range strings.Split(strings.ReplaceAll(s.values[0], "\r", "\n"), "\n")[1:] {
			if next != "" && next[0] != ' ' && next[0] != '\t' {
				return fmt.Errorf("%s cannot include a newline, unless the next line is indented", s.attribute)
			}
		}
	}
	return nil
}

func (r *repo) find(h *host.Host) (c *config, is located, err error) {
	if c, err = load(h); err != nil {
		return nil, is, err
	}
	return c, c.find(r.name), nil
}

func (r *repo) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	c, is, err := r.find(h)
	if err = errors.Join(err, r.refusal()); err != nil {
		return nil, err
	}
	r.edits, r.from, r.to = nil, is.path, r.destination(c, is)
	switch exists := r.from == r.to; {
	case !exists && r.ensure == "present":
		r.edits = r.settings
		return []resource.Change{resource.Creation(nil)}, nil
	case !exists:
		return nil, nil
	case r.ensure == absent:
		r.to = ""
		return []resource.Change{resource.Removal(nil)}, nil
	}
	var changes []resource.Change
	for _, s := range r.settings {
		value, ok := is.get(keyOf(s.attribute))
		if !ok {
			value = absent
		}
		if !slices.Contains(s.values, value) {
			r.edits = append(r.edits, s)
			changes = append(changes, resource.Change{
				Property: s.attribute, From: resource.Quote(value), To: resource.Quote(s.values[0]), Secret: isSecret(s.attribute),
			})
		}
	}
	return changes, nil
}

// Flush writes the new place before it clears the old, so that a crash loses nothing.
func (r *repo) Flush(_ context.Context, h *host.Host) error {
	c, is, err := r.find(h)
	if err != nil {
		return err
	}
	if r.to != "" {
		s := section{r.name, slices.Clone(is.lines)}
		for _, edit := range r.edits {
			key := keyOf(edit.attribute)
			s.set(key, edit.values[0])
			if edit.values[0] == absent {
				s.lines = slices.Delete(s.lines, s.index(key), s.index(key)+1)
			}
		}
		if err := r.replace(h, r.to, s); err != nil {
			h.Untend(typeName)
			return err
		}
		c.note(located{s, r.to})
	}
	if r.from != "" && r.from != r.to {
		defer h.Untend(typeName) // another file may have a repository of this name
		return r.replace(h, r.from)
	}
	return nil
}

// replace puts a section, or none, in place of ours. A file goes with its last repository.
func (r *repo) replace(h *host.Host, path string, with ...section) error {
	f, err := read(h, path)
	if err != nil {
		return err
	}
	if i := f.index(r.name); i >= 0 {
		f = slices.Replace(f, i, i+1, with...)
	} else {
		f = append(f, with...)
	}
	if len(f) == 1 {
		return h.Remove(path)
	}
	return h.WriteFile(path, []byte(f.String()), host.Perm{Mode: new(uint32(0o644))})
}

func describe(is located) *pcore.Hash {
	if is.path == "" {
		return resource.State("ensure", absent)
	}
	state := resource.State("ensure", "present")
	for _, a := range catalog.Native("yumrepo").Attributes {
		if value, ok := is.get(keyOf(a.Name)); ok && a.Property && a.Name != "ensure" && !isSecret(a.Name) {
			state.Set(pcore.String(a.Name), pcore.String(value))
		}
	}
	return state
}

func (r *repo) Read(_ context.Context, h *host.Host) (*pcore.Hash, error) {
	_, is, err := r.find(h)
	return describe(is), err
}

func list(_ context.Context, h *host.Host) ([]resource.Instance, error) {
	c, err := load(h)
	if err != nil {
		return nil, err
	}
	found := make([]resource.Instance, len(c.repos))
	for i, is := range c.repos {
		found[i] = resource.Instance{Title: is.name, State: describe(is)}
	}
	return found, nil
}

// Touches gives the file that the repository is in, and the one that it belongs in.
func (r *repo) Touches(s resource.Survey) []resource.Touch {
	c, is := &config{dirs: []string{usualDir}}, located{}
	if s.Host != nil {
		if actual, found, err := r.find(s.Host); err == nil {
			c, is = actual, found
		}
	}
	return resource.Paths(slices.Compact([]string{is.path, r.destination(c, is)})...)
}

// destination gives the file that the repository belongs in.
func (r *repo) destination(c *config, is located) string {
	switch {
	case r.target != absent:
		return c.pathFor(r.target)
	case is.path == "":
		return c.pathFor(r.name + ".repo")
	}
	return is.path
}
