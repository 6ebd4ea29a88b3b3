// Package rbtime writes and reads times by Ruby's format strings.
package rbtime

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxWidth is the widest field. A directive that asks for more is left as it stands.
const maxWidth = 1024

// shorthand gives the format for which a directive such as %F stands.
func shorthand(verb byte) string {
	switch verb {
	case 'c':
		return "%a %b %e %H:%M:%S %Y"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'F':
		return "%Y-%m-%d"
	case 'T', 'X':
		return "%H:%M:%S"
	case 'R':
		return "%H:%M"
	case 'r':
		return "%I:%M:%S %p"
	case 'v':
		return "%e-%^b-%Y"
	}
	return ""
}

type directive struct {
	pad           byte // '0', '_', '-', or 0 for the field's own
	upper, swap   bool
	width, colons int
	verb          byte
}

// scanDirective reads what follows a %, and returns how many bytes that took; 0 if it is cut short.
func scanDirective(text string) (d directive, size int) {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '_' || c == '-' || c == '0' && d.width == 0:
			d.pad = c
		case '0' <= c && c <= '9':
			d.width = d.width*10 + int(c-'0')
			if d.width > maxWidth {
				return d, 0
			}
		case c == '^':
			d.upper = true
		case c == '#':
			d.swap = true
		case c == ':':
			d.colons++
		case c == 'E' || c == 'O':
			allowed := "cCxXyY"
			if c == 'O' {
				allowed = "deHkIlmMSuUVwWy"
			}
			if i+1 == len(text) || strings.IndexByte(allowed, text[i+1]) < 0 {
				return d, 0
			}
		default:
			d.verb = c
			return d, i + 1
		}
	}
	return d, 0
}

// IsCutShort reports whether a format ends in a lone %, which Ruby refuses and Strftime writes as it is.
func IsCutShort(format string) bool {
	return (len(format)-len(strings.TrimRight(format, "%")))%2 == 1
}

// Strftime is Time#strftime. %Z writes the name of t's zone, which a fixed offset may lack.
func Strftime(t time.Time, format string) string {
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(format, "%")
		out.WriteString(literal)
		if !found {
			return out.String()
		}
		d, size := scanDirective(rest)
		text, ok := d.format(t)
		if !ok {
			text, size = "%", 0
		}
		out.WriteString(text)
		format = rest[size:]
	}
}

func (d directive) format(t time.Time) (string, bool) {
	if d.verb == 'z' && d.colons <= 3 {
		return d.offset(t), true
	}
	if d.colons > 0 {
		return "", false
	}
	if d.verb == 'L' || d.verb == 'N' {
		width := d.width
		if width == 0 {
			width = 9
			if d.verb == 'L' {
				width = 3
			}
		}
		return (fmt.Sprintf("%09d", t.Nanosecond()) + strings.Repeat("0", width))[:width], true
	}
	if n, width, ok := numericField(t, d.verb); ok {
		if d.pad == 0 && strings.IndexByte("ekl", d.verb) >= 0 {
			d.pad = '_'
		}
		if d.width > 0 {
			width = d.width
		}
		return d.number(n, width), true
	}
	text, ok := textField(t, d.verb)
	if d.swap && (d.verb == 'p' || d.verb == 'Z') {
		text = strings.ToLower(text)
	} else if d.upper || d.swap && shorthand(d.verb) == "" {
		text = strings.ToUpper(text)
	}
	fill := " "
	if d.pad == '0' {
		fill = "0"
	}
	if d.pad != '-' {
		text = strings.Repeat(fill, max(0, d.width-len(text))) + text
	}
	return text, ok
}

func (d directive) number(n int64, width int) string {
	switch d.pad {
	case '-':
		return strconv.FormatInt(n, 10)
	case '_':
		return fmt.Sprintf("%*d", width, n)
	}
	return fmt.Sprintf("%0*d", width, n)
}

func numericField(t time.Time, verb byte) (value int64, width int, ok bool) {
	var n int
	width = 2
	isoYear, isoWeek := t.ISOWeek()
	sinceMonday := (int(t.Weekday()) + 6) % 7
	switch verb {
	case 's':
		return t.Unix(), 1, true
	case 'Y', 'G':
		n, width = t.Year(), 4
		if verb == 'G' {
			n = isoYear
		}
		if n < 0 {
			width++
		}
	case 'C':
		n = t.Year() / 100
	case 'y':
		n = (t.Year()%100 + 100) % 100
	case 'g':
		n = (isoYear%100 + 100) % 100
	case 'm':
		n = int(t.Month())
	case 'd', 'e':
		n = t.Day()
	case 'j':
		n, width = t.YearDay(), 3
	case 'H', 'k':
		n = t.Hour()
	case 'I', 'l':
		n = (t.Hour()+11)%12 + 1
	case 'M':
		n = t.Minute()
	case 'S':
		n = t.Second()
	case 'u':
		n, width = sinceMonday+1, 1
	case 'w':
		n, width = int(t.Weekday()), 1
	case 'U':
		n = (t.YearDay() + 6 - int(t.Weekday())) / 7
	case 'W':
		n = (t.YearDay() + 6 - sinceMonday) / 7
	case 'V':
		n = isoWeek
	default:
		return 0, 0, false
	}
	return int64(n), width, true
}

func textField(t time.Time, verb byte) (string, bool) {
	if i := strings.IndexByte("AaBbhpP", verb); i >= 0 {
		return t.Format([...]string{"Monday", "Mon", "January", "Jan", "Jan", "PM", "pm"}[i]), true
	}
	if i := strings.IndexByte("nt%", verb); i >= 0 {
		return "\n\t%"[i : i+1], true
	}
	if verb == 'Z' {
		name, _ := t.Zone()
		return name, true
	}
	if format := shorthand(verb); format != "" {
		return Strftime(t, format), true
	}
	return "", false
}

func (d directive) offset(t time.Time) string {
	name, seconds := t.Zone()
	sign := "+"
	if seconds < 0 || d.pad == '-' && name == "UTC" {
		sign, seconds = "-", -seconds
	}
	var tail string
	switch minutes := seconds / 60 % 60; {
	case d.colons == 0:
		tail = fmt.Sprintf("%02d", minutes)
	case d.colons == 2 || d.colons == 3 && seconds%60 != 0:
		tail = fmt.Sprintf(":%02d:%02d", minutes, seconds%60)
	case d.colons == 1 || minutes != 0:
		tail = fmt.Sprintf(":%02d", minutes)
	}
	width := max(3, d.width-len(tail))
	if d.pad == '_' {
		return fmt.Sprintf("%*s%s", width, sign+strconv.Itoa(seconds/3600), tail)
	}
	return fmt.Sprintf("%s%0*d%s", sign, width-1, seconds/3600, tail)
}
