package pql

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

var published = []string{"cores", "os"}

func fleet(t testing.TB) (hosts []*record.Record) {
	hash := func(text string) *pcore.Hash {
		v, err := pcore.ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return v.(*pcore.Hash)
	}
	for i, h := range []struct{ name, environment, classes, facts string }{
		{"db1", "staging", "Profile::Base", `{"cores":16,"os":{"family":"RedHat","dotted.key":[1,2]}}`},
		{"web1", "production", "Profile::Base Profile::Web", `{"cores":2,"os":{"family":"Debian"}}`},
		{"web2", "production", "Profile::Base Profile::Web", `{"cores":4,"os":{"family":"Debian"}}`},
	} {
		export := catalog.Export{
			Ref: catalog.Ref{Type: "Host", Title: h.name}, Tags: []string{"host", "fleet"}, File: "site.pp", Line: 3,
			Params: hash(fmt.Sprintf(`{"ip":"192.0.2.%d"}`, i)),
		}
		body, err := record.EncodeHost(h.environment, []catalog.Export{export}, record.Inventory{
			Classes: strings.Fields(h.classes), FactNames: published, Facts: hash(h.facts),
			Trusted: hash(`{"certname":"a lie","extensions":{"pp_role":"` + h.name[:len(h.name)-1] + `"}}`),
		})
		host, undecodable := record.DecodeHost(body)
		if err := errors.Join(err, undecodable); err != nil {
			t.Fatal(err)
		}
		hosts = append(hosts, &record.Record{Name: h.name, Host: host})
	}
	return hosts
}

func cases(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/queries.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for _, block := range strings.Split(strings.TrimSpace(string(text)), "\n\n")[1:] {
		query, want, _ := strings.Cut(block, "\n")
		all[query] = want
	}
	return all
}

func TestQueries(t *testing.T) {
	hosts := fleet(t)
	for query, want := range cases(t) {
		result, err := Run(pcore.String(query), hosts, published)
		if part, fails := strings.CutPrefix(want, "! "); fails || err != nil {
			if !fails || err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%s\n got error %v\nwant %s", query, err, want)
			}
		} else if got := string(pcore.JSON(result.Rows)); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestWarnsOfPartialAnswers(t *testing.T) {
	for query, want := range map[string]string{"inventory {}": "only those that hosts publish", `inventory[certname] { facts.role = "x" }`: "3 of the hosts"} {
		result, err := Run(pcore.String(query), fleet(t), append([]string{"role"}, published...))
		if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], want) {
			t.Errorf("%s: %+v, %v", query, result, err)
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	ast := pcore.Value(node("and"))
	for range 1000 {
		ast = node("not", ast)
	}
	for _, query := range []pcore.Value{pcore.String("nodes {" + strings.Repeat("(!", 100_000)), node("from", pcore.String("nodes"), ast)} {
		if _, err := Run(query, nil, nil); !errors.Is(err, errTooDeep) {
			t.Error(err)
		}
	}
}

func FuzzRun(f *testing.F) {
	for query := range cases(f) {
		f.Add(query)
	}
	hosts := fleet(f)
	f.Fuzz(func(t *testing.T, query string) {
		if result, err := Run(pcore.String(query), hosts, published); err == nil && len(result.Rows) > 5 {
			t.Errorf("more rows than the fleet has: %s", pcore.JSON(result.Rows))
		}
	})
}
