package ask

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.com/pullet/internal/diag"
)

// Access says who may ask about a topic. An operator always may.
type Access int

// The levels of access. The zero value is the strictest.
const (
	Operators    Access = iota
	TrustedHosts        // hosts whose keys this one believes
	FactReaders         // whoever has the mesh's secret, unless the policy turns share_facts off
	Members             // whoever has the mesh's secret
)

// MaxAnswer is the most that any topic may answer.
const MaxAnswer = 6 << 20

// Topic is one kind of request that a host serves.
type Topic struct {
	Name   string
	Access Access
	// Serve gives the answer. The text of its error goes to the asker.
	Serve func(context.Context, Call) ([]byte, error)

	MaxAnswer int           // in bytes; default 1 MiB, at most 6 MiB
	PerSecond int           // from all askers together, in bursts of four times as many; default 5
	AtOnce    int           // default 4
	Timeout   time.Duration // of Serve's context; default 30 seconds
}

// Call is a request that has passed every check.
type Call struct {
	Body       []byte
	From       string // the host that it came from: proven only if the topic is for TrustedHosts
	Signer     string // the fingerprint of the key
	ByOperator bool
	Issued     time.Time
}

// Host is a Desk's owner. Its methods may take the owner's lock.
type Host interface {
	// Identity returns the mesh's id, and the name and key that answer.
	Identity() (mesh, name string, key ed25519.PrivateKey)
	Now() time.Time
	IsOperator(fingerprint string) bool
	IsTrusted(name, fingerprint string) bool
	SharesFacts() bool
	// Remember keeps the operators' requests across a restart. It returns before the last is served.
	Remember(Seen)
	Dropped(reason error)
}

// Desk serves one host's topics. It is safe for concurrent use.
type Desk struct {
	host Host
	log  diag.Log

	remembering sync.Mutex // taken before mu, so that an older memory never overwrites a newer

	mu              sync.Mutex
	topics          map[string]*counter
	seenOfHosts     Seen
	seenOfOperators Seen
	lastForgotten   time.Time
}

// counter is a topic with its use. Operators have an allowance of their own, which no host can use up.
type counter struct {
	Topic
	hosts, operators allowance
}

type allowance struct {
	rate    *rate.Limiter
	serving int
}

// NewDesk makes a Desk with no topics. remembered is what Host.Remember was last given, or nil.
func NewDesk(host Host, remembered Seen, log diag.Log) *Desk {
	return &Desk{host: host, log: log, topics: map[string]*counter{}, seenOfHosts: Seen{}, seenOfOperators: remembered.clone()}
}

// Handle serves a topic from now on, in place of any of the same name.
func (d *Desk) Handle(t Topic) {
	t.MaxAnswer = min(cmp.Or(t.MaxAnswer, 1<<20), MaxAnswer)
	t.PerSecond = cmp.Or(t.PerSecond, 5)
	t.AtOnce = cmp.Or(t.AtOnce, 4)
	t.Timeout = cmp.Or(t.Timeout, 30*time.Second)
	fresh := func() allowance { return allowance{rate: rate.NewLimiter(rate.Limit(t.PerSecond), 4*t.PerSecond)} }
	d.mu.Lock()
	defer d.mu.Unlock()
	d.topics[t.Name] = &counter{Topic: t, hosts: fresh(), operators: fresh()}
}

// Serve answers a signed request, or says why not. Either way the result is signed.
func (d *Desk) Serve(ctx context.Context, raw string) string {
	mesh, _, key := d.host.Identity()
	request, err := openRequest(mesh, raw)
	if err != nil {
		d.host.Dropped(err)
		return signAnswer(mesh, key, raw, nil, denied, []byte("it refused the request as "+err.Error()))
	}
	answer, refused := d.serve(ctx, request)
	if refused != nil {
		return signAnswer(mesh, key, raw, request.SealTo, refused.outcome, []byte(refused.reason))
	}
	return signAnswer(mesh, key, raw, request.SealTo, served, answer)
}

// ServeUnsigned answers as if a stranger with the mesh's secret had asked, which is how release 1 asks for facts.
func (d *Desk) ServeUnsigned(ctx context.Context, topic string) ([]byte, error) {
	answer, refused := d.serve(ctx, &signedRequest{Request: Request{Topic: topic, Issued: d.host.Now()}})
	if refused != nil {
		return nil, refused
	}
	return answer, nil
}

