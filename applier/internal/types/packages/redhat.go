package packages

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/pkgversion"
	"example.com/pullet/internal/diag"
)

// rpm installs a file. It is also how dnf reads and removes packages.
type rpm struct{ *pkg }

const rpmFormat = `%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE} %{ARCH} [%{PROVIDENAME} ]\n`

var errNoRPM = errors.New("RPMs must specify a package source")

// nevra is one installed package: name, epoch, version, release and architecture.
type nevra struct{ name, epoch, version, release, arch, provides string }

func parseRPMs(out string) (found []nevra) {
	for line := range strings.Lines(out) {
		if f := strings.SplitN(line, " ", 6); len(f) == 6 && strings.Trim(f[1], "0123456789") == "" {
			found = append(found, nevra{f[0], f[1], f[2], f[3], f[4], " " + f[5]})
		}
	}
	return found
}

func (n nevra) evr() string {
	if n.epoch == "0" {
		return n.version + "-" + n.release
	}
	return n.epoch + ":" + n.version + "-" + n.release
}

// answersTo reports whether rpm would take name for this package.
func (n nevra) answersTo(name string) bool {
	rest, ok := strings.CutPrefix(name, n.name)
	rest = strings.TrimSuffix(rest, "."+n.arch)
	return ok && (rest == "" || rest == "-"+n.version || rest == "-"+n.version+"-"+n.release || rest == "-"+n.evr())
}

// stateOf gathers the versions of the first package in a list.
func stateOf(found []nevra) (s state) {
	for _, n := range found {
		if n.name == found[0].name && !slices.Contains(s.versions, n.evr()) {
			s.name, s.versions = n.name, append(s.versions, n.evr())
		}
	}
	slices.Sort(s.versions)
	return s
}

func (r rpm) database(ctx context.Context) ([]nevra, error) {
	type key struct{}
	return host.Cached(r.host, key{}, func() ([]nevra, error) {
		out, err := r.ask(ctx, "rpm", "-qa", "--nosignature", "--nodigest", "--qf", rpmFormat)
		if err != nil {
			return nil, fmt.Errorf("Failed to list packages: %w", err)
		}
		return parseRPMs(out), nil
	})
}

func (r rpm) all(ctx context.Context) (states []state, err error) {
	installed, err := r.database(ctx)
	byName := map[string][]nevra{}
	for _, n := range installed {
		byName[n.name] = append(byName[n.name], n)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		states = append(states, stateOf(byName[name]))
	}
	return states, err
}

// matching lists what is installed under the declared name, or else provides it.
func (r rpm) matching(ctx context.Context) ([]nevra, error) {
	installed, err := r.database(ctx)
	where := func(test func(nevra) bool) (found []nevra) {
		for _, n := range installed {
			if test(n) {
				found = append(found, n)
			}
		}
		return found
	}
	found := where(func(n nevra) bool { return n.answersTo(r.name) })
	switch {
	case err != nil || found != nil || !r.decl.Bool("allow_virtual", true):
		return found, err
	case strings.HasPrefix(r.name, "/"):
		out, _ := r.ask(ctx, "rpm", "-q", "--qf", rpmFormat, "--whatprovides", r.name) // fails if nothing does
		return parseRPMs(out), nil
	}
	word := " " + r.name + " "
	return where(func(n nevra) bool { return strings.Contains(n.provides, word) }), nil
}

func (r rpm) query(ctx context.Context) (state, error) {
	found, err := r.matching(ctx)
	return stateOf(found), err
}

// anyVersion applies test, unless several versions are installed of a package that should have one.
func (r rpm) anyVersion(is state, test func(string) bool) bool {
	return (len(is.versions) == 1 || r.decl.Bool("install_only", false)) && slices.ContainsFunc(is.versions, test)
}

func (r rpm) satisfies(is state, wanted string) bool {
	return r.anyVersion(is, func(version string) bool { return pkgversion.CompareWanted(wanted, version) == 0 })
}

func (r rpm) newest(ctx context.Context, _ state) (string, error) {
	if r.source == "" {
		return "", errNoRPM
	}
	out, err := r.ask(ctx, "rpm", "-q", "--qf", rpmFormat, "-p", r.source)
	return strings.Join(stateOf(parseRPMs(out)).versions, "; "), err
}

func (r rpm) change(ctx context.Context, argv ...[]string) (string, error) {
	if err := r.awaitLocks(ctx, "/var/lib/rpm/.rpm.lock"); err != nil {
		return "", err
	}
	return r.run(ctx, argv...)
}

func (r rpm) install(ctx context.Context, is state, _ string) error {
	if r.source == "" {
		return errNoRPM
	}
	command := []string{"rpm", "-i"}
	if len(is.versions) > 0 {
		command = []string{"rpm", "-U", "--oldpackage"}
	}
	_, err := r.change(ctx, command, r.options("install_options"), []string{r.source})
	return err
}

