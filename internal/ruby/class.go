package ruby

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Class is a class or a module. A native one is a package variable that all interpreters
// share; what Ruby code adds to it stays in the interpreter that ran the code.
//
//	var SetClass = &ruby.Class{Name: "Set", Super: ruby.ObjectClass, Includes: []*ruby.Class{ruby.Enumerable}}
//
//	func init() { SetClass.Define(defineSet); ruby.Export(SetClass); ruby.Provide("set") }
//
// Methods of Ruby's that a native class lacks are refused by name; nobody has to list them.
type Class struct {
	Name     string // in full: "JSON::ParserError"
	Super    *Class // nil for a module
	IsModule bool
	Includes []*Class

	definers  []func(*Table)
	adjusters []func(*Table)
	once      sync.Once
	table     Table

	library  bool    // one of pullet's libraries defined it in Ruby
	owner    *Interp // nil for a native class
	state    *classState
	attached Value // what a singleton class belongs to
}

// RubyClass implements Value.
func (c *Class) RubyClass() *Class {
	if c.IsModule {
		return ModuleClass
	}
	return ClassClass
}

// Define adds a function that fills the class's Table when the class is first used. Call it
// only from init, where it costs one store; a variable's initialiser would make a cycle.
// It runs once for each of hundreds of callers, so inlining would only enlarge the program.
//
//go:noinline
func (c *Class) Define(definers ...func(*Table)) { c.definers = append(c.definers, definers...) }

func (c *Class) natives() *Table {
	c.once.Do(func() {
		c.table.class = c
		for _, define := range slices.Concat(c.definers, c.adjusters) {
			define(&c.table)
		}
	})
	return &c.table
}

// Native is a method written in Go.
type Native func(c *Call) Value

// Many is the most arguments of a method that takes any number.
const Many = -1

// Table holds the native methods and constants of a class.
// Where a method takes names, they are separated by spaces: "map collect".
type Table struct {
	class             *Class
	methods           map[string]*method
	statics           map[string]*method
	consts            map[string]Value
	lazy              map[string]func(*Interp) Value
	alloc             func(in *Interp, c *Class) Value
	autoloads         map[string]string // from a constant to the library that defines it
	direct, consulted string            // see override.go
	sealed            bool
	closed            bool
	lacks             string
	space             *namespace
}

func (t *Table) add(to *map[string]*method, names string, least, most int, v visibility, f Native) {
	if *to == nil {
		*to = map[string]*method{}
	}
	m := &method{owner: t.class, native: f, least: least, most: most, visibility: v, static: to == &t.statics}
	for name := range strings.SplitSeq(names, " ") {
		(*to)[name] = m
	}
}

// Class is the class whose Table this is.
func (t *Table) Class() *Class { return t.class }

// Def defines an instance method that takes from least to most arguments.
func (t *Table) Def(names string, least, most int, f Native) {
	t.add(&t.methods, names, least, most, public, f)
}

// Private defines an instance method that takes no explicit receiver, such as initialize.
func (t *Table) Private(names string, least, most int, f Native) {
	t.add(&t.methods, names, least, most, private, f)
}

// Static defines a method of the class itself, which subclasses inherit: Self is the class.
func (t *Table) Static(names string, least, most int, f Native) {
	t.add(&t.statics, names, least, most, public, f)
}

// Function is Static and Private at once, as module_function makes: Math.sqrt, Kernel's format.
func (t *Table) Function(names string, least, most int, f Native) {
	t.Static(names, least, most, f)
	t.Private(names, least, most, f)
}

// Const defines a constant. All interpreters share v, so it is immediate, a Class or deeply frozen.
func (t *Table) Const(name string, v Value) {
	if t.consts == nil {
		t.consts = map[string]Value{}
	}
	t.consts[name] = v
}

// LazyConst defines a constant that each interpreter makes when it first reads it.
func (t *Table) LazyConst(name string, build func(in *Interp) Value) {
	if t.lazy == nil {
		t.lazy = map[string]func(*Interp) Value{}
	}
	t.lazy[name] = build
}

// Nest defines each class as a constant under the last part of its name.
func (t *Table) Nest(classes ...*Class) {
	for _, c := range classes {
		t.Const(c.Name[strings.LastIndexByte(c.Name, ':')+1:], c)
	}
}

// Alloc says how new makes the empty value that it hands to initialize; new itself sets the
// subclass. Without it the value is an *Object. A class may define a Static "new" instead.
func (t *Table) Alloc(f func(in *Interp, c *Class) Value) { t.alloc = f }

