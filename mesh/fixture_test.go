package mesh

import (
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/identity/identitytest"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
)

// Each folder in testdata/releases is what one release wrote: a host's state, and
// frames. None is ever changed. Their keys and secrets were made for this test alone.
var recordRelease = flag.String("record", "", "add testdata/releases/`NAME` from this tree")

const releases = "testdata/releases"

func TestRecordRelease(t *testing.T) {
	dir := filepath.Join(releases, *recordRelease)
	if *recordRelease == "" {
		dir = t.TempDir()
	}
	simulate(t, 1, func(w *world) {
		h := w.fleet(4)
		authority := identitytest.NewCA(w, "Fleet CA")
		w.trustCA(authority, "  facts: [role]\nrollout: { waves: [{ name: canary, hosts: h0, soak: 1h }] }\n")
		h[2].SetIdentity(authority.Identity("h2", "web", time.Now()))
		postEachKind(h[0])
		w.must(h[2].Publish(typical("h2", "check")))
		w.must(h[0].order(Request{Action: Retire, Host: "h3", Force: true}, nil))
		h[3].stop()
		w.must(h[0].order(Request{Action: RotateKey}, nil))
		w.within(time.Minute, "rotation", func() bool { return h[0].Rotation().Done })
		w.settle()
		h[1].collects("h0", "h2")

		h[1].mu.Lock()
		listing := h[1].ledger.Compare([]frame.Range{{}})
		offers, served := h[1].ledger.Offers(listing.Items)
		root := h[1].ledger.Root()
		h[1].mu.Unlock()
		h[1].stop()
		w.must(errors.Join(os.CopyFS(filepath.Join(dir, "host"), os.DirFS(filepath.Dir(h[1].cfg.Dir))), os.Mkdir(filepath.Join(dir, "frames"), 0o755)))
		for name, f := range map[string]frame.Frame{
			"have":    {Kind: frame.Have, Items: listing.Items[:2]},
			"commit":  {Kind: frame.Commit, Branch: "production", Commit: "c2"},
			"compare": {Kind: frame.Compare, ID: 1, Warm: true, Ranges: []frame.Range{root}},
			"listing": {Kind: frame.Reply, ID: 1, Warm: true, Listed: listing.Listed, Items: listing.Items},
			"want":    {Kind: frame.Want, ID: 2, Items: listing.Items},
			"records": {Kind: frame.Reply, ID: 2, Offers: offers, Served: uint64(served)},
			"push":    {Kind: frame.Push, ID: 3, Offers: offers[:1]},
			"facts":   {Kind: frame.Facts, ID: 4},
		} {
			f.From, f.Now = netip.MustParseAddrPort(h[1].cfg.Bind), time.Now()
			w.must(os.WriteFile(filepath.Join(dir, "frames", name), f.Encode(), 0o644))
		}
	})
	checkRelease(t, dir)
}

// canarys is the release that the canary has passed, and unwanted is one that was aborted.
var (
	canarys  = release.Release{Branch: "production", Commit: "cafe0001", Tree: "t1", Modules: map[string]string{"m": "1.0.0"}, Following: []string{"m"}, Rank: 1}
	unwanted = release.Release{Branch: "production", Commit: "cafe0002", Tree: "t2", Rank: 2}
)

// unreadKinds are those that a host posts, and that the mesh carries without reading. test/host has real ones stored.
var unreadKinds = []NoteKind{Sightings, TurnNotes, Notifiers}

// postEachKind has the canary sign each kind of record that came after release 1, bar its certificate.
func postEachKind(h *host) {
	w := h.w
	w.must(h.SetProgress(release.Progress{Content: canarys.Content(), Rank: 1, Passed: []string{canarys.Content()}}, []release.Release{unwanted, canarys}))
	h.applied(canarys.Commit)
	for _, kind := range unreadKinds {
		w.must(h.Post(kind, fmt.Appendf(nil, "of kind %d", kind)))
	}
	_, abort, err := h.PrepareRolloutOrder(release.OrderRequest{Abort: true, Release: unwanted.Commit, By: "ops", Reason: "unwanted"})
	w.must(err)
	hold, err := h.PrepareNote(HoldOrders, "holds", fmt.Appendf(nil, "of kind %d", HoldOrders))
	w.must(err)
	for _, order := range []Order{abort, hold} {
		signed, err := order.Sign(w.founderKey())
		w.must(err)
		w.must(h.Submit(w.Context(), signed))
	}
}

// checkEachKind looks for what postEachKind left.
func checkEachKind(h *host) {
	w := h.w
	for _, kind := range append([]NoteKind{HoldOrders}, unreadKinds...) {
		if notes := h.Notes(kind); len(notes) != 1 || string(notes[0].Body) != fmt.Sprint("of kind ", kind) {
			w.Errorf("the notes of kind %d are %+v", kind, notes)
		}
	}
	if got := h.Releases("production"); !reflect.DeepEqual(got, []release.Release{unwanted, canarys}) {
		w.Errorf("the releases are %+v", got)
	}
	if !h.RolloutTerms(unwanted).Aborted || h.RolloutTerms(canarys).Aborted || !h.ContentsInUse()[canarys.Content()] {
		w.Errorf("the order or the canary's progress was lost: %+v", h.Rollouts())
	}
	if !slices.ContainsFunc(h.Members(), func(m Member) bool { return m.Name == "h2" && !m.CertifiedUntil.IsZero() }) {
		w.Errorf("the certificate was lost: %+v", h.Members())
	}
}

