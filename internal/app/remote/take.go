package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

// latestFor gives the last order about one of a host's holds, or nil.
func latestFor(orders []signedOrder, host, subject string) *signedOrder {
	for i, order := range slices.Backward(orders) {
		if subjectOf(order.Action) == subject && slices.Contains(order.Hosts, host) {
			return &orders[i]
		}
	}
	return nil
}

// TakeOrders puts in force the standing orders for this host that it has not taken yet.
// After an error one is still to be taken, and the host must apply nothing.
func (s *Server) TakeOrders(node *mesh.Node) error {
	orders := readOrders(node.Notes(mesh.HoldOrders))
	if orders == nil {
		return nil
	}
	s.taking.Lock()
	defer s.taking.Unlock()
	var failures []error
	for _, subject := range []string{api.Pause.Name, api.Pin.Name} {
		order := latestFor(orders, s.Certname, subject)
		if order != nil {
			failures = append(failures, s.take(subject, *order))
		}
	}
	return errors.Join(failures...)
}

func (s *Server) lastTaken(subject string) (taken takenOrder) {
	s.withAudit(func(a *audit) bool {
		taken = a.Taken[subject]
		return false
	})
	return taken
}

// take carries an order out once, so that what is done on the host afterwards is left alone.
func (s *Server) take(subject string, order signedOrder) error {
	if order.ID <= s.lastTaken(subject).ID {
		return nil
	}
	taken := takenOrder{ID: order.ID}
	if s.overtaken(subject, order) {
		taken.Error = "a " + subject + " was set on the host itself after the order was given, and that stays"
	} else if err := s.Host.Take(order.asOfNow()); err != nil {
		return fmt.Errorf("an order to %s by %s cannot be taken: %w", order.Action, order.Hold.By, err)
	}
	s.record(api.SignedRequest{Order: true, Action: order.Action, Detail: describeHold(order.HoldOrder), Signer: order.signer, By: order.Hold.By, Error: taken.Error})
	s.withAudit(func(a *audit) bool {
		a.Taken[subject] = taken
		return true
	})
	return nil
}

// overtaken reports whether someone on a host that was away has set a hold since the order was given.
func (s *Server) overtaken(subject string, order signedOrder) bool {
	// The margin is for clocks that differ: an order must not lose to a hold that came just before it.
	const margin = time.Minute
	present, pin := s.Host.Holds()
	if subject == api.Pin.Name {
		present = pin
	}
	return present != nil && present.Signer == "" && present.Since.Sub(order.Issued) > margin
}

// asOfNow turns an order whose time is up into the end of the hold, since it still replaced the one before it.
func (o signedOrder) asOfNow() api.HoldOrder {
	order := o.HoldOrder
	order.Hold.Signer = o.signer
	over := !order.Hold.Until.IsZero() && time.Now().After(order.Hold.Until)
	switch {
	case over && order.Action == api.Pause.Name:
		order.Action = api.Resume.Name
	case over && order.Action == api.Pin.Name:
		order.Action = api.Unpin.Name
	}
	return order
}

func (s *Server) checkPin(ctx context.Context, call mesh.Call) ([]byte, error) {
	name, _, err := readErrand[string](call)
	if err != nil {
		return nil, err
	}
	return json.Marshal(s.Host.CheckPin(ctx, name))
}

func describeHold(order api.HoldOrder) string {
	text := order.Hold.Branch
	if !order.Hold.Until.IsZero() {
		text = joinWords(text, "until "+order.Hold.Until.UTC().Format("2006-01-02 15:04 MST"))
	}
	if order.Hold.Reason != "" {
		text = joinWords(text, "("+order.Hold.Reason+")")
	}
	return text
}

// confirmOrder answers with the host's status once it has taken the order whose ID it is given.
func (s *Server) confirmOrder(ctx context.Context, node *mesh.Node, call mesh.Call) ([]byte, error) {
	id, _, err := readErrand[uint64](call)
	if err != nil {
		return nil, err
	}
	order, err := s.awaitOrder(ctx, node, id)
	if err != nil {
		return nil, err
	}
	if err := s.TakeOrders(node); err != nil {
		return nil, s.hide(err)
	}
	taken := s.lastTaken(subjectOf(order.Action))
	switch {
	case taken.ID != id:
		return nil, errors.New("a later order has replaced that one")
	case taken.Error != "":
		return nil, errors.New(taken.Error)
	}
	return s.Routes.Handle(ctx, api.GetStatus.Name, nil, nil)
}

// awaitOrder gives gossip a moment to bring an order, since the request for it can be quicker.
func (s *Server) awaitOrder(ctx context.Context, node *mesh.Node, id uint64) (signedOrder, error) {
	const step, steps, stepsBeforeSync = 100 * time.Millisecond, 100, 10
	for i := 0; i < steps && ctx.Err() == nil; i++ {
		for _, order := range readOrders(node.Notes(mesh.HoldOrders)) {
			if order.ID == id && slices.Contains(order.Hosts, s.Certname) {
				return order, nil
			}
		}
		if i == stepsBeforeSync {
			_ = node.Sync(ctx) // the hint was lost, or the order is not there to be had
		}
		time.Sleep(step)
	}
	return signedOrder{}, errors.New("no such order has reached it, signed by a key that it takes for an operator's")
}
