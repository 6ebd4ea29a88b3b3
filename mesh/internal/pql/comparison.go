package pql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// PuppetDB compiles each kind of field to other SQL, so each has its own rule for what is absent or of another type.

// test judges a value that is there.
type test func(pcore.Value) bool

// known makes a predicate that is unknown where the field is absent.
func known(get getter, passes test) predicate {
	return func(r *row) truth {
		v := get(r)
		if v == nil {
			return unknown
		}
		return truthOf(passes(v))
	}
}

// present makes a predicate that is false where the field is absent.
func present(get getter, passes test) predicate {
	return func(r *row) truth {
		v := get(r)
		return truthOf(v != nil && passes(v))
	}
}

func (s *selection) comparison(op string, name, want pcore.Value) (predicate, error) {
	if op == "=" && want == pcore.Undef {
		op, want = "null?", pcore.Boolean(true)
	}
	switch kind, operand := split(name); {
	case name == pcore.String("node_state") && op == "=":
		return activeOnly(want == pcore.String("active"))
	case len(operand) != 1:
	case kind == "node" && op == "=":
		return activeOnly(want == pcore.Boolean(true))
	case kind == "fact":
		return s.compareFact(op, pcore.ToString(operand[0]), want)
	case kind == "parameter":
		return s.compareParameter(op, pcore.ToString(operand[0]), want)
	}

	f, err := s.field(name)
	switch {
	case err != nil:
		return nil, err
	case f.has(byPattern):
		return s.compareMatching(op, f, want)
	case f.isDocument():
		return s.compareInDocument(op, f, want)
	case f.name == "value":
		passes, err := s.factTest(op, want)
		return known(nullless(op, f.get), passes), err
	case op == "null?" && f.name == "tag": // to PuppetDB, tag is neither null nor anything else
		return func(*row) truth { return no }, nil
	case op == "null?":
		return func(r *row) truth { return truthOf((f.get(r) == nil) == pcore.Truthy(want)) }, nil
	case f.isTags():
		return s.compareTags(op, f, want)
	}
	passes, err := s.test(op, want)
	return known(f.get, passes), err
}

func activeOnly(asksForActive bool) (predicate, error) {
	if !asksForActive {
		return nil, unsupported(`any node_state but "active": it forgets the other hosts`)
	}
	return func(*row) truth { return yes }, nil
}

// test compiles an operator by jsonb's rules, under which values of any two types have an order.
func (s *selection) test(op string, want pcore.Value) (test, error) {
	switch op {
	case "=":
		return func(v pcore.Value) bool { return compare(v, want) == 0 }, nil
	case "<":
		return func(v pcore.Value) bool { return compare(v, want) < 0 }, nil
	case "<=":
		return func(v pcore.Value) bool { return compare(v, want) <= 0 }, nil
	case ">":
		return func(v pcore.Value) bool { return compare(v, want) > 0 }, nil
	case ">=":
		return func(v pcore.Value) bool { return compare(v, want) >= 0 }, nil
	case "null?":
		return func(v pcore.Value) bool { return (v == pcore.Undef) == pcore.Truthy(want) }, nil
	case "~":
		matches, err := s.matcher(pcore.ToString(want))
		return func(v pcore.Value) bool { return matches(jsonbText(v)) }, err
	}
	return nil, unsupported("the operator %s", op)
}

// nullless hides JSON's null from a regular expression, since it has no text.
func nullless(op string, get getter) getter {
	if op != "~" {
		return get
	}
	return func(r *row) pcore.Value {
		if v := get(r); v != pcore.Undef {
			return v
		}
		return nil
	}
}

// factTest is for a fact's whole value, which is compared with a number only if it is one.
func (s *selection) factTest(op string, want pcore.Value) (test, error) {
	passes, err := s.test(op, want)
	if !isNumber(want) {
		return passes, err
	}
	return func(v pcore.Value) bool { return isNumber(v) && passes(v) }, err
}

// compareFact compiles ["fact", name].
func (s *selection) compareFact(op, name string, want pcore.Value) (predicate, error) {
	if s.entity != "nodes" {
		return nil, unsupported(`["fact", ...] on %s, only on nodes`, s.entity)
	}
	if err := s.needFact(name); err != nil {
		return nil, err
	}
	passes, err := s.test(op, want)
	return present(nullless(op, func(r *row) pcore.Value { return r.host.fact(name) }), passes), err
}

