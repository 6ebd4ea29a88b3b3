package gittest

import (
	"net"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"sync"
	"testing"
)

// HTTP serves the repositories under root with git's own backend.
func HTTP(t testing.TB, root string) http.Handler {
	return &cgi.Handler{
		Path: Need(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}
}

// Daemon serves the repositories under root with git daemon, and returns the URL of root.
func Daemon(t testing.TB, root string) string {
	git := Need(t, "git")
	return "git://" + Listen(t, func(conn net.Conn) {
		socket, err := conn.(*net.TCPConn).File()
		if err != nil {
			return
		}
		defer socket.Close()
		cmd := exec.Command(git, "daemon", "--inetd", "--export-all", "--log-destination=none", "--base-path="+root)
		cmd.Stdin, cmd.Stdout = socket, socket
		_ = cmd.Run() // the client sees any failure
	})
}

// Stalled returns the address of a server that accepts connections and never answers.
func Stalled(t testing.TB) string {
	return Listen(t, func(net.Conn) { <-t.Context().Done() })
}

// Listen serves each connection to a loopback port until the test ends, and returns the address.
func Listen(t testing.TB, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return listener.Addr().String()
}
