package ruby

import "example.com/pullet/internal/ruby/parse"

// The commonest calls are done here without a dispatch, where the result is beyond doubt.
// Each name must be among shortcutNames, so that an override turns its shortcut off.

// quickUnary does a call with no arguments.
func (in *Interp) quickUnary(self Value, name string) (Value, bool) {
	if in.patched {
		return nil, false
	}
	switch v := self.(type) {
	case nil, Bool:
		switch name {
		case "!":
			return Bool(!Truthy(v)), true
		case "nil?":
			return Bool(v == nil), true
		}
	case *String:
		return v, name == "to_s" && v.class == nil
	case *Array:
		if v.class != nil {
			break
		}
		switch name {
		case "size", "length":
			return Int(len(v.Items)), true
		case "empty?":
			return Bool(len(v.Items) == 0), true
		}
	}
	return nil, false
}

// quickStore does h[key] = v.
func (in *Interp) quickStore(h *Hash, key, v Value) bool {
	if in.patched || h.class != nil || h.frozen {
		return false
	}
	const entrySize = 64
	in.Grow(entrySize)
	h.Set(key, v)
	return true
}

// quickAppend adds a literal to a String, which is most of what a template does.
func (in *Interp) quickAppend(self Value, n *parse.Call) bool {
	text, isLiteral := n.Args[0].(*parse.Str)
	if !isLiteral || n.Name != "<<" || in.patched {
		return false
	}
	s, ok := self.(*String)
	if !ok || s.class != nil || s.frozen || s.Encoding != "" {
		return false
	}
	in.appendText(s, text.Text)
	return true
}

// quickOperator does a call with one argument.
func (in *Interp) quickOperator(left Value, op string, right Value) (Value, bool) {
	if in.patched || len(op) > 2 {
		return nil, false
	}
	switch a := left.(type) {
	case Int:
		if b, ok := right.(Int); ok {
			return integerOperator(a, op, b)
		}
	case nil, Bool, Symbol:
		return equality(op, left == right)
	case *String:
		b, ok := right.(*String)
		if !ok || a.class != nil || a.Encoding != b.Encoding {
			break
		}
		if op == "<<" && !a.frozen {
			in.appendText(a, b.Text())
			return a, true
		}
		return equality(op, a.Text() == b.Text())
	case *Hash:
		if op == "[]" && a.class == nil {
			v, ok := a.Get(right)
			return v, ok || a.Default == nil && a.DefaultProc == nil
		}
	case *Array:
		if i, ok := right.(Int); ok && op == "[]" && a.class == nil && i >= 0 && int(i) < len(a.Items) {
			return a.Items[i], true
		}
	}
	return nil, false
}

func equality(op string, same bool) (Value, bool) {
	return Bool(same == (op == "==")), op == "==" || op == "!="
}

// integerOperator declines where the result might overflow or be rounded downwards.
func integerOperator(a Int, op string, b Int) (Value, bool) {
	switch op {
	case "+":
		return a + b, (a+b > a) == (b > 0)
	case "-":
		return a - b, (a-b < a) == (b > 0)
	case "*":
		return a * b, a == Int(int32(a)) && b == Int(int32(b))
	case "%":
		if a >= 0 && b > 0 {
			return a % b, true
		}
	case "<":
		return Bool(a < b), true
	case "<=":
		return Bool(a <= b), true
	case ">":
		return Bool(a > b), true
	case ">=":
		return Bool(a >= b), true
	}
	return equality(op, a == b)
}
