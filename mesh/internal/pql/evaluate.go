package pql

import (
	"fmt"
	"slices"

	"example.com/pullet/internal/puppet/pcore"
)

// output is one row of the answer, or one group of rows.
type output struct {
	values   pcore.Array
	sortKeys pcore.Array
	rows     int
	gathered []pcore.Array // for each column with a function, the values that are not null
}

// evaluate gives the values of the answer's rows, and counts in matches the matching rows of each host.
func (s *selection) evaluate(matches map[int]int) (table []pcore.Array) {
	outputs := s.scan(matches)
	slices.SortStableFunc(outputs, s.compareOutputs)
	outputs = outputs[min(s.offset, len(outputs)):]
	if s.limit >= 0 {
		outputs = outputs[:min(s.limit, len(outputs))]
	}
	for _, out := range outputs {
		for i, c := range s.columns {
			if c.function != "" {
				out.values[i] = s.aggregate(c, out.gathered[i], out.rows)
			}
		}
		table = append(table, out.values)
	}
	return table
}

func (s *selection) scan(matches map[int]int) (outputs []*output) {
	grouped := s.groups != nil || s.aggregates()
	groups := map[string]*output{}
	for r := range s.rows() {
		if s.where(r) != yes {
			continue
		}
		matches[r.index]++
		if !grouped {
			outputs = append(outputs, s.newOutput(r))
			continue
		}
		group := key(read(s.groups, r))
		if groups[group] == nil {
			groups[group] = s.newOutput(r)
			groups[group].gathered = make([]pcore.Array, len(s.columns))
			outputs = append(outputs, groups[group])
		}
		s.gather(groups[group], r)
	}
	// A count of nothing is still a row.
	if grouped && s.groups == nil && outputs == nil {
		return []*output{{values: make(pcore.Array, len(s.columns)), gathered: make([]pcore.Array, len(s.columns))}}
	}
	return outputs
}

func (s *selection) newOutput(r *row) *output {
	out := &output{values: make(pcore.Array, len(s.columns))}
	for i, c := range s.columns {
		if c.function == "" {
			out.values[i] = c.get(r)
		}
	}
	for _, o := range s.order {
		out.sortKeys = append(out.sortKeys, o.by(r))
	}
	return out
}

func (s *selection) gather(out *output, r *row) {
	out.rows++
	for i, c := range s.columns {
		if c.function == "" || c.get == nil {
			continue
		}
		if value := c.get(r); value != nil {
			out.gathered[i] = append(out.gathered[i], value)
		}
	}
}

func (s *selection) aggregate(c column, values pcore.Array, rows int) pcore.Value {
	switch {
	case c.get == nil:
		return pcore.Integer(rows)
	case c.function == "count":
		return pcore.Integer(len(values))
	case len(values) == 0:
		return nil
	}
	for _, value := range values {
		if !isNumber(value) {
			s.fail(fmt.Errorf("%s() takes numbers, and %.40s is not one", c.function, jsonbText(value)))
			return nil
		}
	}
	switch c.function {
	case "min":
		return slices.MinFunc(values, compare)
	case "max":
		return slices.MaxFunc(values, compare)
	case "avg":
		return pcore.Float(asFloat(sum(values)) / float64(len(values)))
	}
	return sum(values)
}

// sum is an Integer if all the numbers are.
func sum(numbers pcore.Array) pcore.Value {
	var whole pcore.Integer
	var fractional pcore.Float
	allWhole := true
	for _, number := range numbers {
		if n, isInteger := number.(pcore.Integer); isInteger {
			whole += n
		} else {
			fractional += pcore.Float(asFloat(number))
			allWhole = false
		}
	}
	if allWhole {
		return whole
	}
	return fractional + pcore.Float(whole)
}

// compareOutputs puts absent values last, as PostgreSQL does.
func (s *selection) compareOutputs(a, b *output) int {
	for i, o := range s.order {
		x, y := a.sortKeys[i], b.sortKeys[i]
		order := 0
		switch {
		case x == nil && y == nil:
		case x == nil:
			order = 1
		case y == nil:
			order = -1
		default:
			order = compare(x, y)
		}
		if order != 0 {
			return order * o.sign
		}
	}
	return 0
}

func read(getters []getter, r *row) pcore.Array {
	values := make(pcore.Array, len(getters))
	for i, get := range getters {
		values[i] = get(r)
	}
	return values
}

// key is equal for rows of equal values.
func key(values pcore.Array) string {
	var text []byte
	for _, value := range values {
		if f, isFloat := value.(pcore.Float); isFloat && pcore.Float(pcore.Integer(f)) == f {
			value = pcore.Integer(f)
		}
		text = append(appendJSONB(text, orNull(value)), 0)
	}
	return string(text)
}
