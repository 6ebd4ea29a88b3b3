package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"golang.org/x/net/proxy"

	"example.com/pullet/internal/sys/fetch"
)

// streamLink is a conversation on one connection, as over SSH and git://.
type streamLink struct {
	to   io.Writer
	from *packets
}

func (l streamLink) greeting() (*packets, error) { return l.from, nil }

func (l streamLink) send(request []byte) (*packets, error) {
	_, err := l.to.Write(request)
	return l.from, err
}

// close says goodbye, or the server would log an error at each poll.
func (l streamLink) close() { _, _ = io.WriteString(l.to, flushPacket) }

func (r *Remote) hostAndPort(usual int) string {
	return net.JoinHostPort(strings.Trim(r.endpoint.Host, "[]"), strconv.Itoa(cmp.Or(r.endpoint.Port, usual)))
}

// serverPath is the path as git sends it: host/~user/repo stands for ~user/repo.
func (r *Remote) serverPath() string {
	if strings.HasPrefix(r.endpoint.Path, "/~") {
		return r.endpoint.Path[1:]
	}
	return r.endpoint.Path
}

// connected calls use on a connection that is closed as soon as the server falls silent or ctx ends.
func (r *Remote) connected(ctx context.Context, address string, use func(net.Conn) error) error {
	ctx, dog := fetch.Watch(ctx, r.access.Timeout)
	defer dog.Stop()
	conn, err := proxy.Dial(ctx, "tcp", address) // follows ALL_PROXY
	if err == nil {
		defer conn.Close()
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		err = use(watchedConn{conn, dog})
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

type watchedConn struct {
	net.Conn
	dog *fetch.Watchdog
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.dog.Feed()
	}
	return n, err
}

func (r *Remote) overTCP(ctx context.Context, prefixes []string, choose func(Refs) Pack) error {
	const usualPort = 9418
	address := r.hostAndPort(usualPort)
	return r.connected(ctx, address, func(conn net.Conn) error {
		host := strings.TrimSuffix(address, ":"+strconv.Itoa(usualPort))
		request := fmt.Sprintf("git-upload-pack %s\x00host=%s\x00\x00version=2\x00", r.serverPath(), host)
		if _, err := fmt.Fprintf(conn, "%04x%s", lengthDigits+len(request), request); err != nil {
			return err
		}
		s := &session{link: streamLink{conn, newPackets(conn)}, prefixes: prefixes}
		return s.converse(choose)
	})
}
