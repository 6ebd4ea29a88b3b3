package mesh

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// stock has a host answer queries with a rack that it does not publish, a thousand packages and one file.
func (h *host) stock(rack int) {
	h.ServeInventory(Inventory{
		Facts: func(context.Context) *pcore.Hash {
			return pcore.HashOf(pcore.String("rack"), pcore.Integer(rack), pcore.String("kernel"), pcore.String("Linux"))
		},
		Packages: func(context.Context) ([]Package, error) {
			packages := []Package{{Name: "openssl", Version: fmt.Sprint("3.", rack), Provider: "apt"}}
			for i := range 1000 {
				packages = append(packages, Package{Name: fmt.Sprint("lib", i), Version: "1", Provider: "apt"})
			}
			return packages, nil
		},
		Resources: func(_ context.Context, _ Call, _, _ string, wanted func(catalog.Ref) bool) ([]*catalog.Resource, error) {
			motd := &catalog.Resource{Ref: catalog.Ref{Type: "File", Title: "/etc/motd"}, Params: []catalog.Param{{Name: "mode", Value: pcore.String("0644")}}}
			if !wanted(motd.Ref) {
				return nil, nil
			}
			return []*catalog.Resource{motd}, nil
		},
	})
}

func (h *host) query(query string) (*QueryResult, error) {
	question, err := h.DraftQuery(query, "tester")
	if err != nil {
		return nil, err
	}
	var signed []byte
	if question != nil {
		signed, err = question.Sign(h.w.founderKey())
		h.w.must(err)
	}
	return h.Query(h.w.Context(), query, signed, 10*time.Second)
}

func TestQueriesAskTheHosts(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		for i := range h {
			h[i].stock(i)
			w.must(h[i].Publish(typical(h[i].cfg.Name, "check")))
		}
		w.settle()
		h[2].crash() // nobody has noticed yet
		for _, c := range []struct{ query, rows, unanswered string }{
			{`inventory[certname] { facts.rack > 0 }`, `[{"certname":"h1"}]`, "h2"},
			{`inventory[certname] { facts.kernel = "Linux" }`, `[{"certname":"h0"},{"certname":"h1"},{"certname":"h2"}]`, "h2 (published)"},
			{`package_inventory[version] { package_name = "openssl" }`, `[{"version":"3.0"},{"version":"3.1"}]`, "h2"},
			{`package_inventory[count()] { certname = "h1" }`, `[{"count":1001}]`, "h2"},
			{`resources[certname, parameters.mode] { type = "File" and certname in inventory[certname] { facts.rack = 1 } }`, `[{"certname":"h1","parameters.mode":"0644"}]`, "h2"},
			{`resources[title] { type = "Host" and exported = true }`, `[{"title":"h0"},{"title":"h1"},{"title":"h2"}]`, "h2 (published)"},
			{`resources[count()] { type = "Class" and title = "Profile::Part7" }`, `[{"count":3}]`, "h2 (published)"},
		} {
			result, err := h[0].query(c.query)
			w.must(err)
			var unanswered []string
			for _, u := range result.Unanswered {
				unanswered = append(unanswered, u.Name+map[bool]string{true: " (published)"}[u.Published])
			}
			if rows := string(pcore.JSON(result.Rows)); rows != c.rows || strings.Join(unanswered, ", ") != c.unanswered {
				w.Errorf("%s\n gives %s without %v\n want  %s without %s", c.query, rows, unanswered, c.rows, c.unanswered)
			}
		}
	})
}

func TestResourcesNeedAnOperator(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		h[0].stock(0)
		_, err := h[1].Query(w.Context(), `resources { type = "File" }`, nil, time.Second)
		wantError(w, err, "operator's key")
		for _, topic := range []string{inventoryTopic, resourcesTopic} {
			_, err = h[1].Ask(w.Context(), "h0", topic, []byte(`{"types":{"all":true},"titles":{"all":true}}`))
			wantError(w, err, "operator's key")
		}
	})
}

func TestAnObserverTakesTheFleetsPolicy(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		w.setPolicy("rollout: { waves: [{ name: canary, hosts: [h1] }] }")
		h[2].SetPolicy(parsePolicy(w, "rollout: { waves: [{ name: other, hosts: [h1] }] }"))
		laptop := w.add("laptop")
		laptop.cfg.Mode = Observer
		w.must(laptop.start().Sync(w.Context()))
		if wave := laptop.row("h1").Wave; wave != "canary" {
			w.Errorf("h1 is in the wave %q", wave)
		}
	})
}
