package mesh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/record"
)

const factsTopic = "facts"

// FactsOf asks a host's daemon for all of its facts, and returns them as JSON under that host's signature.
func (n *Node) FactsOf(ctx context.Context, name string) ([]byte, error) {
	facts, err := n.Ask(ctx, name, factsTopic, nil)
	if errors.Is(err, errors.ErrUnsupported) {
		facts, err = n.factsOfRelease1(ctx, name)
	}
	if err == nil && !json.Valid(facts) {
		return nil, errors.New("its facts are not JSON")
	}
	return facts, err
}

// serveFacts shares each reading for a few seconds, which bounds what peers can make this host spend on resolving facts.
func (n *Node) serveFacts() {
	const keep = 5 * time.Second
	var last struct {
		sync.Mutex
		read  time.Time
		facts []byte
		err   error
	}
	serve := func(ctx context.Context, _ Call) ([]byte, error) {
		if n.cfg.Facts == nil {
			return nil, errors.New("it does not share its facts")
		}
		last.Lock()
		defer last.Unlock()
		if time.Since(last.read) > keep {
			last.facts, last.err = n.cfg.Facts(ctx)
			last.read = time.Now()
		}
		if last.err != nil {
			return nil, fmt.Errorf("it cannot send its facts: %w", last.err)
		}
		return last.facts, nil
	}
	n.Handle(Topic{Name: factsTopic, Access: FactReaders, Serve: serve, MaxAnswer: record.KindFacts.MaxSize(), PerSecond: 10, AtOnce: 16})
}

// factsOfRelease1 asks in the one way that release 1 knows: an unsigned frame, answered with a record.
func (n *Node) factsOfRelease1(ctx context.Context, name string) ([]byte, error) {
	peer, err := n.locate(name)
	if err != nil {
		return nil, err
	}
	reply, err := n.call(ctx, peer, &frame.Frame{Kind: frame.Facts})
	if err != nil {
		return nil, err
	}
	if len(reply.Offers) != 1 {
		return nil, errors.New(cmp.Or(printable(reply.Error), "it sent no facts"))
	}
	r, err := record.Open(n.meshID(), reply.Offers[0].Raw)
	genuine := err == nil && r.Kind == record.KindFacts && r.Name == name && r.Key == peer.Key
	if !genuine {
		n.drops.count(cmp.Or(err, record.ErrForged))
		return nil, errors.New("its answer is not facts signed by its key")
	}
	return []byte(r.Body), nil
}

// factsForRelease1 answers that frame, under the topic's policy and limits.
func (n *Node) factsForRelease1(ctx context.Context) *frame.Frame {
	facts, err := n.desk.ServeUnsigned(ctx, factsTopic)
	if err != nil {
		return &frame.Frame{Error: err.Error()}
	}
	draft := record.Draft{Kind: record.KindFacts, Name: n.cfg.Name, Issued: deskHost{n}.Now(), Body: string(facts)}
	r, err := draft.Sign(n.meshID(), n.key)
	if err != nil {
		return &frame.Frame{Error: fmt.Sprintf("it cannot send its facts: %v", err)}
	}
	return &frame.Frame{Offers: []frame.Offer{{Raw: r.Raw}}}
}
