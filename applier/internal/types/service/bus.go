package service

import (
	"context"
	"os"
	"strconv"
	"time"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

const (
	// privateSocket lets root talk to systemd with no bus daemon between.
	privateSocket = "unix:path=/run/systemd/private"
	busTimeout    = 2 * time.Second
	managerPath   = "/org/freedesktop/systemd1"
)

// call asks systemd a question whose answer is text. It gives "" on any failure, and systemctl is asked instead.
func call(ctx context.Context, socket, path, method string, args ...any) (answer string) {
	ctx, cancel := context.WithTimeout(ctx, busTimeout)
	defer cancel()
	conn, err := dbus.Dial(socket, dbus.WithContext(ctx))
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close() }()
	if conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))}) != nil {
		return ""
	}
	object := conn.Object("org.freedesktop.systemd1", dbus.ObjectPath(path))
	pending := object.GoWithContext(ctx, method, 0, nil, args...)
	// If systemd reads a question together with the end of the handshake, it leaves it in its buffer until more arrives.
	for wait := time.Millisecond; ; wait *= 2 {
		select {
		case reply := <-pending.Done:
			if reply.Store(&answer) != nil {
				return ""
			}
			return answer
		case <-ctx.Done():
			return ""
		case <-time.After(wait):
			object.Go("org.freedesktop.DBus.Peer.Ping", dbus.FlagNoReplyExpected, nil)
		}
	}
}

func unitProperty(ctx context.Context, unit, property string) string {
	if unit == "" {
		return ""
	}
	return call(ctx, privateSocket, managerPath+"/unit/"+sdbus.PathBusEscape(unit), "org.freedesktop.DBus.Properties.Get", "org.freedesktop.systemd1.Unit", property)
}

// unitFileState reads the disk anew, unlike the unit's property of the same name.
func unitFileState(ctx context.Context, unit string) string {
	if unit == "" {
		return ""
	}
	return call(ctx, privateSocket, managerPath, "org.freedesktop.systemd1.Manager.GetUnitFileState", unit)
}
