package daemon

import (
	"strings"
	"sync"

	"example.com/pullet/daemon/internal/history"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/mask"
)

// runLog is one run's log. It passes each entry on, and keeps the warnings for the report.
type runLog struct {
	base    diag.Log
	secrets *mask.Set

	mu       sync.Mutex // modules are fetched side by side
	client   diag.Log
	warnings []string
	closed   bool
}

func (l *runLog) emit(e diag.Entry) {
	const maxWarnings = 50
	l.base.Emit(e)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return // a catalog in memory outlives its run, and its facts may still speak
	}
	l.client.Emit(e)
	ofResource := strings.HasPrefix(e.Source, "/") // that is in its own part of the report
	if e.Level >= diag.Warning && !ofResource && len(l.warnings) < maxWarnings {
		l.warnings = append(l.warnings, history.Clip(l.secrets.Hide(logging.Text(e)), history.MaxMessage))
	}
}

// close returns the warnings. Later entries go to the daemon's log alone.
func (l *runLog) close() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed, l.client = true, nil
	return l.warnings
}

// switchedLog is for the git source and the secrets, which last from run to run and work for whoever has the turn.
type switchedLog struct {
	idle diag.Log

	mu  sync.Mutex
	run diag.Log
}

func (s *switchedLog) emit(e diag.Entry) {
	s.mu.Lock()
	log := s.run
	s.mu.Unlock()
	if log == nil {
		log = s.idle
	}
	log.Emit(e)
}

func (s *switchedLog) switchTo(run diag.Log) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = run
}
