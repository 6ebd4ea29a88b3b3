package pcore

import (
	"slices"
	"strings"
)

func (t *basic) String() string { return (&typeWriter{expand: t.kind == kObject}).text(t) }

// expanded writes a type with each alias and Object type followed by its definition.
func expanded(t Type) string { return (&typeWriter{expand: true}).text(t) }

// verbatim is a word that is written without quotes.
type verbatim string

func (verbatim) TypeName() string { return "String" }
func (v verbatim) String() string { return string(v) }

// maxExpansion is where a text stops expanding aliases, which can double its length at each level.
const maxExpansion = 1 << 20

// typeWriter writes types, and the values that are their parameters.
type typeWriter struct {
	strings.Builder
	expand bool
	open   []*Alias // the aliases being expanded
	set    *TypeSet // whose members go by their short names
	margin string   // a line break and indentation, or empty for one line
}

func (w *typeWriter) text(v Value) string {
	w.value(v)
	return w.String()
}

func (w *typeWriter) value(v Value) {
	switch v := v.(type) {
	case *basic:
		if v.kind == kObject && w.expand {
			w.WriteString("Object[{}]")
			return
		}
		w.WriteString(Name(v))
		if parameters := v.parameters(); len(parameters) > 0 {
			w.array(parameters)
		}
	case *Alias:
		w.alias(v)
	case *ObjectType:
		w.objectType(v)
	case *TypeSet:
		w.typeSet(v)
	case *Deferred:
		w.value(v.object())
	case *Object:
		w.WriteString(v.class.label() + "(")
		w.hash(v.Attributes())
		w.WriteByte(')')
	case Array:
		w.array(v)
	case *Hash:
		w.hash(v)
	case Timestamp, Timespan, *SemVer, *SemVerRange:
		w.WriteString("'" + ToString(v) + "'")
	case Sensitive, Binary, *Iterator:
		w.WriteString("Instance of " + Infer(v).String())
	default:
		w.WriteString(Inspect(v))
	}
}

func (w *typeWriter) alias(a *Alias) {
	if w.set != nil {
		w.WriteString(w.set.shortName(a.name))
		return
	}
	w.WriteString(a.name)
	if w.expand && !a.predefined && !slices.Contains(w.open, a) && w.Len() < maxExpansion {
		w.open = append(w.open, a)
		w.WriteString(" = ")
		w.value(a.Resolved())
		w.open = w.open[:len(w.open)-1]
	}
}

func (w *typeWriter) objectType(t *ObjectType) {
	if !w.expand {
		w.WriteString(w.set.shortName(t.label()))
		return
	}
	init := &Hash{}
	for key, v := range t.initHash().All() {
		if key == String("attributes") || key == String("functions") {
			members := &Hash{}
			for name, spec := range v.(*Hash).All() {
				members.Set(name, withBareKeys(spec))
			}
			v = members
		}
		if key != String("name") || w.set == nil {
			init.Set(key, v)
		}
	}
	w.expand = false
	w.WriteString("Object")
	w.array(Array{withBareKeys(init)})
	w.expand = true
}

func withBareKeys(v Value) Value {
	hash, ok := v.(*Hash)
	if !ok {
		return v
	}
	written := NewHash(hash.Len())
	for key, v := range hash.All() {
		if key == String("kind") {
			v = verbatim(ToString(v))
		}
		written.Set(verbatim(ToString(key)), v)
	}
	return written
}

func (w *typeWriter) typeSet(s *TypeSet) {
	init := s.init.Clone()
	if s.types.Len() > 0 {
		types := NewHash(s.types.Len())
		for name, t := range s.types.All() {
			if a, ok := t.(*Alias); ok && w.expand {
				t = a.Resolved()
			}
			types.Set(name, t)
		}
		init.Set(String("types"), withBareKeys(types))
	}
	if s.references.Len() > 0 {
		init.Set(String("references"), withBareKeys(s.references))
	}
	outer := w.set
	w.set = s
	w.WriteString("TypeSet")
	w.array(Array{withBareKeys(init)})
	w.set = outer
}

