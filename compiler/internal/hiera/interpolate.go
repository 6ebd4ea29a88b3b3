package hiera

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
)

// maxExpansion bounds the bytes that the interpolations of one lookup may produce.
// Values that each repeat the next one twice would otherwise never finish.
const maxExpansion = 64 << 20

// What each interpolation, and each value that one yields, counts beyond its text.
const (
	interpolationCost = 512
	valueCost         = 64
)

// interpolator replaces %{...} in data or in hiera.yaml.
type interpolator struct {
	search
	at      diag.Pos
	config  bool       // in hiera.yaml, which allows variables only
	lenient bool       // in a path, where an unset variable is never an error
	watch   *[]watched // collects the variables read
	local   string     // the variable of mapped_paths
	element pcore.Value
}

// watched is a variable that a hierarchy was resolved with.
type watched struct {
	key   key
	value pcore.Value
}

func hasInterpolation(v pcore.Value) bool {
	switch v := v.(type) {
	case pcore.String:
		return strings.Contains(string(v), "%{")
	case pcore.Array:
		return slices.ContainsFunc(v, hasInterpolation)
	case *pcore.Hash:
		return slices.ContainsFunc(v.Entries(), func(e pcore.Entry) bool { return hasInterpolation(e.Key) || hasInterpolation(e.Value) })
	}
	return false
}

