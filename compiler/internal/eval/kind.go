package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// kind is a type of resource: a defined type, or one that is applied.
type kind struct {
	name   string // capitalised
	lower  string
	def    *definition
	schema *catalog.Schema
	keys   []string // the namevars, in alphabetical order
	// ruby is a module's declaration of a native type, and rubyText its text. It is run
	// only if the native schema and that text do not agree on an attribute.
	ruby     loader.Place
	rubyText string
	verdicts map[string]bool // on attribute names

	collecting *collectable

	// A title is parsed to look for a clash, and then again to declare it.
	lastTitle string
	lastParts catalog.TitleParts
}

// vendored reports whether Puppet's agent package brings the module of a native type along.
func vendored(module string) bool {
	return module == "" || strings.HasSuffix(module, "_core") && module != "mailalias_core"
}

func isCoreKind(name string) bool {
	schema := catalog.Native(name)
	return schema != nil && schema.Module == ""
}

// findKind finds a type of resource by name, or gives nil.
func (c *Compile) findKind(name string) (*kind, error) {
	if k := c.kinds[name]; k != nil {
		return k, nil
	}
	lower := className(name)
	k := c.kinds[lower]
	if k == nil {
		k = &kind{name: catalog.Capitalize(lower), lower: lower, keys: []string{"name"}}
		err := c.findSchema(k, lower)
		if err == nil && k.schema == nil {
			k.def, err = c.findNamed(lower, defineKind)
		}
		if err != nil || k.schema == nil && k.def == nil {
			return nil, err
		}
		if k.schema != nil {
			k.keys = slices.Sorted(slices.Values(k.schema.Namevars()))
		}
	}
	c.kinds[name], c.kinds[lower] = k, k
	return k, nil
}

func (c *Compile) findSchema(k *kind, name string) (err error) {
	if strings.Contains(name, ":") {
		return nil
	}
	native, home := catalog.Native(name), ""
	if native != nil {
		home = native.Module
		if home == "" {
			k.schema = native
			return nil
		}
	}
	c.note(input.ResourceType, strings.TrimSpace(name+" "+home))
	place := c.in.Env.ResourceType(name, home)
	switch {
	case place.Path == "" && vendored(home):
		k.schema = native
	case place.Path == "":
	case home != "" && place.Module == home:
		k.schema, k.ruby = native, place
		c.note(input.File, place.Path)
		k.rubyText, err = c.in.Env.Text(place)
	default:
		k.schema, err = c.rubyResourceType(name, place)
	}
	return err
}

// accepts reports whether a resource has an attribute.
func (c *Compile) accepts(r *resource, name string) (bool, error) {
	if name == "name" || isMetaparameter(name) {
		return true, nil
	}
	if r.def != nil {
		err := c.resolveParameters(r.def)
		return r.def.types.find(name) != nil, err
	}
	k := r.kind
	known, decided := k.verdicts[name]
	if decided {
		return known, nil
	}
	known = k.schema.Attribute(name) != nil
	// Neither of these need be spelled out in a declaration.
	implicit := name == "ensure" || name == "provider"
	if k.ruby.Path != "" && (!known || !implicit && !strings.Contains(k.rubyText, name)) {
		declared, err := c.rubyResourceType(k.lower, k.ruby)
		if err != nil {
			return false, err
		}
		known = declared.Attribute(name) != nil
	}
	if k.verdicts == nil {
		k.verdicts = map[string]bool{}
	}
	k.verdicts[name] = known
	return known, nil
}

// namevar is the attribute that "name" stands for.
func (k *kind) namevar() string {
	if k == nil || len(k.keys) != 1 {
		return "name"
	}
	return k.keys[0]
}

// parseTitle gives the namevars that a title stands for, or nil if it is simply the namevar.
func (k *kind) parseTitle(title string) (catalog.TitleParts, error) {
	if k == nil || k.schema == nil || k.schema.Key == nil {
		return nil, nil
	}
	if k.lastParts != nil && k.lastTitle == title {
		return k.lastParts, nil
	}
	parts := k.schema.Key(title)
	k.lastTitle, k.lastParts = title, parts
	if parts == nil {
		return nil, fmt.Errorf("No set of title patterns matched the title %q.", title)
	}
	return parts, nil
}

// identity gives the values of r's namevars, under which it is known besides its title.
func (r *resource) identity() (pcore.Array, error) {
	parts, err := r.kind.parseTitle(r.Title)
	keys, namevar := []string{"name"}, r.kind.namevar()
	if r.kind != nil {
		keys = r.kind.keys
	}
	values := make(pcore.Array, len(keys))
	for i, key := range keys {
		values[i] = r.get(key)
		if values[i] != pcore.Undef {
			continue
		}
		if part, ok := parts.Get(key); ok {
			values[i] = pcore.String(part)
		} else if key == namevar {
			values[i] = pcore.String(r.Title)
		}
	}
	return values, err
}

// aliasOf makes one key of the values of namevars. A single String is as good as a title.
func aliasOf(identity pcore.Array) string {
	if len(identity) == 1 && is[pcore.String](identity[0]) {
		return string(identity[0].(pcore.String))
	}
	var buffer [96]byte
	key := buffer[:0]
	for _, v := range identity {
		if text, ok := v.(pcore.String); ok {
			key = append(append(strconv.AppendInt(append(key, 0), int64(len(text)), 10), ':'), text...)
		} else if key = append(key, 0); v != pcore.Undef {
			key = append(append(key, '='), pcore.Inspect(v)...)
		}
	}
	return string(key)
}

// kindNames lists the types of resource that a misspelt one may be.
func (c *Compile) kindNames() []string {
	env := c.in.Env
	return slices.Concat(catalog.NativeNames(), env.Names(loader.ResourceTypes), env.Names(loader.Classes), slices.Collect(maps.Keys(c.named)))
}

func (c *Compile) kindHint(name string) string {
	name = className(name)
	if native := catalog.Native(name); native != nil {
		return fmt.Sprintf("The type comes with the module '%s', which is not on the module path.", native.Module)
	}
	if c.named[name] != nil {
		return fmt.Sprintf("%s is a class. Declare it with include, or as class { '%[1]s': }.", name)
	}
	hint := diag.DidYouMean(name, c.kindNames())
	if strings.Contains(name, "::") {
		return cmp.Or(hint, c.moduleHint(name))
	}
	return hint
}
