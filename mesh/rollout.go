package mesh

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/rollout"
)

// This file feeds package rollout with what the ledger holds, and watches its answers.

// rolloutOrdersName is the one name that operators' orders on releases go under. Each such note repeats the earlier orders.
const rolloutOrdersName = "rollout"

// rollouts is this host's part in them. Node.mu guards it.
type rollouts struct {
	progress *release.Progress // nil until SetProgress
	// ask repeats the owner's last question, and answered is what it was told.
	ask      func(f *rollout.Fleet, wave int) (rolloutAnswer, rollout.Verdict)
	answered rolloutAnswer

	decoded map[record.Sum][]release.Release // the hosts' notes, by their hash
	proofs  map[string]proof                 // of hosts of release 1, by name
	waves   assignment
}

// rolloutAnswer is as much of an answer as is worth a run when it changes.
type rolloutAnswer struct {
	release, wave, state string
	promoted, aborted    bool
}

// proof is when this Node first saw a host ok on a commit, by its own monotonic clock.
type proof struct {
	commit string
	seen   time.Time
}

// assignment is the hosts' waves, kept while what they depend on stays the same.
type assignment struct {
	inventory *ledger.Snapshot
	policy    *policy.Policy
	members   []policy.Member
	waves     []int
	undecided map[string]bool
}

// Rollout says whether this host may take a commit. A host with no good commit yet should not ask.
// ChooseRelease also takes account of modules, and of older releases that have passed.
func (n *Node) Rollout(branch, commit string) Decision {
	return decisionOf(n.watchRollout(func(f *rollout.Fleet, wave int) (rolloutAnswer, rollout.Verdict) {
		v := f.AdmitsCommit(wave, branch, commit)
		answer := rolloutAnswer{wave: v.Wave}
		if v.State == release.Soaking || v.State == release.Aborted {
			answer.state = v.State
		}
		return answer, v
	}))
}

// ChooseRelease says which release this host is to be on.
func (n *Node) ChooseRelease(q release.Question) release.Choice {
	var first *release.Choice
	n.watchRollout(func(f *rollout.Fleet, wave int) (rolloutAnswer, rollout.Verdict) {
		choice, v := f.Choose(wave, q)
		if first == nil {
			first = &choice
			q.Current = choice.Release // as it will be once the run is over
		}
		terms := f.Terms(wave, choice.Release)
		answer := rolloutAnswer{release: choice.Release.ID(), promoted: terms.Promoted, aborted: terms.Aborted}
		if choice.Hold != "" {
			answer.wave, answer.state = v.Wave, v.State
		}
		return answer, v
	})
	return *first
}

// RolloutChanged signals that the last answer of Rollout or ChooseRelease has changed: it may go, or is held by something else.
func (n *Node) RolloutChanged() <-chan struct{} { return n.rolloutChanged }

func (n *Node) watchRollout(ask func(*rollout.Fleet, int) (rolloutAnswer, rollout.Verdict)) rollout.Verdict {
	n.mu.Lock()
	defer n.mu.Unlock()
	var v rollout.Verdict
	n.rollouts.answered, v = ask(n.rolloutFleet(nil))
	n.rollouts.ask = ask
	n.wakeWatch.send()
	return v
}

// checkRollout returns how soon the answer may change by time alone.
func (n *Node) checkRollout() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	r := &n.rollouts
	hasWaves := len(n.ledger.Policy().Rollout.Waves) > 0
	if hasWaves {
		n.noteProofs()
	}
	if r.ask == nil || !hasWaves && r.answered.wave == "" {
		return math.MaxInt64
	}
	answer, v := r.ask(n.rolloutFleet(nil))
	if answer != r.answered {
		r.answered = answer
		n.rolloutChanged.send()
	}
	left := v.Until.Sub(n.clock.now())
	switch {
	case v.Go():
		return math.MaxInt64
	case left > 0:
		return min(left, time.Minute)
	}
	return time.Minute // a host may fall silent with no change to the ledger
}

func decisionOf(v rollout.Verdict) Decision {
	if v.Go() {
		return Decision{Go: true}
	}
	return Decision{Wave: v.Wave, Waiting: v.Waiting, Until: v.Until, Reason: v.Reason}
}

// noteProofs times the hosts of release 1, which say only since when they have been ok, by a clock that may be wrong.
func (n *Node) noteProofs() {
	proofs := map[string]proof{}
	for r := range n.ledger.AllServed(record.KindStatus) {
		if s := r.Status; s.AppliedRelease == "" && !s.Proven.IsZero() {
			p := n.rollouts.proofs[r.Name]
			if p.commit != s.AppliedCommit {
				p = proof{s.AppliedCommit, time.Now()}
			}
			proofs[r.Name] = p
		}
	}
	n.rollouts.proofs = proofs
}

