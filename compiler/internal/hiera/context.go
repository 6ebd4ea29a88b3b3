package hiera

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

const contextName = pcore.LookupContextName

// NewContext is Puppet::LookupContext.new, by which a manifest can call a backend itself.
func (h *Hiera) NewContext(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	if len(args) != 1 {
		return nil, fmt.Errorf("'new_%s' expects 1 argument, got %d", contextName, len(args))
	}
	given := args[0]
	module, named := given.(pcore.String)
	if given != pcore.Undef && (!named || module == "") {
		return nil, fmt.Errorf("'new_%s' parameter 'module_name' expects a value of type Undef or String[1], got %s", contextName, given.TypeName())
	}
	only := &level{entry: &entry{}, layer: &layer{module: string(module)}}
	return &lookupContext{h.begin(c.Scope), &location{level: only}}, nil
}

// lookupContext is both a call.Receiver, for functions, and a BackendContext.
type lookupContext struct {
	search search
	loc    *location
}

func (*lookupContext) TypeName() string { return contextName }
func (*lookupContext) String() string   { return contextName + "({})" }

func (c *lookupContext) Context() context.Context {
	if ctx := c.search.World.Context; ctx != nil {
		return ctx
	}
	return context.Background()
}

func (c *lookupContext) Data() (*pcore.Hash, error) {
	loc := c.loc
	if loc.option != "path" {
		return nil, inData(loc.level.at, needsPath, loc.level.function, loc.level.kind)
	}
	if loc.data == nil {
		var err error
		if loc.data, err = c.search.readData("yaml_data", loc.value); err != nil {
			return nil, err
		}
	}
	return loc.data.hash, nil
}

func (c *lookupContext) Interpolate(v pcore.Value) (pcore.Value, error) {
	return interpolator{search: c.search}.value(v)
}

func (c *lookupContext) Secret(text string) {
	if secret := c.search.World.Secret; secret != nil {
		secret(text)
	}
}

func (c *lookupContext) Explain(text string) { c.search.explainer.say("%s", text) }

// Method implements call.Receiver.
func (c *lookupContext) Method(name string) call.Function {
	var count int
	switch name {
	case "not_found", "explain", "cached_entries", "environment_name", "module_name":
	case "interpolate", "cache_all", "cache_has_key", "cached_value", "cached_file_data":
		count = 1
	case "cache":
		count = 2
	default:
		return nil
	}
	return function(func(site *call.Call, args []pcore.Value) (pcore.Value, error) {
		if len(args) != count {
			return nil, fmt.Errorf("'%s.%s' expects %d arguments, got %d", contextName, name, count, len(args))
		}
		return c.call(name, args, site.Block)
	})
}

func (c *lookupContext) call(name string, args []pcore.Value, block call.Block) (pcore.Value, error) {
	if err := c.checkInLookup(name, args); err != nil {
		return nil, err
	}
	memo := &c.loc.memo
	switch name {
	case "not_found":
		return nil, call.ErrNotFound
	case "environment_name":
		return pcore.String(c.search.World.Environment), nil
	case "module_name":
		if module := c.loc.level.layer.module; module != "" {
			return pcore.String(module), nil
		}
	case "interpolate":
		return c.Interpolate(args[0])
	case "explain":
		if c.search.explainer != nil && block != nil {
			v, err := block.Yield()
			if err != nil {
				return nil, err
			}
			c.Explain(pcore.ToString(v))
		}
	case "cache":
		memo.Set(args[0], args[1])
		return args[1], nil
	case "cache_all":
		all, ok := args[0].(*pcore.Hash)
		if !ok {
			return nil, fmt.Errorf("'%s.cache_all' expects a Hash value, got %s", contextName, args[0].TypeName())
		}
		for k, v := range all.All() {
			memo.Set(k, v)
		}
	case "cache_has_key":
		_, ok := memo.Get(args[0])
		return pcore.Boolean(ok), nil
	case "cached_value":
		v, _ := memo.Get(args[0])
		return v, nil
	case "cached_entries":
		return cachedEntries(memo.Clone(), block)
	case "cached_file_data":
		return c.search.cachedFileData(pcore.ToString(args[0]), block)
	}
	return pcore.Undef, nil
}

// checkInLookup refuses, as Puppet does, what a context that a manifest made can do only during a lookup.
func (c *lookupContext) checkInLookup(method string, args []pcore.Value) error {
	const outside = "'%s' was called outside a lookup: %s"
	switch {
	case len(c.search.stack) > 0:
	case method == "not_found":
		return fmt.Errorf(outside, method, "uncaught throw :no_such_key")
	case method == "explain", method == "interpolate" && strings.Contains(pcore.ToString(args[0]), "%{"):
		return fmt.Errorf(outside, method, "undefined method for nil")
	}
	return nil
}

func cachedEntries(entries *pcore.Hash, block call.Block) (pcore.Value, error) {
	if block == nil {
		pairs, _ := pcore.Iterate(entries) // a Hash is iterable
		return pairs, nil
	}
	_, most := block.Arity()
	for _, pair := range entries.Pairs() {
		args := pcore.Array{pair}
		if most == 2 {
			args, _ = pair.(pcore.Array)
		}
		if _, err := block.Yield(args...); errors.Is(err, call.ErrBreak) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return pcore.Undef, nil
}

// cachedFileData gives a file's text, or what block made of it the first time.
func (h *Hiera) cachedFileData(path string, block call.Block) (pcore.Value, error) {
	if v, ok := h.fileData[path]; ok {
		return v, nil
	}
	h.note(input.File, path)
	src, err := psych.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var v pcore.Value = pcore.String(src.Text)
	if block != nil {
		if v, err = block.Yield(v); err != nil {
			return nil, err
		}
	}
	if h.fileData == nil {
		h.fileData = map[string]pcore.Value{}
	}
	h.fileData[path] = v
	return v, nil
}
