package pql

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/internal/puppet/pcore"
)

// selection is a compiled query on one entity.
type selection struct {
	*run
	entity    string
	resources part
	factNames []string // the facts that it can match, on the entity facts; nil for all
	factsRead []string

	where         predicate
	columns       []column
	groups        []getter
	order         []ordering
	limit, offset int
}

// column is one field of the answer, or a function of a field over a group of rows.
type column struct {
	name     string
	get      getter // nil for count()
	function string
}

type ordering struct {
	by   getter
	sign int
}

// from compiles ["from", entity, clause...].
func (r *run) from(ast pcore.Value) (*selection, error) {
	op, operands := split(ast)
	if op != "from" || len(operands) == 0 {
		return nil, errors.New(`a query must be PQL, or an array that starts with "from"`)
	}
	s := &selection{run: r, entity: pcore.ToString(operands[0]), limit: -1}
	fields, condition, paging := sortClauses(operands[1:])

	// The condition comes first, since it decides which fields the rows have.
	err := s.narrow(condition)
	if err != nil {
		return nil, err
	}
	s.where, err = s.predicate(condition)
	if err != nil {
		return nil, err
	}
	for _, clause := range paging {
		if err := s.page(clause); err != nil {
			return nil, err
		}
	}
	return s, s.project(fields)
}

// sortClauses tells the clauses apart, whether they stand inside an "extract" or beside it.
func sortClauses(written pcore.Array) (fields, condition, paging pcore.Array) {
	var clauses pcore.Array
	for _, clause := range written {
		op, parts := split(clause)
		if op == "extract" && len(parts) > 0 {
			fields = asList(parts[0])
			clauses = append(clauses, parts[1:]...)
		} else {
			clauses = append(clauses, clause)
		}
	}
	condition = node("and")
	for _, clause := range clauses {
		switch op, _ := split(clause); op {
		case "limit", "offset", "order_by", "group_by":
			paging = append(paging, clause)
		default:
			condition = append(condition, clause)
		}
	}
	return fields, condition, paging
}

func (s *selection) page(clause pcore.Value) error {
	op, operands := split(clause)
	switch {
	case len(operands) == 0:
		return malformed(clause)
	case op == "group_by":
		return s.groupBy(operands)
	case op == "order_by":
		return s.orderBy(asList(operands[0]))
	}
	n, isInteger := operands[0].(pcore.Integer)
	if !isInteger || n < 0 {
		return fmt.Errorf("%s takes a whole number", op)
	}
	if op == "limit" {
		s.limit = int(n)
	} else {
		s.offset = int(n)
	}
	return nil
}

func (s *selection) groupBy(fields pcore.Array) error {
	for _, name := range fields {
		f, err := s.plainField(name)
		if err != nil {
			return err
		}
		s.groups = append(s.groups, f.get)
	}
	return nil
}

func (s *selection) orderBy(fields pcore.Array) error {
	for _, name := range fields {
		sign := 1
		paired, direction := split(name)
		if len(direction) == 1 {
			name = pcore.String(paired)
			if direction[0] == pcore.String("desc") {
				sign = -1
			}
		}
		f, err := s.plainField(name)
		if err != nil {
			return err
		}
		s.order = append(s.order, ordering{f.get, sign})
	}
	return nil
}

func (s *selection) project(fields pcore.Array) error {
	if len(fields) == 0 {
		fields = pcore.Strings(s.defaultFields())
	}
	for _, field := range fields {
		c, err := s.column(field)
		if err != nil {
			return err
		}
		s.columns = append(s.columns, c)
	}
	hasPlainField := slices.ContainsFunc(s.columns, func(c column) bool { return c.function == "" })
	if s.aggregates() && hasPlainField && s.groups == nil {
		return errors.New("a function such as count() beside other fields needs 'group by'")
	}
	return nil
}

func (s *selection) column(ast pcore.Value) (column, error) {
	op, call := split(ast)
	if op != "function" || len(call) == 0 {
		f, err := s.plainField(ast)
		return column{name: pcore.ToString(ast), get: f.get}, err
	}
	function, arguments := pcore.ToString(call[0]), call[1:]
	c := column{name: function, function: function}
	if function == "count" && len(arguments) == 0 {
		return c, nil
	}
	known := slices.Contains([]string{"count", "sum", "avg", "min", "max"}, function)
	if !known || len(arguments) != 1 {
		return c, unsupported("the function %s with these arguments, only count, sum, avg, min and max of one field", function)
	}
	f, err := s.plainField(arguments[0])
	c.get = f.get
	return c, err
}

func (s *selection) aggregates() bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.function != "" })
}
