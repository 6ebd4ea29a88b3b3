// Package remote is a host's side of the operator's seat: what it tells other hosts
// when asked, which orders it takes, and its record of who asked.
//
// The mesh has checked each request's signature, signer, age and rate before it comes here.
// A peer can reach only the routes that Serve names, and none of them runs a command of the asker's choosing.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/preview/why"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// Host is what a Server needs of the daemon, besides its routes.
type Host interface {
	// Enforced gives the catalog that the host applies.
	Enforced(context.Context) (*run.Compiled, error)
	// Facts gives the host's facts as they are now, each resolved when it is read.
	Facts(context.Context) *pcore.Hash
	// RunFor runs once for an operator. The run goes on if the context ends.
	RunFor(ctx context.Context, r api.Request, by string) (api.Report, error)
	// Holds gives the pause and the pin that stand, either of which may be nil.
	Holds() (pause, pin *api.Hold)
	// Take does what an order says. It waits for neither git nor a run.
	Take(api.HoldOrder) error
	CheckPin(ctx context.Context, name string) api.PinCheck
	// Mesh gives the host's node, synced if it has only just joined, or an error if there is no mesh.
	Mesh(context.Context) (*mesh.Node, error)
}

// Server answers for one host.
type Server struct {
	Host     Host
	Routes   *api.Mux
	Certname string
	StateDir string
	Log      diag.Log
	Mask     *mask.Set

	taking sync.Mutex // held while standing orders are taken; before auditing

	auditing     sync.Mutex
	unsavedAudit *audit

	packages packageCache
}

func (s *Server) path(name string) string { return filepath.Join(s.StateDir, name) }

// Serve has a daemon's node answer its peers.
func (s *Server) Serve(node *mesh.Node) {
	const largest = 4 << 20
	node.Handle(mesh.Topic{Name: api.GetStatus.Name, Access: mesh.Members, Serve: s.reading(api.GetStatus.Name)})
	for _, name := range []string{api.GetActivity.Name, api.GetReport.Name, api.GetChanges.Name, api.Why.Name} {
		node.Handle(mesh.Topic{Name: name, Access: mesh.Operators, Serve: s.reading(name), MaxAnswer: largest})
	}
	node.Handle(mesh.Topic{Name: api.Run.Name, Access: mesh.Operators, Serve: s.run, MaxAnswer: largest, PerSecond: 1, AtOnce: 1})
	// This one carries no order. It only has the host look at those that operators have signed.
	confirm := func(ctx context.Context, call mesh.Call) ([]byte, error) { return s.confirmOrder(ctx, node, call) }
	node.Handle(mesh.Topic{Name: api.TopicHolds, Access: mesh.Members, Serve: confirm, PerSecond: 2})
	node.Handle(mesh.Topic{Name: api.TopicCheckPin, Access: mesh.Operators, Serve: s.checkPin, Timeout: 8 * time.Second})
	node.ServeInventory(mesh.Inventory{Facts: s.Host.Facts, Packages: s.listPackages, Resources: s.resources})
}

// readErrand gives a request's input, and who says that they made it.
func readErrand[In any](call mesh.Call) (in In, by string, err error) {
	var errand api.Errand
	if err := json.Unmarshal(call.Body, &errand); err != nil {
		return in, "", fmt.Errorf("it cannot read the request: %w", err)
	}
	// A field that this release does not know may be one that limits a run.
	decoder := json.NewDecoder(bytes.NewReader(errand.In))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return in, "", fmt.Errorf("it cannot read the request: %w", err)
	}
	return in, who(errand.By, call.From), nil
}

// reading serves one route that only reads.
func (s *Server) reading(route string) func(context.Context, mesh.Call) ([]byte, error) {
	routes := s.Routes.Reading(route)
	return func(ctx context.Context, call mesh.Call) ([]byte, error) {
		in, by, err := readErrand[json.RawMessage](call)
		if err != nil {
			return nil, err
		}
		if call.ByOperator {
			action, detail := describeReading(route, in)
			s.record(api.SignedRequest{Action: action, Detail: detail, Signer: call.Signer, By: by})
		}
		answer, err := routes.Handle(ctx, route, in, nil)
		return answer, s.hide(err)
	}
}

// describeReading puts a request in the words of the command that makes it.
func describeReading(route string, in json.RawMessage) (action, detail string) {
	switch route {
	case api.GetActivity.Name:
		return "history", ""
	case api.GetReport.Name:
		return route, strings.TrimPrefix(string(in), "0") // no ID means the newest
	case api.Why.Name:
		var target why.Target
		_ = json.Unmarshal(in, &target) // the route refuses what cannot be read
		return route, target.String()
	}
	return route, ""
}

func (s *Server) run(ctx context.Context, call mesh.Call) ([]byte, error) {
	request, by, err := readErrand[api.Request](call)
	if err != nil {
		return nil, err
	}
	s.record(api.SignedRequest{Order: true, Action: api.Run.Name, Detail: describeRun(request), Signer: call.Signer, By: by})
	report, err := s.Host.RunFor(ctx, request, signedBy(by, call.Signer))
	if err != nil {
		return nil, s.hide(err)
	}
	return json.Marshal(report)
}

func describeRun(r api.Request) string {
	var flags []string
	add := func(given bool, flag string) {
		if given {
			flags = append(flags, flag)
		}
	}
	add(r.Noop, "--noop")
	add(r.Environment != "", "--environment "+r.Environment)
	add(len(r.Tags) > 0, "--tags "+strings.Join(r.Tags, ","))
	add(len(r.SkipTags) > 0, "--skip-tags "+strings.Join(r.SkipTags, ","))
	add(r.ShowDiff, "--show-diff")
	add(r.AllowCold, "--allow-cold")
	return strings.Join(flags, " ")
}

func (s *Server) hide(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(s.Mask.Hide(err.Error()))
}

// who names the user and the host that a request says it is from. Only its key is proven.
func who(user, host string) string {
	if user == "" {
		return host
	}
	return clip(user, 64) + "@" + host
}

func signedBy(who, fingerprint string) string { return who + " (" + fingerprint + ")" }

func joinWords(first, second string) string { return strings.TrimSpace(first + " " + second) }

// clip makes a peer's text short, and safe for a log.
func clip(text string, most int) string {
	text = strings.ReplaceAll(logging.Clean(text), "\n", " ")
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
