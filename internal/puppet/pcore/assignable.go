package pcore

import "slices"

// Assignable reports whether every instance of from is an instance of to, by Puppet's rules.
// They are cautious: no Pattern, for one, is assignable to another.
func Assignable(to, from Type) bool {
	var r relation
	return r.holds(to, from)
}

// relation remembers the pairs that involve an alias. One that is met again while it
// is being decided counts as true, which is what lets recursive types compare.
type relation struct {
	known   map[[2]Type]bool
	assumed [][2]Type // the pairs that count as true, oldest first
	asking  [][2]Type // the Inits that are being decided
}

func (r *relation) holds(to, from Type) bool {
	if to == from {
		return true
	}
	if is[*Alias](to) || is[*Alias](from) {
		return r.throughAlias(to, from)
	}
	if k := kindOf(to); k == kAny || k == kUnit {
		return true
	}
	if u, ok := from.(*basic); ok {
		switch u.kind {
		case kUnit:
			return true
		case kVariant:
			if t, ok := as(to, kVariant); ok && len(t.of) == 0 {
				return true
			}
			if len(u.of) == 0 {
				return Identical(to, bare(kNotUndef)) || Identical(to, from)
			}
			return r.all(u.of, func(int) Type { return to })
		case kOptional:
			return r.holds(to, UndefType) && (len(u.of) == 0 || r.holds(to, u.of[0]))
		case kNotUndef:
			if !r.holds(u.inner(0), UndefType) {
				return r.holds(to, u.of[0])
			}
		}
	}
	switch to := to.(type) {
	case *basic:
		return r.basic(to, from)
	case *ObjectType:
		return to.isAncestorOf(from)
	case ResourceType:
		from, ok := from.(ResourceType)
		return ok && (to.Name == "" || to.Name == from.Name && (to.Title == "" || to.Title == from.Title))
	case ClassType:
		from, ok := from.(ClassType)
		return ok && (to.Name == "" || to.Name == from.Name)
	}
	return Identical(to, from)
}

func (r *relation) throughAlias(to, from Type) bool {
	pair := [2]Type{to, from}
	if answer, ok := r.known[pair]; ok {
		return answer
	}
	if r.known == nil {
		r.known = map[[2]Type]bool{}
	}
	mark := len(r.assumed)
	r.known[pair], r.assumed = true, append(r.assumed, pair)
	if r.holds(Unalias(to), Unalias(from)) {
		return true
	}
	// Whatever was found true since may have rested on this pair.
	for _, later := range r.assumed[mark:] {
		delete(r.known, later)
	}
	r.known[pair], r.assumed = false, r.assumed[:mark]
	return false
}

func (r *relation) all(from []Type, to func(int) Type) bool {
	for i, t := range from {
		if !r.holds(to(i), t) {
			return false
		}
	}
	return true
}

func (r *relation) basic(t *basic, from Type) bool {
	k := kindOf(from)
	switch t.kind {
	case kVariant:
		return slices.ContainsFunc(t.of, func(option Type) bool { return r.holds(option, from) })
	case kOptional:
		return k == kUndef || r.holds(t.inner(0), from)
	case kNotUndef:
		if k == kNotUndef && (len(t.of) == 0 || Identical(t, from)) {
			return true
		}
		return !r.holds(from, UndefType) && r.holds(t.inner(0), from)
	case kScalar:
		return k == kScalar || k == kRegexp || k == kSemVer || k == kSemVerRange ||
			k == kTimestamp || k == kTimespan || isScalarDataKind(k)
	case kScalarData:
		return isScalarDataKind(k)
	case kNumeric:
		return k == kNumeric || k == kInteger || k == kFloat
	case kCatalogEntry:
		return k == kCatalogEntry || k == kResource || k == kClass
	case kObject:
		return k == kObject || k == kExtension
	case kTypeSet:
		return k == kTypeSet
	case kIterable:
		element, ok := elementOf(from)
		return ok && (len(t.of) == 0 || r.holds(t.of[0], element))
	case kInit:
		return r.init(t, from)
	}
	u, ok := from.(*basic)
	return ok && r.parameterized(t, u)
}

func isScalarDataKind(k kind) bool {
	return k == kScalarData || k == kNumeric || k == kInteger || k == kFloat || k == kBoolean || isTextKind(k)
}

func isTextKind(k kind) bool { return k == kString || k == kEnum || k == kPattern }

