package hiera

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

const needsPath = "'%s' one of 'path', 'paths' 'glob', 'globs' or 'mapped_paths' must be declared in hiera.yaml when using this %s function"

// source names the function and place that a value came from.
func (loc *location) source() string {
	name := fmt.Sprintf("%s function '%s'", loc.level.kind, loc.level.function)
	if loc.option != "" {
		name += ", when using location '" + loc.value + "',"
	}
	return name
}

// options is the level's options with the location among them.
func (loc *location) options() *pcore.Hash {
	options := loc.level.options.Clone()
	if loc.option != "" {
		options.Set(pcore.String(loc.option), pcore.String(loc.value))
	}
	return options
}

func (s search) inLocation(loc *location, k key) (found hit, err error) {
	if s.explainer != nil {
		defer s.explainer.location(loc)()
	}
	switch {
	case loc.missing:
		return hit{}, nil
	case loc.level.kind == lookupKey:
		found, err = s.ask(loc, k.root, pcore.String(k.root))
	case loc.level.kind == dataDig:
		found, err = s.ask(loc, k.text, slices.Concat(pcore.Array{pcore.String(k.root)}, k.path))
		if err == nil && found.Value != nil {
			found.Value, err = bury(found.Value, k.path)
		}
	default:
		found, err = s.inDataHash(loc, k.root)
	}
	if err == nil {
		s.explainer.found(k.root, found)
	}
	return found, err
}

func (s search) inDataHash(loc *location, name string) (hit, error) {
	if loc.data == nil {
		data, err := s.callDataHash(loc)
		if data == nil {
			return hit{}, err
		}
		loc.data = data
		s.warnOfForeignKeys(loc)
	}
	d := loc.data.entries[name]
	if d.flaw != nil {
		return hit{}, flawError(d.flaw, d.Value, "Value for key '"+name+"', in hash returned from "+loc.source())
	}
	if !d.interpolates {
		return d.Node, nil
	}
	v, err := interpolator{search: s}.node(d.Node)
	return hit{Value: v, At: d.At, Children: d.Children}, err
}

// callDataHash returns nil if the function says not_found.
func (s search) callDataHash(loc *location) (*dataFile, error) {
	lv := loc.level
	if lv.kind == dataHash && parserOf(lv.function) != nil {
		if loc.option != "path" || lv.options.Len() > 0 {
			err := inData(lv.at, needsPath, lv.function, dataHash)
			err.Hint = "It takes a path and no options. Those under defaults reach every level that has none of its own."
			return nil, err
		}
		return s.readData(lv.function, loc.value)
	}
	var args []pcore.Value
	if lv.kind == dataHash {
		args = []pcore.Value{loc.options(), &lookupContext{s, loc}}
	}
	v, err := s.callFunction(lv, args)
	if err != nil || v == nil {
		return nil, err
	}
	if _, ok := v.(*pcore.Hash); !ok {
		return nil, inData(lv.at, "Value returned from %s has wrong type, expects a Hash value, got %s", loc.source(), v.TypeName())
	}
	return indexData(psych.Node{Value: v}), nil
}

// ask calls a lookup_key or data_dig function. What it finds is kept and not interpolated.
func (s search) ask(loc *location, name string, argument pcore.Value) (hit, error) {
	if found, asked := loc.answers[name]; asked {
		return found, nil
	}
	lv, context := loc.level, &lookupContext{s, loc}
	var found hit
	var err error
	if backend := s.Backends[lv.function]; backend != nil && lv.kind == lookupKey {
		v, ok, err := backend(name, loc.options(), context)
		if loc.data != nil {
			found.At = loc.data.entries[name].At
		}
		if _, described := errors.AsType[*diag.Error](err); described {
			return hit{}, err
		} else if err != nil {
			return hit{}, inData(found.At, "%w", err)
		}
		if ok {
			found.Value = v
		}
	} else if found.Value, err = s.callFunction(lv, []pcore.Value{argument, loc.options(), context}); err != nil || found.Value == nil {
		return hit{}, err // as in Puppet, a function that found nothing is asked again
	}
	if flaw := flawIn(found); flaw != nil {
		return hit{}, flawError(flaw, found.Value, "Value for key '"+name+"', returned from "+loc.source())
	}
	if loc.answers == nil {
		loc.answers = map[string]hit{}
	}
	loc.answers[name] = found
	return found, nil
}

// callFunction returns nil if the function says not_found.
func (s search) callFunction(lv *level, args []pcore.Value) (pcore.Value, error) {
	f, err := s.Options.Function(lv.function)
	if err != nil {
		return nil, err
	}
	if f == nil {
		missing := inData(lv.at, "Unable to find '%s' function named '%s'", lv.kind, lv.function)
		missing.Hint = diag.DidYouMean(lv.function, []string{"yaml_data", "json_data", "hocon_data", "eyaml_lookup_key", "hiera_vault"})
		return nil, missing
	}
	v, err := f.Call(&call.Call{Scope: s.scope, Name: lv.function}, args)
	if errors.Is(err, call.ErrNotFound) {
		return nil, nil
	}
	return v, err
}

// builtinBackend makes a built-in data_hash function or a Backend callable from a backend that wraps it.
func (h *Hiera) builtinBackend(name string) call.Function {
	backend, count := h.Backends[name], 3
	if parserOf(name) != nil {
		backend, count = nil, 2
	} else if backend == nil {
		return nil
	}
	return function(func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		if len(args) != count {
			return nil, fmt.Errorf("'%s' expects %d arguments, got %d", name, count, len(args))
		}
		options, isHash := args[count-2].(*pcore.Hash)
		outer, isContext := args[count-1].(*lookupContext)
		if !isHash || !isContext {
			return nil, fmt.Errorf("'%s' expects a Hash of options and a %s value", name, contextName)
		}
		loc := &location{level: outer.loc.level}
		if path, ok := options.Field("path"); ok {
			loc.option, loc.value = "path", pcore.ToString(path)
		}
		if backend != nil {
			v, found, err := backend(pcore.ToString(args[0]), options, &lookupContext{outer.search, loc})
			if err == nil && !found {
				err = call.ErrNotFound
			}
			return v, err
		}
		if loc.option == "" {
			return nil, fmt.Errorf(needsPath, name, dataHash)
		}
		data, err := h.readData(name, loc.value)
		if err != nil {
			return nil, err
		}
		return data.hash.Clone(), nil
	})
}
