package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
)

// apk is Alpine's manager.
type apk struct{ *pkg }

// cutAPK divides "py3-yaml-6.0.1-r3" into a name and a version. Only the name may hold other dashes.
func cutAPK(text string) (name, version string, ok bool) {
	bare := text
	if withoutNumber := strings.TrimRight(text, "0123456789"); withoutNumber != text {
		if withoutRelease, hasRelease := strings.CutSuffix(withoutNumber, "-r"); hasRelease {
			bare = withoutRelease
		}
	}
	dash := strings.LastIndexByte(bare, '-')
	if dash <= 0 || strings.ContainsAny(text, " \t") { // a warning, which apk prints among its results
		return "", "", false
	}
	return text[:dash], text[dash+1:], true
}

func (a apk) all(ctx context.Context) ([]state, error) {
	type key struct{}
	return host.Cached(a.host, key{}, func() (states []state, err error) {
		listing, err := a.ask(ctx, "apk", "info", "-v")
		for line := range strings.Lines(listing) {
			if name, version, ok := cutAPK(strings.TrimSpace(line)); ok {
				states = append(states, state{name: name, versions: []string{version}})
			}
		}
		return states, err
	})
}

func (a apk) query(ctx context.Context) (state, error) {
	installed, err := a.all(ctx)
	if i := slices.IndexFunc(installed, func(is state) bool { return strings.EqualFold(is.name, a.name) }); i >= 0 {
		return installed[i], err
	}
	return state{}, err
}

// satisfies takes a version with or without its release.
func (a apk) satisfies(is state, wanted string) bool {
	return is.versions[0] == wanted || strings.HasPrefix(is.versions[0], wanted+"-r")
}

func (a apk) newest(ctx context.Context, is state) (string, error) {
	type key struct{}
	// Alpine seldom keeps an index, so one is fetched for the question, and not stored.
	table, err := host.Cached(a.host, key{}, func() (string, error) { return a.ask(ctx, "apk", "version", "--no-cache", "-l", "<") })
	for line := range strings.Lines(table) {
		// A row is "NAME-VERSION < NEWER".
		if row := strings.Fields(line); len(row) >= 3 && row[0] == is.name+"-"+is.versions[0] {
			return row[2], err
		}
	}
	return is.versions[0], err
}

func (a apk) install(ctx context.Context, _ state, wanted string) error {
	target := []string{a.name}
	switch {
	case wanted == latest:
		target = []string{"--update-cache", "--upgrade", a.name}
	case wanted == present:
	case strings.Contains(wanted, "-r"):
		target[0] += "=" + wanted
	default:
		target[0] += "~" + wanted // any release of this version
	}
	_, err := a.run(ctx, []string{"apk", "add"}, a.options("install_options"), target)
	if err != nil || wanted == present || wanted == latest {
		return err
	}
	return a.verify(ctx, a, wanted)
}

func (a apk) remove(ctx context.Context, _ state, _ bool) error {
	output, err := a.run(ctx, []string{"apk", "del", a.name})
	if err != nil {
		return err
	}
	// apk keeps a package that another needs, and calls that a success.
	is, err := a.query(ctx)
	if err == nil && len(is.versions) > 0 {
		err = fmt.Errorf("Could not remove package %s: %s", a.name, strings.TrimSpace(output))
	}
	return err
}
