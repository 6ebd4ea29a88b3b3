package daemon

import (
	"context"
	"encoding/json"
	"fmt"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// handler answers one request. What it sends to log reaches the client while it works.
type handler func(ctx context.Context, in json.RawMessage, log diag.Log) (any, error)

// route finds a handler by the name that Client.Call was given.
func (a *agent) route(name string) handler {
	switch name {
	case "status":
		return typed(func(context.Context, struct{}) (Status, error) { return a.status(), nil })
	case "run":
		return func(ctx context.Context, in json.RawMessage, log diag.Log) (any, error) {
			return typed(func(ctx context.Context, r Request) (Report, error) { return a.runOnRequest(ctx, r, log) })(ctx, in, log)
		}
	case "pause":
		return typed(a.pause)
	case "resume":
		return typed(func(context.Context, struct{}) (Status, error) { return a.lift(pauseFile) })
	case "pin":
		return typed(a.pin)
	case "unpin":
		return typed(func(context.Context, struct{}) (Status, error) { return a.lift(pinFile) })
	case "history":
		return typed(a.history)
	case "report":
		return typed(a.report)
	}
	if h := a.meshRoute(name); h != nil {
		return h
	}
	if h := a.explainRoute(name); h != nil {
		return h
	}
	return func(context.Context, json.RawMessage, diag.Log) (any, error) {
		return nil, fmt.Errorf("the running daemon does not know '%s': restart it, so that it matches this command", name)
	}
}

// typed makes a handler of a function on Go values.
func typed[In, Out any](f func(context.Context, In) (Out, error)) handler {
	return func(ctx context.Context, raw json.RawMessage, _ diag.Log) (any, error) {
		var in In
		if err := json.Unmarshal(raw, &in); err != nil {
			return nil, fmt.Errorf("read the request: %w", err)
		}
		return f(ctx, in)
	}
}

func (a *agent) runOnRequest(ctx context.Context, r Request, log diag.Log) (Report, error) {
	if a.mode != mesh.Daemon {
		return a.run(ctx, r, "request", log)
	}
	defer offer(a.ran, struct{}{})
	return a.run(a.life, r, "request", log)
}
