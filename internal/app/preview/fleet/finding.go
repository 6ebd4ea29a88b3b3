package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

// Format is the version of what the commands print as JSON.
const Format = 1

// Paths writes places relative to a repo, and messages without secrets.
type Paths struct {
	Dir  string
	Mask *mask.Set
}

// Text makes each path in a message relative, and hides its secrets.
func (p Paths) Text(text string) string { return p.Mask.Hide(strings.ReplaceAll(text, p.Dir+"/", "")) }

// Place is a line of a file, and what happens there.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
}

// Short gives "file:line".
func (p Place) Short() string { return diag.At(p.File, p.Line).Short() }

// Place gives a position as data.
func (p Paths) Place(at diag.Pos, text string) Place {
	return Place{File: strings.TrimPrefix(at.File(), p.Dir+"/"), Line: int(at.Line), Text: p.Text(text)}
}

// Places gives notes as data.
func (p Paths) Places(notes []diag.Note) (places []Place) {
	for _, note := range notes {
		places = append(places, p.Place(note.At, note.Text))
	}
	return places
}

// Error gives a copy of err with relative paths and no secrets.
func (p Paths) Error(err error) *diag.Error {
	moved := func(at diag.Pos) diag.Pos {
		if at.Src != nil {
			source := diag.Source{Path: strings.TrimPrefix(at.File(), p.Dir+"/")}
			// A line of data may be a secret that only lookup_options marks as one.
			if !IsData(source.Path) {
				source.Text = at.Src.Text
			}
			at.Src = &source
		}
		return at
	}
	notes := func(notes []diag.Note) (out []diag.Note) {
		for _, note := range notes {
			out = append(out, diag.Note{At: moved(note.At), Text: p.Text(note.Text)})
		}
		return out
	}
	e := &diag.Error{Message: err.Error()}
	if inner, ok := errors.AsType[*diag.Error](err); ok {
		*e = *inner
		e.Message = strings.TrimSuffix(err.Error(), " "+inner.At.String())
	}
	return &diag.Error{Message: p.Text(e.Message), At: moved(e.At), Notes: notes(e.Notes), Chain: notes(e.Chain), Hint: p.Text(e.Hint)}
}

// IsData reports whether a path is that of a Hiera data file.
func IsData(path string) bool {
	return slices.ContainsFunc([]string{".yaml", ".yml", ".eyaml", ".json"}, func(ending string) bool { return strings.HasSuffix(path, ending) })
}

// Severity says whether a finding fails a check.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one problem, with every host that has it.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code,omitempty"`
	Message  string   `json:"message"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Hint     string   `json:"hint,omitempty"`
	Notes    []Place  `json:"notes,omitempty"`
	Chain    []Place  `json:"chain,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`

	Detail *diag.Error `json:"-"` // the same, with source text for a terminal
}

// Text gives the message, the other places involved and the hint, a line each.
func (f Finding) Text() string {
	lines := []string{f.Message}
	for _, note := range f.Notes {
		lines = append(lines, strings.TrimSuffix(note.Text+": "+note.Short(), ": "))
	}
	return strings.TrimSpace(strings.Join(append(lines, f.Hint), "\n"))
}

// Findings makes a finding of each error that err joins.
func (p Paths) Findings(severity Severity, code string, err error) (found []Finding) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !slices.ContainsFunc(joined.Unwrap(), isPlain) {
		for _, part := range joined.Unwrap() {
			found = append(found, p.Findings(severity, code, part)...)
		}
		return found
	}
	if cycle, ok := errors.AsType[*applier.CycleError](err); ok {
		for _, edges := range cycle.Cycles {
			found = append(found, p.Findings(severity, "cycle", cycleError(edges))...)
		}
		return found
	}
	e := p.Error(err)
	return []Finding{{
		Severity: severity, Code: code, Message: e.Message, File: e.At.File(), Line: int(e.At.Line), Column: int(e.At.Col),
		Hint: e.Hint, Notes: p.Places(e.Notes), Chain: p.Places(e.Chain), Detail: e,
	}}
}

func isPlain(err error) bool {
	_, ok := errors.AsType[*diag.Error](err)
	return !ok
}

// cycleError gives each step of a cycle its own line, and points at one that somebody wrote.
func cycleError(edges []applier.Edge) *diag.Error {
	err := &diag.Error{Message: "Found a dependency cycle through " + edges[0].From.String()}
	// Order passes through a container by way of anything in it, and which thing says nothing.
	var steps []applier.Edge
	for _, e := range edges {
		if last := len(steps) - 1; last >= 0 && e.Reason == "inside" && steps[last].Reason == "contains" && steps[last].From == e.To {
			steps = steps[:last]
		} else {
			steps = append(steps, e)
		}
	}
	for _, e := range steps {
		step := diag.Note{Text: fmt.Sprintf("%s => %s, by %s", e.From, e.To, e.Reason), At: diag.At(e.At.File(), int(e.At.Line))}
		switch e.Reason {
		case "contains":
			step = diag.Note{Text: fmt.Sprintf("%s contains %s", e.From, e.To)}
		case "inside":
			step = diag.Note{Text: fmt.Sprintf("%s is inside %s", e.From, e.To)}
		case "before", "require", "notify", "subscribe":
			err.At = cmp.Or(err.At, e.At)
		}
		if e.From != e.To || e.Reason != "inside" {
			err.Notes = append(err.Notes, step)
		}
	}
	return err
}

// Tally groups the findings that are the same but for their host.
type Tally struct {
	list  []Finding
	index map[string]int
}

// Add records findings. The host is nil for those about the repo as a whole.
func (t *Tally) Add(host *Host, found ...Finding) {
	if t.index == nil {
		t.index = map[string]int{}
	}
	for _, f := range found {
		message := f.Message
		if host != nil {
			message = strings.ReplaceAll(message, host.Name, "\x00")
		}
		// An error about another host names that one, so the message is also tried as it stands.
		place := fmt.Sprint(f.Severity, "\x00", f.File, "\x00", f.Line, "\x00")
		i, known := t.index[place+message]
		if !known {
			i, known = t.index[place+f.Message]
			if !known {
				i, t.list = len(t.list), append(t.list, f)
			}
			t.index[place+message], t.index[place+f.Message] = i, i
		}
		if hosts := &t.list[i].Hosts; host != nil && (*hosts == nil || (*hosts)[len(*hosts)-1] != host.Label()) {
			*hosts = append(*hosts, host.Label())
		}
	}
}

// List gives the warnings and then the errors, so that what matters most is left on the screen.
func (t *Tally) List() []Finding {
	list := append([]Finding{}, t.list...)
	slices.SortStableFunc(list, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return list
}

// Count gives how many findings have a severity.
func Count(found []Finding, severity Severity) (n int) {
	for _, f := range found {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Some names the first few of a list: "a, b, c and 4 more".
func Some(names []string) string {
	const most = 4
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}
