// Package augeas edits configuration files as Augeas does, with the host's lenses and no C library.
//
// A Session holds one tree. Files appear under /files, and /augeas both steers the session and reports on it.
// The packages below are the tree, its path language, lenses, their language, and their regular expressions.
package augeas

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/augeas/tree"
)

// Options steer a Session.
type Options struct {
	// Root is the folder that stands for /. It defaults to $AUGEAS_ROOT, and then to /.
	Root string
	// LoadPath lists folders of lenses. They come before those of Puppet modules, and of the system.
	LoadPath []string
	// NoSystemLenses leaves out the system's folders.
	NoSystemLenses bool
	// Autoload adds a transform for each lens module that says which files it is for.
	Autoload bool
	// TypeCheck refuses a lens that is ambiguous.
	TypeCheck bool
	// MayWrite, if set, is asked before Save changes a file.
	MayWrite func(path string) error
}

// Session is one tree. It belongs to the goroutine of its host.
type Session struct {
	host    Host
	options Options
	env     paths.Env
	meta    *tree.Node // /augeas
	files   []*file    // what Load found, in its order
}

// Open makes a Session. It reads no file until Load.
func Open(h Host, options Options) (*Session, error) {
	options.Root = strings.TrimSuffix(cmp.Or(options.Root, os.Getenv("AUGEAS_ROOT")), "/") + "/"
	root := &tree.Node{}
	s := &Session{host: h, options: options, meta: root.Add("augeas")}
	s.env = paths.Env{Root: root, Context: root, Variables: map[string]paths.Value{}}
	root.Add("files")
	s.describeSelf()
	if options.Autoload {
		offers, err := s.library().Offers()
		if err != nil {
			return nil, s.explain(err)
		}
		for _, offer := range offers {
			s.AddTransform(offer.Module, "@"+offer.Module, offer.Filter.Include, offer.Filter.Exclude)
		}
	}
	root.Clean()
	return s, nil
}

// describeSelf fills /augeas with the settings, and with what providers look at to learn what they may use.
func (s *Session) describeSelf() {
	s.meta.Add("root").SetText(s.options.Root)
	s.meta.Add("context").SetText("/files")
	s.meta.Add("variables")
	version := s.meta.Add("version")
	version.SetText(Version)
	for _, mode := range []SaveMode{Backup, NewFile, Noop, Overwrite} {
		version.Make("save").Add("mode").SetText(string(mode))
	}
	version.Make("defvar", "expr")
	for _, name := range paths.Functions() {
		version.Make("pathx", "functions", name)
	}
	s.SetSaveMode(Overwrite)
	s.meta.Add("span").SetText("disable")
	s.meta.Add("files")
	s.meta.Add("load")
}

// Paths gives the means to search and edit the tree. Ask anew for each use, since /augeas/context may have changed.
func (s *Session) Paths() *paths.Env {
	s.env.Context = s.env.Root
	if context := strings.TrimRight(s.meta.Child("context").Text(), "/ "); context != "" {
		// As in Augeas, a context is created if need be. One that is no single node is ignored.
		if node, err := s.env.Make(context); err == nil {
			s.env.Context = node
		}
	}
	return &s.env
}

// Get gives the value of the one node that a path matches. It is nil if there is no such node, or no value.
func (s *Session) Get(path string) (*string, error) {
	node, err := s.Paths().One(path)
	switch {
	case errors.Is(err, paths.ErrNoMatch):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return node.Value, nil
}

// Match gives, for each node that a path matches, the path that matches it alone.
func (s *Session) Match(path string) ([]string, error) {
	nodes, err := s.Paths().Select(path)
	return paths.Names(nodes), err
}

// DefineVariable gives $name the present value of an expression.
func (s *Session) DefineVariable(name, expression string) error {
	value, err := s.Paths().Eval(expression)
	if err == nil {
		s.env.Variables[name] = value
		s.meta.Make("variables", name).SetText(expression)
	}
	return err
}

// ForgetVariable undoes DefineVariable.
func (s *Session) ForgetVariable(name string) {
	delete(s.env.Variables, name)
	if node := s.meta.Find("variables", name); node != nil {
		node.Detach()
	}
}

// DefineNode is DefineVariable that, if the path matches nothing, creates it with a value. It counts the nodes in the variable.
func (s *Session) DefineNode(name, path string, value *string) (count int, err error) {
	nodes, err := s.Paths().Select(path)
	if err != nil {
		return 0, err
	}
	if len(nodes) > 0 {
		return len(nodes), s.DefineVariable(name, path)
	}
	node, err := s.Paths().Make(path)
	if err != nil {
		return 0, err
	}
	node.Set(value)
	// The new node need not meet the path's predicates, so it is remembered by its own path.
	return 1, s.DefineVariable(name, paths.Names([]*tree.Node{node})[0])
}

// ParseText reads the value of one node with a lens, and puts the tree at a path.
func (s *Session) ParseText(lensName, from, to string) error {
	l, err := s.Lens(lensName)
	if err != nil {
		return err
	}
	text, err := s.textAt(from)
	if err != nil {
		return err
	}
	nodes, err := l.Get(text)
	report(s.meta.Make("text").Make(segments(to)...), "parse_failed", err)
	if err != nil {
		return err
	}
	target, err := s.Paths().Make(to)
	if err == nil {
		target.Adopt(nodes)
		target.Touch()
	}
	return err
}

// RenderText undoes ParseText. It writes the tree at a path, with the formatting of the text in one node, to the value of another.
func (s *Session) RenderText(lensName, original, path, to string) error {
	l, err := s.Lens(lensName)
	if err != nil {
		return err
	}
	old, err := s.textAt(original)
	if err != nil {
		return err
	}
	var nodes []*tree.Node
	if parent, err := s.Paths().One(path); err == nil {
		nodes = parent.Children
	} else if !errors.Is(err, paths.ErrNoMatch) {
		return err
	}
	text, err := l.Put(nodes, old)
	report(s.meta.Make("text").Make(segments(path)...), "put_failed", err)
	if err != nil {
		return err
	}
	return s.Paths().Set(to, &text)
}

func (s *Session) textAt(path string) (string, error) {
	node, err := s.Paths().One(path)
	if err == nil && node.Value == nil {
		err = fmt.Errorf("%s has no value", path)
	}
	return node.Text(), err
}

// segments gives the labels that lead to a file.
func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}
