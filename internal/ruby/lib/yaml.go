package lib

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/ruby"
)

var (
	psychModule     = module("Psych")
	psychError      = class("Psych::Exception", ruby.RuntimeError)
	yamlSyntaxError = class("Psych::SyntaxError", psychError)
	disallowedClass = class("Psych::DisallowedClass", psychError)
	badAlias        = class("Psych::BadAlias", psychError)
	aliasesOff      = class("Psych::AliasesNotEnabled", badAlias)
)

func init() {
	psychModule.Define(defineYAML)
	ruby.ObjectClass.Define(func(t *table) { t.Const("YAML", psychModule) })
	ruby.Kernel.Define(func(t *table) {
		t.Def("to_yaml", 0, 1, func(c *call) value {
			if len(c.Args) > 0 && !c.IsA(c.Args[0], ruby.HashClass) {
				c.Refuse("to_yaml to a file")
			}
			return dumpYAML(c, c.Self)
		})
	})
	dateClass.Adjust(func(t *table) { t.Around("inspect", showCalendar) })
	ruby.Export(psychModule)
	ruby.Provide("yaml psych")
}

// alwaysGregorian is the hidden variable of a Date that Psych has read, whose calendar has no day of reform.
const alwaysGregorian = "gregorian"

func showCalendar(c *call, inspect ruby.Native) value {
	if _, ok := c.Ivar(c.Self, alwaysGregorian); ok {
		return str(strings.Replace(c.ToS(inspect(c)), ",2299161j)", ",-Infj)", 1))
	}
	return inspect(c)
}

// loading makes Ruby values of parsed YAML or JSON.
type loading struct {
	in           *interp
	symbols      bool   // String keys become Symbols
	marker       string // see quoteNumbers
	depth, limit int
	freezes      bool
	made         map[any]value // by the collection that each stands for, so that an alias gives the same object
}

func (l loading) convert(v pcore.Value) value {
	var identity any
	switch v := v.(type) {
	case *pcore.Hash:
		if v.Len() > 0 {
			identity = v
		}
	case pcore.Array:
		if len(v) > 0 {
			identity = &v[0]
		}
	}
	if made, ok := l.made[identity]; ok {
		return made
	}
	made := l.build(v)
	if identity != nil && l.made != nil {
		l.made[identity] = made
	}
	if l.freezes {
		l.in.Send(made, "freeze")
	}
	return made
}

func (l loading) build(v pcore.Value) value {
	l.in.Grow(2 * itemSize)
	switch v := v.(type) {
	case pcore.String:
		if number, ok := strings.CutPrefix(string(v), l.marker); ok && l.marker != "" {
			return unquoteNumber(l.in, number)
		}
		return str(string(v))
	case pcore.Binary:
		return Binary(string(v))
	case pcore.Integer:
		return ruby.Int(v)
	case pcore.Float:
		return ruby.Float(v)
	case pcore.Boolean:
		return ruby.Bool(v)
	case psych.Symbol:
		return ruby.Symbol(v)
	case psych.BigInt:
		return ruby.NewInteger(v.Int)
	case psych.Time:
		return NewTime(v.Time)
	case psych.Date:
		day := newDate(v.Time)
		l.in.SetIvar(day, alwaysGregorian, ruby.True)
		return day
	case *psych.Tagged: // only a Regexp is loaded this way
		literal := strings.TrimSuffix(pcore.ToString(v.Value), "\n")
		end := strings.LastIndexByte(literal, '/')
		if end < 1 || literal[0] != '/' {
			l.in.Raise(ruby.TypeError, "no implicit conversion of Integer into String")
		}
		return l.in.Send(ruby.RegexpClass, "new", str(literal[1:end]), str(strings.ReplaceAll(literal[end+1:], "n", "")))
	case pcore.Array:
		inner, all := l.deeper(), make([]value, len(v))
		for i, item := range v {
			all[i] = inner.convert(item)
		}
		return list(all...)
	case *pcore.Hash:
		inner, h := l.deeper(), ruby.NewHash(v.Len())
		for key, item := range v.All() {
			if name, ok := key.(pcore.String); ok && l.symbols {
				key = psych.Symbol(name)
			}
			h.Set(inner.convert(key), inner.convert(item))
		}
		return h
	}
	if v != pcore.Undef {
		l.in.Refuse("a YAML value of the type %s", v.TypeName())
	}
	return nil
}

