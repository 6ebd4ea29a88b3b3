package pcore

import "slices"

// Infer gives the type of v, with one common type for all that a collection holds: type(v, 'reduced').
func Infer(v Value) Type {
	switch v := v.(type) {
	case undef:
		return UndefType
	case defaultValue:
		return bare(kDefault)
	case String:
		return exactly(kString, v)
	case Boolean:
		return exactly(kBoolean, v)
	case *Regexp:
		return exactly(kRegexp, v)
	case Integer:
		return between(kInteger, v, v)
	case Float:
		return between(kFloat, v, v)
	case Timestamp:
		return between(kTimestamp, v, v)
	case Timespan:
		return between(kTimespan, v, v)
	case Binary:
		return bare(kBinary)
	case *SemVer:
		return bare(kSemVer)
	case *SemVerRange:
		return bare(kSemVerRange)
	case *URI:
		return v.inferType()
	case Sensitive:
		return sensitive(Infer(v.Unwrap()))
	case Array:
		return collection(kArray, sizeOf(len(v)), commonOfAll(v))
	case *Hash:
		return collection(kHash, sizeOf(v.Len()), commonOfAll(v.Keys()), commonOfAll(v.Values()))
	case *Iterator:
		return wrap(kIterator, v.element())
	case *Deferred:
		return deferredType()
	case *Object:
		return v.inferType()
	case ResourceType:
		return wrap(kType, ResourceType{Name: v.Name, Title: v.Title})
	case Type:
		return wrap(kType, v)
	case RuntimeValue:
		return &basic{kind: kRuntime, args: Array{String("ruby"), String(v.ClassName())}}
	}
	if IsLookupContext(v) {
		return lookupContextType()
	}
	return &basic{kind: kRuntime, args: Array{String("ruby"), String(v.TypeName())}}
}

// InferDetailed gives the type of v with each element's own type kept: type(v).
func InferDetailed(v Value) Type {
	switch v := v.(type) {
	case Array:
		if len(v) > 0 {
			return wrap(kTuple, mapSlice(v, InferDetailed)...)
		}
	case *Hash:
		keys := v.Keys()
		if len(keys) == 0 {
			break
		}
		values := mapSlice(v.Values(), InferDetailed)
		if slices.ContainsFunc(keys, func(key Value) bool { return !is[String](key) || key == String("") }) {
			return collection(kHash, sizeOf(len(keys)), Variant(mapSlice(keys, InferDetailed)...), Variant(values...))
		}
		return &basic{kind: kStruct, args: keys, of: values, optional: make([]bool, len(keys))}
	case *SemVer:
		return exactly(kSemVer, rangeBetween(v, v, false))
	}
	return Infer(v)
}

func commonOfAll(values Array) Type {
	if len(values) > 1 && !slices.ContainsFunc(values, func(v Value) bool { return !is[String](v) }) {
		// Adding words to an Enum one by one would take quadratic time.
		if words := enum(values, false); len(words.args) > 1 {
			return words
		}
	}
	t := unitType
	for _, v := range values {
		t = common(t, Infer(v))
	}
	return t
}

// common gives a type that is wide enough for both. As in Puppet, undef is passed over.
func common(a, b Type) Type {
	switch ka, kb := kindOf(a), kindOf(b); {
	case ka == kUndef && kb != kUnit || ka == kUnit:
		return b
	case kb == kUndef || kb == kUnit || Assignable(a, b):
		return a
	case Assignable(b, a):
		return b
	case ka == kb || isTextKind(ka) && isTextKind(kb):
		if t, ok := commonOfKind(a, b); ok {
			return t
		}
	}
	for _, wide := range []Type{bare(kNumeric), bare(kScalarData), bare(kScalar), dataType(), richDataType()} {
		if Assignable(wide, a) && Assignable(wide, b) {
			return wide
		}
	}
	return AnyType
}

func commonOfKind(a, b Type) (Type, bool) {
	if r, ok := a.(ResourceType); ok && r.Name == b.(ResourceType).Name {
		return ResourceType{Name: r.Name}, true
	}
	t, okT := a.(*basic)
	u, okU := b.(*basic)
	switch k := kindOf(a); {
	case k == kResource || k == kClass || k == kRegexp || k == kCallable:
		return bareOf(k), true
	case !okT || !okU:
	case k == kArray:
		return collection(k, nil, common(t.inner(0), u.inner(0))), true
	case k == kHash:
		return collection(k, nil, common(t.inner(0), u.inner(0)), common(t.inner(1), u.inner(1))), true
	case k == kInteger || k == kFloat:
		return hull(t, u), true
	case k == kType:
		return wrap(k, common(t.inner(0), u.inner(0))), true
	case k == kVariant:
		return Variant(t, u), true
	case k == kPattern && u.kind == k:
		return &basic{kind: k, args: Unique(slices.Concat(t.args, u.args))}, true
	case !isTextKind(k) || k == kPattern || u.kind == kPattern:
	case t.size != nil && u.size != nil:
		return &basic{kind: k, size: &span{min(t.size.least, u.size.least), max(t.size.most, u.size.most)}}, true
	case len(t.args) > 0 && len(u.args) > 0:
		return enum(slices.Concat(t.args, u.args), false), true
	default:
		return bare(kString), true
	}
	return nil, false
}

