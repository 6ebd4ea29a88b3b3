package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

func (a *agent) newTurnGate(log diag.Log) *turns.Gate {
	return &turns.Gate{
		Host: a.host.Certname, StateDir: a.config.StateDir, Vault: a.host.Secrets, Log: log, Sickness: a.checkHealth,
		Rules: sync.OnceValue(func() []turn.Rule { return a.turnRules(log) }),
	}
}

// turnRules gives the turns in force. A host in no mesh keeps no policy, and so goes by the release that it applies.
func (a *agent) turnRules(log diag.Log) []turn.Rule {
	if node := a.joined(); node != nil {
		return node.Turns()
	}
	if a.source == nil {
		return nil
	}
	snapshot, err := a.source.Snapshot(a.state.Get().Good.Snapshot)
	if err != nil {
		return nil // there is no release yet
	}
	text, err := os.ReadFile(filepath.Join(snapshot.Dir, policyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var policy *mesh.Policy
	if err == nil {
		policy, err = mesh.ParsePolicy(policyFile, text)
	}
	if err != nil {
		log.Printf(diag.Warning, "No turn is taken, as the policy cannot be read: %v", err)
		return nil
	}
	return policy.Turns(a.host.Certname)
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
	gate := a.newTurnGate(a.base)
	before, _ := turns.ReadBook(a.config.StateDir) // Settle meets the same error
	_, book, err := gate.Settle(ctx, nil)
	if err != nil {
		return // the next run reports it
	}
	a.postTurns(book.Note)

	worthARun := len(book.Held) < len(before.Held) // the host can be ok again
	// A run that found no place though the lock shows one, as with no right to write it, is left to the usual retries.
	mayTry := time.Since(a.lastTurnTry) >= turnPoll && a.holds.Read(time.Now()).Pause == nil
	for name := range book.Waiting {
		worthARun = worthARun || mayTry && gate.IsFree(ctx, name)
	}
	if worthARun {
		a.lastTurnTry = time.Now()
		a.trigger(schedule.Trigger{Cause: schedule.TurnFree})
	}
}
