// Package packages is the package type, with its providers: apt, dpkg, dnf, yum, zypper, rpm, apk, pip and gem.
package packages

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// installTimeout allows for a slow mirror, or a package that compiles.
const installTimeout = time.Hour

// The values of ensure that are not versions.
const (
	present = "present"
	absent  = "absent"
	purged  = "purged"
	latest  = "latest"
)

// Type returns the package type.
func Type() resource.Type {
	return resource.Type{New: declare, List: list, Providers: []string{"apt", "dpkg", "dnf", "yum", "zypper", "rpm", "apk", "pip", "pip2", "pip3", "gem"}}
}

// state is what a package manager says of one package.
type state struct {
	name     string   // of the real package, where the declared one is virtual
	versions []string // none if it is not installed
	remains  bool     // not installed, but dpkg keeps its configuration
	held     bool
}

// provider is one package manager, acting for one resource.
type provider interface {
	query(ctx context.Context) (state, error)
	// satisfies reports whether what is installed will do for a version or range.
	satisfies(is state, wanted string) bool
	// newest gives the version that "latest" means now.
	newest(ctx context.Context, is state) (string, error)
	// install is given present, latest, a version or a range.
	install(ctx context.Context, is state, wanted string) error
	remove(ctx context.Context, is state, purge bool) error
}

// abilities are the features in which providers differ.
type abilities struct{ versions, purge, hold bool }

type pkg struct {
	decl     *resource.Decl
	host     *host.Host // set by Plan
	name     string
	ensure   []string // any of them will do; the first is what we bring about
	mark     string
	source   string
	provider string
	peers    []*resource.Decl
}

func declare(d *resource.Decl) resource.Resource {
	p := &pkg{decl: d, name: d.Name(), ensure: d.Strings("ensure"), mark: d.Enum("mark", ""), source: d.String("source"), provider: d.String("provider")}
	if name := d.Value("name"); name != pcore.Undef && name.TypeName() != "String" {
		d.Failf("name", "Name must be a String not %s", name.TypeName())
	}
	if old, ok := d.Impl.(*pkg); ok { // its Deferred values have just been resolved
		p.peers = old.peers
	}
	if len(p.ensure) == 0 {
		p.ensure = []string{present}
	}
	if p.provider == "" {
		p.provider = systemProvider(d.Fact)
	}
	can := abilitiesOf(p.provider)
	for i, wanted := range p.ensure {
		lacks := ""
		switch wanted {
		case "installed":
			p.ensure[i] = present
		case present, absent, latest:
		case "":
			d.Failf("ensure", `Invalid value "". Valid values are present, absent, purged, disabled, installed, latest. Valid values match /./.`)
		case "disabled":
			lacks = "disableable"
		case purged:
			if !can.purge {
				lacks = "purgeable"
			}
		default:
			if !can.versions {
				lacks = "versionable"
			}
		}
		if lacks != "" {
			d.Failf("ensure", "Provider %s must have features '%s' to set 'ensure' to '%s'", p.provider, lacks, wanted)
		}
	}
	if can.hold && p.mark != "" && p.Removing() {
		d.Failf("", `You cannot use "mark" property while "ensure" is one of ["absent", "purged"]`)
	}
	d.Enum("configfiles", "")
	d.Enum("allowcdrom", "")
	d.Enum("reinstall_on_refresh", "")
	d.Bool("allow_virtual", false)
	d.Bool("install_only", false)
	p.options("install_options")
	p.options("uninstall_options")
	return p
}

// systemProvider is "" on a system whose package manager is not native.
func systemProvider(fact func(...string) string) string {
	switch fact("os", "family") {
	case "Debian":
		return "apt"
	case "RedHat":
		if slices.Contains([]string{"2", "6", "7", "2017", "2018"}, fact("os", "release", "major")) {
			return "yum"
		}
		return "dnf"
	case "Suse":
		return "zypper"
	}
	if fact("os", "name") == "Alpine" { // its family is plain Linux in older Facters
		return "apk"
	}
	return ""
}

func abilitiesOf(provider string) abilities {
	switch provider {
	case "apt":
		return abilities{versions: true, purge: true, hold: true}
	case "dpkg":
		return abilities{purge: true, hold: true}
	case "dnf", "yum", "":
		return abilities{versions: true, purge: true}
	}
	return abilities{versions: true}
}

