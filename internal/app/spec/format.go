package spec

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/pullet/internal/logging"
)

// Formatter writes a run in one of RSpec's formats.
type Formatter interface {
	// Example is called as each one ends.
	Example(*Example)
	Finish(*Report) error
}

// NewFormatter makes the Formatter that a name, or its first letters, stands for.
func NewFormatter(name string, out io.Writer, style logging.Style) (Formatter, error) {
	switch name {
	case "progress", "p":
		return &text{out: out, style: style}, nil
	case "documentation", "doc", "d":
		return &text{out: out, style: style, outline: true}, nil
	case "json", "j":
		return jsonFormat{out}, nil
	case "junit", "RspecJunitFormatter":
		return junitFormat{out}, nil
	}
	return nil, fmt.Errorf("--format is %q, not progress, documentation, json or junit", name)
}

// Summary is the last line of a run.
func (r *Report) Summary() string {
	plural := func(n int, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	}
	line := plural(len(r.Examples), "example") + ", " + plural(r.Count(Failed), "failure")
	if n := r.Count(Pending); n > 0 {
		line += fmt.Sprintf(", %d pending", n)
	}
	if n := r.Count(NotRun); n > 0 {
		line += fmt.Sprintf(", %d not run", n)
	}
	if n := len(r.Errors); n > 0 {
		line += ", " + plural(n, "error") + " occurred outside of examples"
	}
	return line
}

// notes say where facts came from, and which are missing.
func (r *Report) notes() (notes []string) {
	if r.MadeUp {
		notes = append(notes, "FacterDB is not installed, so on_supported_os gave hosts that pullet made up.")
	}
	if r.LeftOut != nil {
		notes = append(notes, "Left out, as there are no facts for them: "+strings.Join(r.LeftOut, ", ")+".")
	}
	return notes
}

// JSON is RSpec's JSON, with what pullet adds.
type JSON struct {
	Version  int        `json:"version"`
	Messages []string   `json:"messages,omitempty"`
	Examples []*Example `json:"examples"`
	Summary  struct {
		Duration float64 `json:"duration"`
		Examples int     `json:"example_count"`
		Failures int     `json:"failure_count"`
		Pending  int     `json:"pending_count"`
		NotRun   int     `json:"not_run_count"`
		Errors   int     `json:"errors_outside_of_examples_count"`
		Compiles int     `json:"compile_count"`
	} `json:"summary"`
	SummaryLine string    `json:"summary_line"`
	LeftOut     []string  `json:"left_out,omitempty"`
	Coverage    *Coverage `json:"coverage,omitempty"`
}

type jsonFormat struct{ out io.Writer }

func (jsonFormat) Example(*Example) {}

func (f jsonFormat) Finish(r *Report) error {
	all := JSON{
		Version: 1, Messages: slices.Concat(r.Errors, r.notes()), Examples: append([]*Example{}, r.Examples...),
		SummaryLine: r.Summary(), LeftOut: r.LeftOut, Coverage: r.Coverage,
	}
	s := &all.Summary
	s.Duration, s.Examples, s.Errors, s.Compiles = r.Seconds, len(r.Examples), len(r.Errors), r.Compiles
	s.Failures, s.Pending, s.NotRun = r.Count(Failed), r.Count(Pending), r.Count(NotRun)
	encoder := json.NewEncoder(f.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(all)
}

type junitFormat struct{ out io.Writer }

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

func (junitFormat) Example(*Example) {}

// Finish makes an example that was not run an error, since a skipped one would look harmless.
func (f junitFormat) Finish(r *Report) error {
	suite := struct {
		XMLName  xml.Name    `xml:"testsuite"`
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Seconds  string      `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
	}{
		Name: "rspec", Tests: len(r.Examples) + len(r.Errors), Skipped: r.Count(Pending), Failures: r.Count(Failed),
		Errors: r.Count(NotRun) + len(r.Errors), Seconds: fmt.Sprintf("%.6f", r.Seconds),
	}
	for _, e := range r.Examples {
		class := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(e.File, "./"), ".rb"), "/", ".")
		c := junitCase{Class: class, Name: e.FullDescription, File: e.File, Seconds: fmt.Sprintf("%.6f", e.Seconds)}
		switch e.Status {
		case Failed:
			c.Failure = &junitProblem{e.Exception.Message, e.Exception.Class, strings.Join(append([]string{e.Exception.Message}, e.Exception.Backtrace...), "\n")}
		case Pending:
			c.Skipped = &junitProblem{Message: *e.PendingMessage}
		case NotRun:
			c.Error = &junitProblem{Message: e.Reason, Type: "not run"}
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, text := range r.Errors {
		suite.Cases = append(suite.Cases, junitCase{Class: "rspec", Name: "outside of examples", Seconds: "0", Error: &junitProblem{Message: text}})
	}
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f.out, "%s%s\n", xml.Header, text)
	return err
}
