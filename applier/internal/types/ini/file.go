package ini

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const spaces = " \t\r\n\f\v"

// syntax is how one resource reads and writes its file.
type syntax struct {
	separator      string // between a new setting and its value
	prefix, suffix string // around a section's name
	indentChar     string
	indentWidth    int // negative: as the section's other settings
}

// file is the lines of an INI file, without their line feeds. Edits touch only the lines they must.
type file struct {
	syntax
	lines []string
}

func parse(text string, s syntax) *file {
	f := &file{syntax: s}
	if text != "" {
		f.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	return f
}

func (f *file) String() string {
	if len(f.lines) == 0 {
		return ""
	}
	return strings.Join(f.lines, "\n") + "\n"
}

func (f *file) header(line string) (name string, ok bool) {
	if line, ok = strings.CutPrefix(strings.Trim(line, spaces), f.prefix); !ok {
		return "", false
	}
	return strings.CutSuffix(line, f.suffix)
}

// section finds the lines under a header. If the name occurs twice, the last counts.
// The nameless section is whatever precedes the first header, and always exists.
func (f *file) section(name string) (from, to int, ok bool) {
	ok, to = name == "", len(f.lines)
	open := ok
	for i, line := range f.lines {
		found, isHeader := f.header(line)
		switch {
		case !isHeader:
		case found == name && name != "":
			from, to, ok, open = i+1, len(f.lines), true, true
		case open:
			to, open = i, false
		}
	}
	return from, to, ok
}

// assignment splits "  key = value". It gives the key, and where the key and the value start.
func (f *file) assignment(line string) (key string, indent, valueAt int, ok bool) {
	indent = len(line) - len(strings.TrimLeft(line, spaces))
	if indent == len(line) || line[indent] == '#' || line[indent] == ';' {
		return "", 0, 0, false
	}
	mark := strings.Trim(f.separator, spaces)
	_, first := utf8.DecodeRuneInString(line[indent:])
	for end := indent + first; end <= len(line); end++ {
		if last := line[end-1]; end > indent+first && (strings.IndexByte(spaces, last) >= 0 || strings.IndexByte(mark, last) >= 0) {
			continue
		}
		rest := strings.TrimLeft(line[end:], spaces)
		var found bool
		if mark == "" && f.separator != "" {
			found = strings.Contains(line[end:len(line)-len(rest)], " ")
		} else {
			rest, found = strings.CutPrefix(rest, mark)
		}
		if found {
			return line[indent:end], indent, len(line) - len(strings.TrimLeft(rest, " \t")), true
		}
	}
	return "", 0, 0, false
}

// get returns the last value that the section gives to setting.
func (f *file) get(section, setting string) (value string, found bool) {
	from, to, ok := f.section(section)
	if !ok {
		return "", false
	}
	for _, line := range f.lines[from:to] {
		if key, _, at, ok := f.assignment(line); ok && key == setting {
			value, found = line[at:], true
		}
	}
	return value, found
}

// open finds a section, or starts it at the end of the file.
func (f *file) open(section string) (from, to int) {
	if from, to, ok := f.section(section); ok {
		return from, to
	}
	if len(f.lines) > 0 {
		f.lines = append(f.lines, "")
	}
	f.lines = append(f.lines, f.prefix+section+f.suffix)
	return len(f.lines), len(f.lines)
}

// set changes a setting in place. A new one goes under a commented-out example
// of itself, or else at the end of its section, above any blank lines.
func (f *file) set(section, setting, value string) {
	from, to := f.open(section)
	least, example, end, found := -1, -1, from, false
	for i := from; i < to; i++ {
		line := f.lines[i]
		bare := strings.TrimLeft(line, spaces)
		if bare != "" {
			end = i + 1
		}
		if key, indent, at, ok := f.assignment(line); ok {
			if least < 0 || indent < least {
				least = indent
			}
			if key == setting {
				f.lines[i], found = line[:at]+value, true
			}
		} else if key, _, _, ok := f.assignment(strings.TrimLeft(bare, "#;")); ok && key == setting && example < 0 {
			example = i
		}
	}
	if found {
		return
	}
	if f.indentWidth >= 0 {
		least = f.indentWidth
	}
	added := []string{strings.Repeat(f.indentChar, max(least, 0)) + setting + f.separator + value}
	switch {
	case example >= 0:
		end = example + 1
	case to == 0 && len(f.lines) > 0:
		added = append(added, "") // parts it from the first header
	}
	f.lines = slices.Insert(f.lines, end, added...)
}

// remove deletes a setting, and the header too if that leaves no line under it.
func (f *file) remove(section, setting string) {
	from, to, ok := f.section(section)
	if !ok {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(f.lines[from:to]), func(line string) bool {
		key, _, _, ok := f.assignment(line)
		return ok && key == setting
	})
	if len(kept) == 0 && to > from && section != "" {
		from--
	}
	f.lines = slices.Replace(f.lines, from, to, kept...)
}
