package lib

import (
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
)

func init() {
	ruby.StringClass.Define(defineIndexing, defineStringSearch, defineSubstitution, defineTranslation)
}

// locate finds the bytes that the arguments of String#[] select.
func locate(c *call, args []value) (start, end int, ok bool) {
	s := receiver(c)
	switch selector := args[0].(type) {
	case *ruby.String:
		if len(args) > 1 {
			c.ToInt(selector)
		}
		start = strings.Index(s.Text(), selector.Text())
		return start, start + len(selector.Text()), start >= 0
	case *Regexp:
		m := search(c.Interp, selector, s, 0)
		if m == nil {
			return 0, 0, false
		}
		group := 0
		if len(args) > 1 {
			group = m.groupNumber(c.Interp, args[1])
		}
		start, end = m.Span(group)
		return start, end, start >= 0
	}
	single := !isWindow(args)
	if single {
		args = []value{args[0], ruby.Int(1)}
	}
	size := charCount(c.Interp, s, len(s.Text()))
	start, end, ok = window(c.Interp, args, size)
	if !ok || single && start == end {
		return 0, 0, false
	}
	if size == len(s.Text()) {
		return start, end, true
	}
	return byteOffset(s, start), byteOffset(s, end), true
}

// orElse returns v, or the fallback if v is nil.
func orElse(v, fallback value) value {
	if v == nil {
		return fallback
	}
	return v
}

func defineIndexing(t *table) {
	t.Def("[] slice", 1, 2, func(c *call) value {
		if start, end, ok := locate(c, c.Args); ok {
			return derived(c, text(c)[start:end])
		}
		return nil
	})
	t.Def("slice!", 1, 2, func(c *call) value {
		c.Modify(c.Self)
		start, end, ok := locate(c, c.Args)
		if !ok {
			return nil
		}
		defer replaceBytes(c, start, end, str(""))
		return derived(c, text(c)[start:end])
	})
	t.Def("[]=", 2, 3, func(c *call) value {
		selector := c.Args[:len(c.Args)-1]
		if isInteger(selector[0]) && len(selector) == 1 {
			selector = []value{selector[0], ruby.Int(1)}
		}
		start, end, ok := locate(c, selector)
		if !ok {
			switch selector[0].(type) {
			case *ruby.String:
				c.Raise(ruby.IndexError, "string not matched")
			case *Regexp:
				c.Raise(ruby.IndexError, "regexp not matched")
			case *ruby.Range:
				c.Raise(ruby.RangeError, "%s out of range", c.Inspect(selector[0]))
			}
			c.Raise(ruby.IndexError, "index %d out of string", c.Int(0))
		}
		with := c.ToStr(c.Args[len(c.Args)-1])
		replaceBytes(c, start, end, with)
		return with
	})
}

// startOffset turns an optional character position into a byte offset. ok is false if it is outside the text.
func startOffset(in *interp, s *ruby.String, pos value) (offset int, ok bool) {
	if pos == nil {
		return 0, true
	}
	start, _, ok := window(in, []value{pos, ruby.Int(0)}, charCount(in, s, len(s.Text())))
	return byteOffset(s, start), ok
}

// findFirst finds a String or Regexp at or after an offset. The start is -1 if it is not there.
func findFirst(c *call, from int) (start, end int) {
	if re, ok := c.Args[0].(*Regexp); ok {
		if m := search(c.Interp, re, receiver(c), from); m != nil {
			return m.Span(0)
		}
	} else if i := strings.Index(text(c)[from:], c.Text(0)); i >= 0 {
		return from + i, from + i + len(c.Text(0))
	}
	return -1, -1
}

