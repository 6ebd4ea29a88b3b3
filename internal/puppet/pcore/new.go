package pcore

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// clock is all that a constructor may need from outside.
type clock func() time.Time

// New is the function new(): it makes an instance of t, and checks that it is one.
// The clock is for Timestamp(), and may be nil.
func New(t Type, args []Value, now func() time.Time) (Value, error) {
	if len(args) == 1 && kindOf(t) != kInit && t.Accepts(args[0]) {
		return args[0], nil
	}
	v, err := clock(now).construct(t, args)
	if err != nil {
		return nil, err
	}
	if kindOf(Unalias(t)) != kInit && !t.Accepts(v) {
		return nil, Assert(fmt.Sprintf("Converted value from %s.new()", t), t, v)
	}
	return v, nil
}

func (c clock) construct(t Type, args Array) (Value, error) {
	switch u := Unalias(t).(type) {
	case *ObjectType:
		return u.construct(args)
	case *basic:
		if (u.kind == kOptional || u.kind == kNotUndef || u.kind == kExtension) && len(u.of) > 0 {
			return c.construct(u.of[0], args)
		}
		if u.kind == kInit && len(u.of) > 0 {
			return c.constructInit(u, args)
		}
		if made := constructorOf(u.kind); made != nil {
			return made.call(c, args)
		}
	}
	return nil, noConstructor(t)
}

func noConstructor(t Type) error {
	return fmt.Errorf("Creation of new instance of type '%s' is not supported", t)
}

// constructor makes the values of one kind of type.
type constructor struct {
	name    string   // as Puppet's messages have it
	forms   []string // signatures
	aliases []string
	build   func(c clock, form int, args Array) (Value, error)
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
		slot.made = defineConstructor(k)
		if slot.made == nil {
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

func (k *constructor) call(c clock, args Array) (Value, error) {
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
		return fromOne("new_type", "String[1] $type_string", func(v Value) (Value, error) {
			return ParseType(ToString(v), coreResources{})
		})
	case kSensitive:
		return fromOne("new_Sensitive", "Any $value", func(v Value) (Value, error) {
			if is[Sensitive](v) {
				return v, nil
			}
			return NewSensitive(v), nil
		})
	case kNotUndef:
		return fromOne("new_unit", "Any $from", func(v Value) (Value, error) { return v, nil })
	}
	return nil
}

// coreResources is all that Type('text') can see in Puppet beyond the core types: it looks up no alias.
type coreResources struct{}

func (coreResources) ResolveType(name string) (Type, error) {
	const names = " exec file filebucket group notify package resources schedule service stage tidy user "
	if strings.Contains(names, " "+strings.ToLower(name)+" ") {
		return NewResourceType(name, ""), nil
	}
	return nil, nil
}

func fromOne(name, form string, convert func(Value) (Value, error)) *constructor {
	return &constructor{name: name, forms: []string{form}, build: func(_ clock, _ int, args Array) (Value, error) {
		return convert(args[0])
	}}
}
