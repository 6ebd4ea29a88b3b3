package pcore

import (
	"strings"
	"sync"
)

// Puppet describes its own types as Object types: Integer[1, 5] is an instance of Pcore::IntegerType.
// A manifest can name these, print them, compare them and test values against them.

// declaration is one Object type of a family. Its parent, and the relatives that its attributes name, go by their short names.
type declaration struct{ name, parent, attributes string }

// family is a group of Object types by their short names in lower case. It is a Resolver for their declarations.
type family map[string]Type

func (f family) ResolveType(name string) (Type, error) { return f[strings.ToLower(name)], nil }

// newFamily makes types that only Puppet itself has instances of. A parent must come before its children.
func newFamily(prefix string, declarations []declaration) family {
	f := family{}
	for _, d := range declarations {
		f[strings.ToLower(d.name)] = &ObjectType{name: prefix + d.name, internal: true}
	}
	for _, d := range declarations {
		init := HashOf(String("attributes"), mustParseValue("{"+d.attributes+"}", f))
		if d.parent != "" {
			init.Set(String("parent"), mustParseValue(d.parent, f))
		}
		if err := f[strings.ToLower(d.name)].(*ObjectType).Define(init); err != nil {
			panic(err)
		}
	}
	return f
}

const (
	metaPrefix      = "Pcore::"
	typeNamePattern = `Pattern[/\A[A-Z]\w*(?:::[A-Z]\w*)*\z/]`
	// uriRegexp finds a scheme. All else in an absolute URI is optional, and Puppet does not anchor its pattern.
	uriRegexp = `/[a-zA-Z][\-+.a-zA-Z\d]*:/`
)

var metaTypes struct {
	once sync.Once
	all  family
}

// metaType gives a type of the Pcore namespace by its short name, or nil.
func metaType(name string) Type {
	metaTypes.once.Do(func() {
		metaTypes.all = newFamily(metaPrefix, metaDeclarations())
		for name, target := range map[string]string{
			"SimpleTypeName": `Pattern[/\A[A-Z]\w*\z/]`,
			"MemberName":     memberName,
			"TypeName":       typeNamePattern,
			"QRef":           typeNamePattern,
			"URI":            "Pattern[" + uriRegexp + "]",
			"URI_RX":         "Regexp[" + uriRegexp + "]",
		} {
			metaTypes.all[strings.ToLower(name)] = &Alias{name: metaPrefix + name, target: mustParseType(target)}
		}
	})
	return metaTypes.all[strings.ToLower(name)]
}

// metaTypeOf gives the Object type of which t is an instance.
func metaTypeOf(t Type) Type {
	if kindOf(t) == kExtension {
		return metaType("ObjectTypeExtenType") // so Puppet spells it
	}
	return metaType(kindNames[kindOf(t)] + "Type")
}

