package eval

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// This file has the inputs that come from the compile's caller: how each is recorded, and asked again.

// Changed gives the first of another compile's inputs that this compile, which has not run, would find otherwise.
// One that cannot be read counts as changed, so that a real compile reports the failure in its place.
func (c *Compile) Changed(inputs []input.Input) (input.Input, bool) {
	for _, i := range inputs {
		if now, ok := c.AskAgain(i); !ok || now != i.Digest {
			return i, true
		}
	}
	return input.Input{}, false
}

// AskAgain gives the digest that an input has for this compile, which has not run.
func (c *Compile) AskAgain(i input.Input) (input.Digest, bool) {
	switch i.Kind {
	case input.Settings:
		return c.settingsDigest(), true
	case input.Setting:
		return input.OfValue(c.world.Settings[i.Name]), true
	case input.Node:
		return c.nodeDigest(), true
	case input.Fact:
		return c.facts.digest(i.Question.([]string)), true
	case input.FactNames:
		return c.facts.namesDigest(i.Question.([]string)), true
	case input.Exports:
		exports, err := c.in.Collect(i.Question.(catalog.Query)) // the settings say that there is a mesh
		return exportsDigest(exports), err == nil
	case input.Call:
		v, err := c.in.Functions[i.Name].Call(c.world.Context, i.Question.(pcore.Array))
		return input.OfValue(v), err == nil
	case input.Secret:
		q := i.Question.(*backendQuestion)
		v, found, err := c.in.Hiera.Backends[q.backend](i.Name, q.options, replayedContext{q, &c.world})
		return answerDigest(v, found), err == nil
	}
	return c.in.Env.Digest(i.Kind, i.Name)
}

// recordPremises records what every compile depends on. It comes first, since it vouches
// that the functions, the backends and the mesh of later inputs are there to be asked.
func (c *Compile) recordPremises() {
	if c.record != nil {
		c.record.add(input.Input{Kind: input.Settings, Digest: c.settingsDigest()})
		c.record.add(input.Input{Kind: input.Node, Digest: c.nodeDigest()})
	}
}

// parentSetting is the folder above the environment. It is an input only of a compile that reads it.
const parentSetting = "environmentpath"

func (c *Compile) recordSetting(name string) {
	if (name == parentSetting || name == "all_local") && c.record.isNew(input.Setting, parentSetting) {
		c.record.add(input.Input{Kind: input.Setting, Name: parentSetting, Digest: input.OfValue(c.world.Settings[parentSetting])})
	}
}

func (c *Compile) settingsDigest() input.Digest {
	d, env := input.NewDigester(), c.in.Env
	// Two versions of an environment lie in different folders, and that alone is no change.
	portable := strings.NewReplacer(env.Dir+"/", "/")
	for _, name := range slices.Sorted(maps.Keys(c.world.Settings)) {
		if name != parentSetting {
			d.Text(name, portable.Replace(pcore.ToString(c.world.Settings[name])))
		}
	}
	for _, m := range env.Modules {
		d.Text(m.Name, env.Portable(m.Dir))
	}
	for _, warning := range env.Warnings {
		d.Text(portable.Replace(warning))
	}
	d.Text(env.DataProvider)
	d.Text(slices.Sorted(maps.Keys(c.in.Functions))...)
	d.Text(slices.Sorted(maps.Keys(c.in.Hiera.Backends))...)
	d.Value(pcore.Array{pcore.Boolean(c.in.Collect != nil), pcore.Boolean(c.in.IgnoreExports), pcore.Boolean(c.in.Lint)})
	return d.Sum()
}

// nodeDigest covers the classes, and the variables that are set before any code runs.
func (c *Compile) nodeDigest() input.Digest {
	d := input.NewDigester()
	for _, class := range c.in.Classes {
		d.Text(class.Name)
		d.Value(class.Parameters)
	}
	d.Value(c.Trusted()) // to walk the variable would end its warnings
	for _, variable := range c.top.vars.rows {
		if reserved(variable.name) == nil {
			d.Text(variable.name)
			d.Value(variable.value)
		}
	}
	return d.Sum()
}

