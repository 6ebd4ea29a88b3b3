package pcore

import (
	"math"
	"slices"
	"strings"
)

// Type is a data type, which is also a value.
type Type interface {
	Value
	// String gives the type as Puppet writes it.
	String() string
	// Accepts reports whether v is an instance of the type.
	Accepts(v Value) bool
}

type kind uint8

// The kinds of type. Each comment says which fields of basic hold the parameters.
const (
	kAny kind = iota
	kUnit
	kUndef
	kDefault
	kScalar
	kScalarData
	kNumeric
	kBinary
	kSemVerRange
	kCatalogEntry
	kInteger    // args: the two bounds, with Default for an open end
	kFloat      // as kInteger
	kTimestamp  // as kInteger
	kTimespan   // as kInteger
	kBoolean    // args: the one value
	kString     // size, or args: the one value
	kRegexp     // args: the one value
	kEnum       // args, sorted; fold
	kPattern    // args
	kSemVer     // args: ranges
	kURI        // args: a Hash of parts
	kRuntime    // args: language and class
	kCollection // size
	kArray      // of: the element; size
	kHash       // of: key and value; size
	kTuple      // of; size
	kStruct     // args: keys; of: their values; optional
	kVariant    // of
	kOptional   // of: one type
	kNotUndef   // as kOptional
	kType       // as kOptional
	kSensitive  // as kOptional
	kIterable   // as kOptional
	kIterator   // as kOptional
	kInit       // of: one type; args: further arguments for new
	kCallable   // of: the parameters' Tuple, the block and the result, any of them nil
	kReference  // args: the name that did not resolve
	kObject     // bare; a declared one is an *ObjectType
	kTypeSet    // bare; a declared one is a *TypeSet
	kAlias      // bare; a declared one is an *Alias
	kResource   // always a ResourceType
	kClass      // always a ClassType
	kExtension  // of: an *ObjectType; args: a Hash of its type parameters
)

var kindNames = [...]string{
	"Any", "Unit", "Undef", "Default", "Scalar", "ScalarData", "Numeric", "Binary", "SemVerRange", "CatalogEntry",
	"Integer", "Float", "Timestamp", "Timespan", "Boolean", "String", "Regexp", "Enum", "Pattern", "SemVer", "URI",
	"Runtime", "Collection", "Array", "Hash", "Tuple", "Struct", "Variant", "Optional", "NotUndef", "Type",
	"Sensitive", "Iterable", "Iterator", "Init", "Callable", "TypeReference", "Object", "TypeSet", "TypeAlias",
	"Resource", "Class", "ObjectTypeExtension",
}

// basic is any type that has no name of its own. With only its kind set, it has no parameters.
type basic struct {
	kind     kind
	fold     bool
	size     *span
	of       []Type
	args     Array
	optional []bool
}

// The types without parameters that other packages most often need.
var (
	AnyType   Type = &basic{kind: kAny}
	UndefType Type = &basic{kind: kUndef}

	unitType Type = &basic{kind: kUnit}
)

func bare(k kind) *basic { return &basic{kind: k} }

func wrap(k kind, inner ...Type) *basic { return &basic{kind: k, of: inner} }

func exactly(k kind, v Value) *basic { return &basic{kind: k, args: Array{v}} }

func (*basic) TypeName() string { return "Type" }

func kindOf(t Type) kind {
	switch t := t.(type) {
	case *basic:
		return t.kind
	case *Alias:
		return kAlias
	case *ObjectType:
		return kObject
	case *TypeSet:
		return kTypeSet
	case ResourceType:
		return kResource
	case ClassType:
		return kClass
	}
	return kRuntime
}

// as returns t if it is a basic type of kind k.
func as(t Type, k kind) (*basic, bool) {
	b, ok := t.(*basic)
	return b, ok && b.kind == k
}

func bareOf(k kind) Type {
	switch k {
	case kResource:
		return ResourceType{}
	case kClass:
		return ClassType{}
	}
	return bare(k)
}

// CoreType returns a type that Puppet always has, by its name in any case.
func CoreType(name string) (Type, bool) {
	name = strings.TrimPrefix(name, "::")
	for k, known := range kindNames[:kExtension] {
		if len(name) == len(known) && kind(k) != kUnit && strings.EqualFold(name, known) {
			return bareOf(kind(k)), true
		}
	}
	return predefined(name)
}

// Unresolved is the type for a name that nothing defines. It has no instances.
func Unresolved(name string) Type { return exactly(kReference, String(name)) }

// inner returns a contained type, which is Any where it was left out.
func (t *basic) inner(i int) Type {
	if i >= len(t.of) || t.of[i] == nil {
		return AnyType
	}
	return t.of[i]
}

// element returns the type at a place in a Tuple, whose last type repeats.
func (t *basic) element(i int) Type { return t.inner(max(0, min(i, len(t.of)-1))) }

// span is a range of sizes.
type span struct{ least, most int64 }

