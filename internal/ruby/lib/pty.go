package lib

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

var (
	ptyModule   = module("PTY")
	childExited = class("PTY::ChildExited", ruby.RuntimeError)
)

func init() {
	ptyModule.Define(func(t *table) {
		t.Nest(childExited)
		t.Function("spawn getpty", 0, many, spawnOnTerminal)
		t.Static("check", 1, 2, func(c *call) value {
			p := takeChild(c.Interp, c.Int(0), true)
			if p == nil {
				return nil
			}
			status := p.reap(c.Interp)
			if ruby.Truthy(c.Arg(1)) {
				e := ruby.NewException(childExited, "pty - exited: "+strconv.Itoa(p.pid))
				c.SetIvar(e, "status", status)
				c.Throw(e)
			}
			return status
		})
	})
	childExited.Define(func(t *table) { t.Def("status", 0, 0, hidden("status")) })
	ioClass.Define(func(t *table) { t.Def("expect", 1, 2, expect) })
	ruby.Export(ptyModule)
	ruby.Provide("pty expect")
}

// openTerminal makes a pseudo-terminal: two descriptors of our end, and the program's end.
func openTerminal() (r, w, terminal *os.File, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Open("/dev/ptmx", flags|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, nil, err
	}
	r = os.NewFile(uintptr(fd), "/dev/ptmx")
	number, numberErr := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err := errors.Join(numberErr, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)); err != nil {
		return nil, nil, nil, errors.Join(err, r.Close())
	}
	second, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, nil, errors.Join(err, r.Close())
	}
	w = os.NewFile(uintptr(second), "/dev/ptmx")
	terminal, err = os.OpenFile("/dev/pts/"+strconv.Itoa(number), flags, 0)
	if err != nil {
		return nil, nil, nil, errors.Join(err, r.Close(), w.Close())
	}
	return r, w, terminal, nil
}

func spawnOnTerminal(c *call) value {
	if len(c.Args) == 0 {
		c.Refuse("a terminal with no command")
	}
	plan := planLaunch(c.Interp, c.Args, "")
	r, w, terminal, err := openTerminal()
	RaiseErrno(c.Interp, err, " - /dev/ptmx")
	plan.streams, plan.opened = [3]*os.File{terminal, terminal, terminal}, append(plan.opened, terminal)
	pid := adopt(c.Interp, plan.startOrRaise(c.Interp, &syscall.SysProcAttr{Setctty: true}))
	ends := list(ruby.NewObject(fileClass, &stream{name: terminal.Name(), r: r}), ruby.NewObject(fileClass, &stream{name: terminal.Name(), w: w}), pid)
	if c.Block == nil {
		return ends
	}
	c.Yield(ends)
	return nil
}

// unmatched is the hidden variable of what expect has read in vain. Only the next expect sees that again.
const unmatched = "unmatched"

// expect reads up to the end of the first match of a pattern. At a timeout or the end of the input it gives nil.
func expect(c *call) value {
	pattern := c.Args[0]
	if _, ok := pattern.(*ruby.String); ok {
		pattern = c.Send(ruby.RegexpClass, "union", pattern)
	} else if !c.IsA(pattern, ruby.RegexpClass) {
		c.Raise(ruby.TypeError, "unsupported pattern class: %s", ruby.ClassOf(pattern).Name)
	}
	if c.Arg(1) != nil && duration(c.Interp, c.Args[1]) < 0 {
		c.Raise(ruby.ArgumentError, "time interval must not be negative")
	}
	s, held := readable(c), c.ToS(hidden(unmatched)(c))
	s.ahead = held + s.ahead
	var result value
	for tried := 0; result == nil; tried++ {
		if tried == len(s.available()) && !s.awaitMore(c) {
			break
		}
		text := str(s.available()[:tried+1])
		if !validIn(text.Text(), "") {
			continue
		}
		if match := c.Send(pattern, "match", text); match != nil {
			result = c.Send(list(str(s.consume(tried+1))), "+", c.Send(match, "captures"))
		}
	}
	left := len(s.ahead)
	if result != nil {
		left = max(len(held)-len(c.ToS(c.Send(result, "first"))), 0)
	}
	c.SetIvar(c.Self, unmatched, str(s.consume(left)))
	if c.Block == nil {
		return result
	}
	c.Yield(result)
	return nil
}

// awaitMore adds to what is available, unless the input ends or the timeout in the call's second argument passes.
func (s *stream) awaitMore(c *call) bool {
	held := s.ahead
	s.ahead = ""
	defer func() { s.ahead = held + s.ahead }()
	return waitFor(c.Interp, c.Arg(1), func() bool { return s.ready(c.Interp, 0) }) && s.need(c.Interp, 1) > 0
}
