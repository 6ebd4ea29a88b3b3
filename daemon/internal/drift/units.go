package drift

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"example.com/pullet/internal/sys/unitbus"
)

// unitWatch is the Watcher's state for systemd's units.
type unitWatch struct {
	socket string
	wanted chan struct{} // has a value when a catalog has units and there is no connection
	conn   *unitbus.Conn // nil while there is none
	byKey  map[string][]*place
}

func (u *unitWatch) lookAt(unit string) look {
	state := u.conn.Property(unit, "ActiveState")
	// A unit on its way somewhere is left to arrive: someone is restarting it, or systemd is about to.
	atRest := state == "active" || state == "inactive" || state == "failed"
	return look{taken: true, inTransit: !atRest, unit: state + " " + u.conn.FileState(unit)}
}

// indexUnits learns what systemd calls each unit.
func (w *Watcher) indexUnits() {
	u := &w.units
	u.byKey = map[string][]*place{}
	for _, p := range w.places {
		if p.unit == "" {
			continue
		}
		if u.conn == nil {
			signal(u.wanted)
			return
		}
		key := u.conn.Key(p.unit)
		u.byKey[key] = append(u.byKey[key], p)
		if !p.seen.taken {
			w.greet(p)
		}
	}
}

// greet takes the first look at a unit, which may have changed since the run checked it.
func (w *Watcher) greet(p *place) {
	p.seen = w.lookAt(p)
	if w.units.conn.StateChanged(p.unit).After(w.lastKnown(p)) {
		p.suspect = true
		w.disturb(p, unknown)
	}
}

// listenToUnits connects once there are units, and again whenever systemd hangs up.
func (w *Watcher) listenToUnits(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.units.wanted:
		}
		conn, err := w.dialSystemd(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			continue // the host has another init system, whose services only full runs mend
		}
		if err != nil {
			w.hooks.Trouble(UnitsUnwatched, fmt.Errorf("cannot hear systemd (%w), so only full runs mend services", err))
			continue // the next full run asks again
		}
		w.hooks.Trouble(UnitsUnwatched, nil)
		stop := context.AfterFunc(ctx, conn.Close)
		w.useConn(conn)
		conn.Listen(w.hearOfUnit)
		stop()
		conn.Close()
		w.useConn(nil)
	}
}

// dialSystemd tries for a few seconds, which is how long systemd takes to execute itself again.
func (w *Watcher) dialSystemd(ctx context.Context) (conn *unitbus.Conn, err error) {
	const tries, gap = 20, 250 * time.Millisecond
	for range tries {
		conn, err = unitbus.Dial(w.units.socket)
		if err == nil {
			break
		}
		select {
		case <-ctx.Done():
			return nil, fs.ErrNotExist // nothing to report
		case <-time.After(gap):
		}
	}
	return conn, err
}

func (w *Watcher) useConn(conn *unitbus.Conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.units.conn = conn
	w.indexUnits()
}

func (w *Watcher) hearOfUnit(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for known, places := range w.units.byKey {
		if key != unitbus.AnyUnit && key != known {
			continue
		}
		for _, p := range places {
			w.disturb(p, unknown)
		}
	}
}
