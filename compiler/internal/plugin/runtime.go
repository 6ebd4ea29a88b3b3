// Package plugin is Puppet as Ruby code sees it. It runs ERB templates, functions of both
// APIs and data types on the interpreter, and reads the declarations of resource types.
//
// The classes here are those that only a compile has; the rest of Puppet's API is package rubypuppet.
// They offer what real modules use. A call of anything else in Puppet's namespace is refused by name.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// Runtime is the Ruby of one compile, or of one apply. It belongs to one goroutine.
type Runtime struct {
	in     *ruby.Interp
	top    call.Scope
	world  *call.World
	keeper *keeper // nil outside a compile

	at      diag.Pos     // of the call in a manifest that is being served
	scopes  []*scope     // that Ruby code has been given, and whose calls have not returned
	closure *ruby.Object // the top scope, once it is asked for
	calls   int          // into Ruby, that have not returned

	functions  map[*ruby.Class]*function
	legacy     map[string]*legacyFunction
	blocks     map[*ruby.Proc]call.Block
	respelled  map[string]string // the variables whose names Ruby cannot spell, by how it does
	assigned   map[rubybridge.Identity]*rubybridge.Copy
	spares     rubybridge.Spares
	cache      *ruby.Object
	types      *rubypuppet.SchemaReader
	customised map[call.Scope]*scope // see defaults.go
	classes    map[*ruby.Class]*dataType
	objects    map[any]*ruby.Object // see parts.go
	loans      map[slot]*loan       // see parameters.go

	firstScope    int      // of scopes, that the innermost call has made
	returning     []func() // see onReturn
	syncListed    func()   // see compilerResources
	anyCustomised bool     // some scope in customised may decide defaults
}

// New makes a Runtime whose functions have top as their closure scope.
func New(top call.Scope) *Runtime { return newRuntime(top, top.World()) }

func newRuntime(top call.Scope, world *call.World) *Runtime {
	rt := &Runtime{top: top, world: world}
	if world.Ruby != nil {
		rt.Attach()
		return rt
	}
	in := rubypuppet.New(rt.context())
	rt.in, in.Host, in.Context = in, rt, world.Context
	switch {
	case world.Applying: // as on a Puppet agent
		in.System = &ruby.Machine{Commands: true, Writable: []string{"/"}}
	case world.Host != nil:
		rt.keeper = newKeeper(rt)
		in.System, in.Code = rt.keeper, world.RubyCode
	}
	if world.Dir != "" {
		in.LoadPath = slices.Insert(in.LoadPath, 0, filepath.Join(world.Dir, "lib"))
	}
	addCompiler(in)
	in.Def(in.Singleton(rubypuppet.Puppet), "[]=", 2, 2, changeSetting) // a test suite has its own
	rubybridge.Extend(in, extension{rt})
	return rt
}

func runtimeOf(c *ruby.Call) *Runtime {
	rt, compiling := c.Host.(*Runtime)
	if !compiling {
		c.Refuse("a call of %s outside a compile", c.Name)
	}
	return rt
}

// Close ends a compile's Ruby, and secures the files that it has written.
func (rt *Runtime) Close() error {
	if rt.keeper == nil { // the interpreter is the caller's
		return nil
	}
	lib.Close(rt.in)
	if err := rt.keeper.close(); err != nil {
		return fmt.Errorf("Could not keep the data of a function: %w", err)
	}
	return nil
}

// enter runs Ruby code on behalf of a place in a manifest.
func (rt *Runtime) enter(at diag.Pos, f func()) error {
	outer, scopes, returning := rt.at, len(rt.scopes), len(rt.returning)
	outerScopes := rt.firstScope
	rt.firstScope = scopes
	if at.Known() {
		rt.at = at
	}
	// Each Deferred call brings a context of its own. Within a call, Ruby may have narrowed it.
	if rt.calls == 0 && rt.world.Context != nil {
		rt.in.Context = rt.world.Context
	}
	rt.calls++
	defer func() { rt.calls-- }()
	err := rt.in.Protect(func() {
		f()
		for _, s := range rt.scopes[scopes:] {
			s.writeBack()
		}
		for i := returning; i < len(rt.returning); i++ { // one may add another
			rt.returning[i]()
		}
	})
	clear(rt.returning[returning:])
	rt.at, rt.firstScope, rt.returning = outer, outerScopes, rt.returning[:returning]
	if rt.calls == 1 {
		rt.loans, rt.syncListed = nil, nil
	}
	rt.leave(scopes)
	return err
}

