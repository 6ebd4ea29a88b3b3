package peers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	strangers  = 2  // asked before any relay, in case they have the item already
	lastResort = 8  // members asked after all else
	mostAsked  = 64 // in one round
	rounds     = 3

	waitsFor   = 4 // times the timeout, for a peer that is still fetching
	longest    = 30 * time.Minute
	shunnedFor = 10 * time.Minute
)

// ErrNobody says that no peer gave an item.
var ErrNobody = errors.New("no peer has it")

// fault is a peer's failure, after which another may be tried. Any other error is this host's own.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

func faultf(format string, args ...any) error { return fault{fmt.Errorf(format, args...)} }

// ask puts one request, within the timeout.
func (x *Exchange) ask(ctx context.Context, host string, r Request) ([]byte, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	limit := x.timeout
	if r.Op == opOffer { // there are others to ask, and the answer is tiny
		limit /= 3
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := x.network.Ask(ctx, host, body)
	if err != nil {
		return nil, fault{err}
	}
	if len(answer) > MaxAnswer {
		return nil, faultf("its answer is longer than any should be")
	}
	return answer, nil
}

type candidate struct {
	host     string
	canWait  bool
	insisted bool
}

// search is the finding of one item.
type search struct {
	*Exchange
	item, store string
	relays      []string
	// take gets the item from a host that has offered it.
	take func(ctx context.Context, host, store string) error

	asked     map[candidate]bool
	referrers []string
	lastFault error
}

func (s *search) run(ctx context.Context) error {
	s.setChain(nil)
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.fetching, s.item)
	}()
	for round := 1; ; round++ {
		s.asked, s.referrers, s.lastFault = map[candidate]bool{}, nil, nil
		done, err := s.round(ctx)
		switch {
		case done || err != nil:
			return err
		case s.lastFault == nil:
			return ErrNobody
		case round == rounds:
			return fmt.Errorf("%w; %w", ErrNobody, s.lastFault)
		}
		// A relay may have died, and another be about to have it.
		if err := pause(ctx, s.timeout/15); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// round tries the hosts in the order that spares the relays: strangers, then the tree under each relay, then anyone.
func (s *search) round(ctx context.Context) (done bool, err error) {
	members := slices.DeleteFunc(s.network.Members(), func(host string) bool { return slices.Contains(s.relays, host) })
	members = members[:min(len(members), strangers+lastResort)]
	first := min(len(members), strangers)
	queue := slices.Concat(candidates(members[:first], false), candidates(s.relays, true), candidates(members[first:], false))
	for len(queue) > 0 && len(s.asked) < mostAsked {
		var referred []string
		done, referred, err = s.try(ctx, queue[0])
		if done || err != nil {
			return done, err
		}
		rand.Shuffle(len(referred), func(i, j int) { referred[i], referred[j] = referred[j], referred[i] })
		queue = append(candidates(referred, true), queue[1:]...)
	}
	// Those furthest from the relays come first, and a relay is never left out.
	for _, host := range slices.Backward(slices.Concat(s.relays, s.referrers)) {
		done, _, err = s.try(ctx, candidate{host: host, canWait: true, insisted: true})
		if done || err != nil {
			break
		}
	}
	return done, err
}

func candidates(hosts []string, canWait bool) []candidate {
	list := make([]candidate, len(hosts))
	for i, host := range hosts {
		list[i] = candidate{host: host, canWait: canWait}
	}
	return list
}

// try gets the item from one host, or its referrals. A host that fails is left out of searches for a while.
func (s *search) try(ctx context.Context, c candidate) (done bool, referred []string, err error) {
	isLastHope := c.insisted && slices.Contains(s.relays, c.host)
	if s.asked[c] || s.isShunned(c.host) && !isLastHope {
		return false, nil, nil
	}
	s.asked[c] = true
	defer s.setChain(nil)
	answer, err := s.awaitOffer(ctx, c)
	if err == nil && answer.Ready {
		limited, cancel := context.WithTimeout(ctx, longest)
		defer cancel()
		err = s.take(limited, c.host, answer.Store)
	}
	if ctx.Err() != nil {
		return false, nil, context.Cause(ctx)
	}
	if _, isPeers := errors.AsType[fault](err); isPeers {
		s.lastFault = fmt.Errorf("%s was passed over: %w", c.host, err)
		s.shun(c.host, time.Now().Add(shunnedFor))
		return false, nil, nil
	}
	s.shun(c.host, time.Time{})
	if len(answer.Refer) > 0 && !c.insisted {
		s.referrers = append(s.referrers, c.host)
	}
	return answer.Ready && err == nil, answer.Refer[:min(len(answer.Refer), fanout)], err
}

// awaitOffer asks until the host has stopped saying "wait".
func (s *search) awaitOffer(ctx context.Context, c candidate) (offer, error) {
	const shortest, slowest = 50 * time.Millisecond, time.Second
	began := time.Now()
	for gap := shortest; ; gap = min(2*gap, slowest) {
		body, err := s.ask(ctx, c.host, Request{Op: opOffer, Item: s.item, Store: s.store, CanWait: c.canWait, Insisted: c.insisted})
		if err != nil {
			return offer{}, err
		}
		var answer offer
		if json.Unmarshal(body, &answer) != nil || answer.Wait && !c.canWait {
			return offer{}, fault{errGarbled}
		}
		if !answer.Wait {
			return answer, nil
		}
		if time.Since(began) > waitsFor*s.timeout {
			return offer{}, faultf("it was still fetching after %s", waitsFor*s.timeout)
		}
		s.setChain(append([]string{c.host}, answer.Chain[:min(len(answer.Chain), mostAsked)]...))
		if err := pause(ctx, gap); err != nil {
			return offer{}, err
		}
	}
}

func (s *search) setChain(chain []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetching[s.item] = chain
}

func (x *Exchange) shun(host string, until time.Time) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if until.IsZero() || len(x.shunned) >= mostItems {
		delete(x.shunned, host)
		return
	}
	x.shunned[host] = until
}

func (x *Exchange) isShunned(host string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return time.Now().Before(x.shunned[host])
}
