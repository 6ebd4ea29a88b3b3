package mesh

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/ask"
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
	requestsFile  = "requests.json"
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

	Authority *policy.AuthorityFiles `json:"authority,omitempty"`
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

// requestsState keeps an operator's request from being served again after a restart.
type requestsState struct {
	Version int      `json:"version"`
	Seen    ask.Seen `json:"seen"`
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
	unsavedRequests                            ask.Seen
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
	n.disk.keySaved = n.read(keyFile, &key) && len(key.Seed) == ed25519.SeedSize
	if n.disk.keySaved {
		n.key = ed25519.NewKeyFromSeed(key.Seed)
	} else {
		_, n.key, _ = ed25519.GenerateKey(nil) // it never fails
	}
	n.fingerprint = record.Fingerprint(n.key.Public().(ed25519.PublicKey))
	n.box, _ = secret.BoxOf(n.key) // any 32 bytes are an X25519 key

	var requests requestsState
	n.read(requestsFile, &requests)
	n.desk = ask.NewDesk(deskHost{n}, requests.Seen, n.cfg.Log)

	var collected collectedState
	if n.read(collectedFile, &collected) {
		n.collected = collected.Answers
	}
	trust := &trustState{}
	hasTrust := n.read(trustFile, trust)
	if hasTrust && trust.Ring.Valid() && len(trust.Founder) == ed25519.PublicKeySize {
		n.restorePolicy(trust)
		n.enter(secret.File{Founder: trust.Founder, Key: trust.Ring[0]}, trust)
	}
	n.ledgerChanged()
	if n.writes() {
		atomicfile.Sweep(n.cfg.Dir)
	}
}

// enter makes this host one of the mesh that file names, with what its disk holds of that mesh.
func (n *Node) enter(file secret.File, trust *trustState) {
	n.secret = file
	n.mesh = file.Mesh()
	n.ring = trust.Ring.Adopt(file.Key)
	n.disk.wasWarm = trust.WasWarm
	n.disk.ring = trust.Ring
	n.disk.peers = trust.Peers
	n.disk.cache = nil
	n.unproven = nil // they were signed for another mesh
	if n.ledger.Warm() {
		n.warmed = make(chan struct{})
	}
	n.ledger = ledger.New(n.mesh, n.ledger.Policy(), trust.Pins)
	n.ledger.Now = n.clock.now
	n.restoreCache()
	n.restoreOwn() // second, since these may be newer than the cache
}

func (n *Node) restoreCache() {
	header, entries, err := cache.Load(n.path(cacheFile))
	if errors.Is(err, cache.ErrDamaged) && n.writes() {
		n.setProblem(cacheProblem, fmt.Errorf("%w; it is set aside, and will be rebuilt from the peers", err))
		_ = cache.SetAside(n.path(cacheFile))
	}
	if header.Mesh != n.mesh {
		return
	}
	for _, e := range entries {
		n.ledger.Restore(e)
	}
	n.ledger.Unsaved() // what came from the file need not go back to it
	if n.ledger.Root().Sum == header.Root {
		n.disk.cache = &header
	}
	n.contact.synced = header.Synced
	if header.Warm {
		n.turnWarm()
	}
}

func (n *Node) restoreOwn() {
	var own ownState
	found := n.read(ownFile, &own)
	if !found || own.Mesh != n.mesh {
		return
	}
	n.own.backoff = own.Backoff
	for _, raw := range own.Records {
		if r, err := record.Open(n.mesh, string(raw)); err == nil {
			n.ledger.Restore(ledger.Entry{Record: r})
		}
	}
}
