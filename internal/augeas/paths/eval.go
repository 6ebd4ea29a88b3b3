package paths

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/augeas/regular"
	"example.com/pullet/internal/augeas/tree"
)

// What goes wrong when a path must select one node.
var (
	ErrNoMatch     = errors.New("no node matches")
	ErrManyMatches = errors.New("more than one node matches")
)

// maxVisits bounds the work of one expression. Each predicate that searches the whole tree multiplies it.
const maxVisits = 20_000_000

// Env is what expressions are evaluated against.
type Env struct {
	Root      *tree.Node // the unnamed node above the top level
	Context   *tree.Node // where a relative path starts
	Variables map[string]Value

	pool   *regular.Pool
	visits int
}

// focus is the node that a predicate is asked about, and its place among those that are asked about.
type focus struct {
	node           *tree.Node
	position, size int
	// fallsBack holds each "else" of the predicate whose left side is true of none of these nodes.
	fallsBack map[*expr]bool
}

// variable gives a variable, less any nodes that have been removed since it was defined.
func (env *Env) variable(name string) (Value, bool) {
	v, defined := env.Variables[name]
	v.nodes = slices.DeleteFunc(slices.Clone(v.nodes), func(n *tree.Node) bool { return !n.Within(env.Root) })
	return v, defined
}

// Eval gives the value of an expression of any kind.
func (env *Env) Eval(path string) (Value, error) {
	e, err := env.parse(path)
	if err != nil {
		return Value{}, err
	}
	return env.evalWhole(e)
}

func (env *Env) evalWhole(e *expr) (Value, error) {
	env.visits = 0
	v, err := env.eval(e, focus{node: env.Context, position: 1, size: 1})
	if err == nil && env.pool != nil {
		err = env.pool.Err()
	}
	return v, err
}

func (env *Env) parseNodes(path string) (*expr, error) {
	e, err := env.parse(path)
	if err == nil && e.kind != nodesKind {
		err = &SyntaxError{Path: path, Reason: "the result is not nodes"}
	}
	return e, err
}

// Select gives the nodes that a path matches.
func (env *Env) Select(path string) ([]*tree.Node, error) {
	e, err := env.parseNodes(path)
	if err != nil {
		return nil, err
	}
	v, err := env.evalWhole(e)
	return slices.DeleteFunc(v.nodes, func(n *tree.Node) bool { return n == env.Root }), err
}

// One gives the only node that a path matches.
func (env *Env) One(path string) (*tree.Node, error) {
	nodes, err := env.Select(path)
	if err != nil {
		return nil, err
	}
	return only(nodes, path)
}

func only(nodes []*tree.Node, path string) (*tree.Node, error) {
	switch len(nodes) {
	case 0:
		return nil, fmt.Errorf("%w %s", ErrNoMatch, path)
	case 1:
		return nodes[0], nil
	}
	return nil, fmt.Errorf("%w %s", ErrManyMatches, path)
}

func (env *Env) eval(e *expr, at focus) (Value, error) {
	switch e.operator {
	case opConstant:
		return e.constant, nil
	case opRoot:
		return Nodes(env.Root), nil
	case opContext:
		return Nodes(at.node), nil
	case opLocation:
		nodes, rest, err := env.follow(e, at)
		if len(rest) > 0 {
			nodes = nil
		}
		return Nodes(nodes...), err
	}
	operands := make([]Value, 0, 2)
	for _, operand := range e.operands {
		v, err := env.eval(operand, at)
		if err != nil {
			return Value{}, err
		}
		operands = append(operands, v)
	}
	switch {
	case e.operator == "else" && e.kind == nodesKind:
		if operands[0].truth() {
			return operands[0], nil
		}
		return operands[1], nil
	case e.operator == "else":
		return boolean(operands[0].truth() || at.fallsBack[e] && operands[1].truth()), nil
	case slices.Contains(Functions(), e.operator):
		return env.call(e.operator, operands, at)
	}
	return env.operate(e, operands[0], operands[1]), nil
}

