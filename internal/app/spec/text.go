package spec

import (
	"fmt"
	"io"
	"strings"

	"example.com/pullet/internal/logging"
)

// text is the progress format or, with outline, the documentation format.
type text struct {
	out     io.Writer
	style   logging.Style
	outline bool

	last     *Example
	failures int
	err      error
}

func (t *text) printf(format string, args ...any) {
	if t.err == nil {
		_, t.err = fmt.Fprintf(t.out, format, args...)
	}
}

func (t *text) paint(status Status, words string) string {
	switch status {
	case Passed:
		return t.style.Green(words)
	case Failed:
		return t.style.Red(words)
	}
	return t.style.Yellow(words)
}

// indented makes a suite's text harmless, and moves each of its lines in.
func indented(words string, depth int) string {
	margin := strings.Repeat(" ", depth)
	lines := strings.Split(strings.TrimRight(words, "\n"), "\n")
	for i, line := range lines {
		lines[i] = margin + logging.Clean(line)
	}
	return strings.Join(lines, "\n")
}

func (t *text) Example(e *Example) {
	if !t.outline {
		t.printf("%s", t.paint(e.Status, map[Status]string{Passed: ".", Failed: "F", Pending: "*", NotRun: "?"}[e.Status]))
		return
	}
	for depth := t.groupsInCommon(e); depth < len(e.Groups); depth++ {
		if depth == 0 {
			t.printf("\n")
		}
		t.printf("%s\n", indented(e.Groups[depth], 2*depth))
	}
	line := e.Description
	switch e.Status {
	case Failed:
		t.failures++
		line += fmt.Sprintf(" (FAILED - %d)", t.failures)
	case Pending:
		line += " (PENDING: " + *e.PendingMessage + ")"
	case NotRun:
		line += " (NOT RUN)"
	}
	t.printf("%s\n", t.paint(e.Status, indented(line, 2*len(e.Groups))))
	t.last = e
}

// groupsInCommon counts the groups that an example shares with the one before. Their ids tell, since descriptions repeat.
func (t *text) groupsInCommon(e *Example) (n int) {
	if t.last == nil {
		return 0
	}
	own, last := strings.Split(groupOf(e), ":"), strings.Split(groupOf(t.last), ":")
	for n < min(len(own), len(last)) && own[n] == last[n] {
		n++
	}
	return n
}

func (t *text) Finish(r *Report) error {
	t.printf("\n")
	t.list(r, Pending, "Pending:", func(e *Example) string { return "# " + *e.PendingMessage })
	t.list(r, NotRun, "Not run, since pullet lacks something that they need:", func(e *Example) string { return e.Reason })
	t.list(r, Failed, "Failures:", describeFailure)
	for _, words := range r.Errors {
		t.printf("\n%s\n", t.style.Red(indented(words, 0)))
	}
	if c := r.Coverage; c != nil {
		t.printf("\nCoverage Report:\n\nTotal resources:   %d\nTouched resources: %d\nResource coverage: %5.2f%%\n", c.Total, c.Touched, c.Percent)
		if len(c.Untouched) > 0 {
			t.printf("\nUntouched resources:\n%s\n", indented(strings.Join(c.Untouched, "\n"), 2))
		}
	}
	for _, note := range r.notes() {
		t.printf("\n%s\n", t.style.Yellow(indented(note, 0)))
	}

	outcome := Passed
	if r.Count(Failed)+len(r.Errors) > 0 {
		outcome = Failed
	} else if r.Count(Passed) < len(r.Examples) {
		outcome = Pending
	}
	t.printf("\nFinished in %.2f seconds (%d compiles)\n%s\n", r.Seconds, r.Compiles, t.paint(outcome, r.Summary()))
	t.printReruns(r)
	return t.err
}

func (t *text) list(r *Report, status Status, heading string, detail func(*Example) string) {
	number := 0
	for _, e := range r.Examples {
		if e.Status != status {
			continue
		}
		if number == 0 {
			t.printf("\n%s\n", heading)
		}
		number++
		t.printf("\n%s\n", indented(fmt.Sprintf("%d) %s", number, e.FullDescription), 2))
		t.printf("%s\n", t.paint(status, indented(detail(e), 5)))
		t.printf("%s\n", t.style.Cyan(indented(fmt.Sprintf("# %s:%d", e.File, e.Line), 5)))
	}
}

func describeFailure(e *Example) string {
	if strings.HasPrefix(e.Exception.Class, "RSpec::") {
		return e.Exception.Message
	}
	return strings.Join(append([]string{e.Exception.Class + ":", e.Exception.Message}, e.Exception.Backtrace...), "\n")
}

func (t *text) printReruns(r *Report) {
	if r.Count(Failed) > 0 {
		t.printf("\nFailed examples:\n\n")
	}
	for _, e := range r.Examples {
		if e.Status == Failed && e.places != nil {
			quoted := "'" + strings.ReplaceAll(e.ID, "'", `'\''`) + "'"
			description, _, _ := strings.Cut(e.FullDescription, "\n")
			t.printf("%s %s\n", t.style.Red(indented("pullet test "+quoted, 0)), t.style.Cyan(indented("# "+description, 0)))
		}
	}
}
