package mesh

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"example.com/pullet/mesh/internal/ask"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/link"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
)

// seams are where a simulation stands in for the world. The zero value is the real one.
type seams struct {
	listen   func(netip.AddrPort) (link.Transport, uint16, error)
	skew     func() time.Duration
	open     func(mesh, raw string) (*record.Record, error)
	diskless bool
}

// Node is this host's part of the mesh. Its methods are safe for concurrent use.
type Node struct {
	cfg       Config
	bind      link.Endpoint
	advertise link.Endpoint
	seeds     []link.Endpoint

	// This host's keys never change once Open returns.
	key         ed25519.PrivateKey
	fingerprint string
	box         secret.Box

	ctx            context.Context
	cancel         context.CancelFunc
	loops, errands sync.WaitGroup
	closeOnce      func() error

	// What wakes each loop, and what the owner listens to.
	wakeReach, wakeAnnounce, wakeTend, wakeWatch signal
	urgent, doubtful                             chan netip.AddrPort
	changed, rolloutChanged                      signal
	hints                                        chan Hint

	digest atomic.Pointer[digest]
	drops  counters
	desk   *ask.Desk
	saving sync.Mutex // taken before mu

	mu        sync.Mutex // never held across the network, nor across the disk once Open returns
	secret    secret.File
	mesh      string // its id; empty until a secret has been seen
	ring      secret.Ring
	ledger    *ledger.Ledger
	warmed    chan struct{} // closed when the ledger is warm
	link      *link.Link
	clock     clock
	disk      disk
	own       own
	contact   contact
	news      map[record.Sum]frame.Item // to announce
	pulling   map[record.Sum]uint64
	commits   commits
	collected map[string]*answer
	watched   map[string]*watch
	rollouts  rollouts
	problems  map[string]string

	noteListeners []noteListener
	unproven      []*record.Record // signed by keys that the next policy may list as operators
}

// signal wakes one waiter. Signals sent before it wakes count as one.
type signal chan struct{}

func (s signal) send() { offer(s, struct{}{}) }

func offer[T any](c chan T, v T) {
	select {
	case c <- v:
	default:
	}
}

