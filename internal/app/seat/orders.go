package seat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

// Result is how an order ended on one host.
type Result string

// The results.
const (
	Done   Result = "done"
	Failed Result = "failed"
	// Standing is an order that waits in the mesh for a host that is away.
	Standing Result = "standing"
	// Skipped is a host that was known to be away or paused, and so was not run.
	Skipped Result = "skipped"
	// NotReached is a host whose turn did not come, because an earlier batch failed.
	NotReached Result = "not_reached"
)

// Outcome is what became of an order on one host.
type Outcome struct {
	Name   string      `json:"name"`
	Result Result      `json:"result"`
	Reason string      `json:"reason,omitempty"`
	Status *api.Status `json:"status,omitempty"` // after a pause or pin, or its end
	Report *api.Report `json:"report,omitempty"` // after a run
}

// Hold has hosts pause, resume, pin or unpin. The order is stored in the mesh first, so
// that it stands for those that are away; the others are then asked whether they took it.
func (s *Seat) Hold(ctx context.Context, order api.HoldOrder) ([]Outcome, error) {
	key, err := s.Key()
	if err != nil {
		return nil, err
	}
	order.Hold.By = s.User
	if order.Action == api.Pin.Name {
		if err := s.checkPin(ctx, &order); err != nil {
			return nil, err
		}
	}
	prepared, err := api.PrepareHold.Call(ctx, s.Host, api.HoldRequest{Order: order, Signer: ssh.FingerprintSHA256(key.PublicKey())})
	if err != nil {
		return nil, err
	}
	if prepared.Order.Kind != uint64(mesh.HoldOrders) {
		return nil, errors.New("the daemon drafted another kind of order")
	}
	signed, err := prepared.Order.Sign(key)
	if err != nil {
		return nil, err
	}
	if _, err := api.SubmitOrder.Call(ctx, s.Host, signed); err != nil {
		return nil, err
	}
	answers, err := s.askAsHost(ctx, order.Hosts, api.TopicHolds, prepared.ID, s.patience())
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(answers))
	for i, answer := range answers {
		outcomes[i] = Outcome{Name: answer.Host, Result: Done, Reason: answer.Error}
		switch {
		case answer.Away:
			outcomes[i].Result = Standing
		case answer.Error != "":
			outcomes[i].Result = Failed
		default:
			outcomes[i].read(answer.Body, &outcomes[i].Status)
		}
	}
	return outcomes, nil
}

// checkPin asks a few of the hosts whether the pin names anything, so that a slip of the
// keyboard does not stand for the whole fleet. If none can tell, the order goes ahead.
func (s *Seat) checkPin(ctx context.Context, order *api.HoldOrder) error {
	const asked = 3
	hosts, err := s.Fleet(ctx)
	if err != nil {
		return err
	}
	hosts = slices.DeleteFunc(hosts, func(h mesh.Host) bool { return h.Away || h.Timer })
	// Those to be pinned come first: only they may have a release that git has lost.
	rank := func(h mesh.Host) int {
		if slices.Contains(order.Hosts, h.Name) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(hosts, func(a, b mesh.Host) int { return rank(a) - rank(b) })
	answers, err := s.askAsOperator(ctx, Names(hosts[:min(len(hosts), asked)]), api.TopicCheckPin, order.Hold.Branch)
	if err != nil {
		return err
	}
	var missing error
	for _, answer := range answers {
		var check api.PinCheck
		if err := json.Unmarshal(answer.Body, &check); err != nil {
			continue // it did not answer
		}
		if check.Missing != "" {
			missing = errors.New(check.Missing)
			continue
		}
		if check.Branch != "" {
			order.Hold.Branch = check.Branch
			order.IsBranch = true
		}
		return nil
	}
	return missing
}

func (o *Outcome) read(body json.RawMessage, into any) {
	if err := json.Unmarshal(body, into); err != nil || string(body) == "null" {
		o.Result = Failed
		o.Reason = "its answer cannot be read"
	}
}

// runPatience bounds a wait for one host's run. A host that dies meanwhile is noticed much sooner.
const runPatience = 2 * time.Hour

// Run has hosts run, a batch at a time, and stops after a batch in which one failed.
// It calls progress with each outcome, from one goroutine at a time.
func (s *Seat) Run(ctx context.Context, hosts []mesh.Host, request api.Request, batchSize int, progress func(Outcome)) error {
	var due []string
	for _, h := range hosts {
		if reason := whyNotRun(h, request); reason != "" {
			progress(Outcome{Name: h.Name, Result: Skipped, Reason: reason})
			continue
		}
		due = append(due, h.Name)
	}
	stopped := false
	for batch := range slices.Chunk(due, batchSize) {
		if stopped || ctx.Err() != nil {
			for _, name := range batch {
				progress(Outcome{Name: name, Result: NotReached})
			}
			continue
		}
		// Each batch has its own signature, so no host can pass the order on to one whose turn has not come.
		signed, err := s.sign(ctx, api.Run.Name, request, batch)
		if err != nil {
			return err
		}
		var reporting sync.Mutex
		var running sync.WaitGroup
		for _, name := range batch {
			running.Go(func() {
				outcome := s.runOne(ctx, name, signed)
				reporting.Lock()
				defer reporting.Unlock()
				stopped = stopped || outcome.Result == Failed
				progress(outcome)
			})
		}
		running.Wait()
	}
	return nil
}

func whyNotRun(h mesh.Host, request api.Request) string {
	switch {
	case h.Timer:
		return "it has no daemon to ask"
	case h.Away:
		return "it is out of reach"
	case h.Pause != "" && !request.Noop:
		return "it is paused " + h.Pause
	}
	return ""
}

func (s *Seat) runOne(ctx context.Context, name string, signed []byte) Outcome {
	answers, err := api.AskHosts.Call(ctx, s.Host, api.Inquiry{Hosts: []string{name}, Signed: signed, Patience: runPatience})
	switch {
	case err != nil:
		return Outcome{Name: name, Result: Failed, Reason: err.Error()}
	case answers[0].Error != "":
		return Outcome{Name: name, Result: Failed, Reason: answers[0].Error}
	}
	outcome := Outcome{Name: name, Result: Done}
	outcome.read(answers[0].Body, &outcome.Report)
	if outcome.Result == Failed {
		return outcome
	}
	// A stale host has still applied its last good release, which is all that it can do with git down.
	const nothingApplied, someFailed = 1, 4
	outcome.Reason = outcome.Report.Error
	if outcome.Report.ExitCode&(nothingApplied|someFailed) != 0 || outcome.Report.State == mesh.Failed {
		outcome.Result = Failed
	}
	return outcome
}
