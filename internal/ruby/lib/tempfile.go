package lib

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"example.com/pullet/internal/ruby"
)

// A Tempfile is a StringIO that saves its text whenever Ruby would have flushed it.
var tempfileClass = class("Tempfile", ruby.ObjectClass, ruby.Enumerable)

func init() {
	tempfileClass.Define(defineReading, defineStringIO, defineTempfile)
	ruby.Export(tempfileClass)
	ruby.Provide("tempfile")
}

func removeQuietly(name string) { _ = os.Remove(name) }

func defineTempfile(t *table) {
	t.Private("initialize", 0, 1, func(c *call) value {
		name := toArray(c.Interp, c.Arg(0)).Items
		c.Note(ruby.Chance, "")
		f, err := os.CreateTemp("", strings.ReplaceAll(c.ToS(at(name, 0))+"*"+c.ToS(at(name, 1)), "/", ""))
		RaiseErrno(c.Interp, err, " - "+os.TempDir())
		defer f.Close()
		// Code that forgets to unlink it, or is stopped first, must not fill a daemon's /tmp.
		r := &reader{name: f.Name(), content: str("")}
		runtime.AddCleanup(r, removeQuietly, f.Name())
		context.AfterFunc(c.Ctx(), func() { removeQuietly(f.Name()) })
		return setState(c, r)
	})
	t.Static("open create", 0, 1, func(c *call) value {
		file := c.Send(c.Self, "new", c.Args...)
		if c.Block == nil {
			return file
		}
		defer c.Send(file, map[string]string{"open": "close", "create": "close!"}[c.Name])
		return c.Yield(file)
	})
	t.Def("path to_path", 0, 0, func(c *call) value { return optional(state[*reader](c).name, state[*reader](c).name != "") })
	t.Def("flush fsync close", 0, 0, func(c *call) value {
		r := state[*reader](c)
		if r.name != "" && !r.closed {
			// Without O_CREAT, a name that someone has removed stays removed.
			f, err := os.OpenFile(r.name, os.O_WRONLY|os.O_TRUNC, 0)
			if err == nil {
				_, err = f.WriteString(r.content.Text())
				err = errors.Join(err, f.Close())
			}
			RaiseErrno(c.Interp, err, " - "+r.name)
		}
		r.closed = r.closed || c.Name == "close"
		return ifChanged(c, c.Name != "close")
	})
	t.Def("unlink delete close!", 0, 0, func(c *call) value {
		r := state[*reader](c)
		removeQuietly(r.name)
		r.name, r.closed = "", r.closed || c.Name == "close!"
		return ruby.True
	})
}
