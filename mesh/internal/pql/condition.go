package pql

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// truth is SQL's: a comparison with what is absent is unknown, and so is its negation. Only yes selects a row.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

type predicate func(*row) truth

func (s *selection) predicate(ast pcore.Value) (predicate, error) {
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > 2*maxDepth {
		return nil, errTooDeep
	}
	switch op, operands := split(ast); {
	case op == "and", op == "or":
		return s.junction(op, operands)
	case op == "not" && len(operands) == 1:
		return s.negation(operands[0])
	case op == "subquery" && len(operands) > 0:
		certname := pcore.String("certname")
		return s.inSubquery(certname, append(node("from", operands[0], node("extract", certname)), operands[1:]...))
	case op == "" || len(operands) != 2:
		return nil, malformed(ast)
	case op == "in":
		return s.in(operands[0], operands[1])
	default:
		return s.comparison(op, operands[0], operands[1])
	}
}

func (s *selection) negation(ast pcore.Value) (predicate, error) {
	inner, err := s.predicate(ast)
	if err != nil {
		return nil, err
	}
	negated := func(r *row) truth { return yes - inner(r) }
	op, operands := split(ast)
	for op == "not" {
		op, operands = split(operands[0])
	}
	if !slices.Contains([]string{"=", "~", "<", "<=", ">", ">="}, op) {
		return negated, nil
	}
	// Right before a comparison, PuppetDB's "not" does not reach its test for the first key.
	f, notAField := s.field(operands[0])
	if notAField != nil {
		return negated, nil
	}
	return withFirstKey(op, f, negated), nil
}

func (s *selection) junction(op string, operands pcore.Array) (_ predicate, err error) {
	parts := make([]predicate, len(operands))
	for i, operand := range operands {
		parts[i], err = s.predicate(operand)
		if err != nil {
			return nil, err
		}
	}
	decisive := truthOf(op == "or")
	return func(r *row) truth {
		outcome := yes - decisive
		for _, part := range parts {
			switch part(r) {
			case decisive:
				return decisive
			case unknown:
				outcome = unknown
			}
		}
		return outcome
	}, nil
}

func (s *selection) in(fields, source pcore.Value) (predicate, error) {
	op, operands := split(source)
	if op != "array" || len(operands) != 1 {
		return s.inSubquery(fields, asFrom(source))
	}
	values := asList(operands[0])
	name, isName := fields.(pcore.String)
	if isName && isTextColumn(string(name)) {
		return s.inTexts(name, values)
	}
	alternatives := node("or")
	for _, value := range values {
		alternatives = append(alternatives, node("=", fields, value))
	}
	return s.predicate(alternatives)
}

func isTextColumn(name string) bool {
	other := []string{"tag", "tags", "value", "line", "exported", "node_state"}
	return !strings.Contains(name, ".") && !slices.Contains(other, name)
}

// inTexts is for a list that may be long, such as of certnames. PuppetDB reads its numbers as text.
func (s *selection) inTexts(name pcore.Value, values pcore.Array) (predicate, error) {
	f, err := s.plainField(name)
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[pcore.ToString(value)] = true
	}
	return known(f.get, func(v pcore.Value) bool { return set[pcore.ToString(v)] }), err
}

func (s *selection) inSubquery(fields, query pcore.Value) (predicate, error) {
	var getters []getter
	for _, name := range asList(fields) {
		f, err := s.plainField(name)
		if err != nil {
			return nil, err
		}
		getters = append(getters, f.get)
	}
	sub, err := s.from(query)
	if err != nil {
		return nil, err
	}
	if len(sub.columns) != len(getters) {
		return nil, fmt.Errorf("'in' compares %d fields with a subquery of %d", len(getters), len(sub.columns))
	}
	set := map[string]bool{}
	for _, values := range sub.evaluate(map[int]int{}) {
		set[key(values)] = true
	}
	return func(r *row) truth { return truthOf(set[key(read(getters, r))]) }, nil
}

// asFrom rewrites ["extract", fields, ["select_ENTITY", condition]], the older form of a subquery.
func asFrom(ast pcore.Value) pcore.Value {
	op, operands := split(ast)
	if op != "extract" || len(operands) != 2 {
		return ast
	}
	selector, conditions := split(operands[1])
	entity, selects := strings.CutPrefix(selector, "select_")
	if !selects {
		return ast
	}
	return append(node("from", pcore.String(entity), node("extract", operands[0])), conditions...)
}