func (l loading) deeper() loading {
	l.depth++
	if l.limit != 0 && l.depth > l.limit {
		l.in.Raise(nestingError, "nesting of %d is too deep", l.depth)
	}
	return l
}

func loadYAML(c *call) value {
	named := c.Named(1, "permitted_classes permitted_symbols aliases filename fallback symbolize_names freeze")
	needArgs(c, 1, 1)
	source := &diag.Source{}
	name, fromFile := strings.CutSuffix(c.Name, "_file")
	file := c.ToS(orElse(named.Option("filename"), str("<unknown>")))
	if fromFile {
		file = pathArg(c, 0)
		source.Text = readFile(c.Interp, file)
	} else {
		source.Text = sourceText(c.Interp, c.Args[0])
	}
	permitted := toArray(c.Interp, named.Option("permitted_classes")).Items
	unsafe, load := name == "unsafe_load", psych.Load
	if name == "load_stream" {
		unsafe, load = true, psych.LoadStream
	}
	permits := func(kind *ruby.Class) bool {
		return unsafe || slices.ContainsFunc(permitted, func(v value) bool { return c.ToS(v) == kind.Name })
	}
	var symbols []string
	for _, symbol := range toArray(c.Interp, named.Option("permitted_symbols")).Items {
		symbols = append(symbols, c.ToS(symbol))
	}
	node, err := load(source, psych.Options{
		Symbols: permits(ruby.SymbolClass) || name == "load" && !flag(named, "permitted_classes"),
		Times:   permits(TimeClass), Dates: permits(dateClass), Regexps: permits(ruby.RegexpClass),
		NoAliases: !unsafe && !flag(named, "aliases"), OnlySymbols: symbols,
	})
	if e, ok := errors.AsType[*psych.ClassError](err); ok {
		isPermitted := unsafe || slices.ContainsFunc(permitted, func(v value) bool { return c.ToS(v) == e.Class })
		if isPermitted && e.Class != ruby.SymbolClass.Name {
			c.Refuse("loading a %s from YAML", e.Class)
		}
		c.Raise(disallowedClass, "Tried to load unspecified class: %s", e.Class)
	} else if err != nil && strings.Contains(strings.ToLower(reason(err)), "alias") {
		c.Raise(aliasesOff, "%s", reason(err))
	} else if err != nil {
		c.Raise(yamlSyntaxError, "(%s): %s%s", file, reason(err), place(err))
	}
	if node.Value == pcore.Undef && isBlankYAML(source.Text) {
		if named != nil && hasKey(named, ruby.Symbol("fallback")) || !unsafe {
			return named.Option("fallback")
		}
		return ruby.False
	}
	return loading{in: c.Interp, symbols: flag(named, "symbolize_names"), freezes: flag(named, "freeze"), made: map[any]value{}}.convert(node.Value)
}

func loadStream(c *call) value {
	refuseBlock(c)
	named := *c
	named.Named(1, "filename symbolize_names freeze")
	documents := loadYAML(c)
	return list(c.ToAry(documents).Items...) // which is never frozen
}

func place(err error) string {
	if e, ok := errors.AsType[*diag.Error](err); ok && e.At.Line > 0 {
		return " at line " + strconv.Itoa(int(e.At.Line))
	}
	return ""
}

