package mesh

import (
	"context"
	"errors"

	"example.com/pullet/internal/catalog"
	"example.com/pullet/internal/pcore"
)

type seams struct{}

// Policy is the repo's pullet.yaml. A nil Policy is the default one.
type Policy struct{}

// ParsePolicy reads pullet.yaml; path names it in errors.
func ParsePolicy(path string, data []byte) (*Policy, error) { return &Policy{}, nil }

// Node is this host's part of the mesh. Its methods are safe for concurrent use.
type Node struct{ cfg Config }

// Init founds a mesh: it writes the secret file and makes this host warm.
func Init(cfg Config) error { return errors.ErrUnsupported }

// Open loads the cache and joins in the background. Only a bad Config is an error:
// with no secret, network or disk, the Node works with what it has, says so in Health, and keeps trying.
func Open(cfg Config) (*Node, error) { return &Node{cfg}, nil }

// Close hands on what was published, leaves the mesh and saves the cache.
func (n *Node) Close() error { return nil }

// SetPolicy puts p in force. The Node remembers it across restarts, so after a bad pullet.yaml just do not call it.
func (n *Node) SetPolicy(p *Policy) {}

// Sync compares the cache with a peer's, within a few seconds. After an error the cache is still usable.
func (n *Node) Sync(ctx context.Context) error { return nil }

// View fixes what one compile sees. ctx bounds ViewOptions.Wait.
func (n *Node) View(ctx context.Context, opts ViewOptions) *View { return &View{} }

// Changed signals that a committed view's query has another result now, or that a host refused as cold is warm.
func (n *Node) Changed() <-chan struct{} { return nil }

// Publish replaces this host's exports and inventory, if they changed.
func (n *Node) Publish(p Publication) error { return nil }

// SetStatus publishes s if it changed. Call it at least once every Config.Interval, paused or not.
func (n *Node) SetStatus(s Status) {}

// Fleet lists every known host by name.
func (n *Node) Fleet() []Host { return nil }

// HintCommit tells the peers of a commit, unless they told this host.
func (n *Node) HintCommit(branch, commit string) {}

// Hints delivers the commits that peers saw, on any branch.
func (n *Node) Hints() <-chan Hint { return nil }

// Rollout says whether this host may take a commit. A host with no good commit yet should not ask.
func (n *Node) Rollout(branch, commit string) Decision { return Decision{Go: true} }

// RolloutChanged signals that the commit which Rollout last held may go, or is held for another reason.
func (n *Node) RolloutChanged() <-chan struct{} { return nil }

// Health reports on the mesh.
func (n *Node) Health() Health { return Health{Warm: true} }

// View is the mesh as one compile sees it. It belongs to one goroutine.
type View struct{}

// Collect returns the other hosts' exports that match q, by host and then in order of declaration.
func (v *View) Collect(q catalog.Query) ([]catalog.Export, error) { return nil, nil }

// Query answers puppetdb_query: query is PQL as a String, or its AST as an Array.
func (v *View) Query(query pcore.Value) (pcore.Value, error) { return nil, errors.ErrUnsupported }

// Commit records the view's answers as last collected, and has Changed watch its queries.
func (v *View) Commit() error { return nil }

// Watch has Changed watch the view's queries too, after a compile that failed.
func (v *View) Watch() {}

// Snapshot is a fleet's exports and inventory, with no network behind it.
type Snapshot struct{}

// Offline makes a Snapshot from compiles. It is safe for concurrent use.
func Offline(policy *Policy, hosts []Publication) (*Snapshot, error) { return &Snapshot{}, nil }

// View returns what the named host sees.
func (s *Snapshot) View(host string, opts ViewOptions) *View { return &View{} }
