package mesh

import (
	"context"
	"errors"
	"maps"
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/link"
	"example.com/pullet/mesh/internal/record"
)

const (
	syncInterval = 30 * time.Second
	firstAnswer  = 2 * time.Second // a dead peer must not hold up a run
	laterAnswer  = 15 * time.Second
	itemsPerCall = 1024
)

var errAlone = errors.New("no peer is in reach")

// Sync compares the cache with a peer's, within a few seconds. After an error the cache is still usable.
func (n *Node) Sync(ctx context.Context) error {
	n.mu.Lock()
	l := n.link
	last := n.contact
	problem := n.problems[linkProblem]
	n.mu.Unlock()
	wasWarm := n.isWarm()
	if !wasWarm || l == nil {
		n.heedDeclaration()
		if n.cfg.Mode == Daemon {
			n.wakeReach.send()
		}
	}
	if l == nil {
		return errors.New(problem)
	}
	if alone(l) {
		justFailed := last.failure != nil && time.Since(last.failed) < 2*retryLongest
		if wasWarm && n.cfg.Mode == Daemon && justFailed {
			return last.failure // reachLoop is trying; the run need not wait for it
		}
		missing := n.missing(ctx, l)
		if len(missing) == 0 && n.isWarm() {
			return nil // a mesh of one
		}
		err := n.joinAny(ctx, l, missing)
		if err != nil && alone(l) {
			return err
		}
	}
	err := n.syncWithAny(ctx, l)
	if err == nil {
		n.catchUp(ctx, l)
	}
	if n.cfg.Mode == Timer {
		n.expire()
	}
	if n.cfg.Mode == Observer {
		n.borrowPolicy(ctx)
	}
	return err
}

// catchUp follows a host's first sync. The peer that answered may have been away just as
// long, as after a power cut, and lack an order to pause; so a few more are asked.
func (n *Node) catchUp(ctx context.Context, l *link.Link) {
	const witnesses = 3
	n.mu.Lock()
	due := !n.contact.caughtUp && n.cfg.Mode.isHost()
	n.contact.caughtUp = true
	n.mu.Unlock()
	if !due {
		return
	}
	missing := n.missing(ctx, l)
	if len(missing) >= l.Count() { // these few may be a mesh of their own
		_ = n.joinAny(ctx, l, missing)
	}
	var syncing sync.WaitGroup
	for _, peer := range l.Pick(witnesses, false) {
		syncing.Go(func() { _, _ = n.exchange(ctx, l, peer.Address) })
	}
	syncing.Wait()
}

// syncWithAny tries a few peers until one answers, and, on a cold host, until one is warm.
func (n *Node) syncWithAny(ctx context.Context, l *link.Link) error {
	err := errAlone
	for _, peer := range l.Pick(3, false) {
		_, failure := n.exchange(ctx, l, peer.Address)
		if err != nil {
			err = failure
		}
		done := failure == nil && n.isWarm()
		if done || ctx.Err() != nil {
			break
		}
	}
	return err
}

// syncLoop mends whatever the hints missed: on a timer, and sooner when a peer seems to differ.
func (n *Node) syncLoop() {
	timer := time.NewTimer(jitter(syncInterval))
	defer timer.Stop()
	var patience time.Duration
	var heeded time.Time
	for {
		var peer netip.AddrPort
		select {
		case <-n.ctx.Done():
			return
		case <-timer.C:
			timer.Reset(jitter(syncInterval))
		case peer = <-n.urgent:
		case peer = <-n.doubtful:
			// A difference that a sync does not mend, such as a record that one side refuses, must not cause one each second.
			if time.Since(heeded) < patience {
				continue
			}
			heeded = time.Now()
			patience = min(2*patience+time.Second, syncInterval)
		}
		l := n.currentLink()
		if l == nil {
			continue
		}
		if !peer.IsValid() {
			_ = n.syncWithAny(n.ctx, l) // the next round tries again
			continue
		}
		stored, _ := n.exchange(n.ctx, l, peer)
		if stored > 0 {
			patience = 0
		}
	}
}

