package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
)

// Facts are a host's facts, resolved as they are read.
type Facts interface {
	Fact(name string) (pcore.Value, bool, error)
	Names() []string
}

// factSource is behind $facts and the top scope's fact variables. A hash cannot
// return an error, so a failure waits here for the expression that caused it.
type factSource struct {
	c       *Compile
	hash    *pcore.Hash
	known   map[string]resolvedFact
	failure error
	walking map[string]bool // listed for a walk, and not read since; only for the sake of lints
}

type resolvedFact struct {
	value pcore.Value // nil for a fact that does not resolve
	shown pcore.Value // what the code gets, once it has asked
	err   error
}

func newFactSource(c *Compile) *factSource {
	f := &factSource{c: c, known: map[string]resolvedFact{}, walking: map[string]bool{}}
	f.hash = pcore.NewLazyHash(f)
	return f
}

func (f *factSource) resolve(name string) resolvedFact {
	fact, asked := f.known[name]
	if asked || f.c.in.Facts == nil {
		return fact
	}
	value, ok, err := f.c.in.Facts.Fact(name)
	if err != nil {
		fact.err = fmt.Errorf("Could not resolve the fact '%s': %w", name, err)
	} else if ok {
		fact.value = value
	}
	f.known[name] = fact
	return fact
}

// Get implements pcore.HashSource.
func (f *factSource) Get(name string) (pcore.Value, bool) {
	if f.walking[name] {
		delete(f.walking, name)
		return f.read(name)
	}
	return f.byName(name)
}

// asVariable is Get for a name that no scope has, and which so need not be meant as a fact.
func (f *factSource) asVariable(name string) (pcore.Value, bool) {
	before := len(f.c.factsRead)
	v, ok := f.Get(name)
	if len(f.c.factsRead) > before {
		f.c.factsRead[before].AsVariable = true
	}
	if !ok {
		f.c.lintServerVariable(name)
	}
	return v, ok
}

// byName reads a fact that the code has asked for, as against one that a walk over all has come to.
func (f *factSource) byName(name string) (pcore.Value, bool) {
	v, ok := f.read(name)
	f.c.lintFact(name, ok)
	return v, ok
}

// has reports whether a name is a fact's. One that cannot be read leaves its name free.
func (f *factSource) has(name string) bool {
	earlier := f.failure
	_, ok := f.read(name)
	f.failure = earlier
	return ok
}

func (f *factSource) read(name string) (pcore.Value, bool) {
	fact := f.resolve(name)
	if fact.shown != nil {
		return fact.shown, true
	}
	fact.shown = f.show([]string{name}, fact.value)
	if fact.value == nil {
		if f.failure == nil {
			f.failure = fact.err
		}
		return pcore.Undef, false
	}
	f.known[name] = fact
	return fact.shown, true
}

// Keys implements pcore.HashSource. Code that walks all facts is seldom after any one of
// them, so one that pullet cannot resolve is left out, with a warning.
func (f *factSource) Keys() []string {
	f.c.lintFact(AllFacts, true)
	return slices.DeleteFunc(slices.Clone(f.names()), func(name string) bool {
		if f.c.in.Lint {
			f.walking[name] = true
		}
		err := f.resolve(name).err
		// One that was stopped may have left the others unresolved too, so it still fails the walk.
		if err == nil || errors.Is(err, facts.ErrStopped) {
			return false
		}
		f.show([]string{name}, nil)
		f.c.warn(diag.Pos{}, CodeFactLeftOut, fmt.Sprintf("A walk over all facts leaves one out. %v", err), "")
		return true
	})
}

// names lists the facts that may resolve, and resolves none.
func (f *factSource) names() []string {
	f.recordNames(nil)
	return f.namesAt(nil)
}

func (f *factSource) takeFailure() error {
	err := f.failure
	f.failure = nil
	return err
}

// isRestless reports whether a fact has parts that differ from run to run, beside parts that code often reads,
// as memory has available_bytes beside total_bytes. Each part of such a fact is an input of its own.
func isRestless(name string) bool {
	return name == "memory" || name == "mountpoints" || name == "processors" || name == "system_uptime"
}

// show records the reading of the fact, or the part of one, at path. It gives what the code is to see of it.
func (f *factSource) show(path []string, v pcore.Value) pcore.Value {
	record := f.c.record
	if record == nil {
		return v
	}
	if record.isNew(input.Fact, strings.Join(path, "\x00")) {
		record.add(input.Input{Kind: input.Fact, Name: strings.Join(path, "."), Digest: f.digest(path), Question: path})
	}
	if is[*pcore.Hash](v) && isRestless(path[0]) {
		return pcore.NewLazyHash(factPart{f, path})
	}
	return v
}

func (f *factSource) recordNames(path []string) {
	if record := f.c.record; record.isNew(input.FactNames, strings.Join(path, "\x00")) {
		record.add(input.Input{Kind: input.FactNames, Name: strings.Join(path, "."), Digest: f.namesDigest(path), Question: path})
	}
}

// at gives the part of a fact at path, or nil.
func (f *factSource) at(path []string) pcore.Value {
	v := f.resolve(path[0]).value
	for _, key := range path[1:] {
		hash, _ := v.(*pcore.Hash)
		var found bool
		v, found = hash.Field(key)
		if !found {
			return nil
		}
	}
	return v
}

func (f *factSource) namesAt(path []string) (names []string) {
	if len(path) == 0 {
		if f.c.in.Facts == nil {
			return nil
		}
		return f.c.in.Facts.Names()
	}
	hash, _ := f.at(path).(*pcore.Hash)
	for _, e := range hash.Entries() {
		names = append(names, pcore.ToString(e.Key))
	}
	return names
}

func (f *factSource) digest(path []string) input.Digest {
	const failed, inParts = 1, 2
	v := f.at(path)
	switch {
	case f.resolve(path[0]).err != nil:
		return failed
	case is[*pcore.Hash](v) && isRestless(path[0]):
		return inParts
	}
	return input.OfValue(v)
}

func (f *factSource) namesDigest(path []string) input.Digest {
	d := input.NewDigester()
	d.Text(f.namesAt(path)...)
	return d.Sum()
}

// factPart is a hash inside a restless fact. It implements pcore.HashSource.
type factPart struct {
	f    *factSource
	path []string
}

func (p factPart) Get(key string) (pcore.Value, bool) {
	path := append(slices.Clip(p.path), key)
	v := p.f.show(path, p.f.at(path))
	return v, v != nil
}

func (p factPart) Keys() []string {
	p.f.recordNames(p.path)
	return p.f.namesAt(p.path)
}
