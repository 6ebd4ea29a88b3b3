package eval

import (
	"slices"
	"unicode/utf8"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

func (s *scope) access(n *syntax.Access) (pcore.Value, error) {
	name, ofType := n.X.(*syntax.TypeName)
	if !ofType || !isDataType(name.Name) {
		return s.accessAfresh(n)
	}
	// A type in an expression, as in "$port =~ Integer[1]", is most often a literal.
	if t := s.c.sharedType(n); t != nil {
		return t, nil
	}
	v, err := s.accessAfresh(n)
	if t, isType := v.(pcore.Type); isType && err == nil && computed(n) == nil {
		return s.c.share(n, n, t), nil
	}
	return v, err
}

func (s *scope) accessAfresh(n *syntax.Access) (pcore.Value, error) {
	v, err := s.eval(n.X)
	if err != nil {
		return nil, err
	}
	if hash, ok := v.(*pcore.Hash); ok && len(n.Keys) == 1 {
		key, err := s.bounded(n.Keys[0])
		if err != nil {
			return nil, err
		}
		if hash.Lazy() {
			s.c.world.Near = s.at(n)
		}
		if name, ok := key.(pcore.String); ok && hash == s.c.facts.hash {
			// Asked by name, a fact fails even if a walk over all has left it out of the hash.
			v, _ = s.c.facts.byName(string(name))
			return v, nil
		}
		v, _ = hash.Get(key)
		return v, nil
	}
	keys := make(pcore.Array, len(n.Keys))
	for i, key := range n.Keys {
		if name, ok := key.(*syntax.TypeName); ok && v == (pcore.ClassType{}) {
			err := s.fail(key, "Illegal Class name in class reference. A TypeReference['%s']-Type cannot be used where a String is expected", name.Name)
			err.Hint = "Write Class['" + className(name.Name) + "']."
			return nil, err
		}
		if keys[i], err = s.bounded(key); err != nil {
			return nil, err
		}
	}
	switch v := v.(type) {
	case *pcore.Hash:
		for i, key := range keys {
			keys[i], _ = v.Get(key)
		}
		return compact(keys), nil
	case pcore.Array:
		return s.index(n, v, pcore.Flatten(keys...))
	case pcore.String:
		return s.substring(n, v, pcore.Flatten(keys...))
	case pcore.Binary:
		from, to, err := s.span(n, "String", pcore.Flatten(keys...), len(v))
		return v[from:to], err
	case pcore.Type:
		return s.specialise(n, v, keys)
	}
	if member, found, err := pcore.CallMember(v, "[]", keys, nil); err != nil {
		return nil, s.blame(err, n)
	} else if found {
		return member, nil
	}
	failure := s.fail(n.X, "Operator '[]' is not applicable to %s.", pcore.Label(v))
	failure.Hint = s.accessHint(n.X, v)
	return nil, failure
}

// compact drops undef from an array that the caller owns.
func compact(values pcore.Array) pcore.Array {
	return slices.DeleteFunc(values, func(v pcore.Value) bool { return v == pcore.Undef })
}

// accessHint explains the usual reasons why x, which gave v, cannot be indexed.
func (s *scope) accessHint(x syntax.Node, v pcore.Value) string {
	if inner, ok := x.(*syntax.Access); ok && v == pcore.Undef {
		if key, ok := inner.Keys[0].(*syntax.String); ok {
			return "There is no value for '" + key.Value + "'. To get undef instead of an error, use dig() or get()."
		}
	}
	return deferredHint(v)
}

// keyAt gives the expression behind a key, as near as flattening allows.
func keyAt(n *syntax.Access, i int) syntax.Node { return n.Keys[min(i, len(n.Keys)-1)] }

func (s *scope) index(n *syntax.Access, array, keys pcore.Array) (pcore.Value, error) {
	for i := 0; i < len(keys) && len(keys) <= 2; i++ { // span refuses more
		key, err := s.numeric(keyAt(n, i), keys[i])
		if err != nil {
			return nil, err
		}
		keys[i] = key
		if !is[pcore.Integer](key) {
			return nil, s.fail(keyAt(n, i), "An Array[] cannot use %s where Integer is expected", generalType(key))
		}
	}
	from, to, err := s.span(n, "Array", keys, len(array))
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 2:
		return array[from:to:to], nil
	case from == to:
		return pcore.Undef, nil
	}
	return array[from], nil
}

func (s *scope) substring(n *syntax.Access, text pcore.String, keys pcore.Array) (pcore.Value, error) {
	length := utf8.RuneCountInString(string(text))
	from, to, err := s.span(n, "String", keys, length)
	if length == len(text) {
		return text[from:to], err
	}
	return pcore.String([]rune(text)[from:to]), err
}

// span turns a start, with or without a count, into bounds within length. Negative numbers count from the end.
func (s *scope) span(n *syntax.Access, of string, keys pcore.Array, length int) (from, to int, err error) {
	if len(keys) != 1 && len(keys) != 2 {
		return 0, 0, s.fail(n.X, "%s supports [] with one or two arguments. Got %d", of, len(keys))
	}
	numbers := [2]int{0, 1}
	for i, key := range keys {
		if text, ok := key.(pcore.String); ok {
			if number, ok := pcore.ParseNumber(string(text)); ok {
				key = number
			}
		}
		number, ok := key.(pcore.Integer)
		if !ok {
			return 0, 0, s.fail(keyAt(n, i), "A substring operation does not accept %s as a character index. Expected an Integer",
				syntax.Article(generalType(key)))
		}
		const far = 1 << 30 // beyond any length, and safe to add
		numbers[i] = int(max(min(number, far-1), -far))
	}
	from, count := numbers[0], numbers[1]
	if from < 0 {
		from += length
	}
	to = from + count
	if count < 0 {
		to = length + count + 1
	}
	from = min(max(from, 0), length)
	return from, min(max(to, from), length), nil
}

// specialise gives a type its parameters, or reads the attributes of the resource that it names.
func (s *scope) specialise(n *syntax.Access, t pcore.Type, keys pcore.Array) (pcore.Value, error) {
	ref, _ := reference(t)
	if t == (pcore.ResourceType{}) && len(keys) == 1 && is[pcore.ResourceType](keys[0]) {
		return keys[0], nil
	}
	if ref.Title == "" {
		v, err := pcore.Parameterize(t, keys)
		if err == nil {
			err = pcore.CheckSize(v)
		}
		if err != nil {
			return nil, s.fail(n.Keys[0], "%w", err)
		}
		return v, nil
	}
	several := len(keys) > 1 || is[pcore.Array](keys[0])
	keys = compact(pcore.Flatten(keys...))
	r := s.c.find(ref.Type, ref.Title)
	if r == nil && len(keys) > 0 {
		return nil, s.fail(n, "Resource not found: %s['%s']", ref.Type, ref.Title)
	}
	for i, key := range keys {
		name, _ := key.(pcore.String)
		if known, err := s.c.accepts(r, string(name)); err != nil {
			return nil, s.blame(err, n)
		} else if !known {
			return nil, s.fail(n, "The resource %s['%s'] does not have a parameter called '%s'", ref.Type, ref.Title, pcore.ToString(key))
		}
		keys[i] = r.get(string(name))
		if keys[i] == pcore.Undef {
			defaults, err := r.scope.defaultsFor(r.Type)
			if err != nil {
				return nil, s.blame(err, n)
			}
			if p := defaults.find(string(name)); p != nil {
				keys[i] = p.value
			}
		}
	}
	switch {
	case several:
		return keys, nil
	case len(keys) == 0:
		return pcore.Undef, nil
	}
	return keys[0], nil
}
