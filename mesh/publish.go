package mesh

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

// own is what this host means to say of itself. refresh makes its records agree.
type own struct {
	exports  string // the body to serve; empty until the first Publish
	deferred string // a newer body that the back-off holds
	backoff  backoff
	run      *record.Run
	reported time.Time // the last SetStatus, by the monotonic clock
	ran      time.Time // the same, by the mesh's
	notes    map[record.Kind]string
	proof    ownProof

	signed     map[record.Kind]*record.Record
	signatures int
	unsent     bool // no peer is known to have the last one
	echoes     int
	cloned     time.Time // when another host last signed with this one's key
}

// backoff slows a host whose exports change on every run of the same code, since
// each change makes every host that collects them run too.
type backoff struct {
	Commit string    `json:"commit"`
	Body   []byte    `json:"body"` // a hash
	Streak int       `json:"streak"`
	Sent   time.Time `json:"sent"`
}

const flapStreak = 5

func (b backoff) flapping() bool { return b.Streak >= flapStreak }

func (b backoff) due(now time.Time) bool {
	const first, longest = 30 * time.Second, time.Hour
	if !b.flapping() {
		return true
	}
	doublings := min(b.Streak-flapStreak, 8)
	return now.Sub(b.Sent).Abs() >= min(first<<doublings, longest)
}

// Publish replaces this host's exports and inventory, if they changed.
func (n *Node) Publish(p Publication) error {
	n.mu.Lock()
	names := n.ledger.Policy().FactNames
	n.mu.Unlock()
	body, err := p.encode(names)
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(body))
	n.mu.Lock()
	defer n.mu.Unlock()
	b := &n.own.backoff
	sameCode := b.Commit == p.Commit
	sameBody := slices.Equal(b.Body, sum[:])
	streak := 0
	if b.Body != nil && sameCode && !sameBody {
		streak = b.Streak + 1
	}
	if streak != b.Streak || !sameCode || !sameBody {
		*b = backoff{Commit: p.Commit, Body: sum[:], Streak: streak, Sent: b.Sent}
		n.disk.ownChanged = true
	}
	n.own.deferred = body
	n.refresh()
	return nil
}

// encode makes the body of a host's record, with the facts at these dotted paths.
func (p Publication) encode(factNames []string) (string, error) {
	inventory := record.Inventory{FactNames: factNames, Facts: pcore.NewHash(len(factNames)), Trusted: p.Trusted}
	for _, class := range p.Classes {
		inventory.Classes = append(inventory.Classes, catalog.Capitalize(class))
	}
	slices.Sort(inventory.Classes)
	inventory.Classes = slices.Compact(inventory.Classes)
	for _, name := range factNames {
		copyFact(inventory.Facts, p.Facts, name)
	}
	body, err := record.EncodeHost(p.Environment, p.Exports, inventory)
	const header = 1024
	if limit := record.KindHost.MaxSize() - header; len(body) > limit {
		return "", fmt.Errorf("this host's exports, classes and facts come to %d KiB, and the mesh carries %d KiB a host", len(body)>>10, limit>>10)
	}
	if err == nil {
		_, err = record.DecodeHost(body)
	}
	return body, err
}

// copyFact copies the fact at a dotted path. No path is a prefix of another, so each hash that it adds to is its own.
func copyFact(to, from *pcore.Hash, path string) {
	name, rest, nested := strings.Cut(path, ".")
	v, ok := from.Field(name)
	if inner, isHash := v.(*pcore.Hash); nested && isHash {
		existing, _ := to.Field(name)
		part, ok := existing.(*pcore.Hash)
		if !ok {
			part = pcore.NewHash(0)
			to.Set(pcore.String(name), part)
		}
		copyFact(part, inner, rest)
	} else if ok && !nested {
		to.Set(pcore.String(name), pcore.Redact(v))
	}
}

// SetStatus publishes s if it changed. Call it at least once every Config.Interval, paused or not.
func (n *Node) SetStatus(s Status) {
	run := record.Run(s)
	run.Branch = cmp.Or(run.Branch, run.Environment)
	for _, text := range texts(&run) {
		*text = clip(*text, 200)
	}
	run.Error = clip(s.Error, 1200)
	n.mu.Lock()
	defer n.mu.Unlock()
	last := n.ownEntry(record.KindStatus)
	sameState := last != nil && last.Status.State == run.State
	if run.Since.IsZero() && sameState {
		run.Since = last.Status.Since
	}
	run.Since = cmp.Or(run.Since, n.clock.now()).UTC().Truncate(time.Second)
	n.own.run = &run
	n.own.reported = time.Now()
	n.own.ran = n.clock.now()
	n.refresh()
}

func texts(r *record.Run) []*string {
	return []*string{&r.State, &r.WantedCommit, &r.AppliedCommit, &r.Error, &r.Environment, &r.Branch, &r.Pause, &r.Pin, &r.WantedRelease, &r.AppliedRelease, &r.Tip}
}

func clip(s string, most int) string {
	if len(s) > most {
		s = s[:most] + "…"
	}
	return strings.ToValidUTF8(s, "")
}

