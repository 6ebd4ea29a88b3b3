package builtin

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

var navigationFuncs = []Func{
	{Name: "dig", Params: "Optional[Collection] $data, Any *$arg", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		return dig(args[0], args[1:])
	}},
	{
		Name:   "get",
		Params: "Any $value, String $dotted_string, Any $default_value?, Callable[1, 1] &block?",
		Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			return get(c, args[0], text(args[1]), optional(args, 2))
		},
	},
	{Name: "getvar", Params: "String $get_string, Any $default_value?, Callable[1, 1] &block?", Run: getvar},
}

// digError is a failure that get() hands to its lambda as an Error.
type digError struct {
	message, code string
	details       *pcore.Hash
}

func (e *digError) Error() string { return e.message }

func newDigError(format, code, detail string, walked pcore.Array, culprit pcore.Value) error {
	t := pcore.Infer(culprit)
	details := pcore.HashOf(pcore.String("walked_path"), walked, pcore.String(detail), t)
	return &digError{fmt.Sprintf(format, pcore.RubyInspect(walked), t), code, details}
}

// dig reads one key at a time, so that $facts resolves only the fact that is asked for.
func dig(v pcore.Value, keys pcore.Array) (pcore.Value, error) {
	for i, key := range keys {
		if v == pcore.Undef || key == pcore.Undef {
			return pcore.Undef, nil
		}
		switch data := v.(type) {
		case *pcore.Hash:
			v, _ = data.Get(key)
		case pcore.Array:
			at, ok := key.(pcore.Integer)
			if !ok {
				return nil, newDigError("The given data requires an Integer index at %s, got '%s'",
					"EXPECTED_INTEGER_INDEX", "index_type", keys[:i+1], key)
			}
			if at < 0 {
				at += pcore.Integer(len(data))
			}
			v = pcore.Undef
			if 0 <= at && int(at) < len(data) {
				v = data[at]
			}
		default:
			return nil, newDigError("The given data does not contain a Collection at %s, got '%s'",
				"EXPECTED_COLLECTION", "value_type", keys[:i], v)
		}
	}
	return v, nil
}

func get(c *call.Call, v pcore.Value, path string, fallback pcore.Value) (pcore.Value, error) {
	if v == pcore.Undef {
		return fallback, nil
	}
	if path == "" {
		return v, nil
	}
	keys, ok := splitPath(path)
	if !ok {
		return nil, errors.New("Syntax error in dotted-navigation string")
	}
	if !is[*pcore.Hash](v) && !is[pcore.Array](v) {
		return nil, fmt.Errorf("'dig' parameter 'data' expects a value of type Undef or Collection, got %s", pcore.Name(pcore.Infer(v)))
	}
	v, err := dig(v, keys)
	if failure, ok := errors.AsType[*digError](err); ok && c.Block != nil {
		return c.Block.Yield(pcore.NewError(failure.message, "SLICE_ERROR", failure.details, failure.code))
	}
	if v == pcore.Undef {
		return fallback, nil
	}
	return v, err
}

// splitPath reads keys between dots. A number is an Integer unless it is in quotes.
func splitPath(path string) (keys pcore.Array, ok bool) {
	for more := true; more; {
		var word string
		if rest := strings.TrimSpace(path); rest != "" && (rest[0] == '"' || rest[0] == '\'') {
			word, rest, ok = strings.Cut(rest[1:], rest[:1])
			if !ok || word == "" {
				return nil, false
			}
			keys = append(keys, pcore.String(word))
			word, path, more = strings.Cut(rest, ".")
			if strings.TrimSpace(word) != "" {
				return nil, false
			}
			continue
		}
		word, path, more = strings.Cut(path, ".")
		if word == "" || strings.ContainsAny(word, `"'`) {
			return nil, false
		}
		word = strings.TrimSpace(word)
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			keys = append(keys, pcore.Integer(n))
		} else {
			keys = append(keys, pcore.String(word))
		}
	}
	return keys, true
}

func getvar(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	name, path, _ := strings.Cut(text(args[0]), ".")
	if !isVariableName(name) {
		return nil, errors.New("'getvar' The given string does not start with a valid variable name")
	}
	v, ok := c.Scope.Var(name)
	if !ok {
		return optional(args, 1), nil
	}
	return get(c, v, path, optional(args, 1))
}

func isVariableName(name string) bool {
	const lower = "abcdefghijklmnopqrstuvwxyz"
	words := strings.Split(strings.TrimPrefix(name, "::"), "::")
	for i, word := range words {
		if word == "" || strings.Trim(strings.ToLower(word), lower+"0123456789_") != "" ||
			!strings.Contains(lower, word[:1]) && (word[0] != '_' || i < len(words)-1) {
			return false
		}
	}
	return true
}
