package lib

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

var (
	open3Module = module("Open3")
	waiterClass = class("Process::Waiter", ruby.ObjectClass)
)

func init() {
	ruby.Kernel.Define(func(t *table) {
		t.Function("`", 1, 1, func(c *call) value { return str(runOrRaise(c.Interp, Command{Argv: ShellWords(c.Text(0))}).Stdout) })
		t.Function("system", 1, many, system)
		t.Function("spawn", 1, many, spawn)
	})
	ioClass.Define(func(t *table) { t.Static("popen", 1, 4, popen) })
	processModule.Define(defineChildren)
	waiterClass.Define(defineWaiter)
	open3Module.Define(func(t *table) {
		t.Function("capture3", 1, many, func(c *call) value {
			stdout, stderr := capture(c, false)
			return list(stdout, stderr, c.Global("$?"))
		})
		for name, combine := range map[string]bool{"capture2": false, "capture2e": true} {
			t.Function(name, 1, many, func(c *call) value {
				stdout, _ := capture(c, combine)
				return list(stdout, c.Global("$?"))
			})
		}
		t.Announce("popen2 popen2e popen3 self.popen2 self.popen2e self.popen3", "open3")
	})
	ruby.Export(open3Module)
	ruby.Provide("open3")
}

func runOrRaise(in *interp, c Command) Result {
	result, err := Run(in, c)
	if errors.Is(err, ErrTimeout) {
		in.Exceed("a command that takes more than %v", in.WaitLimit())
	}
	RaiseErrno(in, err, " - "+c.Argv[0])
	return result
}

// A launchPlan is the arguments of spawn and its kin.
type launchPlan struct {
	Command
	program string      // if it is not Argv[0]
	streams [3]*os.File // nil is /dev/null
	opened  []*os.File  // by a redirection, and so to be closed once the child has them
	aliases [][2]int    // [:child, N]: one stream, and the one that it copies
	others  *ruby.Hash  // the options that say nothing about the child
}

// planLaunch reads an optional environment, a command line or its words, and options. Those named in own are left to the caller.
func planLaunch(in *interp, args []value, own string) *launchPlan {
	p := &launchPlan{others: ruby.NewHash(0)}
	if env, ok := at(args, 0).(*ruby.Hash); ok {
		args = args[1:]
		for name, v := range env.All() {
			p.Unset = append(p.Unset, in.ToStr(name).Text())
			if v != nil {
				p.Env = append(p.Env, in.ToS(name)+"="+in.ToStr(v).Text())
			}
		}
	}
	if named, ok := at(args, -1).(*ruby.Hash); ok {
		args = args[:len(args)-1]
		for key, v := range named.All() {
			if name, ok := key.(ruby.Symbol); ok && hasWord(own, string(name)) {
				p.others.Set(key, v)
			} else {
				p.option(in, key, v)
			}
		}
	}
	p.words(in, args)
	return p
}

func (p *launchPlan) words(in *interp, args []value) {
	pair, renamed := at(args, 0).(*ruby.Array)
	switch {
	case len(args) == 0:
		in.Raise(ruby.ArgumentError, "wrong number of arguments (given 0, expected 1+)")
	case renamed && len(pair.Items) != 2:
		in.Raise(ruby.ArgumentError, "wrong first argument")
	case renamed:
		p.program, args = pathText(in, pair.Items[0]), slices.Concat(pair.Items[1:], args[1:])
	case len(args) == 1:
		p.Argv = ShellWords(pathText(in, args[0]))
		return
	}
	for _, arg := range args {
		p.Argv = append(p.Argv, pathText(in, arg))
	}
}

func (p *launchPlan) option(in *interp, key, v value) {
	switch key {
	case ruby.Symbol("chdir"):
		p.Dir = pathText(in, v)
	case ruby.Symbol("umask"):
		p.Umask = new(in.ToInt(v))
	case ruby.Symbol("uid"):
		p.User = in.ToS(v)
	case ruby.Symbol("gid"):
		p.Group = in.ToS(v)
	case ruby.Symbol("unsetenv_others"):
		for name := range variables(in).All() {
			if ruby.Truthy(v) {
				p.Unset = append(p.Unset, in.ToS(name))
			}
		}
	case ruby.Symbol("pgroup"), ruby.Symbol("close_others"): // every child has a group of its own, and inherits nothing
	default:
		keys, several := key.(*ruby.Array)
		if !several {
			keys = list(key)
		}
		first := descriptor(in, at(keys.Items, 0))
		p.redirect(in, first, v)
		for _, other := range keys.Items[1:] {
			p.aliases = append(p.aliases, [2]int{descriptor(in, other), first})
		}
	}
}

// standardDescriptor gives 0, 1 or 2 for any name of a standard stream, or else -1.
func standardDescriptor(in *interp, v value) int {
	for fd, name := range [...]string{"in", "out", "err"} {
		if v == ruby.Int(fd) || v == ruby.Symbol(name) || v == topConst(in, "STD"+strings.ToUpper(name)) {
			return fd
		}
	}
	return -1
}

