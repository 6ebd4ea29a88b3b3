package spec

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/rubypuppet"
)

//go:embed ruby
var sources embed.FS

// worker is one interpreter with the suite loaded. It belongs to one goroutine.
type worker struct {
	*suite
	ctx    context.Context
	shared *rubypuppet.Shared
	in     *ruby.Interp
	runner ruby.Value
	quiet  bool            // another worker has said what loading the files says
	loaded map[string]bool // the files of ruby/

	lastEnvironment *compiler.Environment // whose lib folders are on the load path
	open            *compiler.Trial       // of the function example that is running
}

func newWorker(ctx context.Context, s *suite, first bool) (*worker, error) {
	w := &worker{suite: s, ctx: ctx, quiet: !first, loaded: map[string]bool{}}
	own := rubypuppet.Context{
		Settings: func() settings.Settings { return settings.Defaults(settings.Packaged(), s.certname(), "rp_env") },
		Facts:    s.machineFact,
	}
	for _, dir := range s.moduleFolders() {
		own.Modules = append(own.Modules, rubypuppet.Module{Name: filepath.Base(dir), Dir: dir})
	}
	var err error
	w.shared, err = rubypuppet.NewShared(own)
	if err != nil {
		return nil, err
	}
	in := w.shared.In
	w.in, in.Context, in.Print = in, ctx, w.print
	in.LoadPath = append([]string{filepath.Join(s.root, "spec"), filepath.Join(s.root, "lib")}, in.LoadPath...)
	puppets := in.Require
	in.Require = func(name string) bool { return w.require(name) || puppets(name) }
	compiler.EquipForTrials(w.shared)
	return w, in.Protect(func() {
		in.Send(w.constant("Dir"), "chdir", ruby.Str(s.root))
		w.defineNatives()
		w.loadPart("rspec")
		w.runner = w.constant("RSpec::Core::Runner")
	})
}

// machineFact answers Facter outside a compile, where rspec-puppet too gives this machine's core facts.
func (s *suite) machineFact(query string) (pcore.Value, error) {
	v, _, err := s.machine.Query(query)
	return v, err
}

func (w *worker) close() { lib.Close(w.in) }

func (w *worker) constant(name string) ruby.Value {
	return w.in.Send(ruby.ObjectClass, "const_get", ruby.Str(name))
}

func (w *worker) print(text string) {
	if !w.quiet {
		w.output.Lock()
		defer w.output.Unlock()
		w.Print(text)
	}
}

// loadPart runs a file of ruby/, once.
func (w *worker) loadPart(name string) {
	if w.loaded[name] {
		return
	}
	w.loaded[name] = true
	text, err := sources.ReadFile("ruby/" + name + ".rb")
	if err != nil {
		w.in.Abort(err)
	}
	w.in.RunEmbedded("rspec/"+name+".rb", string(text))
}

// require stands in for the gems that a spec helper asks for.
func (w *worker) require(name string) bool {
	gem, _, _ := strings.Cut(name, "/")
	switch {
	case name == "voxpupuli/test/spec_helper":
		w.loadPart("helpers/voxpupuli")
	case name == "voxpupuli/test/facts":
		w.loadPart("helpers/voxpupuli_facts")
	case gem == "puppetlabs_spec_helper":
		w.loadPart("helpers/module")
	case gem == "rspec-puppet":
		w.loadPart("rspec_puppet")
	case gem == "rspec-puppet-facts":
		w.loadPart("helpers/facts")
	case name == "deep_merge":
		w.loadPart("helpers/deep_merge")
	case gem == "rspec", gem == "bundler", gem == "rubygems", gem == "facterdb":
	default:
		return false
	}
	return true
}

// load reads every file, and lists the examples. A file that needs what pullet lacks is one example that was not run.
func (w *worker) load(report *Report) (listed, unread []*Example) {
	defer func() { w.quiet = false }()
	note := func(file string, err error) {
		switch reason, lacking := w.lack(err); {
		case lacking:
			unread = append(unread, &Example{
				ID: file + "[0]", Description: "(the rest of this file)", FullDescription: file, Status: NotRun, File: file, Line: 1, Reason: reason,
			})
		case err != nil:
			report.Errors = append(report.Errors, fmt.Sprintf("An error occurred while loading %s.\n%s", file, w.explain(err)))
		}
	}
	for _, name := range w.required {
		note(name, w.in.Protect(func() { w.in.Send(w.in.Main(), "require", ruby.Str(name)) }))
	}
	for _, file := range w.files {
		note(file, w.in.Protect(func() { w.in.Send(w.runner, "load_file", ruby.Str(file)) }))
	}
	note("the suite", w.in.Protect(func() { listed = w.list() }))
	return listed, unread
}

