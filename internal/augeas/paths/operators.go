package paths

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas/regular"
	"example.com/pullet/internal/augeas/tree"
)

type kind uint8

const (
	nodesKind kind = iota
	boolKind
	numberKind
	textKind
	regexpKind
)

// Value is the result of an expression: nodes, a boolean, a number, text or a regular expression.
type Value struct {
	kind   kind
	nodes  []*tree.Node
	number int64 // 0 or 1 for a boolean
	text   string
	regexp *regular.Expr
}

// Nodes makes a Value of nodes.
func Nodes(nodes ...*tree.Node) Value { return Value{nodes: nodes} }

func boolean(truth bool) Value {
	if truth {
		return Value{kind: boolKind, number: 1}
	}
	return Value{kind: boolKind}
}

func number(n int) Value { return Value{kind: numberKind, number: int64(n)} }

func (v Value) truth() bool { return len(v.nodes) > 0 || v.number != 0 || v.text != "" }

// texts gives the value of each node, or the one text.
func (v Value) texts() []string {
	if v.kind == textKind {
		return []string{v.text}
	}
	texts := make([]string, len(v.nodes))
	for i, n := range v.nodes {
		texts[i] = n.Text()
	}
	return texts
}

// Functions names the functions of the language.
func Functions() []string {
	return []string{"count", "glob", "int", "label", "last", "modified", "not", "position", "regexp"}
}

// resultKind gives the kind that an operator or function makes of its operands, if it takes them.
func resultKind(operator string, operands []*expr) (kind, bool) {
	// The operands are spelt with a letter each: nodes, boolean, integer, text, regular expression.
	var given []byte
	for _, operand := range operands {
		given = append(given, "nbitr"[operand.kind])
	}
	takes := func(signatures ...string) bool { return slices.Contains(signatures, string(given)) }
	switch operator {
	case "last", "position":
		return numberKind, takes("")
	case "label":
		return textKind, takes("")
	case "modified":
		return boolKind, takes("")
	case "count":
		return numberKind, takes("n")
	case "int":
		return numberKind, takes("n", "t", "b")
	case "not":
		return boolKind, takes("b")
	case "glob":
		return regexpKind, takes("n", "t")
	case "regexp":
		return regexpKind, takes("n", "t", "nt", "tt")
	case "=", "!=":
		return boolKind, takes("nn", "nt", "tn", "tt", "ii")
	case "<", "<=", ">", ">=":
		return boolKind, takes("ii", "tt")
	case "=~", "!~":
		return boolKind, takes("nr", "tr")
	case "+":
		return operands[0].kind, takes("ii", "tt", "rr")
	case "-", "*":
		return numberKind, takes("ii")
	case "|":
		return nodesKind, takes("nn")
	}
	if operator == "else" && takes("nn") {
		return nodesKind, true
	}
	return boolKind, !slices.Contains(given, 'r') // and, or, else
}

func (env *Env) operate(e *expr, left, right Value) Value {
	switch e.operator {
	case "and":
		return boolean(left.truth() && right.truth())
	case "or":
		return boolean(left.truth() || right.truth())
	case "|":
		return Nodes(distinct(slices.Concat(left.nodes, right.nodes))...)
	case "+":
		sum := Value{kind: e.kind, number: left.number + right.number, text: left.text + right.text}
		if e.kind == regexpKind {
			sum.regexp = left.regexp.Then(right.regexp)
		}
		return sum
	case "-":
		return Value{kind: numberKind, number: left.number - right.number}
	case "*":
		return Value{kind: numberKind, number: left.number * right.number}
	case "=~", "!~":
		matches := slices.ContainsFunc(left.nodes, func(n *tree.Node) bool { return right.regexp.Matches(n.Text()) })
		matches = matches || left.kind == textKind && right.regexp.Matches(left.text)
		return boolean(matches == (e.operator == "=~"))
	}
	if left.kind == numberKind {
		return boolean(Satisfies(e.operator, cmp.Compare(left.number, right.number)))
	}
	others := right.texts()
	for _, a := range left.texts() {
		for _, b := range others {
			if Satisfies(e.operator, strings.Compare(a, b)) {
				return boolean(true)
			}
		}
	}
	return boolean(false)
}

// Satisfies reports whether the result of a Compare function meets a comparison, such as "<=".
func Satisfies(comparison string, order int) bool {
	switch comparison {
	case "=", "==":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}

func (env *Env) call(name string, arguments []Value, at focus) (Value, error) {
	switch name {
	case "last":
		return number(at.size), nil
	case "position":
		return number(at.position), nil
	case "label":
		return Value{kind: textKind, text: at.node.Label}, nil
	case "modified":
		return boolean(at.node.Dirty), nil
	case "count":
		return number(len(arguments[0].nodes)), nil
	case "not":
		return boolean(!arguments[0].truth()), nil
	case "int":
		return toInteger(arguments[0])
	}
	return env.compile(name == "glob", arguments)
}

func toInteger(v Value) (Value, error) {
	if v.kind == boolKind {
		return number(int(v.number)), nil
	}
	texts := v.texts()
	if len(texts) != 1 {
		return Value{}, fmt.Errorf("int() needs one node, and got %d: %w", len(texts), ErrManyMatches)
	}
	n, err := strconv.ParseInt(cmp.Or(strings.TrimLeft(texts[0], spaces), "0"), 10, 64)
	if err != nil {
		return Value{}, fmt.Errorf("int() cannot read %q", texts[0])
	}
	return Value{kind: numberKind, number: n}, nil
}

// compile is regexp() and glob(). Of nodes, it makes the union of their values.
func (env *Env) compile(isGlob bool, arguments []Value) (Value, error) {
	ignoreCase := len(arguments) == 2
	if ignoreCase && arguments[1].text != "i" {
		return Value{}, fmt.Errorf("regexp() knows the flag i, not %q", arguments[1].text)
	}
	if env.pool == nil {
		env.pool = regular.NewPool()
	}
	var options []*regular.Expr
	for _, pattern := range arguments[0].texts() {
		if isGlob {
			pattern = globPattern(pattern)
		}
		option, err := env.pool.Parse(pattern, ignoreCase)
		if err != nil {
			return Value{}, err
		}
		options = append(options, option)
	}
	return Value{kind: regexpKind, regexp: env.pool.Union(options...)}, nil
}

// globPattern turns a glob into a regular expression. Brackets mean the same in both.
func globPattern(glob string) string {
	var pattern strings.Builder
	for i := 0; i < len(glob); i++ {
		b := glob[i]
		switch {
		case b == '*':
			pattern.WriteString("[^/]*")
		case b == '?':
			pattern.WriteString("[^/]")
		case b == '\\' && i+1 < len(glob):
			pattern.WriteString(glob[i : i+2])
			i++
		case strings.IndexByte(".|{}()+^$", b) >= 0:
			pattern.Write([]byte{'\\', b})
		default:
			pattern.WriteByte(b)
		}
	}
	return pattern.String()
}
