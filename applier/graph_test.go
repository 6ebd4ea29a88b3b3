package applier_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/puppet/catalog"
)

func fileRef(path string) catalog.Ref { return catalog.Ref{Type: "File", Title: path} }

// graphOf applies resources once, and returns what later runs can share.
func graphOf(t *testing.T, resources ...*catalog.Resource) *applier.Graph {
	t.Helper()
	transaction, err := applier.Prepare(applytest.Catalog(resources...), applier.Options{})
	if err != nil {
		t.Fatal(err)
	}
	transaction.Apply(t.Context())
	return transaction.Graph()
}

// applyAgain applies the named part of a graph or, given none, all of it.
func applyAgain(t *testing.T, g *applier.Graph, only ...catalog.Ref) applytest.Result {
	t.Helper()
	prepare := g.Prepare
	if len(only) > 0 {
		prepare = func(options applier.Options) (*applier.Transaction, error) { return g.PreparePart(options, only) }
	}
	transaction, err := prepare(applier.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return applytest.Result{Report: transaction.Apply(t.Context())}
}

func TestAGraphIsAppliedAgainAndSeesTheHostAfresh(t *testing.T) {
	dir := t.TempDir()
	g := graphOf(t,
		declare("file", dir+"/conf", "content", "right", "notify", "Exec[/bin/true]"),
		declare("exec", "/bin/true", "refreshonly", true),
		declare("tidy", dir, "recurse", true, "matches", "*.old"))
	for range 2 {
		applyAgain(t, g).Want(t)
		applytest.Write(t, dir+"/conf", "wrong")
		applytest.Write(t, dir+"/a.old", "")
		applyAgain(t, g).Want(t, "success File["+dir+"/conf]/content", "success Exec[/bin/true]", "success File["+dir+"/a.old]/ensure")
	}
}

func TestAPartBringsItsRefreshesAndItsFeeders(t *testing.T) {
	dir := t.TempDir()
	applytest.Write(t, dir+"/from/leaf", "copied")
	applytest.Write(t, dir+"/a.old", "")
	g := graphOf(t,
		declare("tidy", dir, "recurse", true, "matches", "*.old"),
		declare("concat_file", dir+"/joined", "notify", "Exec[/bin/true]"),
		declare("concat_fragment", "part", "target", dir+"/joined", "content", "whole"),
		declare("exec", "/bin/true", "refreshonly", true),
		declare("file", dir+"/tree", "source", dir+"/from", "recurse", true),
		declare("file", dir+"/other", "content", "right"),
		declare("notify", "every full run"))
	for _, name := range []string{"joined", "other", "tree/leaf"} {
		applytest.Write(t, dir+"/"+name, "wrong")
	}
	r := applyAgain(t, g, fileRef(dir+"/joined"), fileRef(dir+"/tree/leaf"))
	r.Want(t, "success File["+dir+"/joined]/content", "success Exec[/bin/true]", "success File["+dir+"/tree/leaf]/content")
	applytest.Holds(t, dir+"/joined", "whole")
	applytest.Holds(t, dir+"/other", "wrong")
	if !r.Partial {
		t.Error("the report does not say that it is partial")
	}
}

func TestAPartLeavesOutWhatDependsOnAFailure(t *testing.T) {
	dir := t.TempDir()
	g := graphOf(t,
		declare("exec", "/bin/false"),
		declare("file", dir+"/blocked", "content", "", "require", "Exec[/bin/false]"),
		declare("file", dir+"/free", "content", ""),
		declare("exec", "/bin/true", "refreshonly", true, "require", "Exec[/bin/false]", "subscribe", "File["+dir+"/free]"))
	if err := os.Remove(dir + "/free"); err != nil {
		t.Fatal(err)
	}
	applyAgain(t, g, fileRef(dir+"/blocked"), fileRef(dir+"/free")).Want(t, "success File["+dir+"/free]/ensure", "skipped Exec[/bin/true]")
}

// gate holds back one title, and notes what it is asked.
type gate struct {
	closedTo string
	calls    []string
}

func (g *gate) Enter(_ context.Context, step applier.Step) error {
	g.calls = append(g.calls, fmt.Sprint("enter ", step.Resource.Title, step.Properties))
	if step.Resource.Title == g.closedTo {
		return errors.New("db1 has the only place")
	}
	return nil
}

func (g *gate) Leave(_ context.Context, resource catalog.Ref, failed bool) {
	g.calls = append(g.calls, fmt.Sprint("leave ", resource.Title, " ", failed))
}

func TestTheGateMakesAResourceAndItsDependentsWait(t *testing.T) {
	dir := t.TempDir()
	run := func(g *gate, noop bool) applytest.Result {
		return applytest.Apply(t, applier.Options{Journal: dir + "/owed.json", Gate: g, Noop: noop},
			declare("file", "conf", "path", dir+"/conf", "content", "new"),
			declare("exec", "restart", "command", "/bin/true", "refreshonly", true, "subscribe", "File[conf]"),
			declare("file", "after", "path", dir+"/after", "content", "", "require", "Exec[restart]"),
			declare("file", "apart", "path", dir+"/apart", "content", ""))
	}
	closed := &gate{closedTo: "restart"}
	run(closed, true)
	r := run(closed, false)
	r.Want(t, "success File[conf]/ensure", "success File[apart]/ensure")
	wantCalls := []string{"enter conf[ensure]", "leave conf false", "enter restart[]", "enter apart[ensure]", "leave apart false"}
	if !slices.Equal(closed.calls, wantCalls) {
		t.Errorf("the gate heard %q", closed.calls)
	}
	wantWaiting := []applier.Wait{{Resource: "Exec[restart]", Reason: "db1 has the only place"}}
	if !slices.Equal(r.Waiting, wantWaiting) || !slices.Equal(r.Owed, []string{"Exec[restart]"}) || r.Counts.Skipped != 2 {
		t.Errorf("report is %+v", r.Report)
	}

	r = run(&gate{}, false)
	r.Want(t, "success Exec[restart]", "success File[after]/ensure")
	if len(r.Waiting)+len(r.Owed) > 0 {
		t.Errorf("report is %+v", r.Report)
	}
}

func TestAnOwedRefreshWhoseTargetIsGoneIsLogged(t *testing.T) {
	options := applier.Options{Journal: t.TempDir() + "/owed.json"}
	applytest.Write(t, options.Journal, `{"version":1,"owed":["Service[renamed]"]}`)
	const warning = "A refresh of Service[renamed] was owed"
	if r := applytest.Apply(t, options); !strings.Contains(r.Log, warning) || len(r.Owed) > 0 {
		t.Errorf("owed %q, log:\n%s", r.Owed, r.Log)
	}
	if r := applytest.Apply(t, options); strings.Contains(r.Log, warning) {
		t.Errorf("it is logged again:\n%s", r.Log)
	}
}

func TestAPartLoadsRubyOnlyIfItMayComeToIt(t *testing.T) {
	dir := t.TempDir()
	applytest.Write(t, dir+"/m/lib/puppet/type/filler.rb", `File.write('`+dir+`/loaded', 'yes')
Puppet::Type.newtype(:filler) do
  newparam(:name, namevar: true)
  newproperty(:text) do
    def retrieve
      resource.catalog.resource(:file, resource[:name])[:content] = should
      should
    end
  end
end`)
	options := applier.Options{Modules: []applier.Module{{Name: "m", Dir: dir + "/m"}}}
	transaction, err := applier.Prepare(applytest.Catalog(
		declare("filler", dir+"/filled", "text", "from Ruby", "before", "File["+dir+"/filled]"),
		declare("file", dir+"/filled", "content", "placeholder"),
		declare("file", dir+"/plain", "content", "plain"),
	), options)
	if err != nil {
		t.Fatal(err)
	}
	transaction.Apply(t.Context())
	for _, c := range []struct{ name, content, loaded string }{{"plain", "plain", "no"}, {"filled", "from Ruby", "yes"}} {
		applytest.Write(t, dir+"/loaded", "no")
		applytest.Write(t, dir+"/"+c.name, "edited")
		part, err := transaction.Graph().PreparePart(options, []catalog.Ref{fileRef(dir + "/" + c.name)})
		if err != nil {
			t.Fatal(err)
		}
		part.Apply(t.Context())
		applytest.Holds(t, dir+"/"+c.name, c.content)
		applytest.Holds(t, dir+"/loaded", c.loaded)
	}
}
