package pcore

// Holds reports whether v, or anything inside it at any depth, satisfies test. It looks into
// arrays, hashes (keys too), Sensitive values, objects, and the arguments of a Deferred.
func Holds(v Value, test func(Value) bool) bool {
	if test(v) {
		return true
	}
	switch v := v.(type) {
	case Array:
		for _, element := range v {
			if Holds(element, test) {
				return true
			}
		}
	case *Hash:
		for _, e := range v.Entries() {
			if Holds(e.Key, test) || Holds(e.Value, test) {
				return true
			}
		}
	case Sensitive:
		return Holds(v.Unwrap(), test)
	case *Deferred:
		return Holds(v.Arguments, test)
	case *Object:
		return Holds(v.values, test)
	}
	return false
}

// HasSensitive reports whether there is a Sensitive anywhere in v.
func HasSensitive(v Value) bool { return Holds(v, is[Sensitive]) }

// HasDeferred reports whether there is a Deferred anywhere in v.
func HasDeferred(v Value) bool { return Holds(v, is[*Deferred]) }

func is[T Value](v Value) bool {
	_, ok := v.(T)
	return ok
}

// Rewrite rebuilds v from the inside out: replace sees each value that Holds would,
// after what is inside it has been rewritten. Nested Deferreds thus resolve innermost first.
func Rewrite(v Value, replace func(Value) (Value, error)) (Value, error) {
	switch old := v.(type) {
	case Array:
		array, err := rewriteAll(old, replace)
		if err != nil {
			return nil, err
		}
		v = array
	case *Hash:
		hash := NewHash(old.Len())
		for _, e := range old.Entries() {
			pair, err := rewriteAll(Array{e.Key, e.Value}, replace)
			if err != nil {
				return nil, err
			}
			hash.Set(pair[0], pair[1])
		}
		v = hash
	case Sensitive:
		inner, err := Rewrite(old.Unwrap(), replace)
		if err != nil {
			return nil, err
		}
		v = NewSensitive(inner)
	case *Deferred:
		arguments, err := rewriteAll(old.Arguments, replace)
		if err != nil {
			return nil, err
		}
		v = &Deferred{Name: old.Name, Arguments: arguments}
	case *Object:
		values, err := rewriteAll(old.values, replace)
		if err != nil {
			return nil, err
		}
		v = &Object{Native: old.Native, class: old.class, values: values}
	}
	return replace(v)
}

func rewriteAll(values Array, replace func(Value) (Value, error)) (Array, error) {
	if values == nil {
		return nil, nil
	}
	array := make(Array, len(values))
	for i, v := range values {
		var err error
		if array[i], err = Rewrite(v, replace); err != nil {
			return nil, err
		}
	}
	return array, nil
}

// Reveal takes every Sensitive wrapper off v, at any depth.
func Reveal(v Value) Value {
	return replaceSensitive(v, Sensitive.Unwrap)
}

// Redact puts the text "Sensitive [value redacted]" in the place of every Sensitive in v.
func Redact(v Value) Value {
	return replaceSensitive(v, func(s Sensitive) Value { return String(s.String()) })
}

func replaceSensitive(v Value, with func(Sensitive) Value) Value {
	if !HasSensitive(v) {
		return v
	}
	v, _ = Rewrite(v, func(v Value) (Value, error) {
		if s, ok := v.(Sensitive); ok {
			return with(s), nil
		}
		return v, nil
	})
	return v
}

// Flatten lists the values that are not arrays, at any depth, in order.
func Flatten(values ...Value) Array {
	return appendFlat(make(Array, 0, len(values)), values)
}

func appendFlat(flat, values Array) Array {
	for _, v := range values {
		if array, ok := v.(Array); ok {
			flat = appendFlat(flat, array)
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

// HashOf makes a Hash from keys and values in turn.
func HashOf(keysAndValues ...Value) *Hash {
	hash := NewHash(len(keysAndValues) / 2)
	for i := 0; i+1 < len(keysAndValues); i += 2 {
		hash.Set(keysAndValues[i], keysAndValues[i+1])
	}
	return hash
}

// Keys lists the keys in order.
func (h *Hash) Keys() Array {
	return mapSlice(h.Entries(), func(e Entry) Value { return e.Key })
}

// Values lists the values in order.
func (h *Hash) Values() Array {
	return mapSlice(h.Entries(), func(e Entry) Value { return e.Value })
}

// Pairs lists each entry as an array of key and value.
func (h *Hash) Pairs() Array {
	return mapSlice(h.Entries(), func(e Entry) Value { return Array{e.Key, e.Value} })
}

func mapSlice[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = convert(v)
	}
	return to
}
