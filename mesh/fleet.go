package mesh

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/release"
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
	waves, _ := n.rolloutFleet(hosts)
	sightings := sightingsOf(hosts)
	rows := make([]Host, len(hosts))
	for i, h := range hosts {
		rows[i] = h.Host
		if h.Timer {
			sightings.mark(&rows[i].Status)
		}
	}
	for i, h := range waves.Hosts {
		if h.Wave < len(waves.Policy.Waves) {
			rows[i].Wave = waves.Policy.Waves[h.Wave].Name
		}
		if h.Held && h.Away != Silent {
			if d := decisionOf(waves.HoldOf(&h)); !d.Go {
				rows[i].Hold = &d
			}
		}
	}
	return rows
}

// known is a host as the rollout needs it.
type known struct {
	Host
	progress release.Progress
	proven   time.Time
}

// hosts returns the believed hosts by name, with this one even before it is believed. The caller holds mu.
func (n *Node) hosts() (hosts []known) {
	records := slices.Collect(n.ledger.AllServed(record.KindStatus))
	own := n.ownEntry(record.KindStatus)
	notYetPinned := !n.ledger.Warm() && n.ledger.KeyOf(n.cfg.Name) == ""
	if own != nil && n.cfg.Mode.isHost() && notYetPinned {
		records = append(records, own.Record)
	}
	slices.SortFunc(records, func(a, b *record.Record) int { return cmp.Compare(a.Name, b.Name) })
	hosts = make([]known, 0, len(records))
	now := n.clock.now()
	for _, r := range records {
		s := r.Status
		run := s.Run
		for _, text := range texts(&run) {
			*text = printable(*text)
		}
		h := Host{Name: r.Name, Status: Status(run), Reported: r.Issued.UTC(), Timer: s.Timer, Flapping: s.Flapping}
		h.Away = !s.Timer && !n.inReach(r)
		h.Silence = n.silence(r, now)
		if h.Silence != "" {
			h.LastState = h.State
			h.State = Silent
		}
		hosts = append(hosts, known{h, s.Progress, s.Proven})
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
	// CertifiedUntil is set if a certificate of the mesh's CA proves this key's name.
	CertifiedUntil     time.Time `json:"certified_until,omitzero"`
	CertificateProblem string    `json:"certificate_problem,omitempty"`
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
		standing := n.ledger.Standing(e.Name, e.Key)
		inReach := n.inReach(e.Record)
		heir := n.ledger.Served(record.KindStatus, e.Name)
		outlived := !inReach && heir != nil && heir.Issued.After(e.Issued)
		if standing == ledger.Waiting && outlived {
			standing = ledger.Replaced
		}
		m := Member{
			Name: e.Name, Key: e.Key, Standing: string(standing),
			Address: printable(e.Status.Address), InReach: inReach, Timer: e.Status.Timer, Reported: e.Issued.UTC(),
		}
		n.addCertificate(&m)
		members = append(members, m)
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
