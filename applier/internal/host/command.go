package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/proc"
)

const (
	// DefaultTimeout bounds a command that sets none.
	DefaultTimeout = 5 * time.Minute
	// NoTimeout is for an exec that asks for none.
	NoTimeout time.Duration = -1

	// A Patient command is waited for this long, and this much longer once the run is to stop.
	longestPatience = 24 * time.Hour
	stopGrace       = 10 * time.Second

	killGrace  = 2 * time.Second // between SIGTERM and SIGKILL
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// ErrTimeout is the error of a command that was killed for taking too long.
var ErrTimeout = errors.New("Command exceeded timeout")

// Command is a program and its arguments. No shell is involved.
type Command struct {
	Argv        []string
	Program     string   // the file to run, if not the one that Argv names
	Env         []string // NAME=value, over ours; HOME, USER and LOGNAME are dropped, as Puppet drops them
	Dir         string
	User, Group string // names or numbers
	Umask       *int
	Stdin       string
	Timeout     time.Duration // zero is DefaultTimeout
	// Patient is for a command that must not be killed, or that has a limit of its own. It has no Timeout.
	// If the run cannot wait for it, it is left running, and its resource fails until it has ended.
	Patient    bool
	Check      bool // it only decides whether to act, so it may run beside one that a killed run left
	Combine    bool // standard error goes to Stdout too
	KeepLocale bool // else the command runs in the C locale
	ReadOnly   bool // it changes nothing, so what was read ahead is kept
	Secret     bool // its arguments and output stay out of logs and errors
}

// Result is what a command that ran to its end gave.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

// ExitError is a non-zero exit, in Puppet's words.
type ExitError struct {
	Result
	command Command
}

func (e *ExitError) Error() string {
	output := strings.TrimSpace(e.Stdout + e.Stderr)
	if e.command.Secret {
		output = "[output redacted]"
	}
	return fmt.Sprintf("Execution of '%s' returned %d: %s", e.command, e.Code, output)
}

func (c Command) String() string {
	if c.Secret {
		return "[redacted]"
	}
	return strings.Join(c.Argv, " ")
}

// Output runs c and returns its standard output. A non-zero exit is an *ExitError.
func (h *Host) Output(ctx context.Context, c Command) (string, error) {
	result, err := h.Run(ctx, c)
	switch {
	case err == nil && result.Code != 0:
		err = &ExitError{result, c}
	case err != nil && !c.Secret:
		err = &OutputError{Err: err, Output: result.Stdout + result.Stderr}
	}
	return result.Stdout, err
}

// Exec runs a program for its effect. A non-zero exit is an *ExitError.
func (h *Host) Exec(ctx context.Context, argv ...string) error {
	_, err := h.Output(ctx, Command{Argv: argv, Combine: true})
	return err
}

// Which finds a program on our PATH or in the system's folders, or returns "".
func Which(name string) string { return WhichIn(name, os.Getenv("PATH")+":"+systemPath) }

// WhichIn finds a program in a colon-separated list of folders, or returns "".
func WhichIn(name, path string) string {
	dirs := filepath.SplitList(path)
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); dir != "" && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file
		}
	}
	return ""
}

// Run runs c in a session of its own. At the timeout its whole process group is killed; after a
// normal exit, what it left in the background lives on. A non-zero exit is a Result, not an error.
func (h *Host) Run(ctx context.Context, c Command) (Result, error) {
	cmd, err := h.prepare(c)
	if err != nil {
		return Result{}, err
	}
	if !c.ReadOnly {
		defer h.Changed()
	}
	h.Log.Printf(diag.Debug, "Executing: '%s'", c)
	stdout, err := newCapture()
	if err != nil {
		return Result{}, err
	}
	stderr := stdout
	if !c.Combine {
		if stderr, err = newCapture(); err != nil {
			stdout.finish()
			return Result{}, err
		}
	}
	cmd.Stdout, cmd.Stderr = stdout.w, stderr.w
	result := Result{Code: -1}
	err = start(cmd, c.Umask)
	if err == nil {
		result.Code, err = h.await(ctx, cmd, c)
	}
	result.Stdout = stdout.finish()
	if !c.Combine {
		result.Stderr = stderr.finish()
	}
	return result, err
}

