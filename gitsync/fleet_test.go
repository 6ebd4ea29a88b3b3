package gitsync

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/crypto/ssh"

	"example.com/pullet/gitsync/internal/peers"
	"example.com/pullet/gitsync/internal/sighting"
	"example.com/pullet/internal/gittest"
)

// world is Sources that reach one another with no mesh. Only its relays can reach git and the Forge.
type world struct {
	*fixture
	nowhere string // an address at which nothing answers

	guard   sync.Mutex
	members map[string]*member
	words   map[string][]byte // by relay
}

type member struct {
	*Source
	*world
	name, snapshot string
	sent           int
	// twist, if set, replaces each answer.
	twist func(ctx context.Context, r peers.Request, honest []byte) []byte
	stop  func() // relaying
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{fixture: newFixture(t), nowhere: "http://" + gittest.Listen(t, closeAtOnce), members: map[string]*member{}, words: map[string][]byte{}}
}

func (w *world) join(name string, options Options) *member {
	m := &member{world: w, name: name}
	options.Dir, options.Fleet = w.TempDir(), fleetOf{m}
	var err error
	m.Source, err = Open(options)
	w.check(err)
	w.guard.Lock()
	defer w.guard.Unlock()
	w.members[name] = m
	return m
}

func (w *world) host(name string) *member {
	options := w.options
	options.Git.Proxy = w.nowhere
	return w.join(name, options)
}

func (w *world) startRelay(name string) *member {
	m := w.join(name, w.options)
	ctx, cancel := context.WithCancel(w.Context())
	var relaying sync.WaitGroup
	relaying.Go(func() {
		_ = m.Relay(ctx, RelayOptions{Poll: time.Hour, Branch: "production", Publish: func(body []byte) error {
			w.say(name, body)
			return nil
		}})
	})
	m.stop = func() {
		cancel()
		relaying.Wait()
	}
	w.Cleanup(m.stop)
	w.until(func() bool { return w.word(name) != nil })
	return m
}

func (w *world) say(relay string, body []byte) {
	w.guard.Lock()
	defer w.guard.Unlock()
	w.words[relay] = body
}

func (w *world) word(relay string) []byte {
	w.guard.Lock()
	defer w.guard.Unlock()
	return w.words[relay]
}

func (w *world) until(done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("it did not happen within a minute")
		}
	}
}

// look has a relay ask git, and waits for its word.
func (m *member) look() {
	began := time.Now()
	m.Nudge(m.Context())
	m.until(func() bool {
		seen, err := sighting.Decode(m.name, m.word(m.name))
		return err == nil && seen.Time.After(began)
	})
}

func (m *member) follow(branch string) (*Snapshot, error) {
	heads, err := m.Heads(m.Context())
	if err != nil {
		return nil, err
	}
	snapshot, err := m.Deploy(m.Context(), Revision{branch, heads[branch]}, m.snapshot)
	if err == nil {
		m.snapshot = snapshot.ID
	}
	return snapshot, err
}

func (m *member) gets(branch string, files ...string) *Snapshot {
	m.Helper()
	snapshot, err := m.follow(branch)
	m.check(err)
	m.holds(snapshot, files...)
	return snapshot
}

func (m *member) lacks(branch string, phrases ...string) {
	m.Helper()
	_, err := m.follow(branch)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			m.Fatalf("got %v, want an error with %q", err, phrase)
		}
	}
}

type fleetOf struct{ *member }

func (f fleetOf) Await(context.Context) bool { return false }

func (f fleetOf) Relays() (words []Word) {
	f.guard.Lock()
	defer f.guard.Unlock()
	for name, body := range f.words {
		words = append(words, Word{Relay: name, IsSelf: name == f.name, Body: body})
	}
	return words
}

