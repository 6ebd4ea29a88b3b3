package psych

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/pcore"
)

// maxJSONDepth is the nesting at which Ruby's parser gives up.
const maxJSONDepth = 100

// LoadJSON reads JSON as Ruby does: comments are allowed, key order is kept and the
// last of a repeated key wins. Errors are *diag.Error.
func LoadJSON(src *diag.Source) (Node, error) {
	src, err := decode(src)
	if err != nil {
		return Node{}, err
	}
	r := jsonReader{src: src, text: src.Text, line: 1}
	n, err := r.value(1)
	if r.skip(); err == nil && r.at < len(r.text) {
		err = r.unexpected("the end of the text")
	}
	return n, err
}

type jsonReader struct {
	src  *diag.Source
	text string
	at   int
	line int32
}

// unexpected does not quote the text, which may hold secrets: the position is enough.
func (r *jsonReader) unexpected(want string) error {
	if r.at >= len(r.text) {
		return diag.Errorf(position(r.src, len(r.text)), "unexpected token at the end of input, expected %s", want)
	}
	c, _ := utf8.DecodeRuneInString(r.text[r.at:])
	return diag.Errorf(position(r.src, r.at), "unexpected token at %q, expected %s", c, want)
}

// skip passes over spaces and comments.
func (r *jsonReader) skip() {
	for r.at < len(r.text) {
		rest, size := r.text[r.at:], 1
		switch {
		case rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r':
		case strings.HasPrefix(rest, "//"):
			if size = strings.IndexByte(rest, '\n'); size < 0 {
				return
			}
		case strings.HasPrefix(rest, "/*"):
			if size = strings.Index(rest[2:], "*/") + 4; size < 4 {
				return
			}
		default:
			return
		}
		r.line += int32(strings.Count(rest[:size], "\n"))
		r.at += size
	}
}

func (r *jsonReader) take(token string) bool {
	r.skip()
	found := strings.HasPrefix(r.text[r.at:], token)
	if found {
		r.at += len(token)
	}
	return found
}

func (r *jsonReader) value(depth int) (Node, error) {
	r.skip()
	n := Node{At: diag.Pos{Src: r.src, Line: r.line}}
	var err error
	switch {
	case r.take(`"`):
		n.Value, err = r.string()
	case r.take("{"):
		return r.object(n.At, depth)
	case r.take("["):
		return r.array(n.At, depth)
	case r.take("true"):
		n.Value = pcore.Boolean(true)
	case r.take("false"):
		n.Value = pcore.Boolean(false)
	case r.take("null"):
		n.Value = pcore.Undef
	default:
		n.Value, err = r.number()
	}
	return n, err
}

// items reads what stands between an opening bracket and end.
func (r *jsonReader) items(at diag.Pos, depth int, end string, item func() error) error {
	if depth > maxJSONDepth {
		return diag.Errorf(at, "nesting of %d is too deep", depth)
	}
	if r.take(end) {
		return nil
	}
	for {
		if err := item(); err != nil {
			return err
		}
		if r.take(end) {
			return nil
		}
		if !r.take(",") {
			return r.unexpected("',' or '" + end + "'")
		}
	}
}

func (r *jsonReader) array(at diag.Pos, depth int) (Node, error) {
	values, nodes := pcore.Array{}, []Node(nil)
	err := r.items(at, depth, "]", func() error {
		n, err := r.value(depth + 1)
		values, nodes = append(values, n.Value), append(nodes, n)
		return err
	})
	return Node{Value: values, At: at, Children: nodes}, err
}

func (r *jsonReader) object(at diag.Pos, depth int) (Node, error) {
	m := newMapping(0)
	err := r.items(at, depth, "}", func() error {
		if !r.take(`"`) {
			return r.unexpected("a key in double quotes")
		}
		line := r.line
		key, err := r.string()
		if err != nil {
			return err
		}
		if !r.take(":") {
			return r.unexpected("':'")
		}
		n, err := r.value(depth + 1)
		n.At.Line = line
		m.set(key, n)
		return err
	})
	return m.node(at), err
}

func (r *jsonReader) number() (pcore.Value, error) {
	start := r.at
	one := func(set string) bool {
		found := r.at < len(r.text) && strings.IndexByte(set, r.text[r.at]) >= 0
		if found {
			r.at++
		}
		return found
	}
	digits := func() bool {
		from := r.at
		for one("0123456789") {
		}
		return r.at > from
	}
	one("-")
	if !one("0") && !digits() {
		return nil, r.unexpected("a value")
	}
	whole := r.at
	if one(".") && !digits() {
		return nil, r.unexpected("a digit")
	}
	if one("eE") {
		if one("+-"); !digits() {
			return nil, r.unexpected("a digit")
		}
	}
	if r.at > whole {
		f, _ := strconv.ParseFloat(r.text[start:r.at], 64) // out of range gives an infinity, as in Ruby
		return pcore.Float(f), nil
	}
	v, err := integer(r.text[start:r.at], 10)
	if err != nil {
		return nil, diag.Locate(err, position(r.src, start))
	}
	return v, nil
}

// string reads up to and including the closing quote.
func (r *jsonReader) string() (pcore.String, error) {
	var out []byte
	for start := r.at; r.at < len(r.text) && r.text[r.at] >= ' '; {
		c := r.text[r.at]
		r.at++
		if c == '"' {
			if out == nil {
				return pcore.String(r.text[start : r.at-1]), nil
			}
			return pcore.String(append(out, r.text[start:r.at-1]...)), nil
		}
		if c != '\\' || r.at == len(r.text) || r.text[r.at] < ' ' {
			continue
		}
		out = append(out, r.text[start:r.at-1]...)
		escape := r.text[r.at]
		r.at++
		if i := strings.IndexByte("bfnrt", escape); i >= 0 {
			out = append(out, "\b\f\n\r\t"[i])
		} else if escape != 'u' {
			out = append(out, escape)
		} else if c, ok := r.codePoint(); ok {
			out = utf8.AppendRune(out, c)
		} else {
			return "", r.unexpected("four hexadecimal digits")
		}
		start = r.at
	}
	return "", r.unexpected("a closing quote")
}

// codePoint reads what follows \u, and the second half of a surrogate pair.
func (r *jsonReader) codePoint() (rune, bool) {
	unit := func(at int) (rune, bool) {
		if at+4 > len(r.text) {
			return 0, false
		}
		n, err := strconv.ParseUint(r.text[at:at+4], 16, 16)
		return rune(n), err == nil
	}
	c, ok := unit(r.at)
	if !ok {
		return 0, false
	}
	r.at += 4
	if low, ok := unit(r.at + 2); ok && utf16.IsSurrogate(c) && strings.HasPrefix(r.text[r.at:], `\u`) {
		r.at += 6
		return utf16.DecodeRune(c, low), true
	}
	return c, true
}
