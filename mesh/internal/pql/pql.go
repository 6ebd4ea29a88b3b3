// Package pql answers queries in PQL or in PuppetDB's AST, with the rows that PuppetDB would give.
//
// A query is parsed into the AST, compiled into a selection, and then run over
// hosts. Those are either the records that the mesh holds, or what the hosts
// answered when asked. The records hold less than PuppetDB does, so a query that
// needs more of them is refused by name: an answer from part of the data would look like a whole one.
package pql

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

const (
	maxText  = 1 << 20
	maxDepth = 64
)

var errTooDeep = fmt.Errorf("the query is nested more than %d deep", maxDepth)

func unsupported(format string, args ...any) error {
	return fmt.Errorf("the mesh does not support "+format, args...)
}

func malformed(ast pcore.Value) error {
	return fmt.Errorf("%.80s is not a well-formed PuppetDB query", pcore.JSON(pcore.Redact(ast)))
}

// Result is a query's answer.
type Result struct {
	Columns []string
	Rows    pcore.Array // a hash each, with the columns as its keys
	// Sources counts the matching rows of each record. Only Run fills it.
	Sources map[*record.Record]int
	// Warnings say where the answer may hold less than PuppetDB's would.
	Warnings []string
}

// Run answers a query from hosts' records, which are in order of name. published lists the facts that hosts publish.
func Run(query pcore.Value, records []*record.Record, published []string) (*Result, error) {
	r := &run{hosts: recordHosts(records), published: published}
	result, matches, err := r.answer(query)
	if err != nil {
		return nil, err
	}
	result.Sources = map[*record.Record]int{}
	for i, count := range matches {
		result.Sources[records[i]] = count
	}
	return result, nil
}

// RunOn answers a query from hosts that have given all that NeedsOf names. They are in order of name.
func RunOn(query pcore.Value, hosts []Host) (*Result, error) {
	r := &run{hosts: wholeHosts(hosts), whole: true}
	result, _, err := r.answer(query)
	return result, err
}

// Needs is what a query reads of each host, besides its name, its environment and $trusted.
type Needs struct {
	Facts    Wanted // dotted paths
	Types    Wanted // of resources; none if it reads no resource
	Titles   Wanted // of those resources
	Packages Wanted // by name
}

// Wanted is all of something, or some by name. The zero value is none.
type Wanted struct {
	All   bool     `json:"all,omitempty"`
	Names []string `json:"names,omitempty"` // in order
}

// Any reports whether anything is wanted.
func (w Wanted) Any() bool { return w.All || len(w.Names) > 0 }

// Has reports whether a name is wanted.
func (w Wanted) Has(name string) bool {
	_, listed := slices.BinarySearch(w.Names, name)
	return w.All || listed
}

func (w *Wanted) add(name string) {
	at, listed := slices.BinarySearch(w.Names, name)
	if !listed {
		w.Names = slices.Insert(w.Names, at, name)
	}
}

// addPinned adds the values that a condition confines a field to, or all if it does not.
func (w *Wanted) addPinned(condition pcore.Value, field string) {
	values, confined := pinned(condition, field, 0)
	w.All = w.All || !confined
	for _, value := range values {
		w.add(pcore.ToString(value))
	}
}

// NeedsOf checks a query, and says what RunOn needs to answer it.
func NeedsOf(query pcore.Value) (Needs, error) {
	r := &run{hosts: wholeHosts(nil), whole: true}
	_, _, err := r.answer(query)
	return r.needs, err
}

// Covers reports whether the fact at a dotted path is one of names, or part of one.
func Covers(names []string, path string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		rest, ok := strings.CutPrefix(path, name)
		return ok && (rest == "" || rest[0] == '.')
	})
}

// run is the state of one query and its subqueries.
type run struct {
	hosts     hosts
	whole     bool     // the hosts hold all that the query needs
	published []string // otherwise, the facts that they hold
	needs     Needs
	depth     int
	warnings  []string
	failure   error // the first that a row caused
}

// answer also counts the matching rows of each host, by its index.
func (r *run) answer(query pcore.Value) (*Result, map[int]int, error) {
	ast, err := parse(query)
	if err != nil {
		return nil, nil, err
	}
	s, err := r.from(ast)
	if err != nil {
		return nil, nil, err
	}
	matches := map[int]int{}
	result := &Result{Rows: pcore.Array{}}
	for _, c := range s.columns {
		result.Columns = append(result.Columns, c.name)
	}
	for _, values := range s.evaluate(matches) {
		row := pcore.NewHash(len(values))
		for i, value := range values {
			row.Set(pcore.String(result.Columns[i]), asStored(orNull(value)))
		}
		result.Rows = append(result.Rows, row)
	}
	result.Warnings = r.warnings
	return result, matches, r.failure
}

func (r *run) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

func (r *run) fail(err error) {
	if r.failure == nil {
		r.failure = err
	}
}

// parse gives the AST of a query that is PQL, the AST as JSON, or the AST itself.
func parse(query pcore.Value) (pcore.Value, error) {
	text, isText := query.(pcore.String)
	switch {
	case !isText:
		return query, nil
	case len(text) > maxText:
		return nil, fmt.Errorf("the query is longer than %d MiB", maxText>>20)
	case strings.HasPrefix(strings.TrimSpace(string(text)), "["):
		return pcore.ParseJSON([]byte(text))
	}
	return parseText(string(text))
}

// split takes an AST node apart.
func split(ast pcore.Value) (op string, operands pcore.Array) {
	array, isArray := ast.(pcore.Array)
	if !isArray || len(array) == 0 {
		return "", nil
	}
	name, named := array[0].(pcore.String)
	if !named {
		return "", nil
	}
	return string(name), array[1:]
}

func asList(v pcore.Value) pcore.Array {
	op, _ := split(v)
	array, isArray := v.(pcore.Array)
	if isArray && op != "function" {
		return array
	}
	return pcore.Array{v}
}
