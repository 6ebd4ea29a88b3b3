// Package augeas is the augeas type: commands that edit files through lenses.
package augeas

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/pullet/applier/internal/augeashost"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the augeas type.
func Type() resource.Type { return resource.Type{New: declare, Providers: []string{"augeas"}} }

type task struct {
	decl            *resource.Decl
	options         augeas.Options
	lens, incl      string
	context         string
	changes, onlyif []string
	edited          []string // the files that Plan found to differ
}

func declare(d *resource.Decl) resource.Resource {
	t := &task{
		decl: d, lens: d.String("lens"), incl: d.String("incl"), context: d.String("context"),
		changes: lines(d, "changes"), onlyif: lines(d, "onlyif"),
	}
	t.options = augeas.Options{Root: d.StringOr("root", "/"), Autoload: !d.Has("incl"), TypeCheck: d.Enum("type_check", "false") == "true"}
	for _, dirs := range d.Strings("load_path") {
		t.options.LoadPath = append(t.options.LoadPath, filepath.SplitList(dirs)...)
	}
	if t.context == "" && d.Has("incl") {
		t.context = "/files" + t.incl
	}
	if d.Has("lens") != d.Has("incl") {
		d.Failf("", "You must specify both the lens and incl parameters, or neither.")
	}
	if d.StringOr("returns", "0") != "0" {
		d.Failf("returns", "it can only be 0, and should not be set")
	}
	d.Bool("show_diff", true)
	return t
}

// lines gives the commands of an attribute: the lines of a string, or the items of an array, newlines and all.
func lines(d *resource.Decl, attribute string) []string {
	if text, ok := d.Value(attribute).(pcore.String); ok {
		return strings.Split(string(text), "\n")
	}
	return d.Strings(attribute)
}

// forced reports whether force is set to anything that Ruby takes for true, as the string 'false' is.
func (t *task) forced() bool {
	force := t.decl.Value("force")
	return force != pcore.Undef && force != pcore.Boolean(false)
}

// contextFile gives the path of a context that is plainly a file, or a part of one. Otherwise it is "".
func (t *task) contextFile() string {
	rest, underFiles := strings.CutPrefix(t.context, "/files/")
	if !underFiles || rest == "" || strings.ContainsAny(rest, `'"[]`) {
		return ""
	}
	return filepath.Clean("/" + rest)
}

// open makes a session with the transforms that the resource needs.
// It fails if it has no lens for its files because the host lacks the stock ones.
func (t *task) open(h *host.Host) (*augeas.Session, error) {
	s, err := augeas.Open(augeashost.Of(h), t.options)
	if err != nil {
		return nil, err
	}
	lensName := t.lens
	if t.options.Autoload {
		lensName = s.Narrow(t.contextFile())
	} else {
		s.AddTransform("Xfm", t.lens, []string{t.incl}, nil)
	}
	if lensName == "" {
		return s, s.NeedStockLenses()
	}
	if _, err := s.Lens(lensName); errors.Is(err, augeas.ErrNoStockLenses) {
		return nil, err
	}
	return s, nil
}

// Suitable holds the resource back while its lenses are missing, since the run may yet install them.
func (t *task) Suitable(_ context.Context, h *host.Host) error {
	if augeas.HasStockLenses(augeashost.Of(h), t.options) {
		return nil
	}
	_, err := t.open(h)
	return err
}

// load reads the tree, and warns if the very file that the resource names cannot be read.
func (t *task) load(h *host.Host) (*augeas.Session, error) {
	s, err := t.open(h)
	if err != nil {
		return nil, err
	}
	err = s.Load()
	if err == nil {
		named := func(path string) bool { return !t.options.Autoload || path == t.contextFile() }
		err = errors.Join(s.LoadErrors(named)...)
	}
	if err != nil {
		t.decl.Logf(diag.Warning, "Loading failed for one or more files, see debug for /augeas//error output: %v", err)
	}
	return s, nil
}

func (t *task) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	s, err := t.load(h)
	if err != nil {
		return nil, err
	}
	allowed, err := t.allowed(s)
	if err != nil || !allowed {
		return nil, err
	}
	edits, err := t.edit(s)
	if err != nil || len(edits) == 0 && !t.forced() {
		return nil, err
	}
	for _, edit := range edits {
		t.edited = append(t.edited, edit.Path)
	}
	change := resource.Change{
		Property: "returns", From: "'need_to_run'", To: "0", Message: "executed successfully",
		Do: func(context.Context) error { return write(h, edits) },
	}
	if t.decl.Bool("show_diff", true) {
		change.Diff = func() string { return diff(edits) }
	}
	return []resource.Change{change}, nil
}

func write(h *host.Host, edits []augeas.Edit) error {
	for _, edit := range edits {
		if err := augeashost.Of(h).Write(edit, augeas.Overwrite); err != nil {
			return err
		}
	}
	return nil
}

func diff(edits []augeas.Edit) string {
	var all strings.Builder
	for _, edit := range edits {
		all.WriteString(udiff.Unified(edit.Path, edit.Path+".augnew", edit.Old, edit.New))
	}
	return all.String()
}

// Edits names the files that Plan found to differ, and those that the declaration leads to.
func (t *task) Edits() []string { return slices.Concat(t.edited, t.files(true)) }

func (t *task) Touches(s resource.Survey) []resource.Touch {
	return resource.Paths(t.files(s.Host != nil)...)
}

// files tells from the declaration which files are meant. A path does not show where
// the file's name ends and its content begins, so that takes a look at the host.
func (t *task) files(lookAtHost bool) []string {
	root := t.options.Root
	if !t.options.Autoload {
		incl := filepath.Join(root, t.incl)
		if found, _ := filepath.Glob(incl); lookAtHost && len(found) > 0 {
			return found
		}
		return []string{incl}
	}
	if !lookAtHost {
		if file := t.contextFile(); file != "" {
			return []string{filepath.Join(root, file)}
		}
		return nil
	}
	var files []string
	commands, _ := parseCommands(t.changes, t.context) // Plan reports what is malformed
	for _, c := range commands {
		if i := slices.Index(signature(c.name), pathArgument); i >= 0 {
			files = append(files, fileAlong(root, c.arguments[i]))
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return file == "" })
}

// fileAlong gives the regular file that a path of the tree leads into, or "".
func fileAlong(root, path string) string {
	file := root
	for step := range strings.SplitSeq(strings.TrimPrefix(path, "/files/"), "/") {
		file = filepath.Join(file, step)
		info, err := os.Stat(file)
		if err != nil {
			return ""
		}
		if info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}