// node interpolates data whose parts have known positions.
func (in interpolator) node(n hit) (pcore.Value, error) {
	if n.At.Known() {
		in.at = n.At
	}
	part := func(i int, v pcore.Value) (pcore.Value, error) {
		if i < len(n.Children) {
			return in.node(hit{Value: v, At: n.Children[i].At, Children: n.Children[i].Children})
		}
		return in.value(v)
	}
	var err error
	switch v := n.Value.(type) {
	case pcore.String:
		return in.string(string(v))
	case pcore.Array:
		out := make(pcore.Array, len(v))
		for i, item := range v {
			if out[i], err = part(i, item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case *pcore.Hash:
		out := pcore.NewHash(v.Len())
		for i, e := range v.Entries() {
			if e.Key, err = part(i, e.Key); err != nil {
				return nil, err
			}
			if e.Value, err = part(i, e.Value); err != nil {
				return nil, err
			}
			out.Set(e.Key, e.Value)
		}
		return out, nil
	}
	return n.Value, nil
}

func (in interpolator) value(v pcore.Value) (pcore.Value, error) { return in.node(hit{Value: v}) }

func (in interpolator) text(subject string) (string, error) {
	v, err := in.string(subject)
	if err != nil {
		return "", err
	}
	return pcore.RubyString(v), nil
}

func (in interpolator) string(subject string) (pcore.Value, error) {
	if !strings.Contains(subject, "%{") {
		return pcore.String(subject), nil
	}
	if in.explainer != nil && !in.config {
		defer in.explainer.interpolation(subject)()
	}
	var out strings.Builder
	for rest := subject; ; {
		before, after, opened := strings.Cut(rest, "%{")
		inside, after, closed := strings.Cut(after, "}")
		if !opened || !closed {
			out.WriteString(rest)
			return pcore.String(out.String()), nil
		}
		out.WriteString(before)
		rest = after
		method, argument := parseExpression(inside)
		switch {
		case method == "" && argument == "":
			continue
		case method != "" && in.config:
			return nil, inData(in.at, "Interpolation using method syntax is not allowed in this context")
		case method == "alias" && len(inside)+len("%{}") != len(subject):
			return nil, inData(in.at, "'alias' interpolation is only permitted if the expression is equal to the entire string")
		}
		v, err := in.expression(method, argument)
		if err != nil || method == "alias" {
			return v, err
		}
		out.WriteString(pcore.RubyString(v))
	}
}

// parseExpression splits method('argument'). Anything else is a variable, and has no method.
func parseExpression(inside string) (method, argument string) {
	inside = strings.Trim(inside, rubySpace)
	switch inside {
	case "::", `""`, "''", `"::"`, "'::'":
		return "", ""
	}
	method, quoted, _ := strings.Cut(inside, "(")
	quoted, closed := strings.CutSuffix(quoted, ")")
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	if !closed || method == "" || strings.Trim(method, word) != "" || len(quoted) < 3 ||
		quoted[0] != '"' && quoted[0] != '\'' || strings.IndexByte(quoted[1:], quoted[0]) != len(quoted)-2 {
		return "", inside
	}
	return method, quoted[1 : len(quoted)-1]
}

func (in interpolator) expression(method, argument string) (v pcore.Value, err error) {
	guard := argument
	switch method {
	case "", "scope":
		guard = "scope:" + argument
		v, err = in.variable(argument)
	case "lookup", "hiera", "alias":
		var found hit
		found, err = in.answer(request{names: []string{argument}, fallback: pcore.String("")})
		v = found.Value
	case "literal":
		v = pcore.String(argument)
	default:
		return nil, inData(in.at, "Unknown interpolation method '%s'", method)
	}
	if err != nil {
		if _, described := errors.AsType[*diag.Error](err); !described {
			err = inData(in.at, "%w", err)
		}
		return nil, err
	}
	in.expanded += weight(v)
	if in.expanded > maxExpansion {
		return nil, inData(in.at, "interpolation expands past the limit of %d MiB", maxExpansion>>20)
	}
	if method == "alias" || !hasInterpolation(v) {
		return v, nil
	}
	// What was put in is read again, so a literal's %{ does not survive a second lookup.
	if err := in.enter(guard); err != nil {
		return nil, inData(in.at, "%w", err)
	}
	defer in.leave()
	return in.value(v)
}

func weight(v pcore.Value) int {
	sum := interpolationCost
	pcore.Holds(v, func(part pcore.Value) bool {
		text, _ := part.(pcore.String)
		sum += valueCost + len(text)
		return sum > maxExpansion
	})
	return sum
}

// variable reads a variable, and digs into it if the name has dots. What is absent gives Undef.
func (in interpolator) variable(name string) (pcore.Value, error) {
	k, ok := splitKey(name)
	if !ok {
		return nil, inData(in.at, "Syntax error in string: %%{%s}", name)
	}
	in.World.Near = in.at
	local := in.local != "" && k.root == in.local
	v, set := in.overrides.Field(k.root)
	if local {
		v, set = in.element, true
	}
	if !set {
		v, set = in.scope.Var(k.root)
	}
	if !set {
		v, set = in.defaults.Field(k.root)
		if !set {
			if err := in.unset(k.root); err != nil {
				return nil, err
			}
		}
	}
	v, err := dig(name, v, k.path)
	if err != nil {
		return nil, inData(in.at, "%w", err)
	}
	if v == nil {
		v = pcore.Undef
	}
	if in.watch != nil && !local && !fixed(k.root, v) {
		*in.watch = append(*in.watch, watched{k, v})
	}
	if !in.config {
		in.explainer.found(name, hit{Value: v})
	}
	return v, nil
}

// fixed reports whether a variable has the same value in every scope from now on.
func fixed(name string, v pcore.Value) bool {
	return name == "facts" || name == "trusted" || v != pcore.Undef && strings.HasPrefix(name, "::")
}

// unset treats a variable that has no value as the strict setting asks.
func (in interpolator) unset(name string) error {
	bare := strings.TrimPrefix(name, "::")
	switch {
	case in.strict() == "off", strings.Trim(name, "0123456789") == "",
		slices.Contains([]string{"module_name", "caller_module_name", "facts", "trusted", "server_facts"}, bare):
		return nil
	}
	code, hint := "unknown-variable", ""
	if modern := facts.Modern(bare); modern != "" {
		code, hint = "legacy-fact", fmt.Sprintf("It is a legacy fact: write %%{facts.%s}, or set include_legacy_facts.", modern)
	}
	switch {
	case in.strict() != "error":
		in.warn(code, in.at, "%s", strings.TrimSuffix("Undefined variable '"+name+"'; "+hint, "; "))
	case in.lenient:
		in.warn(code, in.at, "%s", strings.TrimSuffix("Interpolation failed with '"+name+"', but compilation continuing; "+hint, "; "))
	default:
		err := inData(in.at, "Undefined variable '%s'", name)
		if cut := strings.LastIndex(bare, "::"); cut > 0 {
			err = inData(in.at, "Undefined variable '%s'; class %s has not been evaluated, or does not set it", name, bare[:cut])
		}
		err.Hint = hint
		return err
	}
	return nil
}
