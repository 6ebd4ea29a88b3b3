package hiera

import (
	"strings"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

// dataFile is the result of a data_hash function, indexed. It is immutable.
type dataFile struct {
	root    psych.Node
	hash    *pcore.Hash // nil if the file holds something else
	entries map[string]datum
}

// datum is the value of one key.
type datum struct {
	psych.Node
	interpolates bool
	flaw         *psych.Node // the part that Puppet would refuse, if any
}

func indexData(root psych.Node) *dataFile {
	data := &dataFile{root: root}
	data.hash, _ = root.Value.(*pcore.Hash)
	data.entries = make(map[string]datum, data.hash.Len())
	for i, e := range data.hash.Entries() {
		name, ok := e.Key.(pcore.String)
		if !ok {
			continue // no lookup can name it
		}
		d := datum{Node: psych.Node{Value: e.Value}}
		if i < len(root.Children) {
			d.Node = root.Children[i]
		}
		if flawIn(d.Node) != nil {
			d.Value, _ = pcore.Rewrite(d.Value, keywordSymbol)
			d.flaw = flawIn(d.Node)
		}
		d.interpolates = hasInterpolation(d.Value)
		data.entries[string(name)] = d
	}
	return data
}

// keywordSymbol replaces the two symbols that are Puppet's own keywords in Ruby.
func keywordSymbol(v pcore.Value) (pcore.Value, error) {
	switch v {
	case psych.Symbol("undef"):
		return pcore.Undef, nil
	case psych.Symbol("default"):
		return pcore.Default, nil
	}
	return v, nil
}

// flawIn returns the first value or key in n that data may not hold.
func flawIn(n psych.Node) *psych.Node {
	part := func(i int, v pcore.Value) psych.Node {
		if i < len(n.Children) {
			return psych.Node{Value: v, At: n.Children[i].At, Children: n.Children[i].Children}
		}
		return psych.Node{Value: v, At: n.At}
	}
	switch v := n.Value.(type) {
	case psych.Symbol, psych.BigInt:
		return &psych.Node{Value: v, At: n.At}
	case pcore.Array:
		for i, item := range v {
			if flaw := flawIn(part(i, item)); flaw != nil {
				return flaw
			}
		}
	case *pcore.Hash:
		for i, e := range v.Entries() {
			switch e.Key.(type) {
			case pcore.String, pcore.Integer, pcore.Float:
			default:
				return &psych.Node{Value: e.Key, At: part(i, nil).At}
			}
			if flaw := flawIn(part(i, e.Value)); flaw != nil {
				return flaw
			}
		}
	}
	return nil
}

// flawError explains what flawIn found. The subject ends before "has wrong type".
func flawError(flaw *psych.Node, whole pcore.Value, subject string) error {
	var what, hint string
	switch flaw.Value.(type) {
	case psych.Symbol:
		what, hint = "a Runtime Ruby Symbol", "Quote a value that starts with a colon."
	case psych.BigInt:
		what, hint = "a number that does not fit in a 64-bit Integer", "Quote it to keep it as text."
	default:
		what, hint = "a key that is "+flaw.Value.TypeName(), "Quote a key such as on, off, yes, no or null."
	}
	err := inData(flaw.At, "%s has wrong type, expects Puppet::LookupValue, got %s: it holds %s", subject, whole.TypeName(), what)
	err.Hint = hint
	return err
}

func parseYAML(src *diag.Source) (*dataFile, error) {
	root, err := psych.Load(src, psych.Options{Symbols: true, StringKeys: true})
	if err != nil {
		return nil, unparsable(src.Path, err)
	}
	return indexData(root), nil
}

func parseJSON(src *diag.Source) (*dataFile, error) {
	root, err := psych.LoadJSON(src)
	if err != nil {
		return nil, unparsable(src.Path, err)
	}
	return indexData(root), nil
}

// parserOf gives the reader behind a built-in data_hash function, or nil.
func parserOf(function string) func(*diag.Source) (*dataFile, error) {
	switch function {
	case "yaml_data":
		return parseYAML
	case "json_data":
		return parseJSON
	case "hocon_data":
		return parseHOCON
	}
	return nil
}

// readData calls a built-in data_hash function.
func (h *Hiera) readData(function, path string) (*dataFile, error) {
	h.note(input.File, path)
	if function == "hocon_data" {
		h.note(input.Variable, "") // its substitutions fall back on them
	}
	data, err := cached(h.Cache, function, path, parserOf(function))
	switch {
	case err != nil:
		return nil, err
	case data.hash != nil:
	case function == "json_data":
		return nil, inData(data.root.At, "Value returned from data_hash function 'json_data', when using location '%s', has wrong type, expects a Hash value, got %s",
			path, data.root.Value.TypeName())
	case h.strict() == "error" && pcore.Truthy(data.root.Value):
		return nil, inData(data.root.At, "%s: file does not contain a valid yaml hash", path)
	default:
		h.warn("hiera-empty-file", diag.Pos{}, "%s: file does not contain a valid yaml hash", path)
	}
	h.recordFile(path, data)
	return data, nil
}

// note tells the compile of what is about to be read.
func (h *Hiera) note(kind input.Kind, name string) {
	if h.World.Host != nil {
		h.World.Host.Note(kind, name)
	}
}

// warnOfForeignKeys tells of keys in a module's data that no lookup will take from it.
func (h *Hiera) warnOfForeignKeys(loc *location) {
	module := loc.level.layer.module
	if module == "" {
		return
	}
	prefix := module + "::"
	for _, e := range loc.data.hash.Entries() {
		if name := pcore.ToString(e.Key); name != optionsKey && !strings.HasPrefix(name, prefix) {
			h.warn("hiera-foreign-key", loc.data.entries[name].At,
				"Module '%s': Value returned from %s must use keys qualified with the name of the module; got %s", module, loc.source(), name)
		}
	}
}
