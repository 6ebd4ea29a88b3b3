package hiera

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// rubySpace is what Ruby's strip removes.
const rubySpace = " \t\n\v\f\r\x00"

// key is a name that may have dots in it: app::db.hosts.0.
type key struct {
	text   string
	root   string
	module string        // of the root, or ""
	path   []pcore.Value // after the root: Strings and Integers
}

func parseKey(text string) (key, error) {
	k, ok := splitKey(text)
	if !ok {
		return key{}, fmt.Errorf("Syntax error in key: '%s'", text)
	}
	if len(k.path) > pcore.MaxNesting {
		return key{}, fmt.Errorf("The key '%.40s...' has more than the limit of %d segments", text, pcore.MaxNesting)
	}
	if module, _, qualified := strings.Cut(k.root, "::"); qualified {
		k.module = module
	}
	return k, nil
}

// splitKey cuts text at its dots. A segment in quotes may hold dots, and is never a number.
func splitKey(text string) (key, bool) {
	if !strings.ContainsAny(text, `.'"`) {
		return key{text: text, root: text}, true
	}
	var segments []pcore.Value
	for rest, more := text, true; more; {
		var segment string
		if trimmed := strings.TrimLeft(rest, rubySpace); strings.IndexAny(trimmed, `'"`) == 0 {
			var closed bool
			segment, rest, closed = strings.Cut(trimmed[1:], trimmed[:1])
			if !closed || segment == "" {
				return key{}, false
			}
			rest, more = strings.CutPrefix(strings.TrimLeft(rest, rubySpace), ".")
			if !more && rest != "" {
				return key{}, false
			}
			segments = append(segments, pcore.String(segment))
			continue
		}
		segment, rest, more = strings.Cut(rest, ".")
		if segment == "" || strings.ContainsAny(segment, `'"`) {
			return key{}, false
		}
		segment = strings.Trim(segment, rubySpace)
		if n, err := strconv.ParseInt(segment, 10, 64); err == nil {
			segments = append(segments, pcore.Integer(n))
		} else {
			segments = append(segments, pcore.String(segment))
		}
	}
	root, ok := segments[0].(pcore.String)
	return key{text: text, root: string(root), path: segments[1:]}, ok
}

// dig follows path into v. It returns nil if the path leads nowhere.
func dig(text string, v pcore.Value, path []pcore.Value) (pcore.Value, error) {
	for _, segment := range path {
		index, numeric := segment.(pcore.Integer)
		list, isList := v.(pcore.Array)
		hash, isHash := v.(*pcore.Hash)
		switch {
		case v == pcore.Undef:
			return nil, nil
		case isList && numeric:
			if index < 0 || int(index) >= len(list) {
				return nil, nil
			}
			v = list[index]
		case isHash:
			var ok bool
			v, ok = hash.Get(segment)
			if !ok {
				return nil, nil
			}
		default:
			return nil, fmt.Errorf("Data Provider type mismatch: Got %s when a hash-like object was expected to access value using '%s' from key '%s'",
				v.TypeName(), pcore.ToString(segment), text)
		}
	}
	return v, nil
}

// bury is the reverse of dig: it makes the least value in which path leads to v.
func bury(v pcore.Value, path []pcore.Value) (pcore.Value, error) {
	const longest = 1 << 20
	for i := len(path) - 1; i >= 0; i-- {
		index, numeric := path[i].(pcore.Integer)
		if !numeric {
			v = pcore.HashOf(path[i], v)
			continue
		}
		if index < 0 || index >= longest {
			return nil, fmt.Errorf("the index %d in a key for a data_dig function is not between 0 and %d", index, longest)
		}
		list := make(pcore.Array, index+1)
		for j := range list {
			list[j] = pcore.Undef
		}
		list[index] = v
		v = list
	}
	return v, nil
}