// provenSince is a host's own word, unless a daemon has seen that it was later.
func (n *Node) provenSince(h known, now time.Time) time.Time {
	const travel = 2 * time.Second
	if h.proven.IsZero() || n.cfg.Mode != Daemon {
		return h.proven
	}
	seen := now
	if p := n.rollouts.proofs[h.Name]; p.commit == h.AppliedCommit {
		seen = now.Add(-time.Since(p.seen))
	}
	if earliest := seen.Add(-travel); h.proven.Before(earliest) {
		return earliest
	}
	return h.proven
}

// rolloutFleet reads the ledger, and gives this host's wave. With no hosts it reads those too. The caller holds mu.
func (n *Node) rolloutFleet(hosts []known) (f *rollout.Fleet, wave int) {
	f = &rollout.Fleet{Policy: n.ledger.Policy().Rollout, Self: n.cfg.Name, Retired: n.ledger.IsRetired, Warm: n.ledger.Warm(), Now: n.clock.now()}
	if len(f.Policy.Waves) == 0 {
		return f, 0
	}
	if hosts == nil {
		hosts = n.hosts()
	}
	waves, wave := n.assignWaves(hosts)
	releases := n.postedReleases()
	f.Orders = n.rolloutOrders()
	f.Hosts = make([]rollout.Host, len(hosts))
	for i, h := range hosts {
		f.Hosts[i] = rollout.Host{
			Name: h.Name, Branch: h.Branch, Wave: waves[i],
			OK: h.State == OK, Failed: h.State == Failed && !h.progress.WentBack, Noop: h.Noop, Pinned: h.Pin != "", Held: h.Held,
			Visiting: h.progress.Visiting || release.PinsBranch(h.Pin, h.Branch), Undecided: n.rollouts.waves.undecided[h.Name],
			WantedCommit: h.WantedCommit, WantedRelease: h.WantedRelease, Sighted: h.Sighted,
			AppliedCommit: h.AppliedCommit, AppliedRelease: h.AppliedRelease,
			Progress: h.progress, Proven: n.provenSince(h, f.Now),
		}
		f.Hosts[i].Progress.Note = printable(h.progress.Note)
		if h.State == Silent || h.State == Paused {
			f.Hosts[i].Away = h.State
		}
		if waves[i] < len(f.Policy.Waves) {
			f.Hosts[i].Releases = releases[h.Name]
		}
	}
	return f, wave
}

// assignWaves gives each host's wave, and this one's.
func (n *Node) assignWaves(hosts []known) (waves []int, own int) {
	rules := n.ledger.Policy()
	members := make([]policy.Member, len(hosts))
	for i, h := range hosts {
		members[i] = policy.Member{Name: h.Name, Branch: h.Branch}
	}
	a := &n.rollouts.waves
	inventory := n.ledger.Snapshot()
	if a.inventory != inventory || a.policy != rules || !slices.Equal(a.members, members) {
		*a = assignment{inventory, rules, members, rules.Rollout.Assign(members, inventory.Hosts), rules.Rollout.Undecided(inventory.Hosts)}
	}
	i := slices.IndexFunc(hosts, func(h known) bool { return h.Name == n.cfg.Name })
	if i >= 0 && n.ledger.Warm() {
		return a.waves, a.waves[i]
	}
	// A host that knows only a part of the fleet would draw itself into any share of it.
	own = rules.Rollout.WaveOf(n.cfg.Name)
	if own < len(rules.Rollout.Waves) && (rules.Rollout.Waves[own].Percent > 0 || rules.Rollout.Waves[own].Where.IsSet()) {
		own = len(rules.Rollout.Waves)
	}
	return a.waves, own
}

// postedReleases gives the releases that each host has told of.
func (n *Node) postedReleases() map[string][]release.Release {
	const mostPerHost, highestRank = 32, 1 << 53
	byHost, decoded := map[string][]release.Release{}, map[record.Sum][]release.Release{}
	for e := range n.ledger.All() {
		if e.Kind != record.KindReleases || e.Expired || n.ledger.KeyOf(e.Name) != e.Key {
			continue
		}
		releases, done := n.rollouts.decoded[e.Hash]
		if !done {
			_ = json.Unmarshal([]byte(e.Body), &releases) // a note that cannot be read tells of none
			releases = slices.DeleteFunc(releases[:min(len(releases), mostPerHost)], func(r release.Release) bool {
				return !release.IsName(r.Commit) || r.Rank > highestRank
			})
		}
		byHost[e.Name], decoded[e.Hash] = releases, releases
	}
	n.rollouts.decoded = decoded
	return byHost
}

