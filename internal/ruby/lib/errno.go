package lib

import (
	"errors"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

var errnoModule = module("Errno")

func init() {
	errnoModule.Define(func(t *table) {
		for _, c := range errnoClasses() {
			t.Nest(c)
		}
		t.Const("EWOULDBLOCK", errnoClasses()[syscall.EAGAIN])
		t.Const("EOPNOTSUPP", errnoClasses()[syscall.ENOTSUP])
		t.Const("ENOTSUP", errnoClasses()[syscall.ENOTSUP])
	})
	ruby.SystemCallError.Define(func(t *table) {
		t.Def("errno", 0, 0, constant(nil))
		t.Private("initialize", 1, 3, func(c *call) value {
			if len(c.Args) > 1 || !c.IsA(c.Args[0], ruby.StringClass) {
				c.Refuse("SystemCallError.new with a number")
			}
			c.Self.(*ruby.Exception).Message = str("unknown error - " + c.Text(0))
			return nil
		})
	})
	ruby.Export(errnoModule)
}

var errnoClasses = sync.OnceValue(func() map[syscall.Errno]*ruby.Class {
	classes := map[syscall.Errno]*ruby.Class{}
	for errno := syscall.EPERM; errno <= unix.EHWPOISON; errno++ {
		if name := unix.ErrnoName(errno); name != "" {
			classes[errno] = class("Errno::"+name, ruby.SystemCallError)
			classes[errno].Define(func(t *table) { defineErrno(t, errno) })
		}
	}
	return classes
})

func strerror(errno syscall.Errno) string {
	return strings.ToUpper(errno.Error()[:1]) + errno.Error()[1:]
}

func defineErrno(t *table, errno syscall.Errno) {
	t.Const("Errno", ruby.Int(errno))
	t.Def("errno", 0, 0, constant(ruby.Int(errno)))
	t.Private("initialize", 0, 2, func(c *call) value {
		message := strerror(errno)
		if c.Arg(0) != nil && c.Arg(1) != nil {
			message += " @ " + c.ToS(c.Args[1])
		}
		if c.Arg(0) != nil {
			message += " - " + c.Text(0)
		}
		c.Self.(*ruby.Exception).Message = str(message)
		return nil
	})
}

// RaiseErrno raises the Errno exception for err, if it is not nil. The detail follows the system's message,
// as in " - /etc/motd".
func RaiseErrno(in *ruby.Interp, err error, detail string) {
	passRefusal(in, err)
	if errno, ok := errors.AsType[syscall.Errno](err); ok && errnoClasses()[errno] != nil {
		in.Raise(errnoClasses()[errno], "%s%s", strerror(errno), detail)
	} else if err != nil {
		in.RaiseError(ruby.IOError, err)
	}
}
