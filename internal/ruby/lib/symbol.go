package lib

import (
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbfmt"
)

func init() { ruby.SymbolClass.Define(defineSymbol) }

func defineSymbol(t *table) {
	name := func(c *call) string { return string(c.Self.(ruby.Symbol)) }
	t.Def("to_s id2name name", 0, 0, func(c *call) value { return str(name(c)) })
	t.Def("encoding", 0, 0, func(c *call) value {
		if isASCII(name(c)) {
			return encodingName(usASCII)
		}
		return encodingName("")
	})
	t.Def("to_sym intern", 0, 0, itself)
	t.Def("to_proc", 0, 0, func(c *call) value { return c.SymbolProc(c.Self.(ruby.Symbol)) })
	t.Def("== ===", 1, 1, func(c *call) value { return ruby.Bool(c.Self == c.Args[0]) })
	t.Def("inspect", 0, 0, func(c *call) value {
		if isBareSymbol(name(c)) {
			return str(":" + name(c))
		}
		return str(":" + rbfmt.Inspect(name(c)))
	})
	t.Def("<=> casecmp casecmp?", 1, 1, func(c *call) value {
		if other, ok := c.Args[0].(ruby.Symbol); ok {
			return c.Send(str(name(c)), c.Name, str(string(other)))
		}
		return nil
	})
	t.Def("length size empty? [] slice start_with? end_with? =~ match match?", 0, many, func(c *call) value {
		return c.Forward(str(name(c)), c.Name, 0)
	})
	t.Def("upcase downcase capitalize swapcase succ next", 0, 1, func(c *call) value {
		return ruby.Symbol(c.ToS(c.Forward(str(name(c)), c.Name, 0)))
	})
}

func isOperator(name string) bool {
	return hasWord("+ - * / % ** +@ -@ ~ ! != !~ =~ == === < <= > >= <=> << >> & | ^ [] []= `", name)
}

// isBareSymbol reports whether a Symbol can be written without quotes.
func isBareSymbol(s string) bool {
	if isOperator(s) {
		return true
	}
	switch {
	case strings.HasPrefix(s, "$"):
		s = s[1:]
		if isDigits(s) || len(s) == 1 && strings.Contains("~*$?!@/\\;,.=:<>\"&`'+", s) {
			return true
		}
	case strings.HasPrefix(s, "@"):
		s = strings.TrimPrefix(s[1:], "@")
	case s != "" && strings.Contains("?!=", s[len(s)-1:]):
		s = s[:len(s)-1]
	}
	return s != "" && !isDigit(s[0]) &&
		!strings.ContainsFunc(s, func(r rune) bool { return r < utf8.RuneSelf && r != '_' && !isAlnum(byte(r)) })
}