func (h *Host) prepare(c Command) (*exec.Cmd, error) {
	program := cmp.Or(c.Program, c.Argv[0])
	if !strings.Contains(program, "/") {
		program = Which(program)
		if program == "" {
			return nil, fmt.Errorf("Could not find command '%s': %w", c.Argv[0], fs.ErrNotExist)
		}
	}
	cmd := &exec.Cmd{Path: program, Args: c.Argv, Dir: c.Dir, WaitDelay: time.Second}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name {
		case "HOME", "USER", "LOGNAME", "NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID":
			return true
		}
		return !c.KeepLocale && (name == "LANGUAGE" || strings.HasPrefix(name, "LC_"))
	})
	if !c.KeepLocale {
		cmd.Env = append(cmd.Env, "LANG=C", "LC_ALL=C")
	}
	cmd.Env = append(cmd.Env, c.Env...)
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	credential, err := h.credential(c.User, c.Group)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: credential}
	return cmd, err
}

// start forks from a thread with a umask of its own, so that the rest of the process keeps ours.
func start(cmd *exec.Cmd, umask *int) error {
	if umask == nil {
		return cmd.Start()
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread()          // never unlocked, so the thread ends with this goroutine
		_ = unix.Unshare(unix.CLONE_FS) // where that is forbidden, the umask is the process's for a moment
		old := unix.Umask(*umask)
		err := cmd.Start()
		unix.Umask(old)
		started <- err
	}()
	return <-started
}

// errLeftRunning is the error of a Patient command that the run could not wait for.
var errLeftRunning = errors.New("the command is taking long, and was left running")

func (h *Host) await(ctx context.Context, cmd *exec.Cmd, c Command) (code int, err error) {
	pid := cmd.Process.Pid
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	if c.Patient {
		timeout = NoTimeout
	}
	untrack := func() {}
	if !c.ReadOnly && !c.Check {
		untrack = h.Track(pid, timeout)
	}
	var waited error
	exited := make(chan struct{})
	go func() {
		waited = cmd.Wait()
		untrack()
		close(exited)
	}()

	var limit <-chan time.Time
	var stop <-chan struct{}
	if c.Patient {
		limit, stop = time.After(longestPatience), h.Stop
	} else if timeout > 0 {
		limit = time.After(timeout)
	}
	for err == nil {
		select {
		case <-exited:
			_, exitedBadly := errors.AsType[*exec.ExitError](waited)
			if exitedBadly || errors.Is(waited, exec.ErrWaitDelay) {
				waited = nil
			}
			return cmd.ProcessState.ExitCode(), waited
		case <-h.Release:
			untrack() // it waits for our successor, which so must not wait for it
			return 0, nil
		case <-stop:
			limit, stop = time.After(cmp.Or(h.stopGrace, stopGrace)), nil
		case <-limit:
			err = ErrTimeout
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if c.Patient {
		return -1, fmt.Errorf("%w as process %d", errLeftRunning, pid)
	}
	killGroup(pid, func() bool { return isClosed(exited) })
	select {
	case <-exited:
	case <-time.After(stopGrace): // it is stuck in the kernel, as on a dead NFS server
	}
	return -1, err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// capture collects a pipe until the command exits. It does not wait for the
// end of the pipe, which a service in the background may hold for ever.
type capture struct {
	r, w *os.File
	text strings.Builder
	done chan struct{}
}

func newCapture() (*capture, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{r: r, w: w, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		_, _ = io.Copy(c, r)
	}()
	return c, nil
}

// Write drops what is past the limit, so that a talkative command still runs to its end.
func (c *capture) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), proc.MaxOutput-c.text.Len())])
	return len(p), nil
}

func (c *capture) finish() string {
	defer c.r.Close()
	_ = c.w.Close()
	_ = c.r.SetReadDeadline(time.Now())
	<-c.done
	_ = c.r.SetReadDeadline(time.Time{})
	if raw, err := c.r.SyscallConn(); err == nil {
		unread := 0
		_ = raw.Control(func(fd uintptr) { unread, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
		_, _ = io.CopyN(c, c.r, int64(unread))
	}
	return c.text.String()
}
