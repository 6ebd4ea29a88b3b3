package lib

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"example.com/pullet/internal/ruby"
)

var (
	errOpenTimeout = errors.New("execution expired")
	errReadTimeout = errors.New("Net::ReadTimeout")
)

// patience is open-uri's options open_timeout and read_timeout. Zero is no limit.
type patience struct{ open, read time.Duration }

// take reports whether an option is one of the two, and notes it.
func (p *patience) take(c *call, key, v value) bool {
	var limit *time.Duration
	switch key {
	case ruby.Symbol("open_timeout"):
		limit = &p.open
	case ruby.Symbol("read_timeout"):
		limit = &p.read
	default:
		return false
	}
	if v != nil {
		*limit = duration(c.Interp, v)
	}
	return true
}

// dialer gives connections that keep to the limits.
func (p *patience) dialer(system ruby.System) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if p.open > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, p.open, errOpenTimeout)
			defer cancel()
		}
		conn, err := system.Dial(ctx, network, address)
		switch {
		case err != nil && errors.Is(context.Cause(ctx), errOpenTimeout):
			return nil, errOpenTimeout
		case err != nil || p.read <= 0:
			return conn, err
		}
		return impatientConn{conn, p.read}, nil
	}
}

// impatientConn limits each read, as Net::HTTP does.
type impatientConn struct {
	net.Conn
	limit time.Duration
}

func (c impatientConn) Read(into []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(into)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errReadTimeout
	}
	return n, err
}

// raiseTimeout raises Net's own exception if err comes of one of the limits.
func raiseTimeout(c *call, err error) {
	for name, timeout := range map[string]error{"Net::OpenTimeout": errOpenTimeout, "Net::ReadTimeout": errReadTimeout} {
		if errors.Is(err, timeout) {
			c.Raise(c.Send(ruby.ObjectClass, "const_get", str(name)).(*ruby.Class), "%v", timeout)
		}
	}
}
