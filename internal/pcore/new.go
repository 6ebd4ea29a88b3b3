package pcore

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// Context is what New may need from outside. Either field may be nil.
type Context struct {
	Now   func() time.Time // for Timestamp()
	Types Resolver         // for Type('Name')
}

// New is the function new(): it makes an instance of t, and checks that it is one.
// The clock is for Timestamp(), and may be nil.
func New(t Type, args []Value, now func() time.Time) (Value, error) {
	return Context{Now: now}.New(t, args)
}

// New is the package's New, with names resolved.
func (c Context) New(t Type, args []Value) (Value, error) {
	if len(args) == 1 && kindOf(t) != kInit && t.Accepts(args[0]) {
		return args[0], nil
	}
	v, err := c.construct(t, args)
	if err != nil {
		return nil, err
	}
	if kindOf(Unalias(t)) != kInit && !t.Accepts(v) {
		return nil, Assert(fmt.Sprintf("Converted value from %s.new()", t), t, v)
	}
	return v, nil
}

func (c Context) construct(t Type, args Array) (Value, error) {
	switch u := Unalias(t).(type) {
	case *ObjectType:
		return u.construct(args)
	case *basic:
		if (u.kind == kOptional || u.kind == kNotUndef || u.kind == kExtension) && len(u.of) > 0 {
			return c.construct(u.of[0], args)
		}
		if u.kind == kInit && len(u.of) > 0 && len(args) == 1 {
			if list, ok := args[0].(Array); ok && len(u.args) == 0 && !u.takes(args) {
				args = list
			}
			return c.New(u.of[0], slices.Concat(args, u.args))
		}
		if made := constructorOf(u.kind); made != nil {
			return made.call(c, args)
		}
	}
	return nil, fmt.Errorf("Creation of new instance of type '%s' is not supported", t)
}

// constructor makes the values of one kind of type.
type constructor struct {
	name    string   // as Puppet's messages have it
	forms   []string // signatures
	aliases []string
	build   func(c Context, form int, args Array) (Value, error)
	// refuse has better words than the signatures for some calls that fit none.
	refuse func(args Array) error

	signatures []*Signature
}

var constructors [kExtension]struct {
	once sync.Once
	made *constructor
}

func constructorOf(k kind) *constructor {
	if k >= kExtension {
		return nil
	}
	slot := &constructors[k]
	slot.once.Do(func() {
		if slot.made = defineConstructor(k); slot.made == nil {
			return
		}
		local := &LocalTypes{Definitions: slot.made.aliases}
		slot.made.signatures = mapSlice(slot.made.forms, func(form string) *Signature {
			s, err := ParseSignature(form, local)
			if err != nil {
				panic(err)
			}
			return s
		})
	})
	return slot.made
}

func (k *constructor) call(c Context, args Array) (Value, error) {
	form, err := Dispatch(k.name, k.signatures, args, nil)
	if err == nil {
		return k.build(c, form, args)
	}
	if k.refuse != nil && len(args) > 0 {
		if better := k.refuse(args); better != nil {
			return nil, fmt.Errorf("'%s' %w", k.name, better)
		}
	}
	return nil, err
}

// initSignatures gives the ways to make the type inside an Init.
func (t *basic) initSignatures() []*Signature {
	if object, ok := Unalias(t.of[0]).(*ObjectType); ok {
		return object.signatures()
	}
	if made := constructorOf(kindOf(Unalias(t.of[0]))); made != nil {
		return made.signatures
	}
	return nil
}

func (t *basic) takes(args Array) bool {
	return slices.ContainsFunc(t.initSignatures(), func(s *Signature) bool { return s.Accepts(args, nil) })
}

func (t *basic) acceptsInit(v Value) bool {
	if len(t.of) == 0 {
		return IsRichData(v)
	}
	list, isList := v.(Array)
	return t.of[0].Accepts(v) || t.takes(append(Array{v}, t.args...)) || isList && len(t.args) == 0 && t.takes(list)
}

func (r *relation) init(t *basic, from Type) bool {
	if u, ok := as(from, kInit); ok {
		return r.holds(t.inner(0), u.inner(0))
	}
	if len(t.of) == 0 {
		return r.holds(richDataType(), from)
	}
	return r.holds(t.of[0], from) || slices.ContainsFunc(t.initSignatures(), func(s *Signature) bool {
		return s.counts().holds(1+len(t.args)) && r.holds(s.Params[0].typ(), from)
	})
}

// argument returns an optional argument, or undef.
func argument(args Array, i int) Value {
	if i < len(args) {
		return args[i]
	}
	return Undef
}

// fieldsOf turns named arguments into ones by place, with undef for those left out.
func fieldsOf(named Value, names ...string) Array {
	return mapSlice(names, func(name string) Value { return fieldOr(named.(*Hash), name, Undef) })
}

func defineConstructor(k kind) *constructor {
	switch k {
	case kInteger:
		return integerConstructor()
	case kFloat, kNumeric:
		return floatConstructor(k)
	case kBoolean:
		return booleanConstructor()
	case kString:
		return stringConstructor()
	case kArray, kTuple:
		return arrayConstructor()
	case kHash, kStruct:
		return hashConstructor()
	case kBinary:
		return binaryConstructor()
	case kTimestamp:
		return timestampConstructor()
	case kTimespan:
		return timespanConstructor()
	case kSemVer:
		return versionConstructor()
	case kSemVerRange:
		return versionRangeConstructor()
	case kURI:
		return uriConstructor()
	case kRegexp:
		return regexpConstructor()
	case kType:
		return fromOne("new_type", "String[1] $type_string", func(c Context, v Value) (Value, error) {
			return ParseType(ToString(v), c.Types)
		})
	case kSensitive:
		return fromOne("new_Sensitive", "Any $value", func(_ Context, v Value) (Value, error) {
			if is[Sensitive](v) {
				return v, nil
			}
			return NewSensitive(v), nil
		})
	case kNotUndef:
		return fromOne("new_unit", "Any $from", func(_ Context, v Value) (Value, error) { return v, nil })
	}
	return nil
}

func fromOne(name, form string, convert func(Context, Value) (Value, error)) *constructor {
	return &constructor{name: name, forms: []string{form}, build: func(c Context, _ int, args Array) (Value, error) {
		return convert(c, args[0])
	}}
}
