package rubybridge

import (
	"cmp"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

const typesPrefix = "Puppet::Pops::Types::"

// The namespaces of the wrappers, for an embedder to make into constants.
var (
	// TypesModule is Puppet::Pops::Types.
	TypesModule = &ruby.Class{Name: "Puppet::Pops::Types", IsModule: true}
	// TimeModule is Puppet::Pops::Time.
	TimeModule = &ruby.Class{Name: "Puppet::Pops::Time", IsModule: true}
	// SemanticModule is SemanticPuppet.
	SemanticModule = &ruby.Class{Name: "SemanticPuppet", IsModule: true}
	// SensitiveClass is the class of a Sensitive value.
	SensitiveClass = &ruby.Class{Name: typesPrefix + "PSensitiveType::Sensitive", Super: ruby.ObjectClass}
)

var (
	// valueModule holds what all wrappers share.
	valueModule = &ruby.Class{Name: "Puppet::Pops::Value", IsModule: true}
	ordered     = []*ruby.Class{valueModule, ruby.Comparable}
	unordered   = []*ruby.Class{valueModule}

	binaryClass    = &ruby.Class{Name: typesPrefix + "PBinaryType::Binary", Super: ruby.ObjectClass, Includes: unordered}
	timestampClass = &ruby.Class{Name: "Puppet::Pops::Time::Timestamp", Super: ruby.ObjectClass, Includes: ordered}
	timespanClass  = &ruby.Class{Name: "Puppet::Pops::Time::Timespan", Super: ruby.ObjectClass, Includes: ordered}
	versionClass   = &ruby.Class{Name: "SemanticPuppet::Version", Super: ruby.ObjectClass, Includes: ordered}
	rangeClass     = &ruby.Class{Name: "SemanticPuppet::VersionRange", Super: ruby.ObjectClass, Includes: unordered}
	objectClass    = &ruby.Class{Name: typesPrefix + "PuppetObject", Super: ruby.ObjectClass, Includes: unordered}
	iteratorClass  = &ruby.Class{Name: typesPrefix + "Iterator", Super: ruby.ObjectClass, Includes: []*ruby.Class{valueModule, ruby.Enumerable}}

	versionFailure = &ruby.Class{Name: "SemanticPuppet::Version::ValidationFailure", Super: ruby.ArgumentError}
)

func init() {
	valueModule.Define(defineValue)
	SensitiveClass.Define(defineSensitive)
	binaryClass.Define(defineBinary)
	timestampClass.Define(defineTime, defineTimestamp)
	timespanClass.Define(defineTime, defineTimespan)
	versionClass.Define(defineVersion)
	rangeClass.Define(defineRange)
	objectClass.Define(defineObject)
	iteratorClass.Define(defineIterator)
	anyTypeClass.Define(defineType, defineParameters)
	TypesModule.Define(defineTypes)
	TimeModule.Define(func(t *ruby.Table) { t.Nest(timestampClass, timespanClass) })
	SemanticModule.Define(func(t *ruby.Table) { t.Nest(versionClass, rangeClass) })
}

// wrapped is the Data of an Object that stands for a Puppet value.
type wrapped struct{ value pcore.Value }

// HashKey implements ruby.Keyer.
func (w wrapped) HashKey() string { return pcore.Inspect(w.value) }

// Wrap makes an instance of class that FromRuby turns back into v.
func Wrap(class *ruby.Class, v pcore.Value) ruby.Value { return ruby.NewObject(class, wrapped{v}) }

func classOf(v pcore.Value) *ruby.Class {
	switch v := v.(type) {
	case pcore.Binary:
		return binaryClass
	case pcore.Timestamp:
		return timestampClass
	case pcore.Timespan:
		return timespanClass
	case *pcore.SemVer:
		return versionClass
	case *pcore.SemVerRange:
		return rangeClass
	case *pcore.Iterator:
		return iteratorClass
	case pcore.Type:
		return typeClassOf(v)
	}
	return objectClass
}

// As converts v, and raises TypeError unless the result is a T.
func As[T pcore.Value](in *ruby.Interp, v ruby.Value) T {
	t, ok := FromRuby(in, v).(T)
	if !ok {
		in.Raise(ruby.TypeError, "wrong argument type %s", ruby.Describe(v))
	}
	return t
}

func self[T pcore.Value](c *ruby.Call) T {
	if o, ok := c.Self.(*ruby.Object); !ok || o.Data == nil {
		c.Refuse("the method %s.new", ruby.ClassOf(c.Self).Name)
	}
	return As[T](c.Interp, c.Self)
}

// result converts what a pcore function returned, or raises its error.
func result(c *ruby.Call, v pcore.Value, err error) ruby.Value {
	if err != nil {
		c.RaiseError(ruby.ArgumentError, err)
	}
	return ToRuby(c.Interp, v)
}

func defineValue(t *ruby.Table) {
	t.Complete("")
	t.Def("to_s", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(pcore.RubyString(self[pcore.Value](c))) })
	t.Def("inspect", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(pcore.RubyInspect(self[pcore.Value](c))) })
	t.Def("==", 1, 1, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(pcore.Same(self[pcore.Value](c), FromRuby(c.Interp, c.Args[0])))
	})
}

