package eval

import (
	"context"
	"fmt"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
	"example.com/pullet/internal/rubypuppet"
)

// Input is all that a compile depends on.
type Input struct {
	Env        *loader.Environment
	Certname   string
	Trusted    *pcore.Hash // nil for a host with no certificate
	Facts      Facts
	Classes    []Class
	Parameters *pcore.Hash
	// Collect finds other hosts' exports. It is nil where there is no mesh.
	Collect   func(catalog.Query) ([]catalog.Export, error)
	Functions map[string]Function
	Hiera     hiera.Options // less World and Function, which the compile supplies
	Log       diag.Log
	Mask      *mask.Set
	KeepIn    string

	Strict          string
	StrictVariables bool
	LegacyFacts     bool
	Lint            bool
	IgnoreExports   bool

	// For a test suite: the code that replaces the main manifest, and the interpreter to use.
	Code   *string
	Ruby   *rubypuppet.Shared
	Record bool
}

// Class is a class that a classifier assigns.
type Class struct {
	Name       string
	Parameters *pcore.Hash
}

// Compile is the state of one host's compile, or of a Resolver's calls.
type Compile struct {
	in    Input
	world call.World
	mode  mode

	// Where evaluation stands.
	unit    *loader.Unit
	trail   *step
	calls   []diag.Pos // that have not returned, for Ruby code that asks
	out     *output    // of the template being rendered
	depth   int
	steps   int
	dice    uint64 // see sampleSize
	breakAt diag.Pos
	raised  *diag.Error // the last error that is already in its final form

	registry
	graph
	top     *scope
	node    *scope
	scopes  map[string]*scope // of classes, by name
	facts   *factSource
	data    *hiera.Hiera
	plugins plugins

	record       *Record // nil unless one is kept
	factsRead    []FactRead
	deferredRuby map[string]diag.Pos
	reached      []string
	unwrapped    []pcore.Value // the secrets that nested Deferred calls have given, less their Sensitive
	secrets      mask.Set      // the plain strings that secret backends gave this compile
	warned       map[warning]bool
	deferred     bool // a Deferred has been made, so values are worth searching for one
}

// mode says what becomes of code that touches the catalog.
type mode uint8

const (
	compiling     mode = iota
	variablesOnly      // it is skipped
	applying           // it is refused
)

// New prepares a compile. It reads no code.
func New(ctx context.Context, in Input) *Compile {
	c := &Compile{in: in, unit: &loader.Unit{}, scopes: map[string]*scope{}, warned: map[warning]bool{}}
	if in.Record {
		c.startRecord()
		in.Hiera.Backends = c.recordBackends(in.Hiera.Backends)
	}
	c.registry.init()
	c.graph.init()
	c.world = call.World{
		Ruby: in.Ruby, Context: ctx, Certname: in.Certname, Environment: in.Env.Name, Dir: in.Env.Dir, Modules: in.Env.Modules,
		Settings: settingsOf(&in), Host: host{c}, KeepIn: in.KeepIn, Log: c.in.Log, RubyCode: in.Env,
		Secret: func(text string) {
			c.secrets.Add(text)
			in.Mask.Add(text)
		},
	}
	in.Hiera.World, in.Hiera.Function = &c.world, c.function
	c.data = hiera.New(in.Hiera)
	c.world.NewLookupContext = c.data.NewContext
	c.facts = newFactSource(c)
	c.top = c.newTopScope()
	c.recordPremises()
	return c
}

// Run evaluates the main manifest, the node's definition, its classes, and all that those declare.
func (c *Compile) Run() (*catalog.Catalog, error) {
	phases := []func() error{c.begin, c.evaluateMain, c.evaluateNode, c.declareNodeClasses, c.expand, c.finish}
	for _, phase := range phases {
		if err := phase(); err != nil {
			return nil, c.uncaught(err)
		}
	}
	result, err := c.catalog()
	if err != nil {
		return nil, c.uncaught(err)
	}
	c.lintDeferred(result)
	if c.record != nil {
		c.record.passive = c.passiveTypes()
	}
	return result, nil
}

