package pql

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

// matcher compiles one of PostgreSQL's regular expressions.
func (r *run) matcher(pattern string) (func(string) bool, error) {
	translated, err := translateRegexp(pattern)
	if err != nil {
		return nil, err
	}
	if linear, err := regexp.Compile(translated); err == nil {
		return linear.MatchString, nil
	}
	// Look-around and back references need backtracking, which needs a limit.
	backtracking, err := regexp2.Compile(translated, regexp2.RE2)
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", pattern, err)
	}
	backtracking.MatchTimeout = time.Second
	return func(text string) bool {
		if r.failure != nil {
			return false
		}
		matches, err := backtracking.MatchString(text)
		if err != nil {
			r.fail(fmt.Errorf("the regular expression %q takes too long", pattern))
		}
		return matches
	}, nil
}

// translateRegexp rewrites what PostgreSQL spells in its own way. There, a newline is a character like any other.
func translateRegexp(pattern string) (string, error) {
	if literal, isLiteral := strings.CutPrefix(pattern, "***="); isLiteral {
		return regexp.QuoteMeta(literal), nil
	}
	rest := strings.TrimPrefix(pattern, "***:")
	if options, hasGroup := strings.CutPrefix(rest, "(?"); hasGroup {
		other := strings.TrimLeft(options, "is")
		if other != "" && 'a' <= other[0] && other[0] <= 'z' {
			return "", unsupported("the option '%c' in the regular expression %q", other[0], pattern)
		}
	}
	var b strings.Builder
	b.WriteString("(?s)")
	for rest != "" {
		var piece string
		piece, rest = nextRegexpPiece(rest)
		b.WriteString(respell(piece))
	}
	return b.String(), nil
}

// nextRegexpPiece cuts off an escape, a whole bracket expression, or one byte.
func nextRegexpPiece(pattern string) (piece, rest string) {
	end := 1
	switch pattern[0] {
	case '\\':
		end = 2
	case '[':
		end = bracketEnd(pattern)
	}
	end = min(end, len(pattern))
	return pattern[:end], pattern[end:]
}

func bracketEnd(pattern string) int {
	rest := strings.TrimPrefix(pattern[1:], "^")
	rest = strings.TrimPrefix(rest, "]") // it stands for itself there
	for rest != "" && rest[0] != ']' {
		classLength := strings.Index(rest, ":]") + len(":]")
		switch {
		case strings.HasPrefix(rest, "[:") && classLength > len(":]"):
			rest = rest[classLength:]
		case rest[0] == '\\' && len(rest) > 1:
			rest = rest[2:]
		default:
			rest = rest[1:]
		}
	}
	return len(pattern) - len(rest) + 1
}

func respell(piece string) string {
	switch piece {
	case `\y`:
		return `\b`
	case `\Y`:
		return `\B`
	case `\m`, "[[:<:]]":
		return `\b(?=\w)`
	case `\M`, "[[:>:]]":
		return `\b(?<=\w)`
	case `\b`:
		return `\x08`
	case `\B`:
		return `\\`
	case `\Z`, "$":
		return `\z`
	}
	return piece
}
