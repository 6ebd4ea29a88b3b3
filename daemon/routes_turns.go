package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/daemon/internal/turns"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

func (a *agent) turnRoutes(m *api.Mux) {
	api.GetTurns.Serve(m, a.listTurns)
	api.ReleaseTurn.Serve(m, a.releaseTurn)
}

// listTurns takes the holders from Vault, and the waiters from their own word.
func (a *agent) listTurns(ctx context.Context, _ api.None) (api.Turns, error) {
	node, err := a.synced(ctx)
	if errors.Is(err, errNoMesh) && a.mode != mesh.Daemon {
		err = a.load()
	}
	if err != nil && !errors.Is(err, errNoMesh) {
		return api.Turns{}, err
	}
	notes := a.turnNotes(node)
	all := api.Turns{Version: format, Turns: []turn.Standing{}}
	for _, rule := range a.turnRules() {
		if rule.Unreadable != "" {
			continue
		}
		standing := turn.Standing{Name: rule.Name, AtMost: rule.AtMost, Lock: rule.Lock, Holders: []turn.Claim{}, Waiters: []turn.Claim{}}
		holders, err := turns.Lock{Vault: a.host.Secrets, Path: rule.Lock}.Holders(ctx)
		if err != nil {
			standing.Error = err.Error()
		}
		standing.Holders = append(standing.Holders, holders...)
		for _, note := range notes {
			if claim, waits := note.Waiting[rule.Name]; waits && !turns.Holds(holders, claim.Host) {
				standing.Waiters = append(standing.Waiters, claim)
			}
		}
		all.Turns = append(all.Turns, standing)
	}
	return all, nil
}

func (a *agent) turnNotes(node *mesh.Node) (notes []turns.Note) {
	if node == nil {
		book, _ := turns.ReadBook(a.config.StateDir) // each run reports a fault of it
		return []turns.Note{book.Note}
	}
	for _, signed := range node.Notes(mesh.TurnNotes) {
		var note turns.Note
		_ = json.Unmarshal(signed.Body, &note) // one that cannot be read waits for nothing
		for name, claim := range note.Waiting {
			claim.Host = signed.Name // a host speaks only for itself
			note.Waiting[name] = claim
		}
		notes = append(notes, note)
	}
	return notes
}

func (a *agent) releaseTurn(ctx context.Context, request api.TurnRelease) (api.None, error) {
	all, err := a.listTurns(ctx, api.None{})
	if err != nil {
		return api.None{}, err
	}
	i := slices.IndexFunc(all.Turns, func(s turn.Standing) bool { return s.Name == request.Turn })
	if i < 0 {
		return api.None{}, fmt.Errorf("%s has no turn named '%s'", policyFile, request.Turn)
	}
	if err := (turns.Lock{Vault: a.host.Secrets, Path: all.Turns[i].Lock}).Release(ctx, request.Host); err != nil {
		return api.None{}, err
	}
	a.base.Printf(diag.Notice, "%s released the place of %s in the turn '%s'", request.By, request.Host, request.Turn)
	book, _ := turns.ReadBook(a.config.StateDir) // the cue matters more than the rest of the note
	book.Freed = time.Now().UTC()
	a.postTurns(book.Note)
	return api.None{}, nil
}
