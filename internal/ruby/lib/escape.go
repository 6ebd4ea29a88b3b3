package lib

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var (
	cgiClass   = class("CGI", ruby.ObjectClass)
	erbUtil    = module("ERB::Util")
	shellwords = module("Shellwords")
)

func init() {
	cgiClass.Define(defineCGI)
	ruby.ERBClass.Define(func(t *table) { t.Nest(erbUtil) })
	erbUtil.Define(func(t *table) {
		t.Function("html_escape h", 1, 1, func(c *call) value { return str(escapeHTML(c.ToS(c.Args[0]))) })
		t.Function("url_encode u", 1, 1, func(c *call) value { return str(percentEncode(c.ToS(c.Args[0]), "-._~", false)) })
	})
	shellwords.Define(defineShellwords)
	ruby.StringClass.Define(func(t *table) {
		t.Def("shellescape shellsplit", 0, 0, func(c *call) value { return c.Send(shellwords, c.Name, c.Self) })
	})
	ruby.ArrayClass.Define(func(t *table) {
		t.Def("shelljoin", 0, 0, func(c *call) value { return c.Send(shellwords, c.Name, c.Self) })
	})
	ruby.Export(cgiClass, shellwords)
	ruby.Provide("cgi cgi/util cgi/escape erb/util shellwords")
}

// percentEncode escapes all bytes but letters, digits and the safe ones. With plus, a space becomes +.
func percentEncode(s, safe string, plus bool) string {
	var out []byte
	for _, c := range []byte(s) {
		switch {
		case isAlnum(c) || strings.IndexByte(safe, c) >= 0:
			out = append(out, c)
		case c == ' ' && plus:
			out = append(out, '+')
		default:
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

// percentDecode leaves a malformed escape as it is, and reports whether there was none.
func percentDecode(s string, plus bool) (decoded string, clean bool) {
	out, clean := make([]byte, 0, len(s)), true
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '%' && i+2 < len(s) && digitValue(s[i+1]) < 16 && digitValue(s[i+2]) < 16:
			out, i = append(out, byte(digitValue(s[i+1])<<4|digitValue(s[i+2]))), i+2
		case c == '+' && plus:
			out = append(out, ' ')
		default:
			out, clean = append(out, c), clean && c != '%'
		}
	}
	return string(out), clean
}

func escapeHTML(s string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;").Replace(s)
}

func unescapeHTML(in *interp, s string) string {
	out, err := rbregexp.MustCompile(`&(?:(amp|lt|gt|quot|apos)|#(\d+)|#[xX](\h+));`, 0).ReplaceFunc(s, true, func(m *rbregexp.Match) (string, error) {
		if name, ok := m.Group(1); ok {
			return map[string]string{"amp": "&", "lt": "<", "gt": ">", "quot": `"`, "apos": "'"}[name], nil
		}
		base := 10
		digits, decimal := m.Group(2)
		if !decimal {
			digits, _ = m.Group(3)
			base = 16
		}
		if n, err := strconv.ParseInt(digits, base, 32); err == nil && utf8.ValidRune(rune(n)) {
			return string(rune(n)), nil
		}
		return m.Text(), nil
	})
	checkMatch(in, err)
	return out
}

func defineCGI(t *table) {
	escaping := func(escape, unescape string, plusIsSpace bool) {
		t.Static(escape, 1, 1, func(c *call) value { return str(percentEncode(c.Text(0), "-._~", plusIsSpace)) })
		t.Static(unescape, 1, 1, func(c *call) value {
			s, _ := percentDecode(c.Text(0), plusIsSpace)
			return str(s)
		})
	}
	escaping("escape", "unescape", true)
	escaping("escapeURIComponent escape_uri_component", "unescapeURIComponent unescape_uri_component", false)
	t.Static("parse", 1, 1, func(c *call) value {
		fields := ruby.NewHash(0)
		for pair := range strings.FieldsFuncSeq(c.Text(0), func(r rune) bool { return r == '&' || r == ';' }) {
			name, content, given := strings.Cut(pair, "=")
			key := c.Send(c.Self, "unescape", str(name))
			values := toArray(c.Interp, lookup(c.Interp, fields, key))
			fields.Set(key, values)
			if given {
				push(c.Interp, values, c.Send(c.Self, "unescape", str(content)))
			}
		}
		c.Send(fields, "default=", c.Send(list(), "freeze"))
		return fields
	})
	t.Static("escapeHTML escape_html h", 1, 1, func(c *call) value { return str(escapeHTML(c.Text(0))) })
	t.Static("unescapeHTML unescape_html", 1, 1, func(c *call) value { return str(unescapeHTML(c.Interp, c.Text(0))) })
}

func shellEscape(in *interp, v value) string {
	s := str(in.ToS(v))
	if s.Text() == "" {
		return "''"
	}
	needValid(in, s)
	b := &buffer{in: in}
	for _, r := range s.Text() {
		switch {
		case r == '\n':
			b.add("'\n'")
		case r < utf8.RuneSelf && (isAlnum(byte(r)) || strings.ContainsRune("_-.,:+/@", r)):
			b.add(string(r))
		default:
			b.add(`\`, string(r))
		}
	}
	return b.String()
}

// shellSplit cuts a line into words as the Bourne shell would. ok is false if a quote is left open.
func shellSplit(line string) (words []string, ok bool) {
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(line); i++ {
		c, escapes := line[i], line[i] == '\\' && i+1 < len(line)
		switch {
		case quote == 0 && strings.IndexByte(whitespace, c) >= 0:
			if started {
				words = append(words, string(word))
			}
			word, started = nil, false
			continue
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case escapes && (quote == 0 && line[i+1] != '\n' || quote == '"' && strings.IndexByte("$`\"\\\n", line[i+1]) >= 0):
			i++
			word = append(word, line[i])
		default:
			word = append(word, c)
		}
		started = true
	}
	if started {
		words = append(words, string(word))
	}
	return words, quote == 0
}

func defineShellwords(t *table) {
	escape := func(c *call) value { return str(shellEscape(c.Interp, c.Args[0])) }
	join := func(c *call) value {
		var words []string
		for word := range elements(c.Interp, c.Args[0]) {
			words = append(words, shellEscape(c.Interp, word))
		}
		return str(strings.Join(words, " "))
	}
	split := func(c *call) value {
		words, ok := shellSplit(c.Text(0))
		if !ok {
			c.Raise(ruby.ArgumentError, "Unmatched quote: %s", c.Inspect(c.Args[0]))
		}
		return ruby.Strs(words)
	}
	t.Function("shellescape", 1, 1, escape)
	t.Function("shelljoin", 1, 1, join)
	t.Function("shellsplit shellwords", 1, 1, split)
	t.Static("escape", 1, 1, escape)
	t.Static("join", 1, 1, join)
	t.Static("split", 1, 1, split)
}