func descriptor(in *interp, v value) int {
	fd := standardDescriptor(in, v)
	if fd < 0 {
		in.Refuse("the option %s of a command", in.Inspect(v))
	}
	return fd
}

func (p *launchPlan) redirect(in *interp, fd int, to value) {
	if s, ok := dataOf[*stream](to); ok && standardDescriptor(in, to) < 0 {
		file, isFile := s.device().(*os.File)
		if !isFile {
			in.Raise(ruby.ArgumentError, "wrong exec redirect action")
		}
		s.unread()
		p.streams[fd] = file
		return
	}
	how := toArray(in, to).Items
	switch {
	case to == ruby.Symbol("close") || standardDescriptor(in, to) >= 0: // pullet's own streams are not for commands
		p.streams[fd] = nil
	case at(how, 0) == ruby.Symbol("child"):
		p.aliases = append(p.aliases, [2]int{fd, descriptor(in, at(how, 1))})
	default:
		mode := at(how, 1)
		if _, isList := to.(*ruby.Array); !isList && fd > 0 {
			mode = str("w")
		}
		perm := in.ToInt(orElse(at(how, 2), ruby.Int(0o644)))
		p.streams[fd] = openFile(in, pathText(in, at(how, 0)), parseMode(in, mode, nil), perm).device().(*os.File)
		p.opened = append(p.opened, p.streams[fd])
	}
}

func (p *launchPlan) start(in *interp, attributes *syscall.SysProcAttr) (*child, error) {
	defer func() {
		for _, f := range p.opened {
			_ = f.Close()
		}
	}()
	for _, alias := range p.aliases {
		p.streams[alias[0]] = p.streams[alias[1]]
	}
	cmd := &exec.Cmd{Path: p.program, SysProcAttr: attributes}
	if p.streams[0] != nil {
		cmd.Stdin = p.streams[0]
	}
	for i, to := range [...]*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if p.streams[i+1] != nil {
			*to = p.streams[i+1]
		}
	}
	return start(in, p.Command, cmd)
}

func (p *launchPlan) startOrRaise(in *interp, attributes *syscall.SysProcAttr) *child {
	started, err := p.start(in, attributes)
	RaiseErrno(in, err, " - "+p.Argv[0])
	return started
}

// reap waits for the program to end, and sets $?.
func (p *child) reap(in *interp) value {
	if !p.await(in, in.WaitLimit()) {
		in.Exceed("a command that takes more than %v", in.WaitLimit())
	}
	status := newStatus(p.pid, p.status)
	in.SetGlobal("$?", status)
	return status
}

func (p *child) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func system(c *call) value {
	plan := planLaunch(c.Interp, c.Args, "exception")
	raises := flag(plan.others, "exception")
	started, err := plan.start(c.Interp, nil)
	if err != nil && !raises {
		return nil
	}
	RaiseErrno(c.Interp, err, " - "+plan.Argv[0])
	started.reap(c.Interp)
	if started.status != 0 && raises {
		_, outcome, _ := strings.Cut(exitStatus{0, started.status}.String(), "pid 0 ")
		command := plan.Argv[0]
		if len(plan.Argv) == 3 && command == "/bin/sh" {
			command = plan.Argv[2]
		}
		c.Raise(ruby.RuntimeError, "Command failed with %s: %s", outcome, command)
	}
	return ruby.Bool(started.status == 0)
}

func capture(c *call, combine bool) (stdout, stderr value) {
	plan := planLaunch(c.Interp, c.Args, "stdin_data binmode")
	if plan.streams[1] != nil || plan.streams[0] != nil || plan.program != "" || plan.aliases != nil {
		c.Refuse("Open3.%s with a redirection", c.Name)
	}
	if input := plan.others.Option("stdin_data"); input != nil {
		plan.Stdin = sourceText(c.Interp, input)
	}
	plan.Combine = combine
	result, encoding := runOrRaise(c.Interp, plan.Command), ""
	if plan.streams[2] != nil {
		(&stream{w: plan.streams[2]}).write(c.Interp, result.Stderr)
	}
	if flag(plan.others, "binmode") {
		encoding = binary
	}
	return encoded(result.Stdout, encoding), encoded(result.Stderr, encoding)
}

func popen(c *call) value {
	named, args := c.Options(), c.Args
	var words []value
	if env, ok := at(args, 0).(*ruby.Hash); ok {
		words, args = append(words, env), args[1:]
	}
	if command, ok := at(args, 0).(*ruby.Array); ok {
		words = append(words, command.Items...)
		// The words of an Array never go to a shell, even if there is only one.
		if i := slices.IndexFunc(words, func(v value) bool { return !c.IsA(v, ruby.HashClass) }); i >= 0 && !c.IsA(words[i], ruby.ArrayClass) {
			words[i] = list(words[i], words[i])
		}
	} else {
		words = append(words, at(args, 0))
	}
	if inner, ok := at(words, -1).(*ruby.Hash); ok && named != nil {
		words[len(words)-1] = c.Send(inner, "merge", named)
	} else if named != nil {
		words = append(words, named)
	}
	plan := planLaunch(c.Interp, words, openOptions)
	mode := parseMode(c.Interp, at(args, 1), plan.others)
	s := &stream{encoding: mode.encoding}
	if mode.reads() {
		s.r, plan.streams[1] = newPipe(c.Interp)
		plan.opened = append(plan.opened, plan.streams[1])
	}
	if mode.writes() {
		plan.streams[0], s.w = newPipe(c.Interp)
		plan.opened = append(plan.opened, plan.streams[0])
	}
	s.child = plan.startOrRaise(c.Interp, nil)
	return closing(c, ruby.NewObject(ioClass, s))
}

