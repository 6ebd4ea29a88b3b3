package augeas

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/augeas/lang"
	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/regular"
)

// SystemLenses are the folders of Puppet's own packages, and then of the distribution's. Tests replace them.
var SystemLenses = []string{
	"/opt/puppetlabs/puppet/share/augeas/lenses", "/opt/puppetlabs/puppet/share/augeas/lenses/dist",
	"/usr/share/augeas/lenses", "/usr/share/augeas/lenses/dist",
}

// ErrNoStockLenses is in the error of something that fails because the host lacks the lenses that come with Augeas.
var ErrNoStockLenses = errors.New("Augeas's lenses are not installed")

// library gives the lens modules. All sessions of a run share them. After a change to
// the host they are read anew if any differs, since the change may have installed some.
func (s *Session) library() *lang.Library { return s.libraryFor(regular.Matching) }

func (s *Session) libraryFor(purpose regular.Purpose) *lang.Library {
	type key struct {
		loadPath       string
		noSystemLenses bool
		purpose        regular.Purpose
	}
	k := key{strings.Join(s.options.LoadPath, ":"), s.options.NoSystemLenses, purpose}
	return s.host.Remember(k, func(last any) any {
		dirs := s.lensFolders()
		if library, ok := last.(*lang.Library); ok && library.StandsFor(dirs) {
			return library
		}
		return lang.NewLibraryFor(purpose, dirs)
	}).(*lang.Library)
}

// lensFolders lists those that exist, in the order in which they are searched.
func (s *Session) lensFolders() []string {
	dirs := slices.Clone(s.options.LoadPath)
	for _, module := range s.host.ModuleDirs() {
		dirs = append(dirs, filepath.Join(module, "lib/augeas/lenses"))
	}
	dirs = append(dirs, filepath.SplitList(os.Getenv("AUGEAS_LENS_LIB"))...)
	if !s.options.NoSystemLenses {
		dirs = append(dirs, SystemLenses...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !info.IsDir()
	})
}

// Lens finds a lens by its name: "Hosts.lns", or "@Hosts".
func (s *Session) Lens(name string) (*lens.Lens, error) {
	l, err := s.library().Lens(name)
	if err != nil {
		return nil, s.explain(err)
	}
	if s.options.TypeCheck {
		err = s.check(name)
	}
	if err != nil {
		return nil, fmt.Errorf("the lens %s is ambiguous: %w", name, err)
	}
	return l, nil
}

// check looks for ambiguity in a lens, as Augeas reads it for that.
func (s *Session) check(name string) error {
	l, err := s.libraryFor(regular.Checking).Lens(name)
	if err != nil {
		return err
	}
	err, _ = s.host.Remember(l, func(any) any { return l.Check() }).(error)
	return err
}

// HasStockLenses reports whether a Session would find the lenses that come with Augeas.
func HasStockLenses(h Host, options Options) bool {
	s := &Session{host: h, options: options}
	return s.library().Has("Util") // nearly every other builds on this one
}

// NeedStockLenses gives an error that names the package to install, unless the lenses that come with Augeas are there.
func (s *Session) NeedStockLenses() error {
	if HasStockLenses(s.host, s.options) {
		return nil
	}
	name := "augeas"
	switch s.host.OSFamily() {
	case "Debian", "Suse":
		name = "augeas-lenses"
	case "RedHat":
		name = "augeas-libs"
	}
	return fmt.Errorf("%w: install the package %s", ErrNoStockLenses, name)
}

// explain adds the likely cause to an error about a missing module.
func (s *Session) explain(err error) error {
	if _, missing := errors.AsType[*lang.MissingError](err); !missing {
		return err
	}
	if cause := s.NeedStockLenses(); cause != nil {
		return fmt.Errorf("%w; %w", err, cause)
	}
	return err
}
