// Package fileline is stdlib's file_line type: one line of an existing file.
package fileline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbregexp"
)

// Type returns the file_line type.
func Type() resource.Type { return resource.Type{New: declare, Providers: []string{"ruby"}} }

type fileLine struct {
	decl             *resource.Decl
	path, line       string
	hasLine, present bool
	multiple         bool
	replace          bool
	replaceAll       bool
	appendIfNoMatch  bool
	removeMatches    bool
}

func declare(d *resource.Decl) resource.Resource {
	flag := func(name, fallback string) bool { return d.Enum(name, fallback) == "true" }
	f := &fileLine{
		decl: d, path: d.String("path"), line: d.String("line"), hasLine: d.Has("line"),
		present:         d.Enum("ensure", "present") == "present",
		multiple:        flag("multiple", "false"),
		replace:         flag("replace", "true"),
		replaceAll:      flag("replace_all_matches_not_matching_line", "false"),
		appendIfNoMatch: flag("append_on_no_match", "true"),
		removeMatches:   flag("match_for_absence", "false") && d.Has("match"),
	}
	switch {
	case d.Has("path") && !filepath.IsAbs(f.path):
		d.Failf("path", "File paths must be fully qualified, not '%s'", f.path)
	case f.replaceAll && d.Has("multiple") && !f.multiple:
		d.Failf("", "multiple must be true when replace_all_matches_not_matching_line is true")
	case f.replaceAll && !f.replace:
		d.Failf("", "replace must be true when replace_all_matches_not_matching_line is true")
	case !f.hasLine && (f.present || !f.removeMatches):
		d.Failf("", "line is a required attribute")
	case !d.Has("path"):
		d.Failf("", "path is a required attribute")
	}
	return f
}

func (f *fileLine) Autorequire(l resource.Links) { l.Require("File", f.path) }

func (f *fileLine) Edits() []string { return []string{f.path} }

// encoded gives the line as the file's encoding has it. Lines that we do not manage stay bytes.
func (f *fileLine) encoded() (string, error) {
	encoding := strings.ToUpper(f.decl.StringOr("encoding", "UTF-8"))
	ascii := utf8.RuneCountInString(f.line) == len(f.line)
	if encoding == "UTF-8" || ascii && !strings.HasPrefix(encoding, "UTF-") {
		return f.line, nil
	}
	var latin []byte
	for _, r := range f.line {
		if r > 0xff || encoding != "ISO-8859-1" && encoding != "ISO8859-1" {
			return "", fmt.Errorf("pullet cannot write this line in the encoding %s: it takes UTF-8, ISO-8859-1, and ASCII lines in any encoding that extends ASCII", encoding)
		}
		latin = append(latin, byte(r))
	}
	return string(latin), nil
}

// hits marks the lines that match an attribute's pattern. It is nil if the attribute is not set.
func (f *fileLine) hits(attribute string, lines []string) ([]bool, error) {
	var re *rbregexp.Regexp
	var err error
	switch v := f.decl.Value(attribute).(type) {
	case *pcore.Regexp:
		re = v.Regexp
	case pcore.String:
		if re, err = rbregexp.Compile(string(v), 0); err != nil {
			return nil, fmt.Errorf("%s is not a valid regular expression: %w", attribute, err)
		}
	default:
		if v == pcore.Undef {
			return nil, nil
		}
		return nil, fmt.Errorf("%s must be a regular expression, not %s", attribute, v.TypeName())
	}
	hits := make([]bool, len(lines))
	for i, line := range lines {
		if hits[i], err = re.MatchString(line); err != nil {
			return nil, err
		}
	}
	return hits, nil
}

// survey is a file's lines, each with its line ending, and which of them concern us.
type survey struct {
	lines          []string
	equal, matched []bool
}

// count counts the hits. Under replace_all_matches_not_matching_line, the wanted line is no hit.
func (f *fileLine) count(s survey, hits []bool) (n int) {
	for i, hit := range hits {
		if hit && (!f.replaceAll || !s.equal[i]) {
			n++
		}
	}
	return n
}

func (f *fileLine) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	data, err := h.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) && !f.decl.Noop() {
		return nil, fmt.Errorf("No such file or directory - %s", f.path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	line, err := f.encoded()
	if err != nil {
		return nil, err
	}
	s := survey{lines: slices.Collect(strings.Lines(string(data)))}
	s.equal = make([]bool, len(s.lines))
	for i, text := range s.lines {
		s.equal[i] = f.hasLine && strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") == line
	}
	if s.matched, err = f.hits("match", s.lines); err != nil || f.exists(s) == f.present {
		return nil, err
	}
	change, edit := resource.Removal, f.without
	if f.present {
		change, edit = resource.Creation, func(s survey) (string, error) { return f.with(s, line) }
	}
	return []resource.Change{change(func(context.Context) error {
		text, err := edit(s)
		if err != nil {
			return err
		}
		return h.WriteFile(f.path, []byte(text), host.Perm{})
	})}, nil
}

func (f *fileLine) exists(s survey) bool {
	found, matches := slices.Contains(s.equal, true), f.count(s, s.matched) > 0
	switch {
	case s.matched == nil:
		return found
	case !f.present:
		return found || matches && f.removeMatches
	case !matches:
		return found || !f.appendIfNoMatch
	}
	return !f.replaceAll && (found || !f.replace)
}

func (f *fileLine) ambiguous(s survey) error {
	if f.count(s, s.matched) > 1 && !f.multiple {
		return fmt.Errorf("More than one line in file '%s' matches pattern '%s'", f.path, f.pattern("match"))
	}
	return nil
}

func (f *fileLine) pattern(attribute string) string {
	if re, ok := f.decl.Value(attribute).(*pcore.Regexp); ok {
		return re.Source()
	}
	return f.decl.String(attribute)
}

func (f *fileLine) without(s survey) (string, error) {
	doomed := s.equal
	if f.removeMatches {
		if err := f.ambiguous(s); err != nil {
			return "", err
		}
		doomed = s.matched
	}
	var b strings.Builder
	for i, line := range s.lines {
		if !doomed[i] {
			b.WriteString(line)
		}
	}
	return b.String(), nil
}

// with puts line in place of the matches or, if there are none, after its anchor or at the end.
func (f *fileLine) with(s survey, line string) (string, error) {
	if err := f.ambiguous(s); err != nil {
		return "", err
	}
	anchors, err := f.hits("after", s.lines)
	if err != nil {
		return "", err
	}
	// With a match, only the first anchor counts. Without, each does.
	everyAnchor := s.matched == nil
	if n := f.count(s, anchors); everyAnchor && n > 1 && !f.multiple {
		return "", fmt.Errorf("%d lines match pattern '%s' in file '%s'. One or no line must match the pattern", n, f.pattern("after"), f.path)
	}
	var b strings.Builder
	put := func(text string) { b.WriteString(strings.TrimSuffix(text, "\n") + "\n") }
	placed := f.count(s, s.matched) > 0
	for i, text := range s.lines {
		if s.matched != nil && s.matched[i] {
			text = line
		}
		put(text)
		if anchors != nil && anchors[i] && (everyAnchor || !placed) {
			put(line)
			placed = true
		}
	}
	if !placed {
		put(line)
	}
	return b.String(), nil
}
