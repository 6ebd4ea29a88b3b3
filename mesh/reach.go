package mesh

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	mathrand "math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/link"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
)

const (
	joinLimit    = 2 * time.Second
	joinStagger  = 150 * time.Millisecond
	retryFirst   = 200 * time.Millisecond
	retryLongest = 5 * time.Second
	healInterval = 10 * time.Second
)

// contact is how this host has fared in reaching its peers.
type contact struct {
	synced   time.Time // by the wall clock, and kept across restarts
	lastSync time.Time // by the monotonic clock
	failed   time.Time // the last attempt to join while alone
	failure  error
	steady   time.Time // since when expiry has been safe
	caughtUp bool
	borrowed time.Time // when an observer last asked for the policy
	expired  time.Time // when it last ran
}

// reachLoop finds the mesh, and finds it again: memberlist never heals a split by itself.
func (n *Node) reachLoop() {
	wait, retry := time.Duration(0), retryFirst
	if n.cfg.Mode != Daemon {
		wait = joinLimit // Sync makes the first attempt
	}
	for n.sleep(wait, n.wakeReach) {
		l := n.connect()
		switch {
		case l == nil:
			wait = time.Second
		case alone(l) || !n.isWarm():
			_ = n.joinAny(n.ctx, l, n.missing(n.ctx, l))
			_ = n.syncWithAny(n.ctx, l)
			wait = jitter(retry)
			retry = min(2*retry, retryLongest)
		default:
			// The fewer are missing, the more hosts share the work of calling them.
			missing := n.missing(n.ctx, l)
			shuffle(missing)
			_ = n.joinAny(n.ctx, l, missing[:min(len(missing), 2)])
			share := min(max(l.Count()/(20*max(len(missing), 1)), 1), 30)
			wait = jitter(healInterval * time.Duration(share))
			retry = retryFirst
		}
	}
}

func alone(l *link.Link) bool { return len(l.Pick(1, false)) == 0 }

func shuffle[T any](s []T) { mathrand.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] }) }

// connect returns the link, making it first if it can. It also looks for what may
// have changed under the host: its secret and, if it is alone, its address.
func (n *Node) connect() *link.Link {
	defer n.heedDeclaration() // last, because it needs the mesh's id from the secret
	if l := n.currentLink(); l != nil && !alone(l) && !n.secretReplaced() {
		return l
	}
	n.report(linkProblem, n.reconnect())
	return n.currentLink()
}

// secretReplaced reports whether the file holds another mesh's secret, or a newer one than the host has.
// Hosts that a rotation left behind may still hear each other, so being in company proves nothing.
func (n *Node) secretReplaced() bool {
	file, err := secret.Read(n.cfg.SecretFile)
	if err != nil {
		return false // the host goes on with the secret that it has
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	newer := n.ring.Find(file.Key.ID()) < 0 && file.Key.Generation >= n.ring[0].Generation
	return newer || !file.Founder.Equal(n.secret.Founder)
}

func (n *Node) reconnect() error {
	file, err := secret.Read(n.cfg.SecretFile)
	if errors.Is(err, fs.ErrNotExist) && n.secret.Founder != nil {
		return fmt.Errorf("this host has been in a mesh, and there is no mesh secret in %s: copy it from another host or, to leave the mesh, remove %s", n.cfg.SecretFile, n.cfg.Dir)
	} else if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no mesh secret in %s: copy it from another host, or run 'pullet mesh init' if this is the first", n.cfg.SecretFile)
	} else if err != nil {
		return err
	}
	l := n.adopt(file)
	bind, public, err := n.addresses()
	if err != nil {
		return err
	}
	if l != nil {
		stays := n.cfg.Mode == Daemon || n.cfg.Mode == Observer
		moved := l.Address().Addr() != public.Addr()
		if !stays || !moved {
			return nil
		}
		n.disconnect()
	}
	return n.listen(bind, public)
}

func (n *Node) disconnect() {
	n.mu.Lock()
	l := n.link
	n.link = nil
	n.mu.Unlock()
	if l != nil {
		l.Close(0)
	}
}

// adopt takes up what the secret file says, and returns the link if that leaves one.
func (n *Node) adopt(file secret.File) *link.Link {
	if !file.Founder.Equal(n.secret.Founder) { // only this goroutine writes n.secret
		n.disconnect()
		n.mu.Lock()
		n.enter(file, &trustState{})
		n.disk.stateChanged = true
		n.ledgerChanged()
		n.mu.Unlock()
	}
	n.mu.Lock()
	n.setRing(n.ring.Adopt(file.Key))
	l := n.link
	n.mu.Unlock()
	if l == nil {
		_ = n.save() // the key, so that it can sign at once; a failure is among the problems
	}
	return l
}

// heedDeclaration makes the host warm if Init or DeclareWarm said so.
func (n *Node) heedDeclaration() {
	var declared warmState
	if err := atomicfile.ReadJSON(n.path(warmFile), stateVersion, &declared); err != nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if declared.Mesh == n.mesh {
		n.disk.declared = true
		n.turnWarm()
		n.ledgerChanged()
	}
}

