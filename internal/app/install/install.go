// Package install puts pullet's systemd units on this host.
package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/systemd"
)

const (
	daemonUnit = "pullet.service"
	runUnit    = "pullet-run.service"
	timerUnit  = "pullet-run.timer"

	packagedDir = "/usr/lib/systemd/system"
	localDir    = "/etc/systemd/system"
	localBinary = "/usr/local/bin/pullet"
)

// Check says why units cannot be installed here, if they cannot.
func Check() error {
	if os.Geteuid() != 0 {
		return errors.New("installing the unit needs root")
	}
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return errors.New("this host does not run systemd")
	}
	return nil
}

// Service is how pullet is to run.
type Service struct {
	Config   string
	Timer    bool
	Interval time.Duration
	Start    bool
}

// Install writes the units, unless a package has the same ones in place, and returns the one to enable.
func (s Service) Install(ctx context.Context, say func(format string, args ...any)) (string, error) {
	binary, err := settleBinary(say)
	if err != nil {
		return "", err
	}
	units, other := []string{daemonUnit}, timerUnit
	if s.Timer {
		units, other = []string{timerUnit, runUnit}, daemonUnit
	}
	for _, name := range units {
		text, err := s.unit(name, binary)
		if err != nil {
			return "", err
		}
		path := filepath.Join(localDir, name)
		packaged, _ := os.ReadFile(filepath.Join(packagedDir, name))
		if _, err := os.Lstat(path); err != nil && bytes.Equal(packaged, text) {
			continue
		}
		if err := atomicfile.Write(path, text, 0o644); err != nil {
			return "", err
		}
		say("Wrote %s.\n", path)
	}
	if err := Systemctl(ctx, "daemon-reload"); err != nil || !s.Start {
		return units[0], err
	}
	_ = Systemctl(ctx, "disable", "--now", other) // it may never have been installed
	if err := errors.Join(Systemctl(ctx, "enable", units[0]), Systemctl(ctx, "restart", units[0])); err != nil {
		return "", err
	}
	say("Started %s.\n", units[0])
	return units[0], nil
}

func (s Service) unit(name, binary string) ([]byte, error) {
	text, err := systemd.Units.ReadFile(name)
	command := quote(binary)
	if s.Config != config.DefaultPath {
		command += " --config " + quote(s.Config)
	}
	splay := s.Interval / 10
	return []byte(strings.NewReplacer(
		"ExecStart=/usr/bin/pullet", "ExecStart="+command,
		"OnUnitInactiveSec=270s", fmt.Sprintf("OnUnitInactiveSec=%gs", (s.Interval-splay).Seconds()),
		"RandomizedDelaySec=30s", fmt.Sprintf("RandomizedDelaySec=%gs", splay.Seconds()),
	).Replace(string(text))), err
}

// quote makes a path one word of a unit's command line, with nothing left for systemd to expand.
func quote(path string) string {
	if !strings.ContainsAny(path, " \t\n\"'\\%$;") {
		return path
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "%", "%%", "$", "$$").Replace(path) + `"`
}

// settleBinary gives a lasting path to this program. One in a home or build
// folder is copied, since root should not run what another user can replace.
func settleBinary(say func(string, ...any)) (string, error) {
	self, err := os.Executable()
	if err != nil || strings.HasPrefix(self, "/usr/") || strings.HasPrefix(self, "/opt/") {
		return self, err
	}
	program, err := os.ReadFile(self)
	if err == nil {
		err = atomicfile.Write(localBinary, program, 0o755)
	}
	if err == nil {
		say("Copied this program to %s.\n", localBinary)
	}
	return localBinary, err
}
