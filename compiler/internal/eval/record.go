package eval

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
)

// Record is what a compile has read and logged. It is not changed once the compile has ended.
type Record struct {
	// Inputs are in the order of their first reading, so each would be read again if those before it are unchanged.
	Inputs []input.Input
	// Unrepeatable names the first thing that cannot be asked again, such as "clock", or is empty.
	Unrepeatable string
	Logged       []diag.Entry

	seen map[recordKey]bool
	// What the code has asked about the catalog since collecting began. See Footprint.
	sought  map[string]bool // the types of resources that were not found
	listed  bool
	passive []string
}

type recordKey struct {
	kind input.Kind
	name string
}

// startRecord also makes the compile's log keep what it is told.
func (c *Compile) startRecord() {
	const usualInputs = 400 // of a role with a dozen modules
	record := &Record{Inputs: make([]input.Input, 0, usualInputs), seen: make(map[recordKey]bool, usualInputs), sought: map[string]bool{}}
	log := c.in.Log
	c.record = record
	c.in.Log = func(e diag.Entry) {
		record.Logged = append(record.Logged, e)
		log.Emit(e)
	}
}

// Record is nil unless Input.Record was set.
func (c *Compile) Record() *Record { return c.record }

// isNew reports whether an input is to be recorded and has not been yet.
func (r *Record) isNew(kind input.Kind, name string) bool {
	key := recordKey{kind, name}
	if r == nil || r.seen[key] {
		return false
	}
	r.seen[key] = true
	return true
}

func (r *Record) add(i input.Input) { r.Inputs = append(r.Inputs, i) }

func (r *Record) giveUp(what string) {
	if r != nil && r.Unrepeatable == "" {
		r.Unrepeatable = what
	}
}

// note records an input that the environment can find again by its name.
func (c *Compile) note(kind input.Kind, name string) {
	if c.record == nil {
		return
	}
	name = c.in.Env.Portable(name)
	if !c.record.isNew(kind, name) {
		return
	}
	i := input.Input{Kind: kind, Name: name}
	var repeatable bool
	i.Digest, repeatable = c.in.Env.Digest(kind, name)
	if repeatable {
		c.record.add(i)
	} else {
		c.record.giveUp(i.String())
	}
}

// Note implements call.Host. Beyond recording, it tells apart what is this machine's own,
// and so may differ where the host itself compiles.
func (h host) Note(kind input.Kind, name string) {
	c := h.c
	switch kind {
	case input.Code:
	case input.File, input.Presence, input.Status, input.Folder, input.Glob:
		if !filepath.IsAbs(name) { // it depends on where the process stands
			c.reach("file " + name)
			c.record.giveUp("file " + name)
			return
		}
		if !c.in.Env.Holds(name) {
			c.reach("file " + name)
		}
	default:
		c.reach(strings.TrimSpace(string(kind) + " " + name))
	}
	c.note(kind, name)
}

func (c *Compile) reach(what string) {
	if !slices.Contains(c.reached, what) {
		c.reached = append(c.reached, what)
	}
}
