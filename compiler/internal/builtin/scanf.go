package builtin

import (
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbregexp"
)

const blanks = " \t\n\v\f\r"

// conversion is one directive of a scanf format.
type conversion struct {
	discard bool
	width   int    // 0 for no limit
	verb    string // a letter, "%", or a class of characters in brackets
}

// scanf reads values for as long as the text follows the format.
func scanf(data, format string) (pcore.Array, error) {
	values := pcore.Array{}
	for {
		rest := strings.TrimLeft(format, blanks)
		if rest == "" {
			return values, nil
		}
		c, after, isDirective := scanConversion(rest)
		if spaced := rest != format; !isDirective || c.skipsBlanks(spaced) {
			data = strings.TrimLeft(data, blanks)
		}
		if !isDirective {
			literal := rest[:1+strings.IndexAny(rest[1:]+"%", "%"+blanks)]
			if !strings.HasPrefix(data, literal) {
				return values, nil
			}
			data, format = data[len(literal):], rest[len(literal):]
			continue
		}
		word, err := c.take(data)
		if err != nil || word == "" {
			return values, err
		}
		data, format = data[len(word):], after
		if !c.discard && c.verb != "%" {
			v, err := c.value(word)
			if err != nil {
				return nil, err
			}
			values = append(values, v)
		}
	}
}

func scanConversion(format string) (c conversion, rest string, ok bool) {
	rest, ok = strings.CutPrefix(format, "%")
	if !ok {
		return c, "", false
	}
	rest, c.discard = strings.CutPrefix(rest, "*")
	verb := strings.TrimLeft(rest, "0123456789")
	c.width, _ = strconv.Atoi(rest[:len(rest)-len(verb)])
	size := 0
	switch {
	case strings.HasPrefix(verb, "[[:"):
		size = strings.Index(verb, "]]") + 2
	case strings.HasPrefix(verb, "["):
		size = strings.Index(verb, "]") + 1
	case verb != "" && strings.Contains("diuoxXaAeEfFgGsc%", verb[:1]):
		size = 1
	}
	c.verb = verb[:size]
	return c, verb[size:], size > 0
}

// skipsBlanks reports whether blanks in the text are passed over first. Unlike in C, a space
// in the format does not make them so before a class, unless what that reads is discarded.
func (c conversion) skipsBlanks(afterSpace bool) bool {
	if c.verb[0] == '[' {
		return c.discard
	}
	return c.verb != "c" || afterSpace
}

func (c conversion) pattern() string {
	switch c.verb {
	case "d", "u":
		return `[-+]?\d+`
	case "i":
		if c.width > 0 { // a lone digit then takes no sign, and may be 0
			return `(?:[-+]?(?:0[xX]\h+|0[0-7]+|[1-9]\d+)|\d)`
		}
		return `[-+]?(?:0[xX]\h+|0[0-7]+|[1-9]\d*)`
	case "o":
		return `[-+]?[0-7]+`
	case "x", "X":
		return `[-+]?(?:0[xX])?\h+`
	case "s":
		return `\S+`
	case "c":
		if c.width > 0 {
			return `(?m:.+)`
		}
		return `(?m:.)`
	case "%":
		return "%"
	}
	if c.verb[0] == '[' {
		return c.verb + "+"
	}
	return `[-+]?(?:0[xX](?:\.\h+|\h+(?:\.\h*)?)[pP][-+]?\d+|\d+(?![\d.])|\d*\.\d*(?:[eE][-+]?\d+)?)`
}

// take gives the start of data that fits the conversion, or nothing.
func (c conversion) take(data string) (string, error) {
	left := c.width
	for i := range data {
		left--
		if c.width > 0 && left < 0 {
			data = data[:i]
			break
		}
	}
	re, err := rbregexp.Compile(`\A`+c.pattern(), 0)
	if err != nil {
		return "", err
	}
	m, err := re.Find(data, 0)
	if m == nil {
		return "", err
	}
	return m.Text(), nil
}

func (c conversion) value(word string) (pcore.Value, error) {
	if i := strings.Index("duoxXi", c.verb); i >= 0 {
		integer, _ := pcore.CoreType("Integer")
		radix := [...]pcore.Value{pcore.Integer(10), pcore.Integer(10), pcore.Integer(8), pcore.Integer(16), pcore.Integer(16), pcore.Default}[i]
		if digits := strings.TrimLeft(word, "+-"); radix == pcore.Integer(16) && !strings.ContainsAny(word, "xX") {
			word = strings.TrimSuffix(word, digits) + "0x" + digits
		}
		return pcore.New(integer, []pcore.Value{pcore.String(word), radix}, nil)
	}
	if c.verb == "s" || c.verb == "c" || c.verb[0] == '[' {
		return pcore.String(word), nil
	}
	f, _ := strconv.ParseFloat(word, 64) // a lone point reads as zero
	return pcore.Float(f), nil
}
