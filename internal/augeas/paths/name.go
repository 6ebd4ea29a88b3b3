package paths

import (
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas/tree"
)

// Names gives, for each node, the path that selects it alone.
func Names(nodes []*tree.Node) []string {
	steps := map[*tree.Node]string{}
	names := make([]string, len(nodes))
	for i, n := range nodes {
		for ; n.Parent != nil; n = n.Parent {
			if _, known := steps[n]; !known {
				nameChildren(n.Parent, steps)
			}
			names[i] = "/" + steps[n] + names[i]
		}
	}
	return names
}

// nameChildren names all of a node's children at once, since telling one from its namesakes means looking at them all.
func nameChildren(parent *tree.Node, steps map[*tree.Node]string) {
	total, seen := map[string]int{}, map[string]int{}
	for _, child := range parent.Children {
		total[child.Label]++
	}
	for _, child := range parent.Children {
		seen[child.Label]++
		steps[child] = Escape(child.Label)
		if total[child.Label] > 1 {
			steps[child] += "[" + strconv.Itoa(seen[child.Label]) + "]"
		}
	}
}

// Escape writes a label as a step of a path.
func Escape(label string) string {
	const special = nameEnders + spaces + `\`
	if !strings.ContainsAny(label, special) {
		return label
	}
	var escaped strings.Builder
	for _, b := range []byte(label) {
		if strings.IndexByte(special, b) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(b)
	}
	return escaped.String()
}
