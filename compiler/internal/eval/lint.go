package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// The codes of warnings.
const (
	CodeDeferred    = "deferred-misuse"
	CodeFalseString = "false-string"
	CodeFactLeftOut = "fact-left-out"
	CodeLegacyFact  = "legacy-fact"
	CodeRefusedCall = "refused-call"
	CodeServerOnly  = "server-only"
	CodeExport      = "export-altered"
	CodeNoMesh      = "no-mesh"
)

// deferredHint explains why a Deferred failed where a value was needed. For any other value it gives "".
func deferredHint(v pcore.Value) string {
	if !is[*pcore.Deferred](v) {
		return ""
	}
	return "A Deferred has no value until the catalog is applied. Give it to a resource's attribute, or to another Deferred."
}

// deferredIn finds a Deferred in v, at any depth.
func (c *Compile) deferredIn(v pcore.Value) (found *pcore.Deferred) {
	if hash, ok := v.(*pcore.Hash); !c.deferred || ok && hash.Lazy() {
		return nil
	}
	pcore.Holds(v, func(v pcore.Value) bool {
		found, _ = v.(*pcore.Deferred)
		return found != nil
	})
	return found
}

func (s *scope) lintInterpolated(n syntax.Node, v pcore.Value) {
	if d := s.c.deferredIn(v); d != nil {
		s.c.warn(s.at(n), CodeDeferred, fmt.Sprintf("The Deferred call of %s is interpolated, so the string gets its description, not its value. "+
			"Build the string at apply time: Deferred('sprintf', ['...%%s...', $value])", d.Name), "")
	}
}

const deferTemplate = "Defer the template too: Deferred('inline_epp', [file('module/template.epp'), {...}]), or use stdlib::deferrable_epp"

func (s *scope) lintRendered(n syntax.Node, v pcore.Value) {
	if d := s.c.deferredIn(v); d != nil {
		s.c.warn(s.at(n), CodeDeferred, fmt.Sprintf("The Deferred call of %s is rendered by a template that is not deferred, "+
			"so the text gets its description, not its value. %s", d.Name, deferTemplate), "")
	}
}

// lintCall warns of a function that made text of a Deferred.
func (s *scope) lintCall(site *call.Call, args pcore.Array, result pcore.Value) {
	if secret, ok := result.(pcore.Sensitive); ok {
		result = secret.Unwrap()
	}
	text, ok := result.(pcore.String)
	if !ok || site.Block != nil {
		return
	}
	switch site.Name {
	case "epp", "inline_epp": // these warn at the tag that renders it
	case "template", "inline_template":
		if strings.Contains(string(text), "Deferred({") {
			s.c.warn(site.At, CodeDeferred, "A Deferred is rendered by an ERB template, which cannot be deferred, "+
				"so the text gets its description, not its value. "+deferTemplate, "")
		}
	default:
		d := s.c.deferredIn(args)
		// A function that merely picks among its arguments gives one of their own strings.
		if d != nil && !pcore.Holds(args, func(v pcore.Value) bool { return pcore.Same(v, text) }) {
			s.c.warn(site.At, CodeDeferred, fmt.Sprintf("The Deferred call of %s is passed to %s, which runs before it has a value. "+
				"Defer that call too: Deferred('%[2]s', [...])", d.Name, site.Name), "")
		}
	}
}

const testLater = "Decide at apply time, in a deferred function or template"

func (s *scope) lintCondition(n syntax.Node, v pcore.Value) {
	switch v := v.(type) {
	case *pcore.Deferred:
		if !s.isOptionalParameter(n) {
			s.c.warn(s.at(n), CodeDeferred, fmt.Sprintf("The Deferred call of %s is used as a condition, which is true whatever its value will be. %s", v.Name, testLater), "")
		}
	case pcore.String:
		if s.c.in.Lint && strings.EqualFold(string(v), "false") {
			s.c.warn(s.at(n), CodeFalseString, fmt.Sprintf("The string '%s' is used as a condition, where it counts as true", v),
				"Write false without quotes, or convert it with Boolean().")
		}
	}
}