const unbounded = math.MaxInt64

func sizeOf(n int) *span { return &span{int64(n), int64(n)} }

func (s span) holds(n int) bool { return s.least <= int64(n) && int64(n) <= s.most }

func (s span) covers(o span) bool { return s.least <= o.least && o.most <= s.most }

func (s span) bounds() Array {
	if s.most == unbounded {
		return Array{Integer(s.least)}
	}
	return Array{Integer(s.least), Integer(s.most)}
}

func (s span) integerType() Type {
	bounds := append(s.bounds(), Default)
	return between(kInteger, bounds[0], bounds[1])
}

// sizes returns how long an instance may be.
func (t *basic) sizes() span {
	switch {
	case t.size != nil:
		return *t.size
	case t.kind == kStruct:
		s := span{most: int64(len(t.of))}
		for _, optional := range t.optional {
			if !optional {
				s.least++
			}
		}
		return s
	case t.kind == kTuple && len(t.of) > 0:
		return *sizeOf(len(t.of))
	case (t.kind == kString || t.kind == kEnum) && len(t.args) > 0:
		lengths := mapSlice(t.args, func(v Value) int64 { return int64(v.(String).Len()) })
		return span{slices.Min(lengths), slices.Max(lengths)}
	}
	return span{0, unbounded}
}

func between(k kind, from, to Value) *basic {
	if from == Default && to == Default {
		return bare(k)
	}
	return &basic{kind: k, args: Array{from, to}}
}

func (t *basic) bounds() (from, to Value) {
	if len(t.args) == 0 {
		return Default, Default
	}
	return t.args[0], t.args[1]
}

// within reports whether the range of t covers one from low to high.
func (t *basic) within(low, high Value) bool {
	from, to := t.bounds()
	return (from == Default || low != Default && inOrder(from, low)) &&
		(to == Default || high != Default && inOrder(high, to))
}

func inOrder(a, b Value) bool {
	order, ok := compareNumbers(a, b)
	return ok && order <= 0
}

// collection makes an Array or a Hash. One that must be empty holds Unit, which fits anywhere.
func collection(k kind, size *span, of ...Type) *basic {
	if size != nil && size.most == 0 {
		of = []Type{unitType, unitType}[:1+k-kArray]
	} else if !slices.ContainsFunc(of, func(t Type) bool { return kindOf(t) != kAny }) {
		of = nil
	}
	return &basic{kind: k, size: size, of: of}
}

func enum(words Array, fold bool) *basic {
	words = slices.SortedFunc(slices.Values(words), compareStrings)
	return &basic{kind: kEnum, args: slices.Compact(words), fold: fold}
}

func compareStrings(a, b Value) int { return strings.Compare(string(a.(String)), string(b.(String))) }

// Variant makes the union of types. The union of one type is that type.
func Variant(types ...Type) Type {
	var flat []Type
	for _, t := range types {
		if v, ok := as(t, kVariant); ok {
			flat = append(flat, v.of...)
		} else {
			flat = append(flat, t)
		}
	}
	if mayRepeat(flat) {
		flat = Unique(flat)
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return wrap(kVariant, flat...)
}

// mayRepeat is a quick look that spares most Variants from having their members written out and compared.
func mayRepeat(types []Type) bool {
	if len(types) > 8 {
		return true
	}
	for i, a := range types {
		for _, b := range types[:i] {
			x, aIsAlias := a.(*Alias)
			y, bIsAlias := b.(*Alias)
			if aIsAlias && bIsAlias && x.name == y.name || !aIsAlias && !bIsAlias && kindOf(a) == kindOf(b) {
				return true
			}
		}
	}
	return false
}

func notUndef(t Type) *basic {
	if kindOf(t) == kAny {
		return bare(kNotUndef)
	}
	return wrap(kNotUndef, t)
}

func sensitive(t Type) *basic {
	if kindOf(t) == kAny {
		return bare(kSensitive)
	}
	return wrap(kSensitive, Generalize(t))
}

func (t *basic) addField(key, value Value, optional bool) {
	t.args, t.of, t.optional = append(t.args, key), append(t.of, value.(Type)), append(t.optional, optional)
}

func acceptsUndef(t Type) bool { return Assignable(t, UndefType) }

// Describe takes a type apart, for code that must look inside one. It gives the kind's name, such as
// "Variant", and the parameters that stand in the brackets. An alias is described by what it stands for.
func Describe(t Type) (name string, parameters Array) {
	t = Unalias(t)
	if b, ok := t.(*basic); ok {
		parameters = b.parameters()
	}
	return kindNames[kindOf(t)], parameters
}

// Name returns the name of a type without its parameters.
func Name(t Type) string {
	switch t := t.(type) {
	case *Alias:
		return t.name
	case *ObjectType:
		return t.label()
	case *TypeSet:
		return t.name
	case *basic:
		if t.kind == kExtension {
			return Name(t.of[0])
		}
	}
	return kindNames[kindOf(t)]
}