func (f fleetOf) Members() []string {
	f.guard.Lock()
	defer f.guard.Unlock()
	names := slices.DeleteFunc(slices.Collect(maps.Keys(f.members)), func(name string) bool { return name == f.name })
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

func (f fleetOf) Ask(ctx context.Context, host string, request []byte) ([]byte, error) {
	f.guard.Lock()
	other := f.members[host]
	f.guard.Unlock()
	if other == nil {
		return nil, errors.New("it is out of reach")
	}
	answer, err := other.Answer(ctx, f.name, request)
	if other.twist != nil {
		var r peers.Request
		_ = json.Unmarshal(request, &r) // the Source wrote it
		answer = other.twist(ctx, r, answer)
	}
	f.guard.Lock()
	defer f.guard.Unlock()
	other.sent += len(answer)
	return answer, errors.Join(err, ctx.Err())
}

func TestAHostWithNoRouteGetsEveryKindOfModule(t *testing.T) {
	w := newWorld(t)
	forge := w.forge()
	packed := archive("f", "packed")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed) }))
	defer web.Close()
	w.repo("inner").Commit("f", "inner")
	module := w.repo("module")
	old := module.Commit("f", "old")
	module.Commit("f", "tagged")
	module.Git("tag", "v1")
	module.Commit("f", "tip")
	w.control.Git("submodule", "add", "../inner", "site/inner")
	for range 6 { // more history than one answer holds at first
		w.control.Commit()
	}
	first := w.control.Commit("Puppetfile", fmt.Sprintf(`
		mod 'branch', git: '../module', branch: :control_branch, default_branch: 'production'
		mod 'tag', git: '%s/module', tag: 'v1'
		mod 'hash', git: '../module', commit: '%s'
		mod 'short', git: '../module', commit: '%.8[2]s'
		mod 'acme/latest', :latest
		mod 'acme/exact', '0.9.0'
		mod 'packed', type: 'tarball', source: '%[3]s'`, w.url, old, web.URL))
	w.control.Git("branch", "testing")
	relay, host := w.startRelay("relay"), w.host("host")
	canary := host.gets("production", "site/inner/f", "inner", "modules/branch/f", "tip", "modules/tag/f", "tagged", "modules/hash/f", "old",
		"modules/short/f", "old", "modules/latest/version", "1.0.0", "modules/exact/version", "0.9.0", "modules/packed/f", "packed")

	module.Commit("f", "moved")
	if moved, err := host.Moved(t.Context(), host.snapshot); moved || err != nil {
		t.Errorf("before the relay has looked, moved is %t (%v)", moved, err)
	}
	relay.look()
	host.gets("production", "modules/branch/f", "moved")
	w.host("tester").gets("testing", "modules/branch/f", "moved") // a branch that the relay has to be asked for

	// A later wave takes the canary's release, after both the commit and its modules have been overtaken.
	forge.latest.Store("2.0.0")
	second := w.control.Commit("a", "1")
	relay.look()
	host.gets("production", "modules/latest/version", "2.0.0")
	wave := w.host("wave")
	snapshot, err := wave.DeployLocked(t.Context(), canary.Revision, canary.Lock())
	w.check(err)
	w.holds(snapshot, "modules/branch/f", "tip", "modules/latest/version", "1.0.0")
	if older, err := wave.Older(t.Context(), first, second, time.Now().Add(time.Hour)); !older || err != nil {
		t.Errorf("older is %t (%v)", older, err)
	}
	if found, err := wave.InHistory(t.Context(), w.control.Git("rev-parse", "HEAD~7"), second); !found || err != nil {
		t.Errorf("the first commit is in the history: %t (%v)", found, err)
	}
	forged := canary.Lock()
	forged["branch"] = strings.Repeat("1", 40)
	if _, err := wave.DeployLocked(t.Context(), canary.Revision, forged); err == nil || !strings.Contains(err.Error(), "not in the history") {
		t.Errorf("a forged lock gave %v", err)
	}

	for _, path := range []string{"stores", "snapshots", "modules"} {
		w.check(os.RemoveAll(host.path(path)))
	}
	host.gets("production", "a", "1", "modules/exact/version", "0.9.0")
	w.control.Commit("Puppetfile", "mod 'typo', git: '../module', branch: 'prodution'")
	relay.look()
	host.lacks("production", "the relay relay says", "no branch, tag or commit 'prodution'", "line: 1")
}

