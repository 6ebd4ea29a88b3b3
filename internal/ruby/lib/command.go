package lib

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

// killGrace is the time between asking a command to end and killing it.
const killGrace = 2 * time.Second

// ErrTimeout is the error of a command that was killed for taking longer than its Timeout.
var ErrTimeout = errors.New("execution expired")

// Command is a program that Ruby code runs. It gets the code's ENV, working directory and umask.
type Command struct {
	Argv        []string
	Env         []string // NAME=value, over ENV
	Unset       []string // names to leave out of ENV
	Dir         string
	User, Group string // names or numbers
	Umask       *int
	Stdin       string
	Combine     bool          // standard error goes to Stdout too
	Timeout     time.Duration // zero is the interpreter's WaitLimit
}

// Result is what a command that ran to its end gave.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

// Run runs a command in a session of its own, and sets $?. At a timeout or a stop its whole process
// group is killed; after a normal exit, what it left in the background lives on. A non-zero exit is a
// Result. The error is ErrTimeout, or says why the program could not start.
func Run(in *ruby.Interp, c Command) (Result, error) {
	stdout := newCollector(in)
	defer stdout.close()
	stderr := stdout
	if !c.Combine {
		stderr = newCollector(in)
		defer stderr.close()
	}
	cmd := &exec.Cmd{Stdout: stdout.w, Stderr: stderr.w, WaitDelay: time.Second}
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	p, err := start(in, c, cmd)
	if err != nil {
		return Result{}, err
	}
	ended := p.await(in, cmp.Or(c.Timeout, in.WaitLimit()))
	in.SetGlobal("$?", newStatus(p.pid, p.status))
	result := Result{Stdout: stdout.text(in), Code: p.status.ExitStatus()}
	if !c.Combine {
		result.Stderr = stderr.text(in)
	}
	if !ended {
		return result, ErrTimeout
	}
	return result, nil
}

// ShellWords gives the way to run a command line: directly if it is plain words, as Ruby does.
func ShellWords(line string) []string {
	const builtins = "! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for getopts " +
		"hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until wait while"
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 {
		return []string{""}
	}
	needsShell := strings.ContainsAny(line, "*?{}[]<>()~&|\\$;'`\"\n#") || strings.Contains(words[0], "=") || hasWord(builtins, words[0])
	if needsShell {
		return []string{"/bin/sh", "-c", line}
	}
	return words
}

// Which finds a program on ENV's PATH, or returns "".
func Which(in *ruby.Interp, name string) string {
	path, _ := Getenv(in, "PATH")
	return findProgram(in, name, path)
}

func findProgram(in *interp, name, path string) string {
	dirs := filepath.SplitList(path)
	if strings.Contains(name, "/") {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		file := filepath.Join(dir, name)
		s, err := stat(in, file, true)
		if err == nil && s.info.Mode().IsRegular() && unix.Access(s.name, unix.X_OK) == nil {
			return expandPath(in, file, nil, false)
		}
	}
	return ""
}

// environment gives the command's variables, and the PATH among them.
func (c Command) environment(in *interp) (env []string, path string) {
	env = slices.DeleteFunc(Environ(in), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(c.Unset, name)
	})
	env = append(env, c.Env...)
	path = "/usr/local/bin:/usr/bin:/bin"
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			path = value
		}
	}
	return append([]string{}, env...), path // nil would mean pullet's own
}

// A child is a program that has been started.
type child struct {
	pid    int
	exited chan struct{}
	status syscall.WaitStatus // once exited is closed
}

// start starts c with the streams that cmd has.
func start(in *interp, c Command, cmd *exec.Cmd) (*child, error) {
	in.CheckStop()
	err := prepare(in, c, cmd)
	if err == nil {
		err = launch(in, cmd)
	}
	if err != nil {
		passRefusal(in, err)
		in.SetGlobal("$?", newStatus(0, 127<<8))
		return nil, err
	}
	p := &child{pid: cmd.Process.Pid, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the status says all
		if cmd.ProcessState != nil {
			p.status = cmd.ProcessState.Sys().(syscall.WaitStatus)
		}
	}()
	return p, nil
}

