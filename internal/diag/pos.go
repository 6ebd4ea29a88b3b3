// Package diag owns positions in source files, the errors that point at them,
// and the log entries that every other package reports through.
package diag

import (
	"strconv"
	"strings"
)

// Source is one file. Text may be empty when only the path is known.
type Source struct {
	Path string
	Text string
}

// Line returns the text of line n, counted from 1, without its line ending.
func (s *Source) Line(n int) (string, bool) {
	for line := range strings.Lines(s.Text) {
		if n--; n == 0 {
			return strings.TrimRight(line, "\r\n"), true
		}
	}
	return "", false
}

// Pos is a place in a Source. Line and Col count from 1, Col in characters;
// zero means unknown.
type Pos struct {
	Src  *Source
	Line int32
	Col  int32
}

// At is the position of a line in a file whose text is not at hand.
func At(path string, line int) Pos {
	return Pos{Src: &Source{Path: path}, Line: int32(line)}
}

// File returns the path, or "" for code that came from no file.
func (p Pos) File() string {
	if p.Src == nil {
		return ""
	}
	return p.Src.Path
}

// Known reports whether p points anywhere.
func (p Pos) Known() bool { return p.Line > 0 || p.File() != "" }

// String gives Puppet's form, "(file: F, line: N, column: C)", less the unknown parts.
func (p Pos) String() string {
	var parts []string
	if file := p.File(); file != "" {
		parts = append(parts, "file: "+file)
	}
	if p.Line > 0 {
		parts = append(parts, "line: "+strconv.Itoa(int(p.Line)))
		if p.Col > 0 {
			parts = append(parts, "column: "+strconv.Itoa(int(p.Col)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// Short gives the form that editors understand, "F:N".
func (p Pos) Short() string {
	switch {
	case p.Line == 0:
		return p.File()
	case p.File() == "":
		return "line " + strconv.Itoa(int(p.Line))
	}
	return p.File() + ":" + strconv.Itoa(int(p.Line))
}
