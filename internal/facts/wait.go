package facts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/pullet/internal/sys/memlimit"
)

// ErrStopped is in the error of a fact that was told to stop, or that passed its limit of time or memory.
var ErrStopped = errors.New("it was stopped")

const (
	// longestFact is a little more than one command may take, so that a command's own limit is reported first.
	longestFact = commandTimeout + 30*time.Second
	// grace is how long stopped work has to notice. One that does not is in the kernel, as on a dead NFS mount.
	grace = 2 * time.Second
)

// Heed makes ctx what stops the facts from now on, in place of Options.Context.
// A set that outlives its run needs the context of each later run that reads it.
func (s *Set) Heed(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heeded = ctx
}

// bounded runs work that may wait or run Ruby, within the limits of one fact. The caller holds s.mu.
// After an error, it must read nothing that work writes.
func (s *Set) bounded(work func()) error {
	if s.broken != nil {
		return s.broken
	}
	if s.heeded.Err() != nil {
		return stopped(s.heeded)
	}
	ctx, cancel := context.WithTimeoutCause(s.heeded, s.limit, fmt.Errorf("it took longer than the limit of %v", s.limit))
	defer cancel()
	ctx, unwatch := memlimit.Watch(ctx)
	defer unwatch()
	s.options.Context = ctx
	if s.scripts.interp != nil {
		s.scripts.interp.Context = ctx
	}

	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		work()
	}()
	var fault any
	select {
	case fault = <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	// Work that was cut short leaves other facts half made, or is still running. None can be trusted any more.
	if ctx.Err() != nil {
		s.broken = stopped(ctx)
	} else if fault != nil {
		s.broken = fmt.Errorf("%w by an internal error, which is a bug in pullet: %v", ErrStopped, fault)
	}
	return s.broken
}

func stopped(ctx context.Context) error {
	return fmt.Errorf("%w: %w", ErrStopped, context.Cause(ctx))
}