// compareParameter compiles ["parameter", name], by which collectors ask. It compares the values as JSON text.
func (s *selection) compareParameter(op, name string, want pcore.Value) (predicate, error) {
	parameters, err := s.field(pcore.String("parameters"))
	if err != nil {
		return nil, err
	}
	get := func(r *row) pcore.Value { return member(parameters.get(r), name) }
	switch op {
	case "=":
		return present(get, func(v pcore.Value) bool { return sameParameter(v, want) }), nil
	case "~":
		matches, err := s.matcher(string(pcore.JSON(want))) // quotes and all
		return present(get, func(v pcore.Value) bool { return matches(string(pcore.JSON(v))) }), err
	}
	passes, err := s.test(op, want)
	return present(get, passes), err
}

// sameParameter reports whether a collector's == holds for an exported value: 1 is neither 1.0 nor "1".
func sameParameter(have, want pcore.Value) bool {
	switch want.(type) {
	case pcore.String, pcore.Integer, pcore.Float, pcore.Boolean:
		return have == want
	}
	return string(appendJSONB(nil, have)) == string(appendJSONB(nil, want))
}

func (s *selection) compareTags(op string, f field, want pcore.Value) (predicate, error) {
	if f.name == "tag" {
		want = pcore.String(strings.ToLower(pcore.ToString(want)))
	}
	passes, err := s.test(op, want)
	return known(f.get, func(tags pcore.Value) bool { return slices.ContainsFunc(tags.(pcore.Array), passes) }), err
}

// compareInDocument compiles a dotted path into facts, trusted or parameters.
func (s *selection) compareInDocument(op string, f field, want pcore.Value) (predicate, error) {
	passes, err := s.test(op, want)
	if err != nil {
		return nil, err
	}
	isNumbered := func(part step) bool {
		_, err := strconv.ParseUint(part.text, 10, 31)
		return err == nil
	}
	switch {
	case op == "=" && !slices.ContainsFunc(f.path, isNumbered):
		return present(f.get, func(v pcore.Value) bool { return contains(v, want) }), nil
	case op == "=" && !f.has(byIndex):
		return known(func(r *row) pcore.Value { return digLoosely(r.value(f.name), f.path) }, passes), nil
	case op == "null?":
		// PuppetDB drops the indexes, so it tests the array and not its element.
		keys := slices.DeleteFunc(slices.Clone(f.path), func(part step) bool { return part.kind == byIndex })
		return known(func(r *row) pcore.Value { return dig(r.value(f.name), keys) }, passes), nil
	}
	return withFirstKey(op, f, known(nullless(op, f.get), passes)), nil
}

// withFirstKey adds what PuppetDB asks besides, for most operators: that the path's first key is there.
func withFirstKey(op string, f field, compared predicate) predicate {
	asked := f.isDocument() && len(f.path) > 0 && !f.has(byPattern) && op != "null?" && (op != "=" || f.has(byIndex))
	if !asked {
		return compared
	}
	return func(r *row) truth {
		if member(r.value(f.name), f.path[0].text) == nil {
			return no
		}
		return compared(r)
	}
}

// digLoosely lets a number be a key or an index.
func digLoosely(v pcore.Value, path []step) pcore.Value {
	for _, part := range path {
		if _, isArray := v.(pcore.Array); isArray {
			v = element(v, part.text)
		} else {
			v = member(v, part.text)
		}
	}
	return v
}

// compareMatching compiles a path with match(). It holds if it does for any value at such a path that is no hash or array.
func (s *selection) compareMatching(op string, f field, want pcore.Value) (predicate, error) {
	passes, err := s.factTest(op, want)
	fits := make([]func(string) bool, len(f.path))
	for i, part := range f.path {
		fits[i] = func(key string) bool { return key == part.text }
		if part.kind == byPattern {
			matches, invalid := s.matcher("^(?:" + part.text + ")$")
			fits[i], err = matches, cmp.Or(err, invalid)
		}
	}
	return func(r *row) truth { return truthOf(anyLeaf(r.value(f.name), fits, passes)) }, err
}

func anyLeaf(v pcore.Value, fits []func(string) bool, passes test) bool {
	leadsToOne := func(key string, inner pcore.Value) bool {
		return len(fits) > 0 && fits[0](key) && anyLeaf(inner, fits[1:], passes)
	}
	switch v := v.(type) {
	case *pcore.Hash:
		for key, inner := range v.All() {
			if leadsToOne(pcore.ToString(key), inner) {
				return true
			}
		}
		return false
	case pcore.Array:
		for i, inner := range v {
			if leadsToOne(strconv.Itoa(i), inner) {
				return true
			}
		}
		return false
	}
	return len(fits) == 0 && passes(v)
}
