package packages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/pkgversion"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/stamp"
)

// dpkg installs a file. It is also how apt reads and holds packages.
type dpkg struct{ *pkg }

var errNoDeb = errors.New("You cannot install dpkg packages without a source")

// keptDebs spares a scan of the whole database after each command, and in each run of a daemon.
var keptDebs stamp.Kept[debIndex]

func (d dpkg) query(context.Context) (state, error) {
	type key struct{}
	bare, _, _ := strings.Cut(d.name, ":")
	knowsUs := func(index debIndex) bool { return index[bare] != nil }
	scan := func() (debIndex, error) { return indexDebs(dpkgDir, d.company(func(*pkg) bool { return true })) }
	read := func() (debIndex, error) {
		return keptDebs.Get([]string{dpkgDir + "/status", dpkgDir + "/updates"}, knowsUs, scan)
	}
	index, err := host.Cached(d.host, key{}, read)
	if err == nil && !knowsUs(index) {
		index, err = read() // its name was not known in advance
	}
	if err != nil {
		return state{}, err
	}
	return index.find(d.name, d.decl.Bool("allow_virtual", false)), nil
}

func (dpkg) satisfies(state, string) bool { return false }

func (d dpkg) newest(ctx context.Context, _ state) (string, error) {
	if d.source == "" {
		return "", errNoDeb
	}
	out, err := d.ask(ctx, "dpkg-deb", "--show", d.source)
	name, version, _ := strings.Cut(strings.TrimSpace(out), "\t")
	if err == nil && !strings.Contains(name, d.name) {
		d.decl.Logf(diag.Warning, "source doesn't contain named package, but %s", name)
	}
	return version, err
}

// await waits for other package managers to finish.
func (d dpkg) await(ctx context.Context) error {
	return d.awaitLocks(ctx, dpkgDir+"/lock-frontend", dpkgDir+"/lock", "/var/cache/apt/archives/lock")
}

func (d dpkg) change(ctx context.Context, argv ...[]string) error {
	if err := d.await(ctx); err != nil {
		return err
	}
	_, err := d.run(ctx, argv...)
	return err
}

func (d dpkg) hold(ctx context.Context, name string, on bool) error {
	selection := name + " install\n"
	if on {
		selection = name + " hold\n"
	}
	if err := d.await(ctx); err != nil {
		return err
	}
	_, err := d.host.Output(ctx, host.Command{Argv: []string{"dpkg", "--set-selections"}, Stdin: selection, Combine: true})
	return err
}

// unheld runs an installation with any hold lifted. As in Puppet, only mark => hold puts it back.
func (d dpkg) unheld(ctx context.Context, is state, argv ...[]string) error {
	if is.held {
		if err := d.hold(ctx, is.name, false); err != nil {
			return err
		}
	}
	err := d.change(ctx, argv...)
	if d.mark == "hold" {
		err = errors.Join(err, d.hold(ctx, is.name, true))
	}
	return err
}

func (d dpkg) conffiles() string {
	if d.decl.String("configfiles") == "replace" {
		return "--force-confnew"
	}
	return "--force-confold"
}

func (d dpkg) install(ctx context.Context, is state, _ string) error {
	if d.source == "" {
		return errNoDeb
	}
	return d.unheld(ctx, is, []string{"dpkg", d.conffiles(), "-i", d.source})
}

func (d dpkg) remove(ctx context.Context, is state, purge bool) error {
	if purge {
		return d.change(ctx, []string{"dpkg", "--purge", is.name})
	}
	return d.change(ctx, []string{"dpkg", "-r", is.name})
}

type apt struct{ dpkg }

func (apt) satisfies(is state, wanted string) bool {
	r, ok := pkgversion.Debian.Range(wanted)
	return ok && r.Includes(is.versions[0])
}

// newest asks once for all the catalog's packages that want the latest.
func (a apt) newest(ctx context.Context, is state) (string, error) {
	type key struct{}
	all, err := host.Cached(a.host, key{}, func() (map[string]string, error) {
		return a.keptOrFresh(ctx, a.company(func(p *pkg) bool { return p.provider == "apt" && p.ensure[0] == latest }))
	})
	if version, ok := all[is.name]; ok || err != nil {
		return version, err
	}
	own, err := a.candidates(ctx, []string{is.name}) // apt may spell the name another way
	for _, version := range own {
		return version, nil
	}
	return "", errors.Join(err, errors.New("Could not find latest version"))
}