func prepare(in *interp, c Command, cmd *exec.Cmd) error {
	in.Note(ruby.Program, c.Argv[0])
	env, path := c.environment(in)
	cmd.Path, cmd.Args, cmd.Env, cmd.Dir = cmp.Or(cmd.Path, c.Argv[0]), c.Argv, env, WorkDir(in)
	if c.Dir != "" {
		cmd.Dir = expandPath(in, c.Dir, nil, false)
	}
	if !strings.Contains(cmd.Path, "/") {
		cmd.Path = findProgram(in, cmd.Path, path)
	}
	if cmd.Path == "" {
		return &os.PathError{Op: "run", Path: c.Argv[0], Err: syscall.ENOENT}
	}
	if mask := cmp.Or(c.Umask, processOf(in).umask); mask != nil && *mask != inheritedUmask() {
		program := cmd.Path
		if !filepath.IsAbs(program) {
			program = filepath.Join(cmd.Dir, program)
		}
		if err := unix.Access(program, unix.X_OK); err != nil {
			return &os.PathError{Op: "run", Path: cmd.Path, Err: err} // the shell would only exit with 127
		}
		// The umask belongs to the whole process, so it is set on the child's side.
		// The shell cannot give the program a name of its own, so it finds the program again where it can.
		if filepath.Base(c.Argv[0]) != filepath.Base(cmd.Path) {
			in.Refuse("a command with both another name and another umask")
		}
		name := cmd.Path
		if slices.Contains(env, "PATH="+path) && findProgram(in, c.Argv[0], path) == cmd.Path {
			name = c.Argv[0]
		}
		cmd.Args = slices.Concat([]string{"sh", "-c", fmt.Sprintf(`umask %o; exec "$@"`, *mask), "sh", name}, c.Argv[1:])
		cmd.Path = "/bin/sh"
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	cmd.SysProcAttr.Credential = cmp.Or(credential(in, c.User, c.Group), processOf(in).user)
	return nil
}

// launch starts cmd. As in Ruby, a script with no #! line is given to the shell.
func launch(in *interp, cmd *exec.Cmd) error {
	unstarted := *cmd
	err := in.System.Start(cmd)
	if !errors.Is(err, syscall.ENOEXEC) {
		return err
	}
	*cmd = unstarted
	cmd.Args = slices.Concat([]string{"sh", cmd.Path}, cmd.Args[1:])
	cmd.Path = "/bin/sh"
	return in.System.Start(cmd)
}

// await waits for the program to end. It kills it at a stop, or at the limit and then returns false.
func (p *child) await(in *interp, limit time.Duration) bool {
	defer in.System.Changed()
	select {
	case <-p.exited:
		return true
	case <-in.Ctx().Done():
	case <-time.After(limit):
	}
	p.kill()
	in.CheckStop()
	return false
}

// kill ends the program's whole process group.
func (p *child) kill() {
	_ = unix.Kill(-p.pid, unix.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(killGrace):
	}
	_ = unix.Kill(-p.pid, unix.SIGKILL)
	<-p.exited
}

// A collector gathers what a command writes to a pipe, without waiting for the end of the pipe,
// which a service in the background may hold for ever.
type collector struct {
	r, w *os.File
	data bytes.Buffer
	done chan struct{}
}

func newCollector(in *interp) *collector {
	r, w := newPipe(in)
	c := &collector{r: r, w: w, done: make(chan struct{})}
	raw, err := r.SyscallConn()
	RaiseErrno(in, err, " - pipe")
	go func() {
		defer close(c.done)
		_ = raw.Read(c.drain) // until close sets a deadline
		_ = raw.Control(func(fd uintptr) { c.drain(fd) })
	}()
	return c
}

// drain reads all that the pipe holds now, and reports whether nothing more can be kept.
func (c *collector) drain(fd uintptr) bool {
	for c.data.Len() <= ruby.MaxSize {
		c.data.Grow(4 << 10)
		room := c.data.AvailableBuffer()
		n, err := unix.Read(int(fd), room[:cap(room)])
		if n <= 0 {
			return err == nil
		}
		c.data.Write(room[:n])
	}
	_ = c.r.SetReadDeadline(time.Now())
	go c.r.Close() // so that the writer gets SIGPIPE; Close waits for this call to end
	return true
}

func (c *collector) close() {
	_ = c.w.Close()
	_ = c.r.SetReadDeadline(time.Now())
	<-c.done
	_ = c.r.Close()
}

func (c *collector) text(in *interp) string {
	c.close()
	in.Grow(c.data.Len())
	return c.data.String()
}

// passRefusal stops the code if the System has refused something.
func passRefusal(in *interp, err error) {
	if refusal, ok := errors.AsType[*ruby.Refusal](err); ok {
		panic(refusal)
	}
}
