package api

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"example.com/pullet/internal/diag"
)

// Mux finds the handler of a route. Once filled, it may be used by many goroutines.
type Mux struct {
	// Log gets the stack of a handler that panics.
	Log      diag.Log
	handlers map[string]handler
}

type handler struct {
	access Access
	answer answerFunc
}

type answerFunc func(ctx context.Context, body json.RawMessage, log diag.Log) (any, error)

// UnknownRouteError is the answer to a route that a Mux does not serve.
type UnknownRouteError struct{ Name string }

func (e *UnknownRouteError) Error() string {
	return fmt.Sprintf("the running daemon does not know '%s': restart it, so that it matches this command", e.Name)
}

func (m *Mux) add(name string, access Access, answer answerFunc) {
	if access != Read && access != Change {
		panic("api: route " + name + " is marked neither Read nor Change")
	}
	if _, taken := m.handlers[name]; taken {
		panic("api: route " + name + " is served twice")
	}
	if m.handlers == nil {
		m.handlers = map[string]handler{}
	}
	m.handlers[name] = handler{access, answer}
}

// Reading gives a Mux with those of the named routes that only read.
func (m *Mux) Reading(names ...string) *Mux {
	chosen := &Mux{Log: m.Log}
	for _, name := range names {
		if h := m.handlers[name]; h.access == Read {
			chosen.add(name, h.access, h.answer)
		}
	}
	return chosen
}

// Handle answers one request. A panic in its handler costs that request, and nothing more.
func (m *Mux) Handle(ctx context.Context, route string, body json.RawMessage, log diag.Log) (result json.RawMessage, err error) {
	h, known := m.handlers[route]
	if !known {
		return nil, &UnknownRouteError{route}
	}
	defer func() {
		if bug := recover(); bug != nil {
			result, err = nil, fmt.Errorf("internal error in '%s': %v", route, bug)
			m.Log.Printf(diag.Err, "%v\n%s", err, debug.Stack())
		}
	}()
	out, err := h.answer(ctx, body, log)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}

// Call makes a Mux a Caller, for requests within the process.
func (m *Mux) Call(ctx context.Context, route string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	result, err := m.Handle(ctx, route, body, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(result, out)
}