func (r rpm) remove(ctx context.Context, is state, _ bool) error {
	found, err := r.matching(ctx)
	if err != nil || found == nil {
		return err
	}
	targets := []string{is.name}
	if r.name != is.name && found[0].answersTo(r.name) {
		targets[0] = r.name // it names a version or an architecture
	} else if r.decl.Bool("install_only", false) {
		targets = nil
		for _, version := range is.versions {
			targets = append(targets, is.name+"-"+version)
		}
	}
	_, err = r.change(ctx, []string{"rpm", "-e"}, r.options("uninstall_options"), targets)
	return err
}

// dnf also stands for yum, which takes the same commands.
type dnf struct{ rpm }

func (d dnf) satisfies(is state, wanted string) bool {
	if r, ok := pkgversion.RPM.Range(wanted); ok && !r.Exact() {
		return d.anyVersion(is, r.Includes)
	}
	return d.rpm.satisfies(is, wanted)
}

// repositories gives those of the install options that choose where to look.
func (d dnf) repositories() []string {
	return slices.DeleteFunc(d.options("install_options"), func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return name == option || name != "--enablerepo" && name != "--disablerepo" && name != "--disableexcludes"
	})
}

// offer is a row of dnf's tables, which wrap when a name is long.
type offer struct{ name, arch, version string }

func parseOffers(table string) (offers []offer) {
	var row []string
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "Obsoleting") || strings.HasPrefix(line, "Security:") {
			break
		}
		if line[0] != ' ' {
			row = nil
		}
		row = append(row, strings.Fields(line)...)
		if len(row) == 3 && strings.Contains(row[1], "-") {
			if dot := strings.LastIndexByte(row[0], '.'); dot > 0 {
				offers = append(offers, offer{row[0][:dot], row[0][dot+1:], strings.TrimPrefix(row[1], "0:")})
			}
		}
	}
	return offers
}

func (d dnf) newest(ctx context.Context, is state) (string, error) {
	type key string
	argv := append([]string{d.provider, "check-update"}, d.repositories()...)
	offers, err := host.Cached(d.host, key(strings.Join(argv, "\x00")), func() ([]offer, error) {
		const updatesExist = 100
		out, err := d.ask(ctx, argv...)
		if exit, ok := errors.AsType[*host.ExitError](err); ok {
			err = nil
			if exit.Code != updatesExist {
				d.decl.Logf(diag.Warning, "Could not check for updates: %v", exit)
				out = ""
			}
		}
		return parseOffers(out), err
	})
	for _, o := range offers {
		if o.name == d.name || o.name+"."+o.arch == d.name {
			return o.version, nil
		}
	}
	return is.versions[0], err
}

func (d dnf) resolve(ctx context.Context, wanted string) (string, error) {
	r, ok := pkgversion.RPM.Range(wanted)
	if !ok || r.Exact() {
		return wanted, nil
	}
	out, err := d.ask(ctx, append([]string{d.provider, "list", d.name, "--showduplicates"}, d.repositories()...)...)
	var versions []string
	for _, o := range parseOffers(out) {
		versions = append(versions, o.version)
	}
	best, found := r.Best(versions)
	if err == nil && !found {
		err = fmt.Errorf("no available version of %s is within '%s'", d.name, wanted)
	}
	return best, err
}

func (d dnf) install(ctx context.Context, is state, wanted string) error {
	command := append([]string{d.provider, "-y"}, d.options("install_options")...)
	if !d.decl.Bool("allow_virtual", true) {
		if _, err := d.ask(ctx, slices.Concat(command, []string{"list", d.name})...); err != nil {
			return err
		}
	}
	action, what, version := "install", d.name, wanted
	versioned := wanted != present && wanted != latest
	var err error
	if d.source != "" && wanted != latest {
		what = d.source
	} else if versioned {
		if version, err = d.resolve(ctx, wanted); err != nil {
			return err
		}
		name, arch := pkgversion.CutArch(d.name)
		what = name + "-" + version + arch
	}
	if len(is.versions) > 0 {
		action = "upgrade"
		if versioned && !d.decl.Bool("install_only", false) && pkgversion.CompareWanted(version, is.versions[0]) < 0 {
			action = "downgrade"
		}
	}
	out, err := d.change(ctx, command, []string{action, what})
	switch {
	case err != nil:
		return err
	case strings.Contains(out, "No package "+what+" available."):
		return fmt.Errorf("Could not find package %s", what)
	case versioned:
		return d.verify(ctx, d, wanted)
	}
	return nil
}

func (d dnf) remove(ctx context.Context, is state, purge bool) error {
	if !purge {
		return d.rpm.remove(ctx, is, false) // as in Puppet, so that nothing else goes with it
	}
	_, err := d.change(ctx, []string{d.provider, "-y", "remove", d.name})
	return err
}
