package hiera

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

// The kinds of backend function.
const (
	dataHash     = "data_hash"
	lookupKey    = "lookup_key"
	dataDig      = "data_dig"
	hiera3       = "hiera3_backend"
	legacyHash   = "v4_data_hash"
	functionKeys = "data_hash, lookup_key, data_dig, or hiera3_backend"
	locationKeys = "path, paths, glob, globs, uri, uris, or mapped_paths"
)

// config is a checked hiera.yaml. It is immutable, and shared between compiles.
type config struct {
	path             string // "" for one that no file holds
	dir              string
	version          int
	hierarchy        []entry
	defaultHierarchy []entry
	defaultAt        diag.Pos // of default_hierarchy, which only a module may have
}

// entry is one level of a hierarchy, before interpolation.
type entry struct {
	name           string
	at             diag.Pos
	kind, function string
	datadir        psych.Node
	form           string       // "path", "glob", "uri", "mapped_paths", or "" for no location
	places         []psych.Node // Strings
	extension      string       // what version 4 adds to a path
	options        psych.Node
}

func text(n psych.Node) string {
	s, _ := n.Value.(pcore.String)
	return string(s)
}

// section is a hash in hiera.yaml.
type section struct {
	psych.Node
	where string // as a type mismatch names it: "entry 'hierarchy' index 0 "
}

func (s section) get(name string) (psych.Node, bool) {
	hash, _ := s.Value.(*pcore.Hash)
	if _, ok := hash.Field(name); !ok {
		return psych.Node{}, false
	}
	return s.Find(pcore.String(name)), true
}

// given is get for a key that may also be written with no value.
func (s section) given(name string) (psych.Node, bool) {
	n, ok := s.get(name)
	return n, ok && pcore.Truthy(n.Value)
}

// present returns those of names that the section has.
func (s section) present(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { _, ok := s.get(name); return !ok })
}

// configReader keeps the first mistake that it meets.
type configReader struct {
	config
	err *diag.Error
}

func (r *configReader) fail(at diag.Pos, format string, args ...any) {
	if r.err == nil {
		r.err = inData(at, format, args...)
	}
}

func (r *configReader) mismatch(at diag.Pos, format string, args ...any) {
	r.fail(at, "The Lookup Configuration at '%s' has wrong type, %s", r.path, fmt.Sprintf(format, args...))
}

func (r *configReader) expect(n psych.Node, where, want string) bool {
	got := n.Value.TypeName()
	switch {
	case got != want && (want == "Array" || want == "Integer"):
		r.mismatch(n.At, "%sexpects an %s value, got %s", where, want, got)
	case got != want:
		r.mismatch(n.At, "%sexpects a %s value, got %s", where, want, got)
	case n.Value == pcore.String(""):
		r.mismatch(n.At, "%sexpects a String[1] value, got String", where)
	}
	return got == want
}

// check holds a section to its keys. Any not handled here must be a String.
func (r *configReader) check(s section, known ...string) {
	if !r.expect(s.Node, s.where, "Hash") {
		return
	}
	for i, e := range s.Value.(*pcore.Hash).Entries() {
		name, n := pcore.ToString(e.Key), s.Children[i]
		if !slices.Contains(known, name) {
			if r.err == nil {
				r.mismatch(n.At, "%sunrecognized key '%s'", s.where, name)
				r.err.Hint = diag.DidYouMean(name, known)
			}
			continue
		}
		where := s.where + "entry '" + name + "' "
		switch name {
		case "version":
			r.expect(n, where, "Integer")
		case "defaults", "hierarchy":
		case "default_hierarchy", "plan_hierarchy":
			r.expect(n, where, "Array")
		case "options":
			r.checkOptions(n, where)
		case "paths", "globs", "uris", "mapped_paths":
			r.checkList(n, name, where)
		default:
			r.expect(n, where, "String")
		}
	}
}

