package mesh

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/cache"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
)

// The files in Config.Dir. Only the cache is disposable.
const (
	stateVersion = 1

	keyFile       = "host-key.json"
	trustFile     = "trust.json"
	ownFile       = "own.json"
	collectedFile = "collected.json"
	warmFile      = "declared-warm.json"
	cacheFile     = "cache.db"
	operatorFile  = "operator.key"
)

type keyState struct {
	Version int    `json:"version"`
	Seed    []byte `json:"seed"`
}

type trustState struct {
	Version int                   `json:"version"`
	Founder []byte                `json:"founder"`
	Ring    secret.Ring           `json:"ring"`
	WasWarm bool                  `json:"was_warm"`
	Policy  blob                  `json:"policy"`
	Peers   []string              `json:"peers"`
	Pins    map[string]ledger.Pin `json:"pins"`
}

// ownState lets a host that lost its cache put its own records back without a compile.
type ownState struct {
	Version int     `json:"version"`
	Mesh    string  `json:"mesh"`
	Records []blob  `json:"records"`
	Backoff backoff `json:"backoff"`
}

type collectedState struct {
	Version int                `json:"version"`
	Answers map[string]*answer `json:"answers"`
}

type warmState struct {
	Version int    `json:"version"`
	Mesh    string `json:"mesh"`
}

// blob is bytes held as a string, so that it can share a record's memory.
type blob string

func (b blob) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(b)), nil
}

func (b *blob) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	*b = blob(data)
	return err
}

// disk is what a Node knows of its files.
type disk struct {
	frozen   bool // a file could not be read, so none may be overwritten
	keySaved bool // until it is, nothing is signed: peers would pin a key that a restart forgets
	wasWarm  bool
	declared bool        // warmFile is in force, and goes once the cache says the same
	ring     secret.Ring // as saved, which is all that the host may claim to hold
	peers    []string
	cache    *cache.Header // nil when the whole cache must be written

	stateChanged, ownChanged, collectedChanged bool
}

func (n *Node) path(name string) string { return filepath.Join(n.cfg.Dir, name) }

func (n *Node) writes() bool { return n.cfg.Mode != Visitor && !n.disk.frozen }

// read loads one state file, and reports whether it held anything.
func (n *Node) read(name string, into any) bool {
	err := atomicfile.ReadJSON(n.path(name), stateVersion, into)
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return true
	case errors.Is(err, fs.ErrNotExist):
	case unreadable || errors.Is(err, atomicfile.ErrNewer):
		n.disk.frozen = true
		n.setProblem(frozenProblem, fmt.Errorf("nothing is saved or published until this is mended and pullet restarts: %w", err))
	case n.writes():
		n.cfg.Log.Printf(diag.Warning, "mesh: %v; it is set aside", err)
		_ = os.Rename(n.path(name), n.path(name+".damaged"))
	}
	return false
}

// load reads every file, before any goroutine starts.
func (n *Node) load() {
	var key keyState
	if n.disk.keySaved = n.read(keyFile, &key) && len(key.Seed) == ed25519.SeedSize; n.disk.keySaved {
		n.key = ed25519.NewKeyFromSeed(key.Seed)
	} else {
		_, n.key, _ = ed25519.GenerateKey(nil) // it never fails
	}
	n.fingerprint = record.Fingerprint(n.key.Public().(ed25519.PublicKey))
	if collected := new(collectedState); n.read(collectedFile, collected) {
		n.collected = collected.Answers
	}
	trust := &trustState{}
	if n.read(trustFile, trust) && trust.Ring.Valid() && len(trust.Founder) == ed25519.PublicKeySize {
		if p, err := policy.Parse("pullet.yaml", []byte(trust.Policy)); err == nil {
			n.ledger.SetPolicy(p)
		}
		n.enter(secret.File{Founder: trust.Founder, Key: trust.Ring[0]}, trust)
	}
	n.ledgerChanged()
	if n.writes() {
		atomicfile.Sweep(n.cfg.Dir)
	}
}

// enter makes this host one of the mesh that file names, with what its disk holds of that mesh.
func (n *Node) enter(file secret.File, trust *trustState) {
	n.secret, n.mesh, n.ring = file, file.Mesh(), trust.Ring.Adopt(file.Key)
	n.disk.wasWarm, n.disk.ring, n.disk.peers, n.disk.cache = trust.WasWarm, trust.Ring, trust.Peers, nil
	if n.ledger.Warm() {
		n.warmed = make(chan struct{})
	}
	n.ledger = ledger.New(n.mesh, n.ledger.Policy(), trust.Pins)

	header, entries, err := cache.Load(n.path(cacheFile))
	if errors.Is(err, cache.ErrDamaged) && n.writes() {
		n.setProblem(cacheProblem, fmt.Errorf("%w; it is set aside, and will be rebuilt from the peers", err))
		_ = cache.SetAside(n.path(cacheFile))
	}
	if header.Mesh == n.mesh {
		for _, e := range entries {
			n.ledger.Restore(e)
		}
		if n.ledger.Unsaved(); n.ledger.Root().Sum == header.Root {
			n.disk.cache = &header
		}
		if n.contact.synced = header.Synced; header.Warm {
			n.turnWarm()
		}
	}
	if own := new(ownState); n.read(ownFile, own) && own.Mesh == n.mesh {
		n.own.backoff = own.Backoff
		for _, raw := range own.Records {
			if r, err := record.Open(n.mesh, string(raw)); err == nil {
				n.ledger.Restore(ledger.Entry{Record: r})
			}
		}
	}
}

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
	if n.ledger.UnsavedPins() || d.stateChanged {
		d.stateChanged, d.peers = false, n.samplePeers()
		trust := trustState{stateVersion, n.secret.Founder, n.ring, d.wasWarm, blob(n.ledger.Policy().Source), d.peers, n.ledger.Pins()}
		add(trustFile, trust, func(ok bool) {
			if d.stateChanged = d.stateChanged || !ok; ok {
				d.ring = trust.Ring
			}
		})
	}
	if d.ownChanged {
		d.ownChanged = false
		own := ownState{Version: stateVersion, Mesh: n.mesh, Backoff: n.own.backoff}
		for _, kind := range []record.Kind{record.KindHost, record.KindStatus} {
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
	old, changes, declared := n.disk.cache, n.ledger.Unsaved(), n.disk.declared
	header := cache.Header{Mesh: n.mesh, Root: n.ledger.Root().Sum, Warm: n.ledger.Warm(), Synced: n.contact.synced}
	if old == nil {
		clear(changes)
		for e := range n.ledger.All() {
			changes[e.Slot] = *e
		}
	} else if len(changes) == 0 && !declared && old.Warm == header.Warm && header.Synced.Sub(old.Synced) < worthSaving {
		return nil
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
		if n.disk.cache = nil; ok && !rewrite && header.Mesh == n.mesh {
			n.disk.cache, n.disk.declared = &header, n.disk.declared && !declared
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