// lack says what pullet lacks, if that is the error's cause. A gem counts.
func (w *worker) lack(err error) (reason string, lacking bool) {
	if refusal, refused := errors.AsType[*ruby.Refusal](err); refused {
		return refusal.Reason() + w.at(refusal.At), true
	}
	if lacks, is := errors.AsType[notRun](err); is {
		return string(lacks), true
	}
	raised, isException := errors.AsType[*ruby.Exception](err)
	if isException && ruby.ClassOf(raised) == ruby.LoadError {
		return raised.Error() + "; pullet has no gems" + w.at(raised.At), true
	}
	return "", false
}

// notRun stops an example for a reason that is not one of the interpreter's.
type notRun string

func (n notRun) Error() string { return string(n) }

func (w *worker) at(pos diag.Pos) string {
	if pos.File() == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", w.relative(pos.File()), pos.Line)
}

func (w *worker) explain(err error) string {
	if raised, isException := errors.AsType[*ruby.Exception](err); isException {
		return ruby.ClassOf(raised).Name + ": " + raised.Error() + w.at(raised.At)
	}
	return err.Error()
}

func (w *worker) list() (listed []*Example) {
	in := w.in
	inclusions, exclusions := ruby.NewHash(0), ruby.NewHash(0)
	for _, tag := range w.Tags {
		into := inclusions
		if rest, negated := strings.CutPrefix(tag, "~"); negated {
			into, tag = exclusions, rest
		}
		name, text, valued := strings.Cut(strings.TrimPrefix(tag, "@"), ":")
		var value ruby.Value = ruby.True
		if valued && text != "true" {
			value = ruby.Str(strings.TrimPrefix(text, ":"))
		}
		into.Set(ruby.Symbol(name), value)
	}
	for _, item := range in.ToAry(in.Send(w.runner, "select", inclusions, exclusions)).Items {
		fields := in.ToAry(item).Items
		e := &Example{ID: in.ToS(fields[0]), FullDescription: in.ToS(fields[1])}
		for _, group := range in.ToAry(fields[2]).Items {
			e.Groups = append(e.Groups, in.ToS(group))
		}
		for _, at := range in.ToAry(fields[3]).Items {
			pair := in.ToAry(at).Items
			e.File, e.Line = in.ToS(pair[0]), in.ToInt(pair[1])
			e.places = append(e.places, place{e.File, e.Line})
		}
		listed = append(listed, e)
	}
	return listed
}

// run runs one example, under limits of its own.
func (w *worker) run(number int, e *Example) {
	started := time.Now()
	err := w.in.Protect(func() {
		outcome := w.in.ToAry(w.in.Send(w.runner, "run", ruby.Int(number))).Items
		e.Status, e.Description, e.FullDescription = Status(w.in.ToS(outcome[0])), w.in.ToS(outcome[1]), w.in.ToS(outcome[2])
		switch detail := outcome[3]; e.Status {
		case Failed:
			e.Exception = w.describe(detail)
		case Pending:
			e.PendingMessage = new(w.in.ToS(detail))
		case NotRun:
			e.Reason = w.in.ToS(detail)
		}
	})
	if err != nil {
		reason, lacking := w.lack(err)
		if !lacking {
			reason = w.explain(err)
		}
		e.Status, e.Reason = NotRun, reason
		_ = w.in.Protect(func() { w.in.Send(w.runner, "tidy") }) // the next example shows what that leaves wrong
	}
	e.Seconds = time.Since(started).Seconds()
}

func (w *worker) describe(raised ruby.Value) *Exception {
	described := &Exception{Class: ruby.ClassOf(raised).Name, Message: w.in.ToS(w.in.Send(raised, "message")), Backtrace: []string{}}
	if e, isException := raised.(*ruby.Exception); isException && e.At.File() != "" {
		described.Backtrace = []string{w.relative(e.At.File()) + ":" + strconv.Itoa(int(e.At.Line))}
	}
	return described
}

func (w *worker) runHooks(position string) []string {
	return w.errorsOf("run_suite_hooks", "a "+position+"(:suite) hook", ruby.Symbol(position))
}

func (w *worker) leaveGroups() []string { return w.errorsOf("leave_all", "an after(:all) hook") }

// errorsOf calls a method of the runner that gives a list of exceptions.
func (w *worker) errorsOf(method, where string, arguments ...ruby.Value) (texts []string) {
	add := func(text string) { texts = append(texts, "An error occurred in "+where+".\n"+text) }
	err := w.in.Protect(func() {
		for _, raised := range w.in.ToAry(w.in.Send(w.runner, method, arguments...)).Items {
			described := w.describe(raised)
			add(strings.Join(append([]string{described.Class + ": " + described.Message}, described.Backtrace...), "\n"))
		}
	})
	if err != nil {
		add(w.explain(err))
	}
	return texts
}

// moduleFolders lists the modules among the fixtures, for code that is loaded before any compile.
func (s *suite) moduleFolders() (dirs []string) {
	for _, folder := range append([]string{filepath.Join(s.root, "spec/fixtures/modules")}, s.fixtures...) {
		found, _ := filepath.Glob(filepath.Join(globQuote(folder), "*")) // the pattern is well-formed
		dirs = append(dirs, found...)
	}
	return dirs
}

func globQuote(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
}
