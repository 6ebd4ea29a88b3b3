package eval

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// resource is a declaration while the compile may still change it.
type resource struct {
	catalog.Ref
	kind   *kind       // nil for a class or a node
	def    *definition // nil for a resource that is applied
	params table[param]
	at     diag.Pos // unknown for an included class
	scope  *scope   // where it was declared
	source *definition
	origin step // what led to its declaration
	order  int
	// oddTitle is a title that is no String, which only create_resources lets through.
	oddTitle pcore.Value

	tags      []string
	inherited int // how many of its scope's tags it has

	containers, contents []*resource
	exporter             string // the host that it was collected from

	virtual, exported bool
	removed, unlisted bool // Ruby code keeps it out of the catalog, or of the compiler's list: see call.Editable
	evaluated         bool
	round             int  // in which it was evaluated
	checked           bool // its parameters are as they were when last checked
}

// param is an attribute's value, and whose code set it.
type param struct {
	value  pcore.Value
	at     diag.Pos
	source *definition
	adds   bool
	// list is the array of a before or a notify. Puppet gives all the resources that one
	// attribute is written for the same array, so an arrow from one extends it for all.
	list *pcore.Array
}

// shared gives p a list, if it is an array that arrows can extend.
func (p param) shared(name string) param {
	if array, ok := p.value.(pcore.Array); ok && (name == "before" || name == "notify") {
		p.list = new(slices.Clip(array))
	}
	return p
}

// graph is the catalog under construction.
type graph struct {
	resources  []*resource
	known      map[catalog.Ref]*resource // by title, alias and namevar
	waiting    []*resource               // classes and defined resources that are yet to be evaluated
	pending    table[[]override]         // for resources that were not declared yet
	collectors []*collector
	realizing  []wanted
	arrows     []arrow
	queries    []catalog.Query
	answers    map[string][]catalog.Export
	classList  []string
	tags       table[struct{}]
	round      int
	mainStage  *resource
}

func (g *graph) init() {
	g.known, g.answers = map[catalog.Ref]*resource{}, map[string][]catalog.Export{}
}

func (r *resource) get(name string) pcore.Value {
	if p := r.params.find(name); p != nil {
		return p.value
	}
	return pcore.Undef
}

// countSet counts the attributes that are not undef.
func (r *resource) countSet() (count int) {
	for i := range r.params.rows {
		if r.params.rows[i].value.value != pcore.Undef {
			count++
		}
	}
	return count
}

// set changes an attribute of a resource that has been declared.
func (c *Compile) set(r *resource, name string, p param) error {
	r.params.set(name, p)
	r.checked = false
	c.touch(r)
	if name == "tag" {
		return c.tag(r, p.at, p.value)
	}
	return nil
}

// declareBuiltins adds the resources that every catalog starts with.
func (c *Compile) declareBuiltins() {
	add := func(r *resource, tags ...string) *resource {
		r.scope, r.source, r.tags, r.order = c.top, c.main, tags, len(c.resources)
		r.evaluated, r.checked = r.def != nil, true
		c.resources, c.known[r.Ref] = append(c.resources, r), r
		if r.def != nil {
			r.enter(c.mainStage)
		}
		return r
	}
	stage, _ := c.findKind("stage") // a core type is always there
	c.mainStage = add(&resource{Ref: catalog.Ref{Type: "Stage", Title: "main"}, kind: stage}, "stage")
	c.mainStage.source = nil // no code declared it, so none may override it

	settings := &definition{kind: classKind, name: "settings", unit: c.main.unit, order: len(c.named)}
	c.named["settings"], c.classList = settings, append(c.classList, "settings")
	c.tags.set("settings", struct{}{})
	c.scopes["settings"] = c.top.child(add(&resource{Ref: classRef("settings"), def: settings}, "class", "settings"))
	c.top.resource = add(&resource{Ref: catalog.Ref{Type: "Class", Title: "main"}, def: c.main}, "class")
}

// builtIn reports whether r is one of those that declareBuiltins adds.
func (r *resource) builtIn() bool { return r.order < 3 }

func classRef(name string) catalog.Ref {
	return catalog.Ref{Type: "Class", Title: catalog.Capitalize(name)}
}

// reference gives the resource, or with no title the type, that a value names.
func reference(v pcore.Value) (catalog.Ref, bool) {
	switch t := v.(type) {
	case pcore.ClassType:
		return classRef(t.Name), true
	case pcore.ResourceType:
		if t.Name == "Class" {
			return classRef(t.Title), true
		}
		return catalog.Ref{Type: t.Name, Title: t.Title}, true
	}
	return catalog.Ref{}, false
}

