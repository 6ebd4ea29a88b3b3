package augeas

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/augeas/tree"
)

// maxFileSize is the largest file that is read, as in Augeas.
const maxFileSize = 32 << 20

// file is one that a transform covers. It is read when a path first reaches either of its nodes.
type file struct {
	path   string // under the root
	lenses []string
	node   *tree.Node // under /files
	meta   *tree.Node // under /augeas/files
	read   bool
	err    error
	// version is what was on disk when the file was found, or last saved.
	version fs.FileInfo
}

// stillHolds reports whether the tree of a file is still good for a version on disk.
// Removing the node mtime is how Augeas is told that it is not.
func (f *file) stillHolds(version fs.FileInfo, lensName string) bool {
	if f == nil || !f.read || f.err != nil || f.node.Dirty || f.meta.Child("mtime") == nil {
		return false
	}
	sameFile := os.SameFile(f.version, version) && f.version.ModTime().Equal(version.ModTime()) && f.version.Size() == version.Size()
	return sameFile && f.lenses[0] == lensName
}

func (f *file) setVersion(version fs.FileInfo) {
	f.version = version
	f.meta.Make("mtime").SetText(strconv.FormatInt(version.ModTime().Unix(), 10))
}

// onDisk gives the real path of a file.
func (s *Session) onDisk(path string) string { return strings.TrimSuffix(s.options.Root, "/") + path }

// Load replaces /files with the files that the transforms cover. Changes that were not saved are lost.
// What cannot be read is reported under /augeas. So is a lens that is named and cannot be had, which is also the error.
func (s *Session) Load() (lensErr error) {
	previous := map[string]*file{}
	for _, f := range s.files {
		if f.node.Within(s.env.Root) {
			previous[f.path] = f
		}
	}
	s.files = nil
	s.env.Root.Make("files").Adopt(nil)
	s.meta.Make("files").Adopt(nil)
	byPath := map[string]*file{}
	for _, t := range s.transforms() {
		// A module that offered itself is known to exist, and its lens may never be needed.
		if !strings.HasPrefix(t.lens, "@") {
			_, err := s.Lens(t.lens)
			report(t.node, fmt.Sprint(err), err)
			lensErr = errors.Join(lensErr, err)
		}
		for _, glob := range t.include {
			for _, path := range s.expand(glob) {
				if t.excludes(path) {
					continue
				}
				if byPath[path] == nil {
					byPath[path] = s.discover(path, t.lens, previous[path])
				} else {
					byPath[path].lenses = append(byPath[path].lenses, t.lens)
				}
			}
		}
	}
	s.env.Root.Clean()
	// The variables pointed into the old tree.
	for _, variable := range s.meta.Make("variables").Children {
		if err := s.DefineVariable(variable.Label, variable.Text()); err != nil {
			s.env.Variables[variable.Label] = paths.Nodes()
		}
	}
	return lensErr
}

// discover adds the nodes of a file, still empty. It gives nil for what is no regular file.
func (s *Session) discover(path, lensName string, previous *file) *file {
	info, err := os.Stat(s.onDisk(path))
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f := s.track(path, lensName, s.env.Root.Make("files").Make(segments(path)...))
	f.setVersion(info)
	// As in Augeas, a file that was saved is not read again. So new entries keep the numbers that they were given.
	if previous.stillHolds(info, lensName) {
		f.node.Adopt(previous.node.Children)
		f.read = true
		return f
	}
	f.node.Fill = func() { s.fill(f) }
	f.meta.Fill = f.node.Fill
	return f
}

func (s *Session) track(path, lensName string, node *tree.Node) *file {
	f := &file{path: path, lenses: []string{lensName}, node: node, meta: s.meta.Make("files").Make(segments(path)...)}
	f.meta.Make("path").SetText("/files" + path)
	f.meta.Make("lens").SetText(lensName)
	s.files = append(s.files, f)
	return f
}

// fill reads a file into its node. One that cannot be read leaves /files.
func (s *Session) fill(f *file) {
	if f.read {
		return
	}
	f.read = true
	var status string
	status, f.err = s.parse(f)
	if f.err != nil {
		f.node.Detach()
		report(f.meta, status, f.err)
	}
}

// parse gives, with an error, Augeas's word for the step that failed.
func (s *Session) parse(f *file) (status string, err error) {
	l, err := s.onlyLens(f.lenses)
	if err != nil {
		return "mxfm_load", err
	}
	text, err := s.readText(s.onDisk(f.path))
	if err != nil {
		return "read_failed", err
	}
	nodes, err := l.Get(terminated(text))
	if err != nil {
		return "parse_failed", err
	}
	f.node.Adopt(nodes)
	return "", nil
}

// onlyLens gives the lens of a file, which several transforms may name only if they mean the same one.
func (s *Session) onlyLens(names []string) (only *lens.Lens, err error) {
	for _, name := range names {
		l, err := s.Lens(name)
		if err != nil {
			return nil, err
		}
		if only != nil && l != only {
			return nil, fmt.Errorf("the lenses %s and %s are both for this file", names[0], name)
		}
		only = l
	}
	return only, nil
}

func (s *Session) readText(path string) (string, error) {
	f, err := s.host.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(text) > maxFileSize {
		return "", fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	return string(text), err
}

// terminated ends a text with a newline, which most lenses count on. Augeas does so even to an empty file.
func terminated(text string) string {
	if strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// report puts an error under a node, in the form that providers read, or takes the last one away.
func report(parent *tree.Node, status string, err error) {
	if old := parent.Child("error"); old != nil {
		old.Detach()
	}
	if err == nil {
		return
	}
	node := parent.Add("error")
	node.SetText(status)
	message := err.Error()
	if place, ok := errors.AsType[*lens.ParseError](err); ok {
		node.Add("pos").SetText(strconv.Itoa(place.Offset))
		node.Add("line").SetText(strconv.Itoa(place.Line))
		node.Add("char").SetText(strconv.Itoa(place.Column - 1))
		message = place.Reason
	}
	node.Add("message").SetText(message)
}

// LoadErrors reads the files that choose accepts, and says why any of them cannot be read.
func (s *Session) LoadErrors(choose func(path string) bool) (errs []error) {
	for _, f := range s.files {
		if !choose(f.path) {
			continue
		}
		s.fill(f)
		if f.err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.onDisk(f.path), f.err))
		}
	}
	return errs
}
