// Package tree holds the ordered tree of labels and values that Augeas makes of files.
package tree

import (
	"slices"
	"strconv"
	"strings"
)

// Node is one entry of the tree. Its methods keep Dirty and Parent right; the fields are set directly only while building.
type Node struct {
	Label string
	// Hidden marks a node with no label, such as a blank line. No path can select it.
	Hidden   bool
	Value    *string // nil is no value, which differs from ""
	Parent   *Node
	Children []*Node
	// Dirty says that the node, or one below it, has changed since Clean.
	Dirty bool
	// Fill, if set, completes a node that has not been needed so far, or removes it. See Ready.
	Fill func()
}

// Ready calls Fill, once, and reports whether the node is still in the tree.
func (n *Node) Ready() bool {
	if fill := n.Fill; fill != nil {
		n.Fill = nil
		fill()
	}
	return n.Parent != nil
}

// Text is the value, or "".
func (n *Node) Text() string {
	if n == nil || n.Value == nil {
		return ""
	}
	return *n.Value
}

// Child returns the first child with a label, or nil. It may be called on nil.
func (n *Node) Child(label string) *Node {
	if n == nil {
		return nil
	}
	for _, child := range n.Children {
		if child.Label == label && !child.Hidden {
			return child
		}
	}
	return nil
}

// Find follows labels down from n. It gives nil if one is missing.
func (n *Node) Find(labels ...string) *Node {
	for _, label := range labels {
		n = n.Child(label)
	}
	return n
}

// Make follows labels down from n, and adds those that are missing.
func (n *Node) Make(labels ...string) *Node {
	for _, label := range labels {
		child := n.Child(label)
		if child == nil {
			child = n.Add(label)
		}
		n = child
	}
	return n
}

// Add appends a child.
func (n *Node) Add(label string) *Node { return n.Insert(len(n.Children), label) }

// Insert adds a child before the one at an index.
func (n *Node) Insert(index int, label string) *Node {
	child := &Node{Label: label, Parent: n}
	n.Children = slices.Insert(n.Children, index, child)
	child.Touch()
	return child
}

// Index is the place of n among its siblings.
func (n *Node) Index() int { return slices.Index(n.Parent.Children, n) }

// Set gives the node a value, or none.
func (n *Node) Set(value *string) {
	if !sameValue(n.Value, value) {
		n.Value = value
		n.Touch()
	}
}

// SetText gives the node a value.
func (n *Node) SetText(text string) { n.Set(&text) }

func sameValue(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// Adopt replaces the children. It does not count as a change.
func (n *Node) Adopt(children []*Node) {
	for _, old := range n.Children {
		old.Parent = nil
	}
	n.Children = children
	for _, child := range children {
		child.Parent = n
	}
}

// Detach takes the node out of the tree. It does not count as a change.
func (n *Node) Detach() {
	if n.Parent == nil {
		return
	}
	// A new slice, since someone may be walking the old one.
	siblings, i := n.Parent.Children, n.Index()
	n.Parent.Children = slices.Concat(siblings[:i], siblings[i+1:])
	n.Parent = nil
}

// Touch marks the node and its ancestors as changed.
func (n *Node) Touch() {
	for ; n != nil; n = n.Parent {
		n.Dirty = true
	}
}

// Clean forgets the changes in and below n.
func (n *Node) Clean() {
	if n.Dirty {
		n.Dirty = false
		for _, child := range n.Children {
			child.Clean()
		}
	}
}

// Within reports whether n is ancestor, or is below it.
func (n *Node) Within(ancestor *Node) bool {
	for n != nil && n != ancestor {
		n = n.Parent
	}
	return n != nil
}

// Size counts n and all below it.
func (n *Node) Size() int {
	size := 1
	for _, child := range n.Children {
		size += child.Size()
	}
	return size
}

// Copy makes an independent copy of nodes, and of all below them.
func Copy(nodes []*Node) []*Node {
	var copies []*Node
	for _, n := range nodes {
		if n.Fill != nil && !n.Ready() {
			continue
		}
		c := &Node{Label: n.Label, Hidden: n.Hidden, Value: n.Value, Dirty: true}
		c.Adopt(Copy(n.Children))
		copies = append(copies, c)
	}
	return copies
}

// Format writes nodes as a lens test would: { "label" = "value" { "child" } }. Equal trees give equal text.
func Format(nodes []*Node) string {
	var out strings.Builder
	for _, n := range nodes {
		out.WriteString("{ ")
		if !n.Hidden {
			out.WriteString(strconv.Quote(n.Label) + " ")
		}
		if n.Value != nil {
			out.WriteString("= " + strconv.Quote(*n.Value) + " ")
		}
		if len(n.Children) > 0 {
			out.WriteString(Format(n.Children) + " ")
		}
		out.WriteString("} ")
	}
	return strings.TrimSuffix(out.String(), " ")
}