// overdueAfter is how long a host may go without a run before it is silent. One long run must not count.
func overdueAfter(interval time.Duration, timer bool) time.Duration {
	if timer {
		return 2*interval + 5*time.Minute
	}
	return 2*interval + 30*time.Minute
}

func (n *Node) ownEntry(kind record.Kind) *ledger.Entry {
	return n.ledger.Find(kind, n.cfg.Name, n.fingerprint)
}

// refresh signs whichever of this host's records is out of date. The caller holds mu.
func (n *Node) refresh() {
	maySign := n.cfg.Mode.isHost() && n.writes() && n.disk.keySaved && n.mesh != ""
	if !maySign {
		return
	}
	now := n.clock.now()
	o := &n.own
	if o.deferred != "" && o.backoff.due(now) {
		o.exports = o.deferred
		o.deferred = ""
		if o.backoff.Streak > 0 {
			o.backoff.Sent = now
			n.disk.ownChanged = true
		}
	}
	n.sign(record.KindCertificate, n.proofBody(now), now) // first, so that peers seldom see exports without it
	n.sign(record.KindHost, o.exports, now)
	if status, err := record.JSON(n.ownStatus(now)); err == nil {
		n.sign(record.KindStatus, status, now)
	}
	for kind, body := range o.notes {
		n.sign(kind, body, now)
	}
}

func (n *Node) ownStatus(now time.Time) record.Status {
	o := &n.own
	var last record.Status
	if e := n.ownEntry(record.KindStatus); e != nil {
		last = *e.Status
	}
	s := record.Status{
		Run: *cmp.Or(o.run, &last.Run), Flapping: o.backoff.flapping(), Address: last.Address,
		Timer: n.cfg.Mode == Timer, Interval: n.cfg.Interval, Progress: n.ownProgress(last.Progress),
		Box: n.box.Public(), Secrets: n.disk.ring.IDs(),
	}
	switch {
	case s.Timer && o.run == nil && last.State != "":
		// Until its run ends, a timer host must not look any fresher than it did.
		s.Timer = last.Timer
		s.Ran = last.Ran
		s.Overdue = last.Overdue || !last.Timer
	case s.Timer:
		s.Ran = o.ran.UTC().Truncate(time.Second)
	default:
		s.Overdue = o.run == nil || time.Since(o.reported) > overdueAfter(s.Interval, false)
		if n.link != nil {
			s.Address = n.link.Address().String()
		}
	}
	if s.State == OK && !s.Noop {
		s.Proven = last.Proven
		inTheFuture := s.Proven.Sub(now) > ledger.MaxAhead
		if s.Proven.IsZero() || s.AppliedCommit != last.AppliedCommit || inTheFuture {
			s.Proven = now.UTC()
		}
	}
	return s
}

// sign publishes a body, unless the ledger has it and it is fresh. An empty body renews what the ledger has.
func (n *Node) sign(kind record.Kind, body string, now time.Time) {
	const cloneGap = 10 * time.Minute // or two hosts with one key would outbid each other without end
	o := &n.own
	draft := record.Draft{Kind: kind, Name: n.cfg.Name, Seq: nextSeq(0, now), Issued: now, Body: body}
	if old := n.ownEntry(kind); old != nil {
		draft.Body = cmp.Or(body, old.Body)
		draft.Seq = nextSeq(old.Seq, now)
		// The hash spreads the renewals of hosts that started together.
		renewal := ledger.Renewal - time.Duration(old.Hash[0])*time.Minute
		age := now.Sub(old.Issued)
		fresh := -ledger.MaxAhead/2 < age && age < renewal
		if draft.Body == old.Body && fresh {
			return
		}
	}
	last := o.signed[kind]
	justSigned := last != nil && last.Body == draft.Body && now.Sub(last.Issued).Abs() < cloneGap
	if draft.Body == "" || n.isCloned() && justSigned {
		return
	}
	r, err := draft.Sign(n.mesh, n.key)
	n.setProblem(signProblem, err)
	if err != nil {
		return
	}
	if o.signed == nil {
		o.signed = map[record.Kind]*record.Record{}
	}
	o.signed[kind] = r
	o.signatures++
	o.unsent = true
	if !kind.IsNote() || kind == record.KindCertificate {
		n.disk.ownChanged = true
	}
	n.ledger.Restore(ledger.Entry{Record: r})
	n.announce(r)
	n.ledgerChanged()
}

// nextSeq starts from the time, so that a host that lost its state nearly always
// continues above its old records. If not, it meets them and signs again.
func nextSeq(last uint64, now time.Time) uint64 { return max(last+1, uint64(max(now.UnixMilli(), 0))) }

// noteEcho takes note of a record under this host's key that this Node did not sign.
// Once for each kind, it may be from before a crash or a restore. More means a clone.
func (n *Node) noteEcho() {
	n.own.echoes++
	if n.own.echoes > 2 {
		n.own.cloned = time.Now()
	}
	n.disk.ownChanged = true
}

func (n *Node) isCloned() bool { return !n.own.cloned.IsZero() && time.Since(n.own.cloned) < time.Hour }
