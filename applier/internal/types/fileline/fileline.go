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

// matching lists the lines that match an attribute's pattern.
func (f *fileLine) matching(attribute string, doc *document) ([]span, error) {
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
	var hits []span
	for _, candidate := range doc.linesWith(re.Required()) {
		matched, err := re.MatchString(doc.line(candidate))
		if err != nil {
			return nil, err
		}
		if matched {
			hits = append(hits, candidate)
		}
	}
	return hits, nil
}

// survey is which of a file's lines concern us.
type survey struct {
	*document
	wanted         string // the declared line, as the file has it
	equal, matched []span
}

func (s survey) isWanted(line span) bool {
	return strings.TrimSuffix(strings.TrimSuffix(s.line(line), "\n"), "\r") == s.wanted
}

func (f *fileLine) survey(doc *document) (s survey, err error) {
	s.document = doc
	if s.wanted, err = f.encoded(); err != nil {
		return s, err
	}
	if f.hasLine {
		s.equal = slices.DeleteFunc(doc.linesWith(s.wanted), func(line span) bool { return !s.isWanted(line) })
	}
	s.matched, err = f.matching("match", doc)
	return s, err
}

// count counts the hits. Under replace_all_matches_not_matching_line, the wanted line is no hit.
func (f *fileLine) count(s survey, hits []span) (n int) {
	for _, hit := range hits {
		if !f.replaceAll || !f.hasLine || !s.isWanted(hit) {
			n++
		}
	}
	return n
}

// Drafts implements resource.Drafter.
func (*fileLine) Drafts() bool { return true }

func (f *fileLine) open(h *host.Host) (*document, error) {
	type kind struct{}
	load := func() (string, error) {
		data, err := h.ReadFile(f.path)
		return string(data), err
	}
	doc, err := host.OpenDraft(h, f.path, kind{}, load, func(text string) *document { return &document{text: text} })
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return doc, err
	case f.decl.Noop():
		return &document{}, nil // a real run may have made it by now
	}
	return nil, fmt.Errorf("No such file or directory - %s", f.path)
}

func (f *fileLine) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	doc, err := f.open(h)
	if err != nil {
		return nil, err
	}
	s, err := f.survey(doc)
	if err != nil || f.exists(s) == f.present {
		return nil, err
	}
	change, edit := resource.Removal, f.remove
	if f.present {
		change, edit = resource.Creation, f.add
	}
	return []resource.Change{change(func(context.Context) error {
		if err := edit(s); err != nil {
			return err
		}
		render := func() (string, error) { return doc.text, nil }
		return h.SaveDraft(f.path, render, func(text string) error { return h.WriteFile(f.path, []byte(text), host.Perm{}) })
	})}, nil
}

func (f *fileLine) hasMatch() bool { return f.decl.Value("match") != pcore.Undef }

func (f *fileLine) exists(s survey) bool {
	found, matches := len(s.equal) > 0, f.count(s, s.matched) > 0
	switch {
	case !f.hasMatch():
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

func (f *fileLine) remove(s survey) error {
	doomed := s.equal
	if f.removeMatches {
		if err := f.ambiguous(s); err != nil {
			return err
		}
		doomed = s.matched
	}
	s.replace(doomed, "")
	return nil
}

// add puts the line in place of the matches or, if there are none, after its anchor or at the end.
func (f *fileLine) add(s survey) error {
	if err := f.ambiguous(s); err != nil {
		return err
	}
	anchors, err := f.matching("after", s.document)
	if err != nil {
		return err
	}
	// With a match, only the first anchor counts. Without, each does.
	if f.hasMatch() {
		anchors = anchors[:min(len(anchors), 1)]
	} else if n := f.count(s, anchors); n > 1 && !f.multiple {
		return fmt.Errorf("%d lines match pattern '%s' in file '%s'. One or no line must match the pattern", n, f.pattern("after"), f.path)
	}

	s.terminate() // the last line may grow by that, so each place is looked up again
	var places []span
	switch {
	case len(s.matched) > 0:
		for _, match := range s.matched {
			places = append(places, s.lineAt(match.from))
		}
	case len(anchors) > 0:
		for _, anchor := range anchors {
			end := s.lineAt(anchor.from).to
			places = append(places, span{end, end})
		}
	default:
		places = []span{{len(s.text), len(s.text)}}
	}
	s.replace(places, strings.TrimSuffix(s.wanted, "\n")+"\n")
	return nil
}
