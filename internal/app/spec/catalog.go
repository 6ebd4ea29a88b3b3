package spec

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// compiled is a catalog, with what the matchers ask of it. A resource goes by its number there. It is safe for concurrent use.
type compiled struct {
	catalog  *catalog.Catalog
	exported *compiled
	namevars map[string]string   // by type
	numbers  map[catalog.Ref]int // by title and alias
	names    map[catalog.Ref]int // by name too
	options  applier.Options

	prepared  func() ([]applier.Edge, error)
	relations func() *relations
	coverable sync.Map // the tests for which coverage has seen it
}

func newCompiled(c *catalog.Catalog, namevar func(typ string) string, options applier.Options) *compiled {
	made := &compiled{catalog: c, namevars: map[string]string{}, numbers: make(map[catalog.Ref]int, len(c.Resources)), options: options}
	made.prepared = sync.OnceValues(made.prepare)
	made.relations = sync.OnceValue(made.relate)
	for number, r := range c.Resources {
		made.numbers[r.Ref] = number
		if made.namevars[r.Type] == "" {
			made.namevars[r.Type] = namevar(r.Type)
		}
	}
	made.names = maps.Clone(made.numbers)
	for number, r := range c.Resources {
		addUnlessTaken(made.numbers, r.Type, parameterTexts(r, "alias"), number)
		addUnlessTaken(made.names, r.Type, slices.Concat(parameterTexts(r, "alias"), parameterTexts(r, made.namevars[r.Type])), number)
	}
	return made
}

func addUnlessTaken(numbers map[catalog.Ref]int, typ string, titles []string, number int) {
	for _, title := range titles {
		ref := catalog.Ref{Type: typ, Title: title}
		if _, taken := numbers[ref]; !taken {
			numbers[ref] = number
		}
	}
}

// findDeclared is how contain_* finds a resource: by its title or an alias, but not by its name.
func (c *compiled) findDeclared(reference string) (number int, found bool) {
	return findIn(c.numbers, reference)
}

// find is how a relationship does, which may also use the name.
func (c *compiled) find(reference string) (number int, found bool) { return findIn(c.names, reference) }

func findIn(numbers map[catalog.Ref]int, reference string) (number int, found bool) {
	ref, wellFormed := catalog.ParseRef(reference)
	if !wellFormed {
		return 0, false
	}
	number, found = numbers[ref]
	if !found && ref.Type == "File" && len(ref.Title) > 1 {
		ref.Title = strings.TrimRight(ref.Title, "/")
		number, found = numbers[ref]
	}
	return number, found
}

// nearest suggests the resource that an example may have meant.
func (c *compiled) nearest(typ, title string) string {
	var titles []string
	for _, r := range c.catalog.Resources {
		if r.Type == typ {
			titles = append(titles, r.Title)
		}
	}
	if hint := diag.DidYouMean(title, titles); hint != "" {
		return "\n" + hint
	}
	return ""
}

func (c *compiled) prepare() ([]applier.Edge, error) {
	t, err := applier.Prepare(c.catalog, c.options)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return slices.DeleteFunc(t.Edges(), func(e applier.Edge) bool { return !strings.HasPrefix(e.Reason, "auto") }), nil
}

func (c *compiled) validate() error {
	_, err := c.prepared()
	return err
}

func (c *compiled) isLinux() bool {
	os, _ := c.options.Facts.Field("os")
	described, _ := os.(*pcore.Hash)
	family, _ := described.Field("family")
	legacy, _ := c.options.Facts.Field("osfamily")
	others := []string{"windows", "darwin", "solaris", "aix", "freebsd", "openbsd", "netbsd", "dragonfly"}
	isOther := func(v pcore.Value) bool { return slices.Contains(others, strings.ToLower(pcore.ToString(v))) }
	return !isOther(family) && !isOther(legacy)
}

// relations are the edges of a catalog, from each resource to those that it names.
type relations struct {
	named      map[string][][]int // by metaparameter
	containers [][]int
}

func (c *compiled) relate() *relations {
	size := len(c.catalog.Resources)
	all := &relations{named: map[string][][]int{}, containers: make([][]int, size)}
	for _, parameter := range []string{"before", "require", "notify", "subscribe"} {
		all.named[parameter] = make([][]int, size)
		for number, r := range c.catalog.Resources {
			for _, reference := range parameterTexts(r, parameter) {
				if other, found := c.find(reference); found {
					all.named[parameter][number] = append(all.named[parameter][number], other)
				}
			}
		}
	}
	automatic, _ := c.prepared() // a catalog that is not valid has none
	for _, e := range automatic {
		parameter := strings.TrimPrefix(e.Reason, "auto")
		from, hasFrom := c.numbers[e.From]
		to, hasTo := c.numbers[e.To]
		if parameter == "require" || parameter == "subscribe" {
			from, to = to, from
		}
		if hasFrom && hasTo {
			all.named[parameter][from] = append(all.named[parameter][from], to)
		}
	}
	for _, e := range c.catalog.Edges {
		inner := c.numbers[e.Target.Ref]
		all.containers[inner] = append(all.containers[inner], c.numbers[e.Source.Ref])
	}
	return all
}

// reach gives all that can be reached from a resource in one or more steps.
func reach(edges [][]int, from int) (reached []int) {
	pending := slices.Clone(edges[from])
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		if !slices.Contains(reached, next) {
			reached = append(reached, next)
			pending = append(pending, edges[next]...)
		}
	}
	return reached
}

// anyPair tries two resources, and every pair of what contains them.
func (r *relations) anyPair(first, second int, holds func(u, v int) bool) bool {
	outers := append(reach(r.containers, second), second)
	return slices.ContainsFunc(append(reach(r.containers, first), first), func(u int) bool {
		return slices.ContainsFunc(outers, func(v int) bool { return holds(u, v) })
	})
}

// precedes is that_comes_before. It follows rspec-puppet, not the real order: a chain counts only if each link is of one kind.
func (c *compiled) precedes(first, second int) bool {
	r := c.relations()
	return r.anyPair(first, second, func(u, v int) bool {
		later := slices.Concat(reach(r.named["before"], u), reach(r.named["notify"], u))
		earlier := slices.Concat(reach(r.named["require"], v), reach(r.named["subscribe"], u))
		meet := slices.ContainsFunc(later, func(number int) bool { return slices.Contains(earlier, number) })
		return meet || slices.Contains(later, v) || slices.Contains(earlier, u)
	})
}

func (c *compiled) notifies(first, second int) bool {
	r := c.relations()
	return r.anyPair(first, second, func(u, v int) bool {
		return slices.Contains(reach(r.named["notify"], u), v) || slices.Contains(reach(r.named["subscribe"], v), u)
	})
}
