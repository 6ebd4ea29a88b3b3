package pql

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

// answersFile holds queries on the sample fleet, each with the answer of a real PuppetDB. record_test.go writes it.
const answersFile = "testdata/puppetdb/answers.txt"

type sampleHost struct {
	Name, Environment string
	Extensions        json.RawMessage
	Classes           []string
	Facts             map[string]json.RawMessage
	Exports           []struct {
		Type, Title string
		Tags        []string
		Parameters  json.RawMessage
	}
}

func (h sampleHost) trusted() map[string]any {
	trusted := map[string]any{"authenticated": "remote", "certname": h.Name, "extensions": h.Extensions, "external": struct{}{}}
	hostname, domain, qualified := strings.Cut(h.Name, ".")
	trusted["hostname"], trusted["domain"] = hostname, nil
	if qualified {
		trusted["domain"] = domain
	}
	return trusted
}

func sampleFleet(t testing.TB) (hosts []sampleHost) {
	text, err := os.ReadFile("testdata/puppetdb/fleet.json")
	if err == nil {
		err = json.Unmarshal(text, &hosts)
	}
	if err != nil {
		t.Fatal(err)
	}
	return hosts
}

func recordedAnswers(t testing.TB) map[string]string {
	text, err := os.ReadFile(answersFile)
	if err != nil {
		t.Fatal(err)
	}
	answers := map[string]string{}
	for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		query, answer, _ := strings.Cut(block, "\n")
		answers[query] = answer
	}
	return answers
}

const refused = "refused"

