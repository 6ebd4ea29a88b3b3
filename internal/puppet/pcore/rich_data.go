package pcore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The keys by which rich data marks what JSON has no form for.
const (
	typeKey  = "__ptype"
	valueKey = "__pvalue"
)

// ToData turns any value into Data, as Puppet's catalog does. A Sensitive's secret is in the result.
func ToData(v Value) Value {
	if isPlain(v) {
		return v
	}
	return (&encoder{}).encode(v)
}

// isPlain reports whether v is its own rich data.
func isPlain(v Value) bool {
	return allWithin(v, isPlainKey, func(v Value) bool { return isScalarData(v) || is[undef](v) })
}

func isPlainKey(key Value) bool { return is[String](key) && key != String(typeKey) }

type encoder struct{ open []Type } // the named types being written, which may refer to themselves

func tagged(name string, v Value) *Hash {
	return HashOf(String(typeKey), String(name), String(valueKey), v)
}

func (e *encoder) encode(v Value) Value {
	switch v := v.(type) {
	case String, Integer, Float, Boolean, undef:
		return v
	case Array:
		return Array(mapSlice(v, e.encode))
	case *Hash:
		if slices.ContainsFunc(v.Entries(), func(e Entry) bool { return !isPlainKey(e.Key) }) {
			return tagged("Hash", e.encode(unpair(v.Pairs())))
		}
		return e.fields(NewHash(v.Len()), v.Entries())
	case defaultValue:
		return e.record("Default", nil)
	case Sensitive:
		return tagged("Sensitive", e.encode(v.Unwrap()))
	case *Regexp:
		return tagged("Regexp", String(v.Pattern()))
	case Timestamp, Timespan, Binary, *SemVer, *SemVerRange, *URI:
		return tagged(v.TypeName(), String(ToString(v)))
	case *Deferred:
		return e.encode(v.object())
	case *Object:
		entries := v.Arguments().Entries()
		for _, m := range slices.Backward(v.class.positional()) {
			if !m.isDefault(entries[len(entries)-1].Value) {
				break
			}
			entries = entries[:len(entries)-1]
		}
		return e.record(v.TypeName(), entries)
	case Type:
		return e.typ(v)
	}
	return String(ToString(v))
}

func (e *encoder) record(name string, entries []Entry) *Hash {
	return e.fields(HashOf(String(typeKey), String(name)), entries)
}

func (e *encoder) fields(into *Hash, entries []Entry) *Hash {
	for _, entry := range entries {
		into.Set(entry.Key, e.encode(entry.Value))
	}
	return into
}

// FromData is the reverse of ToData. The resolver finds Object types by name, and may be nil.
func FromData(data Value, resolver Resolver) (Value, error) {
	return (&decoder{outer: resolver}).decode(data)
}

type decoder struct {
	outer Resolver
	open  []Type // as in encoder
}

// ResolveType prefers the types that are being read.
func (d *decoder) ResolveType(name string) (Type, error) {
	for _, t := range slices.Backward(d.open) {
		if Name(t) == name {
			return t, nil
		}
	}
	if d.outer == nil {
		return nil, nil
	}
	return d.outer.ResolveType(name)
}

func (d *decoder) decode(data Value) (Value, error) {
	switch data := data.(type) {
	case Array:
		array := make(Array, len(data))
		for i, element := range data {
			var err error
			if array[i], err = d.decode(element); err != nil {
				return nil, err
			}
		}
		return array, nil
	case *Hash:
		if name, ok := fieldOr(data, typeKey, Undef).(String); ok {
			return d.record(string(name), data)
		}
		return d.fields(data, "")
	}
	return data, nil
}

// fields decodes the values of all keys but one.
func (d *decoder) fields(data *Hash, except String) (*Hash, error) {
	hash := NewHash(data.Len())
	for _, e := range data.Entries() {
		if except != "" && e.Key == except {
			continue
		}
		v, err := d.decode(e.Value)
		if err != nil {
			return nil, err
		}
		hash.Set(e.Key, v)
	}
	return hash, nil
}

func (d *decoder) record(name string, data *Hash) (Value, error) {
	if meta, ok := strings.CutPrefix(name, "Pcore::"); ok {
		return d.typ(meta, data)
	}
	fields, err := d.fields(data, typeKey)
	if err != nil {
		return nil, err
	}
	v, hasValue := fields.Field(valueKey)
	switch name {
	case "Default":
		return Default, nil
	case "Sensitive":
		return NewSensitive(v), nil
	case "Hash":
		if flat, ok := v.(Array); ok && len(flat)%2 == 0 {
			return HashOf(flat...), nil
		}
		return nil, errors.New("a Hash in rich data needs a list of keys and values")
	}
	t, err := resolve(name, d)
	if err != nil {
		return nil, err
	}
	if object, ok := Unalias(t).(*ObjectType); ok && !hasValue {
		return object.construct(Array{fields})
	}
	if kindOf(t) == kReference {
		return nil, fmt.Errorf("No implementation mapping found for Puppet Type %s", name)
	}
	if !is[String](v) || !slices.Contains([]kind{kRegexp, kTimestamp, kTimespan, kBinary, kSemVer, kSemVerRange, kURI}, kindOf(t)) {
		return nil, fmt.Errorf("Cannot create a %s from %s", name, Label(v))
	}
	if kindOf(t) == kURI {
		return ParseURI(ToString(v))
	}
	return New(t, Array{v}, nil)
}