// Complete says that the real class has no instance methods beyond those defined and those
// lacking, so that a call of any other is a NoMethodError. The core classes need not say so.
func (t *Table) Complete(lacking string) { t.closed, t.lacks = true, lacking }

// namespace names what the real module has, whether or not the Table does.
type namespace struct{ constants, statics string }

// Namespace is Complete for the constants and singleton methods of a module to which code adds its own.
func (t *Table) Namespace(constants, statics string) { t.space = &namespace{constants, statics} }

// What libraries have plugged in. Both change only during package initialisation.
var (
	exported [][]*Class
	provided []string
)

// Export makes classes top-level constants of every interpreter. Call it only from init.
// A class that only some interpreters should see goes in by Interp.SetConst.
func Export(classes ...*Class) { exported = append(exported, classes) }

// Provide makes require accept names, separated by spaces. Call it only from init.
func Provide(names string) { provided = append(provided, names) }

// The classes that the evaluator knows. Package lib gives methods to those from Comparable on.
var (
	BasicObjectClass = &Class{Name: "BasicObject"}
	Kernel           = &Class{Name: "Kernel", IsModule: true}
	ObjectClass      = &Class{Name: "Object", Super: BasicObjectClass, Includes: []*Class{Kernel}}
	ModuleClass      = &Class{Name: "Module", Super: ObjectClass}
	ClassClass       = &Class{Name: "Class", Super: ModuleClass}
	NilClass         = &Class{Name: "NilClass", Super: ObjectClass}
	TrueClass        = &Class{Name: "TrueClass", Super: ObjectClass}
	FalseClass       = &Class{Name: "FalseClass", Super: ObjectClass}
	ProcClass        = &Class{Name: "Proc", Super: ObjectClass}

	Comparable   = &Class{Name: "Comparable", IsModule: true}
	Enumerable   = &Class{Name: "Enumerable", IsModule: true}
	NumericClass = &Class{Name: "Numeric", Super: ObjectClass, Includes: []*Class{Comparable}}
	IntegerClass = &Class{Name: "Integer", Super: NumericClass}
	FloatClass   = &Class{Name: "Float", Super: NumericClass}
	StringClass  = &Class{Name: "String", Super: ObjectClass, Includes: []*Class{Comparable}}
	SymbolClass  = &Class{Name: "Symbol", Super: ObjectClass, Includes: []*Class{Comparable}}
	ArrayClass   = &Class{Name: "Array", Super: ObjectClass, Includes: []*Class{Enumerable}}
	HashClass    = &Class{Name: "Hash", Super: ObjectClass, Includes: []*Class{Enumerable}}
	RangeClass   = &Class{Name: "Range", Super: ObjectClass, Includes: []*Class{Enumerable}}
	// RegexpClass is sent new(source, options) for a literal, with Ruby's option bits.
	RegexpClass = &Class{Name: "Regexp", Super: ObjectClass}
)

// classState is the part of a class that Ruby code can change.
type classState struct {
	methods    map[string]*method
	order      []string // of methods, as defined
	consts     variables
	autoloads  map[string]func()
	ivars      variables
	cvars      variables
	includes   []*Class // the latest first
	prepends   []*Class
	singleton  *Class
	subclasses []*Class
	hidden     map[string]bool // private constants
	removed    map[string]bool // constants, which may be built in
	frozen     bool
	lookup     lookup
}

// peek returns the state of c, or nil for a native class that is as it was built.
func (in *Interp) peek(c *Class) *classState {
	if c.owner != nil {
		return c.state
	}
	return in.overlays[c]
}

func (in *Interp) state(c *Class) *classState {
	s := in.peek(c)
	if s == nil {
		if in.overlays == nil {
			in.overlays = map[*Class]*classState{}
		}
		s = &classState{}
		in.overlays[c] = s
	}
	return s
}

// NewClass makes a class of this interpreter, or a module if super is nil.
// One with no name gets that of the first constant that it is assigned to.
func (in *Interp) NewClass(name string, super *Class) *Class {
	return &Class{Name: name, Super: super, IsModule: super == nil, owner: in, state: &classState{}, library: in.libraries > 0}
}