// secret is the Data of a Sensitive.
type secret struct{ value ruby.Value }

func defineSensitive(t *ruby.Table) {
	const redacted = "Sensitive [value redacted]"
	secretOf := func(v ruby.Value) (s secret, ok bool) {
		if o, isObject := v.(*ruby.Object); isObject {
			s, ok = o.Data.(secret)
		}
		return s, ok
	}
	t.Complete("")
	t.Static("new", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.NewObject(SensitiveClass, secret{c.Args[0]}) })
	t.Def("unwrap", 0, 0, func(c *ruby.Call) ruby.Value {
		s, _ := secretOf(c.Self)
		return s.value
	})
	t.Def("to_s", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str(redacted) })
	t.Def("inspect", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str("#<" + redacted + ">") })
	t.Def("== eql?", 1, 1, func(c *ruby.Call) ruby.Value {
		a, _ := secretOf(c.Self)
		b, ok := secretOf(c.Args[0])
		return ruby.Bool(ok && ruby.Eql(a.value, b.value))
	})
}

// constructor defines a class method that calls Puppet's new for a type, with further arguments.
func constructor(t *ruby.Table, names, typeName string, further ...pcore.Value) {
	t.Static(names, 1, 1, func(c *ruby.Call) ruby.Value {
		typ, _ := pcore.CoreType(typeName)
		v, err := pcore.New(typ, append([]pcore.Value{FromRuby(c.Interp, c.Args[0])}, further...), c.Now)
		return result(c, v, err)
	})
}

func defineBinary(t *ruby.Table) {
	t.Complete("urlsafe_to_s relaxed_to_s")
	t.Static("new from_binary_string from_string", 1, 1, func(c *ruby.Call) ruby.Value { return Wrap(binaryClass, pcore.Binary(c.Text(0))) })
	constructor(t, "from_base64", "Binary", pcore.String("%b"))
	constructor(t, "from_base64_strict", "Binary", pcore.String("%B"))
	t.Def("binary_buffer", 0, 0, func(c *ruby.Call) ruby.Value { return lib.Binary(string(self[pcore.Binary](c))) })
	t.Def("length", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(len(self[pcore.Binary](c))) })
}

func compare(c *ruby.Call) ruby.Value {
	order, err := pcore.Compare(self[pcore.Value](c), FromRuby(c.Interp, c.Args[0]))
	if err != nil {
		return nil
	}
	return ruby.Int(cmp.Compare(order, 0))
}

type duration interface {
	pcore.Value
	Seconds() float64
	WholeSeconds() int64
}

func defineTime(t *ruby.Table) {
	t.Def("<=>", 1, 1, compare)
	t.Def("to_i", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(self[duration](c).WholeSeconds()) })
	t.Def("to_f", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Float(self[duration](c).Seconds()) })
	t.Def("+ - * / %", 1, 1, func(c *ruby.Call) ruby.Value {
		v, _, err := pcore.TimeArithmetic(c.Name[0], self[duration](c), FromRuby(c.Interp, c.Args[0]))
		return result(c, v, err)
	})
	t.Def("format", 1, 2, func(c *ruby.Call) ruby.Value {
		if span, ok := self[duration](c).(pcore.Timespan); ok {
			text, err := span.Format(c.Text(0))
			return result(c, pcore.String(text), err)
		}
		text, err := self[pcore.Timestamp](c).Format(c.Text(0), c.ToS(c.Arg(1)))
		return result(c, pcore.String(text), err)
	})
}

func defineTimespan(t *ruby.Table) {
	constructor(t, "parse from_hash", "Timespan")
	// A part such as hours is what is left of total_hours once the next larger unit is taken out. Neither has a sign.
	unit := func(name string, seconds, larger ruby.Int) {
		t.Def(name+" total_"+name, 0, 0, func(c *ruby.Call) ruby.Value {
			span := self[pcore.Timespan](c)
			total := ruby.Int(max(span.WholeSeconds(), span.Negate().WholeSeconds())) / seconds
			if c.Name == name && larger > 0 {
				return total % larger
			}
			return total
		})
	}
	unit("days", 86400, 0)
	unit("hours", 3600, 24)
	unit("minutes", 60, 60)
	unit("seconds", 1, 60)
}

