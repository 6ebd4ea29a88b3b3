package daemon

import (
	"maps"
	"slices"
	"sync"

	"example.com/pullet/internal/diag"
)

// subject is what a problem is about. Each has at most one.
type subject string

const (
	aboutConfig   subject = "config"
	aboutState    subject = "state"
	aboutReports  subject = "reports"
	aboutReleases subject = "releases"
	aboutNotify   subject = "notify"
	aboutRollout  subject = "rollout"
	aboutSocket   subject = "socket"
)

// problems are the faults that do not stop a host from enforcing.
type problems struct {
	log diag.Log

	mu    sync.Mutex
	texts map[subject]string
}

// set records err, or with nil that the trouble is over. It logs only the beginning.
func (p *problems) set(about subject, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		delete(p.texts, about)
		return
	}
	if _, known := p.texts[about]; !known {
		p.log.Printf(diag.Warning, "%v", err)
	}
	if p.texts == nil {
		p.texts = map[subject]string{}
	}
	p.texts[about] = err.Error()
}

func (p *problems) list() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]string{}, slices.Sorted(maps.Values(p.texts))...)
}
