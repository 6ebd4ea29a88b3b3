package attributes

import "strings"

// matchPath matches a pattern against a path, folder by folder, where "**" stands for any number of them.
// Like matchName it goes back only to the last star, so no pattern takes long.
func matchPath(pattern, names []string) bool {
	p, n := 0, 0
	starAt, resume := -1, 0
	for n < len(names) {
		isStars := p < len(pattern) && len(pattern[p]) >= 2 && strings.Trim(pattern[p], "*") == ""
		switch {
		case isStars && p == len(pattern)-1:
			return true
		case isStars:
			p++
			starAt, resume = p, n
		case p < len(pattern) && matchName(pattern[p], names[n]):
			p++
			n++
		case starAt < 0:
			return false
		default:
			resume++
			p, n = starAt, resume
		}
	}
	return p == len(pattern)
}

// matchName is fnmatch(3) on bytes, as in git. path.Match has neither "[!a]" nor "[[:digit:]]".
func matchName(pattern, name string) bool {
	p, n := 0, 0
	starAt, resume := -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			starAt, resume = p, n
			continue
		}
		width, matched := matchByte(pattern[p:], name[n])
		switch {
		case matched:
			p += width
			n++
		case starAt < 0:
			return false
		default:
			resume++
			p, n = starAt, resume
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchByte holds c against the pattern's first element, and says how long that is.
func matchByte(pattern string, c byte) (width int, matched bool) {
	switch {
	case pattern == "":
		return 0, false
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '\\':
		return 2, len(pattern) > 1 && pattern[1] == c
	case pattern[0] == '[':
		return matchSet(pattern, c)
	}
	return 1, pattern[0] == c
}

func matchSet(pattern string, c byte) (width int, matched bool) {
	rest := pattern[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	for first := true; rest != ""; first = false {
		if rest[0] == ']' && !first {
			return len(pattern) - len(rest) + 1, matched != negated
		}
		if class, after, ok := strings.Cut(rest, ":]"); ok && strings.HasPrefix(class, "[:") {
			matched = matched || inClass(class[2:], c)
			rest = after
			continue
		}
		var low byte
		low, rest = takeByte(rest)
		high := low
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, rest = takeByte(rest[1:])
		}
		matched = matched || c == low || low <= c && c <= high
	}
	return 0, false // it is never closed
}

func takeByte(text string) (byte, string) {
	if text[0] == '\\' && len(text) > 1 {
		text = text[1:]
	}
	return text[0], text[1:]
}

func inClass(class string, c byte) bool {
	ranges := map[string]string{ // each pair is a first and a last byte
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
		"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[class]
	for i := 0; i < len(ranges); i += 2 {
		if ranges[i] <= c && c <= ranges[i+1] {
			return true
		}
	}
	return false
}
