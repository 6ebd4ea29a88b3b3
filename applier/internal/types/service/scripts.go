package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/ruby/rbregexp"
)

// process is the base provider: a daemon that is found in the process table.
type process struct{ *service }

// pid gives the first process, other than ours, whose line of "ps -ef" matches the pattern, or 0.
func (p process) pid(ctx context.Context) (int, error) {
	pattern, err := rbregexp.Compile(p.decl.StringOr("pattern", p.decl.StringOr("binary", p.name)), 0)
	if err != nil {
		return 0, fmt.Errorf("pattern is not a valid regular expression: %w", err)
	}
	type key struct{}
	table, err := host.Cached(p.host, key{}, func() (string, error) {
		return p.host.Output(ctx, host.Command{Argv: []string{"ps", "-ef"}, ReadOnly: true})
	})
	for line := range strings.Lines(table) {
		matched, err := pattern.MatchString(line)
		if err != nil {
			return 0, err
		}
		if f := strings.Fields(line); matched && len(f) > 1 {
			if pid, err := strconv.Atoi(f[1]); err == nil && pid > 0 && pid != os.Getpid() {
				return pid, nil
			}
		}
	}
	return 0, err
}

func (p process) running(ctx context.Context) (bool, error) {
	pid, err := p.pid(ctx)
	return pid != 0, err
}

func (p process) control(ctx context.Context, action string) error {
	switch argv := p.own(action); {
	case argv != nil:
		return p.execute(ctx, action, argv)
	case action == "restart":
		return stopAndStart(ctx, p)
	case action == "start" && p.own("binary") != nil:
		return p.execute(ctx, action, p.own("binary"))
	case action == "start":
		return errors.New("Services must specify a start command or a binary")
	}
	pid, err := p.pid(ctx)
	if pid == 0 {
		return err
	}
	defer p.host.Changed()
	if err := unix.Kill(pid, unix.SIGTERM); err != nil {
		return fmt.Errorf("Could not kill %s, PID %d: %w", p.name, pid, err)
	}
	return nil
}

func stopAndStart(ctx context.Context, m manager) error {
	if err := m.control(ctx, "stop"); err != nil {
		return err
	}
	return m.control(ctx, "start")
}

// initScript is the init provider: a SysV script.
type initScript struct{ *service }

func (s initScript) command(action string) ([]string, error) {
	dirs := []string{"/etc/init.d"}
	if s.decl.Has("path") {
		dirs = filepath.SplitList(strings.Join(s.decl.Strings("path"), ":"))
	}
	for _, suffix := range []string{"", ".sh"} {
		for _, dir := range dirs {
			script := filepath.Join(dir, s.name+suffix)
			if _, err := os.Stat(script); err == nil {
				return []string{script, action}, nil
			}
		}
	}
	return nil, fmt.Errorf("Could not find init script for '%s'", s.name)
}

func (s initScript) running(ctx context.Context) (bool, error) {
	if s.decl.String("hasstatus") == "false" {
		return process(s).running(ctx)
	}
	argv, err := s.command("status")
	if err != nil {
		return false, err
	}
	return s.succeeds(ctx, argv)
}

func (s initScript) control(ctx context.Context, action string) (err error) {
	argv := s.own(action)
	if argv == nil {
		if action == "restart" && s.decl.String("hasrestart") != "true" {
			return stopAndStart(ctx, s)
		}
		if argv, err = s.command(action); err != nil {
			return err
		}
	}
	return s.execute(ctx, action, argv)
}

// debian is an init script on a Debian system that systemd does not run, such as a container.
type debian struct{ initScript }

var errOptionLike = errors.New("a service's name cannot start with '-'")

func (d debian) running(ctx context.Context) (bool, error) {
	switch {
	case d.decl.String("hasstatus") == "false":
		return d.initScript.running(ctx)
	case strings.HasPrefix(d.name, "-"):
		return false, errOptionLike
	}
	return d.succeeds(ctx, []string{"service", d.name, "status"})
}

func (d debian) enabled(ctx context.Context) (is string, settled bool, err error) {
	if strings.HasPrefix(d.name, "-") {
		return "", false, errOptionLike
	}
	result, err := d.host.Run(ctx, host.Command{Argv: []string{"invoke-rc.d", "--quiet", "--query", d.name, "start"}, ReadOnly: true})
	on := result.Code == 104 || result.Code == 106
	if result.Code == 101 || result.Code == 105 {
		// A policy forbids starting it, or the answer is unsure: the links for the four multi-user run levels tell.
		links, _ := filepath.Glob("/etc/rc*.d/S??" + strings.TrimSuffix(d.name, ".service"))
		on = len(links) >= 4
	}
	return strconv.FormatBool(on), false, err
}

func (d debian) setEnabled(ctx context.Context, wanted string) error {
	switch wanted {
	case "mask":
		return errors.New("Provider debian must have features 'maskable' to set 'enable' to 'mask'")
	case "false":
		return d.host.Exec(ctx, "update-rc.d", d.name, "disable")
	}
	if err := d.host.Exec(ctx, "update-rc.d", "-f", d.name, "remove"); err != nil {
		return err
	}
	return d.host.Exec(ctx, "update-rc.d", d.name, "defaults")
}
