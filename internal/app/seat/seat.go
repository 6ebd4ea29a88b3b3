// Package seat is the operator's side of the mesh: it reads other hosts, queries the
// fleet and gives orders, for the commands and the web page alike.
//
// It reaches the mesh only through its own host's routes, and signs in its own
// process, so an operator's key never enters a daemon. Package remote is the other side.
package seat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// DefaultPatience is how long a host has to answer a reading.
const DefaultPatience = 15 * time.Second

// Seat is one operator at one host. It is safe for concurrent use if Host and Key are.
type Seat struct {
	Host api.Caller
	// Key is called only when something must be signed.
	Key      func() (ssh.Signer, error)
	User     string        // for the hosts' histories
	Patience time.Duration // default DefaultPatience
}

func (s *Seat) patience() time.Duration { return cmp.Or(s.Patience, DefaultPatience) }

// Fleet lists the hosts. A cold host cannot, since part of the fleet would pass for the whole.
func (s *Seat) Fleet(ctx context.Context) ([]mesh.Host, error) {
	survey, err := api.Fleet.Call(ctx, s.Host, api.None{})
	if err != nil {
		return nil, err
	}
	if survey.Mesh == nil || !survey.Mesh.Warm {
		return nil, errors.New(strings.Join(survey.Problems, "; "))
	}
	return survey.Hosts, nil
}

// Names gives the certnames of hosts.
func Names(hosts []mesh.Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}

func (s *Seat) errand(in any) (json.RawMessage, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return json.Marshal(api.Errand{By: s.User, In: body})
}

// sign makes an operator's request to the named hosts or, with none, to any.
func (s *Seat) sign(ctx context.Context, topic string, in any, hosts []string) ([]byte, error) {
	key, err := s.Key()
	if err != nil {
		return nil, err
	}
	question, err := api.DraftQuestion.Call(ctx, s.Host, api.None{})
	if err != nil {
		return nil, err
	}
	question.Topic = topic
	question.Hosts = hosts
	question.Body, err = s.errand(in)
	if err != nil {
		return nil, err
	}
	return question.Sign(key)
}

// askAsOperator puts one signed reading to some hosts.
func (s *Seat) askAsOperator(ctx context.Context, hosts []string, topic string, in any) ([]api.Answer, error) {
	// Whoever serves a reading seals it to this host, so a long list of names would only add weight.
	var audience []string
	if len(hosts) == 1 {
		audience = hosts
	}
	signed, err := s.sign(ctx, topic, in, audience)
	if err != nil {
		return nil, err
	}
	return api.AskHosts.Call(ctx, s.Host, api.Inquiry{Hosts: hosts, Signed: signed, Patience: s.patience()})
}

// askAsHost needs no operator's key.
func (s *Seat) askAsHost(ctx context.Context, hosts []string, topic string, in any, patience time.Duration) ([]api.Answer, error) {
	body, err := s.errand(in)
	if err != nil {
		return nil, err
	}
	return api.AskHosts.Call(ctx, s.Host, api.Inquiry{Hosts: hosts, Topic: topic, Body: body, Patience: patience})
}

// On gives a Caller for another host's routes: status, activity, report, why and changes.
func (s *Seat) On(host string) api.Caller { return farHost{s, host} }

type farHost struct {
	seat *Seat
	name string
}

func (h farHost) Call(ctx context.Context, route string, in, out any) error {
	var answers []api.Answer
	var err error
	if route == api.GetStatus.Name {
		answers, err = h.seat.askAsHost(ctx, []string{h.name}, route, in, h.seat.patience())
	} else {
		answers, err = h.seat.askAsOperator(ctx, []string{h.name}, route, in)
	}
	if err != nil && h.isOnlyHost(ctx) {
		return h.seat.Host.Call(ctx, route, in, out)
	} else if err != nil {
		return err
	}
	if answers[0].Error != "" {
		return h.explain(ctx, answers[0])
	}
	return json.Unmarshal(answers[0].Body, out)
}

// isOnlyHost reports whether the name is that of the seat's own host, which is in no mesh.
func (h farHost) isOnlyHost(ctx context.Context) bool {
	survey, err := api.Fleet.Call(ctx, h.seat.Host, api.None{})
	return err == nil && survey.Mesh == nil && slices.Equal(Names(survey.Hosts), []string{h.name})
}

// explain adds what the mesh knows of a host that did not answer.
func (h farHost) explain(ctx context.Context, answer api.Answer) error {
	hosts, err := h.seat.Fleet(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hosts, func(row mesh.Host) bool { return row.Name == h.name })
	switch {
	case i < 0:
		return errors.New(strings.TrimSpace(fmt.Sprintf("no host named %s is in the mesh. %s", h.name, diag.DidYouMean(h.name, Names(hosts)))))
	case answer.Away:
		last := cmp.Or(hosts[i].LastState, hosts[i].State)
		return fmt.Errorf("%s did not answer: %s. It last reported %s", h.name, answer.Error, last)
	}
	return fmt.Errorf("%s: %s", h.name, answer.Error)
}

// Facts gives all of one host's facts.
func (s *Seat) Facts(ctx context.Context, host string) (json.RawMessage, error) {
	answers, err := api.PeerFacts.Call(ctx, s.Host, []string{host})
	if err != nil {
		return nil, err
	}
	if answers[0].Error != "" {
		return nil, fmt.Errorf("%s: %s", host, answers[0].Error)
	}
	return answers[0].Facts, nil
}