// isBlankYAML reports whether a text has no document at all, which is not the same as one that holds null.
func isBlankYAML(s string) bool {
	for line := range strings.Lines(s) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// YAMLer is an Object's Data that to_yaml can write.
type YAMLer interface {
	// YAML returns a tag, which may be empty, and the String, Array or Hash to write under it.
	YAML(in *ruby.Interp) (tag string, content ruby.Value)
}

// dumping makes psych's values of Ruby's, one for each object so that a repeat becomes an alias.
type dumping struct {
	in      *interp
	seen    map[value]pcore.Value
	repeats bool
}

func newDumping(in *interp) *dumping { return &dumping{in: in, seen: map[value]pcore.Value{}} }

func (d *dumping) convert(v value) pcore.Value {
	switch v := v.(type) {
	case nil:
		return pcore.Undef
	case ruby.Bool:
		return pcore.Boolean(v)
	case ruby.Int:
		return pcore.Integer(v)
	case *ruby.BigInt:
		return psych.BigInt{Int: v.N}
	case ruby.Float:
		return pcore.Float(v)
	case ruby.Symbol:
		return psych.Symbol(v)
	case *Regexp:
		return &psych.Tagged{Tag: "!ruby/regexp", Value: pcore.String(v.Inspect())}
	case *ruby.String:
		if v.Encoding == binary && !isASCII(v.Text()) {
			return pcore.Binary(v.Text())
		}
		return pcore.String(v.Text())
	}
	if done, ok := d.seen[v]; ok {
		d.repeats = true
		return done
	}
	d.in.Enter()
	defer d.in.Leave()
	return d.collection(v)
}

func (d *dumping) collection(v value) pcore.Value {
	switch self, _ := dataOf[YAMLer](v); ruby.ClassOf(v) {
	case ruby.ArrayClass:
		out := &psych.List{}
		d.seen[v] = out
		for _, item := range v.(*ruby.Array).Items {
			out.Items = append(out.Items, d.convert(item))
		}
		return out
	case ruby.HashClass:
		out := pcore.NewHash(0)
		d.seen[v] = out
		for key, item := range v.(*ruby.Hash).All() {
			out.Set(d.convert(key), d.convert(item))
		}
		return out
	case TimeClass:
		t, _ := TimeOf(v)
		return psych.Time{Time: t}
	case dateClass:
		day, _ := dataOf[date](v)
		return psych.Date{Time: time.Time(day)}
	default:
		if self == nil {
			d.in.Refuse("to_yaml of a %s", ruby.ClassOf(v).Name)
		}
		tag, content := self.YAML(d.in)
		d.seen[v] = d.convert(content)
		if tag != "" {
			d.seen[v] = &psych.Tagged{Tag: tag, Value: d.seen[v]}
		}
		return d.seen[v]
	}
}

func dumpYAML(c *call, v value) value {
	named, layout := c.Options(), psych.Format{}
	if flag(named, "canonical") || flag(named, "version") || named != nil && named.Default != nil {
		c.Refuse("to_yaml with the option canonical or version")
	}
	if flag(named, "indentation") {
		layout.Indentation = c.ToInt(named.Option("indentation"))
	}
	if flag(named, "line_width") {
		layout.LineWidth = c.ToInt(named.Option("line_width"))
	}
	layout.Header = flag(named, "header")
	out, err := psych.Dump(newDumping(c.Interp).convert(v), layout)
	if err != nil {
		c.Raise(ruby.ArgumentError, "%v", err)
	}
	c.Grow(len(out))
	return str(out)
}

func dumpStream(c *call) value {
	whole := newDumping(c.Interp)
	whole.convert(list(c.Args...))
	if len(c.Args) == 0 || len(c.Args) > 1 && whole.repeats { // Ruby lets anchors run on from one document to the next
		c.Refuse("a stream with no document, or with several and an alias,")
	}
	b := &buffer{in: c.Interp}
	for i, v := range c.Args {
		document := c.ToS(dumpYAML(&call{Interp: c.Interp}, v))
		if i < len(c.Args)-1 && strings.HasSuffix(document, "\n...\n") {
			c.Refuse("a document that ends in blank lines, before another,")
		}
		b.add(document)
	}
	return str(b.String())
}

func defineYAML(t *table) {
	t.Nest(psychError, yamlSyntaxError, disallowedClass, badAlias, aliasesOff)
	t.Const("VERSION", frozen("5.1.2"))
	t.Static("load safe_load unsafe_load load_file safe_load_file unsafe_load_file", 1, many, loadYAML)
	t.Static("load_stream", 1, many, loadStream)
	t.Static("dump_stream", 0, many, dumpStream)
	t.Static("dump", 1, 3, func(c *call) value {
		v, file := c.Args[0], c.Arg(1)
		if len(c.Args) == 3 && (!c.IsA(c.Args[2], ruby.HashClass) || c.IsA(file, ruby.HashClass)) {
			refuseArgument(c, c.Args[2])
		}
		c.Args = c.Args[1:]
		if !ruby.Truthy(file) || c.IsA(file, ruby.HashClass) {
			return dumpYAML(c, v)
		}
		c.Send(file, "write", dumpYAML(c, v))
		return file
	})
}