func defineTimestamp(t *ruby.Table) {
	constructor(t, "parse", "Timestamp")
	t.Static("now", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "from_time", c.Send(lib.TimeClass, "now")) })
	t.Static("from_time", 1, 1, func(c *ruby.Call) ruby.Value {
		moment, ok := lib.TimeOf(c.Args[0])
		if !ok {
			c.Raise(ruby.TypeError, "wrong argument type %s (expected Time)", ruby.Describe(c.Args[0]))
		}
		return Wrap(timestampClass, pcore.NewTimestamp(moment))
	})
	t.Def("to_time", 0, 0, func(c *ruby.Call) ruby.Value { return lib.NewTime(self[pcore.Timestamp](c).Time()) })
}

func defineVersion(t *ruby.Table) {
	t.Nest(versionFailure)
	t.Static("parse valid?", 1, 1, func(c *ruby.Call) ruby.Value {
		v, err := pcore.ParseSemVer(c.Text(0))
		if c.Name == "valid?" {
			return ruby.Bool(err == nil)
		} else if err != nil {
			c.RaiseError(versionFailure, err)
		}
		return Wrap(versionClass, v)
	})
	t.Def("<=>", 1, 1, compare)
	t.Def("major", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(self[*pcore.SemVer](c).Major) })
	t.Def("minor", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(self[*pcore.SemVer](c).Minor) })
	t.Def("patch", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(self[*pcore.SemVer](c).Patch) })
	t.Def("stable?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self[*pcore.SemVer](c).Prerelease == "") })
	t.Def("prerelease build", 0, 0, func(c *ruby.Call) ruby.Value {
		text := self[*pcore.SemVer](c).Prerelease
		if c.Name == "build" {
			text = self[*pcore.SemVer](c).Build
		}
		if text == "" {
			return nil
		}
		return ruby.Str(text)
	})
}

func defineRange(t *ruby.Table) {
	constructor(t, "parse", "SemVerRange")
	t.Def("include? cover? ===", 1, 1, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(self[*pcore.SemVerRange](c).Includes(FromRuby(c.Interp, c.Args[0])))
	})
}

// defineObject makes the attributes and functions of an Object or a Deferred into methods.
func defineObject(t *ruby.Table) {
	t.Complete("_pcore_contents _pcore_all_contents")
	t.Def("_pcore_type", 0, 0, func(c *ruby.Call) ruby.Value { return ToRuby(c.Interp, self[*pcore.Object](c).Type()) })
	t.Def("_pcore_init_hash", 0, 0, func(c *ruby.Call) ruby.Value { return ToRuby(c.Interp, self[*pcore.Object](c).Attributes()) })
	t.Private("method_missing", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		name, args := c.ToName(c.Args[0]), FromRuby(c.Interp, ruby.NewArray(c.Args[1:]...)).(pcore.Array)
		if c.Block != nil {
			c.Refuse("a block for the method %s of a Puppet object", name)
		}
		v, found, err := pcore.CallMember(self[pcore.Value](c), name, args, nil)
		if !found {
			c.NoMethod(c.Self, name)
		}
		return result(c, v, err)
	})
	t.Private("respond_to_missing?", 2, 2, func(c *ruby.Call) ruby.Value {
		_, found, _ := pcore.CallMember(self[pcore.Value](c), c.ToName(c.Args[0]), nil, nil)
		return ruby.Bool(found)
	})
}

func defineIterator(t *ruby.Table) {
	t.Def("hash_style?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self[*pcore.Iterator](c).Pairs()) })
	t.Def("size", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(self[*pcore.Iterator](c).Len()) })
	t.Def("each", 0, 0, func(c *ruby.Call) ruby.Value {
		raised := c.Rescue(func() {
			for v := range self[*pcore.Iterator](c).All() {
				c.Yield(ToRuby(c.Interp, v))
			}
		})
		// A lambda's break() arrives as a StopIteration.
		if raised != nil && !c.IsA(raised, ruby.StopIteration) {
			c.Throw(raised)
		}
		return c.Self
	})
	t.Def("next", 0, 0, func(c *ruby.Call) ruby.Value {
		stored, _ := c.Ivar(c.Self, "position")
		position, _ := stored.(ruby.Int)
		if int64(position) >= self[*pcore.Iterator](c).Len() {
			c.Raise(ruby.StopIteration, "iteration reached an end")
		}
		c.SetIvar(c.Self, "position", position+1)
		return ToRuby(c.Interp, self[*pcore.Iterator](c).At(int64(position)))
	})
}