func (a apt) candidates(ctx context.Context, names []string) (map[string]string, error) {
	out, err := a.ask(ctx, append([]string{"apt-cache", "policy"}, names...)...)
	found, name := map[string]string{}, ""
	for line := range strings.Lines(out) {
		if line[0] != ' ' {
			name = strings.TrimSuffix(line, ":\n")
		} else if version, ok := strings.CutPrefix(strings.TrimSpace(line), "Candidate: "); ok {
			found[name] = version
		}
	}
	return found, err
}

// resolve gives the highest version on offer within a range. Anything else is left for apt to judge.
func (a apt) resolve(ctx context.Context, name, wanted string) (string, error) {
	r, ok := pkgversion.Debian.Range(wanted)
	if !ok || r.Exact() {
		return wanted, nil
	}
	out, err := a.ask(ctx, "apt-cache", "madison", name)
	var offered []string
	for line := range strings.Lines(out) {
		if columns := strings.Split(line, "|"); len(columns) > 1 {
			offered = append(offered, strings.TrimSpace(columns[1]))
		}
	}
	best, found := r.Best(offered)
	if err == nil && !found {
		err = fmt.Errorf("no available version of %s is within '%s'", name, wanted)
	}
	return best, err
}

func (a apt) preseed(ctx context.Context) error {
	answers := a.decl.String("responsefile")
	if answers == "" {
		return nil
	}
	if _, err := os.Stat(answers); err != nil {
		a.decl.Logf(diag.Info, "Not preseeding anything: %v", err)
		return nil
	}
	return a.change(ctx, []string{"debconf-set-selections", "--", answers})
}

func (a apt) refuseCDROM() error {
	sources, _ := os.ReadFile("/etc/apt/sources.list") // many hosts have none
	for line := range strings.Lines(string(sources)) {
		if live, _, _ := strings.Cut(line, "#"); strings.Contains(live, "cdrom:") && a.decl.String("allowcdrom") != "true" {
			return errors.New("/etc/apt/sources.list contains a cdrom source; not installing. Set allowcdrom to go ahead")
		}
	}
	return nil
}

// aptGet starts a command line. The timeout covers a lock that is taken just after we saw it free.
func aptGet() []string {
	return []string{"apt-get", "-q", "-y", "-o", fmt.Sprintf("DPkg::Lock::Timeout=%.0f", lockWait.Seconds())}
}

func (a apt) install(ctx context.Context, is state, wanted string) error {
	if err := errors.Join(a.preseed(ctx), a.refuseCDROM()); err != nil {
		return err
	}
	flags, what := []string{"-o", "DPkg::Options::=" + a.conffiles()}, a.source
	versioned := wanted != present && wanted != latest
	if versioned {
		flags = append(flags, "--force-yes")
	}
	if what == "" {
		what = is.name
		if versioned {
			version, err := a.resolve(ctx, is.name, wanted)
			if err != nil {
				return err
			}
			what += "=" + version
		}
	}
	if err := a.unheld(ctx, is, aptGet(), flags, a.options("install_options"), []string{"install", what}); err != nil {
		return err
	}
	if a.source != "" && versioned {
		if err := a.verify(ctx, a, wanted); err != nil {
			return err
		}
	}
	return a.keep(ctx, is.name)
}

// keep saves a package that came as a dependency from autoremove, now that it is declared.
func (a apt) keep(ctx context.Context, name string) error {
	states, _ := os.ReadFile("/var/lib/apt/extended_states") // none: nothing was installed automatically
	bare, _, _ := strings.Cut(name, ":")
	for stanza := range strings.SplitSeq(string(states), "\n\n") {
		if strings.HasPrefix(stanza, "Package: "+bare+"\n") && strings.Contains(stanza, "Auto-Installed: 1") {
			return a.change(ctx, []string{"apt-mark", "manual", name})
		}
	}
	return nil
}

func (a apt) remove(ctx context.Context, is state, purge bool) error {
	if err := a.preseed(ctx); err != nil {
		return err
	}
	var flags []string
	if is.held {
		flags = append(flags, "--allow-change-held-packages")
	}
	if purge {
		flags = append(flags, "--purge")
	}
	if err := a.change(ctx, aptGet(), flags, []string{"remove", is.name}); err != nil || !purge {
		return err
	}
	return a.dpkg.remove(ctx, is, true) // apt may leave the remains of a package that it no longer offers
}

// verify checks that an installer which reported success did install the wanted version.
func (p *pkg) verify(ctx context.Context, manager provider, wanted string) error {
	is, err := manager.query(ctx)
	switch {
	case err != nil:
		return err
	case len(is.versions) == 0:
		return fmt.Errorf("Could not find package %s", p.name)
	case !manager.satisfies(is, wanted):
		return fmt.Errorf("Failed to update to version %s, got version %s instead", wanted, strings.Join(is.versions, "; "))
	}
	return nil
}
