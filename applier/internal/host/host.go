// Package host is how resource types reach the machine: commands, files, accounts and
// sources, each in a way that is safe for root.
package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/fetch"
	"example.com/pullet/internal/sys/unitbus"
)

// Host is the machine for the length of one run. Its zero value works. It belongs to one goroutine.
type Host struct {
	Facts       *pcore.Hash
	Environment string
	Modules     map[string]string // name to directory
	ModuleDirs  []string          // in order of precedence
	VendorDirs  []string          // whose modules are no part of puppet:///plugins
	Mounts      map[string]string // the folders of custom mount points, by name
	StateDir    string            // "" if nothing may be kept
	Log         diag.Log
	Mask        *mask.Set
	Release     chan struct{} // a value here ends the wait for a command, as if it had succeeded
	// Hold is asked whether the resource being applied may leave a draft unwritten until CommitDrafts. It may be nil.
	Hold     func(name string) bool
	Mending  bool            // the run applies only what has drifted
	Stop     <-chan struct{} // closed when the run is to stop; may be nil
	Resource func() string   // names the resource that is being applied; may be nil
	Type     string          // of that resource, or ""

	tended        map[string]any // by resource type
	cache         map[any]any
	lasting       map[any]any
	client        *fetch.Client
	passwd, group accountSource
	generation    int // counts the calls of Changed
	drafts        map[string]*draft
	held          []string      // the drafts with edits that are not written yet
	stopGrace     time.Duration // replaces the constant, in tests
	systemd       *unitbus.Conn
	folder        heldFolder
	orphans       []runningCommand
}

// Close releases what the run held.
func (h *Host) Close() {
	h.systemd.Close()
	h.folder.release()
	if h.client != nil {
		h.client.Close()
	}
}

// Cached returns what load last gave for key, unless something has changed since.
// Errors are not kept. A key should be of a type of the caller's own.
func Cached[T any](h *Host, key any, load func() (T, error)) (T, error) {
	if v, ok := h.cache[key]; ok {
		kept, _ := v.(T) // where T is an interface, nil is no T
		return kept, nil
	}
	v, err := load()
	if err == nil {
		if h.cache == nil {
			h.cache = map[any]any{}
		}
		h.cache[key] = v
	}
	return v, err
}

// Lasting returns the run's one T for a key, which starts as the zero value. Unlike what is Cached, it outlasts
// changes, so it suits what costs much to build and little to check.
func Lasting[T any](h *Host, key any) *T {
	if h.lasting == nil {
		h.lasting = map[any]any{}
	}
	if h.lasting[key] == nil {
		h.lasting[key] = new(T)
	}
	return h.lasting[key].(*T)
}

// Tended is Cached for what the resources of one type keep current themselves: only the changes of other
// types drop it. A resource that cannot bring it up to date after its change must call Untend.
func Tended[T any](h *Host, typ string, load func() (T, error)) (T, error) {
	if v, ok := h.tended[typ]; ok {
		return v.(T), nil
	}
	v, err := load()
	if err == nil {
		if h.tended == nil {
			h.tended = map[string]any{}
		}
		h.tended[typ] = v
	}
	return v, err
}

// Untend has Tended load afresh.
func (h *Host) Untend(typ string) { delete(h.tended, typ) }

// Changed drops all that was read ahead. Every change, refresh, write and command calls it.
func (h *Host) Changed() {
	clear(h.cache)
	maps.DeleteFunc(h.tended, func(typ string, _ any) bool { return typ != h.Type })
	h.passwd, h.group = accountSource{}, accountSource{}
	h.folder.release()
	h.generation++
}

// Sleep waits, and returns false at once if the run is to stop.
func (h *Host) Sleep(d time.Duration) bool {
	select {
	case <-h.Stop:
		return false
	case <-time.After(d):
		return true
	}
}

// Fact returns a fact as text, such as Fact("os", "family"), or "".
func (h *Host) Fact(path ...string) string { return Dig(h.Facts, path...) }

// Dig returns the scalar at a path of keys as text, or "".
func Dig(facts *pcore.Hash, path ...string) string {
	var v pcore.Value = facts
	for _, key := range path {
		hash, _ := v.(*pcore.Hash)
		v, _ = hash.Field(key)
	}
	switch v.(type) {
	case pcore.String, pcore.Integer, pcore.Float, pcore.Boolean:
		return fmt.Sprint(v)
	}
	return ""
}

// UntilStop gives a context that also ends when the run is to stop, for a wait in which nothing is half done.
func (h *Host) UntilStop(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-h.Stop:
			cancel(errors.New("the run was stopped"))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// Systemd gives the run's connection to systemd. It is nil, and so answers nothing, where there is none to be had.
func (h *Host) Systemd() *unitbus.Conn {
	if !h.systemd.Connected() {
		h.systemd.Close()
		h.systemd, _ = unitbus.Dial(unitbus.Socket) // the caller falls back on systemctl
	}
	return h.systemd
}
