package ruby

import (
	"context"
	"runtime/metrics"
	"time"

	"example.com/pullet/internal/ruby/parse"
)

// The limits on one outermost Protect.
const (
	// MaxSteps bounds calls and turns of loops.
	MaxSteps = 50_000_000
	// MaxDepth bounds nested calls.
	MaxDepth = 5_000
	// MaxSize bounds, in bytes, any one String or Array.
	MaxSize = 128 << 20
	// MaxAllocated bounds, in bytes, the sum of all that is reported to Grow.
	MaxAllocated = 1 << 30
)

// Interp is one Ruby process: its classes, constants and globals. Set its fields before use.
type Interp struct {
	// Context, if set, stops the code when it ends.
	Context context.Context
	// LoadPath lists the folders in which require looks for Ruby files.
	LoadPath []string
	// Code, if set, is asked for the files that are loaded.
	Code CodeCache
	// Require, if set, is asked first about each required name, and reports whether it is satisfied.
	Require func(name string) bool
	// BeforeNameError, if set, is told of a name that was not found, and may refuse it instead.
	BeforeNameError func(in *Interp, receiver Value, name string)
	// System is the way to the machine. It starts as a Machine that only reads.
	System System
	// MaxWait bounds any one sleep, command or read. Zero is DefaultMaxWait.
	MaxWait time.Duration
	// Print, if set, receives what puts and warn write.
	Print func(text string)
	// Host is for the embedder's native methods.
	Host any

	registers
	caches
	spare       *env // envs to use again, linked by up
	steps       int
	allocated   int
	heapAtStart int64
	protected   int
	grace       grace
	catching    []*catcher
	overlays    map[*Class]*classState
	libraries   int // of pullet's own that are being loaded
	locals      map[any]any
	visiting    map[visit]bool
	globals     map[string]Value
	required    map[string]bool
	regexps     map[*parse.Regexp]Value
	main        *Object
	hooked      bool   // some class has a hook such as method_added
	bareName    bool   // what method_missing was last called for was written like a variable
	constEpoch  uint32 // counts the changes that may give a constant another meaning
	constants   map[*parse.Const]constantSite
	patched     bool // a method that has a shortcut has been overridden; see override.go
}

// registers is what unwinding must put back.
type registers struct {
	env      *env // of the Ruby code that is running, or that called the native method that is
	line     int32
	depth    int
	handling *Exception
}

type catcher struct{ tag Value }

// New makes an interpreter with whichever libraries are linked in. Programs call lib.New.
func New() *Interp {
	in := &Interp{System: &Machine{}}
	in.env = &env{fn: &parse.Func{}, frame: &frame{}, lexical: &lexical{class: ObjectClass}}
	return in
}

// LastMatch is $~ of the calling Ruby method. $1 and $& send it [], $` pre_match and $' post_match.
func (in *Interp) LastMatch() Value { return in.env.frame.match }

// SetLastMatch sets $~ for the calling Ruby method, and so for the blocks written in it.
func (in *Interp) SetLastMatch(v Value) { in.env.frame.match = v }

// Step counts one unit of work. Calls and yields count already; a long loop that makes none calls this.
func (in *Interp) Step() {
	in.steps++
	if in.steps&0xfff == 0 {
		in.checkBudget()
	}
}

func (in *Interp) checkBudget() {
	if in.steps > MaxSteps {
		in.Exceed("more than %d steps", MaxSteps)
	}
	in.CheckStop()
	if in.steps%heapCheckSteps == 0 {
		in.checkHeap()
	}
}

// heapCheckSteps is how often the heap is looked at. Code that ends sooner cannot have made many small values.
const heapCheckSteps = 1 << 18

// checkHeap bounds the small values, such as objects and blocks, that nothing reports to Grow.
// The heap is the whole process's, so what counts is its growth since this code's first check.
func (in *Interp) checkHeap() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64())
	if in.steps == heapCheckSteps {
		in.heapAtStart = live
	}
	if live-in.heapAtStart > MaxAllocated {
		in.Exceed("more than %d MB of values", MaxAllocated>>20)
	}
}

