// Package pql answers puppetdb_query from hosts' records, in PQL or in PuppetDB's AST.
//
// The mesh holds less than PuppetDB does. A query that needs more is refused by
// name, since an answer from part of the data would look like a whole one.
package pql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

const (
	maxText  = 1 << 20
	maxDepth = 64
	count    = "count"
)

var errTooDeep = fmt.Errorf("the query is nested more than %d deep", maxDepth)

func unsupported(format string, args ...any) error {
	return fmt.Errorf("the mesh does not support "+format, args...)
}

// Result is a query's answer.
type Result struct {
	Rows pcore.Array
	// Sources counts the matching rows of each host.
	Sources map[*record.Record]int
	// Warnings say where the answer may hold less than PuppetDB's would.
	Warnings []string
}

// Run answers a query from hosts, which are in order of name. published lists the facts that hosts publish.
func Run(query pcore.Value, hosts []*record.Record, published []string) (*Result, error) {
	if text, ok := query.(pcore.String); ok {
		var err error
		switch {
		case len(text) > maxText:
			err = fmt.Errorf("the query is longer than %d MiB", maxText>>20)
		case strings.HasPrefix(strings.TrimSpace(string(text)), "["):
			query, err = pcore.ParseJSON([]byte(text))
		default:
			query, err = parseText(string(text))
		}
		if err != nil {
			return nil, err
		}
	}
	r := &run{hosts: hosts, published: published}
	s, err := r.from(query)
	if err != nil {
		return nil, err
	}
	result := &Result{Rows: pcore.Array{}, Sources: map[*record.Record]int{}}
	for _, values := range s.evaluate(result.Sources) {
		row := pcore.NewHash(len(s.names))
		for i, name := range s.names {
			row.Set(pcore.String(name), values[i])
		}
		result.Rows = append(result.Rows, row)
	}
	result.Warnings = r.warnings
	return result, nil
}

// run is the state of one query and its subqueries.
type run struct {
	hosts     []*record.Record
	published []string
	depth     int
	warnings  []string
}

func (r *run) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

// selection is a compiled query on one entity.
type selection struct {
	*run
	entity           string
	classes, exports bool     // which resources it can match
	factNames        []string // which facts it can match
	factsRead        []string

	where         predicate
	names         []string
	columns       []getter // nil for count()
	groups        []getter
	order         []ordering
	limit, offset int
}

type ordering struct {
	by   getter
	sign int
}

// split takes an AST node apart.
func split(ast pcore.Value) (op string, operands pcore.Array) {
	if array, ok := ast.(pcore.Array); ok && len(array) > 0 {
		if op, ok := array[0].(pcore.String); ok {
			return string(op), array[1:]
		}
	}
	return "", nil
}

func malformed(ast pcore.Value) error {
	return fmt.Errorf("%.80s is not a well-formed PuppetDB query", pcore.JSON(pcore.Redact(ast)))
}

func asList(v pcore.Value) pcore.Array {
	if op, _ := split(v); op == "function" {
		return pcore.Array{v}
	}
	if array, ok := v.(pcore.Array); ok {
		return array
	}
	return pcore.Array{v}
}

// from compiles ["from", entity, clause...].
func (r *run) from(ast pcore.Value) (*selection, error) {
	op, operands := split(ast)
	if op != "from" || len(operands) == 0 {
		return nil, errors.New(`a query must be PQL, or an array that starts with "from"`)
	}
	s := &selection{run: r, entity: pcore.ToString(operands[0]), limit: -1}
	var fields, clauses pcore.Array
	for _, clause := range operands[1:] {
		if op, parts := split(clause); op == "extract" && len(parts) > 0 {
			fields, clauses = asList(parts[0]), append(clauses, parts[1:]...)
		} else {
			clauses = append(clauses, clause)
		}
	}
	condition, paging := node("and"), pcore.Array{}
	for _, clause := range clauses {
		switch op, _ := split(clause); op {
		case "limit", "offset", "order_by", "group_by":
			paging = append(paging, clause)
		default:
			condition = append(condition, clause)
		}
	}
	err := s.narrow(condition)
	if err == nil {
		s.where, err = s.predicate(condition)
	}
	for i := 0; err == nil && i < len(paging); i++ {
		err = s.page(paging[i])
	}
	if err == nil {
		err = s.project(fields)
	}
	return s, err
}

