// Package drift notices when something that a catalog manages is changed, and says which resources to apply, and when.
//
// The kernel and systemd only say that a place may have changed (files.go, units.go). The place is then left to
// settle (pace.go), and its look is compared with the last one seen. A run takes a fresh look right after each of its
// own changes (gate.go), which is how those are told from anyone else's.
package drift

import (
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/sys/proc"
	"example.com/pullet/internal/sys/unitbus"
)

// Trouble is a kind of fault. Each has at most one error at a time.
type Trouble string

// The troubles.
const (
	FilesUnwatched Trouble = "files unwatched"
	UnitsUnwatched Trouble = "units unwatched"
	Fight          Trouble = "fight"
)

// Hooks are how a Watcher speaks. None may block, or call the Watcher.
type Hooks struct {
	// Due says that Take has something to give, for these paths and units.
	Due func(places []string)
	// Overflowed says that changes were missed, which only a full run can make up for.
	Overflowed func()
	// Trouble reports a fault, or with nil that it is over.
	Trouble func(Trouble, error)
}

// Watcher watches what the last full run touched. It is safe for concurrent use.
type Watcher struct {
	hooks Hooks
	locks []string // while one is held, another program is at work
	wake  chan struct{}

	mu        sync.Mutex
	places    map[placeName]*place
	byRef     map[catalog.Ref][]*place
	disturbed map[*place]bool
	fights    map[*place]bool
	began     time.Time              // the run that is under way, or else the last one
	changed   map[catalog.Ref]change // by that run
	taken     []*place               // for that run, if it is partial
	told      bool                   // Due has been called, and nothing has happened since
	files     fileWatch
	units     unitWatch
}

// placeName is a path, all that lies below a path, or a unit.
type placeName struct {
	path, unit string
	below      bool
}

func (n placeName) String() string { return n.path + n.unit }

// place is something that is watched.
type place struct {
	placeName
	pace
	resources []catalog.Ref
	reaches   []func(relative string) bool // of a place below a path: what counts there
	strays    []string                     // of such a place: what has turned up there
	seen      look
	suspect   bool // it is to be checked even if it looks as it was seen
}

// New makes a Watcher that watches nothing yet.
func New(hooks Hooks) *Watcher {
	return &Watcher{
		hooks: hooks, wake: make(chan struct{}, 1),
		locks:     []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/rpm/.rpm.lock", "/etc/.pwd.lock"},
		disturbed: map[*place]bool{}, fights: map[*place]bool{}, changed: map[catalog.Ref]change{},
		files: fileWatch{opened: make(chan *os.File, 1), addWatch: unix.InotifyAddWatch},
		units: unitWatch{socket: unitbus.Socket, wanted: make(chan struct{}, 1)},
	}
}

// Run listens until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	defer w.closeFiles()
	var listeners sync.WaitGroup
	defer listeners.Wait()
	listeners.Go(func() { w.listenToFiles(ctx) })
	listeners.Go(func() { w.listenToUnits(ctx) })

	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		case <-timer.C:
		}
		if next := w.review(time.Now()); !next.IsZero() {
			timer.Reset(time.Until(next))
		}
	}
}

