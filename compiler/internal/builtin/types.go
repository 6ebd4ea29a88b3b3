package builtin

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

const annotationParams = "Type[Annotation] $type, Any $value, "

var typeFuncs = []Func{
	{Name: "new", Params: "Type $type, Any *$args, Callable &block?", Run: newValue},
	{
		Name:   "convert_to",
		Params: "Any $value, Type $type, Any *$args, Callable[1, 1] &block?",
		Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			return newValue(c, slices.Concat(args[1:2], args[:1], args[2:]))
		},
	},
	{Name: "type", Run: typeOf, Forms: []Form{
		{Params: "Any $value, Enum[detailed] $inference_method?"},
		{Params: "Any $value, Enum[reduced] $inference_method"},
		{Params: "Any $value, Enum[generalized] $inference_method"},
	}},
	{Name: "assert_type", Run: assertType, Forms: []Form{
		{Params: "Type $type, Any $value, Callable[Type, Type] &block?"},
		{Params: "String $type_string, Any $value, Callable[Type, Type] &block?"},
	}},
	{Name: "unwrap", Run: unwrap, Forms: []Form{
		{Params: "Sensitive $arg, Callable &block?"},
		{Params: "Any $arg, Callable &block?"},
	}},
	{Name: "annotate", Run: annotate, Forms: []Form{
		{Params: annotationParams + "Callable[0, 0] &block?"},
		{Params: annotationParams + "Variant[Enum[clear], Hash[String[1], Any]] $annotation_hash"},
		{Params: "Type[Pcore] $type, Any $value, Hash[Type[Annotation], Hash[String[1], Any]] $annotations", Run: annotateAll},
	}},
}

// scopeTypes finds aliases as the calling code would.
type scopeTypes struct{ scope call.Scope }

func (s scopeTypes) ResolveType(name string) (pcore.Type, error) {
	t, err := s.scope.Type(name)
	if _, unknown := errors.AsType[*pcore.UnknownTypeError](err); unknown {
		return nil, nil
	}
	return t, err
}

func construct(c *call.Call, t pcore.Value, args []pcore.Value) (pcore.Value, error) {
	if object, ok := t.(*pcore.ObjectType); ok && pcore.Name(object) == pcore.LookupContextName {
		return c.Scope.World().NewLookupContext(c, args)
	}
	now := func() time.Time { return c.Scope.World().Host.Now() }
	return pcore.New(t.(pcore.Type), args, now)
}

func newValue(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	v, err := construct(c, args[0], args[1:])
	return through(c, v, err)
}

func typeOf(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	if err := pcore.CheckSize(args[0]); err != nil {
		return nil, err
	}
	switch text(optional(args, 1)) {
	case "reduced":
		return pcore.Infer(args[0]), nil
	case "generalized":
		return pcore.Generalize(pcore.Infer(args[0])), nil
	}
	return pcore.InferDetailed(args[0]), nil
}

func assertType(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	t, ok := args[0].(pcore.Type)
	if !ok {
		var err error
		if t, err = pcore.ParseType(text(args[0]), scopeTypes{c.Scope}); err != nil {
			return nil, err
		}
	}
	if c.Block == nil {
		return args[1], pcore.AssertAs("assert_type():", t, args[1])
	}
	if ok, err := pcore.Check(t, args[1]); ok || err != nil {
		return args[1], err
	}
	return c.Block.Yield(t, pcore.InferDetailed(args[1]))
}

func unwrap(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	if secret, ok := args[0].(pcore.Sensitive); ok {
		return through(c, secret.Unwrap(), nil)
	}
	return through(c, args[0], nil)
}

// annotate reads, sets or clears a note on a value, for the rest of the compile.
func annotate(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	notes, key := &c.Scope.World().Annotations, pcore.Array{args[0], args[1]}
	note, known := notes.Get(key)
	attributes := optional(args, 2)
	if err := checkNotDeclared(args[0].(pcore.Type), args[1], attributes); err != nil {
		return nil, err
	}
	if is[pcore.String](attributes) {
		notes.Set(key, pcore.Undef)
		return note, nil
	}
	if declared, ok := args[1].(*pcore.ObjectType); ok && !known && attributes == pcore.Undef {
		attributes, _ = declared.Annotation(args[0].(pcore.Type))
	}
	var err error
	if attributes == pcore.Undef && note == pcore.Undef && c.Block != nil {
		attributes, err = c.Block.Yield()
	}
	if err != nil || attributes == pcore.Undef {
		return note, err
	}
	if note, err = construct(c, args[0], pcore.Array{attributes}); err == nil {
		notes.Set(key, note)
	}
	return note, err
}

// checkNotDeclared refuses to change an annotation that is part of a type's declaration.
func checkNotDeclared(kind pcore.Type, v, attributes pcore.Value) error {
	object, ok := v.(*pcore.ObjectType)
	if !ok || attributes == pcore.Undef {
		return nil
	}
	if _, declared := object.Annotation(kind); !declared {
		return nil
	}
	action := "redefine"
	if is[pcore.String](attributes) {
		action = "clear"
	}
	return fmt.Errorf("attempt to %s %s annotation declared on %s", action, pcore.Name(kind), pcore.Name(object))
}

// annotateAll sets several notes, and gives the value itself.
func annotateAll(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	for kind, attributes := range args[2].(*pcore.Hash).All() {
		if _, err := annotate(c, pcore.Array{kind, args[1], attributes}); err != nil {
			return nil, err
		}
	}
	return args[1], nil
}
