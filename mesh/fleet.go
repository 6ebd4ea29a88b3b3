package mesh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

// printable makes a peer's text safe to show on a terminal.
func printable(s string) string {
	return strings.Map(func(c rune) rune {
		if c == '\n' || unicode.IsGraphic(c) {
			return c
		}
		return ' '
	}, s)
}

// Fleet lists every known host by name.
func (n *Node) Fleet() []Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	hosts := n.hosts()
	rollout := n.newRollout(hosts)
	rows := make([]Host, len(hosts))
	for i, h := range hosts {
		rows[i] = h.Host
		if h.wave < len(rollout.Waves) {
			rows[i].Wave = rollout.Waves[h.wave].Name
		}
		if h.Held && h.State != Silent {
			if d := rollout.decide(h.wave, h.Branch, h.WantedCommit); !d.Go {
				rows[i].Hold = &d
			}
		}
	}
	return rows
}

// known is a host as the rollout needs it.
type known struct {
	Host
	wave   int
	proven time.Time
}

// hosts returns the believed hosts by name, with this one even before it is believed. The caller holds mu.
func (n *Node) hosts() (hosts []known) {
	records := slices.Collect(n.ledger.AllServed(record.KindStatus))
	if own := n.ownEntry(record.KindStatus); own != nil && n.cfg.Mode != Visitor && !n.ledger.Warm() && n.ledger.KeyOf(n.cfg.Name) == "" {
		records = append(records, own.Record)
	}
	slices.SortFunc(records, func(a, b *record.Record) int { return cmp.Compare(a.Name, b.Name) })
	hosts = make([]known, 0, len(records))
	now, waves := n.clock.now(), n.ledger.Policy().Rollout
	for _, r := range records {
		s := r.Status
		run := s.Run
		for _, text := range texts(&run) {
			*text = printable(*text)
		}
		h := Host{Name: r.Name, Status: Status(run), Reported: r.Issued.UTC(), Timer: s.Timer, Flapping: s.Flapping}
		if h.Silence = n.silence(r, now); h.Silence != "" {
			h.LastState, h.State = h.State, Silent
		}
		hosts = append(hosts, known{h, waves.WaveOf(r.Name), s.Proven})
	}
	return hosts
}

// silence says why a host's last status cannot be taken for its present one, or returns "".
func (n *Node) silence(r *record.Record, now time.Time) string {
	switch s := r.Status; {
	case !s.Timer && !n.inReach(r):
		return "out of reach"
	case s.State == "":
		return "no run has finished yet"
	case s.Overdue:
		return "no run has finished lately"
	case s.Timer && now.Sub(s.Ran) > overdueAfter(s.Interval, true):
		return "its next run is overdue"
	}
	return ""
}

func (n *Node) inReach(r *record.Record) bool {
	return n.isSelf(r.Name, r.Key) || n.link != nil && n.link.Has(r.Name, r.Key)
}

// Member is one key that claims a name.
type Member struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	// Standing is trusted, waiting (for approval), replaced, retired, revoked or expired.
	Standing string    `json:"standing"`
	Address  string    `json:"address,omitempty"`
	InReach  bool      `json:"in_reach"`
	Timer    bool      `json:"timer,omitempty"`
	Reported time.Time `json:"reported"`
}

// Members lists every key that has a status here, believed or not, by name and then age.
func (n *Node) Members() []Member {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.members()
}

func (n *Node) members() []Member {
	members := []Member{}
	for e := range n.ledger.All() {
		if e.Status == nil {
			continue
		}
		standing, inReach := n.ledger.Standing(e.Name, e.Key), n.inReach(e.Record)
		if heir := n.ledger.Served(record.KindStatus, e.Name); standing == ledger.Waiting && !inReach && heir != nil && heir.Issued.After(e.Issued) {
			standing = ledger.Replaced
		}
		members = append(members, Member{e.Name, e.Key, string(standing), printable(e.Status.Address), inReach, e.Status.Timer, e.Issued.UTC()})
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Reported.Compare(b.Reported)) })
	return members
}

