package eval

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

const evaluationError = "Evaluation Error: "

// step is one link of the includes, declarations and calls that led somewhere.
type step struct {
	outer    *step
	at       diag.Pos
	resource *resource // what was declared there, or nil for a call
	callee   string
}

// notes lists the steps, innermost first. A long chain keeps its two ends.
func (s *step) notes() []diag.Note {
	const ends = 10
	var notes []diag.Note
	for ; s != nil; s = s.outer {
		note := diag.Note{At: s.at, Text: s.callee + " is called"}
		if r := s.resource; r != nil {
			note.Resource = r.String()
			note.Text = r.String() + " is declared"
			if r.Type == "Class" && !r.at.Known() {
				note.Text = r.String() + " is included"
			}
		}
		notes = append(notes, note)
	}
	if len(notes) > 2*ends+1 {
		gap := diag.Note{Text: fmt.Sprintf("%d more steps", len(notes)-2*ends)}
		notes = slices.Replace(notes, ends, len(notes)-ends, gap)
	}
	return notes
}

// raise marks an error as final, and gives it the chain that led here.
func (c *Compile) raise(err *diag.Error) *diag.Error {
	if err.Chain == nil {
		err.Chain = c.trail.notes()
	}
	c.raised = err
	return err
}

func (c *Compile) errorAt(at diag.Pos, format string, args ...any) *diag.Error {
	return c.raise(diag.Errorf(at, format, args...))
}

func (s *scope) at(n syntax.Node) diag.Pos { return n.At().In(s.c.unit.Src) }

// fail reports a mistake in an expression.
func (s *scope) fail(n syntax.Node, format string, args ...any) *diag.Error {
	return s.c.errorAt(s.at(n), evaluationError+format, args...)
}

// blame places at n an error that arose in evaluating it.
func (s *scope) blame(err error, n syntax.Node) error {
	return s.c.blame(err, syntax.Article(syntax.Label(n)), s.at(n))
}

// blame gives a position to an error from a function or a declaration. Signals and final errors
// pass. One that points into data or Ruby keeps that place too, in its text and as a note.
func (c *Compile) blame(err error, what string, at diag.Pos) error {
	if isSignal(err) {
		return err
	}
	inner, _ := errors.AsType[*diag.Error](err)
	if inner != nil && inner == c.raised {
		return inner
	}
	outer := &diag.Error{Message: evaluationError + "Error while evaluating " + what + ", " + err.Error(), At: at, Cause: err}
	if inner != nil {
		outer.Hint, outer.Notes = inner.Hint, inner.Notes
		if inner.At.Known() {
			outer.Notes = append([]diag.Note{{At: inner.At, Text: "the cause is here"}}, inner.Notes...)
		}
	}
	return c.raise(outer)
}

// prefixed copies an error, which may be shared, with text before its message.
func prefixed(text string, err error) *diag.Error {
	twin := *diag.Locate(err, diag.Pos{})
	twin.Message = text + twin.Message
	return &twin
}

// jump is next() or return() on its way to the code that it leaves.
type jump struct {
	function string
	value    pcore.Value
	at       diag.Pos
}

func (j *jump) Error() string { return j.function + "() from context where this is illegal" }

// tooEarly is the read of a parameter that has no value yet, on its way to the code that binds them.
type tooEarly struct{ name string }

func (e *tooEarly) Error() string { return "the parameter $" + e.name + " has no value yet" }

func isSignal(err error) bool {
	_, jumping := errors.AsType[*jump](err)
	_, early := errors.AsType[*tooEarly](err)
	return jumping || early || errors.Is(err, call.ErrBreak) || errors.Is(err, call.ErrNotFound)
}

// land ends a next(), and a return() too if asked, with the value that it carries.
func land(v pcore.Value, err error, returns bool) (pcore.Value, error) {
	if err != nil {
		if j, ok := errors.AsType[*jump](err); ok && (returns || j.function == "next") {
			return j.value, nil
		}
	}
	return v, err
}

// uncaught words a signal that nothing was waiting for.
func (c *Compile) uncaught(err error) *diag.Error {
	if j, ok := errors.AsType[*jump](err); ok {
		return diag.Errorf(j.at, "%v", j)
	}
	if errors.Is(err, call.ErrBreak) {
		return diag.Errorf(c.breakAt, "%v", call.ErrBreak)
	}
	return diag.Locate(err, diag.Pos{})
}

// strictly reports doubtful code as the strict setting asks. It returns the error, if that is one.
func (c *Compile) strictly(at diag.Pos, prefix, message string) *diag.Error {
	switch c.in.Strict {
	case "error":
		return c.errorAt(at, "%s%s", prefix, message)
	case "warning":
		c.warn(at, "", message, "")
	}
	return nil
}

type warning struct {
	at      diag.Pos
	message string
}

// warn logs a warning once for each place.
func (c *Compile) warn(at diag.Pos, code, message, hint string) {
	if key := (warning{at, message}); !c.warned[key] {
		c.warned[key] = true
		c.in.Log.Emit(diag.Entry{
			Level: diag.Warning, Message: message, At: at, Code: code,
			Detail: &diag.Error{Message: message, At: at, Hint: hint, Chain: c.trail.notes()},
		})
	}
}

// lineOf drops the column, as Puppet does where it names a declaration inside a message.
func lineOf(at diag.Pos) diag.Pos {
	at.Col = 0
	return at
}

// declaredAt gives " at (file: F, line: N)", or nothing.
func declaredAt(at diag.Pos) string {
	if !at.Known() {
		return ""
	}
	return " at " + lineOf(at).String()
}

// generalType names the type of a value for a message.
func generalType(v pcore.Value) string { return pcore.Generalize(pcore.Infer(v)).String() }