func newPipe(in *interp) (r, w *os.File) {
	r, w, err := os.Pipe()
	RaiseErrno(in, err, " - pipe")
	return r, w
}

func spawn(c *call) value {
	return adopt(c.Interp, planLaunch(c.Interp, c.Args, "").startOrRaise(c.Interp, nil))
}

// adopt keeps a child until the code waits for it, and returns its pid.
func adopt(in *interp, p *child) value {
	processOf(in).children = append(processOf(in).children, p)
	processOf(in).started = append(processOf(in).started, p.pid)
	return ruby.Int(p.pid)
}

// takeChild finds the child that Process.wait asks for: with a pid of -1 or 0, any.
func takeChild(in *interp, pid int, onlyIfEnded bool) *child {
	state := processOf(in)
	i := slices.IndexFunc(state.children, func(p *child) bool { return p.pid == pid || pid <= 0 && !p.running() })
	if pid <= 0 && len(state.children) > 0 {
		i = max(i, 0)
	}
	if i < 0 {
		RaiseErrno(in, syscall.ECHILD, "")
	}
	p := state.children[i]
	if onlyIfEnded && p.running() {
		return nil
	}
	state.children = slices.Delete(state.children, i, i+1)
	return p
}

func defineChildren(t *table) {
	t.Nest(waiterClass)
	t.Const("WNOHANG", ruby.Int(unix.WNOHANG))
	t.Static("spawn", 1, many, spawn)
	wait := func(c *call) *ruby.Array {
		p := takeChild(c.Interp, intOr(c, 0, -1), c.ToInt(orElse(c.Arg(1), ruby.Int(0)))&unix.WNOHANG != 0)
		if p == nil {
			return list()
		}
		return list(ruby.Int(p.pid), p.reap(c.Interp))
	}
	t.Static("wait waitpid", 0, 2, func(c *call) value { return at(wait(c).Items, 0) })
	t.Static("wait2 waitpid2", 0, 2, func(c *call) value {
		if pair := wait(c); len(pair.Items) > 0 {
			return pair
		}
		return nil
	})
	t.Static("detach", 1, 1, func(c *call) value { return ruby.NewObject(waiterClass, takeChild(c.Interp, c.Int(0), false)) })
	t.Static("kill", 2, many, kill)
}

// kill signals the code's own children directly. For any other process it runs kill, so that the System has its say.
func kill(c *call) value {
	signal, ok := c.Args[0].(ruby.Int)
	if !ok {
		name := "SIG" + strings.TrimPrefix(c.ToName(c.Args[0]), "SIG")
		signal = ruby.Int(unix.SignalNum(name))
		if signal == 0 {
			c.Raise(ruby.ArgumentError, "unsupported signal `%s'", name)
		}
	}
	for i := 1; i < len(c.Args); i++ {
		pid := c.Int(i)
		if pid == 0 || pid == -1 || pid == os.Getpid() && signal != 0 {
			c.Refuse("sending a signal to pullet itself")
		}
		c.Note(ruby.Program, "kill")
		RaiseErrno(c.Interp, unix.Kill(pid, 0), "")
		if slices.Contains(processOf(c.Interp).started, max(pid, -pid)) {
			RaiseErrno(c.Interp, unix.Kill(pid, syscall.Signal(signal)), "")
		} else if signal != 0 {
			status := c.Global("$?")
			runOrRaise(c.Interp, Command{Argv: []string{"/bin/sh", "-c", "kill -" + c.ToS(signal) + " " + c.ToS(ruby.Int(pid))}})
			c.SetGlobal("$?", status)
		}
	}
	return ruby.Int(len(c.Args) - 1)
}

// defineWaiter defines the thread that waits for a child, as far as code can tell.
func defineWaiter(t *table) {
	self := state[*child]
	t.Def("pid", 0, 0, func(c *call) value { return ruby.Int(self(c).pid) })
	t.Def("[]", 1, 1, func(c *call) value {
		if c.ToName(c.Args[0]) != "pid" {
			return nil
		}
		return ruby.Int(self(c).pid)
	})
	t.Def("alive?", 0, 0, func(c *call) value { return ruby.Bool(self(c).running()) })
	status := func(c *call) value {
		own := c.Global("$?") // each thread has its own
		defer c.SetGlobal("$?", own)
		return self(c).reap(c.Interp)
	}
	t.Def("value", 0, 0, status)
	t.Def("join", 0, 1, func(c *call) value {
		if c.Arg(0) != nil && !pause(c.Interp, duration(c.Interp, c.Args[0]), self(c).exited) {
			return nil
		}
		status(c)
		return c.Self
	})
}
