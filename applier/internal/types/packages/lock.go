package packages

import (
	"context"
	"fmt"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/proc"
)

// lockWait is how long another package manager, such as unattended-upgrades, may keep us waiting.
const lockWait = 5 * time.Minute

func (p *pkg) awaitLocks(ctx context.Context, paths ...string) error {
	ctx, cancel := p.host.UntilStop(ctx)
	defer cancel()
	return awaitLocks(ctx, lockWait, paths, func(holder string) {
		p.decl.Logf(diag.Notice, "Waiting up to %s for the package database: %s", lockWait, holder)
	})
}

// awaitLocks returns once no one holds any of the locks. It calls waiting once, if it has to wait.
func awaitLocks(ctx context.Context, limit time.Duration, paths []string, waiting func(holder string)) error {
	deadline := time.Now().Add(limit)
	for first := true; ; first = false {
		holder := proc.LockHolder(paths...)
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