// find finds a declared resource by its title, an alias or its namevar.
func (c *Compile) find(typ, title string) *resource {
	ref := catalog.Ref{Type: typ, Title: title}
	if r := c.known[ref]; r != nil {
		return r
	}
	ref.Type = catalog.Capitalize(typ)
	if ref.Type == "Class" {
		ref = classRef(title)
		if ref.Title == "" {
			ref.Title = "main"
		}
	}
	if r := c.known[ref]; r != nil {
		return r
	}
	r := c.findByNamevars(c.kinds[className(typ)], title)
	if r == nil && c.watchesCollecting() {
		c.record.sought[ref.Type] = true
	}
	return r
}

// findByNamevars finds the resource that has the namevars which a title stands for. k may be nil.
func (c *Compile) findByNamevars(k *kind, title string) *resource {
	if k == nil || k.schema == nil || k.schema.Key == nil && len(k.keys) == 1 {
		return nil
	}
	ref := catalog.Ref{Type: k.name, Title: title}
	identity, err := (&resource{Ref: ref, kind: k}).identity()
	if err != nil {
		return nil
	}
	ref.Title = aliasOf(identity)
	return c.known[ref]
}

// enter puts r in a container.
func (r *resource) enter(container *resource) {
	if !slices.Contains(r.containers, container) {
		r.containers, container.contents = append(r.containers, container), append(container.contents, r)
	}
}

// declare completes a new resource with its defaults and tags, and adds it to the catalog.
func (c *Compile) declare(r *resource) error {
	if len(c.resources) >= maxResources {
		return errTooManyResources()
	}
	if err := c.complete(r); err != nil {
		return err
	}
	if r.kind == nil {
		if err := c.declareParent(r); err != nil {
			return err
		}
	}
	if err := c.claimNames(r); err != nil {
		return err
	}
	r.order, c.resources = len(c.resources), append(c.resources, r)
	return c.enlist(r, r.scope.resource)
}

func errTooManyResources() error {
	return fmt.Errorf("the catalog would hold more than the limit of %d resources", maxResources)
}

// complete gives a new resource its defaults and tags.
func (c *Compile) complete(r *resource) error {
	r.origin = step{outer: c.trail, at: r.at, resource: r}
	// No manifest can give a class defaults, but Ruby code can.
	if r.kind != nil || r.Type == "Class" {
		defaults, err := r.scope.defaultsFor(r.Type)
		if err != nil {
			return err
		}
		r.params.reserve(len(r.params.rows) + len(defaults.rows))
		for _, d := range defaults.rows {
			if r.params.find(d.name) == nil {
				r.params.add(d.name, d.value)
			}
		}
	}
	r.tags = make([]string, 0, 3+len(r.scope.resource.tags))
	if err := c.tag(r, r.at, r.get("tag")); err != nil {
		return err
	}
	if r.kind != nil {
		r.addTag(r.kind.lower)
	} else {
		r.addTag(strings.ToLower(r.Type))
	}
	if validTag(r.Title) && r.oddTitle == nil {
		r.addTag(strings.ToLower(r.Title))
	}
	return nil
}

// enlist hands a resource of the catalog to the collectors and the next round, and puts it in a container.
func (c *Compile) enlist(r, container *resource) error {
	c.touch(r)
	if r.def != nil && !r.evaluated {
		c.waiting = append(c.waiting, r)
	}
	if r.Type == "Class" {
		return nil // its stage will contain it
	}
	if r.get("stage") != pcore.Undef {
		return fmt.Errorf("Only classes can set 'stage'; normal resources like %s cannot change run stage", r.Ref)
	}
	if r.Type != "Stage" {
		r.enter(container)
	}
	return nil
}

// claimNames enters r under its title, its aliases and its namevars, none of which another may have.
func (c *Compile) claimNames(r *resource) error {
	if old := c.known[r.Ref]; old != nil {
		return clash(old, fmt.Sprintf("Duplicate declaration: %s is already declared%s; cannot redeclare", r.Ref, declaredAt(old.at)))
	}
	c.known[r.Ref] = r
	if err := c.claimAliases(r); err != nil {
		return err
	}
	if r.def == nil && r.kind.schema.Shared || r.goesByTitle() {
		return nil
	}
	identity, err := r.identity()
	if err != nil {
		return err
	}
	return c.alias(r, identity)
}

// goesByTitle reports whether r's one namevar is just its title, as with most resources.
func (r *resource) goesByTitle() bool {
	if r.def != nil {
		return r.get("name") == pcore.Undef
	}
	if r.kind == nil || len(r.kind.keys) != 1 || r.params.find(r.kind.keys[0]) != nil {
		return false
	}
	parts, _ := r.kind.parseTitle(r.Title) // identity reports a failure
	name, implied := parts.Get(r.kind.keys[0])
	return implied && name == r.Title
}

