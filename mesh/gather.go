package mesh

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/pullet/mesh/internal/ask"
)

// Answer is what one host said to a request that went to many, or why it said nothing.
type Answer struct {
	Host string
	Body []byte
	Err  error
}

// AskAll is Ask for many hosts at once. Each has patience to answer in. The answers are in the order of hosts.
func (n *Node) AskAll(ctx context.Context, hosts []string, topic string, body []byte, patience time.Duration) []Answer {
	q := n.Draft(topic, body, nil)
	q.SealTo = nil
	return n.PutAll(ctx, hosts, ask.SignAsHost(q, n.key), patience)
}

// PutAll is Put for many hosts at once. Each has patience to answer in. The answers are in the order of hosts.
func (n *Node) PutAll(ctx context.Context, hosts []string, signed []byte, patience time.Duration) []Answer {
	const atOnce, mostBytes = 128, 256 << 20
	answers := make([]Answer, len(hosts))
	var received atomic.Int64
	var asking errgroup.Group
	asking.SetLimit(atOnce)
	for i, host := range hosts {
		asking.Go(func() error {
			answers[i].Host = host
			if received.Load() > mostBytes {
				answers[i].Err = fmt.Errorf("it was not asked, because the other answers already come to %d MiB", mostBytes>>20)
				return nil
			}
			answers[i].Body, answers[i].Err = n.putPatiently(ctx, host, signed, patience)
			received.Add(int64(len(answers[i].Body)))
			return nil
		})
	}
	_ = asking.Wait() // each failure is in its answer
	return answers
}

// putPatiently asks again for as long as the host is busy.
func (n *Node) putPatiently(ctx context.Context, host string, signed []byte, patience time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for wait := 100 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		answer, err := n.Put(ctx, host, signed)
		if !errors.Is(err, ErrBusy) {
			return answer, err
		}
		select {
		case <-time.After(jitter(wait)):
		case <-ctx.Done():
			return nil, err
		}
	}
}