// open picks the provider, and checks that its program is there. It may have been installed earlier in the run.
func (p *pkg) open(h *host.Host) (provider, error) {
	p.host = h
	if p.name == "" || p.name[0] == '-' || strings.HasPrefix(p.source, "-") || strings.ContainsAny(p.name, "\n\r") {
		return nil, errors.New("a package's name or source cannot start with '-', nor its name hold a newline")
	}
	program := p.provider
	var found provider
	switch p.provider {
	case "":
		return nil, fmt.Errorf("pullet has no default package provider for %q systems: set the provider attribute", h.Fact("os", "family"))
	case "apt":
		program, found = "apt-get", apt{dpkg{p}}
	case "dpkg":
		found = dpkg{p}
	case "rpm":
		found = rpm{p}
	case "dnf", "yum":
		found = dnf{rpm{p}}
	case "zypper":
		found = zypper{rpm{p}}
	case "apk":
		found = apk{p}
	case "gem":
		program = p.decl.StringOr("command", program)
		found = gem{p, program}
	default:
		program = p.decl.StringOr("command", program)
		found = pip{p, program}
	}
	type key string
	_, err := host.Cached(h, key(program), func() (bool, error) {
		if host.Which(program) == "" {
			return false, fmt.Errorf("Provider %s is not functional on this host: there is no command '%s'", p.provider, program)
		}
		return true, nil
	})
	return found, err
}

// options gives install_options or uninstall_options as arguments. Puppet puts quotes around one with a space.
func (p *pkg) options(attribute string) (args []string) {
	text := func(v pcore.Value) string {
		s, ok := resource.Text(v)
		if !ok {
			p.decl.Failf(attribute, "Expected either a string or hash of options")
		}
		if strings.Contains(s, " ") {
			return `"` + strings.ReplaceAll(s, `"`, `\"`) + `"`
		}
		return s
	}
	for _, option := range pcore.Flatten(p.decl.Value(attribute)) {
		if option == pcore.Undef {
			continue
		}
		hash, ok := option.(*pcore.Hash)
		if !ok {
			args = append(args, text(option))
			continue
		}
		first := len(args)
		for key, value := range hash.All() {
			args = append(args, text(key)+"="+text(value))
		}
		slices.Sort(args[first:])
	}
	return args
}

func (p *pkg) Autorequire(l resource.Links) {
	p.peers = l.OfType("Package")
	for _, path := range []string{p.decl.String("responsefile"), p.decl.String("adminfile"), p.source} {
		if filepath.IsAbs(path) {
			l.Require("File", path)
		}
	}
}

// Suitable holds a package back until the run has installed its manager. Puppet does not wait for pip or gem.
func (p *pkg) Suitable(_ context.Context, h *host.Host) error {
	if !slices.Contains([]string{"dnf", "yum", "zypper", "rpm", "apk"}, p.provider) {
		return nil
	}
	_, err := p.open(h)
	return err
}

func (p *pkg) Removing() bool { return p.ensure[0] == absent || p.ensure[0] == purged }

// company lists this package and the catalog's others that pass keep, so that one read serves them all.
func (p *pkg) company(keep func(*pkg) bool) []string {
	names := []string{p.name}
	for _, d := range p.peers {
		if peer, ok := d.Impl.(*pkg); ok && peer != p && keep(peer) && !strings.HasPrefix(peer.name, "-") {
			names = append(names, peer.name)
		}
	}
	return names
}

// ask runs a command that changes nothing.
func (p *pkg) ask(ctx context.Context, argv ...string) (string, error) {
	return p.host.Output(ctx, host.Command{Argv: argv, ReadOnly: true, Env: environment()})
}

// run runs a command that installs or removes.
func (p *pkg) run(ctx context.Context, argv ...[]string) (string, error) {
	return p.host.Output(ctx, host.Command{Argv: slices.Concat(argv...), Combine: true, Timeout: installTimeout, Env: environment()})
}

func environment() []string {
	return []string{"DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none"}
}

// word is the value of ensure that describes a state.
func (p *pkg) word(is state) pcore.Value {
	switch {
	case len(is.versions) > 0 && p.provider == "gem":
		return pcore.Strings(is.versions)
	case len(is.versions) > 0:
		return pcore.String(strings.Join(is.versions, "; "))
	case is.remains || !abilitiesOf(p.provider).purge:
		return pcore.String(absent)
	}
	return pcore.String(purged)
}

