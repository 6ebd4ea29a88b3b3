package hiera

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/ruby/rbglob"
)

// layer is one hiera.yaml, with its hierarchies as the variables last read make them.
type layer struct {
	place         string // "Global", "Environment" or "Module"
	module        string
	config        *config
	resolved      bool
	watched       []watched
	levels        []*level
	defaultLevels []*level
	defaultRules  *rules
}

// level is an entry of a hierarchy after interpolation.
type level struct {
	*entry
	layer     *layer
	options   *pcore.Hash
	locations []*location
}

// location is one file or URI of a level, or the level itself if it names none.
type location struct {
	level    *level
	option   string // "path", "uri" or ""
	value    string
	original string
	missing  bool
	data     *dataFile      // a data_hash function's result, once called
	answers  map[string]hit // those of any other function
	memo     pcore.Hash     // what the function has cached
}

// open reads the configuration of the two layers that all keys share.
func (h *Hiera) open() (err error) {
	if h.opened {
		return nil
	}
	if h.GlobalConfig != "" {
		if h.global, err = h.openLayer("Global", "", h.GlobalConfig, ""); err != nil {
			return err
		}
	}
	if h.World.Dir != "" {
		h.environment, err = h.openLayer("Environment", "", filepath.Join(h.World.Dir, "hiera.yaml"), h.DataProvider)
	}
	h.opened = err == nil
	return err
}

// module returns a module's layer, or nil if there is no such module or it has no data.
func (h *Hiera) module(name string) (*layer, error) {
	l, known := h.modules[name]
	if known || name == "" {
		return l, nil
	}
	if i := slices.IndexFunc(h.World.Modules, func(m call.Module) bool { return m.Name == name }); i >= 0 {
		var err error
		if l, err = h.openLayer("Module", name, filepath.Join(h.World.Modules[i].Dir, "hiera.yaml"), ""); err != nil {
			return nil, err
		}
	}
	h.modules[name] = l
	return l, nil
}

func (h *Hiera) openLayer(place, module, path, provider string) (*layer, error) {
	h.note(input.Code, path)
	c, err := cached(h.Cache, "config", path, parseConfig)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, kind := diag.At(path, 0), strings.ToLower(place)
	switch {
	case c == nil:
	case c.version == 3 && place == "Global":
		return nil, inData(file, "pullet does not support hiera.yaml version 3: convert the global layer to version 5")
	case c.version == 3 && h.strict() == "error":
		article := map[string]string{"Module": "a", "Environment": "an"}[place]
		return nil, inData(file, "hiera.yaml version 3 cannot be used in %s %s: the file does not say 'version: 5'", article, kind)
	case c.version == 3:
		h.warn("hiera-version", file, "%s: hiera.yaml version 3 found at the %s root was ignored", path, kind)
		c = nil
	case c.version == 4 && place == "Global":
		return nil, inData(file, "hiera.yaml version 4 cannot be used in the global layer")
	case c.version == 4:
		h.deprecated(diag.Pos{}, "%s: Use of 'hiera.yaml' version 4 is deprecated. It should be converted to version 5", path)
	case c.defaultAt.Known() && module == "":
		return nil, inData(c.defaultAt, "'default_hierarchy' is only allowed in the module layer")
	}
	if c == nil || c.version < 5 {
		if module != "" {
			h.note(input.Code, filepath.Join(filepath.Dir(path), "metadata.json"))
			provider = moduleProvider(filepath.Dir(path))
		}
		c, err = h.legacyProvider(c, provider, kind, module, filepath.Dir(path))
		if c == nil {
			return nil, err
		}
	}
	return &layer{place: place, module: module, config: c}, nil
}

// moduleProvider returns the data_provider of a module's metadata.json, from before Hiera 5.
func moduleProvider(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, "metadata.json")) // one that cannot be read names no provider
	if !bytes.Contains(data, []byte(`"data_provider"`)) {
		return ""
	}
	metadata, _ := pcore.ParseJSON(data)
	hash, _ := metadata.(*pcore.Hash)
	provider, _ := hash.Field("data_provider")
	return pcore.ToString(provider)
}

// legacyProvider applies a data provider setting to a layer that has no version 5 configuration.
func (h *Hiera) legacyProvider(c *config, provider, kind, module, dir string) (*config, error) {
	if provider == "" {
		return c, nil
	}
	h.deprecated(diag.At(dir, 0), "Defining the %s data provider '%s' is deprecated. A 'hiera.yaml' file should be used instead", kind, provider)
	switch {
	case provider == "none":
		return nil, nil
	case provider == "hiera" && c != nil:
		return c, nil
	case provider == "hiera":
		return &config{dir: dir, version: 5, hierarchy: []entry{commonEntry("Common", yamlDefaults())}}, nil
	case provider == "function":
		function := kind + "::data"
		if module != "" {
			function = module + "::data"
		}
		only := entry{name: "Legacy function '" + function + "'", kind: legacyHash, function: function, datadir: literal("data")}
		return &config{dir: dir, version: 5, hierarchy: []entry{only}}, nil
	}
	return nil, fmt.Errorf("Environment '%s', cannot find %s_data_provider '%s'", h.World.Environment, kind, provider)
}

