package rubybridge

import (
	"strings"
	"sync"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

var anyTypeClass = &ruby.Class{Name: typesPrefix + "PAnyType", Super: ruby.ObjectClass, Includes: unordered}

// typeKinds lists the kinds of type, each after its superclass and as "Kind<Superclass".
const typeKinds = "Undef<Any Default<Any NotUndef<Any Optional<Any Variant<Any Type<Any Sensitive<Any Binary<Any " +
	"Scalar<Any ScalarData<Scalar Numeric<ScalarData Integer<Numeric Float<Numeric Boolean<ScalarData " +
	"String<ScalarData Enum<ScalarData Pattern<ScalarData Regexp<Scalar SemVer<Scalar Timestamp<Scalar Timespan<Scalar " +
	"Collection<Any Array<Collection Hash<Collection Tuple<Any Struct<Any Iterable<Any Iterator<Any Callable<Any " +
	"CatalogEntry<Any Resource<CatalogEntry Class<CatalogEntry SemVerRange<Any URI<Any Runtime<Any Init<Any " +
	"Object<Any TypeSet<Any TypeAlias<Any TypeReference<Any"

// withDefault lists the kinds whose constant DEFAULT is the type without parameters.
const withDefault = "Any Undef Default NotUndef Optional Type Sensitive Binary Scalar ScalarData Numeric Integer Float Boolean " +
	"String Regexp Timestamp Timespan Collection Array Hash Iterable Callable Resource Class"

var typeClasses = sync.OnceValue(func() map[string]*ruby.Class {
	classes := map[string]*ruby.Class{"Any": anyTypeClass}
	for entry := range strings.FieldsSeq(typeKinds) {
		kind, super, _ := strings.Cut(entry, "<")
		classes[kind] = &ruby.Class{Name: typesPrefix + "P" + kind + "Type", Super: classes[super]}
	}
	for kind := range strings.FieldsSeq(withDefault) {
		classes[kind].Define(func(t *ruby.Table) {
			t.LazyConst("DEFAULT", func(*ruby.Interp) ruby.Value {
				bare, _ := pcore.CoreType(kind)
				return Wrap(classes[kind], bare)
			})
		})
	}
	classes["Sensitive"].Define(func(t *ruby.Table) { t.Nest(SensitiveClass) })
	classes["Binary"].Define(func(t *ruby.Table) { t.Nest(binaryClass) })
	classes["Resource"].Define(func(t *ruby.Table) {
		t.Def("type_name", 0, 0, func(c *ruby.Call) ruby.Value { return optional(self[pcore.ResourceType](c).Name) })
		t.Def("title", 0, 0, func(c *ruby.Call) ruby.Value { return optional(self[pcore.ResourceType](c).Title) })
	})
	classes["Enum"].Define(func(t *ruby.Table) {
		t.Def("values", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Send(c.Self, "each"), "to_a") })
	})
	classes["Class"].Define(func(t *ruby.Table) {
		t.Def("class_name", 0, 0, func(c *ruby.Call) ruby.Value { return optional(self[pcore.ClassType](c).Name) })
	})
	return classes
})

// defineParameters gives the readers of a type's parameters. One that is left out is nil, but Any in a collection.
func defineParameters(t *ruby.Table) {
	places := map[string]int{
		"Array#element_type": 0, "Hash#key_type": 0, "Hash#value_type": 1, "Optional#optional_type": 0, "Optional#type": 0,
		"NotUndef#type": 0, "Sensitive#type": 0, "Type#type": 0, "Integer#from": 0, "Integer#to": 1,
	}
	t.Def("element_type key_type value_type optional_type type from to", 0, 0, func(c *ruby.Call) ruby.Value {
		kind, parameters := pcore.Describe(self[pcore.Type](c))
		i, ok := places[kind+"#"+c.Name]
		if !ok {
			c.Refuse("the method %s#%s", ruby.ClassOf(c.Self).Name, c.Name)
		}
		v := pcore.Default
		if i < len(parameters) {
			v = parameters[i]
		}
		if _, isType := v.(pcore.Type); !isType && (kind == "Array" || kind == "Hash") {
			v = pcore.AnyType
		} else if v == pcore.Default {
			return nil
		}
		return ToRuby(c.Interp, v)
	})
}

func optional(text string) ruby.Value {
	if text == "" {
		return nil
	}
	return ruby.Str(text)
}

func typeClassOf(t pcore.Type) *ruby.Class {
	kind, _ := pcore.Describe(t)
	if _, ok := t.(*pcore.Alias); ok {
		kind = "TypeAlias"
	}
	if class, ok := typeClasses()[kind]; ok {
		return class
	}
	return anyTypeClass
}

func defineTypes(t *ruby.Table) {
	for _, class := range typeClasses() {
		t.Nest(class)
	}
	t.Nest(iteratorClass)
}

func defineType(t *ruby.Table) {
	typ := self[pcore.Type]
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(pcore.Name(typ(c))) })
	t.Def("generalize", 0, 0, func(c *ruby.Call) ruby.Value { return ToRuby(c.Interp, pcore.Generalize(typ(c))) })
	t.Def("instance?", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Bool(typ(c).Accepts(FromRuby(c.Interp, c.Args[0]))) })
	t.Def("assignable?", 1, 1, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(pcore.Assignable(typ(c), As[pcore.Type](c.Interp, c.Args[0])))
	})
	t.Def("each", 0, 0, func(c *ruby.Call) ruby.Value {
		members, ok := pcore.Iterate(pcore.Unalias(typ(c)))
		if !ok {
			c.NoMethod(c.Self, c.Name)
		}
		if c.Block == nil {
			return Wrap(iteratorClass, members)
		}
		return c.Forward(Wrap(iteratorClass, members), "each", 0)
	})
	// An alias passes on to its type whatever it lacks itself.
	t.Private("method_missing", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		if alias, ok := typ(c).(*pcore.Alias); ok {
			return c.Forward(ToRuby(c.Interp, alias.Resolved()), c.ToName(c.Args[0]), 1)
		}
		return c.NoMethod(c.Self, c.ToName(c.Args[0]))
	})
	t.Def("create", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		v, err := pcore.New(typ(c), As[pcore.Array](c.Interp, ruby.NewArray(c.Args...)), c.Now)
		return result(c, v, err)
	})
}
