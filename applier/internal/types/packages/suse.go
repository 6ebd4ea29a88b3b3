package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/pkgversion"
)

// zypper is SUSE's manager. What is installed is read from rpm.
type zypper struct{ rpm }

// satisfies takes versions and ranges as dnf does.
func (z zypper) satisfies(is state, wanted string) bool { return dnf(z).satisfies(is, wanted) }

// zypperRows gives the cells of each row of one of zypper's tables that has at least so many columns.
func zypperRows(table string, columns int) (rows [][]string) {
	for line := range strings.Lines(table) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if len(cells) >= columns {
			rows = append(rows, cells)
		}
	}
	return rows
}

func (z zypper) newest(ctx context.Context, is state) (string, error) {
	type key struct{}
	updates, err := host.Cached(z.host, key{}, func() ([][]string, error) {
		table, err := z.ask(ctx, "zypper", "list-updates")
		return zypperRows(table, 5), err
	})
	for _, row := range updates {
		status, name, available := row[0], row[2], row[4]
		if status == "v" && name == z.name {
			return available, nil
		}
	}
	return is.versions[0], err
}

// resolve gives the highest version on offer that is within a range. Anything else stands for itself.
func (z zypper) resolve(ctx context.Context, wanted string) (string, error) {
	within, ok := pkgversion.RPM.Range(wanted)
	if !ok || within.Exact() {
		return wanted, nil
	}
	table, err := z.ask(ctx, "zypper", "search", "--match-exact", "--type", "package", "--uninstalled-only", "-s", z.name)
	var versions []string
	for _, row := range zypperRows(table, 4) {
		if name, version := row[1], row[3]; name == z.name {
			versions = append(versions, version)
		}
	}
	best, found := within.Best(versions)
	if err == nil && !found {
		err = fmt.Errorf("no available version of %s is within '%s'", z.name, wanted)
	}
	return best, err
}

func (z zypper) install(ctx context.Context, _ state, wanted string) error {
	command := []string{"zypper", "--quiet"}
	options := z.options("install_options")
	// These two are options of zypper itself, not of its install command.
	for _, global := range []string{"--no-gpg-check", "--no-gpg-checks"} {
		if i := slices.Index(options, global); i >= 0 {
			command, options = append(command, global), slices.Delete(options, i, i+1)
		}
	}
	command = append(command, "install", "--auto-agree-with-licenses", "--no-confirm")
	target := []string{z.name}
	versioned := wanted != present && wanted != latest
	if versioned {
		version, err := z.resolve(ctx, wanted)
		if err != nil {
			return err
		}
		target = []string{z.name + "-" + version}
	} else if !z.decl.Bool("allow_virtual", true) {
		target = []string{"--name", z.name}
	}
	if _, err := z.change(ctx, command, options, target); err != nil {
		return err
	}
	if versioned {
		return z.verify(ctx, z, wanted)
	}
	is, err := z.query(ctx)
	if err == nil && len(is.versions) == 0 {
		err = fmt.Errorf("Could not find package %s", z.name)
	}
	return err
}

func (z zypper) remove(ctx context.Context, _ state, _ bool) error {
	_, err := z.change(ctx, []string{"zypper", "remove", "--no-confirm", z.name})
	return err
}

// change waits for another zypper, which would otherwise make this one fail at once.
func (z zypper) change(ctx context.Context, argv ...[]string) (string, error) {
	command := host.Command{Argv: slices.Concat(argv...), Combine: true, Timeout: installTimeout, Env: []string{"ZYPP_LOCK_TIMEOUT=600"}}
	return z.host.Output(ctx, command)
}