// follow takes the steps of a location for as long as they find something.
// It gives the last nodes that were found, and the steps that are left.
func (env *Env) follow(location *expr, at focus) (nodes []*tree.Node, rest []step, err error) {
	start, err := env.eval(location.operands[0], at)
	if err != nil {
		return nil, nil, err
	}
	nodes, err = env.filter(start.nodes, location.filters)
	if err != nil {
		return nil, nil, err
	}
	for i, s := range location.steps {
		var found []*tree.Node
		for _, n := range nodes {
			found = env.along(s, n, found)
		}
		if len(nodes) > 1 && s.axis != "child" && s.axis != "self" {
			found = distinct(found)
		}
		if env.visits > maxVisits {
			return nil, nil, fmt.Errorf("the path expression visits more than %d nodes", maxVisits)
		}
		found, err = env.filter(found, s.predicates)
		if err != nil || len(found) == 0 {
			return nodes, location.steps[i:], err
		}
		nodes = found
	}
	return nodes, nil, nil
}

// along appends the nodes that one step reaches from n, nearest first.
func (env *Env) along(s step, n *tree.Node, found []*tree.Node) []*tree.Node {
	consider := func(candidates ...*tree.Node) {
		env.visits += len(candidates)
		for _, c := range candidates {
			named := !c.Hidden && (s.anyName || c.Label == s.name)
			// Ready comes last, so that only the files that a path names are read.
			if named && (s.axis != "seq" || isNumeric(c.Label)) && (c == env.Root || c.Ready()) {
				found = append(found, c)
			}
		}
	}
	var descend func(parent *tree.Node)
	descend = func(parent *tree.Node) {
		for _, child := range parent.Children {
			if !child.Hidden && child.Ready() && env.visits <= maxVisits {
				consider(child)
				descend(child)
			}
		}
	}
	if s.axis == "self" || strings.HasSuffix(s.axis, "-or-self") {
		consider(n)
	}
	switch s.axis {
	case "child", "seq":
		consider(n.Children...)
	case "descendant", "descendant-or-self":
		descend(n)
	case "root":
		consider(env.Root)
	}
	if n.Parent == nil {
		return found
	}
	switch s.axis {
	case "parent":
		consider(n.Parent)
	case "ancestor", "ancestor-or-self":
		for up := n.Parent; up.Parent != nil; up = up.Parent {
			consider(up)
		}
	case "following-sibling":
		consider(n.Parent.Children[n.Index()+1:]...)
	case "preceding-sibling":
		for _, sibling := range slices.Backward(n.Parent.Children[:n.Index()]) {
			consider(sibling)
		}
	}
	return found
}

func isNumeric(label string) bool { return label != "" && strings.Trim(label, "0123456789") == "" }

func distinct(nodes []*tree.Node) []*tree.Node {
	seen := make(map[*tree.Node]bool, len(nodes))
	return slices.DeleteFunc(nodes, func(n *tree.Node) bool {
		repeated := seen[n]
		seen[n] = true
		return repeated
	})
}

func (env *Env) filter(nodes []*tree.Node, predicates []*expr) ([]*tree.Node, error) {
	for _, predicate := range predicates {
		fallsBack := map[*expr]bool{}
		if err := env.decideElse(predicate, nodes, fallsBack); err != nil {
			return nil, err
		}
		var kept []*tree.Node
		for i, n := range nodes {
			v, err := env.eval(predicate, focus{n, i + 1, len(nodes), fallsBack})
			if err != nil {
				return nil, err
			}
			chosen := v.truth() && v.kind != textKind
			if v.kind == numberKind {
				chosen = v.number == int64(i+1)
			}
			if chosen {
				kept = append(kept, n)
			}
		}
		nodes = kept
	}
	return nodes, nil
}

// decideElse finds out which side of each "else" in a predicate counts, from the innermost.
func (env *Env) decideElse(e *expr, nodes []*tree.Node, fallsBack map[*expr]bool) error {
	for _, operand := range e.operands {
		if err := env.decideElse(operand, nodes, fallsBack); err != nil {
			return err
		}
	}
	if e.operator != "else" || e.kind != boolKind {
		return nil
	}
	for i, n := range nodes {
		left, err := env.eval(e.operands[0], focus{n, i + 1, len(nodes), fallsBack})
		if err != nil || left.truth() {
			return err
		}
	}
	fallsBack[e] = true
	return nil
}
