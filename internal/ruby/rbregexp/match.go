package rbregexp

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// MaxResult bounds the text that a replacement may build.
const MaxResult = 256 << 20

// ErrTooLong reports a replacement that would pass MaxResult.
var ErrTooLong = errors.New("the result of the substitution is longer than 256 MiB")

// A Match is one successful search. Group 0 is the whole of it.
type Match struct {
	Regexp  *Regexp
	Subject string
	spans   []int
}

// Len counts the groups, group 0 included.
func (m *Match) Len() int { return len(m.spans) / 2 }

// Span returns where a group starts and ends, or -1, -1 if it took no part or does not exist.
func (m *Match) Span(group int) (start, end int) {
	if group < 0 || group >= m.Len() {
		return -1, -1
	}
	return m.spans[2*group], m.spans[2*group+1]
}

// Group returns a group's text, and whether it took part.
func (m *Match) Group(group int) (string, bool) {
	start, end := m.Span(group)
	if start < 0 {
		return "", false
	}
	return m.Subject[start:end], true
}

// Index returns the number of the last group of that name that took part, else of the last one; -1 if there is none.
func (m *Match) Index(name string) int {
	groups := m.Regexp.GroupsNamed(name)
	if len(groups) == 0 {
		return -1
	}
	for i := len(groups) - 1; i >= 0; i-- {
		if start, _ := m.Span(groups[i]); start >= 0 {
			return groups[i]
		}
	}
	return groups[len(groups)-1]
}

// Text returns the matched text.
func (m *Match) Text() string { return m.Subject[m.spans[0]:m.spans[1]] }

// Before returns the text before the match.
func (m *Match) Before() string { return m.Subject[:m.spans[0]] }

// After returns the text after the match.
func (m *Match) After() string { return m.Subject[m.spans[1]:] }

