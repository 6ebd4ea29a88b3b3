package lib

import (
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

const jsonNesting = 100

var (
	jsonModule     = module("JSON")
	jsonError      = class("JSON::JSONError", ruby.StandardError)
	parserError    = class("JSON::ParserError", jsonError)
	nestingError   = class("JSON::NestingError", parserError)
	generatorError = class("JSON::GeneratorError", jsonError)
	jsonStateClass = class("JSON::State", ruby.ObjectClass)
)

func init() {
	jsonModule.Define(defineJSON)
	ruby.Kernel.Define(func(t *table) {
		t.Def("to_json", 0, 1, func(c *call) value {
			layout, ok := dataOf[jsonLayout](c.Arg(0))
			if !ok {
				layout = jsonLayout{limit: jsonNesting}.with(c.Interp, c.Options())
			}
			b := &buffer{in: c.Interp}
			layout.writePlain(b, c.Self)
			return str(b.String())
		})
		t.Private("JSON", 1, many, func(c *call) value { return c.Forward(jsonModule, "[]", 0) })
	})
	ruby.Export(jsonModule)
	ruby.Provide("json json/ext")
}

// A jsonLayout is a JSON::State: how to write, and how deep the writing is.
type jsonLayout struct {
	indent, space, spaceBefore, objectBreak, arrayBreak string

	allowNaN, scriptSafe bool
	depth, limit         int
}

func nestingLimit(in *interp, named *ruby.Hash, fallback int) int {
	if named == nil || !hasKey(named, ruby.Symbol("max_nesting")) {
		return fallback
	}
	if !flag(named, "max_nesting") {
		return 0
	}
	return in.ToInt(named.Option("max_nesting"))
}

func (l jsonLayout) with(in *interp, named *ruby.Hash) jsonLayout {
	if named == nil {
		return l
	}
	for name, field := range map[string]*string{
		"indent": &l.indent, "space": &l.space, "space_before": &l.spaceBefore, "object_nl": &l.objectBreak, "array_nl": &l.arrayBreak,
	} {
		if flag(named, name) {
			*field = in.ToStr(named.Option(name)).Text()
		}
	}
	if flag(named, "ascii_only") || flag(named, "strict") {
		in.Refuse("JSON with the option ascii_only or strict")
	}
	if flag(named, "depth") {
		l.depth = min(max(in.ToInt(named.Option("depth")), 0), ruby.MaxDepth)
	}
	l.allowNaN, l.scriptSafe = flag(named, "allow_nan"), flag(named, "script_safe") || flag(named, "escape_slash")
	l.limit = nestingLimit(in, named, l.limit)
	return l
}

// write lets an object of a class written in Ruby use its own to_json.
func (l jsonLayout) write(b *buffer, v value) {
	switch ruby.ClassOf(v) {
	case ruby.NilClass, ruby.TrueClass, ruby.FalseClass, ruby.IntegerClass, ruby.FloatClass, ruby.StringClass, ruby.ArrayClass, ruby.HashClass:
		l.writePlain(b, v)
	default:
		b.add(b.in.ToStr(b.in.Send(v, "to_json", ruby.NewObject(jsonStateClass, l))).Text())
	}
}

func (l jsonLayout) writePlain(b *buffer, v value) {
	switch v := v.(type) {
	case nil:
		b.add("null")
	case ruby.Bool, ruby.Int, *ruby.BigInt:
		b.add(b.in.ToS(v))
	case ruby.Float:
		if !finite(float64(v)) && !l.allowNaN {
			b.in.Raise(generatorError, "%s not allowed in JSON", b.in.ToS(v))
		}
		b.add(b.in.ToS(v))
	case *ruby.Array:
		l.writeMembers(b, "[]", l.arrayBreak, nil, v.Items)
	case *ruby.Hash:
		l.writeMembers(b, "{}", l.objectBreak, keysOf(v), valuesOf(v))
	case *ruby.String:
		if v.Encoding != "" && v.Encoding != binary {
			v = b.in.ToStr(b.in.Send(v, "encode", encodingName("")))
		}
		l.writeString(b, v.Text())
	default:
		l.writeString(b, b.in.ToS(v))
	}
}

func (l jsonLayout) writeString(b *buffer, s string) {
	if !utf8.ValidString(s) {
		b.in.Raise(generatorError, "source sequence is illegal/malformed utf-8")
	}
	quoted := string(pcore.AppendJSONString(nil, s))
	if l.scriptSafe {
		quoted = strings.NewReplacer("/", `\/`, "\u2028", `\u2028`, "\u2029", `\u2029`).Replace(quoted)
	}
	b.add(quoted)
}

func (l jsonLayout) writeMembers(b *buffer, brackets, lineBreak string, keys, values []value) {
	l.depth++
	if l.limit != 0 && l.depth > l.limit {
		b.in.Raise(nestingError, "nesting of %d is too deep", l.depth-1)
	}
	if len(values) == 0 {
		b.add(brackets)
		return
	}
	b.in.Enter()
	reserve(b.in, l.depth, len(l.indent))
	margin, before := strings.Repeat(l.indent, l.depth), brackets[:1]
	for i, v := range values {
		b.add(before, lineBreak, margin)
		if keys != nil {
			l.writeString(b, b.in.ToS(keys[i]))
			b.add(l.spaceBefore, ":", l.space)
		}
		l.write(b, v)
		before = ","
	}
	if lineBreak != "" {
		b.add(lineBreak, margin[len(l.indent):])
	}
	b.add(brackets[1:])
	b.in.Leave()
}

// reason gives what a parser found wrong, without the position that has no file to go with it.
func reason(err error) string {
	if e, ok := errors.AsType[*diag.Error](err); ok {
		return e.Message
	}
	if e, ok := errors.AsType[*pcore.JSONError](err); ok {
		return e.Reason
	}
	return err.Error()
}

// quoteNumbers turns the numbers that the parser cannot give into strings that start with a marker: a whole one that
// may not fit 64 bits and, if they are allowed, NaN and the infinities. The marker is empty if there is none.
func quoteNumbers(source string, allowNaN bool) (quoted, marker string) {
	var b strings.Builder
	copied := 0
	for i, inString := 0, false; i < len(source); i++ {
		if source[i] == '\\' {
			i++
		} else if source[i] == '"' {
			inString = !inString
		} else if !inString && strings.IndexByte("0123456789-NI", source[i]) >= 0 {
			number := source[i : len(source)-len(strings.TrimLeft(source[i:], "0123456789+-.eENaInfity"))]
			digits := strings.TrimPrefix(number, "-")
			isLong := len(digits) > 18 && isDigits(digits) && digits[0] != '0'
			if isLong || allowNaN && (number == "NaN" || digits == "Infinity") {
				if marker == "" {
					marker = rand.Text()
				}
				b.WriteString(source[copied:i] + `"` + marker + number + `"`)
				copied = i + len(number)
			}
			i += len(number) - 1
		}
	}
	return b.String() + source[copied:], marker
}

func unquoteNumber(in *interp, number string) value {
	if isDigit(number[len(number)-1]) {
		return leadingInteger(numeral(in, str(number)), 10)
	}
	f, _ := strconv.ParseFloat(number, 64) // it knows all three words
	return ruby.Float(f)
}

// trusting adds to the options of a call those that JSON.load and JSON.parse! start with.
func trusting(in *interp, named *ruby.Hash) *ruby.Hash {
	all := hashOf(ruby.Symbol("allow_nan"), ruby.True, ruby.Symbol("max_nesting"), ruby.False)
	if named != nil {
		in.Send(all, "update", named)
	}
	return all
}

func parseJSON(in *interp, source string, named *ruby.Hash) value {
	for _, name := range [...]string{"object_class", "array_class", "decimal_class", "create_additions"} {
		if flag(named, name) {
			in.Refuse("JSON.parse with the option %s", name)
		}
	}
	if strings.Trim(source, whitespace) == "" || strings.HasPrefix(source, "\uFEFF") {
		in.Raise(parserError, "unexpected token at '%s'", source[:min(len(source), 3)])
	}
	quoted, marker := quoteNumbers(source, flag(named, "allow_nan"))
	parsed, err := pcore.ParseJSON([]byte(quoted))
	if err != nil && strings.HasPrefix(reason(err), "nesting") {
		in.Raise(nestingError, "%s", reason(err))
	} else if err != nil {
		source = strings.TrimLeft(source, whitespace)
		in.Raise(parserError, "unexpected token at '%s': %v", strings.ToValidUTF8(source[:min(len(source), 32)], ""), err)
	}
	return loading{in: in, marker: marker, freezes: flag(named, "freeze"), symbols: flag(named, "symbolize_names"), limit: nestingLimit(in, named, jsonNesting)}.convert(parsed)
}

func defineJSON(t *table) {
	t.Nest(jsonError, parserError, nestingError, generatorError, jsonStateClass)
	generate := func(layout jsonLayout) ruby.Native {
		return func(c *call) value {
			named, _ := c.Arg(1).(*ruby.Hash)
			use, ok := dataOf[jsonLayout](c.Arg(1))
			if !ok {
				use = layout.with(c.Interp, named)
			}
			b := &buffer{in: c.Interp}
			use.write(b, c.Args[0])
			return str(b.String())
		}
	}
	named := func(c *call) *ruby.Hash {
		h, _ := at(c.Args[1:], -1).(*ruby.Hash)
		return h
	}
	t.Function("dump", 1, 3, func(c *call) value {
		if len(c.Args) == 1 {
			return generate(jsonLayout{allowNaN: true})(c)
		}
		if len(c.Args) > 2 || !c.HasMethod(c.Args[1], "write") {
			c.Refuse("JSON.dump with a limit")
		}
		c.Send(c.Args[1], "write", c.Send(jsonModule, "dump", c.Args[0]))
		return c.Args[1]
	})
	takingOptions := func(f ruby.Native) ruby.Native {
		return func(c *call) value {
			if _, isState := dataOf[jsonLayout](c.Arg(1)); c.Arg(1) != nil && !isState && (c.Args[1] != ruby.False || c.Name == "fast_generate") {
				takes(1, ruby.HashClass)(c)
			}
			return f(c)
		}
	}
	t.Function("generate fast_generate", 1, 2, takingOptions(generate(jsonLayout{limit: jsonNesting})))
	t.Function("pretty_generate", 1, 2, takingOptions(generate(jsonLayout{indent: "  ", space: " ", objectBreak: "\n", arrayBreak: "\n", limit: jsonNesting})))
	t.Function("parse", 1, 2, func(c *call) value { return parseJSON(c.Interp, c.Text(0), named(c)) })
	t.Function("parse!", 1, 2, func(c *call) value { return parseJSON(c.Interp, c.Text(0), trusting(c.Interp, named(c))) })
	t.Function("load_file", 1, 2, func(c *call) value { return parseJSON(c.Interp, readFile(c.Interp, pathArg(c, 0)), named(c)) })
	t.Function("load", 1, 3, func(c *call) value {
		if c.Arg(1) != nil {
			c.Refuse("JSON.load with a proc")
		}
		takes(2, ruby.HashClass)(c)
		if source := sourceText(c.Interp, orElse(c.Args[0], str(""))); source != "" {
			return parseJSON(c.Interp, source, trusting(c.Interp, named(c)))
		}
		return nil
	})
	t.Static("[]", 1, 2, func(c *call) value {
		if _, ok := asString(c.Interp, c.Args[0]); ok {
			return c.Forward(c.Self, "parse", 0)
		}
		return c.Forward(c.Self, "generate", 0)
	})
}

// sourceText reads a String or an open file.
func sourceText(in *interp, v value) string {
	if _, ok := v.(*ruby.String); !ok && in.RespondTo(v, "read") {
		v = in.Send(v, "read")
	}
	return in.ToStr(v).Text()
}
