package daemon

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/identity"
	"example.com/pullet/mesh"
)

const codeTopic = "code"

// codeFleet is the mesh as gitsync needs it.
type codeFleet struct {
	*agent
	policyRead chan struct{}
	began      time.Time
	synced     atomic.Bool  // by Await, in a command
	sent       atomic.Int64 // bytes of code, to peers
}

func newCodeFleet(a *agent) *codeFleet {
	return &codeFleet{agent: a, policyRead: make(chan struct{}, 1), began: time.Now()}
}

func (f *codeFleet) words() []mesh.RelayWord {
	named, _ := f.config.Git.NamedRelays() // the config was checked as it was loaded
	node := f.joined()
	if node != nil {
		return node.Relays(mesh.RelayTrust{Named: named, HasPolicy: f.state.Get().Policy != "", Authority: f.ownAuthority})
	}
	var words []mesh.RelayWord
	for _, relay := range named {
		words = append(words, mesh.RelayWord{Name: relay.Name, Problem: errors.New("this host is not in the mesh")})
	}
	return words
}

// ownAuthority gives the CA of identity.ca_file, or nil. A fault in that file is reported with the host's certificate.
func (f *codeFleet) ownAuthority() *identity.Authority {
	path := f.config.Identity.CAFile
	data, err := identity.ReadFile(path)
	if err != nil {
		return nil
	}
	authority, err := identity.ParseAuthority(identity.File{Name: path, Data: data}, identity.File{}, identity.File{})
	if err != nil {
		return nil
	}
	return authority
}

func (f *codeFleet) Relays() (words []gitsync.Word) {
	for _, w := range f.words() {
		word := gitsync.Word{Relay: w.Name, IsSelf: w.Name == f.host.Certname, Body: w.Sighting}
		if w.Problem != nil {
			word.Missing = w.Problem.Error()
		}
		words = append(words, word)
	}
	return words
}

// Await gives a daemon mesh.wait from its start, and a command one sync.
func (f *codeFleet) Await(ctx context.Context) bool {
	node, _ := f.mesh() // a run says why there is none
	provable := slices.ContainsFunc(f.words(), func(w mesh.RelayWord) bool { return !errors.Is(w.Problem, mesh.ErrUnproven) })
	switch {
	case node == nil || !provable:
		return false
	case f.mode != mesh.Daemon:
		return !f.synced.Swap(true) && node.Sync(ctx) == nil
	}
	return time.Since(f.began) < f.config.Mesh.Wait && sleep(ctx, 50*time.Millisecond)
}

func (f *codeFleet) Members() []string {
	node := f.joined()
	if node == nil {
		return nil
	}
	return node.InReach()
}

// Ask tries again while the host is busy, and for a moment if it refuses: it may not have heard of this one yet.
func (f *codeFleet) Ask(ctx context.Context, host string, request []byte) ([]byte, error) {
	const toBeHeardOf, gap = 3 * time.Second, 100 * time.Millisecond
	node := f.joined()
	if node == nil {
		return nil, mesh.ErrAway
	}
	began := time.Now()
	for {
		answer, err := node.Ask(ctx, host, codeTopic, request)
		mayPass := errors.Is(err, mesh.ErrBusy) || errors.Is(err, mesh.ErrDenied) && time.Since(began) < toBeHeardOf
		if !mayPass || !sleep(ctx, gap+rand.N(gap)) {
			return answer, err
		}
	}
}

// shareCode has a daemon answer its peers' requests for objects.
func (a *agent) shareCode(node *mesh.Node) {
	if a.mode != mesh.Daemon {
		return
	}
	node.Handle(mesh.Topic{
		Name: codeTopic, Access: mesh.TrustedHosts, MaxAnswer: gitsync.MaxAnswer, PerSecond: 500, AtOnce: 8, Timeout: 2 * time.Minute,
		Serve: func(ctx context.Context, call mesh.Call) ([]byte, error) {
			answer, err := a.source.Answer(ctx, call.From, call.Body)
			if call.From != a.host.Certname {
				a.codeFleet.sent.Add(int64(len(answer)))
			}
			return answer, err
		},
	})
}

// followRelays has the poller read each new sighting, and makes this host a relay for as long as it is named as one.
func (a *agent) followRelays(ctx context.Context) {
	node := a.joined()
	if node == nil {
		return
	}
	arrived := node.NotesChanged(mesh.Sightings)
	heard := make(chan struct{}, 1)
	var stopRelaying func()
	var last []gitsync.Word
	for ctx.Err() == nil {
		words := a.codeFleet.Relays()
		isNamed := slices.ContainsFunc(words, func(w gitsync.Word) bool { return w.IsSelf })
		if isNamed && stopRelaying == nil {
			stopRelaying = a.startRelaying(ctx, node, heard)
		} else if !isNamed && stopRelaying != nil {
			stopRelaying()
			stopRelaying = nil
		}
		// Anyone can post a sighting, so only a relay's may cause a look.
		if !slices.EqualFunc(words, last, func(a, b gitsync.Word) bool { return bytes.Equal(a.Body, b.Body) }) {
			offer(heard, struct{}{})
			a.lookAtSightings()
		}
		last = words
		select {
		case <-arrived:
		case <-a.codeFleet.policyRead:
		case <-ctx.Done():
		}
	}
	if stopRelaying != nil {
		stopRelaying()
	}
}

// lookAtSightings is lookAtGit, so long as that would not reach git.
func (a *agent) lookAtSightings() {
	if fresh, _ := a.source.RelayState(); fresh != nil {
		a.lookAtGit()
	}
}

func (a *agent) startRelaying(ctx context.Context, node *mesh.Node, heard <-chan struct{}) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	options := gitsync.RelayOptions{Poll: a.config.Poll, Branch: a.config.Environment, Heard: heard, Log: a.base}
	options.Publish = func(body []byte) error {
		defer a.lookAtSightings()
		return node.Post(mesh.Sightings, body)
	}
	a.base.Printf(diag.Notice, "Acting as a relay for %s", a.source)
	var relaying sync.WaitGroup
	relaying.Go(func() {
		if err := a.source.Relay(ctx, options); err != nil {
			a.base.Printf(diag.Warning, "This host cannot act as a relay: %v", err)
		}
	})
	return func() {
		cancel()
		relaying.Wait()
	}
}

// codeSupply says where this host's code comes from, and what the fleet asks of git.
func (a *agent) codeSupply(ctx context.Context, _ api.None) (api.Supply, error) {
	supply := api.Supply{Hosts: 1, Repositories: 1}
	if a.source == nil {
		return supply, errNoRepo
	}
	if err := a.load(); err != nil {
		return supply, err
	}
	if node, _ := a.mesh(); node != nil { // the mesh has a probe of its own
		supply.Hosts = max(1, node.Health().Hosts)
	}
	supply.Fresh, supply.Faults = a.source.RelayState()
	if supply.Fresh == nil && a.codeFleet.Await(ctx) {
		supply.Fresh, supply.Faults = a.source.RelayState()
	}
	if snapshot, err := a.source.Snapshot(a.state.Get().Deployed); err == nil { // before the first run, only the control repo is known
		supply.Repositories += len(snapshot.Following())
	}
	if supply.Fresh == nil {
		return supply, nil
	}
	var err error
	supply.Heads, err = a.source.Heads(ctx)
	return supply, err
}