// Expand fills in a replacement as String#sub does: \0 to \9, \&, \`, \', \\ and \k<name>.
func (m *Match) Expand(template string) (string, error) {
	if !strings.Contains(template, `\`) {
		return template, nil
	}
	var b strings.Builder
	for i := 0; i < len(template); i++ {
		if template[i] != '\\' || i+1 == len(template) {
			b.WriteByte(template[i])
			continue
		}
		i++
		var text string
		switch c := template[i]; {
		case c == '0' || c == '&':
			text = m.Text()
		case c >= '1' && c <= '9':
			if m.Regexp.tree.names == nil {
				text, _ = m.Group(int(c - '0'))
			}
		case c == '`':
			text = m.Before()
		case c == '\'':
			text = m.After()
		case c == '\\':
			text = `\`
		case strings.HasPrefix(template[i:], "k<"):
			name, _, closed := strings.Cut(template[i+2:], ">")
			if !closed {
				return "", errors.New("invalid group name reference format")
			}
			if m.Index(name) < 0 {
				return "", fmt.Errorf("undefined group name reference: %s", name)
			}
			text, _ = m.Group(m.Index(name))
			i += len(name) + 2
		default:
			text = template[i-1 : i+1]
		}
		b.WriteString(text)
		if b.Len() > MaxResult {
			return "", ErrTooLong
		}
	}
	return b.String(), nil
}

// A Searcher looks for one pattern in one subject, which it decodes only once.
type Searcher struct {
	re      *Regexp
	text    string
	runes   []rune
	offsets []int // byte offset of each rune and of the end; nil when each rune is one byte
	base    int   // what to take off each of offsets
	ascii   bool
}

// In prepares for repeated searches of a text.
func (re *Regexp) In(text string) *Searcher {
	s := re.searcher(text, nil)
	return &s
}

// searcher uses room for the text's runes, if it is large enough.
func (re *Regexp) searcher(text string, room []rune) Searcher {
	s := Searcher{re: re, text: text, ascii: true}
	if re.tree.literal != "" {
		return s
	}
	s.runes = slices.Grow(room[:0], len(text))
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			s.ascii = false
			break
		}
		s.runes = append(s.runes, rune(text[i]))
	}
	if s.ascii {
		return s
	}
	s.runes = s.runes[:0]
	for i := 0; i < len(text); {
		r, n := utf8.DecodeRuneInString(text[i:])
		if text[i] >= utf8.RuneSelf && (n == 1 || re.flags&NoEncoding != 0) {
			r, n = rawByte+rune(text[i]), 1
		}
		s.runes, s.offsets = append(s.runes, r), append(s.offsets, i)
		i += n
	}
	s.offsets = append(s.offsets, len(text))
	return s
}

// Find returns the first match at or after an offset, or nil. Anchors and look-behind see the whole subject.
func (s *Searcher) Find(from int) (*Match, error) {
	if from < 0 || from > len(s.text) {
		return nil, nil
	}
	t := s.re.tree
	if t.literal != "" {
		i := strings.Index(s.text[from:], t.literal)
		if i < 0 {
			return nil, nil
		}
		return &Match{s.re, s.text, []int{from + i, from + i + len(t.literal)}}, nil
	}
	prog, err := s.re.program(s.ascii)
	if err != nil {
		return nil, err
	}
	if s.offsets != nil {
		from = sort.SearchInts(s.offsets, from+s.base)
	}
	found, err := prog.FindRunesMatchStartingAt(s.runes, from)
	if err != nil {
		return nil, &RunawayError{s.re.source}
	}
	if found == nil {
		return nil, nil
	}
	if g := found.GroupByName(strconv.Itoa(len(t.groups) + 2)); t.cut && g != nil && len(g.Captures) > 0 {
		reason := fmt.Sprintf(`recursion through \g<...> more than %d deep is not supported`, t.depth)
		return nil, &SyntaxError{Reason: reason, Source: s.re.source, Unsupported: true}
	}
	spans := make([]int, 2*len(t.groups)+2)
	for i := range len(t.groups) + 1 {
		spans[2*i], spans[2*i+1] = -1, -1
		if g := found.GroupByNumber(i); g != nil && (i == 0 || len(g.Captures) > 0) {
			spans[2*i], spans[2*i+1] = s.offset(g.Index), s.offset(g.Index+g.Length)
		}
	}
	if t.keeps {
		if g := found.GroupByNumber(len(t.groups) + 1); g != nil && len(g.Captures) > 0 {
			spans[0] = min(s.offset(g.Index), spans[1])
		}
	}
	return &Match{s.re, s.text, spans}, nil
}

func (s *Searcher) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	return s.offsets[index] - s.base
}

// Rest prepares a search for another pattern in the text from an offset on, without decoding it again.
func (s *Searcher) Rest(re *Regexp, from int) *Searcher {
	first := from
	if s.offsets != nil {
		first = sort.SearchInts(s.offsets, from+s.base)
	}
	isDecoded := s.runes != nil && s.re.flags&NoEncoding == re.flags&NoEncoding
	if !isDecoded || s.offset(first) != from {
		return re.In(s.text[from:])
	}
	rest := &Searcher{re: re, text: s.text[from:], runes: s.runes[first:], base: s.base + from, ascii: s.ascii}
	if s.offsets != nil {
		rest.offsets = s.offsets[first:]
	}
	return rest
}

// past returns the offset one character after at; beyond the text if at is its end.
func (s *Searcher) past(at int) int {
	if s.re.flags&NoEncoding != 0 {
		return at + 1
	}
	_, n := utf8.DecodeRuneInString(s.text[at:])
	return at + max(n, 1)
}

// Find returns the first match at or after an offset, or nil.
func (re *Regexp) Find(text string, from int) (*Match, error) { return re.In(text).Find(from) }

// runeRooms spares each check of a Pattern a copy of its text.
var runeRooms = sync.Pool{New: func() any { return new([256]rune) }}

// MatchString reports whether the pattern matches anywhere in the text.
func (re *Regexp) MatchString(text string) (bool, error) {
	if re.tree.literal != "" {
		return strings.Contains(text, re.tree.literal), nil
	}
	return re.verdicts.of(text, re.matchAfresh)
}

func (re *Regexp) matchAfresh(text string) (bool, error) {
	if re.tree.cut {
		m, err := re.In(text).Find(0)
		return m != nil, err
	}
	room := runeRooms.Get().(*[256]rune)
	defer runeRooms.Put(room)
	s := re.searcher(text, room[:])
	prog, err := re.program(s.ascii)
	if err != nil {
		return false, err
	}
	ok, err := prog.MatchRunes(s.runes)
	if err != nil {
		return false, &RunawayError{re.source}
	}
	return ok, nil
}

// Each visits the matches that String#scan finds, until visit returns false.
func (re *Regexp) Each(text string, visit func(*Match) bool) error {
	s := re.In(text)
	for at := 0; ; {
		m, err := s.Find(at)
		if m == nil || !visit(m) {
			return err
		}
		at = m.spans[1]
		if at == m.spans[0] {
			at = s.past(at)
		}
	}
}

// ReplaceFunc replaces the first match, or all of them, with what the function returns.
func (re *Regexp) ReplaceFunc(text string, all bool, replace func(*Match) (string, error)) (string, error) {
	var b strings.Builder
	var failure error
	copied := 0
	err := re.Each(text, func(m *Match) bool {
		var with string
		with, failure = replace(m)
		if failure == nil && b.Len()+len(with) > MaxResult {
			failure = ErrTooLong
		}
		if failure != nil {
			return false
		}
		b.WriteString(text[copied:max(copied, m.spans[0])])
		b.WriteString(with)
		copied = m.spans[1]
		return all
	})
	if failure != nil {
		return "", failure
	}
	if err != nil {
		return "", err
	}
	return b.String() + text[copied:], nil
}

// Split is String#split: captures are fields too, a positive limit caps the pieces, and with a limit of 0
// empty fields at the end are dropped.
func (re *Regexp) Split(text string, limit int) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	var fields []string
	s := re.In(text)
	begin := 0
	for at, pieces := 0, 1; limit <= 0 || pieces < limit; {
		m, err := s.Find(at)
		if err != nil {
			return nil, err
		}
		if m == nil {
			break
		}
		start, end := m.Span(0)
		if start == end && start == begin {
			at = s.past(start)
			continue
		}
		fields = append(fields, text[begin:max(begin, start)])
		for i := 1; i < m.Len(); i++ {
			if g, ok := m.Group(i); ok {
				fields = append(fields, g)
			}
		}
		begin, at = end, end
		pieces++
	}
	fields = append(fields, text[begin:])
	for limit == 0 && len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields, nil
}
