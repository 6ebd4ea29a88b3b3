package hiera

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

type function func(*call.Call, []pcore.Value) (pcore.Value, error)

func (f function) Call(c *call.Call, args []pcore.Value) (pcore.Value, error) { return f(c, args) }
func (function) Returns() []string                                            { return nil }

// Function returns lookup, hiera, hiera_array, hiera_hash, hiera_include or a backend written in Go, and nil for any other name.
func (h *Hiera) Function(name string) call.Function {
	var merge pcore.String
	switch name {
	case "lookup":
		return function(h.lookupFunction)
	case "hiera":
		merge = "first"
	case "hiera_array", "hiera_include":
		merge = "unique"
	case "hiera_hash":
		merge = "hash"
	default:
		return h.builtinBackend(name)
	}
	return function(func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return h.hieraFunction(c, name, merge, args)
	})
}

const lookupForms = `
  (NameType = Variant[String, Array[String]] name, ValueType = Type value_type?, MergeType = Variant[String[1], Hash[String, Scalar]] merge?)
  (NameType name, Optional[ValueType] value_type, Optional[MergeType] merge, DefaultValueType = Any default_value)
  (Struct[{name => NameType, Optional['value_type', 'default_value', 'override', 'default_values_hash', 'merge']}] options_hash)
  (NameType name, Struct[{Optional['value_type', 'default_value', 'override', 'default_values_hash', 'merge']}] options_hash)`

func (h *Hiera) lookupFunction(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	a := lookupArguments{search: h.begin(c.Scope)}
	if err := a.read(args, c.Block); err != nil {
		return nil, fmt.Errorf("The function 'lookup' was called with arguments it does not accept. It expects one of:%s\n    rejected: %w", lookupForms, err)
	}
	return a.require(a.request)
}

type lookupArguments struct {
	search
	request
	name pcore.Value // as it was given, which is how the block gets it
}

func (a *lookupArguments) read(args []pcore.Value, block call.Block) error {
	if len(args) == 0 || len(args) > 4 {
		return fmt.Errorf("expects between 1 and 4 arguments, got %d", len(args))
	}
	options, named := args[len(args)-1].(*pcore.Hash)
	named = named && len(args) <= 2
	if named {
		for k, v := range options.All() {
			name := pcore.ToString(k)
			if name == "name" && len(args) == 2 {
				return errors.New("parameter 'options_hash' unrecognized key 'name'")
			}
			if err := a.set(name, v, true); err != nil {
				return err
			}
		}
		args = args[:len(args)-1]
	}
	for i, v := range args {
		// Undef stands for "not given" only in the form that ends in a default.
		if err := a.set([...]string{"name", "value_type", "merge", "default_value"}[i], v, len(args) == 4); err != nil {
			return err
		}
	}
	switch {
	case a.name == nil:
		return errors.New("parameter 'options_hash' expects a value for key 'name'")
	case block == nil:
		return nil
	case len(args) == 4:
		return errors.New("does not expect a block as well as a default value")
	}
	a.block = func() (pcore.Value, error) { return block.Yield(a.name) }
	return oneArgument(block)
}

func oneArgument(block call.Block) error {
	if least, most := block.Arity(); least > 1 || most == 0 {
		return fmt.Errorf("block expects 1 argument, got %d", least)
	}
	return nil
}

func (a *lookupArguments) set(name string, v pcore.Value, optional bool) error {
	var ok bool
	var want string
	hash, isHash := v.(*pcore.Hash)
	switch name {
	case "name":
		a.name, want, optional = v, "NameType = Variant[String, Array[String]]", false
		list, isList := v.(pcore.Array)
		if !isList {
			list = pcore.Array{v}
		}
		ok = !slices.ContainsFunc(list, func(item pcore.Value) bool {
			text, isText := item.(pcore.String)
			a.names = append(a.names, string(text))
			return !isText
		})
	case "value_type":
		want = "ValueType = Type"
		a.want, ok = v.(pcore.Type)
	case "merge":
		text, _ := v.(pcore.String)
		a.request.merge, want = v, "MergeType = Variant[String[1], Hash[String, Scalar]]"
		ok = text != "" || isHash && !slices.ContainsFunc(hash.Entries(), func(e pcore.Entry) bool {
			_, nested := e.Value.(*pcore.Hash)
			return nested || isArray(e.Value) || e.Value == pcore.Undef
		})
	case "default_value":
		a.fallback, ok = v, true
	case "override":
		a.overrides, ok, want = hash, isHash, "Hash[String, Any]"
	case "default_values_hash":
		a.defaults, ok, want = hash, isHash, "Hash[String, Any]"
	default:
		return fmt.Errorf("parameter 'options_hash' unrecognized key '%s'", name)
	}
	if ok || optional && v == pcore.Undef {
		return nil
	}
	return fmt.Errorf("parameter '%s' expects a %s value, got %s", name, want, v.TypeName())
}

// hieraFunction is the functions from before lookup. Their last argument, a level to
// put on top of the hierarchy, means nothing to a version 5 configuration.
func (h *Hiera) hieraFunction(c *call.Call, name string, merge pcore.String, args []pcore.Value) (pcore.Value, error) {
	if len(args) == 1 && c.Block == nil && isArray(args[0]) {
		args, _ = args[0].(pcore.Array)
	}
	var key pcore.String
	ok := len(args) > 0 && len(args) <= 3 && (c.Block == nil || len(args) < 3 && oneArgument(c.Block) == nil)
	if ok {
		key, ok = args[0].(pcore.String)
	}
	if !ok {
		return nil, fmt.Errorf("The function '%s' was called with arguments it does not accept. It expects one of:\n"+
			"  (Tuple[String, Any, Any, 1, 3] args)\n  (String key, Any default?, Any override?)\n"+
			"  (String key, Any override?) with a block of 1 argument\n    rejected: got %d arguments, where parameter 'key' expects a String value", name, len(args))
	}
	h.deprecated(c.At, "The function '%s' is deprecated in favor of using 'lookup'.", name)
	r := request{names: []string{string(key)}, merge: merge}
	if c.Block != nil {
		r.block = func() (pcore.Value, error) { return c.Block.Yield(key) }
	} else if len(args) > 1 {
		r.fallback = args[1]
	}
	if err := h.open(); err != nil {
		return nil, err
	}
	s := h.begin(c.Scope)
	s.globalOnly = h.environment == nil || h.environment.config.version < 5
	v, err := s.require(r)
	if err != nil || name != "hiera_include" {
		return v, err
	}
	if v == pcore.Undef {
		return nil, diag.Errorf(c.At, "Could not find data item %s", key)
	}
	if list, isList := v.(pcore.Array); isList && len(list) == 0 || v == pcore.String("") {
		return pcore.Undef, nil
	}
	return c.Scope.Call("include", c.At, []pcore.Value{v}, nil)
}
