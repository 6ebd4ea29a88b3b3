package graph

import (
	"fmt"
	"strings"
	"unicode"

	"example.com/pullet/internal/logging"
)

func (e Edge) containment() bool { return e.Reason == contains || e.Reason == "inside" }

// DOT gives the graph in Graphviz's language.
func (g Graph) DOT() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;")
	var b strings.Builder
	fmt.Fprintf(&b, "digraph \"%s\" {\n  rankdir=LR\n  node [shape=box]\n", escape.Replace(logging.Clean(g.Host)))
	for i, n := range g.Nodes {
		fmt.Fprintf(&b, `  n%d [label="%s"`, i, escape.Replace(logging.Clean(n.Name)))
		if n.Focus {
			b.WriteString(" style=filled")
		}
		if n.Cycle {
			b.WriteString(" color=red")
		}
		b.WriteString("]\n")
	}
	for _, e := range g.Edges {
		fmt.Fprintf(&b, `  n%d -> n%d [label="%s"`, e.From, e.To, e.Reason)
		if e.containment() {
			b.WriteString(" style=dashed")
		} else if e.Refresh {
			b.WriteString(" style=bold")
		}
		if e.Cycle {
			b.WriteString(" color=red")
		}
		b.WriteString("]\n")
	}
	return b.String() + "}\n"
}

// Mermaid gives the graph as a Mermaid flowchart.
func (g Graph) Mermaid() string {
	var b, styles strings.Builder
	b.WriteString("flowchart LR\n")
	for i, n := range g.Nodes {
		fmt.Fprintf(&b, "  n%d[\"%s\"]\n", i, mermaidText(n.Name))
		if n.Cycle {
			fmt.Fprintf(&styles, "  style n%d stroke:red\n", i)
		}
		if n.Focus {
			fmt.Fprintf(&styles, "  style n%d stroke-width:3px\n", i)
		}
	}
	for i, e := range g.Edges {
		arrow := "-->"
		if e.containment() {
			arrow = "-.->"
		} else if e.Refresh {
			arrow = "==>"
		}
		fmt.Fprintf(&b, "  n%d %s|%s| n%d\n", e.From, arrow, e.Reason, e.To)
		if e.Cycle {
			fmt.Fprintf(&styles, "  linkStyle %d stroke:red\n", i)
		}
	}
	return b.String() + styles.String()
}

// mermaidText writes as an entity each character that is not known to be harmless.
func mermaidText(text string) string {
	var b strings.Builder
	for _, c := range logging.Clean(text) {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" []/.:-_@,", c) {
			b.WriteRune(c)
		} else {
			fmt.Fprintf(&b, "#%d;", c)
		}
	}
	return b.String()
}