func metaDeclarations() []declaration {
	const (
		inner       = "type => Optional[Type]"
		size        = "size_type => Optional[Type[Integer]]"
		anyIfNone   = "{type => Optional[Type], value => Any}"
		members     = "Hash[" + memberName + ", NotUndef]"
		annotations = "annotations => Optional[Hash[Type[Annotation], Hash[" + memberName + ", Any]]]"
		uri         = "Pattern[" + uriRegexp + "]"
		part        = "Optional[Variant[String[1], Regexp, Type[Pattern], Type[Enum], Type[NotUndef], Type[Undef]]]"
	)
	bounds := func(of string) string { return "from => Optional[" + of + "], to => Optional[" + of + "]" }
	return []declaration{
		{"AnyType", "Any", ""},
		{"UnitType", "AnyType", ""},
		{"UndefType", "AnyType", ""},
		{"DefaultType", "AnyType", ""},
		{"BinaryType", "AnyType", ""},
		{"SensitiveType", "AnyType", ""},
		{"SemVerRangeType", "AnyType", ""},
		{"AbstractTimeDataType", "AnyType", ""},

		{"ScalarType", "AnyType", ""},
		{"RegexpType", "ScalarType", "pattern => {type => Variant[Undef, String, Regexp], value => undef}"},
		{"SemVerType", "ScalarType", "ranges => {type => Array[Variant[SemVerRange, String[1]]], value => []}"},
		{"TimespanType", "ScalarType", bounds("Timespan")},
		{"TimestampType", "ScalarType", bounds("Timestamp")},
		{"ScalarDataType", "ScalarType", ""},
		{"BooleanType", "ScalarDataType", ""},
		{"NumericType", "ScalarDataType", bounds("Numeric")},
		{"IntegerType", "NumericType", ""},
		{"FloatType", "NumericType", ""},
		{"StringType", "ScalarDataType", "size_type_or_value => Optional[Variant[String, Type[Integer]]]"},
		{"PatternType", "ScalarDataType", "patterns => Array[Regexp]"},
		{"EnumType", "ScalarDataType", "values => Array[String[1]], case_insensitive => {type => Boolean, value => false}"},

		{"CollectionType", "AnyType", size},
		{"ArrayType", "CollectionType", "element_type => " + anyIfNone},
		{"HashType", "CollectionType", "key_type => " + anyIfNone + ", value_type => " + anyIfNone},
		{"TupleType", "AnyType", "types => Array[Type], " + size},
		{"StructElement", "", "key_type => Type, value_type => Type"},
		{"StructType", "AnyType", "elements => Array[StructElement]"},

		{"VariantType", "AnyType", "types => Array[Type]"},
		{"OptionalType", "AnyType", inner},
		{"NotUndefType", "AnyType", inner},
		{"TypeType", "AnyType", inner},
		{"IterableType", "AnyType", inner},
		{"IteratorType", "AnyType", inner},
		{"InitType", "AnyType", inner + ", init_args => {type => Array, value => []}"},
		{"CallableType", "AnyType", "param_types => Optional[Type[Tuple]], block_type => Optional[Type[Callable]], return_type => " + anyIfNone},
		{"RuntimeType", "AnyType", "runtime => Optional[String[1]], name_or_pattern => Optional[Variant[String[1], Tuple[Regexp, String[1]]]]"},
		{"URIType", "AnyType", "parameters => Optional[Variant[String[1], Struct[{scheme => " + part + ", userinfo => " + part +
			", host => " + part + ", port => Optional[Variant[Integer[0], Type[NotUndef], Type[Undef]]], path => " + part +
			", query => " + part + ", fragment => " + part + ", opaque => " + part + "}]]]"},

		{"CatalogEntryType", "AnyType", ""},
		{"ClassType", "CatalogEntryType", "class_name => Optional[String[1]]"},
		{"ResourceType", "CatalogEntryType", "type_name => Optional[String[1]], title => Optional[String[1]]"},

		{"TypeReferenceType", "AnyType", "type_string => String[1]"},
		{"TypeAliasType", "AnyType", "name => String[1], type_expr => Any, resolved_type => Optional[Type]"},
		{"ObjectTypeExtenType", "AnyType", "base_type => Type, init_parameters => Array"},
		{"ObjectType", "AnyType", "_pcore_init_hash => Struct[{Optional[name] => " + typeNamePattern + ", Optional[parent] => Type" +
			", Optional[type_parameters] => " + members + ", Optional[attributes] => " + members +
			", Optional[constants] => Hash[" + memberName + ", Any], Optional[functions] => Hash[Variant[" + memberName + ", String], NotUndef]" +
			", Optional[equality] => Variant[" + memberName + ", Array[" + memberName + "]]" +
			", Optional[equality_include_type] => Boolean, checks => Any, " + annotations + "}]"},
		{"TypeSetType", "AnyType", "_pcore_init_hash => Struct[{Optional[pcore_uri] => " + uri +
			", pcore_version => Variant[String[1], SemVer], Optional[name_authority] => " + uri +
			", Optional[name] => " + typeNamePattern + ", Optional[version] => Variant[String[1], SemVer]" +
			", Optional[types] => Hash, Optional[references] => Hash, " + annotations + "}]"},
	}
}

// cutPrefixFold is strings.CutPrefix in any case, as the names of types are.
func cutPrefixFold(name, prefix string) (string, bool) {
	if len(name) < len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
		return name, false
	}
	return name[len(prefix):], true
}

// selfDescription finds a type by which Puppet describes itself. Nothing is built for any other name.
func selfDescription(name string) Type {
	if short, ok := cutPrefixFold(name, metaPrefix); ok {
		return metaType(short)
	}
	if strings.EqualFold(name, syntaxSetName) {
		return syntaxTypes()
	}
	if short, ok := cutPrefixFold(name, syntaxSetName+"::"); ok {
		member, _ := syntaxTypes().Member(short)
		return member
	}
	return nil
}
