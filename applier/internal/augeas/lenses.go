package augeas

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/augeas/lang"
	"example.com/pullet/applier/internal/augeas/lens"
	"example.com/pullet/applier/internal/host"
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
func (s *Session) library() *lang.Library {
	type key struct {
		loadPath       string
		noSystemLenses bool
	}
	k := key{strings.Join(s.options.LoadPath, ":"), s.options.NoSystemLenses}
	library, _ := host.Cached(s.host, k, func() (*lang.Library, error) {
		last, dirs := host.Lasting[*lang.Library](s.host, k), s.lensFolders()
		if *last == nil || !(*last).StandsFor(dirs) {
			*last = lang.NewLibrary(dirs)
		}
		return *last, nil
	})
	return library
}

// lensFolders lists those that exist, in the order in which they are searched.
func (s *Session) lensFolders() []string {
	dirs := slices.Clone(s.options.LoadPath)
	for _, module := range s.host.ModuleDirs {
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
		_, err = host.Cached(s.host, l, func() (bool, error) { return true, l.Check() })
	}
	if err != nil {
		return nil, fmt.Errorf("the lens %s is ambiguous: %w", name, err)
	}
	return l, nil
}

// HasStockLenses reports whether a Session would find the lenses that come with Augeas.
func HasStockLenses(h *host.Host, options Options) bool {
	s := &Session{host: h, options: options}
	return s.library().Has("Util") // nearly every other builds on this one
}

// NeedStockLenses gives an error that names the package to install, unless the lenses that come with Augeas are there.
func (s *Session) NeedStockLenses() error {
	if HasStockLenses(s.host, s.options) {
		return nil
	}
	name := "augeas"
	switch s.host.Fact("os", "family") {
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