// hull gives the least range that covers two.
func hull(t, u *basic) *basic {
	from, to := t.bounds()
	low, high := u.bounds()
	if low == Default || from != Default && inOrder(low, from) {
		from = low
	}
	if high == Default || to != Default && inOrder(to, high) {
		to = high
	}
	return between(t.kind, from, to)
}

// Generalize drops the sizes, ranges and values from a type.
func Generalize(t Type) Type {
	b, ok := t.(*basic)
	if !ok {
		return t
	}
	switch b.kind {
	case kInteger, kFloat, kTimestamp, kTimespan, kBoolean, kString, kURI, kCollection:
		return bare(b.kind)
	case kEnum:
		if len(b.args) == 0 {
			return bare(kString)
		}
		return &basic{kind: kString, size: new(b.sizes())}
	case kExtension:
		return b.of[0]
	case kArray, kHash:
		if b.kind == kHash && b.sizes().most == 0 {
			return t
		}
		return collection(b.kind, nil, mapSlice(b.of, Generalize)...)
	case kVariant:
		return Variant(mapSlice(b.of, Generalize)...)
	}
	return b.mapInner(Generalize)
}

// mapInner copies t with each contained type replaced.
func (t *basic) mapInner(change func(Type) Type) *basic {
	if len(t.of) == 0 {
		return t
	}
	changed := *t
	changed.of = mapSlice(t.of, func(inner Type) Type {
		if inner == nil {
			return nil
		}
		return change(inner)
	})
	return &changed
}

// normalize gives the simplest form of a type, in which Puppet keeps aliases and words its messages.
// As in Puppet, it loses the size of a Collection and of an Array[Any].
func normalize(t Type) Type {
	b, ok := t.(*basic)
	if ok && (b.kind == kCollection || b.kind == kArray && len(b.of) == 0) {
		return bare(b.kind)
	}
	if !ok || len(b.of) == 0 {
		return t
	}
	b = b.mapInner(normalize)
	switch b.kind {
	case kVariant:
		return normalizeVariant(b.of)
	case kOptional, kNotUndef:
		if opposite, ok := as(b.of[0], kOptional+kNotUndef-b.kind); ok {
			return normalize(wrap(b.kind, opposite.of...))
		}
		if acceptsUndef(b.of[0]) == (b.kind == kOptional) {
			return b.of[0]
		}
	}
	return b
}

func normalizeVariant(options []Type) Type {
	var defined []Type
	optional := false
	for _, t := range options {
		if b, ok := t.(*basic); ok && (b.kind == kUndef || b.kind == kOptional) {
			defined, optional = append(defined, b.of...), true
		} else {
			defined = append(defined, t)
		}
	}
	if optional {
		return normalize(wrap(kOptional, Variant(defined...)))
	}
	flat, ok := as(Variant(options...), kVariant)
	if !ok {
		return Variant(options...)
	}
	options = flat.of
	for _, fold := range []bool{false, true} {
		others, words := extract(options, func(b *basic) bool {
			return (b.kind == kEnum || b.kind == kString) && len(b.args) > 0 && b.fold == fold
		})
		if len(words) > 1 {
			options = append(others, enum(allArgs(words), fold))
		}
	}
	if others, patterns := extract(options, func(b *basic) bool { return b.kind == kPattern }); len(patterns) > 1 {
		options = append(others, &basic{kind: kPattern, args: Unique(allArgs(patterns))})
	}
	for _, k := range []kind{kInteger, kFloat, kTimespan, kTimestamp} {
		if others, ranges := extract(options, func(b *basic) bool { return b.kind == k }); len(ranges) > 1 {
			options = append(joinRanges(ranges), others...)
		}
	}
	if len(options) == len(flat.of) {
		return flat
	}
	return Variant(options...)
}

func extract(types []Type, wanted func(*basic) bool) (others []Type, taken []*basic) {
	for _, t := range types {
		if b, ok := t.(*basic); ok && wanted(b) {
			taken = append(taken, b)
		} else {
			others = append(others, t)
		}
	}
	return others, taken
}

func allArgs(types []*basic) Array {
	return slices.Concat(mapSlice(types, func(t *basic) Array { return t.args })...)
}

// joinRanges unites the ranges that touch. The result starts from the last, as Puppet's does.
func joinRanges(ranges []*basic) (joined []Type) {
	for len(ranges) > 0 {
		last := ranges[len(ranges)-1]
		var apart []*basic
		for _, other := range ranges[:len(ranges)-1] {
			if reaches(last, other) && reaches(other, last) {
				last = hull(last, other)
			} else {
				apart = append(apart, other)
			}
		}
		joined, ranges = append(joined, last), apart
	}
	return joined
}

// reaches reports whether t goes on at least to where u starts.
func reaches(t, u *basic) bool {
	_, end := t.bounds()
	start, _ := u.bounds()
	if n, ok := end.(Integer); ok && start == n+1 {
		return true
	}
	return end == Default || start == Default || inOrder(start, end)
}