func (r *relation) parameterized(t, u *basic) bool {
	switch t.kind {
	case kString, kEnum, kPattern:
		return isTextKind(u.kind) && textAssignable(t, u)
	case kCollection:
		return kCollection <= u.kind && u.kind <= kStruct && t.sizes().covers(u.listedSizes())
	case kArray:
		return (u.kind == kArray || u.kind == kTuple) && t.sizes().covers(u.listedSizes()) && r.elements(t, u)
	case kTuple:
		return (u.kind == kArray || u.kind == kTuple) && t.sizes().covers(u.sizes()) && r.elements(t, u)
	case kHash:
		return r.hash(t, u)
	case kStruct:
		return r.fields(t, u)
	}
	if t.kind != u.kind {
		return false
	}
	if len(t.of) == 0 && len(t.args) == 0 {
		return true
	}
	switch t.kind {
	case kInteger, kFloat, kTimestamp, kTimespan:
		return t.within(u.bounds())
	case kType, kIterator:
		return len(u.of) > 0 && r.holds(t.of[0], u.of[0])
	case kSensitive:
		return r.holds(t.of[0], u.inner(0))
	case kCallable:
		return r.callable(t, u)
	case kSemVer:
		return len(u.args) > 0 && !slices.ContainsFunc(u.args, func(inner Value) bool {
			return !slices.ContainsFunc(t.args, func(outer Value) bool {
				return outer.(*SemVerRange).covers(inner.(*SemVerRange))
			})
		})
	case kURI, kExtension:
		return len(u.args) > 0 && r.holds(t.inner(0), u.inner(0)) && r.members(t.args[0].(*Hash), u.args[0].(*Hash))
	}
	return Identical(t, u)
}

// listedSizes is sizes as an Array or a Collection sees it, to which a Tuple or a Struct is just as long as its list.
func (t *basic) listedSizes() span {
	if t.size == nil && (t.kind == kTuple || t.kind == kStruct) {
		return *sizeOf(len(t.of))
	}
	return t.sizes()
}

func textAssignable(t, u *basic) bool {
	if len(t.args) == 0 {
		return t.sizes().covers(u.sizes())
	}
	if u.kind == kPattern || len(u.args) == 0 {
		return Identical(t, u)
	}
	if u.fold && !t.fold && t.kind != kPattern {
		return false
	}
	return !slices.ContainsFunc(u.args, func(word Value) bool { return !t.Accepts(word) })
}

func (r *relation) elements(t, u *basic) bool {
	if len(t.of) == 0 {
		return true
	}
	if u.kind == kTuple {
		return len(u.of) > 0 && r.all(u.of, t.element) || len(u.of) == 0 && t.sizes().least == 0
	}
	for i := range min(int64(len(t.of)), u.sizes().most) {
		if !r.holds(t.of[i], u.inner(0)) {
			return false
		}
	}
	return true
}

func (r *relation) hash(t, u *basic) bool {
	if u.kind == kStruct {
		return t.sizes().holds(len(u.of)) && r.all(u.of, func(int) Type { return t.inner(1) }) &&
			!slices.ContainsFunc(u.args, func(key Value) bool { return !t.inner(0).Accepts(key) })
	}
	return u.kind == kHash && t.sizes().covers(u.sizes()) &&
		r.holds(t.inner(0), u.inner(0)) && r.holds(t.inner(1), u.inner(1))
}

func (r *relation) fields(t, u *basic) bool {
	if u.kind != kStruct && (u.kind != kHash || !t.sizes().covers(u.sizes())) {
		return false
	}
	found := 0
	for i, key := range t.args {
		var ok bool
		if j := slices.Index(u.args, key); j >= 0 {
			found++
			ok = (t.optional[i] || !u.optional[j]) && r.holds(t.of[i], u.of[j])
		} else {
			ok = t.optional[i] || u.kind == kHash && r.holds(t.of[i], u.inner(1)) && r.holds(bare(kString), u.inner(0))
		}
		if !ok {
			return false
		}
	}
	return found == len(u.args)
}

// callable compares parameters and blocks the other way round, since a caller supplies them.
func (r *relation) callable(t, u *basic) bool {
	if !r.holds(t.inner(2), u.inner(2)) {
		return false
	}
	if t.of[0] == nil {
		return true
	}
	block := func(c *basic) Type {
		if c.of[1] == nil {
			return UndefType
		}
		return c.of[1]
	}
	return len(u.of) > 0 && u.of[0] != nil && r.holds(u.of[0], t.of[0]) && r.holds(block(u), block(t))
}

func (r *relation) members(wanted, given *Hash) bool {
	for name, pattern := range wanted.All() {
		v, ok := given.Get(name)
		if !ok {
			return false
		}
		narrower := is[Type](pattern) && is[Type](v) && r.holds(pattern.(Type), v.(Type))
		if !narrower && !Identical(pattern, v) && !matches(pattern, v) {
			return false
		}
	}
	return true
}

// elementOf gives the type of what iterating over an instance of t yields.
func elementOf(t Type) (Type, bool) {
	b, ok := Unalias(t).(*basic)
	if !ok {
		return nil, false
	}
	switch b.kind {
	case kString, kEnum:
		return &basic{kind: kString, size: sizeOf(1)}, true
	case kInteger:
		return bare(kInteger), true
	case kArray, kCollection, kIterable, kIterator:
		return b.inner(0), true
	case kTuple:
		return Variant(b.of...), true
	case kHash:
		return pairOf(b.inner(0), b.inner(1)), true
	case kStruct:
		return pairOf(Variant(mapSlice(b.args, Infer)...), Variant(b.of...)), true
	case kType:
		return b.inner(0), isIterable(b.inner(0))
	}
	return nil, false
}

func pairOf(key, value Type) Type {
	return &basic{kind: kTuple, of: []Type{key, value}, size: sizeOf(2)}
}
