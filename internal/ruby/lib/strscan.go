package lib

import (
	"unicode/utf8"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

var (
	scannerClass = class("StringScanner", ruby.ObjectClass)
	scanError    = class("StringScanner::Error", ruby.StandardError)
)

// A scanner is the state of a StringScanner.
type scanner struct {
	content *ruby.String
	offset  int
	match   *matchData // within the text from start
	start   int

	// Decoding the rest for each token would make scanning quadratic.
	decoded     *rbregexp.Searcher
	decodedText string
}

// find looks for a pattern in the rest of the text.
func (s *scanner) find(in *interp, re *Regexp) *matchData {
	text := s.content.Text()
	if s.decoded == nil || text != s.decodedText {
		if s.content.Encoding != "" || !utf8.ValidString(text) {
			return search(in, re, encoded(s.rest(), s.content.Encoding), 0)
		}
		s.decoded, s.decodedText = compile(in, ".", 0).In(text), text
	}
	m, err := s.decoded.Rest(re.Regexp, min(s.offset, len(text))).Find(0)
	checkMatch(in, err)
	if m == nil {
		return nil
	}
	return &matchData{m, s.content.Encoding}
}

func (s *scanner) rest() string { return s.content.Text()[min(s.offset, len(s.content.Text())):] }

func init() {
	scannerClass.Define(defineScanner)
	ruby.Export(scannerClass)
	ruby.Provide("strscan")
}

// A scanKind is what tells scan and its kin apart.
type scanKind struct{ searches, advances, givesLength bool }

func (k scanKind) run(c *call, s *scanner) value {
	if _, isText := c.Args[0].(*ruby.String); isText && k.searches {
		c.Raise(ruby.TypeError, "wrong argument type String (expected Regexp)")
	}
	re := pattern(c, rbregexp.Escape)
	if !k.searches {
		closer := ")"
		if re.Flags()&rbregexp.Extended != 0 {
			closer = "\n)" // the pattern may end in a comment
		}
		re = compile(c.Interp, `\A(?:`+re.Source()+closer, re.Flags())
	}
	defer c.SetLastMatch(c.LastMatch())
	rest := encoded(s.rest(), s.content.Encoding)
	s.match, s.start = s.find(c.Interp, re), s.offset
	if s.match == nil {
		return nil
	}
	_, end := s.match.Span(0)
	if k.advances {
		s.offset += end
	}
	if k.givesLength {
		return ruby.Int(end)
	}
	return encoded(rest.Text()[:end], rest.Encoding)
}

func defineScanner(t *table) {
	t.Nest(scanError)
	def := func(names string, args int, f func(c *call, s *scanner) value) {
		t.Def(names, args, args, func(c *call) value { return f(c, state[*scanner](c)) })
	}
	t.Private("initialize", 1, 1, func(c *call) value { return setState(c, &scanner{content: c.ToStr(c.Args[0])}) })
	for name, kind := range map[string]scanKind{
		"scan": {advances: true}, "scan_until": {searches: true, advances: true},
		"skip": {advances: true, givesLength: true}, "skip_until": {searches: true, advances: true, givesLength: true},
		"check": {}, "check_until": {searches: true},
		"match?": {givesLength: true}, "exist?": {searches: true, givesLength: true},
	} {
		def(name, 1, kind.run)
	}
	def("getch", 0, func(c *call, _ *scanner) value {
		return c.Send(c.Self, "scan", compile(c.Interp, ".", rbregexp.Multiline))
	})
	def("peek", 1, func(c *call, s *scanner) value {
		return str(s.rest()[:min(count(c, 0, "negative length"), len(s.rest()))])
	})
	def("string", 0, func(_ *call, s *scanner) value { return s.content })
	def("rest", 0, func(_ *call, s *scanner) value { return str(s.rest()) })
	def("rest_size", 0, func(_ *call, s *scanner) value { return ruby.Int(len(s.rest())) })
	def("eos?", 0, func(_ *call, s *scanner) value { return ruby.Bool(s.rest() == "") })
	def("rest?", 0, func(_ *call, s *scanner) value { return ruby.Bool(s.rest() != "") })
	def("pos pointer", 0, func(_ *call, s *scanner) value { return ruby.Int(s.offset) })
	def("pos= pointer=", 1, func(c *call, s *scanner) value {
		offset, _, ok := window(c.Interp, []value{c.Args[0], ruby.Int(0)}, len(s.content.Text()))
		if !ok {
			c.Raise(ruby.RangeError, "index out of range")
		}
		s.offset = offset
		return ruby.Int(offset)
	})
	moveTo := func(c *call, s *scanner, offset int) value {
		s.offset, s.match = offset, nil
		return c.Self
	}
	def("reset", 0, func(c *call, s *scanner) value { return moveTo(c, s, 0) })
	def("terminate", 0, func(c *call, s *scanner) value { return moveTo(c, s, len(s.content.Text())) })
	def("unscan", 0, func(c *call, s *scanner) value {
		if s.match == nil {
			c.Raise(scanError, "unscan error: previous match record not exist")
		}
		return moveTo(c, s, s.start)
	})
	def("matched?", 0, func(_ *call, s *scanner) value { return ruby.Bool(s.match != nil) })
	ifMatched := func(names string, least, most int, f func(c *call, s *scanner) value) {
		t.Def(names, least, most, func(c *call) value {
			if s := state[*scanner](c); s.match != nil {
				return f(c, s)
			}
			return nil
		})
	}
	forward := func(c *call, s *scanner) value { return c.Forward(s.match, c.Name, 0) }
	ifMatched("[]", 1, 1, forward)
	ifMatched("values_at", 0, many, forward)
	ifMatched("captures post_match", 0, 0, forward)
	ifMatched("matched", 0, 0, func(_ *call, s *scanner) value { return s.match.group(0) })
	ifMatched("pre_match", 0, 0, func(_ *call, s *scanner) value {
		return str(s.content.Text()[:min(s.start, len(s.content.Text()))] + s.match.Before())
	})
}