// rolloutOrders gives the last order on each release, oldest first.
func (n *Node) rolloutOrders() (orders []release.Order) {
	for _, note := range n.notes(RolloutOrders) {
		var listed []release.Order
		_ = json.Unmarshal(note.Body, &listed) // a note that cannot be read orders nothing
		for _, o := range listed {
			o.By, o.Reason = printable(o.By), printable(o.Reason)
			orders = append(withoutOrder(orders, o), o)
		}
	}
	return orders
}

func withoutOrder(orders []release.Order, o release.Order) []release.Order {
	return slices.DeleteFunc(orders, func(old release.Order) bool { return old.Branch == o.Branch && old.Content == o.Content })
}

// RolloutTerms says what the policy and the operators ask of this host while it is on a release.
func (n *Node) RolloutTerms(r release.Release) release.Terms {
	n.mu.Lock()
	defer n.mu.Unlock()
	f, wave := n.rolloutFleet(nil)
	return f.Terms(wave, r)
}

// SetProgress sets this host's word on the rollout, which the next SetStatus publishes. Later
// waves take their modules from releases, so a host that none waits for gives nil.
func (n *Node) SetProgress(p release.Progress, releases []release.Release) error {
	const wobble = 3 * time.Second
	n.mu.Lock()
	if !p.Until.IsZero() {
		p.Until = n.clock.now().Add(time.Until(p.Until)).UTC().Truncate(time.Second)
	}
	if last := n.rollouts.progress; last != nil && p.Until.Sub(last.Until).Abs() < wobble {
		p.Until = last.Until // or each look at the clock would sign a new status
	}
	p.Note = clip(p.Note, 300)
	n.rollouts.progress = &p
	n.mu.Unlock()
	if len(releases) == 0 {
		return nil
	}
	body, err := json.Marshal(releases)
	if err != nil {
		return err
	}
	return n.Post(NoteKind(record.KindReleases), body)
}

// ownProgress is what this host's status says of the rollout. Until it is told, that is what it last said.
func (n *Node) ownProgress(last release.Progress) release.Progress {
	return *cmp.Or(n.rollouts.progress, &last)
}

// Releases lists the releases of a branch that the waves have told of, newest first.
func (n *Node) Releases(branch string) []release.Release {
	n.mu.Lock()
	defer n.mu.Unlock()
	f, _ := n.rolloutFleet(nil)
	return f.Known(branch)
}

// ContentsInUse gives the contents of the releases that hosts are on, or want.
func (n *Node) ContentsInUse() map[string]bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	inUse := map[string]bool{}
	for r := range n.ledger.AllServed(record.KindStatus) {
		inUse[r.Status.Progress.Content], inUse[r.Status.Progress.Wanted] = true, true
	}
	return inUse
}

// Rollouts says how far each branch's newest release has got. It is empty if the policy names no waves.
func (n *Node) Rollouts() []release.Rollout {
	n.mu.Lock()
	defer n.mu.Unlock()
	f, _ := n.rolloutFleet(nil)
	return f.Rollouts()
}

// PrepareRolloutOrder drafts an order to promote or abort a release, for an operator to sign and Submit.
func (n *Node) PrepareRolloutOrder(request release.OrderRequest) (release.Order, Order, error) {
	const remembered, longest = 64, 500
	request.By, request.Reason = clip(request.By, longest), clip(request.Reason, longest)
	n.mu.Lock()
	f, _ := n.rolloutFleet(nil)
	order, err := f.Draft(request)
	n.mu.Unlock()
	if err != nil {
		return order, Order{}, err
	}
	orders := append(withoutOrder(f.Orders, order), order)
	body, err := json.Marshal(orders[max(0, len(orders)-remembered):])
	if err != nil {
		return order, Order{}, err
	}
	draft, err := n.PrepareNote(RolloutOrders, rolloutOrdersName, body)
	return order, draft, err
}

// EmptyWaves names the waves that choose none of these hosts.
func EmptyWaves(rules *Policy, hosts []Publication) ([]string, error) {
	offline, err := Offline(rules, hosts)
	if err != nil {
		return nil, err
	}
	section, inventory := rules.orDefault().Rollout, offline.snapshot.Hosts
	members := make([]policy.Member, len(inventory))
	for i, r := range inventory {
		members[i].Name = r.Name
	}
	waves := section.Assign(members, inventory)
	var empty []string
	for i, w := range section.Waves {
		if !slices.Contains(waves, i) {
			empty = append(empty, w.Name)
		}
	}
	return empty, nil
}