// Export is one shared resource, as the exports command lists it.
type Export struct {
	Type        string          `json:"type"`
	Title       string          `json:"title"`
	Host        string          `json:"host"`
	Environment string          `json:"environment"`
	Renewed     time.Time       `json:"renewed"` // it expires seven days later
	Tags        []string        `json:"tags"`
	Parameters  json.RawMessage `json:"parameters"`
	File        string          `json:"file,omitempty"`
	Line        int             `json:"line,omitempty"`
}

// Exports lists what every believed host shares, this one included, whatever the collect policy.
func (n *Node) Exports() []Export {
	n.mu.Lock()
	snapshot := n.ledger.Snapshot()
	n.mu.Unlock()
	exports := []Export{}
	for _, r := range snapshot.Hosts {
		for _, encoded := range r.Host.Exports {
			e, _ := record.DecodeExport(encoded.Raw) // checked on arrival
			exports = append(exports, Export{
				printable(e.Type), printable(e.Title), r.Name, printable(r.Host.Environment), r.Issued.UTC(),
				e.Tags, pcore.JSON(e.Params), printable(e.File), e.Line,
			})
		}
	}
	return exports
}

const factsLimit = 30 * time.Second

// FactsOf asks a host's daemon for all of its facts, and returns them as JSON under that host's signature.
func (n *Node) FactsOf(ctx context.Context, name string) ([]byte, error) {
	n.mu.Lock()
	l, mesh, status := n.link, n.mesh, n.ledger.Served(record.KindStatus, name)
	inReach := status != nil && n.inReach(status)
	n.mu.Unlock()
	var reply *frame.Frame
	switch {
	case status == nil:
		return nil, errors.New("no such host is known")
	case n.isSelf(name, status.Key):
		reply = n.serveFacts(ctx)
	case status.Status.Timer:
		return nil, errors.New("it has no daemon to ask")
	case !inReach:
		return nil, errors.New("it is out of reach")
	default:
		address, err := netip.ParseAddrPort(status.Status.Address)
		if err == nil {
			reply, err = l.Call(ctx, address, &frame.Frame{Kind: frame.Facts}, factsLimit)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(reply.Offers) != 1 {
		return nil, errors.New(cmp.Or(printable(reply.Error), "it sent no facts"))
	}
	r, err := record.Open(mesh, reply.Offers[0].Raw)
	if err != nil || r.Kind != record.KindFacts || r.Name != name || r.Key != status.Key || !json.Valid([]byte(r.Body)) {
		n.drops.count(cmp.Or(err, record.ErrForged))
		return nil, errors.New("its answer is not facts signed by its key")
	}
	return []byte(r.Body), nil
}

// factsCache bounds what peers can make this host spend on resolving facts.
type factsCache struct {
	mu      sync.Mutex
	asked   time.Time // when resolve finished; zero until then
	resolve *factsReply
}

type factsReply struct {
	done  chan struct{}
	frame frame.Frame
}

func (n *Node) serveFacts(ctx context.Context) *frame.Frame {
	const keep = 5 * time.Second
	n.mu.Lock()
	share, mesh, now := n.ledger.Policy().Mesh.ShareFacts, n.mesh, n.clock.now()
	n.mu.Unlock()
	if !share || n.cfg.Facts == nil {
		return &frame.Frame{Error: "it does not share its facts"}
	}
	c := &n.facts
	c.mu.Lock()
	reply, first := c.resolve, c.resolve == nil || !c.asked.IsZero() && time.Since(c.asked) > keep
	if first {
		reply = &factsReply{done: make(chan struct{})}
		c.resolve, c.asked = reply, time.Time{}
	}
	c.mu.Unlock()
	if first {
		ctx, cancel := context.WithTimeout(ctx, factsLimit)
		defer cancel()
		data, err := n.cfg.Facts(ctx)
		var r *record.Record
		if err == nil {
			r, err = record.Draft{Kind: record.KindFacts, Name: n.cfg.Name, Issued: now, Body: string(data)}.Sign(mesh, n.key)
		}
		if err != nil {
			reply.frame.Error = fmt.Sprintf("it cannot send its facts: %v", err)
		} else {
			reply.frame.Offers = []frame.Offer{{Raw: r.Raw}}
		}
		c.mu.Lock()
		c.asked = time.Now()
		c.mu.Unlock()
		close(reply.done)
	}
	<-reply.done
	return new(reply.frame)
}
