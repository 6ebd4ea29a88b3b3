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

	"example.com/pullet/internal/sys/proc"
)

// Systemctl runs systemctl, and gives what it complained of as the error.
func Systemctl(ctx context.Context, args ...string) error {
	result, err := proc.Run(ctx, proc.Command{Argv: append([]string{"systemctl"}, args...), Timeout: 20 * time.Minute})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("systemctl %s: %s", strings.Join(args, " "), bytes.TrimSpace(result.Stderr))
	}
	return err
}

// IsEnabled reports whether a unit starts at boot.
func IsEnabled(ctx context.Context, unit string) bool {
	return Systemctl(ctx, "is-enabled", unit) == nil
}

// IsActive reports whether a unit is running.
func IsActive(ctx context.Context, unit string) bool { return Systemctl(ctx, "is-active", unit) == nil }

// Installed gives the unit that keeps this host converged: the daemon's, or the timer if init chose that.
func Installed(ctx context.Context) (string, error) {
	has := func(dir, unit string) bool {
		_, err := os.Stat(filepath.Join(dir, unit))
		return err == nil
	}
	switch {
	case IsEnabled(ctx, daemonUnit):
		return daemonUnit, nil
	case IsEnabled(ctx, timerUnit), has(localDir, timerUnit) && !has(localDir, daemonUnit):
		return timerUnit, nil
	case has(localDir, daemonUnit), has(packagedDir, daemonUnit):
		return daemonUnit, nil
	}
	return "", errors.New("pullet's unit is not installed: run 'pullet init --from-agent' first")
}

// Halt stops the daemon, the timer and a run that the timer began.
func Halt(ctx context.Context) error {
	for _, unit := range []string{timerUnit, runUnit, daemonUnit} {
		// A timer's run is "activating", which is-active does not count, so stop is tried on whatever is known.
		known := Systemctl(ctx, "cat", unit) == nil
		if !known {
			continue
		}
		if err := Systemctl(ctx, "stop", unit); err != nil {
			return err
		}
	}
	return nil
}

// Shadowed reports whether a copy of the program that init made still stands in front of a packaged one.
func Shadowed() (copied, packaged string, shadowed bool) {
	const packagedBinary = "/usr/bin/pullet"
	first, missing := os.Stat(localBinary)
	second, unpackaged := os.Stat(packagedBinary)
	return localBinary, packagedBinary, missing == nil && unpackaged == nil && !os.SameFile(first, second)
}