// Singleton is v.singleton_class.
func (in *Interp) Singleton(v Value) *Class {
	switch o := v.(type) {
	case *Class:
		s := in.state(o)
		if s.singleton == nil {
			super := o.RubyClass()
			if o.Super != nil {
				super = in.Singleton(o.Super)
			}
			s.singleton = in.NewClass("", super)
			s.singleton.attached = o
		}
		return s.singleton
	case headed:
		h := o.header()
		if h.class == nil || h.class.attached == nil {
			if h.frozen && h.class == nil {
				in.Modify(v) // it may be one that all interpreters share
			}
			h.class = in.NewClass("", directClass(v))
			h.class.attached = v
		}
		return h.class
	case nil, Bool:
		return directClass(v)
	}
	in.Raise(TypeError, "can't define singleton")
	return nil
}

// dispatchClass is where the search for a method of v starts.
func (in *Interp) dispatchClass(v Value) *Class {
	switch v := v.(type) {
	case *Object:
		if v.class != nil {
			return v.class
		}
	case *String:
		return cmp.Or(v.class, StringClass)
	case *Array:
		return cmp.Or(v.class, ArrayClass)
	case *Hash:
		return cmp.Or(v.class, HashClass)
	case Int:
		return IntegerClass
	case Symbol:
		return SymbolClass
	case *Class:
		if v.state != nil && v.state.singleton != nil {
			return v.state.singleton
		}
		return in.Singleton(v)
	}
	return directClass(v)
}

// IsA is v.is_a?(c).
func (in *Interp) IsA(v Value, c *Class) bool {
	if c.IsModule || c.attached != nil {
		return in.descends(in.dispatchClass(v), c)
	}
	return directClass(v).Inherits(c)
}

// Inherits reports whether c is the class super or a subclass of it.
func (c *Class) Inherits(super *Class) bool {
	for ; c != nil; c = c.Super {
		if c == super {
			return true
		}
	}
	return false
}

// Include mixes a module into c.
func (in *Interp) Include(c, module *Class) { in.mixIn(c, module, false) }

func (in *Interp) mixIn(c, module *Class, ahead bool) {
	if in.descends(module, c) {
		in.Raise(ArgumentError, "cyclic include detected")
	}
	list := &in.state(c).includes
	if ahead {
		list = &in.state(c).prepends
	}
	if slices.Contains(*list, module) || !ahead && in.descends(c, module) {
		return
	}
	in.noteMixin(c, module, ahead)
	*list = slices.Insert(*list, 0, module)
	in.ancestryChanged(c)
	in.constEpoch++
}

// SetConst defines a constant of c in this interpreter. ObjectClass holds the top-level ones.
func (in *Interp) SetConst(c *Class, name string, v Value) {
	in.christen(c, name, v)
	s := in.state(c)
	delete(s.autoloads, name)
	s.consts.set(name, v)
	in.constEpoch++
	if in.hooked {
		in.Send(c, "const_added", Symbol(name))
	}
}

// christen names a class after a constant that holds it. In a scope with no name, that lasts until the scope gets one.
func (in *Interp) christen(scope *Class, name string, v Value) {
	named, ok := v.(*Class)
	switch {
	case !ok || hasLastingName(named):
	case hasLastingName(scope):
		named.Name = qualify(scope, name)
		if s := in.peek(named); s != nil {
			for i, inner := range s.consts.names {
				in.christen(named, inner, s.consts.values[i])
			}
		}
	case named.Name == "":
		named.Name = in.moduleName(scope) + "::" + name
	}
}

func hasLastingName(c *Class) bool { return c.Name != "" && c.Name[0] != '#' }

func qualify(c *Class, name string) string {
	if c == ObjectClass || c.Name == "" {
		return name
	}
	return c.Name + "::" + name
}

// OwnConst reads a constant of c itself, not of an ancestor.
func (in *Interp) OwnConst(c *Class, name string) (Value, bool) {
	if s := in.peek(c); s != nil {
		if v, ok := s.consts.get(name); ok {
			return v, true
		}
		if load, ok := s.autoloads[name]; ok {
			delete(s.autoloads, name)
			load()
			return in.OwnConst(c, name)
		}
		if s.removed[name] {
			return nil, false
		}
	}
	if c.owner != nil {
		return nil, false
	}
	t := c.natives()
	if v, ok := t.consts[name]; ok {
		return v, true
	}
	if build, ok := t.lazy[name]; ok {
		v := build(in)
		in.state(c).consts.set(name, v)
		return v, true
	}
	if library, ok := t.autoloads[name]; ok && in.loadLibrary(library) {
		return in.OwnConst(c, name)
	}
	return nil, false
}
