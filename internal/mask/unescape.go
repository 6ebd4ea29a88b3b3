package mask

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

// looksEscaped reports whether text has a backslash, or a quote as a shell, YAML or CSV puts one inside others.
func looksEscaped(text string) bool {
	return strings.Contains(text, `\`) || strings.Contains(text, `''`) || strings.Contains(text, `""`) || strings.Contains(text, `'"`)
}

// unescape undoes quoting without knowing its kind or depth: it drops every quote and backslash, and reads
// the escapes that Ruby, Puppet, JSON and Go share. A secret and any quoted form of it come out the same.
// It also gives the bytes of text that each byte of the result came from.
func unescape(text string) (string, []span) {
	out, origins := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for at := 0; at < len(text); {
		from, meant := at, text[at:at+1]
		at++
		switch meant {
		case `'`, `"`:
			continue
		case `\`:
			rest := strings.TrimLeft(text[at:], `\`)
			var length int
			meant, length = readEscape(rest)
			at = len(text) - len(rest) + length
			meant = strings.Trim(meant, `'"\`)
		}
		for i := range len(meant) {
			out, origins = append(out, meant[i]), append(origins, span{from, at})
		}
	}
	return string(out), origins
}

// readEscape reads what follows a backslash, and says how much that was. A character that stands for itself is left.
func readEscape(text string) (meant string, length int) {
	const letters, controls = "abefnrtv", "\a\b\x1b\f\n\r\t\v"
	if text == "" {
		return "", 0
	}
	if i := strings.IndexByte(letters, text[0]); i >= 0 {
		return controls[i : i+1], 1
	}
	if b, ok := hexAfter(text, "x", 2); ok {
		return string([]byte{byte(b)}), 3
	}
	if r, ok := hexAfter(text, "U", 8); ok {
		return string(r), 9
	}
	if r, ok := hexAfter(text, "u", 4); ok {
		rest := strings.TrimLeft(text[5:], `\`)
		if low, ok := hexAfter(rest, "u", 4); ok && utf16.IsSurrogate(r) {
			return string(utf16.DecodeRune(r, low)), len(text) - len(rest) + 5
		}
		return string(r), 5
	}
	if end := strings.IndexByte(text[:min(len(text), 9)], '}'); end > 2 {
		if r, ok := hexAfter(text, "u{", end-2); ok {
			return string(r), end + 1
		}
	}
	return "", 0
}

func hexAfter(text, prefix string, digits int) (rune, bool) {
	rest, found := strings.CutPrefix(text, prefix)
	if !found || len(rest) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], 16, 31)
	return rune(n), err == nil
}
