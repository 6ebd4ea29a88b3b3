package mesh

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/link"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/simnet"
)

// world is a fleet of real Nodes on an in-memory network, in virtual time.
type world struct {
	testing.TB
	net      *simnet.Network
	dir      string
	hosts    []*host
	policy   *Policy
	diskless bool
	opened   sync.Map // raw record to *record.Record: one process need check a signature only once
}

type host struct {
	*Node // nil while it is down
	w     *world
	cfg   Config
	skew  atomic.Int64
	port  *simnet.Endpoint
}

// simulate runs a test in a world whose first host, h0, founds the mesh.
func simulate(t *testing.T, seed uint64, test func(*world)) {
	t.Helper()
	dir := fastDir(t)
	synctest.Test(t, func(t *testing.T) {
		w := &world{TB: t, net: simnet.New(seed, time.Millisecond), dir: dir}
		defer func() {
			var closing sync.WaitGroup
			for _, h := range w.hosts {
				closing.Go(h.crash)
			}
			closing.Wait()
			time.Sleep(time.Hour) // memberlist's timers outlive it
		}()
		test(w)
	})
}

// fastDir prefers memory, since a simulated week makes a great many fsyncs.
func fastDir(t testing.TB) string {
	dir, err := os.MkdirTemp("/dev/shm", "mesh-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func address(i int) string { return fmt.Sprintf("10.0.%d.%d:7946", i/200, i%200+1) }

// add makes a host that has the secret and joins h0, without starting it.
func (w *world) add(name string) *host {
	i := len(w.hosts)
	h := &host{w: w}
	dir := filepath.Join(w.dir, fmt.Sprint(i))
	h.cfg = Config{Name: name, Dir: filepath.Join(dir, "mesh"), SecretFile: filepath.Join(dir, "secret"), Bind: address(i), Join: []string{address(0)}, Interval: 30 * 24 * time.Hour}
	h.cfg.seams = seams{
		diskless: w.diskless,
		skew:     func() time.Duration { return time.Duration(h.skew.Load()) },
		open: func(mesh, raw string) (*record.Record, error) {
			if r, ok := w.opened.Load(raw); ok && w.diskless {
				return r.(*record.Record), nil
			}
			r, err := record.Open(mesh, raw)
			if err == nil && w.diskless {
				w.opened.Store(r.Raw, r)
			}
			return r, err
		},
		listen: func(bind netip.AddrPort) (_ link.Transport, _ uint16, err error) {
			if bind.Port() == 0 {
				bind = netip.AddrPortFrom(bind.Addr(), 40000)
			}
			h.port, err = w.net.Listen(bind)
			return h.port, bind.Port(), err
		},
	}
	w.hosts = append(w.hosts, h)
	if i == 0 {
		w.must(Init(h.cfg))
	} else {
		h.copySecret(w.hosts[0])
	}
	return h
}

func (h *host) copySecret(from *host) {
	data, err := os.ReadFile(from.cfg.SecretFile)
	h.w.must(errors.Join(err, os.MkdirAll(filepath.Dir(h.cfg.SecretFile), 0o700), os.WriteFile(h.cfg.SecretFile, data, 0o600)))
}

// fleet starts n hosts, each healthy at commit c1 and exporting itself, and waits until they agree.
func (w *world) fleet(n int) []*host {
	w.Helper()
	for i := range n {
		h := w.add(fmt.Sprint("h", i)).start()
		h.export(h.cfg.Name)
		h.applied("c1")
	}
	w.settle()
	return w.hosts
}

func (h *host) start() *host {
	var err error
	h.Node, err = Open(h.cfg)
	h.w.must(err)
	return h
}

func (h *host) stop() {
	h.w.must(h.Close())
	h.Node = nil
}

// crash stops the host without a word to its peers or its disk.
func (h *host) crash() {
	if h.Node == nil {
		return
	}
	h.cancel()
	h.loops.Wait()
	h.disconnect()
	h.errands.Wait()
	h.Node = nil
}

func (h *host) side(side int) { h.w.net.SetSide(h.cfg.Bind, side) }

func (h *host) remove(file string) { h.w.must(os.RemoveAll(filepath.Join(h.cfg.Dir, file))) }

func export(typeName, title string, params ...pcore.Value) catalog.Export {
	return catalog.Export{Ref: catalog.Ref{Type: typeName, Title: title}, Tags: []string{strings.ToLower(typeName)}, Params: pcore.HashOf(params...)}
}

// export publishes a Host resource for each title, as a change of code would.
func (h *host) export(titles ...string) {
	p := Publication{Environment: "production", Commit: strings.Join(titles, " ")}
	for _, title := range titles {
		p.Exports = append(p.Exports, export("Host", title))
	}
	h.w.must(h.Publish(p))
}

func (h *host) applied(commit string) {
	h.SetStatus(Status{State: OK, Environment: "production", WantedCommit: commit, AppliedCommit: commit})
}

// collect does what a compile with Host <<| |>> does, and returns the titles.
func (h *host) collect(opts ViewOptions) ([]string, error) {
	v := h.View(h.w.Context(), opts)
	exports, err := v.Collect(catalog.Query{Type: "Host"})
	if err != nil {
		v.Watch()
		return nil, err
	}
	return titles(exports), v.Commit()
}

func titles(exports []catalog.Export) (titles []string) {
	for _, e := range exports {
		titles = append(titles, e.Title)
	}
	return titles
}

func (h *host) collects(want ...string) {
	h.w.Helper()
	if got, err := h.collect(ViewOptions{}); err != nil || !slices.Equal(got, want) {
		h.w.Fatalf("%s collects %v, %v; want %v\n%+v", h.cfg.Name, got, err, want, h.Health())
	}
}

func (h *host) row(name string) Host {
	for _, row := range h.Fleet() {
		if row.Name == name {
			return row
		}
	}
	return Host{}
}

func (h *host) complains(text string) bool {
	return strings.Contains(strings.Join(h.Health().Problems, "\n"), text)
}

// order has the host put a request in force, under the founder's key unless another is given.
func (h *host) order(req Request, key ssh.Signer) error {
	if key == nil {
		key = h.w.founderKey()
	}
	o, err := h.Prepare(req)
	if err != nil {
		return err
	}
	signed, err := o.Sign(key)
	h.w.must(err)
	return h.Submit(h.w.Context(), signed)
}

func parsePolicy(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := ParsePolicy("pullet.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (w *world) setPolicy(text string) {
	w.policy = parsePolicy(w, text)
	for _, h := range w.running() {
		h.SetPolicy(w.policy)
	}
}

func (w *world) running() []*host {
	return slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool { return h.Node == nil })
}

// within waits until done, and returns how long that took.
func (w *world) within(limit time.Duration, what string, done func() bool) time.Duration {
	w.Helper()
	start := time.Now()
	for !done() {
		if time.Since(start) > limit {
			for _, h := range w.running()[:min(len(w.running()), 20)] {
				w.Logf("%s: %x %+v", h.cfg.Name, h.digest.Load().root[:3], h.Health())
			}
			w.Fatalf("not within %s: %s", limit, what)
		}
		time.Sleep(20*time.Millisecond + time.Since(start)/50)
	}
	return time.Since(start)
}

// agreed reports whether the running hosts are warm and hold the same records.
func (w *world) agreed() bool {
	hosts := w.running()
	return !slices.ContainsFunc(hosts, func(h *host) bool {
		return !h.digest.Load().warm || h.digest.Load().root != hosts[0].digest.Load().root
	})
}

// settle waits until the running hosts agree, see each other and no others, and have saved their state.
func (w *world) settle() {
	w.Helper()
	w.within(10*time.Minute, "all hosts agree", func() bool {
		hosts := w.running()
		return w.agreed() && !slices.ContainsFunc(hosts, func(h *host) bool {
			h.mu.Lock()
			defer h.mu.Unlock()
			return h.link == nil || h.link.Count() != len(hosts)-1
		})
	})
	time.Sleep(2 * time.Second)
}

// age moves every clock on by d, a few hours at a time so that running hosts renew their records.
func (w *world) age(d time.Duration) {
	const step = 12 * time.Hour
	for ; d > 0; d -= step {
		for _, h := range w.hosts {
			h.skew.Add(int64(min(d, step)))
			if h.Node != nil {
				h.mu.Lock()
				h.clock.readings = nil // they were taken on the old time
				h.mu.Unlock()
			}
		}
		time.Sleep(40 * time.Second)
	}
	time.Sleep(13 * time.Minute) // the grace before expiry
}

func fired(c <-chan struct{}) bool {
	time.Sleep(time.Second)
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func logTo(lines *[]string) diag.Log {
	return func(e diag.Entry) { *lines = append(*lines, e.Message) }
}
