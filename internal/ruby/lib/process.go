package lib

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

var (
	processModule = module("Process")
	statusClass   = class("Process::Status", ruby.ObjectClass)
)

func init() {
	processModule.Define(defineProcess)
	statusClass.Define(defineStatus)
	ruby.Export(processModule)
}

// A process holds what Ruby code takes for the state of its process. The real one is shared with the
// rest of pullet, so each interpreter keeps its own, and applies it to each file and command.
type process struct {
	dir   string              // "" until Dir.chdir
	umask *int                // nil until File.umask sets it
	user  *syscall.Credential // nil outside AsUser

	temporary []string // the paths that the code may change wherever it runs
	tempfiles []tempfile
	children  []*child // that the code may still wait for
	started   []int    // the pids of all that it has spawned
}

func processOf(in *interp) *process { return ruby.Local[process](in) }

// WorkDir returns the directory that Ruby code has changed to, or "".
func WorkDir(in *ruby.Interp) string { return processOf(in).dir }

// AsUser runs f so that Ruby's files and commands have the rights of a user and a group, either of which may be "".
func AsUser(in *ruby.Interp, user, group string, f func()) {
	p := processOf(in)
	outer := p.user
	defer func() { p.user = outer }()
	p.user = credential(in, user, group)
	f()
}

// withRights makes system calls with the rights that AsUser has given. They must not run Ruby code.
func withRights(in *interp, calls func() error) error {
	user := processOf(in).user
	if user == nil {
		return calls()
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the identity ends with the thread
		err := become(user)
		if err == nil {
			err = calls()
		}
		done <- err
	}()
	return <-done
}

func become(user *syscall.Credential) error {
	if os.Geteuid() != 0 {
		return syscall.EPERM
	}
	var groups []int
	for _, id := range user.Groups {
		groups = append(groups, int(id))
	}
	if err := unix.Setgroups(groups); err != nil {
		return err
	}
	if err := unix.Setfsgid(int(user.Gid)); err != nil {
		return err
	}
	return unix.Setfsuid(int(user.Uid))
}

func effectiveIDs(in *interp) (uid, gid int) {
	in.Note(ruby.Identity, "user")
	if user := processOf(in).user; user != nil {
		return int(user.Uid), int(user.Gid)
	}
	return os.Geteuid(), os.Getegid()
}

func defineProcess(t *table) {
	t.Nest(statusClass)
	for name, id := range map[string]func() int{"uid": os.Getuid, "gid": os.Getgid} {
		t.Static(name, 0, 0, func(c *call) value {
			c.Note(ruby.Identity, "user")
			return ruby.Int(id())
		})
	}
	for name, id := range map[string]func() int{"pid": os.Getpid, "ppid": os.Getppid, "getpgrp": syscall.Getpgrp} {
		t.Static(name, 0, 0, func(c *call) value {
			c.Note(ruby.Chance, "")
			return ruby.Int(id())
		})
	}
	t.Static("groups", 0, 0, func(c *call) value {
		c.Note(ruby.Identity, "user")
		ids, err := os.Getgroups()
		RaiseErrno(c.Interp, err, " - getgroups")
		groups := list()
		for _, id := range ids {
			push(c.Interp, groups, ruby.Int(id))
		}
		return groups
	})
	t.Static("euid", 0, 0, func(c *call) value {
		uid, _ := effectiveIDs(c.Interp)
		return ruby.Int(uid)
	})
	t.Static("egid", 0, 0, func(c *call) value {
		_, gid := effectiveIDs(c.Interp)
		return ruby.Int(gid)
	})
	t.Static("last_status", 0, 0, func(c *call) value { return c.Global("$?") })
	t.Const("CLOCK_REALTIME", ruby.Int(unix.CLOCK_REALTIME))
	t.Const("CLOCK_MONOTONIC", ruby.Int(unix.CLOCK_MONOTONIC))
	t.Const("CLOCK_PROCESS_CPUTIME_ID", ruby.Int(unix.CLOCK_PROCESS_CPUTIME_ID))
	t.Static("clock_gettime", 1, 2, clockTime)
}

func clockTime(c *call) value {
	c.Note(ruby.Clock, "")
	var stamp unix.Timespec
	RaiseErrno(c.Interp, unix.ClockGettime(int32(c.Int(0)), &stamp), " - clock_gettime")
	elapsed := time.Duration(stamp.Nano())
	unit := c.ToName(orElse(c.Arg(1), ruby.Symbol("float_second")))
	for name, length := range map[string]time.Duration{
		"second": time.Second, "millisecond": time.Millisecond, "microsecond": time.Microsecond, "nanosecond": time.Nanosecond,
	} {
		switch unit {
		case name:
			return ruby.Int(elapsed / length)
		case "float_" + name:
			return ruby.Float(float64(elapsed) / float64(length))
		}
	}
	return c.Raise(ruby.ArgumentError, "unexpected unit: %s", unit)
}

// An exitStatus is a Process::Status.
type exitStatus struct {
	pid int
	syscall.WaitStatus
}

// Copy gives an empty status, as dup does in Ruby 3.3.
func (exitStatus) Copy() any { return exitStatus{} }

func newStatus(pid int, status syscall.WaitStatus) value {
	return ruby.NewObject(statusClass, exitStatus{pid, status})
}

// SetStatus sets $? to the status of a process that has exited with code.
func SetStatus(in *ruby.Interp, code int) {
	in.SetGlobal("$?", newStatus(0, syscall.WaitStatus(code&0xff<<8)))
}

func (s exitStatus) String() string {
	if s.Signaled() {
		return fmt.Sprintf("pid %d %s (signal %d)", s.pid, unix.SignalName(s.Signal()), s.Signal())
	}
	return fmt.Sprintf("pid %d exit %d", s.pid, s.ExitStatus())
}

func defineStatus(t *table) {
	self := state[exitStatus]
	t.Def("pid", 0, 0, func(c *call) value { return ruby.Int(self(c).pid) })
	t.Def("to_i", 0, 0, func(c *call) value { return ruby.Int(self(c).WaitStatus) })
	t.Def("exitstatus", 0, 0, func(c *call) value { return position(self(c).ExitStatus()) })
	t.Def("termsig", 0, 0, func(c *call) value { return position(int(self(c).Signal())) })
	t.Def("exited?", 0, 0, func(c *call) value { return ruby.Bool(self(c).Exited()) })
	t.Def("signaled?", 0, 0, func(c *call) value { return ruby.Bool(self(c).Signaled()) })
	t.Def("stopped?", 0, 0, constant(ruby.False))
	t.Def("coredump?", 0, 0, func(c *call) value { return ruby.Bool(self(c).CoreDump()) })
	t.Def("to_s", 0, 0, func(c *call) value { return str(self(c).String()) })
	t.Def("inspect", 0, 0, func(c *call) value { return str("#<Process::Status: " + self(c).String() + ">") })
	t.Def("success?", 0, 0, func(c *call) value {
		if !self(c).Exited() {
			return nil
		}
		return ruby.Bool(self(c).ExitStatus() == 0)
	})
	t.Def("==", 1, 1, func(c *call) value {
		if other, ok := dataOf[exitStatus](c.Args[0]); ok {
			return ruby.Bool(other.WaitStatus == self(c).WaitStatus)
		}
		return ruby.Bool(c.Equal(ruby.Int(self(c).WaitStatus), c.Args[0]))
	})
	t.Def(">> &", 1, 1, func(c *call) value { return c.Forward(ruby.Int(self(c).WaitStatus), c.Name, 0) })
}
