package pcore

import (
	"fmt"
	"slices"
	"strings"
)

const initHashKey String = "_pcore_init_hash"

// structElement is one field of a Struct on its way to or from rich data.
type structElement struct{ key, value Value }

func (structElement) TypeName() string { return "Pcore::StructElement" }

// metaFields names the fields that rich data has for a kind of type.
func metaFields(k kind) []string {
	switch k {
	case kInteger, kFloat, kTimestamp, kTimespan:
		return []string{"from", "to"}
	case kString:
		return []string{"size_type_or_value"}
	case kRegexp:
		return []string{"pattern"}
	case kEnum:
		return []string{"values", "case_insensitive"}
	case kPattern:
		return []string{"patterns"}
	case kSemVer:
		return []string{"ranges"}
	case kURI:
		return []string{"parameters"}
	case kRuntime:
		return []string{"runtime", "name_or_pattern"}
	case kCollection:
		return []string{"size_type"}
	case kArray:
		return []string{"element_type", "size_type"}
	case kHash:
		return []string{"key_type", "value_type", "size_type"}
	case kTuple:
		return []string{"types", "size_type"}
	case kStruct:
		return []string{"elements"}
	case kVariant:
		return []string{"types"}
	case kOptional, kNotUndef, kType, kIterable, kIterator:
		return []string{"type"}
	case kInit:
		return []string{"type", "init_args"}
	case kCallable:
		return []string{"param_types", "block_type", "return_type"}
	case kReference:
		return []string{"type_string"}
	case kResource:
		return []string{"type_name", "title"}
	case kClass:
		return []string{"class_name"}
	case kExtension:
		return []string{"base_type", "init_parameters"}
	}
	return nil
}

