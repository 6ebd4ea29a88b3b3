package eval

import (
	"strings"

	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
	"example.com/pullet/internal/ruby/rbregexp"
)

func (c *Compile) defineNode(u *loader.Unit, n *syntax.NodeDef) error {
	for _, host := range n.Hosts {
		def := &definition{kind: nodeKind, name: "default", unit: u, at: n.In(u.Src), body: n.Body}
		switch host := host.(type) {
		case *syntax.String:
			def.name = strings.ToLower(host.Value)
		case *syntax.Regexp:
			var err error
			if def.pattern, err = pcore.NewRegexp(host.Source); err != nil {
				return c.errorAt(host.In(u.Src), "%w", err)
			}
			def.name = patternName(host.Source)
		}
		if old := c.nodes.find(def.name); old != nil {
			return c.redefined(*old, def)
		}
		if old := c.named[def.name]; old != nil && old.kind == classKind {
			return c.redefined(old, def)
		}
		c.nodes.add(def.name, def)
	}
	return nil
}

// patternName makes a title, and so a tag, of a node's regular expression. The signs of
// a group that starts with "(?" are spelled out, to keep lookarounds apart.
func patternName(source string) string {
	spell := strings.NewReplacer("(", "LP", "?", "QU", "<", "LT", ">", "GT", "!", "EX", "=", "EQ", ")", "RP")
	var spelled strings.Builder
	for rest := strings.ToLower(source); rest != ""; {
		before, group, _ := strings.Cut(rest, "(?")
		inside, after, closed := strings.Cut(group, ")")
		if !closed {
			spelled.WriteString(rest)
			break
		}
		spelled.WriteString(before + spell.Replace("(?"+inside+")"))
		rest = after
	}
	name := strings.Map(func(r rune) rune {
		if r < 128 && isTagRune(r) {
			return r
		}
		return -1
	}, spelled.String())
	return "__node_regexp__" + strings.TrimLeft(name, ".")
}

// matchNode picks the definition that names the host, or the first pattern that matches it, or the default.
func (c *Compile) matchNode() (*definition, *rbregexp.Match, error) {
	for _, name := range [...]string{strings.ToLower(c.in.Certname), "default"} {
		if def := c.nodes.find(name); def != nil {
			return *def, nil, nil
		}
		for _, node := range c.nodes.rows {
			if def := node.value; def.pattern != nil {
				if match, err := def.pattern.Find(name, 0); err != nil {
					return nil, nil, c.errorAt(def.at, "%w", err)
				} else if match != nil {
					return def, match, nil
				}
			}
		}
	}
	return nil, nil, &diag.Error{
		Message: "Could not find node statement with name 'default' or '" + c.in.Certname + "'",
		Hint:    diag.DidYouMean(c.in.Certname, c.nodes.names()),
	}
}

func (c *Compile) evaluateNode() error {
	if len(c.nodes.rows) == 0 {
		return nil
	}
	def, match, err := c.matchNode()
	if err != nil {
		return err
	}
	r := &resource{Ref: catalog.Ref{Type: "Node", Title: def.name}, def: def, scope: c.top, source: def, evaluated: true}
	if err := c.declare(r); err != nil {
		return err
	}
	r.inheritTags()
	s := c.top.child(r)
	s.global, s.match, c.node = s, match, s
	s.bindTitle()
	if err := c.addClass(def.name); err != nil {
		return err
	}
	c.unit, c.trail = def.unit, &step{at: def.at, resource: r}
	err = s.run(def.body)
	s.match, c.trail = nil, nil
	return err
}
