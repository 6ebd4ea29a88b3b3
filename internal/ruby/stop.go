package ruby

import (
	"context"
	"errors"
	"time"
)

const (
	// DefaultMaxWait bounds a sleep, a command or a read, unless Interp.MaxWait is set.
	DefaultMaxWait = 5 * time.Minute

	// What all the ensure clauses together may take, once the code has been stopped.
	graceTime  = 5 * time.Second
	graceSteps = 1_000_000
)

// deadline is the cause of a Context that a timeout in Ruby code has ended.
type deadline struct {
	outer context.Context
	raise func()
	fired bool
}

func (*deadline) Error() string { return "execution expired" }

// Ctx is Context, or one that never ends.
func (in *Interp) Ctx() context.Context {
	if in.Context == nil {
		return context.Background()
	}
	return in.Context
}

// CheckStop stops the code if its Context has ended. Call it after a wait that was cut short.
func (in *Interp) CheckStop() {
	if in.Context != nil && in.Context.Err() != nil {
		in.Abort(context.Cause(in.Context))
	}
}

// WithTimeout runs f. If that takes longer than limit, raise is called once, wherever f has got to.
func (in *Interp) WithTimeout(limit time.Duration, raise, f func()) {
	d := &deadline{outer: in.Context, raise: raise}
	ctx, cancel := context.WithTimeoutCause(context.WithValue(in.Ctx(), lifetimeKey{}, in.Lifetime()), limit, d)
	in.Context = ctx
	defer func() {
		cancel()
		// If an outer timeout has fired, it has already put back the Context from before itself.
		if in.Context == ctx {
			in.Context = d.outer
		}
	}()
	f()
}

// expire raises the exception of a timeout, if that is what err stands for. The code then goes on
// under the Context from before the timeout, so that its rescue and ensure clauses can run.
func (in *Interp) expire(err error) {
	d, ok := errors.AsType[*deadline](err)
	if !ok || d.fired {
		return
	}
	d.fired = true
	in.Context = d.outer
	d.raise()
}

// WaitLimit is how long any one wait may take.
func (in *Interp) WaitLimit() time.Duration {
	if in.MaxWait > 0 {
		return in.MaxWait
	}
	return DefaultMaxWait
}

// grace is what is left for ensure clauses after a stop or a refusal.
type grace struct {
	until time.Time
	steps int
}

// cleanUp runs an ensure clause while a stop or a refusal passes. Nothing that it does can
// replace that outcome, or put it off for long.
func (in *Interp) cleanUp(clause func()) {
	if in.grace.until.IsZero() {
		in.grace = grace{time.Now().Add(graceTime), graceSteps}
	}
	if in.grace.steps <= 0 {
		return
	}
	ctx, cancel := context.WithDeadline(context.Background(), in.grace.until)
	defer cancel()
	outer, steps := in.Context, in.steps
	in.Context, in.steps = ctx, MaxSteps-in.grace.steps
	in.try(clause)
	in.grace.steps = min(in.grace.steps, MaxSteps-in.steps) - unwindSteps
	in.Context, in.steps = outer, steps
}

// Ensure runs body and then cleanup, as begin and ensure do.
func (in *Interp) Ensure(body, cleanup func()) {
	cause := in.try(body)
	switch raised := cause.(type) {
	case nil, *jump:
		cleanup()
	case *Exception:
		outer := in.handling
		in.handling = raised // $!
		cleanup()
		in.handling = outer
	default:
		in.cleanUp(cleanup)
	}
	if cause != nil {
		panic(cause)
	}
}

// Lifetime is the Context as it was before any timeout in Ruby code.
func (in *Interp) Lifetime() context.Context {
	if outermost, ok := in.Ctx().Value(lifetimeKey{}).(context.Context); ok {
		return outermost
	}
	return in.Ctx()
}

type lifetimeKey struct{}
