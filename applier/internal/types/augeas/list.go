package augeas

import (
	"strconv"
	"strings"
)

const hexDigits = digits + "abcdefABCDEF"

// parseList reads an array of strings in Ruby's notation, as onlyif compares with: ['a', "b\n"].
func parseList(text string) (items []string, ok bool) {
	s := &scanner{rest: text}
	punctuation := func(mark string) bool {
		s.takeAll(blanks)
		found := s.takeOneOf(mark) != ""
		s.takeAll(blanks)
		return found
	}
	if !punctuation("[") {
		return nil, false
	}
	for startsWithQuote(s.rest) {
		item, ok := s.rubyString()
		if !ok {
			return nil, false
		}
		items = append(items, item)
		if !punctuation(",") {
			break
		}
	}
	return items, punctuation("]") && s.rest == ""
}

func (s *scanner) rubyString() (text string, ok bool) {
	var out strings.Builder
	quote := s.takeLength(1)
	for s.rest != "" {
		piece := s.takeLength(1)
		if piece == quote {
			return out.String(), true
		}
		if piece == `\` {
			piece = s.takeOneOf(quote, `\`)
		}
		if piece == "" && quote == `"` {
			piece = s.escape()
		}
		if piece == "" {
			return "", false
		}
		out.WriteString(piece)
	}
	return "", false
}

// escape reads what follows a backslash between double quotes. It gives "" for what is no escape.
func (s *scanner) escape() string {
	if letter := s.takeOneOf("a", "b", "t", "n", "v", "f", "r", "e", "s"); letter != "" {
		i := strings.Index("abtnvfres", letter)
		return "\a\b\t\n\v\f\r\x1b "[i : i+1]
	}
	switch s.takeOneOf("u{", "u", "x") {
	case "u{":
		var runes []rune
		for code, ok := s.number(hexDigits, 16, 6); ok; code, ok = s.number(hexDigits, 16, 6) {
			runes = append(runes, rune(code))
			s.takeAll(blanks)
		}
		if s.takeOneOf("}") != "" {
			return string(runes)
		}
	case "u":
		before := len(s.rest)
		if code, _ := s.number(hexDigits, 16, 4); before-len(s.rest) == 4 {
			return string(rune(code))
		}
	case "x":
		if code, ok := s.number(hexDigits, 16, 2); ok {
			return string([]byte{byte(code)})
		}
	default:
		if code, ok := s.number("01234567", 8, 3); ok {
			return string([]byte{byte(code)})
		}
	}
	return ""
}

// number reads at most so many digits.
func (s *scanner) number(allowed string, base, most int) (n int64, ok bool) {
	length := min(most, len(s.rest)-len(strings.TrimLeft(s.rest, allowed)))
	n, err := strconv.ParseInt(s.takeLength(length), base, 32)
	return n, err == nil
}
