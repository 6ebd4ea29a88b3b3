package paths

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas/tree"
)

// Make gives the one node that a path matches. If there is none, it adds the steps that are missing,
// each as the last of its siblings and without regard to its predicates.
func (env *Env) Make(path string) (*tree.Node, error) {
	e, err := env.parseNodes(path)
	if err != nil {
		return nil, err
	}
	nodes, missing, err := env.deepest(e)
	if err != nil {
		return nil, err
	}
	n, err := only(nodes, path)
	if err != nil {
		return nil, err
	}
	for _, s := range missing {
		canMake := s.axis == "child" && !s.anyName || s.axis == "seq"
		if !canMake {
			return nil, fmt.Errorf("%w %s, and it does not say what to create", ErrNoMatch, path)
		}
	}
	for _, s := range missing {
		if s.anyName {
			s.name = nextNumber(n)
		}
		n = n.Add(s.name)
	}
	if n == env.Root {
		return nil, fmt.Errorf("%w %s", ErrNoMatch, path)
	}
	return n, nil
}

// deepest is follow for any expression. Of "a else b", it is b that gets made.
func (env *Env) deepest(e *expr) (nodes []*tree.Node, missing []step, err error) {
	if e.operator == opLocation {
		env.visits = 0
		return env.follow(e, focus{node: env.Context, position: 1, size: 1})
	}
	v, err := env.evalWhole(e)
	if err == nil && len(v.nodes) == 0 && e.operator == "else" {
		return env.deepest(e.operands[1])
	}
	return v.nodes, nil, err
}

func nextNumber(parent *tree.Node) string {
	highest := 0
	for _, child := range parent.Children {
		if n, err := strconv.Atoi(child.Label); err == nil {
			highest = max(highest, n)
		}
	}
	return strconv.Itoa(highest + 1)
}

// Set gives a value, or none, to the node that Make gives.
func (env *Env) Set(path string, value *string) error {
	n, err := env.Make(path)
	if err == nil {
		n.Set(value)
	}
	return err
}

// Touch is Make for a path that may well match several nodes.
func (env *Env) Touch(path string) error {
	nodes, err := env.Select(path)
	if err == nil && len(nodes) == 0 {
		_, err = env.Make(path)
	}
	return err
}

// SetEach sets, below each node that base matches, all that sub matches, or else makes sub. It counts the nodes set.
func (env *Env) SetEach(base, sub string, value *string) (count int, err error) {
	bases, err := env.Select(base)
	if err != nil {
		return 0, err
	}
	context := env.Context
	defer func() { env.Context = context }()
	for _, base := range bases {
		env.Context = base
		nodes, err := env.Select(sub)
		if err == nil && len(nodes) == 0 {
			count++
			err = env.Set(sub, value)
		}
		if err != nil {
			return 0, err
		}
		for _, n := range nodes {
			count++
			n.Set(value)
		}
	}
	return count, nil
}

// Insert adds a sibling before or after the one node that a path matches.
func (env *Env) Insert(path, label string, before bool) error {
	if strings.Contains(label, "/") {
		return fmt.Errorf("the label %s holds a slash", label)
	}
	n, err := env.One(path)
	if err != nil {
		return err
	}
	index := n.Index()
	if !before {
		index++
	}
	n.Parent.Insert(index, label)
	return nil
}

// Remove takes out the nodes that a path matches, and counts them with their descendants.
func (env *Env) Remove(path string) (count int, err error) {
	nodes, err := env.Select(path)
	parents := map[*tree.Node]bool{}
	for _, n := range nodes {
		if n.Within(env.Root) { // else it went with an ancestor
			count += n.Size()
			parents[n.Parent] = true
			n.Parent.Touch()
			n.Parent = nil
		}
	}
	for parent := range parents {
		parent.Children = slices.DeleteFunc(parent.Children, func(n *tree.Node) bool { return n.Parent == nil })
	}
	return count, err
}

// Move puts the value and children of one node in place of another's, which is made if need be.
func (env *Env) Move(from, to string) error {
	source, target, err := env.ends(from, to)
	if err != nil {
		return err
	}
	source.Parent.Touch()
	source.Detach()
	readAll(source) // a file that moves must be read from where it was
	children := source.Children
	source.Children = nil
	replace(target, source.Value, children)
	return nil
}

// Copy is Move that leaves the source as it is.
func (env *Env) Copy(from, to string) error {
	source, target, err := env.ends(from, to)
	if err != nil {
		return err
	}
	replace(target, source.Value, tree.Copy(source.Children))
	dropHidden(target)
	return nil
}

// dropHidden takes the blank lines out of a copy, as Augeas does.
func dropHidden(n *tree.Node) {
	n.Children = slices.DeleteFunc(n.Children, func(child *tree.Node) bool { return child.Hidden })
	for _, child := range n.Children {
		dropHidden(child)
	}
}

func readAll(n *tree.Node) {
	for _, child := range n.Children {
		if child.Ready() {
			child.Dirty = true
			readAll(child)
		}
	}
}

func replace(target *tree.Node, value *string, children []*tree.Node) {
	target.Value = value
	target.Adopt(children)
	target.Touch()
}

func (env *Env) ends(from, to string) (source, target *tree.Node, err error) {
	source, err = env.One(from)
	if err != nil {
		return nil, nil, err
	}
	target, err = env.Make(to)
	if err == nil && target.Within(source) {
		err = errors.New("a node cannot go into itself")
	}
	return source, target, err
}

// Rename gives a label to each node that a path matches, and counts them.
func (env *Env) Rename(path, label string) (count int, err error) {
	if strings.Contains(label, "/") {
		return 0, fmt.Errorf("the label %s holds a slash", label)
	}
	nodes, err := env.Select(path)
	for _, n := range nodes {
		n.Label = label
		n.Touch()
	}
	return len(nodes), err
}
