package daemon

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"example.com/pullet/daemon/internal/exposition"
	"example.com/pullet/mesh"
)

// serveMetrics offers /metrics and /healthz until its result is called. Anyone
// who can reach it may read them, so they hold no error text and no reason.
func (s *server) serveMetrics(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("metrics.address: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		var page exposition.Page
		s.agent.Load().addMetrics(&page)
		page.AddRuntime()
		page.AddProcess()
		w.Header().Set("Content-Type", exposition.ContentType)
		_, _ = io.WriteString(w, page.String()) // the client has gone
	})
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		status := s.agent.Load().status()
		w.Header().Set("Content-Type", "application/json")
		if status.State != mesh.OK {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{ // the client has gone
			"version": format, "state": status.State, "wanted_commit": status.WantedCommit, "applied_commit": status.AppliedCommit,
		})
	})
	web := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	s.helpers.Go(func() { _ = web.Serve(listener) }) // it ends only by Close
	return func() {
		_ = web.Close()
		_ = listener.Close() // at once, in case Serve has yet to take it
	}, nil
}

func (a *agent) addMetrics(page *exposition.Page) {
	gauge := func(name, help string, value float64, labels ...string) {
		page.Gauge("pullet_"+name, help, value, labels...)
	}
	counter := func(name, help string, value float64, labels ...string) {
		page.Counter("pullet_"+name, help, value, labels...)
	}
	flag := func(b bool) float64 {
		if b {
			return 1
		}
		return 0
	}
	seconds := func(t time.Time) float64 { return float64(max(t.Unix(), 0)) }

	s, runs := a.status(), a.memory.runCounts()
	for _, state := range []string{mesh.OK, mesh.Failed, mesh.Stale, mesh.Paused} {
		gauge("state", "1 for the state that the host is in.", flag(s.State == state), "state", state)
		if state != mesh.Paused {
			counter("runs_total", "Runs, by the state that they left.", float64(runs[state]), "state", state)
		}
	}
	gauge("state_since_timestamp_seconds", "When the host entered its state.", seconds(s.Since))
	gauge("info", "What the host follows and has applied.", 1,
		"environment", s.Environment, "wanted_commit", s.WantedCommit, "applied_commit", s.AppliedCommit)
	gauge("pinned", "1 while the host is pinned.", flag(s.Pin != nil))
	gauge("held", "1 while a rollout holds a commit back.", flag(s.Held))
	gauge("problems", "Faults that do not stop enforcement; see pullet status.", float64(len(s.Problems)))

	if fresh, faults := a.source.RelayState(); len(fresh)+len(faults) > 0 {
		gauge("relays", "Hosts that are named as relays.", float64(len(fresh)+len(faults)))
		gauge("relays_fresh", "Relays whose word on git is taken now.", float64(len(fresh)))
		counter("code_sent_bytes_total", "Bytes of code that peers have fetched from this host.", float64(a.codeFleet.sent.Load()))
	}
	if a.config.Identity.Enabled() {
		gauge("certificate_expiry_timestamp_seconds", "When the host's certificate or its CA's ends; 0 if it cannot be used.", seconds(s.CertifiedUntil))
	}
	last := Summary{}
	if s.LastRun != nil {
		last = *s.LastRun
	}
	gauge("last_run_timestamp_seconds", "When the last run ended.", seconds(last.Ended()))
	gauge("last_run_duration_seconds", "How long the last run took.", last.Seconds)
	for outcome, n := range map[string]int{
		"total": last.Counts.Total, "changed": last.Counts.Changed, "failed": last.Counts.Failed,
		"skipped": last.Counts.Skipped, "refreshed": last.Counts.Refreshed, "pending": last.Counts.Pending,
	} {
		gauge("last_run_resources", "Resources of the last run.", float64(n), "outcome", outcome)
	}
	if m := s.Mesh; m != nil {
		gauge("mesh_warm", "1 once the host has synced with the mesh.", flag(m.Warm))
		gauge("mesh_members", "Hosts in reach.", float64(m.Members))
		gauge("mesh_hosts", "Hosts known.", float64(m.Hosts))
		gauge("mesh_synced_timestamp_seconds", "When the cache was last compared with a peer's.", seconds(m.Synced))
		for reason, n := range m.Dropped {
			counter("mesh_dropped_total", "Records and frames refused.", float64(n), "reason", reason)
		}
	}
}
