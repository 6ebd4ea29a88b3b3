package mesh

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/cache"
	"example.com/pullet/mesh/internal/record"
)

// save writes what changed. Pins go before the cache, so that after a crash a
// host may know of records that it lacks, but never the reverse.
func (n *Node) save() error {
	n.saving.Lock()
	defer n.saving.Unlock()
	n.mu.Lock()
	steps := n.unsaved()
	n.mu.Unlock()
	if len(steps) == 0 {
		return nil
	}
	var err error
	if !n.cfg.seams.diskless {
		err = os.MkdirAll(n.cfg.Dir, 0o700)
	}
	for _, step := range steps {
		if err == nil && !n.cfg.seams.diskless {
			err = step.write()
		}
		n.mu.Lock()
		step.done(err == nil)
		n.mu.Unlock()
	}
	if err != nil {
		err = fmt.Errorf("cannot save the mesh's state: %w", err)
	}
	n.report(diskProblem, err)
	return err
}

// writeState does without indenting, which in a large fleet would triple the memory that a save takes.
func writeState(path string, state any) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

// step is one file to write, without the lock, and what to note afterwards, with it.
type step struct {
	write func() error
	done  func(ok bool)
}

func (n *Node) unsaved() (steps []step) {
	d := &n.disk
	if !n.writes() {
		return nil
	}
	add := func(name string, state any, done func(ok bool)) {
		steps = append(steps, step{func() error { return writeState(n.path(name), state) }, done})
	}
	if !d.keySaved {
		add(keyFile, keyState{stateVersion, n.key.Seed()}, func(ok bool) { d.keySaved = ok })
	}
	if n.mesh == "" {
		return steps
	}
	if d.unsavedRequests != nil {
		seen := d.unsavedRequests
		d.unsavedRequests = nil
		add(requestsFile, requestsState{stateVersion, seen}, func(ok bool) {
			if !ok && d.unsavedRequests == nil {
				d.unsavedRequests = seen
			}
		})
	}
	pinsChanged := n.ledger.UnsavedPins()
	if pinsChanged || d.stateChanged {
		d.stateChanged = false
		d.peers = n.samplePeers()
		trust := trustState{
			Version: stateVersion, Founder: n.secret.Founder, Ring: n.ring, WasWarm: d.wasWarm, Peers: d.peers, Pins: n.ledger.Pins(),
			Policy: blob(n.ledger.Policy().Source), Authority: authorityFiles(n.ledger.Policy()),
		}
		add(trustFile, trust, func(ok bool) {
			if ok {
				d.ring = trust.Ring
			} else {
				d.stateChanged = true
			}
		})
	}
	if d.ownChanged {
		d.ownChanged = false
		own := ownState{Version: stateVersion, Mesh: n.mesh, Backoff: n.own.backoff}
		for _, kind := range []record.Kind{record.KindHost, record.KindStatus, record.KindCertificate} {
			if e := n.ownEntry(kind); e != nil {
				own.Records = append(own.Records, blob(e.Raw))
			}
		}
		add(ownFile, own, func(ok bool) { d.ownChanged = d.ownChanged || !ok })
	}
	steps = append(steps, n.unsavedCache()...)
	if d.collectedChanged {
		d.collectedChanged = false
		add(collectedFile, collectedState{stateVersion, n.collected}, func(ok bool) { d.collectedChanged = d.collectedChanged || !ok })
	}
	return steps
}

func (n *Node) unsavedCache() []step {
	const worthSaving = 10 * time.Minute // a sync that found nothing is not worth a write each time
	old := n.disk.cache
	declared := n.disk.declared
	changes := n.ledger.Unsaved()
	header := cache.Header{Mesh: n.mesh, Root: n.ledger.Root().Sum, Warm: n.ledger.Warm(), Synced: n.contact.synced}
	if old == nil {
		clear(changes)
		for e := range n.ledger.All() {
			changes[e.Slot] = *e
		}
	} else {
		sameHeader := old.Warm == header.Warm && header.Synced.Sub(old.Synced) < worthSaving
		if len(changes) == 0 && sameHeader && !declared {
			return nil
		}
	}
	var rewrite bool
	write := func() (err error) {
		if old == nil {
			err = cache.Replace(n.path(cacheFile), header, changes)
		} else {
			// Whatever went wrong, memory has it all; writing the whole file will tell if the disk is at fault.
			rewrite = cache.Update(n.path(cacheFile), old.Root, header, changes) != nil
		}
		if err == nil && !rewrite && declared {
			_ = os.Remove(n.path(warmFile))
		}
		return err
	}
	return []step{{write, func(ok bool) {
		n.disk.cache = nil
		if ok && !rewrite && header.Mesh == n.mesh {
			n.disk.cache = &header
			n.disk.declared = n.disk.declared && !declared
		}
		if rewrite {
			n.wakeTend.send()
		}
	}}}
}

// samplePeers returns a few addresses by which to find the mesh again without a cache.
func (n *Node) samplePeers() (peers []string) {
	const keep = 32
	for r := range n.ledger.AllServed(record.KindStatus) {
		if !r.Status.Timer && r.Status.Address != "" && len(peers) < keep {
			peers = append(peers, r.Status.Address)
		}
	}
	if !n.ledger.Warm() {
		peers = append(peers, n.disk.peers[:min(len(n.disk.peers), keep)]...)
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}