func exportsDigest(exports []catalog.Export) input.Digest {
	d := input.NewDigester()
	for i := range exports {
		e := &exports[i]
		d.Text(e.Host, e.Title, e.File)
		d.Number(int64(e.Line))
		d.Value(e.Params)
	}
	return d.Sum()
}

// Function is a function that the compile's caller supplies. It sees only its arguments.
type Function struct {
	Call    func(ctx context.Context, args []pcore.Value) (pcore.Value, error)
	Returns string
}

// supplied makes a call.Function of a Function.
type supplied struct {
	c    *Compile
	name string
}

func (f supplied) Returns() []string {
	if returns := f.c.in.Functions[f.name].Returns; returns != "" {
		return []string{returns}
	}
	return nil
}

func (f supplied) Call(site *call.Call, args []pcore.Value) (pcore.Value, error) {
	c := f.c
	if site.Block != nil {
		return nil, errors.New("'" + site.Name + "' does not expect a block")
	}
	c.reach("function " + f.name)
	v, err := c.in.Functions[f.name].Call(c.world.Context, args)
	if err != nil {
		c.record.giveUp("function " + f.name + ", which failed") // Ruby code may rescue that and go on
	} else if c.record != nil {
		c.record.add(input.Input{Kind: input.Call, Name: f.name, Digest: input.OfValue(v), Question: pcore.Array(slices.Clone(args))})
	}
	return v, err
}

// backendQuestion is one call of a Hiera backend, with what the backend asked of its context in turn.
// Those answers come from files and variables, which are inputs of their own.
type backendQuestion struct {
	backend      string
	options      *pcore.Hash
	data         *pcore.Hash
	interpolated []pcore.Entry // from a value to what became of it
}

// recordBackends wraps backends so that each call is an input.
func (c *Compile) recordBackends(backends map[string]hiera.Backend) map[string]hiera.Backend {
	wrapped := make(map[string]hiera.Backend, len(backends))
	for name, backend := range backends {
		wrapped[name] = func(key string, options *pcore.Hash, lookup hiera.BackendContext) (pcore.Value, bool, error) {
			q := &backendQuestion{backend: name, options: options}
			v, found, err := backend(key, options, recordedContext{lookup, q})
			if err != nil {
				c.record.giveUp("Hiera key " + key + ", which failed")
			}
			c.record.add(input.Input{Kind: input.Secret, Name: key, Digest: answerDigest(v, found), Question: q})
			return v, found, err
		}
	}
	return wrapped
}

func answerDigest(v pcore.Value, found bool) input.Digest {
	if !found {
		return 0
	}
	return input.OfValue(v)
}

type recordedContext struct {
	hiera.BackendContext
	q *backendQuestion
}

func (r recordedContext) Data() (_ *pcore.Hash, err error) {
	r.q.data, err = r.BackendContext.Data()
	return r.q.data, err
}

func (r recordedContext) Interpolate(v pcore.Value) (pcore.Value, error) {
	result, err := r.BackendContext.Interpolate(v)
	if err == nil {
		r.q.interpolated = append(r.q.interpolated, pcore.Entry{Key: v, Value: result})
	}
	return result, err
}

// replayedContext gives a backend the answers that it got before. A new question means that its source has changed.
type replayedContext struct {
	q     *backendQuestion
	world *call.World
}

var errNewQuestion = errors.New("the backend asks what it did not ask before")

func (r replayedContext) Context() context.Context   { return r.world.Context }
func (r replayedContext) Secret(text string)         { r.world.Secret(text) }
func (r replayedContext) Explain(string)             {}
func (r replayedContext) Data() (*pcore.Hash, error) { return r.q.data, nil }

func (r replayedContext) Interpolate(v pcore.Value) (pcore.Value, error) {
	asked := input.OfValue(v)
	for _, e := range r.q.interpolated {
		if input.OfValue(e.Key) == asked {
			return e.Value, nil
		}
	}
	return nil, errNewQuestion
}
