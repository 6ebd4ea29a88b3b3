package augeas

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/augeas/tree"
)

// SaveMode is a value of /augeas/save.
type SaveMode string

// The ways to save.
const (
	Overwrite SaveMode = "overwrite"
	Backup    SaveMode = "backup"  // keep the old text in FILE.augsave
	NewFile   SaveMode = "newfile" // write to FILE.augnew instead
	Noop      SaveMode = "noop"    // only list the files under /augeas/events
)

// SetSaveMode says how Save writes.
func (s *Session) SetSaveMode(mode SaveMode) { s.meta.Make("save").SetText(string(mode)) }

// Edit is a file whose text differs from the tree.
type Edit struct {
	Path             string // on disk
	Old, New         string
	Created, Removed bool

	name string // under the root
	lens string
	node *tree.Node
}

// Edits works out what saving would write, and writes nothing.
// With the error for any files that cannot be written, it still gives the others.
func (s *Session) Edits() ([]Edit, error) {
	var edits []Edit
	var errs []error
	transforms := s.transforms()
	var visit func(parent *tree.Node, dir string)
	visit = func(parent *tree.Node, dir string) {
		for _, node := range parent.Children {
			if !node.Dirty || node.Hidden || !node.Ready() {
				continue
			}
			name := dir + "/" + node.Label
			lenses := lensesFor(transforms, name)
			if len(lenses) == 0 || isFolder(s.onDisk(name)) {
				visit(node, name)
				continue
			}
			edit, err := s.render(name, lenses, node)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", edit.Path, err))
			} else if edit.New != terminated(edit.Old) && (edit.New != edit.Old || edit.Created) {
				edits = append(edits, edit)
			}
		}
	}
	visit(s.env.Root.Make("files"), "")
	return append(edits, s.removals()...), errors.Join(errs...)
}

func lensesFor(transforms []transform, name string) (lenses []string) {
	for _, t := range transforms {
		if t.covers(name) {
			lenses = append(lenses, t.lens)
		}
	}
	return lenses
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (s *Session) render(name string, lenses []string, node *tree.Node) (Edit, error) {
	edit := Edit{Path: s.onDisk(name), name: name, lens: lenses[0], node: node}
	status, err := s.renderText(&edit, lenses)
	if meta := s.meta.Find("files").Find(segments(name)...); meta != nil || err != nil {
		report(s.meta.Make("files").Make(segments(name)...), status, err)
	}
	return edit, err
}

// renderText gives, with an error, Augeas's word for the step that failed.
func (s *Session) renderText(edit *Edit, lenses []string) (status string, err error) {
	l, err := s.onlyLens(lenses)
	if err != nil {
		return "mxfm_save", err
	}
	edit.Old, err = s.readText(edit.Path)
	edit.Created = errors.Is(err, fs.ErrNotExist)
	if dir := filepath.Dir(edit.Path); edit.Created && !isFolder(dir) {
		return "mk_augtemp", fmt.Errorf("the folder %s does not exist", dir)
	}
	if err != nil && !edit.Created {
		return "put_read", err
	}
	edit.New, err = l.Put(edit.node.Children, terminated(edit.Old))
	if misfit, ok := errors.AsType[*lens.PutError](err); ok {
		if misfit.Node != nil {
			err = fmt.Errorf("%s: %w", paths.Names([]*tree.Node{misfit.Node})[0], err)
		}
		return "put_failed", err
	}
	return "parse_skel_failed", err
}

// removals lists the files that could be read, and whose nodes have been removed since.
func (s *Session) removals() (edits []Edit) {
	files := s.env.Root.Make("files")
	if !files.Dirty {
		return nil
	}
	for _, f := range s.files {
		// Whoever removes a file's node under /augeas too has only stopped caring about it.
		if files.Find(segments(f.path)...) != nil || !f.meta.Within(s.meta) {
			continue
		}
		s.fill(f)
		old, err := s.readText(s.onDisk(f.path))
		if f.err == nil && err == nil {
			edits = append(edits, Edit{Path: s.onDisk(f.path), Old: old, Removed: true, name: f.path})
		}
	}
	return edits
}

// Save writes each changed file that it can, in the way that /augeas/save says, and lists them under /augeas/events.
func (s *Session) Save() error {
	mode := SaveMode(s.meta.Child("save").Text())
	if !slices.Contains([]SaveMode{Overwrite, Backup, NewFile, Noop}, mode) {
		return fmt.Errorf("/augeas/save is %q, which is no way to save", mode)
	}
	events := s.meta.Make("events")
	events.Adopt(nil)
	edits, failures := s.Edits()
	for _, edit := range edits {
		if err := s.write(edit, mode); err != nil {
			report(s.meta.Make("files").Make(segments(edit.name)...), "write_failed", err)
			failures = errors.Join(failures, err)
			continue
		}
		events.Add("saved").SetText("/files" + edit.name)
		if mode == Overwrite || mode == Backup {
			s.noteSaved(edit)
		}
	}
	// In the other modes the files are as they were, so the tree still differs from them.
	if failures == nil && (mode == Overwrite || mode == Backup) {
		s.env.Root.Clean()
	}
	return failures
}

// noteSaved records that the tree of a file is what the disk now holds.
func (s *Session) noteSaved(edit Edit) {
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return f.path == edit.name })
	if version, err := os.Stat(edit.Path); err == nil && !edit.Removed {
		f := s.track(edit.name, edit.lens, edit.node)
		f.read = true
		f.setVersion(version)
	}
}

func (s *Session) write(edit Edit, mode SaveMode) error {
	if s.options.MayWrite != nil && mode != Noop {
		if err := s.options.MayWrite(edit.Path); err != nil {
			return err
		}
	}
	return s.host.Write(edit, mode)
}
