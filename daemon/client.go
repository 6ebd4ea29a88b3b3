package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"
	"syscall"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/config"
	"example.com/pullet/mesh"
)

// Client makes requests of a host: of its daemon if one is running, and otherwise in this process.
type Client struct {
	options Options
	config  *config.Config

	mu    sync.Mutex
	local *agent
}

// NewClient loads the settings. It connects only when called.
func NewClient(o Options) (*Client, error) {
	c, err := o.Load()
	return &Client{options: o, config: c}, err
}

// Close leaves the mesh, if a request joined it.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeLocal()
}

func (c *Client) closeLocal() {
	if c.local != nil {
		c.local.leaveMesh()
		c.local.events.Flush()
	}
}

// Running reports whether a daemon answers.
func (c *Client) Running() bool {
	conn, _ := c.dial()
	return conn != nil && conn.Close() == nil
}

// dial gives neither a connection nor an error when no daemon is running.
func (c *Client) dial() (conn net.Conn, err error) {
	err = atSocket(c.config.StateDir, func(path string) error {
		conn, err = net.Dial("unix", path)
		return err
	})
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return dialAbstract(c.config.StateDir), nil
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s is closed to this user; try again as root", c.config.StateDir)
	}
	return nil, fmt.Errorf("reach the daemon in %s: %w", c.config.StateDir, err)
}

// Call makes one request, and decodes its answer into out. What it logs goes to Options.Log.
//
//	route             in        out
//	status            nil       Status
//	run               Request   Report
//	pause, pin        Hold      Status
//	resume, unpin     nil       Status
//	history           a limit   []Summary
//	report            an ID     Report; 0 is the newest
//	why               Target    why.Answer
//	try-vault         nil       nothing
//	skew              nil       a Duration
//
//	fleet, members, exports   nil            Survey
//	peer-facts                names          []HostFacts
//	prepare-order             mesh.Request   mesh.Order
//	submit-order              it, signed     nothing
//	rotation                  nil            mesh.Rotation
func (c *Client) Call(ctx context.Context, route string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	r := request{Version: format, Route: route, Body: body, NoDebug: c.options.NoDebug}
	conn, err := c.dial()
	if err != nil {
		return err
	}
	var result json.RawMessage
	if conn != nil {
		result, err = c.remote(ctx, conn, r)
	} else {
		result, err = c.standIn(ctx, r)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(result, out)
}

func (c *Client) remote(ctx context.Context, conn net.Conn, r request) (json.RawMessage, error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	err := json.NewEncoder(conn).Encode(r)
	for frames := json.NewDecoder(conn); err == nil; {
		var f frame
		err = frames.Decode(&f)
		switch {
		case f.Log != nil:
			c.options.Log.Emit(f.Log.unpack())
		case f.Error != "":
			return nil, errors.New(f.Error)
		case f.Result != nil:
			return f.Result, nil
		}
	}
	if ctx.Err() != nil {
		return nil, errors.New("stopped waiting; the daemon carries on")
	}
	return nil, fmt.Errorf("the daemon stopped answering: %w", err)
}

func (c *Client) standIn(ctx context.Context, r request) (json.RawMessage, error) {
	mode := mesh.Visitor
	switch {
	case c.config.Mesh.Observer && isAboutOwnHost(r.Route):
		return nil, errObserver
	case c.config.Mesh.Observer:
		mode = mesh.Observer
	case r.Route == api.Run.Name:
		mode = mesh.Timer
	}
	local, err := c.localAgent(mode)
	if err != nil {
		return nil, err
	}
	return local.routes.Handle(ctx, r.Route, r.Body, nil) // its own log is already ours
}

func (c *Client) localAgent(mode mesh.Mode) (_ *agent, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.local == nil || c.local.mode != mode {
		c.closeLocal()
		c.local, err = newAgent(c.config, c.options, mode, nil)
		if err != nil {
			return nil, err
		}
	}
	return c.local, c.local.load()
}