func TestNoHostServesEveryone(t *testing.T) {
	const hosts, size = 24, 1_200_000
	w := newWorld(t)
	large := noise(size)
	w.control.Commit("large", large)
	w.startRelay("relay")
	var fetching sync.WaitGroup
	start := make(chan struct{})
	for i := range hosts {
		host := w.host(fmt.Sprint("host", i))
		fetching.Go(func() {
			<-start
			if _, err := host.follow("production"); err != nil {
				t.Error(err)
			}
		})
	}
	close(start)
	fetching.Wait()
	for name, m := range w.members {
		if m.sent > hosts*size/5 {
			t.Errorf("%s sent %d copies", name, m.sent/size)
		}
	}
}

func TestABadPeerIsPassedOver(t *testing.T) {
	w := newWorld(t)
	w.forge()
	large := noise(1_200_000)
	commit := w.control.Commit("dir/a", "1", "dir/b", "2", "large", large, "Puppetfile", "mod 'acme/exact', '0.9.0'")
	relay := w.startRelay("relay")
	liar := w.host("liar")
	liar.gets("production")

	type twist = func(ctx context.Context, r peers.Request, honest []byte) []byte
	on := func(op string, change func([]byte) []byte) twist {
		return func(_ context.Context, r peers.Request, honest []byte) []byte {
			if r.Op != op {
				return honest
			}
			return change(honest)
		}
	}
	flip := func(honest []byte) []byte {
		honest[len(honest)-1] ^= 1
		return honest
	}
	nothing := func([]byte) []byte { return nil }
	for name, c := range map[string]struct {
		twist twist
		says  string
	}{
		"a wrong commit":  {on("history", flip), "does not match"},
		"a wrong tree":    {on("objects", flip), "does not match"},
		"a wrong chunk":   {on("chunk", flip), "does not match"},
		"no objects":      {on("objects", nothing), "sent nothing"},
		"no chunks":       {on("chunk", nothing), "wrong size"},
		"garbage":         {on("objects", func([]byte) []byte { return []byte("\x03\xff\xff") }), "garbled"},
		"a huge answer":   {on("objects", func([]byte) []byte { return make([]byte, MaxAnswer+1) }), "longer than"},
		"endless chunks":  {on("chunk", func([]byte) []byte { return make([]byte, 1<<20) }), "wrong size"},
		"an endless wait": {on("offer", func([]byte) []byte { return []byte(`{"wait":true}`) }), "passed over"},
		"an endless object": {func(_ context.Context, r peers.Request, honest []byte) []byte {
			if r.Op != "history" {
				return honest
			}
			return append(binary.AppendUvarint([]byte{1}, 1<<40), r.Hashes[:20]...)
		}, "more than 2 GiB"},
	} {
		relay.twist, liar.twist = nil, c.twist
		sentBefore := liar.sent
		victim := w.host(name)
		victim.gets("production", "dir/a", "1", "large", large, "modules/exact/version", "0.9.0")
		if liar.sent == sentBefore {
			t.Errorf("%s: the liar was never asked", name)
		}
		delete(w.members, name)

		// With nobody honest left, the host takes nothing, and says why.
		relay.twist = c.twist
		victim = w.host(name)
		victim.exchange = peers.New(fleetOf{victim}, library{victim.Source}, 150*time.Millisecond)
		_, err := victim.follow("production")
		tooSlow := errors.Is(err, context.DeadlineExceeded) // on a busy machine
		if err == nil || !strings.Contains(err.Error(), c.says) && !tooSlow {
			t.Errorf("%s: got %v, want %q", name, err, c.says)
		}
		if victim.control.Holds(t.Context(), plumbing.NewHash(commit)) {
			t.Errorf("%s: the commit was kept", name)
		}
		delete(w.members, name)
	}

	relay.twist = nil
	liar.twist = func(ctx context.Context, _ peers.Request, _ []byte) []byte {
		<-ctx.Done()
		return nil
	}
	victim := w.host("meets silence")
	victim.exchange = peers.New(fleetOf{victim}, library{victim.Source}, 3*time.Second)
	victim.gets("production", "large", large)
}

