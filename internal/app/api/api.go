// Package api declares what can be asked of a host: each route once, with its types, and
// whether it reads the host or changes it.
//
// The daemon serves every route on its control socket. Peers and the web page get a Mux cut
// down by Mux.Reading, which can hold no route that changes anything.
package api

import (
	"context"
	"encoding/json"
	"fmt"

	"example.com/pullet/internal/diag"
)

// Access is what a route may do to a host.
type Access int

// A route that declares neither cannot be served.
const (
	Read Access = iota + 1
	Change
)

// None is the input or the output of a route that has none.
type None struct{}

// Route is one kind of request. In and Out travel as JSON, so their fields are a promise.
type Route[In, Out any] struct {
	Name   string
	Access Access
}

// Caller carries a request to a host, and decodes the answer into out.
type Caller interface {
	Call(ctx context.Context, route string, in, out any) error
}

// Call makes the request.
func (r Route[In, Out]) Call(ctx context.Context, host Caller, in In) (Out, error) {
	var out Out
	err := host.Call(ctx, r.Name, in, &out)
	return out, err
}

// Serve has m answer the route with f.
func (r Route[In, Out]) Serve(m *Mux, f func(context.Context, In) (Out, error)) {
	r.Stream(m, func(ctx context.Context, in In, _ diag.Log) (Out, error) { return f(ctx, in) })
}

// Stream is Serve for long work: what f sends to log reaches the caller meanwhile.
func (r Route[In, Out]) Stream(m *Mux, f func(ctx context.Context, in In, log diag.Log) (Out, error)) {
	m.add(r.Name, r.Access, func(ctx context.Context, body json.RawMessage, log diag.Log) (any, error) {
		var in In
		if len(body) > 0 {
			if err := json.Unmarshal(body, &in); err != nil {
				return nil, fmt.Errorf("read the request: %w", err)
			}
		}
		return f(ctx, in, log)
	})
}
