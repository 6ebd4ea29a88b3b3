// Package unitbus asks systemd about its units, and hears when they change, with no command and no bus daemon between.
package unitbus

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// Socket is where systemd listens. Only root may connect.
const Socket = "/run/systemd/private"

const (
	timeout     = 2 * time.Second
	managerPath = "/org/freedesktop/systemd1"
	unitsPath   = managerPath + "/unit/"
	managerType = "org.freedesktop.systemd1.Manager"
	unitType    = "org.freedesktop.systemd1.Unit"
	properties  = "org.freedesktop.DBus.Properties"
)

// Conn is a connection to systemd. Its questions give "" on any failure, and a nil Conn always fails.
type Conn struct {
	bus      *dbus.Conn
	answered atomic.Bool
}

// Dial connects to a socket.
func Dial(socket string) (*Conn, error) {
	bus, err := dbus.Dial("unix:path="+socket, dbus.WithSignalHandler(dbus.NewSequentialSignalHandler()))
	if err != nil {
		return nil, err
	}
	giveUp := time.AfterFunc(timeout, func() { _ = bus.Close() })
	defer giveUp.Stop()
	if err := bus.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))}); err != nil {
		_ = bus.Close()
		return nil, fmt.Errorf("systemd at %s: %w", socket, err)
	}
	return &Conn{bus: bus}, nil
}

// Close hangs up.
func (c *Conn) Close() {
	if c != nil {
		_ = c.bus.Close()
	}
}

// Connected is false once either side has hung up, as systemd does when it is upgraded.
func (c *Conn) Connected() bool { return c != nil && c.bus.Connected() }

// Property gives a property of a unit that is text, such as "ActiveState". The unit's name must be whole.
func (c *Conn) Property(unit, name string) string {
	if unit == "" {
		return ""
	}
	return ask[string](c, unitsPath+sdbus.PathBusEscape(unit), properties+".Get", unitType, name)
}

// StateChanged gives the time at which a unit last started, stopped or the like.
func (c *Conn) StateChanged(unit string) time.Time {
	microseconds := ask[uint64](c, unitsPath+sdbus.PathBusEscape(unit), properties+".Get", unitType, "StateChangeTimestamp")
	return time.UnixMicro(int64(microseconds))
}

// FileState says whether a unit is enabled. It reads the disk anew, unlike the unit's property of that meaning.
func (c *Conn) FileState(unit string) string {
	if unit == "" {
		return ""
	}
	return ask[string](c, managerPath, managerType+".GetUnitFileState", unit)
}

// ShuttingDown reports whether the machine is on its way down.
func (c *Conn) ShuttingDown() bool {
	return ask[string](c, managerPath, properties+".Get", managerType, "SystemState") == "stopping"
}

// ask gives the zero value on any failure.
func ask[T any](c *Conn, path, method string, args ...any) T {
	var answer, none T
	if !c.Connected() {
		return none
	}
	object := c.bus.Object("org.freedesktop.systemd1", dbus.ObjectPath(path))
	pending := object.Go(method, 0, nil, args...)
	if !c.await(object, pending) || pending.Store(&answer) != nil {
		return none
	}
	return answer
}

// await waits for an answer. A call that it gives up on is dropped when that comes, or with the connection.
func (c *Conn) await(object dbus.BusObject, pending *dbus.Call) (answered bool) {
	giveUp := time.After(timeout)
	for wait := 2 * time.Millisecond; ; wait *= 2 {
		// If systemd reads the first question together with the end of the handshake, it leaves it in its buffer until more arrives.
		var nudge <-chan time.Time
		if !c.answered.Load() {
			nudge = time.After(wait)
		}
		select {
		case <-pending.Done:
			c.answered.Store(true)
			return true
		case <-giveUp:
			return false
		case <-nudge:
			object.Go("org.freedesktop.DBus.Peer.Ping", dbus.FlagNoReplyExpected, nil)
		}
	}
}

// Key gives the name by which Listen tells of a unit. It is the same for all the unit's aliases.
func (c *Conn) Key(unit string) string {
	if id := c.Property(unit, "Id"); id != "" {
		unit = id
	}
	return sdbus.PathBusEscape(unit)
}

// AnyUnit is the key of a change that may concern them all, such as one being enabled.
const AnyUnit = ""

// Listen calls changed with the key of each unit whose state may have changed, until the connection ends.
// It starts with AnyUnit, for all that went before. On this socket, systemd tells everything unasked.
func (c *Conn) Listen(changed func(key string)) {
	signals := make(chan *dbus.Signal)
	c.bus.Signal(signals)
	changed(AnyUnit)
	for {
		select {
		case <-c.bus.Context().Done():
			return
		case signal, open := <-signals:
			if !open {
				return
			}
			key, ofUnit := strings.CutPrefix(string(signal.Path), unitsPath)
			switch {
			case ofUnit && signal.Name == properties+".PropertiesChanged":
				changed(key)
			case signal.Name == managerType+".UnitFilesChanged", signal.Name == managerType+".Reloading":
				changed(AnyUnit)
			}
		}
	}
}