// findLast finds the last String or Regexp that starts at or before an offset.
func findLast(c *call, limit int) (start, end int) {
	re, ok := c.Args[0].(*Regexp)
	if !ok {
		start = strings.LastIndex(text(c)[:min(limit+len(c.Text(0)), len(text(c)))], c.Text(0))
		return start, start + len(c.Text(0))
	}
	c.SetLastMatch(nil)
	searcher := re.forSubject(c.Interp, receiver(c)).In(text(c))
	start = -1
	for {
		m, err := searcher.Find(start + 1)
		checkMatch(c.Interp, err)
		if m == nil || len(m.Before()) > limit {
			return start, end
		}
		start, end = m.Span(0)
		setMatch(c.Interp, m, receiver(c))
	}
}

func defineStringSearch(t *table) {
	t.Def("include?", 1, 1, func(c *call) value { return ruby.Bool(strings.Contains(text(c), c.Text(0))) })
	t.Def("start_with?", 0, many, func(c *call) value {
		return ruby.Bool(slices.ContainsFunc(c.Args, func(arg value) bool {
			re, ok := arg.(*Regexp)
			if !ok {
				return strings.HasPrefix(text(c), c.ToStr(arg).Text())
			}
			if m := search(c.Interp, re, receiver(c), 0); m != nil && m.Before() != "" {
				c.SetLastMatch(nil)
			}
			return c.LastMatch() != nil
		}))
	})
	t.Def("end_with?", 0, many, func(c *call) value {
		return ruby.Bool(slices.ContainsFunc(c.Args, func(arg value) bool { return strings.HasSuffix(text(c), c.ToStr(arg).Text()) }))
	})
	asIndex := func(c *call, start int) value {
		if start < 0 {
			return nil
		}
		return ruby.Int(charCount(c.Interp, receiver(c), start))
	}
	t.Def("index", 1, 2, func(c *call) value {
		offset, ok := startOffset(c.Interp, receiver(c), ruby.Int(intOr(c, 1, 0)))
		if !ok {
			return nil
		}
		start, _ := findFirst(c, offset)
		return asIndex(c, start)
	})
	t.Def("rindex", 1, 2, func(c *call) value {
		size := charCount(c.Interp, receiver(c), len(text(c)))
		offset, ok := startOffset(c.Interp, receiver(c), ruby.Int(min(intOr(c, 1, size), size)))
		if !ok {
			return nil
		}
		start, _ := findLast(c, offset)
		return asIndex(c, start)
	})
	// Without a match, all of the text is on one side of fallback.
	around := func(c *call, start, end, fallback int) value {
		if start < 0 {
			start, end = fallback, fallback
		}
		return derivedList(c, []string{text(c)[:start], text(c)[start:end], text(c)[end:]})
	}
	t.Def("partition", 1, 1, func(c *call) value {
		start, end := findFirst(c, 0)
		return around(c, start, end, len(text(c)))
	})
	t.Def("rpartition", 1, 1, func(c *call) value {
		start, end := findLast(c, len(text(c)))
		return around(c, start, end, 0)
	})
	t.Def("=~", 1, 1, func(c *call) value {
		if _, ok := c.Args[0].(*ruby.String); ok {
			c.Raise(ruby.TypeError, "type mismatch: String given")
		}
		return c.Send(c.Args[0], "=~", c.Self)
	})
	t.Def("match match?", 1, 2, func(c *call) value {
		re := pattern(c, func(source string) string { return source })
		return c.SendBlock(re, c.Name, c.Block, append([]value{c.Self}, c.Args[1:]...)...)
	})
	t.Def("scan", 1, 1, scan)
	t.Def("split", 0, 2, func(c *call) value {
		fields := derivedList(c, split(c))
		if c.Block != nil {
			return yieldAll(c, slices.Values(fields.Items))
		}
		return fields
	})
}

// pattern reads the first argument as a Regexp; source makes one of a String.
func pattern(c *call, source func(string) string) *Regexp {
	if re, ok := c.Args[0].(*Regexp); ok {
		return re
	}
	s, ok := asString(c.Interp, c.Args[0])
	if !ok {
		c.Raise(ruby.TypeError, "wrong argument type %s (expected Regexp)", ruby.Describe(c.Args[0]))
	}
	var flags rbregexp.Flags
	if s.Encoding != "" && !isASCII(s.Text()) {
		flags = rbregexp.NoEncoding
	}
	return compile(c.Interp, source(s.Text()), flags)
}

