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

// document is the lines of an INI file, without their line feeds. All the resources of that file share it.
type document struct {
	sections []*section          // the first is nameless, and holds whatever precedes the first header
	byName   map[string]*section // if a name occurs twice, the last counts
}

type section struct {
	name, header string
	lines        []string

	lookups int                          // since its last edit
	values  map[string]map[string]string // by separator and then by key, once there have been enough lookups
}

// file is a document as one resource reads and writes it. Edits touch only the lines they must.
type file struct {
	syntax
	*document
}

func parse(text string, s syntax) *file {
	f := &file{s, &document{byName: map[string]*section{}}}
	current := f.addSection("", "")
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if name, isHeader := f.header(line); isHeader {
			current = f.addSection(name, line)
		} else {
			current.lines = append(current.lines, line)
		}
	}
	return f
}

func (d *document) addSection(name, header string) *section {
	s := &section{name: name, header: header}
	if name != "" || len(d.sections) == 0 {
		d.byName[name] = s
	}
	d.sections = append(d.sections, s)
	return s
}

func (d *document) String() string {
	var b strings.Builder
	for i, s := range d.sections {
		if i > 0 {
			b.WriteString(s.header)
			b.WriteByte('\n')
		}
		for _, line := range s.lines {
			b.WriteString(line)
			b.WriteByte('\n')
		}
	}
	return b.String()
}

func (f *file) header(line string) (name string, ok bool) {
	line, ok = strings.CutPrefix(strings.Trim(line, spaces), f.prefix)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(line, f.suffix)
}

// has reports whether there is such a section. The nameless one always exists.
func (d *document) has(section string) bool { return d.byName[section] != nil }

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
	const lookupsBeforeIndex = 16
	s := f.byName[section]
	if s == nil {
		return "", false
	}
	s.lookups++
	if s.lookups > lookupsBeforeIndex {
		value, found = f.index(s)[setting]
		return value, found
	}
	for _, line := range slices.Backward(s.lines) {
		if at, ok := f.sets(line, setting); ok {
			return line[at:], true
		}
	}
	return "", false
}

func (f *file) index(s *section) map[string]string {
	values := s.values[f.separator]
	if values != nil {
		return values
	}
	values = make(map[string]string, len(s.lines))
	for _, line := range s.lines {
		if key, _, at, ok := f.assignment(line); ok {
			values[key] = line[at:]
		}
	}
	if s.values == nil {
		s.values = map[string]map[string]string{}
	}
	s.values[f.separator] = values
	return values
}

// sets reports whether a line assigns to setting, and where its value starts.
func (f *file) sets(line, setting string) (valueAt int, ok bool) {
	if !strings.HasPrefix(unindented(line), setting) {
		return 0, false // most lines, ruled out cheaply
	}
	key, _, valueAt, ok := f.assignment(line)
	return valueAt, ok && key == setting
}

func unindented(line string) string {
	if line == "" || line[0] > ' ' {
		return line
	}
	return strings.TrimLeft(line, spaces)
}

// open finds a section, or starts it at the end of the file.
func (f *file) open(name string) *section {
	if s := f.byName[name]; s != nil {
		return s
	}
	last := f.sections[len(f.sections)-1]
	if empty := len(f.sections) == 1 && len(last.lines) == 0; !empty {
		last.lines = append(last.lines, "")
	}
	return f.addSection(name, f.prefix+name+f.suffix)
}

// set changes a setting in place, or adds it.
func (f *file) set(section, setting, value string) {
	s := f.open(section)
	written := ""
	for i, line := range s.lines {
		if at, ok := f.sets(line, setting); ok {
			written = line[:at] + value
			s.lines[i] = written
		}
	}
	if written == "" {
		written = strings.Repeat(f.indentChar, f.indent(s)) + setting + f.separator + value
		f.insert(s, setting, written)
	}
	s.lookups, s.values = 0, nil

	_, isHeader := f.header(written)
	if isHeader || strings.Contains(written, "\n") {
		*f.document = *parse(f.String(), f.syntax).document // it is not the one plain line that it seems
	}
}

// indent gives the width for a new setting: as declared, or else the least in its section.
func (f *file) indent(s *section) int {
	if f.indentWidth >= 0 {
		return f.indentWidth
	}
	least := -1
	for i := 0; i < len(s.lines) && least != 0; i++ {
		if _, indent, _, ok := f.assignment(s.lines[i]); ok && (least < 0 || indent < least) {
			least = indent
		}
	}
	return max(least, 0)
}

// insert puts a new setting under a commented-out example of itself, or else at the end of its section, above any blank lines.
func (f *file) insert(s *section, setting, line string) {
	example := slices.IndexFunc(s.lines, func(line string) bool {
		bare := unindented(line)
		if bare == "" || bare[0] != '#' && bare[0] != ';' {
			return false
		}
		_, ok := f.sets(strings.TrimLeft(bare, "#;"), setting)
		return ok
	})
	if example >= 0 {
		s.lines = slices.Insert(s.lines, example+1, line)
		return
	}
	if s == f.sections[0] && len(s.lines) == 0 && len(f.sections) > 1 {
		s.lines = []string{line, ""} // the blank line parts it from the first header
		return
	}
	end := len(s.lines)
	for end > 0 && unindented(s.lines[end-1]) == "" {
		end--
	}
	s.lines = slices.Insert(s.lines, end, line)
}

// remove deletes a setting, and the header too if that leaves no line under it.
func (f *file) remove(name, setting string) {
	s := f.byName[name]
	if s == nil || len(s.lines) == 0 {
		return
	}
	s.lines = slices.DeleteFunc(s.lines, func(line string) bool {
		_, ok := f.sets(line, setting)
		return ok
	})
	s.lookups, s.values = 0, nil
	if len(s.lines) > 0 || name == "" {
		return
	}
	f.sections = slices.DeleteFunc(f.sections, func(other *section) bool { return other == s })
	delete(f.byName, name)
	for _, other := range f.sections {
		if other.name == name {
			f.byName[name] = other
		}
	}
}
