// Package rubyaugeas is the class Augeas of the gem ruby-augeas 0.5, for code that runs on the built-in interpreter.
//
// Like the gem, most methods raise nothing when they fail: they return false, nil or -1, and error says why.
package rubyaugeas

import (
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/augeas"
	"example.com/pullet/internal/ruby"
)

var (
	class      = &ruby.Class{Name: "Augeas", Super: ruby.ObjectClass}
	errorClass = &ruby.Class{Name: "Augeas::Error", Super: ruby.RuntimeError}
)

func init() {
	class.Define(defineOpening, defineQueries, defineEdits, defineFiles, defineScripts, defineErrors)
}

// binding is what an interpreter needs to open a session.
type binding struct {
	host  augeas.Host
	reads ruby.Input // what each use of a session counts as
}

// Install gives one interpreter the class. Its sessions read and write files through h.
func Install(in *ruby.Interp, h augeas.Host) {
	*ruby.Local[binding](in) = binding{host: h, reads: ruby.Input{Kind: ruby.FileContent, Name: "/"}} // any path may reach any file
	in.SetConst(ruby.ObjectClass, "Augeas", class)
	others := in.Require
	in.Require = func(name string) bool { return name == "augeas" || others != nil && others(name) }
}

// The flags of Augeas.open.
const (
	saveBackup = 1 << iota
	saveNewFile
	typeCheck
	noStdinc
	saveNoop
	noLoad
	noModuleAutoload
	enableSpan
)

// handle is the state of an instance.
type handle struct {
	*augeas.Session // nil once closed
	lastError       error
}

func defineOpening(t *ruby.Table) {
	flags := map[string]int{
		"NONE": 0, "SAVE_BACKUP": saveBackup, "SAVE_NEWFILE": saveNewFile, "TYPE_CHECK": typeCheck, "NO_STDINC": noStdinc,
		"SAVE_NOOP": saveNoop, "NO_LOAD": noLoad, "NO_MODL_AUTOLOAD": noModuleAutoload, "ENABLE_SPAN": enableSpan,
	}
	for name, flag := range flags {
		t.Const(name, ruby.Int(flag))
	}
	t.Nest(errorClass)
	t.Static("open open3", 0, 3, func(c *ruby.Call) ruby.Value {
		h := open(c)
		instance := ruby.NewObject(class, h)
		if c.Block == nil {
			return instance
		}
		defer func() { h.Session = nil }()
		return c.Yield(instance)
	})
	t.Def("close", 0, 0, func(c *ruby.Call) ruby.Value {
		handleOf(c).Session = nil
		return nil
	})
}

func open(c *ruby.Call) *handle {
	flags := 0
	if c.Arg(2) != nil {
		flags = c.Int(2)
	}
	options := augeas.Options{NoSystemLenses: flags&noStdinc != 0, Autoload: flags&noModuleAutoload == 0, TypeCheck: flags&typeCheck != 0}
	if root := optionalText(c, 0); root != nil {
		options.Root = *root
	}
	if loadPath := optionalText(c, 1); loadPath != nil {
		options.LoadPath = filepath.SplitList(*loadPath)
	}
	in := c.Interp
	options.MayWrite = func(path string) error { return mayWrite(in, path) }
	s, err := augeas.Open(ruby.Local[binding](c.Interp).host, options)
	if err != nil {
		c.Raise(errorClass, "Failed to initialize Augeas: %v", err)
	}
	switch {
	case flags&saveNewFile != 0:
		s.SetSaveMode(augeas.NewFile)
	case flags&saveBackup != 0:
		s.SetSaveMode(augeas.Backup)
	case flags&saveNoop != 0:
		s.SetSaveMode(augeas.Noop)
	}
	if options.Autoload && flags&noLoad == 0 {
		// With no lenses the tree would be empty, and a provider would take each file for blank.
		if !s.HasTransforms() {
			needLenses(c, s.NeedStockLenses())
		}
		needLenses(c, s.Load())
	}
	return &handle{Session: s}
}

// mayWrite asks the interpreter's system, which refuses while a catalog is only checked.
func mayWrite(in *ruby.Interp, path string) error {
	place, err := in.System.Locate(path, true)
	if err == nil {
		_ = unix.Close(place.Dir)
	}
	return err
}

// needLenses raises an error that comes of a host with no lenses. Providers do not expect that, and would not say so.
func needLenses(c *ruby.Call, err error) {
	if errors.Is(err, augeas.ErrNoStockLenses) {
		c.Raise(errorClass, "%v", err)
	}
}

func handleOf(c *ruby.Call) *handle {
	reads := ruby.Local[binding](c.Interp).reads
	c.Note(reads.Kind, reads.Name)
	var h *handle
	if instance, ok := c.Self.(*ruby.Object); ok {
		h, _ = instance.Data.(*handle)
	}
	if h == nil || h.Session == nil {
		c.Raise(ruby.SystemCallError, "Failed to retrieve connection")
	}
	return h
}

// method defines one that may fail. It then returns onFailure, and the error is kept for the method error.
func method(t *ruby.Table, names string, least, most int, onFailure ruby.Value, body func(*ruby.Call, *augeas.Session) (ruby.Value, error)) {
	t.Def(names, least, most, func(c *ruby.Call) ruby.Value {
		h := handleOf(c)
		var result ruby.Value
		result, h.lastError = body(c, h.Session)
		needLenses(c, h.lastError)
		if h.lastError != nil {
			return onFailure
		}
		return result
	})
}

func text(c *ruby.Call, i int) string {
	s := c.Text(i)
	if strings.Contains(s, "\x00") {
		c.Raise(ruby.ArgumentError, "string contains null byte")
	}
	return s
}

func optionalText(c *ruby.Call, i int) *string {
	if c.Arg(i) == nil {
		return nil
	}
	return new(text(c, i))
}

func optionalString(value *string) ruby.Value {
	if value == nil {
		return nil
	}
	return ruby.Str(*value)
}
