package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby/rbregexp"
)

// place is where a statement stands, which decides what may be defined there.
type place uint8

const (
	atTop place = iota
	inClass
	inBlock
	inExpression
)

type validator struct {
	file   *File
	errors []Problem
	nested func(Node) // checks an operand; made once, as every node needs it
}

func (v *validator) fail(at Pos, format string, args ...any) {
	if len(v.errors) < maxProblems {
		v.errors = append(v.errors, Problem{At: at, Message: fmt.Sprintf(format, args...)})
	}
}

func (v *validator) validate() {
	v.nested = func(n Node) { v.check(n, inExpression) }
	v.parameters(v.file.Params, "an Epp Template")
	if v.file.template {
		v.statements(v.file.Body, inBlock)
	} else {
		v.statements(v.file.Body, atTop)
	}
}

func (v *validator) statements(body []Node, where place) {
	if isUntitled(body) {
		v.fail(body[0].At(), "This expression is invalid. Did you try declaring a '%s' resource without a title?", body[0].(*Name).Value)
	} else if i := slices.IndexFunc(body[:max(len(body)-1, 0)], idle); i >= 0 {
		v.fail(body[i].At(), "This %s has no effect. A value was produced and then forgotten "+
			"(one or more preceding expressions may have the wrong form)", Label(body[i]))
	}
	for _, n := range body {
		v.check(n, where)
	}
}

func isUntitled(body []Node) bool { return len(body) == 2 && is[*Name](body[0]) && is[*Hash](body[1]) }

func is[T Node](n Node) bool {
	_, ok := n.(T)
	return ok
}

// idle reports whether n does nothing but produce a value.
func idle(n Node) bool {
	switch n := n.(type) {
	case *String, *Integer, *Float, *Boolean, *Undef, *Default, *Regexp, *Name, *TypeName, *Array, *Hash,
		*Variable, *Interpolation, *Heredoc, *Unary, *Access, *Selector:
		return true
	case *Binary:
		return n.Op != Match && n.Op != NoMatch // a match sets $1
	case *Paren:
		return idle(n.X)
	case *Block, *If, *Case:
		all := true
		Children(n, func(child Node) { all = all && idle(child) })
		return all
	}
	return false
}

func (v *validator) check(n Node, where place) {
	switch n := n.(type) {
	case *Variable:
		v.variable(n)
	case *Regexp:
		v.regexp(n)
	case *Array:
		v.values(n.Items...)
	case *Hash:
		v.hash(n)
	case *Interpolation:
		v.values(n.Parts...)
	case *Heredoc:
		if text, ok := n.Text.(*String); ok {
			if err := CheckText(n.Syntax, text.Value); err != nil {
				v.fail(text.Pos, "%v", err)
			}
		}
	case *Paren:
		v.values(n.X)
	case *Unary:
		v.values(n.X)
	case *Render:
		v.values(n.X)
	case *Binary:
		v.values(n.Left, n.Right)
	case *Assignment:
		v.assignment(n)
	case *Relationship:
		for _, side := range [...]Node{n.Left, n.Right} {
			if !is[*Collector](side) {
				v.values(side)
			}
		}
	case *Call:
		v.call(n)
	case *Selector:
		v.selector(n)
	case *Resource:
		v.resource(n)
	case *Defaults:
		v.attributes(n.Attributes, aLabel(n))
	case *Override:
		v.attributes(n.Attributes, "")
	case *Collector:
		v.collector(n)
	case *If, *Case, *Block, *Lambda:
		v.compound(n)
		return
	case *Class, *Define, *Function, *NodeDef, *TypeAlias, *TypeMapping:
		v.definition(n, where)
		return
	}
	Children(n, v.nested)
}

// compound checks an expression that holds statements.
func (v *validator) compound(n Node) {
	switch n := n.(type) {
	case *If:
		v.values(n.Test)
		v.nested(n.Test)
		for _, branch := range [...][]Node{n.Then, n.Else} {
			if len(branch) == 1 {
				v.nested(branch[0])
			} else {
				v.statements(branch, inBlock)
			}
		}
	case *Case:
		v.values(n.Test)
		v.nested(n.Test)
		seen := false
		for _, option := range n.Options {
			v.values(option.Values...)
			for _, value := range option.Values {
				seen = v.oneDefault(n, value, seen)
				v.nested(value)
			}
			v.statements(option.Body, inBlock)
		}
	case *Block:
		v.statements(n.Body, inBlock)
	case *Lambda:
		for _, p := range n.Params[:max(len(n.Params)-1, 0)] {
			if p.Rest {
				v.fail(p.Pos, "Parameter $%s is not last, and has 'captures rest'", p.Name)
			}
		}
		for _, p := range n.Params {
			v.parameter(p)
		}
		v.statements(n.Body, inBlock)
	}
}