func (e *encoder) typ(t Type) Value {
	if slices.Contains(e.open, t) {
		return e.typ(Unresolved(Name(t)))
	}
	e.open = append(e.open, t)
	defer func() { e.open = e.open[:len(e.open)-1] }()

	k := kindOf(t)
	name := "Pcore::" + kindNames[k] + "Type"
	var values Array
	switch t := t.(type) {
	case *Alias:
		return e.record(name, []Entry{{String("name"), String(t.name)}, {String("type_expr"), Undef}, {String("resolved_type"), t.Resolved()}})
	case *ObjectType:
		return e.record(name, []Entry{{initHashKey, t.initHash()}})
	case *TypeSet:
		init := t.init.Clone()
		if t.types.Len() > 0 {
			init.Set(String("types"), t.types)
		}
		return e.record(name, []Entry{{initHashKey, init}})
	case ResourceType:
		values = slices.DeleteFunc(Array{String(t.Name), String(t.Title)}, func(v Value) bool { return v == String("") })
	case ClassType:
		if t.Name != "" {
			values = Array{String(t.Name)}
		}
	case *basic:
		values = e.metaValues(t)
	}
	isDefault := func(v Value) bool { return is[undef](v) || k == kHash && Identical(v, AnyType) }
	for k != kCallable && len(values) > 0 && isDefault(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	record := e.record(name, nil)
	for i, v := range values {
		if k != kStruct {
			v = e.encode(v)
		}
		record.Set(String(metaFields(k)[i]), v)
	}
	return record
}

// metaValues gives the values for metaFields. Those of a Struct are already encoded.
func (e *encoder) metaValues(t *basic) Array {
	size := Undef
	if t.size != nil {
		size = t.size.integerType()
	}
	types := Array(mapSlice(t.of, func(inner Type) Value {
		if inner == nil {
			return Undef
		}
		return inner
	}))
	switch t.kind {
	case kInteger, kFloat, kTimestamp, kTimespan:
		return replaced(t.args, Default, Undef)
	case kBoolean, kSensitive:
		return nil // Puppet's format has no place for their parameters
	case kString:
		return append(slices.Clip(t.args), size)
	case kRegexp:
		return mapSlice(t.args, func(re Value) Value { return String(re.(*Regexp).Pattern()) })
	case kEnum:
		return replaced(Array{t.args, Boolean(t.fold)}, Boolean(false), Undef)
	case kPattern:
		return Array{Array(mapSlice(t.args, func(re Value) Value { return exactly(kRegexp, re) }))}
	case kSemVer:
		if len(t.args) > 0 {
			return Array{t.args}
		}
	case kCollection:
		return Array{size}
	case kArray, kHash:
		if len(types) == 0 && t.size != nil {
			types = Array{AnyType, AnyType}[:1+t.kind-kArray]
		}
		return append(types, size)
	case kTuple, kVariant:
		return Array{types, size}
	case kStruct:
		elements := Array{}
		for i, value := range types {
			elements = append(elements, e.record("Pcore::StructElement", []Entry{{String("key_type"), t.keyType(i)}, {String("value_type"), value}}))
		}
		return Array{elements}
	case kCallable:
		return append(types, Undef, Undef, Undef)[:3]
	case kInit:
		if len(t.args) > 0 {
			return append(types, t.args)
		}
	case kExtension:
		return append(types, t.extensionParameters())
	}
	return append(types, t.args...)
}

func replaced(values Array, old, with Value) Array {
	return mapSlice(values, func(v Value) Value {
		if !is[Array](v) && v == old {
			return with
		}
		return v
	})
}

func (d *decoder) typ(meta string, data *Hash) (Value, error) {
	if init := hashField(data, string(initHashKey)); init != nil {
		data = init.Clone()
		data.Set(String(typeKey), Undef)
	}
	name := ToString(fieldOr(data, "name", Undef))
	var define func(*Hash) error
	var t Type
	switch {
	case meta == "TypeAliasType" && name != "":
		if t, ok := predefined(name); ok {
			return t, nil
		}
		alias := NewAlias(name)
		t, define = alias, func(fields *Hash) error {
			target, ok := fieldOr(fields, "resolved_type", Undef).(Type)
			if !ok {
				return malformed(meta)
			}
			return alias.Define(target)
		}
	case meta == "ObjectType" && data.Len() > 1:
		if t, ok := predefined(name); ok {
			return t, nil
		}
		object := NewObjectType(name)
		t, define = object, object.Define
	case meta == "TypeSetType" && data.Len() > 1:
		set := NewTypeSet(name)
		t, define = set, set.Define
	}
	if t != nil {
		d.open = append(d.open, t)
		defer func() { d.open = d.open[:len(d.open)-1] }()
	}
	fields, err := d.fields(data, typeKey)
	switch {
	case err != nil:
		return nil, err
	case t != nil:
		return t, define(fields)
	case meta == "StructElement":
		parts := fieldsOf(fields, "key_type", "value_type")
		return structElement{parts[0], parts[1]}, nil
	}
	k := slices.Index(kindNames[:], strings.TrimSuffix(meta, "Type"))
	if k < 0 {
		return nil, fmt.Errorf("No implementation mapping found for Puppet Type Pcore::%s", meta)
	}
	return d.rebuild(kind(k), fieldsOf(fields, metaFields(kind(k))...))
}

func malformed(meta string) error {
	return fmt.Errorf("the rich data of a Pcore::%s is malformed", meta)
}

// rebuild goes through Parameterize, so that a type from outside is checked like one from a manifest.
func (d *decoder) rebuild(k kind, values Array) (Value, error) {
	given := slices.DeleteFunc(Flatten(values...), is[undef])
	if len(given) == 0 && k != kExtension {
		if k == kUnit {
			return unitType, nil
		}
		return bareOf(k), nil
	}
	base := bareOf(k)
	switch k {
	case kInteger, kFloat, kTimestamp, kTimespan:
		given = replaced(values, Undef, Default)
	case kString:
		if is[String](given[0]) {
			return exactly(k, given[0]), nil
		}
	case kReference:
		return resolve(ToString(given[0]), d)
	case kTuple:
		if size, err := sizeFrom(values[1:]); err == nil {
			given = slices.Concat(Flatten(values[0]), size.bounds())
		}
	case kHash:
		if is[undef](values[1]) {
			given = append(given, AnyType)
		}
	case kStruct:
		fields := &Hash{}
		for _, v := range given {
			element, ok := v.(structElement)
			if !ok {
				return nil, malformed("StructType")
			}
			fields.Set(element.key, element.value)
		}
		given = Array{fields}
	case kInit:
		if args, ok := values[1].(Array); ok {
			given = append(Array{values[0]}, args...)
		}
	case kCallable:
		return rebuildCallable(values)
	case kExtension:
		object, ok := values[0].(*ObjectType)
		if !ok {
			return nil, malformed(kindNames[k])
		}
		base, given = object, values[1:]
	}
	return Parameterize(base, given)
}

func rebuildCallable(values Array) (Value, error) {
	parts := mapSlice(values, func(v Value) Type {
		t, _ := v.(Type)
		return t
	})
	if parts[0] != nil && kindOf(parts[0]) != kTuple {
		return nil, malformed("CallableType")
	}
	return wrap(kCallable, parts...), nil
}
