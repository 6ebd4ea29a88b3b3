// Package puppetfile reads a Puppetfile into a list of modules, by r10k's rules.
package puppetfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/pullet/internal/diag"
)

// Kind is where a module comes from.
type Kind string

// The kinds of module.
const (
	Git     Kind = "git"
	Forge   Kind = "forge"
	Tarball Kind = "tarball"
	Local   Kind = "local"
)

// Symbols keep their colon, to tell them from strings.
const (
	Latest        = ":latest"
	ControlBranch = ":control_branch"
)

// Module is one `mod` line.
type Module struct {
	Owner, Name string
	Kind        Kind
	Source      string // a git URL, or a tarball's URL or path
	Version     string // a Forge version or Latest; a git ref or ControlBranch; a tarball's SHA-256
	Selector    string // the option that set a git module's Version: "ref", "tag", "branch"…
	Fallback    string // default_branch
	Override    string // default_branch_override, which is tried before it
	Dir         string // relative to the environment
	KeepSpec    bool
	At          diag.Pos
}

// Slug is the module's name on the Forge.
func (m *Module) Slug() string { return m.Owner + "-" + m.Name }

// File is a Puppetfile, evaluated.
type File struct {
	Modules  []*Module
	Warnings []*diag.Error

	moduledir string
}

func (f *File) modulesDir() string { return cmp.Or(f.moduledir, "modules") }

type option struct{ name, value string }

func (f *File) warn(at diag.Pos, format string, args ...any) {
	f.Warnings = append(f.Warnings, diag.Errorf(at, format, args...))
}

// declare adds a module, given either a version or options.
func (f *File) declare(at diag.Pos, title, version string, options []option) error {
	parts := regexp.MustCompile(`\A(?:(\w+)[-/])?(\w+)\z`).FindStringSubmatch(title)
	if parts == nil {
		return fmt.Errorf("the module name '%s' must be 'name', 'owner/name' or 'owner-name'", title)
	}
	m := &Module{Owner: parts[1], Name: parts[2], Version: version, At: at, Dir: f.modulesDir()}
	if options == nil {
		m.Kind = Forge
	}
	if err := f.configure(m, options); err != nil {
		return fmt.Errorf("module %s: %w", title, err)
	}
	m.Dir = filepath.Join(m.Dir, m.Name)
	if !filepath.IsLocal(m.Dir) {
		return fmt.Errorf("module %s would go to %s, outside the environment", title, m.Dir)
	}
	for _, other := range f.Modules {
		if other.Name == m.Name {
			return fmt.Errorf("module %s is declared twice, first on line %d", m.Name, other.At.Line)
		}
	}
	if err := m.validate(); err != nil {
		return fmt.Errorf("module %s: %w", title, err)
	}
	f.Modules = append(f.Modules, m)
	return nil
}

func (f *File) configure(m *Module, options []option) error {
	var keepSpec string
	for _, o := range options {
		switch o.name {
		case "git":
			m.Kind, m.Source = Git, o.value
		case "local":
			if o.value != "false" && m.Kind != Git { // r10k asks about git first
				m.Kind = Local
			}
		case "svn":
			m.Kind = "svn"
		case "type":
			m.Kind = Kind(strings.TrimPrefix(o.value, ":"))
		case "source":
			m.Source = o.value
		case "ref", "tag", "commit", "branch", "version", "checksum":
			if m.Selector != "" {
				f.warn(m.At, "module %s sets both %s and %s; the last one counts", m.Name, m.Selector, o.name)
			}
			m.Selector, m.Version = o.name, o.value
		case "default_branch":
			m.Fallback = o.value
		case "default_branch_override":
			m.Override = o.value
		case "install_path":
			m.Dir, m.KeepSpec = o.value, true
		case "exclude_spec":
			keepSpec = o.value
		default:
			f.warn(m.At, "module %s has the unknown option '%s'", m.Name, o.name)
		}
	}
	if keepSpec != "" && !m.KeepSpec { // r10k deletes nothing under an install_path
		m.KeepSpec = keepSpec == "false"
	}
	if m.Kind == "" {
		return errors.New("it names no source: give a version, git:, local: true, or type: 'forge' or 'tarball'")
	}
	return nil
}

func (m *Module) validate() error {
	switch m.Kind {
	case Forge:
		if m.Owner == "" {
			return errors.New("a Forge module's name must be 'owner/name' or 'owner-name'")
		}
		if m.Version != "" && m.Version != Latest && !IsVersion(m.Version) {
			return fmt.Errorf("'%s' is not one exact version, or :latest", m.Version)
		}
	case Git, Tarball:
		if m.Source == "" {
			return errors.New("it has no source")
		}
		if m.Kind == Tarball && m.Version != "" && len(m.Version) != 2*sha256.Size {
			return fmt.Errorf("'%s' is not a SHA-256", m.Version)
		}
	case Local:
	default:
		return fmt.Errorf("modules of type %s are not supported", m.Kind)
	}
	return nil
}

// IsVersion reports whether text is one exact version of a Forge module.
func IsVersion(text string) bool {
	return regexp.MustCompile(`\A\d+\.\d+\.\d+([-+][\w.+-]+)?\z`).MatchString(text)
}

// Loose says why the module's content can change without a commit, or returns "".
func (m *Module) Loose() string {
	switch {
	case m.Kind == Forge && (m.Version == "" || m.Version == Latest):
		return "it takes the latest release"
	case m.Kind == Tarball && m.Version == "":
		return "it has no checksum"
	case m.Kind != Git || m.Version == ControlBranch || m.Selector == "tag" || m.Selector == "commit":
	case m.Selector == "branch" || !strings.ContainsAny(m.Version, "0123456789"):
		return "it follows the branch '" + cmp.Or(m.Version, m.Fallback) + "'"
	}
	return ""
}
