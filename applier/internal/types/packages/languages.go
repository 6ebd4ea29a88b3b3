package packages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/pkgversion"
)

// listed is the key under which a program's installed packages are cached.
type listed string

type pip struct {
	*pkg
	program string
}

func (p pip) all(ctx context.Context) ([]state, error) {
	return host.Cached(p.host, listed(p.program), func() ([]state, error) {
		out, err := p.ask(ctx, p.program, "freeze", "--all")
		return parseFreeze(out), err
	})
}

// parseFreeze reads "name==1.0", and "name @ url@revision" for what came from version control.
func parseFreeze(out string) (states []state) {
	for line := range strings.Lines(out) {
		line = strings.TrimSpace(line)
		name, version, ok := strings.Cut(line, "==")
		if !ok {
			name, version, ok = strings.Cut(line, " @ ")
			if ok {
				version = version[strings.LastIndexByte(version, '@')+1:]
			}
		}
		if ok && !strings.ContainsAny(name, "# ") {
			states = append(states, state{name: name, versions: []string{strings.TrimPrefix(version, "=")}})
		}
	}
	return states
}

func (p pip) query(ctx context.Context) (state, error) {
	states, err := p.all(ctx)
	same := strings.NewReplacer("_", "-", ".", "-").Replace // as pip compares names
	for _, s := range states {
		if strings.EqualFold(same(s.name), same(p.name)) {
			return s, nil
		}
	}
	return state{}, err
}

func (pip) satisfies(is state, wanted string) bool {
	r, ok := pkgversion.Python.Range(wanted)
	return ok && r.Includes(is.versions[0])
}

// offered asks for a version that cannot exist, as every release of pip then lists those that do.
func (p pip) offered(ctx context.Context) ([]string, error) {
	_, err := p.ask(ctx, append([]string{p.program, "install", p.name + "==9!0.dev0+none"}, p.options("install_options")...)...)
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		if _, rest, ok := strings.Cut(exit.Stdout+exit.Stderr, "(from versions: "); ok {
			list, _, _ := strings.Cut(rest, ")")
			return slices.DeleteFunc(strings.Split(list, ", "), func(v string) bool { return !pkgversion.Python.Valid(v) }), nil
		}
	}
	return nil, err
}

func (p pip) newest(ctx context.Context, _ state) (string, error) {
	versions, err := p.offered(ctx)
	if len(versions) == 0 {
		return "", errors.Join(err, fmt.Errorf("no version of %s is on offer", p.name))
	}
	return slices.MaxFunc(versions, pkgversion.Python.Compare), nil
}

func (p pip) install(ctx context.Context, _ state, wanted string) error {
	what := []string{p.name}
	r, isRange := pkgversion.Python.Range(wanted)
	switch {
	case p.source != "" && (wanted == present || wanted == latest):
		what[0] = p.source + "#egg=" + p.name
	case p.source != "":
		what[0] = p.source + "@" + wanted + "#egg=" + p.name
	case wanted == present:
	case wanted == latest:
		what = []string{"--upgrade", p.name}
	case !isRange || r.Exact():
		what[0] += "==" + wanted
	default:
		versions, err := p.offered(ctx)
		if err != nil {
			return err
		}
		if best, ok := r.Best(versions); ok {
			what[0] += "==" + best
		} else {
			what[0] += r.Join(",")
		}
	}
	_, err := p.run(ctx, []string{p.program, "install", "-q"}, p.options("install_options"), what)
	return err
}

func (p pip) remove(ctx context.Context, _ state, _ bool) error {
	_, err := p.run(ctx, []string{p.program, "uninstall", "-y", "-q", p.name})
	return err
}

type gem struct {
	*pkg
	program string
}

// call runs gem, which needs a home, and may report an error yet exit 0.
func (g gem) call(ctx context.Context, readOnly bool, args ...[]string) (string, error) {
	c := host.Command{Argv: append([]string{g.program}, slices.Concat(args...)...), Combine: true, ReadOnly: readOnly, Timeout: installTimeout}
	if home := os.Getenv("HOME"); home != "" {
		c.Env = []string{"HOME=" + home}
	}
	out, err := g.host.Output(ctx, c)
	if err == nil && !readOnly && strings.Contains(out, "ERROR") {
		err = fmt.Errorf("Could not %s: %s", c.Argv[1], strings.TrimSpace(out))
	}
	return out, err
}

// parseGems reads "name (2.0 x86_64-linux, default: 1.0)".
func parseGems(out string) (states []state) {
	for line := range strings.Lines(out) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " (")
		rest, ok := strings.CutSuffix(rest, ")")
		if !ok || strings.Contains(name, " ") {
			continue
		}
		s := state{name: name}
		for item := range strings.SplitSeq(rest, ", ") {
			version, _, _ := strings.Cut(strings.TrimPrefix(item, "default: "), " ")
			s.versions = append(s.versions, version)
		}
		states = append(states, s)
	}
	return states
}

func (g gem) all(ctx context.Context) ([]state, error) {
	return host.Cached(g.host, listed(g.program), func() ([]state, error) {
		out, err := g.call(ctx, true, []string{"list", "--local"})
		if err != nil {
			return nil, fmt.Errorf("Could not list gems: %w", err)
		}
		return parseGems(out), nil
	})
}

func (g gem) among(states []state) state {
	if i := slices.IndexFunc(states, func(s state) bool { return s.name == g.name }); i >= 0 {
		return states[i]
	}
	return state{}
}

func (g gem) query(ctx context.Context) (state, error) {
	states, err := g.all(ctx)
	return g.among(states), err
}

func (gem) satisfies(is state, wanted string) bool {
	return slices.ContainsFunc(is.versions, func(v string) bool { return pkgversion.GemSatisfies(v, wanted) })
}

func (g gem) newest(ctx context.Context, _ state) (string, error) {
	args := []string{"list", "--remote", `\A` + g.name + `\z`}
	if g.source != "" {
		args = append(args, "--source", g.source)
	}
	out, err := g.call(ctx, true, args)
	if offered := g.among(parseGems(out)); len(offered.versions) > 0 {
		return offered.versions[0], nil
	}
	return "", errors.Join(err, fmt.Errorf("no version of %s is on offer", g.name))
}

func (g gem) install(ctx context.Context, _ state, wanted string) error {
	args := append(g.options("install_options"), "--no-document")
	if wanted != present && wanted != latest {
		args = append(args, "-v", pkgversion.GemRequirement(wanted))
	}
	switch scheme, path, isURL := strings.Cut(g.source, "://"); {
	case g.source == "":
		args = append(args, g.name)
	case !isURL:
		args = append(args, strings.TrimPrefix(g.source, "file:"))
	case scheme == "file":
		args = append(args, "/"+strings.TrimPrefix(path, "/"))
	case scheme == "puppet":
		return errors.New("puppet:// URLs are not supported as gem sources")
	default:
		args = append(args, "--source", g.source, g.name)
	}
	_, err := g.call(ctx, false, []string{"install"}, args)
	return err
}

func (g gem) remove(ctx context.Context, _ state, _ bool) error {
	_, err := g.call(ctx, false, []string{"uninstall", "--executables", "--all", g.name}, g.options("uninstall_options"))
	return err
}