func (c *Compile) claimAliases(r *resource) error {
	if aliases := r.get("alias"); aliases != pcore.Undef {
		for _, alias := range compact(pcore.Flatten(aliases)) {
			if err := c.alias(r, pcore.Array{alias}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Compile) alias(r *resource, identity pcore.Array) error {
	ref := catalog.Ref{Type: r.Type, Title: aliasOf(identity)}
	if ref == r.Ref || pcore.HasSensitive(identity) || len(identity) == 0 {
		return nil
	}
	if old := c.known[ref]; old != nil && old != r {
		var words []string
		for _, v := range identity {
			words = append(words, strings.Replace(string(pcore.JSON(v)), "null", "nil", 1))
		}
		key := strings.Join(words, ", ")
		return clash(old, strings.TrimSpace(fmt.Sprintf("Cannot alias %s to [%s]%s; resource [%q, %s] already declared %s",
			r.Ref, key, declaredAt(r.at), r.Type, key, lineOf(old.at))))
	}
	c.known[ref] = r
	return nil
}

// clash reports a declaration that collides with an earlier one.
func clash(old *resource, message string) error {
	err := &diag.Error{Message: message, Cause: call.ErrDuplicate, Notes: []diag.Note{{At: old.origin.at, Text: old.String() + " was first declared here"}}}
	switch {
	case old.exporter != "":
		err.Notes[0].Text = old.String() + " was collected from " + old.exporter
	case old.Type == "Class":
		err.Hint = "A class may be declared with class { } only once, and before any include. Include it, and set its parameters in Hiera."
	default:
		err.Hint = "Declare it in one class, and include that class from both places."
	}
	return err
}

// tag adds each of the values, at any depth, as a tag.
func (c *Compile) tag(r *resource, at diag.Pos, values ...pcore.Value) error {
	if len(values) == 1 && values[0] == pcore.Undef {
		return nil
	}
	if !allStrings(values) {
		values = compact(pcore.Flatten(values...))
	}
	before := len(r.tags)
	for _, v := range values {
		name := strings.ToLower(pcore.ToString(v))
		if !validTag(name) {
			return c.errorAt(at, "Invalid tag '%s'", name)
		}
		r.addTag(name)
	}
	if r.evaluated && r.round < c.round && len(r.tags) > before {
		// Collectors have seen what r contains, and that now answers to more tags.
		for _, other := range c.resources {
			c.touch(other)
		}
	}
	return nil
}

// addTag adds a tag, and the parts of a qualified one.
func (r *resource) addTag(name string) {
	if slices.Contains(r.tags, name) {
		return
	}
	r.tags = append(r.tags, name)
	if strings.Contains(name, "::") {
		for part := range strings.SplitSeq(strings.TrimRight(name, ":"), "::") {
			if !slices.Contains(r.tags, part) {
				r.tags = append(r.tags, part)
			}
		}
	}
}

// takeTags adds tags that are distinct among themselves.
func (r *resource) takeTags(tags []string) {
	own := r.tags
	for _, tag := range tags {
		if !slices.Contains(own, tag) {
			r.tags = append(r.tags, tag)
		}
	}
}

// inheritTags gives r the tags of the resource in whose body it was declared. Tags are
// only ever appended, so it need look only at those that are new since it last did.
func (r *resource) inheritTags() {
	tags := r.scope.resource.tags
	r.takeTags(tags[r.inherited:])
	r.inherited = len(tags)
}

// eachTag visits the tags that r answers to in a query: its own, and those of what it was declared in.
func (r *resource) eachTag(visit func(string) bool) {
	for from := 0; ; from, r = r.inherited, r.scope.resource {
		for _, tag := range r.tags[from:] {
			if !visit(tag) {
				return
			}
		}
		if r.builtIn() {
			return
		}
	}
}

func isTagRune(r rune) bool {
	return 'a' <= r && r <= 'z' || r == '_' || r == ':' || r == '.' || r == '-' || unicode.IsDigit(r) || unicode.IsLetter(r)
}

func validTag(name string) bool {
	name = strings.TrimSuffix(name, "\n")
	return name != "" && !strings.Contains(":.-", name[:1]) && !strings.ContainsFunc(name, func(r rune) bool { return !isTagRune(r) })
}

func (c *Compile) addClass(name string) error {
	c.classList = append(c.classList, name)
	var tagged resource
	if err := c.tag(&tagged, diag.Pos{}, pcore.String(name)); err != nil {
		return err
	}
	c.tagCatalog(tagged.tags)
	return nil
}

func (c *Compile) tagCatalog(tags []string) {
	for _, tag := range tags {
		c.tags.set(tag, struct{}{})
	}
}