// Grow accounts for bytes that are about to be allocated; an Array's item counts 16. Call it
// wherever a result can be much larger than its inputs. A negative size is an overflow.
func (in *Interp) Grow(bytes int) {
	if bytes < 0 || bytes > MaxSize {
		in.Exceed("a value of more than %d MB", MaxSize>>20)
	}
	in.allocated += bytes
	if in.allocated > MaxAllocated {
		in.Exceed("more than %d MB of values", MaxAllocated>>20)
	}
}

// Release takes back bytes that were given to Grow and have been passed on and dropped, as when a file is copied.
func (in *Interp) Release(bytes int) { in.allocated -= bytes }

// Enter counts one level of recursion in Go code that walks nested values. Pair it with Leave;
// there is no need to defer that, as unwinding puts the count back.
func (in *Interp) Enter() {
	in.depth++
	if in.depth > MaxDepth {
		in.Exceed("stack level too deep (more than %d nested calls)", MaxDepth)
	}
	in.Step()
}

// Leave undoes Enter.
func (in *Interp) Leave() { in.depth-- }

type visit struct {
	operation string
	value     Value
}

// Visit runs f and returns true, unless the same operation is already under way on v:
// this is how inspect finds an Array that contains itself.
func (in *Interp) Visit(operation string, v Value, f func()) bool {
	key := visit{operation, v}
	if in.visiting[key] {
		return false
	}
	if in.visiting == nil {
		in.visiting = map[visit]bool{}
	}
	in.visiting[key] = true
	defer delete(in.visiting, key)
	f()
	return true
}

// Local returns this interpreter's one T, which starts as the zero value: a library's own state.
func Local[T any](in *Interp) *T {
	key := (*T)(nil)
	if v, ok := in.locals[key].(*T); ok {
		return v
	}
	if in.locals == nil {
		in.locals = map[any]any{}
	}
	v := new(T)
	in.locals[key] = v
	return v
}

// Modify raises FrozenError unless v may change.
func (in *Interp) Modify(v Value) {
	if IsFrozen(v) {
		e := NewException(FrozenError, "can't modify frozen "+in.moduleName(in.dispatchClass(v))+": "+in.Inspect(v))
		in.SetIvar(e, "receiver", v)
		in.Throw(e)
	}
}

// IvarSource is an Object's Data that supplies instance variables when they are first read.
type IvarSource interface {
	// Ivar resolves a name, given with its @.
	Ivar(name string) (Value, bool)
	// IvarNames lists the names that resolve.
	IvarNames() []string
}

// Ivar reads an instance variable, named with its @.
func (in *Interp) Ivar(v Value, name string) (Value, bool) {
	switch o := v.(type) {
	case *Object:
		value, ok := o.ivars.get(name)
		if source, lazy := o.Data.(IvarSource); lazy && !ok {
			value, ok = source.Ivar(name)
			if ok {
				in.ivarsOf(o).set(name, value)
			}
		}
		return value, ok
	case *Class:
		return in.state(o).ivars.get(name)
	case headed:
		return o.header().ivars.get(name)
	}
	return nil, false
}

// SetIvar sets an instance variable, named with its @.
func (in *Interp) SetIvar(v Value, name string, value Value) {
	if o, ok := v.(*Object); ok && !o.frozen && o.ivars != nil {
		o.ivars.set(name, value)
		return
	}
	in.Modify(v)
	in.ivarsOf(v).set(name, value)
}

func (in *Interp) ivarsOf(v Value) *variables {
	switch o := v.(type) {
	case *Class:
		return &in.state(o).ivars
	case headed:
		h := o.header()
		if h.ivars == nil {
			h.ivars = newVariables()
		}
		return h.ivars
	}
	return &variables{}
}
