// Package proc runs a program for its answer, with bounded time and output.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// MaxOutput is the most that is kept of either stream.
const MaxOutput = 64 << 20

// Command is a program and its arguments. No shell is involved.
type Command struct {
	Argv    []string
	Dir     string
	Env     []string // nil inherits ours
	Timeout time.Duration
}

// Result is what a program that ran to its end gave.
type Result struct {
	Stdout, Stderr []byte
	Code           int // -1 if a signal ended it
}

// Run runs c in a process group of its own, which is killed at the timeout.
// A non-zero exit is a Result, not an error.
func Run(ctx context.Context, c Command) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("timed out after %s", c.Timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a background child may hold the pipes for ever
	var stdout, stderr capped
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.full || stderr.full:
		return Result{}, fmt.Errorf("%s printed more than %d MiB", c.Argv[0], MaxOutput>>20)
	case err != nil && ctx.Err() != nil:
		return Result{}, fmt.Errorf("%s: %w", c.Argv[0], context.Cause(ctx))
	case err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay):
		return Result{}, err
	}
	return Result{stdout.buf.Bytes(), stderr.buf.Bytes(), cmd.ProcessState.ExitCode()}, nil
}

type capped struct {
	buf  bytes.Buffer
	full bool
}

func (c *capped) Write(p []byte) (int, error) {
	size, err := c.ReadFrom(bytes.NewReader(p))
	return int(size), err
}

// ReadFrom is what os/exec uses. Without it, each stream would cost a buffer of 32 KiB.
func (c *capped) ReadFrom(r io.Reader) (int64, error) {
	size, err := c.buf.ReadFrom(io.LimitReader(r, int64(MaxOutput+1-c.buf.Len())))
	if c.buf.Len() > MaxOutput {
		c.full = true
		return size, bytes.ErrTooLarge
	}
	return size, err
}