func scan(c *call) value {
	s, found := receiver(c), list()
	c.SetLastMatch(nil)
	checkMatch(c.Interp, pattern(c, rbregexp.Escape).forSubject(c.Interp, s).Each(s.Text(), func(m *rbregexp.Match) bool {
		groups := setMatch(c.Interp, m, s).groups()
		item := groups[0]
		if len(groups) > 1 {
			item = list(groups[1:]...)
		}
		if c.Block != nil {
			c.Yield(item)
		} else {
			push(c.Interp, found, item)
		}
		return true
	}))
	if c.Block != nil {
		return s
	}
	return found
}

func split(c *call) []string {
	s, limit := text(c), int32Or(c, 1, 0)
	separator, plain := orElse(c.Arg(0), str(" ")).(*ruby.String)
	var fields []string
	switch {
	case limit == 1 && s == "":
		return nil
	case limit == 1:
		return []string{s}
	case s == "":
		if !plain {
			pattern(c, rbregexp.Escape) // checks its type
		}
		return nil
	case !plain || separator.Text() == "":
		fields, err := pattern(c, rbregexp.Escape).forSubject(c.Interp, receiver(c)).Split(s, limit)
		checkMatch(c.Interp, err)
		return fields
	case separator.Text() == " ":
		for {
			s = strings.TrimLeft(s, whitespace)
			i := strings.IndexAny(s, whitespace)
			if i < 0 || len(fields) == limit-1 {
				break
			}
			fields, s = append(fields, s[:i]), s[i:]
		}
		fields = append(fields, s)
	case limit > 0:
		return strings.SplitN(s, separator.Text(), limit)
	default:
		fields = strings.Split(s, separator.Text())
	}
	for limit == 0 && len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func defineSubstitution(t *table) {
	t.Def("sub", 1, 2, substitution(false, false))
	t.Def("sub!", 0, 2, substitution(false, true))
	t.Def("gsub", 1, 2, substitution(true, false))
	t.Def("gsub!", 0, 2, substitution(true, true))
}

func substitution(all, inPlace bool) ruby.Native {
	return func(c *call) value {
		s := receiver(c)
		needArgs(c, 1, 2) // after the check for a frozen String
		if len(c.Args) == 1 && c.Block == nil {
			if !all {
				needArgs(c, 2, 2)
			}
			return enumerate(c)
		}
		if inPlace {
			c.Modify(s)
		}
		re := pattern(c, rbregexp.Escape)
		table, _ := c.Arg(1).(*ruby.Hash)
		var template string
		if len(c.Args) == 2 && table == nil {
			template = c.Text(1)
		}
		var last value
		out, err := re.forSubject(c.Interp, s).ReplaceFunc(s.Text(), all, func(m *rbregexp.Match) (with string, err error) {
			last = setMatch(c.Interp, m, s)
			switch {
			case table != nil:
				with = c.ToS(lookup(c.Interp, table, derived(c, m.Text())))
			case len(c.Args) == 1:
				with = c.ToS(c.Yield(derived(c, m.Text())))
			default:
				with, err = m.Expand(template)
			}
			c.Grow(len(with))
			return with, err
		})
		checkMatch(c.Interp, err)
		c.SetLastMatch(last)
		if !inPlace {
			return derived(c, out)
		}
		s.Set(out)
		return ifChanged(c, last != nil)
	}
}

// A selection is a list of characters as tr and delete take it: "a-z", "^0-9".
type selection struct {
	chars   []rune
	index   map[rune]int // the last place of each in chars
	negated bool
}

func runesOf(s string, bytewise bool) []rune {
	if !bytewise {
		return []rune(s)
	}
	runes := make([]rune, len(s))
	for i := range runes {
		runes[i] = rune(s[i])
	}
	return runes
}

func parseSelection(c *call, i int, mayNegate bool) selection {
	spec, s := runesOf(c.Text(i), receiver(c).Encoding != ""), selection{index: map[rune]int{}}
	if mayNegate && len(spec) > 1 && spec[0] == '^' {
		s.negated, spec = true, spec[1:]
	}
	for len(spec) > 0 {
		if len(spec) > 1 && spec[0] == '\\' {
			spec = spec[1:]
		}
		low, high, used := spec[0], spec[0], 1
		if len(spec) > 2 && spec[1] == '-' {
			high, used = spec[2], 3
			if low > high && !mayNegate { // Ruby reads the replacements only as far as it needs them
				c.Refuse("the range %c-%c among the replacements of %s", low, high, c.Name)
			}
			if low > high {
				c.Raise(ruby.ArgumentError, `invalid range "%c-%c" in string transliteration`, low, high)
			}
		}
		reserve(c.Interp, int(high-low), itemSize)
		for r := low; r <= high; r++ {
			s.index[r], s.chars = len(s.chars), append(s.chars, r)
		}
		spec = spec[used:]
	}
	return s
}

func (s selection) has(r rune) bool {
	_, ok := s.index[r]
	return ok != s.negated
}

// selected tests for membership in the selections of all the arguments.
func selected(c *call) func(rune) bool {
	all := make([]selection, len(c.Args))
	for i := range all {
		all[i] = parseSelection(c, i, true)
	}
	return func(r rune) bool { return !slices.ContainsFunc(all, func(s selection) bool { return !s.has(r) }) }
}

// mapChars is strings.Map over the receiver's characters.
func mapChars(c *call, f func(rune) rune) string {
	if receiver(c).Encoding == "" {
		needValid(c.Interp, receiver(c))
		return strings.Map(f, text(c))
	}
	var out []byte
	for _, b := range []byte(text(c)) {
		if r := f(rune(b)); r >= 0 {
			out = append(out, byte(r))
		}
	}
	return string(out)
}

// translate is tr. It also says whether any character was selected, even if that stays as it is.
func translate(c *call, squeeze bool) (out string, selects bool) {
	c.Text(1)
	if c.Text(0) == "" || text(c) == "" {
		return text(c), false
	}
	from, to := parseSelection(c, 0, true), parseSelection(c, 1, false).chars
	last := rune(-1)
	out = mapChars(c, func(r rune) rune {
		if !from.has(r) {
			last = -1
			return r
		}
		selects = true
		if len(to) == 0 {
			return -1
		}
		i := len(to) - 1
		if !from.negated {
			i = min(i, from.index[r])
		}
		if squeeze && to[i] == last {
			return -1
		}
		last = to[i]
		return last
	})
	return out, selects
}

func defineTranslation(t *table) {
	for name, squeeze := range map[string]bool{"tr": false, "tr_s": true} {
		t.Def(name, 2, 2, func(c *call) value {
			out, _ := translate(c, squeeze)
			return derived(c, out)
		})
		t.Def(name+"!", 2, 2, func(c *call) value {
			out, selects := translate(c, squeeze)
			editable[*ruby.String](c).Set(out)
			return ifChanged(c, selects)
		})
	}
	transform(t, "delete", 0, many, func(c *call, s string) string {
		if s == "" {
			return s
		}
		if len(c.Args) == 0 {
			c.Raise(ruby.ArgumentError, "wrong number of arguments (given 0, expected 1+)")
		}
		drop := selected(c)
		return mapChars(c, func(r rune) rune {
			if drop(r) {
				return -1
			}
			return r
		})
	})
	transform(t, "squeeze", 0, many, func(c *call, _ string) string {
		applies, last := selected(c), rune(-1)
		return mapChars(c, func(r rune) rune {
			if r == last && applies(r) {
				return -1
			}
			last = r
			return r
		})
	})
	t.Def("count", 1, many, func(c *call) value {
		applies := selected(c)
		others := func(r rune) bool { return !applies(r) }
		return ruby.Int(len(slices.DeleteFunc(runesOf(text(c), receiver(c).Encoding != ""), others)))
	})
}