// Open loads the cache and joins in the background. Only a bad Config is an error:
// with no secret, network or disk, the Node works with what it has, says so in Health, and keeps trying.
func Open(cfg Config) (*Node, error) {
	n := &Node{
		cfg: cfg, clock: clock{skew: cfg.seams.skew},
		wakeReach: make(signal, 1), wakeAnnounce: make(signal, 1), wakeTend: make(signal, 1), wakeWatch: make(signal, 1),
		changed: make(signal, 1), rolloutChanged: make(signal, 1), hints: make(chan Hint, 32),
		urgent: make(chan netip.AddrPort, 2), doubtful: make(chan netip.AddrPort),
		ledger: ledger.New("", policy.Default(), nil), warmed: make(chan struct{}),
		pulling: map[record.Sum]uint64{}, problems: map[string]string{},
	}
	if err := n.configure(); err != nil {
		return nil, err
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.closeOnce = sync.OnceValue(n.close)
	n.load()
	n.serveFacts()
	n.servePolicy()
	n.connect()
	for _, loop := range []func(){n.reachLoop, n.syncLoop, n.announceLoop, n.tendLoop, n.watchLoop} {
		n.loops.Go(loop)
	}
	return n, nil
}

func (n *Node) configure() (err error) {
	cfg := &n.cfg
	switch {
	case !record.ValidName(cfg.Name):
		return fmt.Errorf("%q cannot be a host's name in the mesh", cfg.Name)
	case cfg.Dir == "" || cfg.SecretFile == "":
		return errors.New("the mesh needs a state folder and mesh.secret_file")
	}
	if cfg.seams.listen == nil {
		cfg.seams.listen = link.Listen
	}
	if cfg.seams.open == nil {
		cfg.seams.open = record.Open
	}
	cfg.Interval = cmp.Or(max(cfg.Interval, 0), 30*time.Minute)
	n.bind, err = link.ParseEndpoint(cfg.Bind, link.DefaultPort)
	if err != nil {
		return fmt.Errorf("mesh.bind: %w", err)
	}
	n.advertise, err = link.ParseEndpoint(cfg.Advertise, 0)
	if err != nil {
		return fmt.Errorf("mesh.advertise: %w", err)
	}
	for _, text := range cfg.Join {
		seed, err := link.ParseEndpoint(text, cmp.Or(n.bind.Port, link.DefaultPort))
		if err != nil {
			return fmt.Errorf("mesh.join: %w", err)
		}
		n.seeds = append(n.seeds, seed)
	}
	return nil
}

// Close hands on what was published, leaves the mesh and saves the cache. Only saving can fail.
func (n *Node) Close() error { return n.closeOnce() }

func (n *Node) close() error {
	const handOver, farewell = 3 * time.Second, time.Second
	// The loops stop first, so that the last records signed are the ones handed on.
	n.cancel()
	n.loops.Wait()
	n.tend()
	n.mu.Lock()
	l, unsent := n.link, n.own.unsent
	n.mu.Unlock()
	if l != nil {
		if unsent {
			ctx, cancel := context.WithTimeout(context.Background(), handOver)
			_ = n.syncWithAny(ctx, l) // the next Open sends it otherwise
			cancel()
		}
		l.Close(farewell)
	}
	n.errands.Wait()
	return n.save()
}

// Policy is the repo's pullet.yaml. A nil Policy is the default one.
type Policy struct{ parsed *policy.Policy }

// ParsePolicy reads pullet.yaml; path names it in errors.
func ParsePolicy(path string, data []byte) (*Policy, error) {
	parsed, err := policy.Parse(path, data)
	if err != nil {
		return nil, err
	}
	return &Policy{parsed}, nil
}

func (p *Policy) orDefault() *policy.Policy {
	if p == nil || p.parsed == nil {
		return policy.Default()
	}
	return p.parsed
}

// SetPolicy puts p in force. The Node remembers it across restarts, so after a bad pullet.yaml just do not call it.
func (n *Node) SetPolicy(p *Policy) {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := p.orDefault()
	if !next.Same(n.ledger.Policy()) {
		n.ledger.SetPolicy(next)
		n.disk.stateChanged = true
		n.retryUnproven()
		n.ledgerChanged()
	}
}

// ledgerChanged follows every change to the ledger. The caller holds mu.
func (n *Node) ledgerChanged() {
	rebuilding := n.disk.wasWarm && !n.ledger.Warm()
	if rebuilding && n.ledger.Complete() {
		n.turnWarm()
	}
	next := digest{root: n.ledger.Root().Sum, warm: n.ledger.Warm(), since: time.Now()}
	last := n.digest.Load()
	if last == nil || last.root != next.root || last.warm != next.warm {
		n.digest.Store(&next)
	}
	n.wakeTend.send()
	n.wakeWatch.send()
}

// turnWarm is called under mu, and followed by ledgerChanged.
func (n *Node) turnWarm() {
	if n.ledger.Warm() {
		return
	}
	n.ledger.SetWarm()
	close(n.warmed)
	if !n.disk.wasWarm {
		n.disk.wasWarm = true
		n.disk.stateChanged = true
	}
	delete(n.problems, cacheProblem)
}

// isSelf reports whether this Node speaks for a name and key.
func (n *Node) isSelf(name, key string) bool {
	return n.cfg.Mode.isHost() && name == n.cfg.Name && key == n.fingerprint
}

// currentLink returns the link, or nil while this host is off the network. The caller does not hold mu.
func (n *Node) currentLink() *link.Link {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.link
}

// meshID is for a caller that does not hold mu.
func (n *Node) meshID() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.mesh
}

// isWarm takes no lock.
func (n *Node) isWarm() bool { return n.digest.Load().warm }

// sleep waits for d or for wake, which may be nil. It returns false once the Node is closing.
func (n *Node) sleep(d time.Duration, wake signal) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-n.ctx.Done():
	}
	return n.ctx.Err() == nil
}

func jitter(d time.Duration) time.Duration { return d*3/4 + rand.N(d/2+1) }