func (s *selection) page(clause pcore.Value) error {
	op, operands := split(clause)
	if len(operands) == 0 {
		return malformed(clause)
	}
	switch op {
	case "group_by":
		for _, field := range operands {
			get, err := s.field(field)
			if err != nil {
				return err
			}
			s.groups = append(s.groups, get)
		}
	case "order_by":
		for _, field := range asList(operands[0]) {
			sign := 1
			if name, direction := split(field); len(direction) == 1 {
				if field = pcore.String(name); direction[0] == pcore.String("desc") {
					sign = -1
				}
			}
			get, err := s.field(field)
			if err != nil {
				return err
			}
			s.order = append(s.order, ordering{get, sign})
		}
	default:
		n, ok := operands[0].(pcore.Integer)
		if !ok || n < 0 {
			return fmt.Errorf("%s takes a whole number", op)
		}
		if op == "limit" {
			s.limit = int(n)
		} else {
			s.offset = int(n)
		}
	}
	return nil
}

func (s *selection) project(fields pcore.Array) error {
	if len(fields) == 0 {
		fields = pcore.Strings(s.defaultFields())
	}
	for _, field := range fields {
		if op, call := split(field); op == "function" && len(call) > 0 {
			if len(call) > 1 || call[0] != pcore.String(count) {
				return unsupported("the function %s with these arguments, only count()", pcore.ToString(call[0]))
			}
			s.names, s.columns = append(s.names, count), append(s.columns, nil)
			continue
		}
		get, err := s.field(field)
		if err != nil {
			return err
		}
		s.names, s.columns = append(s.names, pcore.ToString(field)), append(s.columns, get)
	}
	if s.counts() && len(s.columns) > 1 && s.groups == nil {
		return errors.New("count() beside other fields needs 'group by'")
	}
	return nil
}

func (s *selection) counts() bool {
	return slices.ContainsFunc(s.columns, func(get getter) bool { return get == nil })
}

// output is one row of the answer, or one group of rows.
type output struct {
	values, sortKeys pcore.Array
	rows             int
}

func (s *selection) evaluate(sources map[*record.Record]int) (table []pcore.Array) {
	var outputs []*output
	groups := map[string]*output{}
	grouped := s.groups != nil || s.counts()
	if s.groups == nil && grouped { // a count of nothing is still a row
		groups[key(pcore.Array{})] = &output{values: pcore.Array{pcore.Undef}, sortKeys: slices.Repeat(pcore.Array{pcore.Undef}, len(s.order))}
		outputs = append(outputs, groups[key(pcore.Array{})])
	}
	for r := range s.rows() {
		if !s.where(r) {
			continue
		}
		sources[r.host]++
		var group string
		if grouped {
			group = key(read(s.groups, r))
		}
		out := groups[group]
		if out == nil || !grouped {
			out = &output{values: read(s.columns, r)}
			for _, o := range s.order {
				out.sortKeys = append(out.sortKeys, o.by(r))
			}
			groups[group], outputs = out, append(outputs, out)
		}
		out.rows++
	}
	slices.SortStableFunc(outputs, func(a, b *output) int {
		for i, o := range s.order {
			if c := compare(a.sortKeys[i], b.sortKeys[i]); c != 0 {
				return c * o.sign
			}
		}
		return 0
	})
	if outputs = outputs[min(s.offset, len(outputs)):]; s.limit >= 0 {
		outputs = outputs[:min(s.limit, len(outputs))]
	}
	for _, out := range outputs {
		for i, get := range s.columns {
			if get == nil {
				out.values[i] = pcore.Integer(out.rows)
			}
		}
		table = append(table, out.values)
	}
	return table
}

func read(getters []getter, r *row) pcore.Array {
	values := make(pcore.Array, len(getters))
	for i, get := range getters {
		if get != nil {
			values[i] = get(r)
		}
	}
	return values
}

func key(v pcore.Value) string { return string(pcore.JSON(v)) }

func number(v pcore.Value) bool {
	switch v.(type) {
	case pcore.Integer, pcore.Float:
		return true
	}
	return false
}

// compare sorts numbers before other values, and nulls last as PostgreSQL does.
func compare(a, b pcore.Value) int {
	rank := func(v pcore.Value) int {
		if number(v) {
			return 0
		} else if v == pcore.Undef {
			return 2
		}
		return 1
	}
	if number(a) && number(b) {
		c, _ := pcore.Compare(a, b)
		return c
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(pcore.ToString(a), pcore.ToString(b)))
}
