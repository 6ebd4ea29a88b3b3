package pcore

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxDepth is how deeply the JSON and the type expressions that this package reads may nest.
const MaxDepth = 512

// JSONError says what is wrong with a JSON text, and where.
type JSONError struct {
	Reason string
	Line   int
}

func (e *JSONError) Error() string { return fmt.Sprintf("%s at line %d", e.Reason, e.Line) }

// ParseJSON reads JSON as Ruby does, comments included, keeping the order of keys.
// A whole number too large for an Integer becomes a Float. Errors are *JSONError.
func ParseJSON(data []byte) (Value, error) { return ParseJSONLines(data, nil) }

// ParseJSONLines is ParseJSON that tells note the line of each key of the outermost object.
func ParseJSONLines(data []byte, note func(key string, line int)) (Value, error) {
	r := jsonReader{text: strings.TrimPrefix(string(data), "\ufeff"), note: note}
	v, err := r.value(0)
	if err != nil {
		return nil, err
	}
	r.space()
	if r.at < len(r.text) {
		return nil, r.unexpected()
	}
	return v, nil
}

type jsonReader struct {
	text string
	at   int
	note func(key string, line int)

	counted, breaks int // how many line breaks text[:counted] holds
}

func (r *jsonReader) line() int {
	r.breaks += strings.Count(r.text[r.counted:r.at], "\n")
	r.counted = r.at
	return r.breaks + 1
}

func (r *jsonReader) fail(reason string) error { return &JSONError{reason, r.line()} }

// unexpected quotes a single character, since the rest may be a secret.
func (r *jsonReader) unexpected() error {
	if r.at >= len(r.text) {
		return r.fail("unexpected end of input")
	}
	c, _ := utf8.DecodeRuneInString(r.text[r.at:])
	return r.fail("unexpected token " + strconv.QuoteRune(c))
}

func (r *jsonReader) space() {
	for r.at < len(r.text) {
		var closer string
		switch rest := r.text[r.at:]; {
		case rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r':
			r.at++
			continue
		case strings.HasPrefix(rest, "//"):
			closer = "\n"
		case strings.HasPrefix(rest, "/*"):
			closer = "*/"
		default:
			return
		}
		end := strings.Index(r.text[r.at+2:], closer)
		if end < 0 {
			return
		}
		r.at += 2 + end + len(closer)
	}
}

func (r *jsonReader) take(token string) bool {
	if !strings.HasPrefix(r.text[r.at:], token) {
		return false
	}
	r.at += len(token)
	return true
}

func (r *jsonReader) next(token string) bool {
	r.space()
	return r.take(token)
}

func (r *jsonReader) value(depth int) (Value, error) {
	if depth > MaxDepth {
		return nil, r.fail(fmt.Sprintf("nesting of more than %d is too deep", MaxDepth))
	}
	switch r.space(); {
	case r.take(`"`):
		s, err := r.string()
		return String(s), err
	case r.take("{"):
		return r.object(depth)
	case r.take("["):
		return r.array(depth)
	case r.take("true"):
		return Boolean(true), nil
	case r.take("false"):
		return Boolean(false), nil
	case r.take("null"):
		return Undef, nil
	}
	return r.number()
}

func (r *jsonReader) array(depth int) (Value, error) {
	array := Array{}
	for !r.next("]") {
		if len(array) > 0 && !r.take(",") {
			return nil, r.unexpected()
		}
		v, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		array = append(array, v)
	}
	return array, nil
}

func (r *jsonReader) object(depth int) (Value, error) {
	hash := &Hash{}
	for !r.next("}") {
		if hash.Len() > 0 && !r.take(",") || !r.next(`"`) {
			return nil, r.unexpected()
		}
		key, err := r.string()
		if err != nil {
			return nil, err
		}
		if depth == 0 && r.note != nil {
			r.note(key, r.line())
		}
		if !r.next(":") {
			return nil, r.unexpected()
		}
		v, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		hash.Set(String(key), v)
	}
	return hash, nil
}

func (r *jsonReader) digits() bool {
	start := r.at
	for r.at < len(r.text) && isDigit(r.text[r.at]) {
		r.at++
	}
	return r.at > start
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (r *jsonReader) number() (Value, error) {
	start := r.at
	r.take("-")
	if !r.take("0") && !r.digits() {
		return nil, r.unexpected()
	}
	whole := r.at
	if r.take(".") && !r.digits() {
		return nil, r.unexpected()
	}
	if r.take("e") || r.take("E") {
		if !r.take("+") {
			r.take("-")
		}
		if !r.digits() {
			return nil, r.unexpected()
		}
	}
	if r.at == whole {
		if n, err := strconv.ParseInt(r.text[start:r.at], 10, 64); err == nil {
			return Integer(n), nil
		}
	}
	f, err := strconv.ParseFloat(r.text[start:r.at], 64)
	if err != nil {
		return nil, r.fail("number out of range")
	}
	return Float(f), nil
}

func (r *jsonReader) string() (string, error) {
	var b []byte
	for start := r.at; r.at < len(r.text) && r.text[r.at] >= ' '; {
		switch r.text[r.at] {
		case '"':
			rest := r.text[start:r.at]
			r.at++
			if b == nil {
				return rest, nil
			}
			return string(append(b, rest...)), nil
		case '\\':
			b = append(b, r.text[start:r.at]...)
			r.at++
			c, ok := r.escape()
			if !ok {
				return "", r.unexpected()
			}
			b, start = utf8.AppendRune(b, c), r.at
		default:
			r.at++
		}
	}
	return "", r.unexpected()
}

func (r *jsonReader) escape() (rune, bool) {
	if r.take("u") {
		c, ok := r.hex()
		if ok && utf16.IsSurrogate(c) && r.take(`\u`) {
			low, ok := r.hex()
			return utf16.DecodeRune(c, low), ok
		}
		return c, ok
	}
	c, size := utf8.DecodeRuneInString(r.text[r.at:])
	r.at += size
	if i := strings.IndexRune("bfnrt", c); i >= 0 {
		return rune("\b\f\n\r\t"[i]), true
	}
	return c, size > 0
}

func (r *jsonReader) hex() (rune, bool) {
	if r.at+4 > len(r.text) {
		return 0, false
	}
	n, err := strconv.ParseUint(r.text[r.at:r.at+4], 16, 16)
	if err == nil {
		r.at += 4
	}
	return rune(n), err == nil
}
