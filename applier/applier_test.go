package applier_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

var declare = applytest.Declare

// resolver answers a Deferred with its first argument, or fails if it is named "fail".
type resolver func()

func (r resolver) Resolve(_ context.Context, d *pcore.Deferred) (pcore.Value, error) {
	if r != nil {
		r()
	}
	if d.Name == "fail" {
		return nil, errors.New("vault is sealed")
	}
	return pcore.Reveal(d.Arguments[0]), nil
}

func deferred(name string, argument pcore.Value) *pcore.Deferred {
	return &pcore.Deferred{Name: name, Arguments: pcore.Array{argument}}
}

func TestOrderIsTheEarliestThatEdgesAllow(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		rank := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6, 7}).Draw(rt, "rank")
		needs := make([][]string, len(rank))
		var resources []*catalog.Resource
		for i := range rank {
			for j := range rank {
				if rank[j] < rank[i] && rapid.IntRange(0, 3).Draw(rt, "edge") == 0 {
					needs[i] = append(needs[i], fmt.Sprintf("Notify[%d]", j))
				}
			}
			resources = append(resources, declare("notify", fmt.Sprint(i), "require", needs[i]))
		}
		var want, got []string
		for len(want) < len(rank) {
			next := slices.IndexFunc(resources, func(r *catalog.Resource) bool {
				waits := slices.ContainsFunc(needs[r.Title[0]-'0'], func(ref string) bool { return !slices.Contains(want, ref) })
				return !waits && !slices.Contains(want, r.String())
			})
			want = append(want, resources[next].String())
		}
		for _, r := range applytest.Apply(t, applier.Options{}, resources...).Resources {
			got = append(got, r.Resource)
		}
		if !slices.Equal(got, want) {
			rt.Fatalf("order is %v, want %v", got, want)
		}
	})
}

func TestFailureSkipsOnlyDependents(t *testing.T) {
	r := applytest.Apply(t, applier.Options{},
		declare("exec", "/bin/false"),
		declare("anchor", "after", "require", "Exec[/bin/false]"),
		declare("notify", "further", "require", "Anchor[after]"),
		declare("notify", "apart"))
	r.Want(t, "failure Exec[/bin/false]/returns", "skipped Anchor[after]", "skipped Notify[further]", "success Notify[apart]/message")
	if want := (applier.Counts{Total: 4, Changed: 1, Failed: 1, Skipped: 2}); r.Counts != want || r.ExitCode != 6 {
		t.Errorf("counts %+v and exit %d, want %+v and 6", r.Counts, r.ExitCode, want)
	}
	if first := r.Resources[0]; first.Path != "/Stage[main]/Main/Exec[/bin/false]" || first.File != "site.pp" || first.Line != 1 {
		t.Errorf("the failure is placed as %+v", first)
	}
}

func TestAnchorPassesARefreshOnAndThenRests(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	applytest.Twice(t, applier.Options{},
		declare("file", path, "ensure", "file", "notify", "Anchor[a]"),
		declare("anchor", "a"),
		declare("stage", "last", "require", "Anchor[a]"),
		declare("exec", "/bin/true", "refreshonly", true, "subscribe", "Anchor[a]"),
	).Want(t, "success File["+path+"]/ensure", "success Anchor[a]", "success Exec[/bin/true]")
}

