package lib

import (
	"errors"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var matchDataClass = class("MatchData", ruby.ObjectClass)

func init() {
	ruby.RegexpClass.Define(defineRegexpClass, defineRegexp)
	matchDataClass.Define(defineMatchData)
	ruby.Export(matchDataClass)
}

// Regexp is a Ruby Regexp.
type Regexp struct{ *rbregexp.Regexp }

// NewRegexp makes a Ruby value of a pattern.
func NewRegexp(re *rbregexp.Regexp) *Regexp { return &Regexp{re} }

// RubyClass implements ruby.Value.
func (*Regexp) RubyClass() *ruby.Class { return ruby.RegexpClass }

// HashKey implements ruby.Keyer.
func (re *Regexp) HashKey() string { return strconv.Itoa(int(re.Flags())) + "/" + re.Source() }

func compile(in *interp, source string, flags rbregexp.Flags) *Regexp {
	re, err := rbregexp.Compile(source, flags)
	checkMatch(in, err)
	return &Regexp{re}
}

// checkMatch turns an error of package rbregexp into an exception, or into a refusal where Ruby would have gone on.
func checkMatch(in *interp, err error) {
	if err == nil {
		return
	}
	if e, ok := errors.AsType[*rbregexp.SyntaxError](err); ok && e.Unsupported {
		in.Refuse("in a regexp, %s", strings.TrimSuffix(e.Reason, " is not supported"))
	} else if ok {
		in.Raise(ruby.RegexpError, "%v", err)
	}
	if _, ok := errors.AsType[*rbregexp.RunawayError](err); ok || errors.Is(err, rbregexp.ErrTooLong) {
		in.Exceed("%v", err)
	}
	in.Raise(ruby.IndexError, "%v", err)
}

// forSubject returns the pattern that reads a subject in its encoding.
func (re *Regexp) forSubject(in *interp, s *ruby.String) *rbregexp.Regexp {
	if s.Encoding != "" && !isASCII(s.Text()) {
		return compile(in, re.Source(), re.Flags()|rbregexp.NoEncoding).Regexp
	}
	needValid(in, s)
	return re.Regexp
}

type matchData struct {
	*rbregexp.Match
	encoding string
}

func (*matchData) RubyClass() *ruby.Class { return matchDataClass }

// HashKey implements ruby.Keyer.
func (m *matchData) HashKey() string {
	return strconv.Itoa(len(m.Before())) + (&Regexp{m.Regexp}).HashKey() + "\x00" + m.Subject
}

func setMatch(in *interp, m *rbregexp.Match, subject *ruby.String) *matchData {
	data := &matchData{m, subject.Encoding}
	in.SetLastMatch(data)
	return data
}

// search finds the first match at or after an offset, and sets $~.
func search(in *interp, re *Regexp, s *ruby.String, from int) *matchData {
	m, err := re.forSubject(in, s).Find(s.Text(), from)
	checkMatch(in, err)
	if m == nil {
		in.SetLastMatch(nil)
		return nil
	}
	return setMatch(in, m, s)
}

// subject reads the first argument as text to match, or returns nil for nil.
func subject(c *call) *ruby.String {
	switch v := c.Args[0].(type) {
	case nil:
		return nil
	case ruby.Symbol:
		return str(string(v))
	}
	return c.ToStr(c.Args[0])
}

// matchSubject matches the first argument, from the position in the second.
func matchSubject(c *call) *matchData {
	start := intOr(c, 1, 0)
	if s := subject(c); s != nil {
		if start > 0 && c.Name == "match" { // only this one takes a position past the end for the end
			start = min(start, charCount(c.Interp, s, len(s.Text())))
		}
		if from, ok := startOffset(c.Interp, s, ruby.Int(start)); ok {
			return search(c.Interp, c.Self.(*Regexp), s, from)
		}
	}
	c.SetLastMatch(nil)
	return nil
}

func regexpFlags(c *call) rbregexp.Flags {
	switch v := c.Arg(1).(type) {
	case ruby.Int:
		if v != ruby.Int(int32(v)) {
			c.Refuse("the regexp options %d", v)
		}
		return rbregexp.Flags(v) & (rbregexp.IgnoreCase | rbregexp.Extended | rbregexp.Multiline | rbregexp.NoEncoding)
	case *ruby.String:
		var flags rbregexp.Flags
		for _, letter := range v.Text() {
			i := strings.IndexRune("ixm", letter)
			if i < 0 {
				c.Raise(ruby.ArgumentError, "unknown regexp option: %s", v.Text())
			}
			flags |= 1 << i
		}
		return flags
	}
	if ruby.Truthy(c.Arg(1)) {
		return rbregexp.IgnoreCase
	}
	return 0
}

func defineRegexpClass(t *table) {
	t.Const("IGNORECASE", ruby.Int(rbregexp.IgnoreCase))
	t.Const("EXTENDED", ruby.Int(rbregexp.Extended))
	t.Const("MULTILINE", ruby.Int(rbregexp.Multiline))
	t.Const("FIXEDENCODING", ruby.Int(16))
	t.Const("NOENCODING", ruby.Int(rbregexp.NoEncoding))
	t.Static("new compile", 1, 2, func(c *call) value {
		if re, ok := c.Args[0].(*Regexp); ok {
			return &Regexp{re.Regexp}
		}
		source, flags := c.Text(0), regexpFlags(c)
		if flags&rbregexp.NoEncoding != 0 && !isASCII(source) && c.ToStr(c.Args[0]).Encoding != binary {
			c.Raise(ruby.RegexpError, "/.../n has a non escaped non ASCII character in non ASCII-8BIT script: /%s/", source)
		}
		return compile(c.Interp, source, flags)
	})
	t.Static("escape quote", 1, 1, func(c *call) value {
		if s, ok := c.Args[0].(ruby.Symbol); ok {
			return str(rbregexp.Escape(string(s)))
		}
		return str(rbregexp.Escape(c.Text(0)))
	})
	t.Static("try_convert", 1, 1, tryConvert[*Regexp]("to_regexp"))
	t.Static("union", 0, many, func(c *call) value {
		choices := c.Args
		if a, ok := c.Arg(0).(*ruby.Array); ok && len(choices) == 1 {
			choices = a.Items
		}
		if len(choices) == 0 {
			return compile(c.Interp, "(?!)", 0)
		}
		sources := make([]string, len(choices))
		for i, choice := range choices {
			if re, ok := choice.(*Regexp); !ok {
				if len(choices) > 1 { // only a lone Symbol is taken
					choice = c.ToStr(choice)
				}
				sources[i] = c.ToS(c.Send(c.Self, "escape", choice))
			} else if sources[i] = re.String(); len(choices) == 1 {
				return re
			}
		}
		return compile(c.Interp, strings.Join(sources, "|"), 0)
	})
	t.Static("last_match", 0, 1, func(c *call) value {
		if c.LastMatch() == nil || len(c.Args) == 0 {
			return c.LastMatch()
		}
		return c.Send(c.LastMatch(), "[]", c.Args[0])
	})
}

func defineRegexp(t *table) {
	self := func(c *call) *Regexp { return c.Self.(*Regexp) }
	t.Def("source", 0, 0, func(c *call) value { return str(self(c).Source()) })
	t.Def("options", 0, 0, func(c *call) value { return ruby.Int(self(c).Flags()) })
	t.Def("casefold?", 0, 0, func(c *call) value { return ruby.Bool(self(c).Flags()&rbregexp.IgnoreCase != 0) })
	t.Def("to_s", 0, 0, func(c *call) value { return str(self(c).String()) })
	t.Def("inspect", 0, 0, func(c *call) value { return str(self(c).Inspect()) })
	t.Def("==", 1, 1, func(c *call) value { return ruby.Bool(ruby.Eql(c.Self, c.Args[0])) })
	t.Def("names", 0, 0, func(c *call) value { return ruby.Strs(self(c).Names()) })
	t.Def("named_captures", 0, 0, func(c *call) value {
		h := ruby.NewHash(0)
		for _, name := range self(c).Names() {
			numbers := list()
			for _, n := range self(c).GroupsNamed(name) {
				push(c.Interp, numbers, ruby.Int(n))
			}
			h.Set(str(name), numbers)
		}
		return h
	})
	t.Def("match", 1, 2, func(c *call) value {
		if m := matchSubject(c); m != nil {
			return keyOf(c, m)
		}
		return nil
	})
	t.Def("match?", 1, 2, func(c *call) value {
		defer c.SetLastMatch(c.LastMatch())
		return ruby.Bool(matchSubject(c) != nil)
	})
	t.Def("=~", 1, 1, func(c *call) value {
		if m := matchSubject(c); m != nil {
			return m.chars(c.Interp, len(m.Before()))
		}
		return nil
	})
	t.Def("===", 1, 1, func(c *call) value {
		if _, ok := asString(c.Interp, c.Args[0]); !ok && ruby.ClassOf(c.Args[0]) != ruby.SymbolClass {
			c.SetLastMatch(nil)
			return ruby.False
		}
		return ruby.Bool(matchSubject(c) != nil)
	})
}

// chars turns a byte offset into a character position, and a negative one into nil.
func (m *matchData) chars(in *interp, offset int) value {
	if offset < 0 {
		return nil
	}
	return ruby.Int(charCount(in, encoded(m.Subject, m.encoding), offset))
}

func (m *matchData) group(n int) value {
	if s, ok := m.Group(n); ok {
		return encoded(s, m.encoding)
	}
	return nil
}

func (m *matchData) groups() []value {
	all := make([]value, m.Len())
	for i := range all {
		all[i] = m.group(i)
	}
	return all
}

// groupNumber reads a group's name or number.
func (m *matchData) groupNumber(in *interp, v value) int {
	switch v.(type) {
	case *ruby.String, ruby.Symbol:
		n := m.Index(in.ToName(v))
		if n < 0 {
			in.Raise(ruby.IndexError, "undefined group name reference: %s", in.ToName(v))
		}
		return n
	}
	n := in.ToInt32(v)
	if n < 0 && n > -m.Len() { // counting from the end never reaches the whole match
		n += m.Len()
	}
	return n
}

// existingGroup is groupNumber for the first argument, which may not count from the end.
func (m *matchData) existingGroup(c *call) int {
	n := m.groupNumber(c.Interp, c.Args[0])
	if n < 0 || n >= m.Len() || c.IsA(c.Args[0], ruby.NumericClass) && c.Int(0) < 0 {
		c.Raise(ruby.IndexError, "index %d out of matches", c.Int(0))
	}
	return n
}

func defineMatchData(t *table) {
	def := func(names string, least, most int, f func(c *call, m *matchData) value) {
		t.Def(names, least, most, func(c *call) value { return f(c, c.Self.(*matchData)) })
	}
	def("[]", 1, 2, func(c *call, m *matchData) value {
		if c.Arg(1) == nil {
			c.Args = c.Args[:1]
		}
		if isWindow(c.Args) {
			return arraySlice(c.Interp, m.groups(), c.Args)
		}
		return m.group(m.groupNumber(c.Interp, c.Args[0]))
	})
	def("values_at", 0, many, func(c *call, m *matchData) value {
		return c.Send(mapArgs(c, func(v value) value {
			if _, isRange := v.(*ruby.Range); isRange {
				return c.Send(list(m.groups()...), "values_at", v)
			}
			return c.Send(m, "[]", v)
		}), "flatten")
	})
	def("match", 1, 1, func(c *call, m *matchData) value { return m.group(m.existingGroup(c)) })
	def("==", 1, 1, func(c *call, m *matchData) value { return ruby.Bool(ruby.Eql(m, c.Args[0])) })
	def("to_a", 0, 0, func(_ *call, m *matchData) value { return list(m.groups()...) })
	def("captures deconstruct", 0, 0, func(_ *call, m *matchData) value { return list(m.groups()[1:]...) })
	def("size length", 0, 0, func(_ *call, m *matchData) value { return ruby.Int(m.Len()) })
	def("to_s", 0, 0, func(_ *call, m *matchData) value { return m.group(0) })
	def("pre_match", 0, 0, func(_ *call, m *matchData) value { return encoded(m.Before(), m.encoding) })
	def("post_match", 0, 0, func(_ *call, m *matchData) value { return encoded(m.After(), m.encoding) })
	def("string", 0, 0, func(_ *call, m *matchData) value { return encoded(m.Subject, m.encoding) })
	def("regexp", 0, 0, func(_ *call, m *matchData) value { return &Regexp{m.Regexp} })
	def("names", 0, 0, func(_ *call, m *matchData) value { return ruby.Strs(m.Regexp.Names()) })
	captures := func(m *matchData, symbols bool) *ruby.Hash {
		h := ruby.NewHash(0)
		for _, name := range m.Regexp.Names() {
			h.Set(nameKey(name, symbols), m.group(m.Index(name)))
		}
		return h
	}
	def("named_captures", 0, 1, func(c *call, m *matchData) value {
		return captures(m, flag(c.Named(0, "symbolize_names"), "symbolize_names"))
	})
	def("deconstruct_keys", 1, 1, func(c *call, m *matchData) value { return wantedKeys(c, captures(m, true)) })
	offsets := func(c *call, m *matchData) *ruby.Array {
		start, end := m.Span(m.existingGroup(c))
		return list(m.chars(c.Interp, start), m.chars(c.Interp, end))
	}
	def("offset", 1, 1, func(c *call, m *matchData) value { return offsets(c, m) })
	def("begin", 1, 1, func(c *call, m *matchData) value { return offsets(c, m).Items[0] })
	def("end", 1, 1, func(c *call, m *matchData) value { return offsets(c, m).Items[1] })
	def("inspect", 0, 0, func(c *call, m *matchData) value {
		labels := map[int]string{}
		for _, name := range m.Regexp.Names() {
			for _, n := range m.Regexp.GroupsNamed(name) {
				labels[n] = name
			}
		}
		b := &buffer{in: c.Interp}
		b.add("#<MatchData ", c.Inspect(m.group(0)))
		for n := 1; n < m.Len(); n++ {
			if labels[n] == "" {
				labels[n] = strconv.Itoa(n)
			}
			b.add(" ", labels[n], ":", c.Inspect(m.group(n)))
		}
		return str(b.String() + ">")
	})
}

func nameKey(name string, symbol bool) value {
	if symbol {
		return ruby.Symbol(name)
	}
	return str(name)
}