// values refuses operands that produce nothing.
func (v *validator) values(operands ...Node) {
	for _, n := range operands {
		switch n.(type) {
		case *Collector, *Class, *Define, *Function, *NodeDef, *TypeAlias, *TypeMapping:
			v.fail(n.At(), "Invalid use of expression. %s does not produce a value", upperLabel(n))
		}
	}
}

// regexp refuses what Ruby would. A pattern that only pullet cannot run is left until it is reached.
func (v *validator) regexp(n *Regexp) {
	_, err := rbregexp.Compile(n.Source, 0)
	if wrong, ok := errors.AsType[*rbregexp.SyntaxError](err); ok && !wrong.Unsupported {
		v.fail(n.Pos, "%v", err)
	}
}

func (v *validator) variable(n *Variable) {
	if n.Name != "" && isDigit(n.Name[0]) {
		if !isMatchVariable(n.Name) {
			v.fail(n.Pos, "Illegal numeric variable name, The given name '%s' must be a decimal value if it starts with a digit 0-9", n.Name)
		}
		return
	}
	scope, last := "a", strings.TrimPrefix(n.Name, "::")
	if i := strings.LastIndex(last, "::"); i >= 0 {
		scope, last = last[:i], last[i+2:]
	}
	if !isQualified(scope, isLower) || !isParameterName(last) {
		v.fail(n.Pos, `Illegal variable name, The given name '%s' does not conform to the naming rule /^((::)?[a-z]\w*)*((::)?[a-z_]\w*)$/`, n.Name)
	}
}

func isMatchVariable(name string) bool {
	return name == "0" || name != "" && name[0] != '0' && strings.Trim(name, "0123456789") == ""
}

func isParameterName(name string) bool {
	return name != "" && (isLower(name[0]) || name[0] == '_') && wordsAnd(name, '_')
}

// isQualified reports whether name is words joined by "::", each starting with a letter of a class.
func isQualified(name string, initial func(byte) bool) bool {
	for segment := range strings.SplitSeq(name, "::") {
		if segment == "" || !initial(segment[0]) || !wordsAnd(segment, '_') {
			return false
		}
	}
	return true
}

// IsClassName reports whether name, in lower case and with no leading "::", can name a class or a defined type.
func IsClassName(name string) bool { return isQualified(name, isLower) }

func (v *validator) hash(n *Hash) {
	var seen map[any]bool
	for _, e := range n.Entries {
		v.values(e.Key, e.Value)
		key := literalKey(e.Key)
		if key == nil || len(n.Entries) == 1 {
			continue
		}
		if seen[key] && len(v.file.Warnings) < 2*maxProblems {
			v.file.Warnings = append(v.file.Warnings, Problem{e.Pos, fmt.Sprintf("The key '%v' is declared more than once", key), true})
		}
		if seen == nil {
			seen = make(map[any]bool, len(n.Entries))
		}
		seen[key] = true
	}
}

// symbol is a key that equals no string.
type symbol string

func literalKey(n Node) any {
	switch n := n.(type) {
	case *String:
		return n.Value
	case *Name:
		return n.Value
	case *Integer:
		return n.Value
	case *Float:
		return n.Value
	case *Boolean:
		return n.Value
	case *Default:
		return symbol("default")
	case *Undef:
		return symbol("")
	case *Regexp:
		return symbol("/" + n.Source + "/")
	case *TypeName:
		return strings.ToLower(n.Name)
	case *Unary:
		return negated(n)
	case *Access:
		// Puppet goes by the keys alone, so to it Optional['a'] and $x['a'] are one key.
		if len(n.Keys) == 1 {
			if _, isList := n.Keys[0].(*Array); isList {
				return nil
			}
		}
		return literalKey(&Array{Items: n.Keys})
	case *Array:
		items := make([]string, len(n.Items))
		for i, item := range n.Items {
			key := literalKey(item)
			if key == nil {
				return nil
			}
			items[i] = fmt.Sprint(key)
			if text, ok := key.(string); ok {
				items[i] = strconv.Quote(text)
			} else if _, ok := key.(float64); ok {
				items[i] = fmt.Sprintf("%#g", key)
			}
		}
		return symbol("[" + strings.Join(items, ", ") + "]")
	}
	return nil
}