// explain turns what stopped Ruby code into an error for the evaluator.
func explain(err error) error {
	//nolint:errorlint // Protect returns these bare; one that is wrapped has been explained already.
	switch e := err.(type) {
	case *ruby.Refusal:
		refusal := &diag.Error{Message: e.Reason(), At: e.At, Cause: e, Hint: "See docs/ruby.md for what pullet runs."}
		if e.At.File() == "" {
			// The caller's position says more than a line of an inline template does.
			refusal.At = diag.Pos{}
		}
		return refusal
	case *ruby.Exception:
		if e.Err != nil && e.Error() == reasonOf(e.Err) {
			return e.Err
		}
		return raisedAt(e, e.Error())
	}
	return err
}

func raisedAt(e *ruby.Exception, message string) *diag.Error {
	err := &diag.Error{Message: message, Cause: e}
	if ruby.ClassOf(e) == ruby.SyntaxError {
		err.Message = e.At.Short() + ": " + message
	}
	if e.At.File() != "" {
		err.Notes = []diag.Note{{At: e.At, Text: ruby.ClassOf(e).Name + " was raised here"}}
	}
	return err
}

func reasonOf(err error) string { return diag.Locate(err, diag.Pos{}).Message }

// check raises in Ruby an error that the compiler returned.
func (rt *Runtime) check(err error) {
	if err == nil {
		return
	}
	_, refused := errors.AsType[*ruby.Refusal](err)
	if refused || errors.Is(err, call.ErrNotFound) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		rt.in.Abort(err)
	}
	class := rubypuppet.ParseError
	if cause, ok := errors.AsType[*ruby.Exception](err); ok && cause.Error() == reasonOf(err) {
		class = ruby.ClassOf(cause)
	} else if cause, ok := errors.AsType[pcore.ArgumentsError](err); ok && cause.Error() == reasonOf(err) {
		class = ruby.ArgumentError
	} else if errors.Is(err, call.ErrBreak) {
		class = ruby.StopIteration
	} else if errors.Is(err, call.ErrDuplicate) {
		class = duplicateError
	}
	rt.raise(class, err)
}

func (rt *Runtime) raise(class *ruby.Class, err error) {
	e := ruby.NewException(class, reasonOf(err))
	e.Err = err
	rt.in.Throw(e)
}

// Template renders ERB in a scope. The name is as the manifest wrote it; the path is "" for an inline template.
func (rt *Runtime) Template(s call.Scope, name, path, text string) (string, error) {
	if path != "" {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	file, err := ruby.ParseERB(path, text)
	if err != nil {
		syntax := diag.Locate(err, diag.Pos{})
		return "", &diag.Error{Message: templateFailure(name, path, syntax.At, syntax.Message), Notes: fileNote(syntax.At)}
	}
	var rendered string
	err = rt.enter(diag.Pos{}, func() {
		wrapper := ruby.NewObject(wrapperClass, &wrapper{rt.newScope(s), path})
		rendered = rt.in.ToS(rt.in.Run(file, wrapper, wrapperClass))
	})
	//nolint:errorlint // As in explain.
	if e, ok := err.(*ruby.Exception); ok {
		return "", raisedAt(e, templateFailure(name, path, e.At, e.Error()))
	}
	return rendered, explain(err)
}

func fileNote(at diag.Pos) []diag.Note {
	if at.File() == "" {
		return nil
	}
	return []diag.Note{{At: at, Text: "in this template"}}
}

func templateFailure(name, path string, at diag.Pos, detail string) string {
	if path == "" {
		return "Failed to parse inline template: " + detail
	}
	return fmt.Sprintf("Failed to parse template %s:\n  Filepath: %s\n  Line: %d\n  Detail: %s\n", name, at.File(), at.Line, detail)
}

// Helpers for declaring classes and their methods.

func module(name string) *ruby.Class { return &ruby.Class{Name: name, IsModule: true} }

func class(name string, super *ruby.Class) *ruby.Class { return &ruby.Class{Name: name, Super: super} }

// state returns the Go side of the receiver.
func state[T any](c *ruby.Call) T {
	data, ok := dataOf[T](c.Self)
	if !ok {
		c.Refuse("a %s that the code has made itself", ruby.ClassOf(c.Self).Name)
	}
	return data
}

func dataOf[T any](v ruby.Value) (data T, ok bool) {
	if o, isObject := v.(*ruby.Object); isObject {
		data, ok = o.Data.(T)
	}
	return data, ok
}

func nothing(*ruby.Call) ruby.Value  { return nil }
func itself(c *ruby.Call) ruby.Value { return c.Self }

func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
