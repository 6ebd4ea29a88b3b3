package api

import (
	"context"
	"errors"
	"strings"
	"testing"

	"example.com/pullet/internal/diag"
)

var (
	divide = Route[int, int]{"divide", Read}
	reset  = Route[None, None]{"reset", Change}
)

func testMux(log diag.Log) *Mux {
	m := &Mux{Log: log}
	divide.Serve(m, func(_ context.Context, n int) (int, error) { return 12 / n, nil })
	reset.Serve(m, func(context.Context, None) (None, error) { return None{}, nil })
	return m
}

func TestPanicCostsOneRequest(t *testing.T) {
	var logged string
	m := testMux(func(e diag.Entry) { logged += e.Message })
	if _, err := divide.Call(t.Context(), m, 0); err == nil || !strings.Contains(err.Error(), "internal error in 'divide'") {
		t.Errorf("got %v", err)
	}
	if !strings.Contains(logged, "mux_test.go") {
		t.Errorf("the log lacks the stack: %s", logged)
	}
	if got, err := divide.Call(t.Context(), m, 4); got != 3 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestReadingHoldsNoRouteThatChanges(t *testing.T) {
	m := testMux(nil).Reading(divide.Name, reset.Name, "absent")
	if _, err := divide.Call(t.Context(), m, 4); err != nil {
		t.Error(err)
	}
	var unknown *UnknownRouteError
	if _, err := reset.Call(t.Context(), m, None{}); !errors.As(err, &unknown) {
		t.Errorf("got %v", err)
	}
}

func TestBadBody(t *testing.T) {
	_, err := testMux(nil).Handle(t.Context(), divide.Name, []byte(`"four"`), nil)
	if err == nil || !strings.HasPrefix(err.Error(), "read the request") {
		t.Errorf("got %v", err)
	}
}