// negated gives the key that a negative number is, and nil for any other operator.
func negated(n *Unary) any {
	if n.Op != Minus {
		return nil
	}
	switch number := literalKey(n.X).(type) {
	case int64:
		return -number
	case float64:
		return -number
	}
	return nil
}

func (v *validator) assignment(n *Assignment) {
	if n.Op != Assign {
		v.fail(n.Pos, "The operator '%s' is no longer supported. See http://links.puppet.com/remove-plus-equals", n.Op)
		return
	}
	v.target(n.Target)
	v.values(n.Value)
}

func (v *validator) target(n Node) {
	switch n := n.(type) {
	case *Variable:
		if isMatchVariable(n.Name) {
			v.fail(n.Pos, "Illegal attempt to assign to the numeric match result variable '$%s'. Numeric variables are not assignable", n.Name)
		}
		if strings.Contains(n.Name, "::") {
			v.fail(n.Pos, "Illegal attempt to assign to '%s'. Cannot assign to variables in other namespaces", n.Name)
		}
	case *Array:
		for _, item := range n.Items {
			v.target(item)
		}
	case *Access:
		v.fail(n.Pos, "Illegal attempt to assign via [index/key]. Not an assignable reference")
	default:
		v.fail(n.At(), "Illegal attempt to assign to '%s'. Not an assignable reference", aLabel(n))
	}
}

func (v *validator) unacceptable(n Node, as string, in Node) {
	v.fail(n.At(), "Illegal expression. %s is unacceptable as %s in %s", upperLabel(n), as, aLabel(in))
}

func (v *validator) call(n *Call) {
	switch f := n.Func.(type) {
	case *Name, *TypeName:
	case *Text:
		v.fail(n.Pos, "Ambiguous EPP parameter expression. Probably missing '<%%-' before parameters to remove leading whitespace")
	default:
		if access, ok := f.(*Access); !ok || !is[*TypeName](access.X) {
			v.unacceptable(f, "function name", n)
		}
	}
}

func (v *validator) selector(n *Selector) {
	v.values(n.Test)
	seen := false
	for _, option := range n.Options {
		v.values(option.Key)
		seen = v.oneDefault(n, option.Key, seen)
	}
}

// oneDefault refuses a second default, and reports whether there has been one.
func (v *validator) oneDefault(in, option Node, seen bool) bool {
	if !is[*Default](option) {
		return seen
	}
	if seen {
		v.fail(option.At(), "This %s already has a 'default' entry - this is a duplicate", Label(in))
	}
	return true
}

func (v *validator) resource(n *Resource) {
	if kind, ok := n.Type.(*Name); ok && kind.Value == "class" && n.Form != Regular {
		v.fail(n.Pos, "Classes are not virtualizable")
	}
	for _, body := range n.Bodies {
		unfolded := false
		for _, a := range body.Attributes {
			if a.Name == "*" && unfolded {
				v.fail(a.Pos, "Unfolding of attributes from Hash can only be used once per resource body")
			}
			unfolded = unfolded || a.Name == "*"
		}
		v.attributes(body.Attributes, "a Resource Instance Definition")
	}
}

// attributes checks a body. Where +> is not allowed, container says what holds it.
func (v *validator) attributes(list []Attribute, container string) {
	for _, a := range list {
		if a.Append && container != "" {
			v.fail(a.Pos, "Illegal +> operation on attribute %s. This operator can not be used in %s", a.Name, container)
		}
		v.values(a.Value)
	}
}

func (v *validator) collector(n *Collector) {
	if !is[*TypeName](n.Type) {
		v.unacceptable(n.Type, "type name", n)
	}
	v.query(n.Query)
	v.attributes(n.Attributes, "")
}

func (v *validator) query(n Node) {
	switch n := n.(type) {
	case nil, *Variable, *Name, *Integer, *Float, *String, *Boolean:
		return
	case *Paren:
		v.query(n.X)
		return
	case *Binary:
		switch n.Op {
		case And, Or:
			v.query(n.Left)
			v.query(n.Right)
			return
		case Equal, NotEqual:
			return
		}
	}
	v.fail(n.At(), "Illegal query expression. %s cannot be used in a query", upperLabel(n))
}
