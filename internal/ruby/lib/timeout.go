package lib

import (
	"time"

	"example.com/pullet/internal/ruby"
)

var (
	timeoutModule = module("Timeout")
	timeoutError  = class("Timeout::Error", ruby.RuntimeError)
	// timeoutExit is raised inside the block, where a bare rescue must not take it.
	timeoutExit = class("Timeout::ExitException", ruby.ExceptionClass)
)

func init() {
	timeoutModule.Define(func(t *table) {
		t.Nest(timeoutError, timeoutExit)
		t.Function("timeout", 1, 3, timeout)
	})
	ruby.Kernel.Define(func(t *table) { t.Function("sleep", 0, 1, sleep) })
	ruby.Export(timeoutModule)
	ruby.Provide("timeout")
}

func duration(in *interp, seconds value) time.Duration {
	if !in.IsA(seconds, ruby.NumericClass) {
		in.Raise(ruby.TypeError, "can't convert %s into time interval", ruby.ClassOf(seconds).Name)
	}
	return time.Duration(min(toFloat(in, seconds), 1e9) * float64(time.Second))
}

func sleep(c *call) value {
	wanted, limit := duration(c.Interp, orElse(c.Arg(0), ruby.Float(1e9))), c.WaitLimit()
	if wanted < 0 {
		c.Raise(ruby.ArgumentError, "time interval must not be negative")
	}
	deadline, hasDeadline := c.Ctx().Deadline()
	cutShort := hasDeadline && time.Until(deadline) <= limit
	if wanted > limit && !cutShort {
		c.Exceed("a sleep of more than %v", limit)
	}
	pause(c.Interp, wanted, nil)
	return ruby.Int(wanted.Round(time.Second) / time.Second)
}

// pause waits for a time, unless the code is stopped. It returns true as soon as done is closed.
func pause(in *interp, length time.Duration, done <-chan struct{}) bool {
	select {
	case <-done: // even if there is no time to wait
		return true
	default:
	}
	select {
	case <-done:
		return true
	case <-in.Ctx().Done():
		in.CheckStop()
	case <-time.After(length):
	}
	return false
}

func timeout(c *call) (result value) {
	if c.Args[0] == nil || duration(c.Interp, c.Args[0]) == 0 {
		return c.Yield(c.Args[0])
	}
	message := textOr(c, 2, "execution expired")
	exit := ruby.NewException(timeoutExit, message)
	raise := func() {
		if c.Arg(1) == nil {
			c.Throw(exit)
		}
		c.Send(ruby.Kernel, "raise", c.Arg(1), str(message))
	}
	raised := c.Rescue(func() {
		c.WithTimeout(duration(c.Interp, c.Args[0]), raise, func() { result = c.Yield(c.Args[0]) })
	})
	switch raised {
	case nil:
		return result
	case exit:
		return c.Raise(timeoutError, "%s", message)
	}
	return c.Throw(raised)
}
