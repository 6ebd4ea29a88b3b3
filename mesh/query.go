package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/pql"
	"example.com/pullet/mesh/internal/record"
)

// QueryResult is the answer to an operator's query, with the hosts that it may lack.
type QueryResult struct {
	Columns    []string
	Rows       pcore.Array // a hash each
	Hosts      int
	Unanswered []Unanswered
	Warnings   []string
}

// Unanswered is a host that gave no answer.
type Unanswered struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Published says that what it last published stands in for its answer.
	Published bool `json:"published,omitempty"`
}

// DraftQuery checks a query. If it reads applied resources, the result is
// what an operator must sign for Query; otherwise it is nil. by names the user.
func (n *Node) DraftQuery(query, by string) (*Question, error) {
	needs, err := pql.NeedsOf(pcore.String(query))
	if err != nil || !needsResources(query, needs) {
		return nil, err
	}
	request := requestFor(needs)
	request.By = by
	request.Query = clip(query, 300)
	body, err := json.Marshal(request)
	return new(n.Draft(resourcesTopic, body, nil)), err
}

// needsResources is false for a query on classes or exports alone, which every host's record has.
func needsResources(query string, needs pql.Needs) bool {
	if !needs.Types.Any() {
		return false
	}
	_, err := pql.Run(pcore.String(query), nil, needs.Facts.Names)
	return err != nil
}

func requestFor(needs pql.Needs) inventoryRequest {
	return inventoryRequest{Facts: needs.Facts, Packages: needs.Packages, Types: needs.Types, Titles: needs.Titles}
}

// Query answers PQL by asking every host, each of which has patience to answer in.
// signed is what DraftQuery gave, signed by an operator, or nil.
func (n *Node) Query(ctx context.Context, query string, signed []byte, patience time.Duration) (*QueryResult, error) {
	needs, err := pql.NeedsOf(pcore.String(query))
	if err != nil {
		return nil, err
	}
	fleet, snapshot, err := n.surveyForQuery()
	if err != nil {
		return nil, err
	}
	names := make([]string, len(fleet))
	for i, h := range fleet {
		names[i] = h.Name
	}
	answers, err := n.askForInventory(ctx, names, query, needs, signed, patience)
	if err != nil {
		return nil, err
	}
	result := &QueryResult{Hosts: len(fleet), Unanswered: []Unanswered{}}
	var hosts []pql.Host
	for i, answer := range answers {
		published := snapshot.Host(answer.Host)
		host := hostOfRecord(fleet[i], published, needs)
		fromRecord := host
		err := readInventory(answer, &host)
		if err == nil {
			hosts = append(hosts, host)
			continue
		}
		standsIn := recordSuffices(published, needs, signed != nil)
		if standsIn {
			hosts = append(hosts, fromRecord)
		}
		result.Unanswered = append(result.Unanswered, Unanswered{Name: answer.Host, Reason: err.Error(), Published: standsIn})
	}
	if signed == nil {
		addPublishedClasses(hosts, snapshot, needs)
	}
	table, err := pql.RunOn(pcore.String(query), hosts)
	if err != nil {
		return nil, err
	}
	result.Columns, result.Rows, result.Warnings = table.Columns, table.Rows, table.Warnings
	return result, nil
}

func (n *Node) surveyForQuery() ([]known, *ledger.Snapshot, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.ledger.Warm() {
		return nil, nil, fmt.Errorf("%w: %s", ErrCold, n.coldReason())
	}
	return n.hosts(), n.ledger.Snapshot(), nil
}

func (n *Node) askForInventory(ctx context.Context, names []string, query string, needs pql.Needs, signed []byte, patience time.Duration) ([]Answer, error) {
	if signed != nil {
		return n.PutAll(ctx, names, signed, patience), nil
	}
	if needsResources(query, needs) {
		return nil, errors.New("a query on applied resources needs an operator's key")
	}
	body, err := json.Marshal(inventoryRequest{Facts: needs.Facts, Packages: needs.Packages})
	if err != nil {
		return nil, err
	}
	answers := n.AskAll(ctx, names, inventoryTopic, body, patience)
	if !needs.Packages.Any() {
		n.askRelease1(ctx, answers, patience)
	}
	return answers, nil
}

// askRelease1 gets all the facts of each host that cannot give only some.
func (n *Node) askRelease1(ctx context.Context, answers []Answer, patience time.Duration) {
	var asking errgroup.Group
	asking.SetLimit(64)
	for i := range answers {
		answer := &answers[i]
		if !errors.Is(answer.Err, errors.ErrUnsupported) {
			continue
		}
		asking.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			var facts []byte
			facts, answer.Err = n.factsOfRelease1(ctx, answer.Host)
			if answer.Err == nil {
				answer.Body, answer.Err = json.Marshal(inventoryAnswer{Facts: facts})
			}
			return nil
		})
	}
	_ = asking.Wait() // each failure is in its answer
}

// hostOfRecord gives what the mesh knows without asking. $trusted comes only from here, where
// a certificate has been checked, and so do exports, most of which no catalog holds.
func hostOfRecord(h known, published *record.Record, needs pql.Needs) pql.Host {
	if published == nil { // it has never compiled
		trusted := pcore.HashOf(pcore.String("certname"), pcore.String(h.Name))
		return pql.Host{Name: h.Name, Environment: h.Environment, Facts: pcore.NewHash(0), Trusted: trusted}
	}
	host := pql.HostOf(published)
	for _, encoded := range published.Host.Exports {
		if needs.Types.Has(encoded.Type) {
			e, _ := record.DecodeExport(encoded.Raw) // checked on arrival
			host.Resources = append(host.Resources, pql.Resource{Ref: e.Ref, Exported: true, Tags: e.Tags, Params: e.Params, File: e.File, Line: e.Line})
		}
	}
	return host
}

func addPublishedClasses(hosts []pql.Host, snapshot *ledger.Snapshot, needs pql.Needs) {
	if !needs.Types.Has("Class") {
		return
	}
	for i := range hosts {
		published := snapshot.Host(hosts[i].Name)
		if published == nil {
			continue
		}
		for _, title := range published.Host.Inventory(true).Classes {
			class := pql.Resource{Params: pcore.NewHash(0)}
			class.Type, class.Title = "Class", title
			hosts[i].Resources = append(hosts[i].Resources, class)
		}
	}
}

func readInventory(answer Answer, into *pql.Host) error {
	if answer.Err != nil {
		return answer.Err
	}
	var inventory inventoryAnswer
	if err := json.Unmarshal(answer.Body, &inventory); err != nil {
		return errUnreadable
	}
	return inventory.fill(into)
}

// recordSuffices reports whether a host's record holds all that a query reads of it.
func recordSuffices(published *record.Record, needs pql.Needs, readsResources bool) bool {
	if published == nil || readsResources || needs.Packages.Any() || needs.Facts.All {
		return false
	}
	names := published.Host.Inventory(false).FactNames
	return !slices.ContainsFunc(needs.Facts.Names, func(path string) bool { return !pql.Covers(names, path) })
}