// exchange leaves this host and a peer each with the newer of every record, and returns how many it stored.
func (n *Node) exchange(ctx context.Context, l *link.Link, peer netip.AddrPort) (stored int, err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			n.cfg.Log.Printf(diag.Debug, "mesh: cannot sync with %s: %v", peer, err)
		}
	}()
	n.mu.Lock()
	startingLedger := n.ledger // a new secret file may replace it meanwhile
	signedBefore := n.own.signatures
	n.mu.Unlock()
	want, give, peerWarm, err := n.compare(ctx, l, peer)
	if err == nil {
		stored, err = n.fetch(ctx, l, peer, want, laterAnswer)
	}
	if err != nil {
		return stored, err
	}
	// This host now holds all that the peer held, whether or not the push succeeds.
	n.mu.Lock()
	if peerWarm && n.ledger == startingLedger {
		n.contact.synced = n.clock.local()
		n.contact.lastSync = time.Now()
		n.turnWarm()
		n.ledgerChanged()
	}
	n.mu.Unlock()
	if err := n.push(ctx, l, peer, give); err != nil {
		return stored, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.own.signatures == signedBefore {
		n.own.unsent = false
	}
	return stored, nil
}

// vouches reports whether a sync with this Node makes a peer warm. The caller holds mu.
func (n *Node) vouches() bool { return n.ledger.Warm() && n.cfg.Mode.isHost() }

// compare walks down both hash trees to the records in which they differ.
func (n *Node) compare(ctx context.Context, l *link.Link, peer netip.AddrPort) (want, give []frame.Item, peerWarm bool, err error) {
	const leaves = 1 << (4 * frame.MaxDepth)
	n.mu.Lock()
	ranges := []frame.Range{n.ledger.Root()}
	warm := n.vouches()
	n.mu.Unlock()
	limit := firstAnswer
	peerWarm = true
	for depth := 0; depth <= frame.MaxDepth && len(ranges) > 0; depth++ {
		var next []frame.Range
		for some := range slices.Chunk(ranges[:min(len(ranges), leaves)], frame.MaxRanges) {
			reply, err := l.Call(ctx, peer, &frame.Frame{Kind: frame.Compare, Ranges: some, Warm: warm}, limit)
			if err != nil {
				return nil, nil, false, err
			}
			n.mu.Lock()
			if depth == 0 {
				n.clock.note(peer, reply.Now)
			}
			deeper, more, less := n.ledger.Difference(reply)
			n.mu.Unlock()
			next = append(next, deeper...)
			want = append(want, more...)
			give = append(give, less...)
			peerWarm = peerWarm && reply.Warm
			limit = laterAnswer
		}
		ranges = next
	}
	return want, give, peerWarm, nil
}

func (n *Node) fetch(ctx context.Context, l *link.Link, peer netip.AddrPort, items []frame.Item, limit time.Duration) (stored int, err error) {
	for {
		// Another peer may have supplied some meanwhile.
		var batch []frame.Item
		var places []int
		n.mu.Lock()
		for i := 0; i < len(items) && len(batch) < itemsPerCall; i++ {
			if n.ledger.Lacks(items[i]) {
				batch = append(batch, items[i])
				places = append(places, i)
			}
		}
		n.mu.Unlock()
		if len(batch) == 0 {
			return stored, nil
		}
		reply, err := l.Call(ctx, peer, &frame.Frame{Kind: frame.Want, Items: batch}, limit)
		if err != nil {
			return stored, err
		}
		if reply.Served == 0 || reply.Served > uint64(len(batch)) {
			return stored, errors.New("it did not send the records asked for")
		}
		stored += n.receive(reply.Offers, true)
		items = items[places[reply.Served-1]+1:]
	}
}

func (n *Node) push(ctx context.Context, l *link.Link, peer netip.AddrPort, items []frame.Item) error {
	for len(items) > 0 {
		n.mu.Lock()
		offers, served := n.ledger.Offers(items)
		n.mu.Unlock()
		if _, err := l.Call(ctx, peer, &frame.Frame{Kind: frame.Push, Offers: offers}, laterAnswer); err != nil {
			return err
		}
		items = items[served:]
	}
	return nil
}

