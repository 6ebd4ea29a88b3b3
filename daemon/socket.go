package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
)

const socketFile = "control.sock"

// request is the one line of JSON that a client sends.
type request struct {
	Version int             `json:"version"`
	Route   string          `json:"route"`
	Body    json.RawMessage `json:"body"`
	// NoDebug spares both sides the entries that would not be shown.
	NoDebug bool `json:"no_debug,omitempty"`
}

// frame is a line of the answer: any number of Log, then one Result or Error.
type frame struct {
	Log    *entry          `json:"log,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// atSocket calls use with a path to the control socket that fits an address, however deep the state folder lies.
func atSocket(stateDir string, use func(path string) error) error {
	dir, err := os.Open(stateDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketFile))
}

// abstractAddress names a socket that needs no disk. It has no mode, so each end checks the other's user.
func abstractAddress(stateDir string) (*net.UnixAddr, error) {
	var dir unix.Stat_t
	if err := unix.Stat(stateDir, &dir); err != nil {
		return nil, err
	}
	return &net.UnixAddr{Name: fmt.Sprintf("@pullet/%d/%d", dir.Dev, dir.Ino)}, nil
}

// listen opens the control socket: in the state folder or, if the disk is full or read-only, at its abstract address.
func listen(stateDir string) (listener *net.UnixListener, err error) {
	err = atSocket(stateDir, func(path string) error {
		_ = os.Remove(path) // a dead daemon's; if it stays, listening fails
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return err
		}
		listener.SetUnlinkOnClose(false) // by then the path means something else
		_ = os.Chmod(path, 0o600)        // checkPeer stands in for it
		return nil
	})
	if err == nil {
		return listener, nil
	}
	address, abstractErr := abstractAddress(stateDir)
	if abstractErr == nil {
		listener, abstractErr = net.ListenUnix("unix", address)
	}
	if abstractErr != nil {
		return nil, fmt.Errorf("commands cannot reach this daemon through %s: %w", filepath.Join(stateDir, socketFile), err)
	}
	return listener, nil
}

// serveSocket answers clients until its result is called. If it cannot listen, it keeps trying.
func (s *server) serveSocket(stateDir string) (stop func(), err error) {
	ctx, stop := context.WithCancel(context.Background())
	open := func() *net.UnixListener {
		listener, err := listen(stateDir)
		s.agent.Load().problems.set(aboutSocket, err)
		return listener
	}
	listener := open() // now, so that it answers once the daemon says that it is ready
	s.helpers.Go(func() {
		for listener == nil {
			if !sleep(ctx, 10*time.Second) {
				return
			}
			listener = open()
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		s.accept(ctx, listener)
	})
	return stop, nil
}

func (s *server) accept(ctx context.Context, listener *net.UnixListener) {
	for ctx.Err() == nil {
		conn, err := listener.AcceptUnix()
		if err != nil {
			sleep(ctx, 100*time.Millisecond)
			continue
		}
		s.helpers.Go(func() { s.answer(conn) })
	}
}

func (s *server) answer(conn *net.UnixConn) {
	const patience, maxRequest = 5 * time.Second, 4 << 20
	defer conn.Close()
	var mu sync.Mutex
	gone := false
	send := func(f frame) {
		mu.Lock()
		defer mu.Unlock()
		if !gone { // a client that stops reading must not hold up a run
			_ = conn.SetWriteDeadline(time.Now().Add(patience))
			gone = json.NewEncoder(conn).Encode(f) != nil
		}
	}
	var r request
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	err := checkPeer(conn, uint32(os.Geteuid()))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&r)
	}
	var result json.RawMessage
	if err == nil {
		result, err = s.handle(r, func(e diag.Entry) {
			if e.Level > diag.Debug || !r.NoDebug {
				send(frame{Log: pack(e, s.options.Mask)})
			}
		})
	}
	if err != nil {
		send(frame{Error: s.options.Mask.Hide(err.Error())})
		return
	}
	send(frame{Result: result})
}

// handle gives a request to the agent in charge. One that a reload turns away goes to the next.
func (s *server) handle(r request, log diag.Log) (json.RawMessage, error) {
	if r.Version > format {
		return nil, errors.New("the running daemon is older than this command: restart it")
	}
	for {
		a := s.agent.Load()
		result, err := a.routes.Handle(s.life, r.Route, r.Body, log)
		if !errors.Is(err, errRetired) {
			return result, err
		}
		select {
		case <-a.replaced:
		case <-s.life.Done():
		}
		if s.agent.Load() == a {
			return nil, err
		}
	}
}

// checkPeer admits root and one other user at the far end of a connection.
func checkPeer(conn *net.UnixConn, user uint32) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	failure := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	if peer.Uid != 0 && peer.Uid != user {
		return errors.New("only the daemon's own user may control it")
	}
	return nil
}

// dialAbstract reaches a daemon whose disk refused it a socket, or gives nil. Anyone can listen
// at such an address, so only root and the state folder's owner are believed.
func dialAbstract(stateDir string) net.Conn {
	var dir unix.Stat_t
	address, err := abstractAddress(stateDir)
	if err != nil || unix.Stat(stateDir, &dir) != nil {
		return nil
	}
	conn, err := net.DialUnix("unix", nil, address)
	if err != nil {
		return nil
	}
	if checkPeer(conn, dir.Uid) != nil {
		_ = conn.Close()
		return nil
	}
	return conn
}