// serve checks who asks before it counts the request, so that those who may not ask cannot crowd out those who may.
func (d *Desk) serve(ctx context.Context, r *signedRequest) ([]byte, *refusal) {
	d.mu.Lock()
	topic := d.topics[r.Topic]
	d.mu.Unlock()
	if topic == nil {
		return nil, &refusal{unknownTopic, fmt.Sprintf("it does not answer %.40q requests", r.Topic)}
	}
	now := d.host.Now()
	refused := d.authorize(topic.Access, r, now)
	if refused == nil {
		refused = d.admit(topic, r, now)
	}
	if refused != nil {
		d.host.Dropped(refused.outcome.cause())
		return nil, refused
	}
	defer d.release(topic, r)
	if r.byOperator {
		d.remember()
	}
	return d.call(ctx, topic.Topic, r)
}

func (d *Desk) authorize(access Access, r *signedRequest, now time.Time) *refusal {
	_, name, _ := d.host.Identity()
	if r.Hosts != nil && !slices.Contains(r.Hosts, name) {
		return &refusal{denied, "the request is for other hosts"}
	}
	if apart := now.Sub(r.Issued).Abs(); apart > Window {
		return &refusal{untimely, fmt.Sprintf("the request is dated %s from its clock", apart.Round(time.Second))}
	}
	switch {
	case r.byOperator && !d.host.IsOperator(r.signer):
		return &refusal{denied, fmt.Sprintf("the key %s is not an operator's there: list it under mesh.operators in pullet.yaml", r.signer)}
	case r.byOperator:
		return nil
	case access == Operators:
		return &refusal{denied, "that needs an operator's key"}
	case access == TrustedHosts && !d.host.IsTrusted(r.From, r.signer):
		return &refusal{denied, "it does not trust this host's key"}
	case access == FactReaders && !d.host.SharesFacts():
		return &refusal{denied, "it does not share its facts"}
	}
	return nil
}

func (c *counter) allowanceFor(r *signedRequest) *allowance {
	if r.byOperator {
		return &c.operators
	}
	return &c.hosts
}

// admit takes a place for a request that is new. One that finds the host busy is not remembered, so it can be sent again.
func (d *Desk) admit(topic *counter, r *signedRequest, now time.Time) *refusal {
	d.mu.Lock()
	defer d.mu.Unlock()
	if now.Sub(d.lastForgotten).Abs() > time.Minute {
		d.seenOfHosts.forget(now, false)
		d.seenOfOperators.forget(now, true)
		d.lastForgotten = now
	}
	seen := d.seenOfHosts
	if r.byOperator {
		seen = d.seenOfOperators
	}
	isSigned := r.signer != ""
	if isSigned && seen.has(r) {
		return &refusal{replayed, "it has served that request already"}
	}
	use := topic.allowanceFor(r)
	if use.serving >= topic.AtOnce || !seen.hasRoomFor(r) || !use.rate.Allow() {
		return &refusal{busy, "it is busy with other requests"}
	}
	use.serving++
	if isSigned {
		seen.add(r)
	}
	return nil
}

func (d *Desk) release(topic *counter, r *signedRequest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	topic.allowanceFor(r).serving--
}

func (d *Desk) remember() {
	d.remembering.Lock()
	defer d.remembering.Unlock()
	d.mu.Lock()
	seen := d.seenOfOperators.clone()
	d.mu.Unlock()
	d.host.Remember(seen)
}

// call runs a topic's handler. A panic there costs this one request.
func (d *Desk) call(ctx context.Context, topic Topic, r *signedRequest) (answer []byte, refused *refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			d.log.Printf(diag.Warning, "mesh: internal error in a %q request: %v\n%s", topic.Name, cause, debug.Stack())
			d.host.Dropped(ErrInternal)
			answer, refused = nil, &refusal{internal, "it met an internal error; its log has the details"}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, topic.Timeout)
	defer cancel()
	answer, err := topic.Serve(ctx, Call{Body: r.Body, From: r.From, Signer: r.signer, ByOperator: r.byOperator, Issued: r.Issued})
	switch {
	case errors.Is(err, ErrBusy):
		return nil, &refusal{busy, "it is busy with other requests"}
	case err != nil:
		return nil, &refusal{failed, fmt.Sprintf("%.4000s", err.Error())}
	case len(answer) > topic.MaxAnswer:
		return nil, &refusal{failed, fmt.Sprintf("its answer comes to %d KiB, and the limit is %d KiB", len(answer)>>10, topic.MaxAnswer>>10)}
	}
	return answer, nil
}
