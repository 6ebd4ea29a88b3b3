package pql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

type predicate func(*row) bool

func (s *selection) predicate(ast pcore.Value) (predicate, error) {
	if s.depth++; s.depth > 2*maxDepth {
		return nil, errTooDeep
	}
	defer func() { s.depth-- }()
	switch op, operands := split(ast); {
	case op == "and", op == "or", op == "not" && len(operands) == 1:
		return s.logic(op, operands)
	case op == "subquery" && len(operands) > 0:
		certname := pcore.String("certname")
		return s.in(certname, append(node("from", operands[0], node("extract", certname)), operands[1:]...))
	case op == "" || len(operands) != 2:
		return nil, malformed(ast)
	case op == "in":
		return s.in(operands[0], operands[1])
	default:
		return s.comparison(op, operands[0], operands[1])
	}
}

func (s *selection) logic(op string, operands pcore.Array) (_ predicate, err error) {
	parts := make([]predicate, len(operands))
	for i, operand := range operands {
		if parts[i], err = s.predicate(operand); err != nil {
			return nil, err
		}
	}
	decisive, outcome := op != "and", op == "or"
	return func(r *row) bool {
		for _, part := range parts {
			if part(r) == decisive {
				return outcome
			}
		}
		return !outcome
	}, nil
}

func (s *selection) comparison(op string, field, want pcore.Value) (predicate, error) {
	if field == pcore.String("node_state") && op == "=" {
		if want != pcore.String("active") {
			return nil, unsupported("any node_state but \"active\": it forgets the other hosts")
		}
		return func(*row) bool { return true }, nil
	}
	get, err := s.field(field)
	if err != nil {
		return nil, err
	}
	if text, ok := want.(pcore.String); ok && op == "=" && isTag(field) {
		want = pcore.String(strings.ToLower(string(text)))
	}
	test, err := operator(op, want)
	if isTag(field) {
		return func(r *row) bool { return slices.ContainsFunc(asList(get(r)), test) }, err
	}
	return func(r *row) bool { return test(get(r)) }, err
}

func isTag(field pcore.Value) bool {
	return field == pcore.String("tag") || field == pcore.String("tags")
}

func operator(op string, want pcore.Value) (func(pcore.Value) bool, error) {
	switch op {
	case "=":
		return func(v pcore.Value) bool { return v != pcore.Undef && pcore.Same(v, want) }, nil
	case "null?":
		return func(v pcore.Value) bool { return (v == pcore.Undef) == pcore.Truthy(want) }, nil
	case "~":
		re, err := regexp.Compile(pcore.ToString(want))
		return func(v pcore.Value) bool {
			text, ok := v.(pcore.String)
			return ok && re.MatchString(string(text))
		}, err
	case "<", "<=", ">", ">=":
		if !number(want) {
			return nil, fmt.Errorf("%s compares numbers, and %s is not one", op, pcore.Inspect(want))
		}
		return func(v pcore.Value) bool {
			if !number(v) {
				return false
			}
			c := compare(v, want)
			return c == 0 && len(op) == 2 || c < 0 && op[0] == '<' || c > 0 && op[0] == '>'
		}, nil
	}
	return nil, unsupported("the operator %s", op)
}

func (s *selection) in(fields, source pcore.Value) (_ predicate, err error) {
	op, operands := split(source)
	if op == "array" && len(operands) == 1 && isTag(fields) {
		alternatives := node("or")
		for _, tag := range asList(operands[0]) {
			alternatives = append(alternatives, node("=", fields, tag))
		}
		return s.predicate(alternatives)
	}
	names := asList(fields)
	if kind, _ := split(fields); op == "array" || kind == "fact" || kind == "parameter" {
		names = pcore.Array{fields}
	}
	getters := make([]getter, len(names))
	for i, name := range names {
		if getters[i], err = s.field(name); err != nil {
			return nil, err
		}
	}
	set := map[string]bool{}
	if op == "array" && len(operands) == 1 {
		for _, v := range asList(operands[0]) {
			set[key(pcore.Array{v})] = true
		}
	} else {
		sub, err := s.from(asFrom(source))
		if err != nil {
			return nil, err
		}
		if len(sub.columns) != len(getters) {
			return nil, fmt.Errorf("'in' compares %d fields with a subquery of %d", len(getters), len(sub.columns))
		}
		for _, values := range sub.evaluate(map[*record.Record]int{}) {
			set[key(values)] = true
		}
	}
	return func(r *row) bool { return set[key(read(getters, r))] }, nil
}

// asFrom rewrites ["extract", fields, ["select_ENTITY", condition]], the older form of a subquery.
func asFrom(ast pcore.Value) pcore.Value {
	if op, operands := split(ast); op == "extract" && len(operands) == 2 {
		selector, conditions := split(operands[1])
		if entity, ok := strings.CutPrefix(selector, "select_"); ok {
			return append(node("from", pcore.String(entity), node("extract", operands[0])), conditions...)
		}
	}
	return ast
}

// pinned returns the values that a condition confines a field to, or false if it does not.
func pinned(ast pcore.Value, field string, depth int) (values pcore.Array, ok bool) {
	switch op, operands := split(ast); {
	case depth > 2*maxDepth:
	case op == "and":
		for _, operand := range operands {
			if values, ok = pinned(operand, field, depth+1); ok {
				return values, true
			}
		}
	case op == "or":
		for _, operand := range operands {
			more, ok := pinned(operand, field, depth+1)
			if !ok {
				return nil, false
			}
			values = append(values, more...)
		}
		return values, true
	case len(operands) != 2 || operands[0] != pcore.String(field):
	case op == "=":
		return operands[1:], true
	case op == "in":
		if kind, array := split(operands[1]); kind == "array" && len(array) == 1 {
			return asList(array[0]), true
		}
	}
	return nil, false
}

func pinnedTo(ast pcore.Value, field string, want pcore.Value) bool {
	values, ok := pinned(ast, field, 0)
	return ok && !slices.ContainsFunc(values, func(v pcore.Value) bool { return v != want })
}
