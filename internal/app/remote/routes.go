package remote

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// AddRoutes adds to s.Routes those that an operator's commands use.
func (s *Server) AddRoutes() {
	api.GetActivity.Serve(s.Routes, s.activity)
	api.GetChanges.Serve(s.Routes, s.changes)
	api.DraftQuestion.Serve(s.Routes, onMesh(s, draftQuestion))
	api.AskHosts.Serve(s.Routes, onMesh(s, askHosts))
	api.DraftQuery.Serve(s.Routes, onMesh(s, draftQuery))
	api.Query.Serve(s.Routes, onMesh(s, query))
	api.PrepareHold.Serve(s.Routes, onMesh(s, prepareHold))
}

func onMesh[In, Out any](s *Server, f func(context.Context, *mesh.Node, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		node, err := s.Host.Mesh(ctx)
		if err != nil {
			return out, err
		}
		return f(ctx, node, in)
	}
}

// activity gives the newest runs, and the requests that came since the oldest of them began.
func (s *Server) activity(ctx context.Context, limit int) (api.Activity, error) {
	runs, err := api.History.Call(ctx, s.Routes, limit)
	if err != nil {
		return api.Activity{}, err
	}
	activity := api.Activity{Version: format, Runs: runs, Requests: []api.SignedRequest{}}
	s.withAudit(func(a *audit) bool {
		activity.Requests = append(activity.Requests, a.Requests...)
		return false
	})
	if limit > 0 && len(runs) == limit {
		// An order comes a moment before the run that it causes.
		oldest := runs[len(runs)-1].Started.Add(-time.Minute)
		activity.Requests = slices.DeleteFunc(activity.Requests, func(r api.SignedRequest) bool { return r.Time.Before(oldest) })
	}
	readings := 0
	activity.Requests = slices.DeleteFunc(activity.Requests, func(r api.SignedRequest) bool {
		if !r.Order {
			readings++
		}
		return !r.Order && limit > 0 && readings > limit
	})
	return activity, nil
}

func draftQuestion(_ context.Context, node *mesh.Node, _ api.None) (mesh.Question, error) {
	return node.Draft("", nil, nil), nil
}

func askHosts(ctx context.Context, node *mesh.Node, inquiry api.Inquiry) ([]api.Answer, error) {
	var given []mesh.Answer
	if inquiry.Signed != nil {
		given = node.PutAll(ctx, inquiry.Hosts, inquiry.Signed, inquiry.Patience)
	} else {
		given = node.AskAll(ctx, inquiry.Hosts, inquiry.Topic, inquiry.Body, inquiry.Patience)
	}
	answers := make([]api.Answer, len(given))
	for i, answer := range given {
		answers[i].Host = answer.Host
		switch {
		case answer.Err != nil:
			answers[i].Error = answer.Err.Error()
			answers[i].Away = errors.Is(answer.Err, mesh.ErrAway)
		case !json.Valid(answer.Body):
			answers[i].Error = "its answer cannot be read"
		default:
			answers[i].Body = answer.Body
		}
	}
	return answers, nil
}

func draftQuery(_ context.Context, node *mesh.Node, r api.QueryRequest) (*mesh.Question, error) {
	return node.DraftQuery(r.Query, r.By)
}

func query(ctx context.Context, node *mesh.Node, r api.QueryRequest) (api.QueryResult, error) {
	found, err := node.Query(ctx, r.Query, r.Signed, r.Patience)
	if err != nil {
		return api.QueryResult{}, err
	}
	missing := slices.ContainsFunc(found.Unanswered, func(host mesh.Unanswered) bool { return !host.Published })
	result := api.QueryResult{
		Version: format, Columns: found.Columns, Rows: make([]json.RawMessage, len(found.Rows)), Warnings: found.Warnings,
		Coverage: api.Coverage{Hosts: found.Hosts, Complete: !missing, Unanswered: found.Unanswered},
	}
	for i, row := range found.Rows {
		result.Rows[i] = pcore.JSON(row)
	}
	return result, nil
}
