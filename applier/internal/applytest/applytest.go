// Package applytest applies hand-built catalogs in tests.
package applytest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Declare makes a resource from a type, a title, and attribute names and values in turn.
// A value is a string, int, bool, []string or pcore.Value.
func Declare(typ, title string, attributes ...any) *catalog.Resource {
	r := &catalog.Resource{Ref: catalog.Ref{Type: catalog.Capitalize(typ), Title: title}, Kind: catalog.KindPrimitive, Tags: []string{typ}}
	for i := 0; i < len(attributes); i += 2 {
		r.Params = append(r.Params, catalog.Param{Name: attributes[i].(string), Value: value(attributes[i+1])})
	}
	return r
}

func value(v any) pcore.Value {
	switch v := v.(type) {
	case string:
		return pcore.String(v)
	case int:
		return pcore.Integer(v)
	case bool:
		return pcore.Boolean(v)
	case []string:
		return pcore.Strings(v)
	}
	return v.(pcore.Value)
}

// Catalog puts resources in Class[main], each on a line of its own in site.pp.
func Catalog(resources ...*catalog.Resource) *catalog.Catalog {
	stage, main := Declare("stage", "main"), Declare("class", "main")
	c := &catalog.Catalog{Name: "test", Environment: "production", Resources: []*catalog.Resource{stage, main}, Edges: []catalog.Edge{{Source: stage, Target: main}}}
	for i, r := range resources {
		r.At = diag.At("site.pp", i+1)
		c.Resources, c.Edges = append(c.Resources, r), append(c.Edges, catalog.Edge{Source: main, Target: r})
	}
	return c
}

// Result is a report with its log, down to debug messages.
type Result struct {
	*applier.Report
	Log string
}

// Events lists what happened as "status Type[title]/property", one a line.
func (r Result) Events() string {
	var lines []string
	for _, resource := range r.Resources {
		if resource.Skipped {
			lines = append(lines, "skipped "+resource.Resource)
		}
		for _, e := range resource.Events {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s/%s", e.Status, resource.Resource, e.Property), "/"))
		}
	}
	return strings.Join(lines, "\n")
}

// Apply applies resources, which must be valid.
func Apply(t testing.TB, options applier.Options, resources ...*catalog.Resource) Result {
	t.Helper()
	var log strings.Builder
	options.Log = func(e diag.Entry) { fmt.Fprintf(&log, "%s: %s: %s\n", e.Level, e.Source, e.Message) }
	transaction, err := applier.Prepare(Catalog(resources...), options)
	if err != nil {
		t.Fatalf("prepare: %v", err)
	}
	report := transaction.Apply(t.Context())
	return Result{report, log.String()}
}

// Twice checks that noop finds something to change, that a run changes it, and that the next changes nothing.
// It returns the run that made the changes.
func Twice(t testing.TB, options applier.Options, resources ...*catalog.Resource) Result {
	t.Helper()
	rehearsal := options
	rehearsal.Noop = true
	if r := Apply(t, rehearsal, resources...); r.ExitCode != 0 || r.Counts.Pending == 0 {
		t.Fatalf("a noop run exits %d with %d pending, want 0 with some:\n%s", r.ExitCode, r.Counts.Pending, r.Log)
	}
	first := Apply(t, options, resources...)
	if first.ExitCode != 2 {
		t.Fatalf("the first run exits %d, want 2:\n%s", first.ExitCode, first.Log)
	}
	if second := Apply(t, options, resources...); second.ExitCode != 0 {
		t.Fatalf("the second run exits %d, want 0:\n%s", second.ExitCode, second.Log)
	}
	return first
}

// Write makes a file, and the directories above it.
func Write(t testing.TB, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// Want checks what happened, as Events words it.
func (r Result) Want(t testing.TB, events ...string) {
	t.Helper()
	if want := strings.Join(events, "\n"); r.Events() != want {
		t.Errorf("events:\n%s\nwant:\n%s\nlog:\n%s", r.Events(), want, r.Log)
	}
}

// Refused checks that resources fail validation with a message that holds want.
func Refused(t testing.TB, want string, resources ...*catalog.Resource) {
	t.Helper()
	transaction, err := applier.Prepare(Catalog(resources...), applier.Options{Offline: true})
	if err == nil {
		transaction.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("validation gives %v, want %q", err, want)
	}
}