func TestEarlierReleasesStillOpen(t *testing.T) {
	dirs, err := filepath.Glob(filepath.Join(releases, "*"))
	if err != nil || len(dirs) == 0 {
		t.Fatal("no releases: ", err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { checkRelease(t, dir) })
	}
}

func checkRelease(t *testing.T, dir string) {
	simulate(t, 1, func(w *world) {
		w.add("unused")
		frames := map[string]*frame.Frame{}
		for _, name := range []string{"have", "commit", "compare", "listing", "want", "records", "push", "facts"} {
			data, err := os.ReadFile(filepath.Join(dir, "frames", name))
			w.must(err)
			frames[name], err = frame.Decode(string(data))
			w.must(err)
		}
		restore := func() *host {
			h := w.add("h1")
			home := filepath.Dir(h.cfg.Dir)
			w.must(errors.Join(os.RemoveAll(home), os.CopyFS(home, os.DirFS(filepath.Join(dir, "host")))))
			h.cfg.Mode = Visitor // so that it signs nothing, and its ledger stays as recorded
			h.side(len(w.hosts))
			return h
		}

		h := restore().start()
		h.collects("h0", "h2")
		rows, err := h.View(w.Context(), ViewOptions{}).Query(pcore.String(`inventory[certname] { facts.os.family = "Debian" and facts.role != "db" }`))
		if err != nil || string(pcore.JSON(rows)) != `[{"certname":"h2"}]` || h.row("h2").AppliedCommit != "c1" || !h.Health().Warm {
			w.Errorf("%v, %v, %+v", rows, err, h.Health())
		}
		if !slices.ContainsFunc(h.Members(), func(m Member) bool { return m.Name == "h1" && m.Key == h.Health().Key }) {
			w.Error("the host has another key")
		}
		hasEachKind := filepath.Base(dir) != "0.1"
		if hasEachKind {
			checkEachKind(h)
		}
		serve := func(name string) *frame.Frame { return handler{h.Node}.Serve(w.Context(), frames[name]) }
		if reply := serve("compare"); reply.Ranges != nil || reply.Listed != nil {
			w.Error("the same records now sum differently")
		}
		if !reflect.DeepEqual(serve("want").Offers, frames["records"].Offers) {
			w.Error("records are not relayed as they were")
		}
		if (handler{h.Node}).Hear(frames["commit"]); !slices.Equal(drain(h.Hints()), []string{"c2"}) {
			w.Error("the commit hint was lost")
		}

		cold := restore()
		cold.remove(cacheFile)
		cold.start().collects("h0", "h2")
		cold.receive(frames["records"].Offers, false)
		if health := cold.Health(); !health.Warm || len(health.Dropped) > 0 || cold.digest.Load().root != frames["compare"].Ranges[0].Sum {
			w.Errorf("after the recorded records: %+v", health)
		}
		if hasEachKind {
			checkEachKind(cold)
		}
	})
}

// seedFrames gives a fuzz target every recorded frame, and returns the last release's mesh.
func seedFrames(f *testing.F, add func(data string)) (mesh string) {
	files, _ := filepath.Glob(filepath.Join(releases, "*", "frames", "*"))
	for _, name := range files {
		data, err := os.ReadFile(name)
		file, unreadable := secret.Read(filepath.Join(name, "..", "..", "host", "secret"))
		if err := errors.Join(err, unreadable); err != nil {
			f.Fatal(err)
		}
		mesh = file.Mesh()
		add(string(data))
	}
	return mesh
}

// FuzzFrame checks that a frame survives a round trip, and that a ledger can answer any that decodes.
func FuzzFrame(f *testing.F) {
	known := ledger.New("", policy.Default(), nil)
	seedFrames(f, func(data string) {
		f.Add(data)
		decoded, _ := frame.Decode(data)
		for _, o := range decoded.Offers {
			r, _ := record.Decode(o.Raw)
			known.Restore(ledger.Entry{Record: r})
		}
	})
	f.Fuzz(func(t *testing.T, data string) {
		first, err := frame.Decode(data)
		if err != nil {
			return
		}
		if again, err := frame.Decode(string(first.Encode())); err != nil || !slices.Equal(first.Encode(), again.Encode()) {
			t.Fatalf("%+v came back as %+v, %v", first, again, err)
		}
		known.Compare(first.Ranges)
		known.Difference(first)
		known.Offers(first.Items)
	})
}

// FuzzRecord checks that no change to a record keeps its signature, and that whatever decodes can be queried.
func FuzzRecord(f *testing.F) {
	genuine := map[record.Sum]bool{}
	mesh := seedFrames(f, func(data string) {
		decoded, _ := frame.Decode(data)
		for _, o := range decoded.Offers {
			r, _ := record.Decode(o.Raw)
			genuine[r.Hash] = true
			f.Add(o.Raw)
		}
	})
	f.Fuzz(func(t *testing.T, raw string) {
		r, err := record.Decode(raw)
		if err != nil {
			return
		}
		if _, err := record.Open(mesh, raw); err == nil && !genuine[r.Hash] {
			t.Fatal("a changed record passed as signed")
		}
		if r.Host == nil {
			return
		}
		view := (&Snapshot{snapshot: &ledger.Snapshot{Policy: policy.Default(), Warm: true, Hosts: []*record.Record{r}}}).View("", ViewOptions{})
		for _, query := range []string{"inventory {}", "resources { exported = true }"} {
			if _, err := view.Query(pcore.String(query)); err != nil && !strings.Contains(err.Error(), "nested more than") {
				t.Fatalf("%s: %v", query, err)
			}
		}
	})
}
