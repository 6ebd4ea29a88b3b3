package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
)

// Lock waits until no other run uses the state folder, which it makes if need be. The lock is
// on the folder itself: that works on a full or read-only disk, and dies with the process.
func Lock(ctx context.Context, stateDir string, log diag.Log) (unlock func(), err error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the state folder: %w", err)
	}
	dir, err := os.Open(stateDir)
	if err != nil {
		return nil, fmt.Errorf("open the state folder: %w", err)
	}
	for waiting := false; ; waiting = true {
		err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { _ = dir.Close() }, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("lock %s: %w", stateDir, err), dir.Close())
		}
		if !waiting {
			log.Printf(diag.Notice, "Waiting for another run to finish")
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), dir.Close())
		}
	}
}
