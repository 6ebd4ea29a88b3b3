package lib

import (
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var scannerClass = class("StringScanner", ruby.ObjectClass)

func init() {
	scannerClass.Define(defineScanner)
	ruby.Export(scannerClass)
	ruby.Provide("strscan")
}

type scanner struct {
	reader
	match *matchData // within the text from start
	start int
}

// scanAhead is scan and its kin, which differ in whether they search or stay put, advance, and give text or a length.
func scanAhead(c *call, s *scanner) value {
	re := pattern(c, rbregexp.Escape)
	if !strings.HasSuffix(c.Name, "_until") && c.Name != "exist?" {
		closer := ")"
		if re.Flags()&rbregexp.Extended != 0 {
			closer = "\n)" // the pattern may end in a comment
		}
		re = compile(c.Interp, `\A(?:`+re.Source()+closer, re.Flags())
	}
	defer c.SetLastMatch(c.LastMatch())
	rest := encoded(s.rest(), s.content.Encoding)
	if s.match, s.start = search(c.Interp, re, rest, 0), s.offset; s.match == nil {
		return nil
	}
	_, end := s.match.Span(0)
	if c.Name[0] == 's' {
		s.offset += end
	}
	if strings.HasPrefix(c.Name, "skip") || strings.HasSuffix(c.Name, "?") {
		return ruby.Int(end)
	}
	return encoded(rest.Text()[:end], rest.Encoding)
}

func defineScanner(t *table) {
	def := func(names string, args int, f func(c *call, s *scanner) value) {
		t.Def(names, args, args, func(c *call) value { return f(c, state[*scanner](c)) })
	}
	t.Private("initialize", 1, 1, func(c *call) value { return setState(c, &scanner{reader: reader{content: c.ToStr(c.Args[0])}}) })
	def("scan scan_until skip skip_until check check_until match? exist?", 1, scanAhead)
	def("getch", 0, func(c *call, _ *scanner) value {
		return c.Send(c.Self, "scan", compile(c.Interp, ".", rbregexp.Multiline))
	})
	def("peek", 1, func(c *call, s *scanner) value {
		return str(s.rest()[:min(count(c, 0, "negative length"), len(s.rest()))])
	})
	def("string", 0, func(_ *call, s *scanner) value { return s.content })
	def("rest", 0, func(_ *call, s *scanner) value { return str(s.rest()) })
	def("rest_size", 0, func(_ *call, s *scanner) value { return ruby.Int(len(s.rest())) })
	def("eos? rest?", 0, func(c *call, s *scanner) value { return ruby.Bool((s.rest() == "") == (c.Name == "eos?")) })
	def("pos pointer", 0, func(_ *call, s *scanner) value { return ruby.Int(s.offset) })
	def("pos= pointer=", 1, func(c *call, s *scanner) value {
		offset, _, ok := window(c.Interp, []value{c.Args[0], ruby.Int(0)}, len(s.content.Text()))
		if !ok {
			c.Raise(ruby.RangeError, "index out of range")
		}
		s.offset = offset
		return c.Args[0]
	})
	def("reset terminate unscan", 0, func(c *call, s *scanner) value {
		s.offset, s.match = map[string]int{"terminate": len(s.content.Text()), "unscan": s.start}[c.Name], nil
		return c.Self
	})
	def("matched?", 0, func(_ *call, s *scanner) value { return ruby.Bool(s.match != nil) })
	t.Def("[] captures values_at post_match pre_match matched", 0, many, func(c *call) value {
		switch s := state[*scanner](c); {
		case s.match == nil:
			return nil
		case c.Name == "matched":
			return s.match.group(0)
		case c.Name == "pre_match":
			return str(s.content.Text()[:min(s.start, len(s.content.Text()))] + s.match.Before())
		default:
			return c.Forward(s.match, c.Name, 0)
		}
	})
}