// stir has Run look at the places again. The caller has the lock.
func (w *Watcher) stir() {
	w.told = false
	signal(w.wake)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (w *Watcher) disturb(p *place, how writing) {
	p.pace = p.afterEvent(how, time.Now())
	w.disturbed[p] = true
	w.stir()
}

// review calls the hooks that are due, and gives the time at which it is next needed, if any.
func (w *Watcher) review(now time.Time) (next time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	neededAt := func(at time.Time) {
		if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	w.endFights(now)
	for p := range w.fights {
		neededAt(p.forgivenAt())
	}
	if w.files.overflowed {
		if at := w.reportOverflow(now); !at.IsZero() {
			neededAt(at)
		}
	}

	if w.files.rewatch {
		w.watchFolders()
	}

	var changed []string
	lastEvent := w.lastEvent(now)
	for p := range w.disturbed {
		switch due := p.dueAt(lastEvent); {
		case due.After(now):
			neededAt(due)
		case w.stands(p):
			w.dismiss(p) // our own write, or one that changed nothing: it needs no run
		default:
			changed = append(changed, p.String())
		}
	}
	switch {
	case changed == nil || w.told:
	case w.busy():
		neededAt(now.Add(busyPoll))
	default:
		w.told = true
		w.hooks.Due(changed)
	}
	return next
}

// lastEvent leaves out the places that are put off, so that a noisy log delays nothing else.
func (w *Watcher) lastEvent(now time.Time) (last time.Time) {
	for p := range w.disturbed {
		if p.last.After(last) && !p.notBefore.After(now) {
			last = p.last
		}
	}
	return last
}

// busyPoll is how often the locks are tried while another program has one.
const busyPoll = 200 * time.Millisecond

// busy reports whether a package manager or an editor of accounts is at work, or the machine is going down.
// What they stop or replace, they may be about to put back.
func (w *Watcher) busy() bool {
	return proc.LockHolder(w.locks...) != "" || w.units.conn.ShuttingDown()
}

// stands reports whether there is nothing to do about a place for now.
func (w *Watcher) stands(p *place) bool {
	if p.below {
		return !w.hasStrays(p)
	}
	now := w.lookAt(p)
	return now == p.seen && !p.suspect || now.inTransit // the end of a transit is another event
}

func (w *Watcher) dismiss(p *place) {
	p.pace = p.settled()
	p.strays = nil
	p.suspect = false
	delete(w.disturbed, p)
}

func (w *Watcher) lookAt(p *place) look {
	if p.unit != "" {
		return w.units.lookAt(p.unit)
	}
	return lookAtPath(p.path)
}

// Take gives the resources to apply now. Finish must follow the run.
func (w *Watcher) Take() (resources []catalog.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.stir()
	w.taken = nil
	if w.busy() {
		return nil
	}
	now := time.Now()
	lastEvent := w.lastEvent(now)
	for p := range w.disturbed {
		if p.dueAt(lastEvent).After(now) {
			continue
		}
		if !w.stands(p) {
			p.seen = w.lookAt(p)
			w.taken = append(w.taken, p)
			resources = append(resources, p.resources...)
		}
		w.dismiss(p)
	}
	return resources
}

// Finish ends a partial run.
func (w *Watcher) Finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.stir()
	w.judgeTaken(time.Now())
	w.taken = nil
}

// Follow watches what a full run touched, from now on.
func (w *Watcher) Follow(touches []applier.Touch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.stir()
	before := w.places
	w.places = make(map[placeName]*place, len(touches))
	w.byRef = make(map[catalog.Ref][]*place, len(touches))

	// A place that stays keeps its pace, so that a full run does not end a fight.
	add := func(name placeName, ref catalog.Ref) *place {
		p := w.places[name]
		if p == nil {
			p = before[name]
			if p == nil {
				p = &place{placeName: name}
			}
			p.resources, p.reaches = nil, nil
			w.places[name] = p
		}
		p.resources = append(p.resources, ref)
		w.byRef[ref] = append(w.byRef[ref], p)
		return p
	}
	for _, touch := range touches {
		if touch.Passive {
			continue
		}
		add(placeName{path: touch.Path, unit: touch.Unit}, touch.Resource.Ref)
		if touch.Below != nil {
			p := add(placeName{path: touch.Path, below: true}, touch.Resource.Ref)
			p.reaches = append(p.reaches, touch.Below)
		}
	}
	for name, p := range before {
		if w.places[name] == nil {
			delete(w.disturbed, p)
			delete(w.fights, p)
		}
	}
	w.reportFights()
	w.indexFiles()
	w.watchFolders()
	w.catchUp()
	w.indexUnits()
}