func (p *pkg) describe(is state) *pcore.Hash {
	described := pcore.HashOf(pcore.String("ensure"), p.word(is))
	if is.held {
		described.Set(pcore.String("mark"), pcore.String("hold"))
	}
	described.Set(pcore.String("provider"), pcore.String(p.provider))
	return described
}

func (p *pkg) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	manager, err := p.open(h)
	if err != nil {
		return nil, err
	}
	is, err := manager.query(ctx)
	return p.describe(is), err
}

func (p *pkg) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	manager, err := p.open(h)
	if err != nil {
		return nil, err
	}
	is, err := manager.query(ctx)
	if err != nil {
		return nil, err
	}
	installed, goal := len(is.versions) > 0, p.ensure[0]
	for _, wanted := range p.ensure {
		var met bool
		switch {
		case wanted == absent:
			met = !installed
		case wanted == purged:
			met = !installed && !is.remains
		case !installed:
		case wanted == present:
			met = true
		case wanted == latest:
			if goal, err = manager.newest(ctx, is); err != nil {
				return nil, fmt.Errorf("Could not get latest version: %w", err)
			}
			met = slices.Contains(is.versions, goal)
		default:
			met = slices.Contains(is.versions, wanted) || manager.satisfies(is, wanted)
		}
		if met {
			return p.markChange(is), nil
		}
		if !slices.Contains([]string{present, absent, purged, latest}, wanted) {
			break // Puppet looks no further than a list's first version
		}
	}
	wanted := p.ensure[0]
	c := resource.Change{Property: "ensure", From: resource.Show(p.word(is)), To: resource.Quote(goal), Do: func(ctx context.Context) error {
		if p.Removing() {
			return manager.remove(ctx, is, wanted == purged)
		}
		err := manager.install(ctx, is, wanted)
		if err != nil && wanted != present {
			return fmt.Errorf("Could not update: %w", err)
		}
		return err
	}}
	switch {
	case wanted == purged:
		c.Message = "purged"
	case wanted == absent:
		c.Message = "removed"
	case !installed:
		c.Message = "created"
	}
	return []resource.Change{c}, nil
}

func (p *pkg) markChange(is state) []resource.Change {
	if p.mark == "" || len(is.versions) == 0 || is.held == (p.mark == "hold") {
		return nil
	}
	if !abilitiesOf(p.provider).hold {
		p.decl.Logf(diag.Warning, "Provider %s cannot hold packages, so mark has no effect", p.provider)
		return nil
	}
	from := "none"
	if is.held {
		from = "hold"
	}
	return []resource.Change{{Property: "mark", From: resource.Quote(from), To: resource.Quote(p.mark), Do: func(ctx context.Context) error {
		if err := (dpkg{p}).hold(ctx, is.name, !is.held); err != nil || p.provider != "apt" {
			return err
		}
		return apt{dpkg{p}}.keep(ctx, is.name)
	}}}
}

// Refresh does nothing, as no native provider reinstalls. Puppet still counts it, and passes it on.
func (p *pkg) Refresh(context.Context, *host.Host) error { return nil }

// list gives the system's packages, then those of gem and pip under names not yet taken.
func list(ctx context.Context, h *host.Host) ([]resource.Instance, error) {
	var found []resource.Instance
	seen := map[string]bool{}
	for _, name := range []string{systemProvider(h.Fact), "gem", "pip3"} {
		p := &pkg{host: h, provider: name}
		var states []state
		var err error
		switch {
		case name == "apt":
			states, err = allDebs()
		case name == "" || host.Which(name) == "":
		case name == "apk":
			states, err = apk{p}.all(ctx)
		case name == "gem":
			states, err = gem{p, name}.all(ctx)
		case name == "pip3":
			states, err = pip{p, name}.all(ctx)
		default:
			states, err = rpm{p}.all(ctx)
		}
		if err != nil {
			return nil, err
		}
		for _, is := range states {
			if !seen[is.name] {
				seen[is.name] = true
				found = append(found, resource.Instance{Title: is.name, State: p.describe(is), Purge: resource.State("provider", name)})
			}
		}
	}
	return found, nil
}