// addresses returns where to listen, and what to tell the peers. A public port of 0 means the bound one.
func (n *Node) addresses() (bind, public netip.AddrPort, err error) {
	found, err := n.bind.Resolve(n.ctx)
	if err != nil {
		return bind, public, fmt.Errorf("mesh.bind: %w", err)
	}
	bind = found[0]
	ip := bind.Addr()
	if n.advertise.Host != "" {
		found, err = n.advertise.Resolve(n.ctx)
		if err != nil {
			return bind, public, fmt.Errorf("mesh.advertise: %w", err)
		}
		ip = found[0].Addr()
	}
	if ip.IsUnspecified() {
		seeds, _ := n.resolveSeeds(n.ctx)
		ip = link.Outward(seeds)
	}
	return bind, netip.AddrPortFrom(ip, n.advertise.Port), nil
}

func (n *Node) listen(bind, public netip.AddrPort) error {
	transport, port, err := n.cfg.seams.listen(bind)
	if err != nil && n.cfg.Mode != Daemon {
		// A brief stay can do on any port that the firewall lets through.
		public = netip.AddrPortFrom(public.Addr(), 0)
		transport, port, err = n.cfg.seams.listen(netip.AddrPortFrom(bind.Addr(), 0))
	}
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w", bind, err)
	}
	self := link.Peer{Name: n.cfg.Name, Key: n.fingerprint, Address: netip.AddrPortFrom(public.Addr(), cmp.Or(public.Port(), port))}
	if !n.cfg.Mode.isHost() {
		self.Name, self.Key = "", rand.Text()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.link, err = link.Start(self, transport, n.ring, handler{n}, n.cfg.Log)
	if err != nil {
		return fmt.Errorf("cannot start the mesh: %w", err)
	}
	n.refresh()
	return nil
}

func (n *Node) resolveSeeds(ctx context.Context) ([]netip.AddrPort, error) {
	found := make([][]netip.AddrPort, len(n.seeds))
	failures := make([]error, len(n.seeds))
	var lookups sync.WaitGroup
	for i, seed := range n.seeds {
		lookups.Go(func() { found[i], failures[i] = seed.Resolve(ctx) })
	}
	lookups.Wait()
	return slices.Concat(found...), errors.Join(failures...)
}

// missing returns the addresses of the seeds, then of the known daemons, that are not in reach.
func (n *Node) missing(ctx context.Context, l *link.Link) []netip.AddrPort {
	seeds, err := n.resolveSeeds(ctx)
	n.report(seedProblem, err)
	n.mu.Lock()
	texts := slices.Clone(n.disk.peers)
	if n.ledger.Warm() {
		texts = nil // the records know better
	}
	for r := range n.ledger.AllServed(record.KindStatus) {
		if !r.Status.Timer && !l.Has(r.Name, r.Key) {
			texts = append(texts, r.Status.Address)
		}
	}
	n.mu.Unlock()
	var known []netip.AddrPort
	for _, text := range texts {
		if address, err := netip.ParseAddrPort(text); err == nil {
			known = append(known, address)
		}
	}
	seen := map[netip.AddrPort]bool{l.Address(): true}
	for _, peer := range l.Pick(math.MaxInt, true) {
		seen[peer.Address] = true
	}
	shuffle(seeds)
	shuffle(known)
	const firstSeeds = 6 // a long list of dead seeds must not keep the known hosts from their turn
	split := min(len(seeds), firstSeeds)
	return slices.DeleteFunc(slices.Concat(seeds[:split], known, seeds[split:]), func(address netip.AddrPort) bool {
		again := seen[address]
		seen[address] = true
		return again
	})
}

// joinAny calls the addresses in turn, without waiting long for any, until one answers.
func (n *Node) joinAny(ctx context.Context, l *link.Link, addresses []netip.AddrPort) error {
	const most = 32
	addresses = addresses[:min(len(addresses), most)]
	if len(addresses) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, joinLimit)
	defer cancel()
	results := make(chan error, len(addresses))
	var causes []string
	for started := 0; len(causes) < len(addresses) && ctx.Err() == nil; {
		if started < len(addresses) {
			address := addresses[started]
			started++
			go func() { // it ends when the link closes, if not before
				err := l.Join(address)
				if err == nil && alone(l) {
					err = fmt.Errorf("%s: it is this host", address)
				} else if err == nil && n.cfg.Mode == Daemon {
					offer(n.urgent, address)
				}
				results <- err
			}()
		}
		select {
		case err := <-results:
			if err == nil {
				return nil
			}
			causes = append(causes, err.Error())
		case <-time.After(joinStagger):
		case <-ctx.Done():
		}
	}
	if len(causes) == 0 {
		causes = []string{addresses[0].String() + ": no answer"}
	}
	slices.Sort(causes)
	err := fmt.Errorf("no peer is in reach (%s)", strings.Join(causes[:min(len(causes), 3)], "; "))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.contact.failed = time.Now()
	n.contact.failure = err
	return err
}