func (w *typeWriter) array(values Array) {
	w.list("[]", len(values), w.margin != "" && !w.fitsOnLine(values), func(i int) { w.value(values[i]) })
}

func (w *typeWriter) hash(h *Hash) {
	entries := h.Entries()
	w.list("{}", len(entries), w.margin != "", func(i int) {
		w.value(entries[i].Key)
		w.WriteString(" => ")
		w.value(entries[i].Value)
	})
}

func (w *typeWriter) list(brackets string, n int, broken bool, item func(int)) {
	outer, separator := w.margin, ", "
	w.WriteByte(brackets[0])
	if broken {
		w.margin += "  "
		separator = "," + w.margin
	}
	for i := range n {
		if i > 0 {
			w.WriteString(separator)
		} else if broken {
			w.WriteString(w.margin)
		}
		item(i)
	}
	w.margin = outer
	if broken {
		w.WriteString(outer)
	}
	w.WriteByte(brackets[1])
}

func (w *typeWriter) fitsOnLine(values Array) bool {
	const lineWidth = 100
	width := len(w.margin) - 1
	for _, v := range values {
		text := Inspect(v)
		if !isScalarData(v) && v != Undef && v != Default && text != "[]" && text != "{}" {
			return false
		}
		width += String(text).Len()
	}
	return width < lineWidth
}

// parameters gives what stands in the brackets when t is written.
func (t *basic) parameters() Array {
	var size Array
	if t.size != nil {
		size = t.size.bounds()
	}
	types := typesAsValues(t.of)
	switch t.kind {
	case kInteger, kFloat, kTimestamp, kTimespan:
		if from, to := t.bounds(); len(t.args) > 0 && (to == Default || is[timeValue](to) && from == to) {
			return t.args[:1]
		}
	case kString, kCollection:
		return size
	case kEnum:
		if t.fold {
			return append(slices.Clip(t.args), Boolean(true))
		}
	case kArray, kHash:
		if t.size != nil && t.size.most == 0 {
			return size
		}
		if t.size != nil && len(types) == 0 {
			types = Array{AnyType, AnyType}[:1+t.kind-kArray]
		}
		return append(types, size...)
	case kTuple:
		if len(types) > 0 {
			return append(types, size...)
		}
	case kStruct:
		return t.structParameters()
	case kOptional, kNotUndef:
		if s, ok := as(t.inner(0), kString); ok && len(s.args) > 0 {
			return s.args
		}
	case kRuntime:
		if len(t.args) > 0 {
			return Array{verbatim(ToString(t.args[0])), t.args[1]}
		}
	case kCallable:
		return t.callableParameters()
	case kExtension:
		return t.extensionParameters()
	}
	return append(types, t.args...)
}

func typesAsValues(types []Type) Array {
	return mapSlice(types, func(t Type) Value { return t })
}

func (t *basic) structParameters() Array {
	if len(t.of) == 0 {
		return nil
	}
	fields := NewHash(len(t.of))
	for i, key := range t.args {
		// A key is marked only where its value's type would suggest the opposite.
		if t.optional[i] != acceptsUndef(t.of[i]) {
			key = wrap(kNotUndef, exactly(kString, key))
			if t.optional[i] {
				key = t.keyType(i)
			}
		}
		fields.Set(key, t.of[i])
	}
	return Array{fields}
}

func (t *basic) keyType(i int) Type {
	if t.optional[i] {
		return wrap(kOptional, exactly(kString, t.args[i]))
	}
	return exactly(kString, t.args[i])
}

func (t *basic) callableParameters() Array {
	if len(t.of) == 0 {
		return nil
	}
	parameters := Array{}
	if tuple, ok := t.of[0].(*basic); ok {
		parameters = slices.DeleteFunc(tuple.parameters(), func(v Value) bool { return v == unitType })
		if len(tuple.of) == 0 {
			parameters = Array{Integer(0), Integer(0)}
		}
	}
	if block := t.of[1]; block != nil {
		parameters = append(parameters, block)
	}
	if result := t.of[2]; result != nil {
		return Array{parameters, result}
	}
	return parameters
}