// canonical writes an answer so that equal ones compare equal. Rows have an order only if the query gives one.
func canonical(t testing.TB, query, answer string) string {
	if strings.HasPrefix(answer, "!") {
		return refused
	}
	var rows []map[string]any
	if err := json.Unmarshal([]byte(answer), &rows); err != nil {
		t.Fatalf("%s: %v in %s", query, err, answer)
	}
	texts := make([]string, len(rows))
	for i, row := range rows {
		text, _ := json.Marshal(row) // it was JSON
		texts[i] = string(text)
	}
	if ordered := strings.Contains(query, "order by") || strings.Contains(query, "order_by"); !ordered {
		slices.Sort(texts)
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func asHash(t testing.TB, v any) *pcore.Hash {
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := pcore.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*pcore.Hash)
}

var sampleFacts = []string{"app", "dc", "empty", "flag", "load", "mixed", "nosuch", "rack", "roles"}

// sampleHosts gives the sample fleet both as the mesh holds it and as its hosts would answer.
func sampleHosts(t testing.TB) (records []*record.Record, hosts []Host) {
	for _, sample := range sampleFleet(t) {
		h := Host{Name: sample.Name, Environment: sample.Environment, Facts: asHash(t, sample.Facts), Trusted: asHash(t, sample.trusted())}
		for _, class := range sample.Classes {
			h.Resources = append(h.Resources, Resource{Ref: catalog.Ref{Type: "Class", Title: class}})
		}
		var exports []catalog.Export
		for _, e := range sample.Exports {
			ref, params := catalog.Ref{Type: e.Type, Title: e.Title}, asHash(t, e.Parameters)
			exports = append(exports, catalog.Export{Ref: ref, Tags: e.Tags, Params: params, File: "site.pp", Line: 3})
			h.Resources = append(h.Resources, Resource{Ref: ref, Exported: true, Tags: e.Tags, Params: params, File: "site.pp", Line: 3})
		}
		body, err := record.EncodeHost(h.Environment, exports, record.Inventory{Classes: sample.Classes, FactNames: sampleFacts, Facts: h.Facts})
		if err != nil {
			t.Fatal(err)
		}
		r := &record.Record{Name: h.Name}
		if r.Host, err = record.DecodeHost(body); err != nil {
			t.Fatal(err)
		}
		records, hosts = append(records, r.Judged(record.Judgement{Certified: h.Trusted})), append(hosts, h)
	}
	return records, hosts
}

// knownRefusal is the one recorded query that PuppetDB answers and the mesh cannot.
const knownRefusal = `inventory[certname] { node_state = "any" }`

// TestGivesPuppetDBsRows passes over what PuppetDB refuses: no code that worked can depend on that.
func TestGivesPuppetDBsRows(t *testing.T) {
	records, hosts := sampleHosts(t)
	compared := 0
	for query, answer := range recordedAnswers(t) {
		want := canonical(t, query, answer)
		if want == refused {
			continue
		}
		if query == knownRefusal {
			want = refused
		}
		compared++
		check := func(result *Result, err error) {
			got := refused
			if err == nil {
				got = canonical(t, query, string(pcore.JSON(result.Rows)))
			}
			if got != want {
				t.Errorf("%s\n got %s, %v\nwant %s", query, got, err, want)
			}
		}
		check(Run(pcore.String(query), records, sampleFacts))
		check(RunOn(pcore.String(query), hosts))
	}
	if compared < 800 {
		t.Errorf("only %d answers were compared", compared)
	}
}

// collectorOf undoes what Puppet makes of a collector's condition.
func collectorOf(ast pcore.Value) *catalog.Condition {
	switch op, operands := split(ast); op {
	case "and", "or":
		return &catalog.Condition{Op: catalog.Operator(op), Left: collectorOf(operands[0]), Right: collectorOf(operands[1])}
	case "not":
		c := collectorOf(operands[0])
		c.Op = catalog.NotEqual
		return c
	default:
		name := asList(operands[0])
		return &catalog.Condition{Op: catalog.Equal, Attribute: pcore.ToString(name[len(name)-1]), Value: operands[1]}
	}
}

func TestCollectorsGetPuppetDBsResources(t *testing.T) {
	_, hosts := sampleHosts(t)
	compared := 0
	for query, answer := range recordedAnswers(t) {
		if !strings.HasPrefix(query, `["from","resources",["extract","title",["and",["=","type",`) {
			continue
		}
		ast, _ := parse(pcore.String(query))
		clauses := ast.(pcore.Array)[2].(pcore.Array)[2].(pcore.Array)
		kind, condition := pcore.ToString(clauses[1].(pcore.Array)[2]), collectorOf(clauses[3])
		rows := pcore.Array{}
		for _, h := range hosts {
			for _, r := range h.Resources {
				if r.Type == kind && Collects(condition, &catalog.Export{Ref: r.Ref, Tags: r.Tags, Params: r.Params}) {
					rows = append(rows, pcore.HashOf(pcore.String("title"), pcore.String(r.Title)))
				}
			}
		}
		compared++
		if got, want := canonical(t, query, string(pcore.JSON(rows))), canonical(t, query, answer); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
	if compared < 50 {
		t.Errorf("only %d collectors were compared", compared)
	}
}

func TestHashesComeBackInPuppetDBsOrder(t *testing.T) {
	const query = `facts { name = "app" and certname = "db1.example.test" }`
	records, _ := sampleHosts(t)
	result, err := Run(pcore.String(query), records, sampleFacts)
	if got, want := string(pcore.JSON(result.Rows)), recordedAnswers(t)[query]; err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestNeeds(t *testing.T) {
	all := Wanted{All: true}
	some := func(names ...string) Wanted { return Wanted{Names: names} }
	for query, want := range map[string]Needs{
		`nodes {}`: {},
		`inventory[facts.b] { facts.a.x[0] = 1 and trusted.domain = "x" }`: {Facts: some("a.x", "b")},
		`facts { value = 1 }`:                                                    {Facts: all},
		`nodes { resources { type in ["User", "File"] } }`:                       {Types: some("File", "User"), Titles: all},
		`resources { title = "x" and package_inventory { package_name = "y" } }`: {Types: all, Titles: some("x"), Packages: some("y")},
	} {
		got, err := NeedsOf(pcore.String(query))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v, want %+v", query, got, err, want)
		}
	}
}

func TestWhere(t *testing.T) {
	records, _ := sampleHosts(t)
	where, err := ParseWhere(`trusted.extensions.pp_role = "web" and facts.rack < 50 and resources { type = "Class" and title = "Role::Web" }`)
	chosen := where.Choose(records)
	if err != nil || len(chosen) != 1 || chosen[0].Name != "web1.example.test" || where.Unsure(chosen[0]) {
		t.Errorf("chose %v, %v", chosen, err)
	}
	unpublished, _ := ParseWhere(`facts.site != "ams"`)
	if !unpublished.Unsure(records[0]) {
		t.Error("a host that has not published the fact was judged")
	}
	for _, bad := range []string{"", `facts.a = 1 } limit`, `resources { title = "x" }`, `role = "web"`} {
		if _, err := ParseWhere(bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}
