package packages

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
)

// lockWait is how long another package manager, such as unattended-upgrades, may keep us waiting.
const lockWait = 5 * time.Minute

func (p *pkg) awaitLocks(ctx context.Context, paths ...string) error {
	return awaitLocks(ctx, lockWait, paths, func(holder string) {
		p.decl.Logf(diag.Notice, "Waiting up to %s for the package database: %s", lockWait, holder)
	})
}

// awaitLocks returns once no one holds any of the locks. It calls waiting once, if it has to wait.
func awaitLocks(ctx context.Context, limit time.Duration, paths []string, waiting func(holder string)) error {
	deadline := time.Now().Add(limit)
	for first := true; ; first = false {
		holder := lockHolder(paths)
		switch {
		case holder == "":
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("gave up after %s: %s", limit, holder)
		case first:
			waiting(holder)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(limit, 200*time.Millisecond)):
		}
	}
}

func lockHolder(paths []string) string {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			continue // the package manager will say if that matters
		}
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock)
		_ = f.Close()
		if err == nil && lock.Type != unix.F_UNLCK {
			return fmt.Sprintf("%s is locked by process %d", path, lock.Pid)
		}
	}
	return ""
}