// begin reads the main manifest's definitions and declares what every catalog holds.
func (c *Compile) begin() error {
	for _, text := range c.in.Env.Warnings {
		c.in.Log.Printf(diag.Warning, "%s", text)
	}
	c.note(input.Manifest, "")
	units, err := c.mainUnits()
	if err != nil {
		return c.unparsable(err)
	}
	for _, u := range units {
		if err := c.admit(u); err != nil {
			return c.unparsable(err)
		}
	}
	c.declareBuiltins()
	for _, u := range units {
		if err := c.register(u); err != nil {
			return err
		}
	}
	for _, class := range c.in.Classes {
		if err := c.addClass(class.Name); err != nil {
			return err
		}
	}
	return nil
}

func (c *Compile) unparsable(err error) error {
	return c.raise(prefixed(fmt.Sprintf("Could not parse for environment %s: ", c.in.Env.Name), err))
}

func (c *Compile) evaluateMain() error {
	units, _ := c.mainUnits() // begin has seen the error
	for _, u := range units {
		// To Puppet, running a file is a call too.
		c.unit, c.calls = u, append(c.calls[:0], diag.Pos{Src: u.Src})
		if err := c.top.run(u.Body); err != nil {
			return err
		}
	}
	c.calls = c.calls[:0]
	return nil
}

// run evaluates the statements of the top scope or a node.
func (s *scope) run(body []syntax.Node) error {
	for _, n := range body {
		_, err := s.eval(n)
		if err != nil && s.c.mode == variablesOnly {
			// It may need a class that was skipped.
			s.c.in.Log.Printf(diag.Warning, "A statement of the main manifest was skipped: %v", s.c.uncaught(err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *Compile) declareNodeClasses() error {
	for _, withParameters := range [...]bool{true, false} {
		for _, class := range c.in.Classes {
			if (class.Parameters.Len() > 0) != withParameters {
				continue
			}
			def, err := c.needClass(class.Name)
			if err != nil {
				return err
			}
			var params table[param]
			for name, value := range class.Parameters.All() {
				params.set(pcore.ToString(name), param{value: value, source: def})
			}
			if _, err := c.global().declareClass(def, params, withParameters); err != nil {
				return err
			}
		}
	}
	return nil
}

// global is the node's scope if there is one, and else the top scope.
func (c *Compile) global() *scope {
	if c.node != nil {
		return c.node
	}
	return c.top
}

// expand collects, then evaluates the defined types that are waiting, until neither finds work.
func (c *Compile) expand() error {
	for c.round = 1; c.round <= maxRounds+1; c.round++ {
		collected, err := c.runCollectors()
		if err != nil {
			return err
		}
		var ready, later []*resource
		for _, r := range c.waiting {
			if r.virtual {
				later = append(later, r)
			} else if !r.evaluated && !r.unlisted {
				ready = append(ready, r)
			}
		}
		c.waiting = later
		for _, r := range ready {
			if err := c.evaluate(r); err != nil {
				return c.blame(err, "a Resource Statement", r.at)
			}
		}
		if !collected && len(ready) == 0 {
			return nil
		}
	}
	err := diag.Errorf(diag.Pos{}, "Somehow looped more than %d times while evaluating host catalog", maxRounds)
	if len(c.waiting) > 0 {
		err.At, err.Hint = c.waiting[0].at, "A defined type may be declaring itself without end."
	}
	return err
}

// Variables evaluates the main manifest and the node's definition for their variables alone,
// and returns the scope that holds them.
func (c *Compile) Variables() (call.Scope, error) {
	c.mode = variablesOnly
	for _, phase := range []func() error{c.begin, c.evaluateMain} {
		if err := phase(); err != nil {
			return nil, c.uncaught(err)
		}
	}
	if err := c.evaluateNode(); err != nil {
		c.in.Log.Printf(diag.Warning, "%v", err)
	}
	return c.global(), nil
}

// Close ends a compile, and drops what only a running one needs. A daemon keeps the rest, for Chain, until its next.
func (c *Compile) Close() (err error) {
	if c.plugins.runtime != nil {
		err = c.plugins.runtime.Close()
	}
	c.plugins, c.functions, c.answers = plugins{}, nil, nil
	if c.record != nil {
		c.record.seen = nil
	}
	return err
}

// Hiera is the compile's data.
func (c *Compile) Hiera() *hiera.Hiera { return c.data }

// Reached lists the ways in which the compile went outside its inputs.
func (c *Compile) Reached() []string { return c.reached }

// Queries lists what exported collectors asked for.
func (c *Compile) Queries() []catalog.Query { return c.queries }