func TestCycleNamesTheLineOfEachEdge(t *testing.T) {
	_, err := applier.Prepare(applytest.Catalog(
		declare("file", "/d", "require", "Notify[n]"),
		declare("file", "/d/f"),
		declare("notify", "n", "subscribe", "File[/d/f]"),
	), applier.Options{Offline: true})
	const want = `Found 1 dependency cycle:
(File[/d/f] => Notify[n] => File[/d] => File[/d/f])
  File[/d/f] => Notify[n]: subscribe (file: site.pp, line: 3)
  Notify[n] => File[/d]: require (file: site.pp, line: 1)
  File[/d] => File[/d/f]: autorequire (file: site.pp, line: 2)`
	cycle, ok := errors.AsType[*applier.CycleError](err)
	if !ok || err.Error() != want || len(cycle.Cycles[0]) != 3 || len(cycle.Edges) != 7 {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestOfflineFindsEveryMistake(t *testing.T) {
	module := t.TempDir()
	applytest.Write(t, module+"/files/there", "")
	options := applier.Options{Offline: true, Modules: []applier.Module{{Name: "m", Dir: module}}}
	_, err := applier.Prepare(applytest.Catalog(
		declare("file", "/a", "source", []string{"puppet:///modules/m/gone", "puppet:///modules/m/there"}),
		declare("file", "/b", "source", "puppet:///modules/m/gone"),
		declare("file", "/c", "source", "/on/that/host"),
		declare("concat_fragment", "d", "target", "/d", "source", "puppet:///modules/other/x"),
		declare("notify", "e", "schedule", "undeclared"),
		declare("firewall", "needs no Ruby here"),
	), options)
	const want = `File[/b]: Could not retrieve information from source(s) puppet:///modules/m/gone (file: site.pp, line: 2)
Concat_fragment[d]: Could not retrieve information from source(s) puppet:///modules/other/x (file: site.pp, line: 4)
Could not find schedule undeclared (file: site.pp, line: 5)`
	if fmt.Sprint(err) != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestValidation(t *testing.T) {
	applytest.Refused(t, "Could not find dependency Notify[b] for Notify[a]", declare("notify", "a", "require", "Notify[b]"))
	applytest.Refused(t, `Cannot alias File[b] to ["/a"]`, declare("file", "/a"), declare("file", "b", "path", "/a/"))
	applytest.Refused(t, "Parameter loglevel failed", declare("notify", "a", "loglevel", "loud"))
	applytest.Refused(t, "Invalid exec provider 'nosuch'", declare("exec", "/bin/true", "provider", "nosuch"))
	applytest.Refused(t, "Cannot audit colour", declare("file", "/a", "audit", "colour"))
}

func TestWhatIsNotNativeGoesToRubyWhole(t *testing.T) {
	transaction, err := applier.Prepare(applytest.Catalog(
		declare("concat_file", "/a", "added_in_a_later_release", true),
		declare("concat_fragment", "a", "target", "/a", "content", ""),
		declare("package", "a", "provider", "pacman"),
		declare("resources", "firewall", "purge", true),
		declare("firewall", "a"),
		declare("file", "/b", "notify", "Exec[/bin/true]"),
		declare("exec", "/bin/true", "notify", "Package[a]"),
	), applier.Options{Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(transaction.RubyTypes()); got != "[concat_file concat_fragment firewall package]" {
		t.Errorf("Ruby types are %s", got)
	}
	if got := fmt.Sprint(transaction.Refreshes(catalog.Ref{Type: "File", Title: "/b"})); got != "[Package[a] Exec[/bin/true]]" {
		t.Errorf("the file refreshes %s", got)
	}
	if r := transaction.Apply(t.Context()); r.ExitCode != 1 {
		t.Errorf("an offline transaction was applied: %+v", r)
	}
}

func TestNoopOnAClassWarns(t *testing.T) {
	c := applytest.Catalog(declare("notify", "n"))
	c.Resources[1].Params = []catalog.Param{{Name: "noop", Value: pcore.Boolean(true)}}
	var warnings []string
	transaction, err := applier.Prepare(c, applier.Options{Log: func(e diag.Entry) {
		if e.Level == diag.Warning {
			warnings = append(warnings, e.Message)
		}
	}})
	if err != nil || transaction.Apply(t.Context()).ExitCode != 2 || len(warnings) != 1 || !strings.Contains(warnings[0], "protects nothing: Notify[n]") {
		t.Errorf("error %v, warnings %q", err, warnings)
	}
}

func TestDeferredFailsOnlyItsResource(t *testing.T) {
	dir, calls := t.TempDir(), 0
	applytest.Write(t, dir+"/joined", "old")
	r := applytest.Apply(t, applier.Options{Resolver: resolver(func() { calls++ })},
		declare("file", dir+"/invalid", "ensure", "file", "mode", deferred("id", pcore.String("wide open"))),
		declare("notify", "unasked", "message", deferred("id", pcore.String("x")), "require", "File["+dir+"/invalid]"),
		declare("concat_file", dir+"/joined"),
		declare("concat_fragment", "part", "target", dir+"/joined", "content", deferred("fail", pcore.Undef)),
		declare("file", dir+"/fine", "content", deferred("id", pcore.String("late"))))
	r.Want(t, "failure File["+dir+"/invalid]", "skipped Notify[unasked]", "failure Concat_file["+dir+"/joined]", "skipped File["+dir+"/joined]",
		"failure Concat_fragment[part]", "success File["+dir+"/fine]/ensure")
	applytest.Holds(t, dir+"/joined", "old")
	applytest.Holds(t, dir+"/fine", "late")
	if calls != 3 || !strings.Contains(r.Log, "the Deferred content of Concat_fragment[part] failed: vault is sealed") {
		t.Errorf("%d calls, want 3; log:\n%s", calls, r.Log)
	}
}

func TestCancellingFinishesTheCurrentResource(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	transaction, err := applier.Prepare(applytest.Catalog(
		declare("exec", "/bin/sleep 0.1; echo >"+dir+"/current"),
		declare("file", dir+"/next", "ensure", "file"),
	), applier.Options{Log: func(diag.Entry) { cancel() }}) // the first entry is the command starting
	if err != nil {
		t.Fatal(err)
	}
	if r := transaction.Apply(ctx); !r.Interrupted || r.Counts.Changed != 1 || r.Counts.Skipped != 1 {
		t.Errorf("report is %+v", r)
	}
	applytest.Holds(t, dir+"/current", "\n")
	applytest.Holds(t, dir+"/next", "absent")
}

func TestReleaseStopsWaitingForACommand(t *testing.T) {
	dir := t.TempDir()
	transaction, err := applier.Prepare(applytest.Catalog(declare("exec", "/bin/sh -c 'while [ -d "+dir+" ]; do sleep 0.05; done; exit 1'")), applier.Options{})
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan *applier.Report)
	go func() { done <- transaction.Apply(t.Context()) }()
	for {
		select {
		case r := <-done:
			if r.ExitCode != 2 {
				t.Errorf("report is %+v", r)
			}
			return
		case <-time.After(10 * time.Millisecond):
			transaction.Release()
		}
	}
}

func TestJournal(t *testing.T) {
	dir := t.TempDir()
	options := applier.Options{Journal: dir + "/state/owed.json"}
	run := func(options applier.Options, content, check, gate string) applytest.Result {
		return applytest.Apply(t, options,
			declare("file", "conf", "path", dir+"/conf", "content", content, "validate_cmd", check),
			declare("exec", "gate", "command", gate, "unless", gate),
			declare("exec", "reload", "command", "/bin/true", "refreshonly", true, "subscribe", "File[conf]", "require", "Exec[gate]"))
	}
	owes := func(r applytest.Result, want ...string) {
		t.Helper()
		if !slices.Equal(r.Owed, want) {
			t.Errorf("owed %q, want %q; log:\n%s", r.Owed, want, r.Log)
		}
	}
	// The check runs before the file is in place, so it sees what a kill at that moment would leave.
	r := run(options, "one", "/bin/grep -qF 'Exec[reload]' "+options.Journal, "/bin/false")
	r.Want(t, "success File[conf]/ensure", "failure Exec[gate]/returns", "skipped Exec[reload]")
	owes(r, "Exec[reload]")

	for _, held := range []applier.Options{{Journal: options.Journal, Noop: true}, {Journal: options.Journal, SkipTags: []string{"exec"}}} {
		owes(run(held, "one", "", "/bin/true"), "Exec[reload]")
	}
	r = run(options, "one", "", "/bin/true")
	r.Want(t, "success Exec[reload]")
	owes(r)
	run(options, "one", "", "/bin/true").Want(t)
	owes(run(options, "refused", "/bin/false", "/bin/true"))

	applytest.Write(t, options.Journal, "{damaged")
	if r = run(options, "two", "", "/bin/true"); r.Counts.Refreshed != 1 || !strings.Contains(r.Log, "may be lost") {
		t.Errorf("with a damaged journal:\n%s", r.Log)
	}
}

func TestScheduleRemembersAcrossRuns(t *testing.T) {
	applytest.Twice(t, applier.Options{}, declare("file", t.TempDir()+"/a", "ensure", "file", "schedule", "s"), declare("schedule", "s", "range", "0 - 0"))
	options := applier.Options{StateDir: t.TempDir()}
	applytest.Apply(t, options, declare("notify", "n", "schedule", "daily")).Want(t, "success Notify[n]/message")
	applytest.Apply(t, options, declare("notify", "n", "schedule", "daily")).Want(t)
}

func TestAuditReportsADifference(t *testing.T) {
	path, options := t.TempDir()+"/a", applier.Options{StateDir: t.TempDir()}
	for _, step := range []struct{ content, want string }{{"one", ""}, {"one", ""}, {"two", "audit File[" + path + "]/content"}} {
		applytest.Write(t, path, step.content)
		applytest.Apply(t, options, declare("file", path, "audit", "content")).Want(t, step.want)
	}
}

func TestEverySchemaHasAType(t *testing.T) {
	for _, name := range catalog.NativeNames() {
		transaction, err := applier.Prepare(applytest.Catalog(declare(name, "file")), applier.Options{Offline: true})
		if err == nil && len(transaction.RubyTypes()) > 0 {
			t.Errorf("%s has a schema but no code", name)
		}
	}
}

func BenchmarkUnchangedFiles(b *testing.B) {
	dir := b.TempDir()
	resources := []*catalog.Resource{declare("file", dir, "ensure", "directory")}
	for i := range 10000 {
		path, content := fmt.Sprintf("%s/%d", dir, i), strings.Repeat(fmt.Sprintln("line", i), 20)
		applytest.Write(b, path, content)
		resources = append(resources, declare("file", path, "ensure", "file", "content", content, "mode", "0644", "owner", os.Getuid()))
	}
	c := applytest.Catalog(resources...)
	b.ReportAllocs()
	for b.Loop() {
		transaction, err := applier.Prepare(c, applier.Options{})
		if err != nil || transaction.Apply(b.Context()).Counts.Failed > 0 {
			b.Fatal("the run failed", err)
		}
	}
}

func TestTheReportHoldsAFailedCommandsOutput(t *testing.T) {
	const script = `/bin/sh -c 'echo Reading lists; echo "E: no package for hunter2"; echo bye; exit 1'`
	r := applytest.Apply(t, applier.Options{},
		declare("exec", "shown", "command", script),
		declare("exec", "quiet", "command", script, "logoutput", false),
		declare("exec", "secret", "command", script, "unless", pcore.NewSensitive(pcore.String("/bin/false"))),
		declare("notify", "n", "message", pcore.NewSensitive(pcore.String("hunter2"))))
	shown := r.Resources[0].Events[0]
	if shown.Output != "Reading lists\nE: no package for [redacted]\nbye" || shown.Summary() != "E: no package for [redacted]" {
		t.Errorf("the event is %+v", shown)
	}
	for _, hidden := range r.Resources[1:3] {
		if e := hidden.Events[0]; e.Output+e.Cause != "" {
			t.Errorf("%s shows %+v", hidden.Resource, e)
		}
	}
}