func (r *configReader) checkList(n psych.Node, name, where string) {
	switch {
	case !r.expect(n, where, "Array"):
		return
	case name == "mapped_paths" && len(n.Children) != 3:
		r.mismatch(n.At, "%sexpects size to be 3, got %d", where, len(n.Children))
	case len(n.Children) == 0 && r.version == 5:
		r.mismatch(n.At, "%sexpects size to be at least 1, got 0", where)
	}
	for i, item := range n.Children {
		r.expect(item, where+"index "+strconv.Itoa(i)+" ", "String")
	}
}

func (r *configReader) checkOptions(n psych.Node, where string) {
	if !r.expect(n, where, "Hash") {
		return
	}
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for i, e := range n.Value.(*pcore.Hash).Entries() {
		name := pcore.ToString(e.Key)
		if strings.IndexAny(name, letters) != 0 || strings.TrimRight(name, "_-:") != name ||
			strings.Trim(strings.TrimPrefix(name[1:], ":"), letters+"0123456789_-") != "" {
			r.mismatch(n.Children[i].At, "%skey of entry '%s' expects a match for Pattern[/\\A[A-Za-z](:?[0-9A-Za-z_-]*[0-9A-Za-z])?\\z/], got '%[2]s'", where, name)
		}
		if !pcore.IsData(e.Value) {
			r.mismatch(n.Children[i].At, "%sentry '%s' expects a Data value, got %s", where, name, e.Value.TypeName())
		}
	}
}

