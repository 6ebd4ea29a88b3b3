package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

// An order to pause or pin must reach a host that is away, so it is a note in the mesh and
// not a request. Each operator has one note, which lists the orders that still stand.
const holdsNote = "holds"

type standingOrders struct {
	Version int             `json:"version"`
	Orders  []api.HoldOrder `json:"orders"`
}

// signedOrder is an order with the key that signed its note.
type signedOrder struct {
	api.HoldOrder
	signer string
}

// subjectOf says which of a host's two holds an action sets or lifts, or returns "".
func subjectOf(action string) string {
	switch action {
	case api.Pause.Name, api.Resume.Name:
		return api.Pause.Name
	case api.Pin.Name, api.Unpin.Name:
		return api.Pin.Name
	}
	return ""
}

// readOrders gives every operator's orders, oldest first.
func readOrders(notes []mesh.Note) (orders []signedOrder) {
	for _, note := range notes {
		var standing standingOrders
		err := json.Unmarshal(note.Body, &standing)
		if err != nil || note.Name != holdsNote || standing.Version > format {
			continue
		}
		for _, order := range standing.Orders {
			orders = append(orders, signedOrder{order, note.Signer})
		}
	}
	slices.SortStableFunc(orders, func(a, b signedOrder) int { return cmp.Compare(a.ID, b.ID) })
	return orders
}

// prepareHold drafts an operator's note anew, with one more order.
func prepareHold(_ context.Context, node *mesh.Node, request api.HoldRequest) (api.PreparedHold, error) {
	order := request.Order
	if err := checkOrder(order); err != nil {
		return api.PreparedHold{}, err
	}
	draft := node.Draft("", nil, nil)
	order.Issued = draft.Issued.UTC()
	order.Hold.By = who(order.Hold.By, draft.From)
	order.ID = uint64(order.Issued.UnixMilli())
	earlier := readOrders(node.Notes(mesh.HoldOrders))
	if len(earlier) > 0 {
		order.ID = max(order.ID, earlier[len(earlier)-1].ID+1)
	}
	known := map[string]bool{}
	for _, member := range node.Members() {
		known[member.Name] = true
	}
	standing := stillStanding(append(earlier, signedOrder{order, request.Signer}), request.Signer, known)
	body, err := json.Marshal(standingOrders{Version: format, Orders: standing})
	if err != nil {
		return api.PreparedHold{}, err
	}
	note, err := node.PrepareNote(mesh.HoldOrders, holdsNote, body)
	return api.PreparedHold{ID: order.ID, Order: note}, err
}

// checkOrder refuses what every host would, so that it does not stand.
func checkOrder(order api.HoldOrder) error {
	const longest = 500
	switch {
	case subjectOf(order.Action) == "":
		return fmt.Errorf("%q is not an order", order.Action)
	case order.Action == api.Pause.Name && strings.TrimSpace(order.Hold.Reason) == "":
		return errors.New("a pause needs a reason")
	case len(order.Hold.Reason) > longest:
		return fmt.Errorf("the reason is longer than %d bytes", longest)
	}
	return nil
}

// stillStanding gives one signer's orders, each for those known hosts that no later order names. So the list does not grow without end.
func stillStanding(orders []signedOrder, signer string, known map[string]bool) (standing []api.HoldOrder) {
	type hold struct{ host, subject string }
	settled := map[hold]bool{}
	for _, order := range slices.Backward(orders) {
		var hosts []string
		for _, host := range order.Hosts {
			key := hold{host, subjectOf(order.Action)}
			if known[host] && !settled[key] {
				hosts = append(hosts, host)
			}
			settled[key] = true
		}
		if order.signer == signer && hosts != nil {
			order.Hosts = hosts
			standing = append(standing, order.HoldOrder)
		}
	}
	slices.Reverse(standing)
	return standing
}