// resolve interpolates a layer's hierarchies, again if a variable that they use differs in this scope.
func (s search) resolve(l *layer) error {
	if l.resolved && !slices.ContainsFunc(l.watched, s.changed) {
		return nil
	}
	var watch []watched
	in := interpolator{search: s.begin(s.scope), config: true, watch: &watch}
	levels, err := in.levels(l, l.config.hierarchy)
	if err != nil {
		return err
	}
	defaultLevels, err := in.levels(l, l.config.defaultHierarchy)
	if err != nil {
		return err
	}
	l.resolved, l.watched, l.levels, l.defaultLevels = true, watch, levels, defaultLevels
	return nil
}

func (s search) changed(w watched) bool {
	v, set := s.scope.Var(w.key.root)
	if !set {
		return w.value != pcore.Undef
	}
	v, err := dig(w.key.text, v, w.key.path)
	if v == nil {
		v = pcore.Undef
	}
	return err != nil || !pcore.Identical(v, w.value)
}

func (in interpolator) levels(l *layer, entries []entry) ([]*level, error) {
	levels := make([]*level, len(entries))
	for i := range entries {
		lv := &level{entry: &entries[i], layer: l}
		levels[i], in.at = lv, lv.at
		datadir := lv.datadir.Value
		var err error
		if l.config.version == 5 {
			if datadir, err = in.node(lv.datadir); err != nil {
				return nil, err
			}
		}
		dir := pcore.RubyString(datadir)
		if !filepath.IsAbs(text(lv.datadir)) { // even if a variable now makes it start with a slash
			dir = strings.TrimLeft(dir, "/")
		}
		paths := in
		paths.lenient = l.config.version == 5
		if err := paths.locate(lv, joinPath(l.config.dir, dir)); err != nil {
			return nil, err
		}
		if lv.entry.options.Value != nil {
			options, err := in.node(lv.entry.options)
			if err != nil {
				return nil, err
			}
			lv.options, _ = options.(*pcore.Hash)
		}
	}
	return levels, nil
}

// joinPath is Ruby's Pathname#+: an absolute path stands alone, and only leading dots are resolved.
func joinPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	for {
		first, rest, _ := strings.Cut(path, "/")
		if first != "." && first != ".." {
			return strings.TrimSuffix(dir, "/") + "/" + path
		}
		dir, path = filepath.Join(dir, first), strings.TrimLeft(rest, "/")
	}
}

func (in interpolator) locate(lv *level, dir string) error {
	switch lv.form {
	case "":
		lv.locations = []*location{{level: lv}}
		return nil
	case "mapped_paths":
		return in.locateMapped(lv, dir)
	}
	for _, place := range lv.places {
		in.at = place.At
		value, err := in.text(text(place))
		if err != nil {
			return err
		}
		switch lv.form {
		case "uri":
			if strings.ContainsFunc(value, func(c rune) bool { return c <= ' ' || c > '~' }) {
				return inData(in.at, "bad URI (is not URI?): %q", value)
			}
			lv.locations = append(lv.locations, &location{level: lv, option: "uri", value: value, original: text(place)})
		case "glob":
			in.note(input.Glob, joinPath(dir, value))
			for _, path := range rbglob.Glob(joinPath(dir, value)) {
				if info, err := os.Stat(path); err != nil || !info.IsDir() {
					in.addPath(lv, path, text(place)).missing = false
				}
			}
		default:
			in.addPath(lv, joinPath(dir, strings.TrimSuffix(value, lv.extension)+lv.extension), text(place))
		}
	}
	return nil
}

func (h *Hiera) addPath(lv *level, path, original string) *location {
	h.note(input.Presence, path)
	_, err := os.Stat(path)
	// A file that may be there but is out of reach must fail when it is read, not pass for absent.
	missing := err != nil && !errors.Is(err, fs.ErrPermission)
	loc := &location{level: lv, option: "path", value: path, original: original, missing: missing}
	lv.locations = append(lv.locations, loc)
	return loc
}

func (in interpolator) locateMapped(lv *level, dir string) error {
	source, err := in.variable(text(lv.places[0]))
	if err != nil {
		return err
	}
	var elements pcore.Array
	switch source := source.(type) {
	case pcore.Array:
		elements = source
	case *pcore.Hash:
		elements = source.Pairs()
	case pcore.String:
		if source != "" {
			elements = pcore.Array{source}
		}
	default:
		if source != pcore.Undef {
			return inData(in.at, "mapped_paths needs '%s' to be an Array, a Hash or a String: undefined method 'empty?' for an instance of %s",
				text(lv.places[0]), source.TypeName())
		}
	}
	in.local = text(lv.places[1])
	for _, in.element = range elements {
		path, err := in.text(text(lv.places[2]))
		if err != nil {
			return err
		}
		in.addPath(lv, joinPath(dir, path), text(lv.places[2]))
	}
	return nil
}

// unparsable words the failure to read a file as Puppet does.
func unparsable(path string, err error) error {
	cause := diag.Locate(err, diag.At(path, 0))
	format := "Unable to parse (%s): %s"
	if _, ok := errors.AsType[*psych.ClassError](err); ok {
		format += ", which data may not hold"
	}
	out := inData(cause.At, format, path, cause.Message)
	out.Hint = cause.Hint
	return out
}