// parseConfig reads a hiera.yaml. Of version 3 it gives the number alone.
func parseConfig(src *diag.Source) (*config, error) {
	root, err := psych.Load(src, psych.Options{Symbols: true, StringKeys: true})
	if err != nil {
		return nil, unparsable(src.Path, err)
	}
	r := configReader{config: config{path: src.Path, dir: filepath.Dir(src.Path), version: 3}}
	top := section{Node: root}
	version, versioned := top.given("version")
	if versioned {
		digits, _, _ := strings.Cut(pcore.ToString(version.Value), ".")
		r.version, _ = strconv.Atoi(digits)
	}
	switch r.version {
	case 3:
	case 4:
		r.check(top, "version", "datadir", "hierarchy")
		r.readVersion4(top)
	case 5:
		r.check(top, "version", "defaults", "hierarchy", "plan_hierarchy", "default_hierarchy")
		r.readVersion5(top)
	default:
		r.fail(version.At, "This runtime does not support hiera.yaml version %d", r.version)
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.config, nil
}

func literal(text string) psych.Node { return psych.Node{Value: pcore.String(text)} }

// commonEntry is the hierarchy of a hiera.yaml that gives none.
func commonEntry(name string, defaults entry) entry {
	defaults.name, defaults.form, defaults.places = name, "path", []psych.Node{literal("common.yaml")}
	return defaults
}

func yamlDefaults() entry {
	return entry{kind: dataHash, function: "yaml_data", datadir: literal("data")}
}

func (r *configReader) readVersion5(top section) {
	defaults := yamlDefaults()
	if n, ok := top.given("defaults"); ok {
		s := section{n, "entry 'defaults' "}
		r.check(s, dataHash, lookupKey, dataDig, "datadir", "options")
		defaults = r.inherit(entry{at: n.At, datadir: defaults.datadir}, s, "defaults")
	}
	level := func(s section) entry { return r.level(s, defaults) }
	if _, ok := top.given("hierarchy"); ok {
		r.hierarchy = r.levels(top, "hierarchy", level)
	} else {
		r.hierarchy = []entry{r.complete(commonEntry("Common", defaults))}
	}
	r.levels(top, "plan_hierarchy", level)
	r.defaultHierarchy = r.levels(top, "default_hierarchy", level)
	if n, ok := top.get("default_hierarchy"); ok {
		r.defaultAt = n.At
	}
}

func (r *configReader) levels(top section, name string, read func(section) entry) []entry {
	list, ok := top.get(name)
	if !ok || !r.expect(list, "entry '"+name+"' ", "Array") {
		return nil
	}
	entries := make([]entry, len(list.Children))
	lines := map[string]int32{}
	for i, n := range list.Children {
		e := read(section{n, "entry '" + name + "' index " + strconv.Itoa(i) + " "})
		if first, again := lines[e.name]; again && name != "plan_hierarchy" {
			r.fail(e.at, "Hierarchy name '%s' defined more than once. First defined at (line: %d)", e.name, first)
		}
		entries[i], lines[e.name] = e, e.at.Line
	}
	return entries
}

func (r *configReader) required(s section, name string) string {
	n, ok := s.get(name)
	if !ok {
		r.mismatch(s.At, "%sexpects a value for key '%s'", s.where, name)
	}
	return text(n)
}

func (r *configReader) level(s section, e entry) entry {
	r.check(s, "name", "options", dataHash, lookupKey, dataDig, hiera3, legacyHash,
		"path", "paths", "glob", "globs", "uri", "uris", "mapped_paths", "datadir")
	e.name, e.at = r.required(s, "name"), s.At
	e = r.complete(r.inherit(e, s, "hierarchy '"+e.name+"'"))
	forms := s.present("path", "paths", "glob", "globs", "uri", "uris", "mapped_paths")
	if len(forms) > 1 {
		r.fail(s.At, "Only one of %s can be defined in hierarchy '%s'", locationKeys, e.name)
	}
	for _, form := range forms {
		n, _ := s.get(form)
		e.form, e.places = form, n.Children
		if !strings.HasSuffix(form, "s") {
			e.places = []psych.Node{n}
		} else if form != "mapped_paths" {
			e.form = strings.TrimSuffix(form, "s")
		}
	}
	return e
}

// inherit returns e with the function, datadir and options that s gives.
func (r *configReader) inherit(e entry, s section, label string) entry {
	kinds := s.present(dataHash, lookupKey, dataDig, hiera3, legacyHash)
	if len(kinds) > 1 {
		r.fail(s.At, "Only one of %s can be defined in %s", functionKeys, label)
	}
	for _, kind := range kinds {
		n, _ := s.get(kind)
		e.kind, e.function = kind, text(n)
	}
	if n, ok := s.get("datadir"); ok {
		e.datadir = n
	}
	if n, ok := s.get("options"); ok {
		e.options = n
		for _, reserved := range (section{Node: n}).present("path", "uri") {
			r.fail(n.At, "Option key '%s' used in %s is reserved by Puppet", reserved, label)
		}
	}
	return e
}

func (r *configReader) complete(e entry) entry {
	switch e.kind {
	case "":
		r.fail(e.at, "One of %s must be defined in hierarchy '%s'", functionKeys, e.name)
	case hiera3:
		r.fail(e.at, "'hiera3_backend' is only allowed in the global layer of Puppet, and pullet does not run Hiera 3 backends: replace '%s' with a data_hash or lookup_key function", e.function)
	}
	return e
}

func (r *configReader) readVersion4(top section) {
	defaults := yamlDefaults()
	if n, ok := top.given("datadir"); ok {
		defaults.datadir = n
	}
	if _, ok := top.given("hierarchy"); !ok {
		r.hierarchy = []entry{commonEntry("common", defaults)}
		return
	}
	r.hierarchy = r.levels(top, "hierarchy", func(s section) entry {
		r.check(s, "backend", "name", "datadir", "path", "paths")
		e := r.inherit(defaults, s, "")
		e.name, e.at, e.form = r.required(s, "name"), s.At, "path"
		backend := r.required(s, "backend")
		if backend != "yaml" && backend != "json" {
			r.fail(s.At, "No data provider is registered for backend '%s'", backend)
		}
		e.function, e.extension = backend+"_data", "."+backend
		if paths, ok := s.get("paths"); ok {
			e.places = paths.Children
		} else {
			path, _ := s.get("path")
			e.places = []psych.Node{{Value: pcore.String(cmp.Or(text(path), e.name)), At: s.At}}
		}
		return e
	})
}
