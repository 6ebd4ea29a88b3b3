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
	"example.com/pullet/mesh/internal/secret"
)

// own is what this host means to say of itself. refresh makes its records agree.
type own struct {
	exports  string // the body to serve; empty until the first Publish
	deferred string // a newer body that the back-off holds
	backoff  backoff
	run      *record.Run
	reported time.Time // the last SetStatus, by the monotonic clock
	ran      time.Time // the same, by the mesh's
	box      []byte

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
	return !b.flapping() || now.Sub(b.Sent).Abs() >= min(first<<min(b.Streak-flapStreak, 8), longest)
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
	streak := 0
	if b.Body != nil && b.Commit == p.Commit && !slices.Equal(b.Body, sum[:]) {
		streak = b.Streak + 1
	}
	if streak != b.Streak || b.Commit != p.Commit || !slices.Equal(b.Body, sum[:]) {
		b.Commit, b.Body, b.Streak, n.disk.ownChanged = p.Commit, sum[:], streak, true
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
	if last := n.ownEntry(record.KindStatus); run.Since.IsZero() && last != nil && last.Status.State == run.State {
		run.Since = last.Status.Since
	}
	run.Since = cmp.Or(run.Since, n.clock.now()).UTC().Truncate(time.Second)
	n.own.run, n.own.reported, n.own.ran = &run, time.Now(), n.clock.now()
	n.refresh()
}

func texts(r *record.Run) []*string {
	return []*string{&r.State, &r.WantedCommit, &r.AppliedCommit, &r.Error, &r.Environment, &r.Branch, &r.Pause, &r.Pin}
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
	if !n.writes() || !n.disk.keySaved || n.mesh == "" {
		return
	}
	now, o := n.clock.now(), &n.own
	if o.deferred != "" && o.backoff.due(now) {
		if o.exports, o.deferred = o.deferred, ""; o.backoff.Streak > 0 {
			o.backoff.Sent, n.disk.ownChanged = now, true
		}
	}
	n.sign(record.KindHost, o.exports, now)
	if status, err := record.JSON(n.ownStatus(now)); err == nil {
		n.sign(record.KindStatus, status, now)
	}
}

func (n *Node) ownStatus(now time.Time) record.Status {
	o := &n.own
	if o.box == nil {
		if box, err := secret.BoxOf(n.key); err == nil {
			o.box = box.Public()
		}
	}
	var last record.Status
	if e := n.ownEntry(record.KindStatus); e != nil {
		last = *e.Status
	}
	s := record.Status{
		Run: *cmp.Or(o.run, &last.Run), Flapping: o.backoff.flapping(), Address: last.Address,
		Timer: n.cfg.Mode == Timer, Interval: n.cfg.Interval, Box: o.box, Secrets: n.disk.ring.IDs(),
	}
	switch {
	case s.Timer && o.run == nil && last.State != "":
		// Until its run ends, a timer host must not look any fresher than it did.
		s.Timer, s.Ran, s.Overdue = last.Timer, last.Ran, last.Overdue || !last.Timer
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
		if s.Proven.IsZero() || s.AppliedCommit != last.AppliedCommit || s.Proven.Sub(now) > ledger.MaxAhead {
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
		draft.Body, draft.Seq = cmp.Or(body, old.Body), nextSeq(old.Seq, now)
		// The hash spreads the renewals of hosts that started together.
		age, renewal := now.Sub(old.Issued), ledger.Renewal-time.Duration(old.Hash[0])*time.Minute
		if draft.Body == old.Body && -ledger.MaxAhead/2 < age && age < renewal {
			return
		}
	}
	if last := o.signed[kind]; draft.Body == "" || n.isCloned() && last != nil && now.Sub(last.Issued).Abs() < cloneGap && last.Body == draft.Body {
		return
	}
	r, err := draft.Sign(n.mesh, n.key)
	if n.setProblem(signProblem, err); err != nil {
		return
	}
	if o.signed == nil {
		o.signed = map[record.Kind]*record.Record{}
	}
	o.signed[kind], o.signatures, o.unsent, n.disk.ownChanged = r, o.signatures+1, true, true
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
	if n.own.echoes++; n.own.echoes > 2 {
		n.own.cloned = time.Now()
	}
	n.disk.ownChanged = true
}

func (n *Node) isCloned() bool { return !n.own.cloned.IsZero() && time.Since(n.own.cloned) < time.Hour }

// tendLoop does what is owed to the disk and to the clock.
func (n *Node) tendLoop() {
	const gather, idle = 500 * time.Millisecond, 15 * time.Second
	for n.sleep(idle, n.wakeTend) && n.sleep(gather+n.scale()*5, nil) {
		n.tend()
		if n.cfg.Mode == Daemon {
			n.expire()
		}
	}
}

// scale is a pause that grows with the fleet, as the work done after it does: a second at 10,000 hosts.
func (n *Node) scale() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return time.Duration(n.ledger.Len()) * 50 * time.Microsecond
}

func (n *Node) tend() {
	n.rotate()
	_ = n.save() // a failure is among the problems
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refresh()
}

// expire hides old records, unless this host may be the one that is out of touch.
func (n *Node) expire() {
	const grace, every = 10 * time.Minute, time.Minute // after an outage, hosts need a while to renew
	n.mu.Lock()
	defer n.mu.Unlock()
	c := &n.contact
	if time.Since(c.expired) < every {
		return
	}
	if c.expired = time.Now(); n.expiryPause() != "" {
		c.steady = time.Time{}
		return
	}
	if c.steady = cmp.Or(c.steady, time.Now()); n.cfg.Mode == Timer || time.Since(c.steady) >= grace {
		n.ledger.Expire(n.clock.local())
		n.ledgerChanged()
	}
}

// expiryPause says why nothing may expire now, or returns "".
func (n *Node) expiryPause() string {
	if !n.ledger.Warm() || time.Since(n.contact.lastSync) > 10*time.Minute {
		return "this host has not synced lately"
	}
	if n.clock.offset().Abs() > maxSkew {
		return "this host's clock disagrees with its peers'"
	}
	known, heard, now := 0, 0, n.clock.local()
	for r := range n.ledger.AllServed(record.KindStatus) {
		if known++; now.Sub(r.Issued) < 2*ledger.Renewal {
			heard++
		}
	}
	if 2*heard < known {
		return "most known hosts are out of reach"
	}
	return ""
}
