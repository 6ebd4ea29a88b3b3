package pcore

import (
	"strings"
	"sync"
)

const syntaxSetName = "Puppet::AST"

var syntaxSet struct {
	once sync.Once
	set  *TypeSet
}

// syntaxTypes gives the types of the nodes of Puppet's syntax trees. No value in a compile is an instance of one.
func syntaxTypes() *TypeSet {
	syntaxSet.once.Do(func() {
		declarations := syntaxDeclarations()
		nodes := newFamily(syntaxSetName+"::", declarations)
		nodes["positioned"].(*ObjectType).equality = Array{} // a node's place is no part of what it says
		types := NewHash(len(declarations))
		for _, d := range declarations {
			types.Set(String(d.name), nodes[strings.ToLower(d.name)])
		}
		init := HashOf(String("pcore_version"), String("1.0.0"), String("name"), String(syntaxSetName))
		syntaxSet.set = &TypeSet{name: syntaxSetName, init: init, types: types}
	})
	return syntaxSet.set
}

func syntaxDeclarations() []declaration {
	const (
		maybe = " => Optional[Expression]"
		body  = "body" + maybe
	)
	list := func(name, of string) string { return name + " => {type => Array[" + of + "], value => []}" }
	derived := func(name, typ string) string { return name + " => {type => " + typ + ", kind => derived}" }
	operator := func(signs string) string { return "operator => Enum['" + strings.ReplaceAll(signs, " ", "', '") + "']" }
	all := func(attributes ...string) string { return strings.Join(attributes, ", ") }
	operations, parameters := list("operations", "AbstractAttributeOperation"), list("parameters", "Parameter")
	return []declaration{
		{"Locator", "", "string => String, file => String, line_index => Optional[Array[Integer]]"},
		{"PopsObject", "", ""},
		{"Positioned", "PopsObject", all("locator => {type => Locator, kind => reference}, offset => Integer, length => Integer",
			derived("file", "String"), derived("line", "Integer"), derived("pos", "Integer"))},
		{"Expression", "Positioned", ""},
		{"Nop", "Expression", ""},

		{"BinaryExpression", "Expression", "left_expr => Expression, right_expr => Expression"},
		{"UnaryExpression", "Expression", "expr => Expression"},
		{"ParenthesizedExpression", "UnaryExpression", ""},
		{"NotExpression", "UnaryExpression", ""},
		{"UnaryMinusExpression", "UnaryExpression", ""},
		{"UnfoldExpression", "UnaryExpression", ""},
		{"AssignmentExpression", "BinaryExpression", operator("= += -=")},
		{"ArithmeticExpression", "BinaryExpression", operator("+ - * / % << >>")},
		{"RelationshipExpression", "BinaryExpression", operator("-> <- ~> <~")},
		{"AccessExpression", "Expression", all("left_expr => Expression", list("keys", "Expression"))},
		{"ComparisonExpression", "BinaryExpression", operator("== != < <= > >=")},
		{"MatchExpression", "BinaryExpression", operator("=~ !~")},
		{"InExpression", "BinaryExpression", ""},
		{"BooleanExpression", "BinaryExpression", ""},
		{"AndExpression", "BooleanExpression", ""},
		{"OrExpression", "BooleanExpression", ""},

		{"LiteralList", "Expression", list("values", "Expression")},
		{"KeyedEntry", "Positioned", "key => Expression, value => Expression"},
		{"LiteralHash", "Expression", list("entries", "KeyedEntry")},
		{"BlockExpression", "Expression", list("statements", "Expression")},
		{"ApplyBlockExpression", "BlockExpression", ""},
		{"CaseOption", "Expression", "values => Array[Expression, 1], then_expr" + maybe},
		{"CaseExpression", "Expression", all("test => Expression", list("options", "CaseOption"))},

		{"QueryExpression", "Expression", "expr" + maybe},
		{"ExportedQuery", "QueryExpression", ""},
		{"VirtualQuery", "QueryExpression", ""},
		{"AbstractAttributeOperation", "Positioned", ""},
		{"AttributeOperation", "AbstractAttributeOperation", all("attribute_name => String", operator("=> +>"), "value_expr => Expression")},
		{"AttributesOperation", "AbstractAttributeOperation", "expr => Expression"},
		{"CollectExpression", "Expression", all("type_expr => Expression, query => QueryExpression", operations)},

		{"Parameter", "Positioned", all("name => String", "value"+maybe, "type_expr"+maybe, "captures_rest => Optional[Boolean]")},
		{"Definition", "Expression", ""},
		{"NamedDefinition", "Definition", all("name => String", parameters, body)},
		{"FunctionDefinition", "NamedDefinition", "return_type" + maybe},
		{"ResourceTypeDefinition", "NamedDefinition", ""},
		{"QRefDefinition", "Definition", "name => String"},
		{"TypeAlias", "QRefDefinition", "type_expr" + maybe},
		{"TypeMapping", "Definition", all("type_expr"+maybe, "mapping_expr"+maybe)},
		{"TypeDefinition", "QRefDefinition", all("parent => Optional[String]", body)},
		{"NodeDefinition", "Definition", all("parent"+maybe, "host_matches => Array[Expression, 1]", body)},
		{"HeredocExpression", "Expression", "syntax => Optional[String], text_expr => Expression"},
		{"HostClassDefinition", "NamedDefinition", "parent_class => Optional[String]"},
		{"PlanDefinition", "FunctionDefinition", ""},

		{"LambdaExpression", "Expression", all(parameters, body, "return_type"+maybe)},
		{"ApplyExpression", "Expression", all(list("arguments", "Expression"), body)},
		{"IfExpression", "Expression", all("test => Expression", "then_expr"+maybe, "else_expr"+maybe)},
		{"UnlessExpression", "IfExpression", ""},
		{"CallExpression", "Expression", all("rval_required => {type => Boolean, value => false}, functor_expr => Expression",
			list("arguments", "Expression"), "lambda"+maybe)},
		{"CallFunctionExpression", "CallExpression", ""},
		{"CallNamedFunctionExpression", "CallExpression", ""},
		{"CallMethodExpression", "CallExpression", ""},

		{"Literal", "Expression", ""},
		{"LiteralValue", "Literal", ""},
		{"LiteralRegularExpression", "LiteralValue", "value => Any, pattern => String"},
		{"LiteralString", "LiteralValue", "value => String"},
		{"LiteralNumber", "LiteralValue", ""},
		{"LiteralInteger", "LiteralNumber", "radix => {type => Integer, value => 10}, value => Integer"},
		{"LiteralFloat", "LiteralNumber", "value => Float"},
		{"LiteralUndef", "Literal", ""},
		{"LiteralDefault", "Literal", ""},
		{"LiteralBoolean", "LiteralValue", "value => Boolean"},
		{"TextExpression", "UnaryExpression", ""},
		{"ConcatenatedString", "Expression", list("segments", "Expression")},
		{"QualifiedName", "LiteralValue", "value => String"},
		{"ReservedWord", "LiteralValue", "word => String, future => Optional[Boolean]"},
		{"QualifiedReference", "LiteralValue", all("cased_value => String", derived("value", "String"))},
		{"VariableExpression", "UnaryExpression", ""},

		{"EppExpression", "Expression", all("parameters_specified => Optional[Boolean]", body)},
		{"RenderStringExpression", "LiteralString", ""},
		{"RenderExpression", "UnaryExpression", ""},

		{"ResourceBody", "Positioned", all("title"+maybe, operations)},
		{"AbstractResource", "Expression", all("form => {type => Enum[regular, virtual, exported], value => regular}",
			derived("virtual", "Boolean"), derived("exported", "Boolean"))},
		{"ResourceExpression", "AbstractResource", all("type_name => Expression", list("bodies", "ResourceBody"))},
		{"ResourceDefaultsExpression", "AbstractResource", all("type_ref"+maybe, operations)},
		{"ResourceOverrideExpression", "AbstractResource", all("resources => Expression", operations)},

		{"SelectorEntry", "Positioned", "matching_expr => Expression, value_expr => Expression"},
		{"SelectorExpression", "Expression", all("left_expr => Expression", list("selectors", "SelectorEntry"))},
		{"NamedAccessExpression", "BinaryExpression", ""},
		{"Program", "PopsObject", all(body, "definitions => {type => Array[Definition], kind => reference, value => []}",
			derived("source_text", "String"), derived("source_ref", "String"), derived("line_offsets", "Array[Integer]"), "locator => Locator")},
	}
}
