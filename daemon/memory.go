package daemon

import (
	"maps"
	"sync"
	"time"

	"example.com/pullet/internal/app/run"
)

// enforced is the last good catalog. It is immutable.
type enforced struct {
	compiled *run.Compiled
	snapshot string
}

// memory is what a process knows of its runs, and never writes down.
type memory struct {
	mu          sync.Mutex
	lastCatalog *enforced
	started     time.Time      // of the running pass, or zero
	leaseDue    time.Time      // when a Vault lease next needs a run, or zero
	counts      map[string]int // runs by the state that they left
	settled     int            // the last run that exportsMoved looked into
}

// catalog gives the last good catalog, or nil.
func (m *memory) catalog() *enforced {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lastCatalog
}

func (m *memory) setCatalog(e *enforced) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastCatalog = e
}

func (m *memory) runningSince() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.started
}

func (m *memory) setRunningSince(started time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = started
}

func (m *memory) setLeaseDue(due time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leaseDue = due
}

// nextLease gives a time that has passed only once, or a run that cannot begin would be asked for without end.
func (m *memory) nextLease() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	due := m.leaseDue
	if time.Until(due) <= 0 {
		m.leaseDue = time.Time{}
	}
	return due
}

func (m *memory) countRun(state string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counts == nil {
		m.counts = map[string]int{}
	}
	m.counts[state]++
}

func (m *memory) runCounts() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.counts)
}

// settle reports true the first time that it is given a run.
func (m *memory) settle(run int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := m.settled != run
	m.settled = run
	return first
}
