package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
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

func (a *agent) openSocket() (listener *net.UnixListener, err error) {
	err = atSocket(a.config.StateDir, func(path string) error {
		_ = os.Remove(path) // a dead daemon's; if it stays, listening fails
		if listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path}); err != nil {
			return err
		}
		listener.SetUnlinkOnClose(false) // by then the path means something else
		return os.Chmod(path, 0o600)
	})
	if err != nil {
		err = fmt.Errorf("commands cannot reach this daemon through %s: %w", a.path(socketFile), err)
	}
	a.problem(aboutSocket, err)
	return listener, err
}

// serveSocket answers clients until ctx ends. On a disk that refuses the socket it keeps trying.
func (a *agent) serveSocket(ctx context.Context, running *sync.WaitGroup) {
	listener, err := a.openSocket()
	running.Go(func() {
		for err != nil {
			if !sleep(ctx, min(a.config.Interval, 10*time.Second)) {
				return
			}
			listener, err = a.openSocket()
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		for ctx.Err() == nil {
			conn, err := listener.AcceptUnix()
			if err != nil {
				sleep(ctx, 100*time.Millisecond)
				continue
			}
			running.Go(func() { a.answer(ctx, conn) })
		}
	})
}

func (a *agent) answer(ctx context.Context, conn *net.UnixConn) {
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
	err := checkPeer(conn)
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&r)
	}
	var result json.RawMessage
	if err == nil {
		result, err = a.handle(ctx, r, func(e diag.Entry) { send(frame{Log: pack(e, a.options.Mask)}) })
	}
	if err != nil {
		send(frame{Error: a.options.Mask.Hide(err.Error())})
		return
	}
	send(frame{Result: result})
}

func (a *agent) handle(ctx context.Context, r request, log diag.Log) (json.RawMessage, error) {
	if r.Version > format {
		return nil, errors.New("the running daemon is older than this command: restart it")
	}
	return a.routes.Handle(ctx, r.Route, r.Body, log)
}

// checkPeer backs up the socket's mode, which is set only after it exists.
func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	if failure := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }); failure != nil {
		return failure
	}
	if err == nil && peer.Uid != 0 && int(peer.Uid) != os.Geteuid() {
		return errors.New("only the daemon's own user may control it")
	}
	return err
}