// receive checks and stores a peer's records, and returns how many were new.
// One that this host asked for may be overtaken on its way, which is no replay.
func (n *Node) receive(offers []frame.Offer, asked bool) (stored int) {
	// Signatures are the costly part, so they are checked outside the lock.
	mesh := n.meshID()
	records := make([]*record.Record, len(offers))
	for i, o := range offers {
		r, err := n.cfg.seams.open(mesh, o.Raw)
		if err != nil {
			n.drops.count(err)
			continue
		}
		records[i] = r
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if mesh != n.mesh {
		return 0
	}
	now := n.clock.bounds()
	for i, r := range records {
		if r == nil {
			continue
		}
		before := n.ledger.Served(r.Kind, r.Name)
		err := n.ledger.Add(r, offers[i], now)
		overtaken := asked && errors.Is(err, ledger.ErrReplayed)
		switch {
		case err == nil:
			stored++
			n.noteStored(r, before)
		case errors.Is(err, ledger.ErrUnauthorized):
			n.drops.count(err)
			n.keepUnproven(r)
		case !overtaken && !errors.Is(err, ledger.ErrKnown):
			n.drops.count(err)
		}
	}
	if stored > 0 {
		n.ledgerChanged()
	}
	return stored
}

// noteStored acts on a peer's record that replaced before, which may be nil. The caller holds mu.
func (n *Node) noteStored(r, before *record.Record) {
	if n.ledger.Warm() {
		n.announce(r)
	}
	n.noteArrived(r.Kind)
	switch {
	case n.isSelf(r.Name, r.Key) && !r.Kind.IsNote():
		n.noteEcho()
	case r.Status != nil && before != nil && before.Key == r.Key:
		n.noteWanted(before.Status, r.Status)
	}
}

// announce queues a hint of a new record. The caller holds mu.
func (n *Node) announce(r *record.Record) {
	if n.news == nil {
		n.news = map[record.Sum]frame.Item{}
	}
	n.news[r.Slot] = frame.Item{Slot: r.Slot, Version: r.Version()}
	n.wakeAnnounce.send()
}

// fanout picks whom to tell. With ln n + c listeners, a rumour misses any host at all once in e^c times.
func fanout(l *link.Link) []link.Peer {
	return l.Pick(7+int(math.Log(float64(l.Count()+1))), true)
}

func (n *Node) announceLoop() {
	const gather, perPacket, mostPackets = 20 * time.Millisecond, 28, 4
	for n.sleep(math.MaxInt64, n.wakeAnnounce) && n.sleep(gather, nil) {
		n.mu.Lock()
		l := n.link
		news := n.news
		n.news = nil
		n.mu.Unlock()
		if l == nil {
			continue
		}
		peers := fanout(l)
		if len(news) > perPacket*mostPackets {
			l.Tell(peers, &frame.Frame{Kind: frame.Have})
			continue
		}
		for items := range slices.Chunk(slices.Collect(maps.Values(news)), perPacket) {
			l.Tell(peers, &frame.Frame{Kind: frame.Have, Items: items})
		}
	}
}

// pull fetches the hinted records that this host lacks and is not already fetching.
func (n *Node) pull(f *frame.Frame) {
	const mostInFlight = 512
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.link
	if len(f.Items) == 0 || len(n.pulling)+len(f.Items) > mostInFlight {
		offer(n.urgent, f.From)
		return
	}
	items := slices.DeleteFunc(f.Items, func(item frame.Item) bool {
		onItsWay := n.pulling[item.Slot] >= item.Seq
		return onItsWay || !n.ledger.Lacks(item)
	})
	if len(items) == 0 || l == nil {
		return
	}
	for _, item := range items {
		n.pulling[item.Slot] = item.Seq
	}
	n.errands.Go(func() {
		defer l.Recover()
		_, _ = n.fetch(n.ctx, l, f.From, items, firstAnswer) // a sync mends a failure
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, item := range items {
			delete(n.pulling, item.Slot)
		}
	})
}