// isOptionalParameter reports whether n is a parameter whose default is undef. A test of
// one asks whether it was given, which a Deferred answers rightly.
func (s *scope) isOptionalParameter(n syntax.Node) bool {
	variable, ok := bare(n).(*syntax.Variable)
	return ok && slices.ContainsFunc(s.source.params, func(p *syntax.Param) bool {
		return p.Name == variable.Name && is[*syntax.Undef](p.Default)
	})
}

func (s *scope) lintCompared(n syntax.Node, a, b pcore.Value) {
	if is[*pcore.Deferred](b) {
		a, b = b, a
	}
	d, ok := a.(*pcore.Deferred)
	if ok && b != pcore.Undef && !is[pcore.Type](b) && !is[*pcore.Deferred](b) && !pcore.Same(b, pcore.String("")) {
		s.c.warn(s.at(n), CodeDeferred, fmt.Sprintf("The Deferred call of %s is compared in a condition before it has a value, so it never matches. %s", d.Name, testLater), "")
	}
}

// AllFacts is the Name of a FactRead for a walk over all of them.
const AllFacts = "*"

// FactRead is the first place where a compile asked for a fact by its name.
type FactRead struct {
	Name       string
	At         diag.Pos
	Found      bool
	AsVariable bool // as $name, not from $facts
}

// FactsRead is empty unless Input.Lint was set.
func (c *Compile) FactsRead() []FactRead { return c.factsRead }

// lintFact notes that code or data has asked for a fact, and warns of a legacy one.
func (c *Compile) lintFact(name string, found bool) {
	if !c.in.Lint {
		return
	}
	at := c.world.Near
	if !slices.ContainsFunc(c.factsRead, func(read FactRead) bool { return read.Name == name }) {
		c.factsRead = append(c.factsRead, FactRead{Name: name, At: at, Found: found})
	}
	if !facts.IsLegacy(name) {
		return
	}
	hint := modernFact(name)
	if inData := !strings.HasSuffix(at.File(), "pp") && at.File() != ""; inData && hint != "" {
		hint = "Use %{facts." + facts.Modern(name) + "}."
	}
	c.warn(at, CodeLegacyFact, fmt.Sprintf("'%s' is a legacy fact, which Puppet 8 does not send by default", name), hint)
}

// lintDeferred notes the facts that a catalog's Deferred calls will read, at the resource that holds each.
func (c *Compile) lintDeferred(result *catalog.Catalog) {
	if !c.in.Lint || !c.deferred {
		return
	}
	read := func(name string) { c.facts.byName(name) }
	reader := factReader{c: c, seen: map[string]bool{}, named: read, any: func() {}, walk: func() { c.lintFact(AllFacts, true) }}
	for _, resource := range result.Resources {
		for _, d := range deferredCallsOf(resource) {
			c.world.Near = resource.At
			reader.call(d.Name, d.Arguments)
			c.lintDeferredFunction(strings.ToLower(strings.TrimPrefix(d.Name, "::")), resource.At)
		}
	}
}

// lintDeferredFunction warns of a function that a host will not find, and notes one in Ruby, which it does not run.
func (c *Compile) lintDeferredFunction(name string, at diag.Pos) {
	if strings.HasPrefix(name, "$") || c.coreFunction(name) != nil {
		return
	}
	c.note(input.Function, name)
	if path := c.in.Env.Function(name).Path; strings.HasSuffix(path, ".rb") {
		if c.deferredRuby == nil {
			c.deferredRuby = map[string]diag.Pos{}
		}
		c.deferredRuby[path] = cmp.Or(c.deferredRuby[path], at)
	} else if f, _ := c.function(name); f == nil {
		c.warn(at, CodeRefusedCall, fmt.Sprintf("A host cannot make the Deferred call of %s: no such function can be loaded", name), c.functionHint(name))
	}
}

// DeferredRuby is empty unless Input.Lint was set.
func (c *Compile) DeferredRuby() map[string]diag.Pos { return c.deferredRuby }

func modernFact(name string) string {
	path := facts.Modern(name)
	if path == "" {
		return ""
	}
	return "Use $facts['" + strings.ReplaceAll(path, ".", "']['") + "']."
}

func (c *Compile) legacyHint(name string) string {
	if c.in.LegacyFacts || !facts.IsLegacy(name) {
		return ""
	}
	return strings.TrimSpace("It is a legacy fact, which needs the setting include_legacy_facts. " + modernFact(name))
}