func TestAnOldSightingIsNotBelieved(t *testing.T) {
	w := newWorld(t)
	w.control.Commit("a", "old")
	relay, host := w.startRelay("relay"), w.host("host")
	old, err := sighting.Decode("relay", w.word("relay"))
	w.check(err)
	w.control.Commit("a", "new")
	relay.look()
	host.gets("production", "a", "new")
	relay.stop()

	replay := func(as string, change func(*sighting.Sighting)) {
		again := *old
		change(&again)
		body, err := again.Encode()
		w.check(err)
		w.say(as, body)
	}
	replay("slow", func(*sighting.Sighting) {}) // still fresh, but overtaken
	host.gets("production", "a", "new")
	delete(w.words, "slow")
	for phrase, change := range map[string]func(*sighting.Sighting){
		"it last reached git at":  func(s *sighting.Sighting) { s.Time = s.Time.Add(-4 * time.Hour) },
		"its clock is ahead":      func(s *sighting.Sighting) { s.Time = s.Time.Add(24 * time.Hour) },
		"it follows another repo": func(s *sighting.Sighting) { s.Repo = "other" },
	} {
		replay("relay", change)
		host.lacks("production", "no relay is fresh", phrase)
	}
	w.join("has a route", w.options).gets("production", "a", "new")
}

func TestALineOfAHostsOwnGoesToGit(t *testing.T) {
	w := newWorld(t)
	w.repo("common").Commit("f", "common")
	w.repo("own").Commit("f", "own")
	w.control.Commit("Puppetfile", "mod 'm', ref: 'HEAD', git: (__FILE__.include?('/relay/') ? '../common' : '../own')")
	w.startRelay("relay")
	w.join("host", w.options).gets("production", "modules/m/f", "own")
}

func TestARelayMendsItsCache(t *testing.T) {
	w := newWorld(t)
	w.forge()
	w.control.Commit("Puppetfile", "mod 'acme/exact', '0.9.0'")
	relay := w.startRelay("relay")
	w.check(errors.Join(os.RemoveAll(relay.path(relayDir, blobsDir)), os.RemoveAll(relay.path(relayDir, storesDir))))
	relay.look()
	w.host("host").gets("production", "modules/exact/version", "0.9.0")
}

func TestSignersHoldForRelayedCommits(t *testing.T) {
	w := newWorld(t)
	w.control.Commit("a", "1")
	w.startRelay("relay")
	key, _ := w.sshKey()
	w.options.Signers = w.file("ops@example.test " + string(ssh.MarshalAuthorizedKey(key.PublicKey())))
	w.host("host").lacks("production", "is not signed")
}

func TestWhatAPeerMayAsk(t *testing.T) {
	w := newWorld(t)
	commit := w.control.Commit("a", "1")
	host := w.join("host", w.options)
	host.gets("production")
	if _, err := host.Answer(t.Context(), "peer", []byte(`{"op":"offer","item":"`+commit+`"}`)); err == nil {
		t.Error("a host that names no relay shares its code")
	}
	relay := w.startRelay("relay")
	for _, request := range []string{
		`not JSON`, `{"op":"none"}`, `{"op":"chunk","item":"../quiet.json"}`, `{"op":"objects","store":"..","hashes":""}`,
		`{"op":"objects","hashes":"AAAA"}`, `{"op":"chunk","item":"` + commit + `","offset":-1}`, `{"op":"wish","branch":"production","commit":"HEAD"}`,
	} {
		if answer, err := relay.Answer(t.Context(), "peer", []byte(request)); err == nil {
			t.Errorf("%s gave %q", request, answer)
		}
	}
}
