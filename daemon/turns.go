package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/turns"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

// This file ties a host to the policy's turns: see package turns for the rules.

// turnPoll is how often a host that holds a place checks its health, and one that waits looks at the lock, with no cue from a peer.
const turnPoll = 5 * time.Second

// turnTries spaces out the runs that find no place though the lock shows one, as with no right to write it.
type turnTries struct {
	last time.Time
	gap  time.Duration
}

// due reports whether to ask for a run, given whether a place is free.
func (t *turnTries) due(free bool) bool {
	if !free {
		t.gap = 0
		return false
	}
	if time.Since(t.last) < t.gap {
		return false
	}
	t.last, t.gap = time.Now(), min(max(2*t.gap, turnPoll), 5*time.Minute)
	return true
}

func (a *agent) newTurnGate(log diag.Log, rules func() []turn.Rule) *turns.Gate {
	return &turns.Gate{
		Host: a.host.Certname, StateDir: a.config.StateDir, Vault: a.host.Secrets, Log: log,
		Sickness: a.checkHealth, Rules: sync.OnceValue(rules),
	}
}

// settleTurns ends an apply. A place that has to be kept goes into the report, so that the host is not ok.
func (p *pass) settleTurns(ctx context.Context, applied *applier.Report) {
	if p.report.Noop {
		return
	}
	kept, book, err := p.turnGate.Settle(ctx, applied)
	if err != nil {
		kept = append(kept, applier.Wait{Resource: "The run", Reason: fmt.Sprintf("the record of its turns is unusable: %v", err)})
	}
	for _, place := range kept {
		p.log.Printf(diag.Warning, "%s: %s", place.Resource, place.Reason)
	}
	applied.Waiting = append(kept, applied.Waiting...)
	p.postTurns(book.Note)
	offer(p.turnsSettled, struct{}{})
}

// postTurns tells the peers, unless this host has never had a part in a turn.
func (a *agent) postTurns(note turns.Note) {
	node := a.joined()
	if node == nil || len(note.Waiting) == 0 && note.Freed.IsZero() && !a.hasPostedTurns(node) {
		return
	}
	body, _ := json.Marshal(note)       // it holds only text and times
	_ = node.Post(mesh.TurnNotes, body) // only a cue is lost, and the peers poll
}

func (a *agent) hasPostedTurns(node *mesh.Node) bool {
	for _, note := range node.Notes(mesh.TurnNotes) {
		if note.Name == a.host.Certname {
			return true
		}
	}
	return false
}

// tendTurns is the service that gives a place back once the host has recovered, and asks for a run when one is free.
// It waits for a first apply, which outlasts any restart that a killed run has left going.
func (a *agent) tendTurns(ctx context.Context) {
	var cues <-chan struct{}
	if node := a.joined(); node != nil {
		cues = node.NotesChanged(mesh.TurnNotes)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.turnsSettled:
		}
		for a.hasTurnBusiness() {
			select {
			case <-ctx.Done():
				return
			case <-cues:
			case <-time.After(turnPoll):
			}
			a.lookAtTurns(ctx)
		}
		a.turnTries = turnTries{}
	}
}

func (a *agent) hasTurnBusiness() bool {
	book, err := turns.ReadBook(a.config.StateDir)
	return err == nil && !book.Idle()
}

func (a *agent) lookAtTurns(ctx context.Context) {
	release, err := a.acquire(ctx)
	if err != nil {
		return // the daemon is stopping
	}
	defer release()
	gate := a.newTurnGate(a.base, a.turnRules)
	before, _ := turns.ReadBook(a.config.StateDir) // Settle meets the same error
	_, book, err := gate.Settle(ctx, nil)
	if err != nil {
		return // the next run reports it
	}
	a.postTurns(book.Note)

	gaveBack := len(book.Held) < len(before.Held) // so the host can be ok again
	free := false
	for name := range book.Waiting {
		free = free || gate.IsFree(ctx, name)
	}
	paused := a.holds.Read(time.Now()).Pause != nil
	mayTry := a.turnTries.due(free && !paused)
	if gaveBack || mayTry {
		a.trigger(schedule.Trigger{Cause: schedule.TurnFree})
	}
}
