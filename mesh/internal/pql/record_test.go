//go:build trial

package pql

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
)

var rewrite = flag.Bool("record", false, "rewrite the answers in testdata/puppetdb")

// TestAnswersArePuppetDBs puts the sample fleet into a real PuppetDB, and checks that it still gives the recorded answers.
func TestAnswersArePuppetDBs(t *testing.T) {
	dir := labtest.Dir(t)
	queries := slices.Concat(writtenQueries(t), generateQueries(900))
	writeCommands(t, dir)
	for i, query := range queries {
		body := map[string]any{"query": query}
		if strings.HasPrefix(query, "[") {
			body["query"] = json.RawMessage(query)
		}
		writeJSON(t, filepath.Join(dir, fmt.Sprintf("query-%04d", i)), body)
	}

	server := labtest.Boot(t, labtest.Server, "puppetdb", 0, dir)
	server.StartPuppetDB()
	server.Must(`cd ` + dir + `
		for file in replace_*; do
			IFS=, read -r command version host <<<"$file"
			curl -fsS -H 'Content-Type: application/json' --data-binary "@$file" \
				"localhost:8080/pdb/cmd/v1?command=$command&version=$version&certname=$host&secondsToWaitForCompletion=60" | jq -e '.error == null'
		done`)
	// An answer is one line: the rows, or "!" and the start of the refusal.
	output := server.Must(`cd ` + dir + `
		for file in query-*; do
			if curl -sS --fail-with-body -o /tmp/answer -H 'Content-Type: application/json' --data-binary "@$file" \
				localhost:8080/pdb/query/v4 2>/dev/null; then tr -d '\n' </tmp/answer
			else printf '! '; head -c 100 /tmp/answer | tr '\n' ' '; fi
			echo
		done`)
	answers := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	if len(answers) != len(queries) {
		t.Fatalf("%d answers to %d queries:\n%s", len(answers), len(queries), output)
	}

	if *rewrite {
		var text strings.Builder
		for i, query := range queries {
			fmt.Fprintf(&text, "%s\n%s\n\n", query, strings.TrimSpace(answers[i]))
		}
		if err := os.WriteFile(answersFile, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recorded := recordedAnswers(t)
	for i, query := range queries {
		if got, want := canonical(t, query, answers[i]), canonical(t, query, recorded[query]); got != want {
			t.Errorf("%s\nPuppetDB gives %s\nrecorded       %s", query, got, want)
		}
	}
}

func writtenQueries(t *testing.T) []string {
	text, err := os.ReadFile("testdata/puppetdb/queries.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func writeJSON(t *testing.T, path string, v any) {
	data, err := json.Marshal(v)
	if err == nil {
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// writeCommands writes what Puppet Server would send to PuppetDB for each sample host.
func writeCommands(t *testing.T, dir string) {
	type object = map[string]any
	for _, h := range sampleFleet(t) {
		common := func(more object) object {
			more["certname"], more["environment"], more["producer"] = h.Name, h.Environment, "server"
			more["producer_timestamp"] = time.Now().UTC()
			return more
		}
		facts := object{"trusted": h.trusted()}
		for name, value := range h.Facts {
			facts[name] = value
		}
		writeJSON(t, filepath.Join(dir, "replace_facts,5,"+h.Name), common(object{"values": facts}))

		resources := []object{}
		for _, class := range h.Classes {
			resources = append(resources, object{"type": "Class", "title": class, "exported": false, "tags": []string{"class"}, "parameters": object{}})
		}
		for _, e := range h.Exports {
			resources = append(resources, object{
				"type": e.Type, "title": e.Title, "exported": true, "tags": e.Tags, "parameters": e.Parameters, "file": "site.pp", "line": 3,
			})
		}
		writeJSON(t, filepath.Join(dir, "replace_catalog,9,"+h.Name), common(object{
			"resources": resources, "edges": []object{}, "version": "1", "code_id": nil, "job_id": nil,
			"transaction_uuid": "00000000-0000-4000-8000-000000000000", "catalog_uuid": "00000000-0000-4000-8000-000000000000",
		}))
	}
}

// generator makes queries from a fixed seed.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func generateQueries(count int) (queries []string) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for len(queries) < count {
		if query := g.query(); !slices.Contains(queries, query) {
			queries = append(queries, query)
		}
	}
	return queries
}

func (g generator) query() string {
	switch g.IntN(10) {
	case 0, 1, 2, 3:
		return "inventory[certname] { " + g.condition(g.inventoryField) + " }"
	case 4, 5:
		fact := g.pick("rack", "dc", "flag", "load", "roles", "mixed", "app")
		return `facts[certname] { name = "` + fact + `" and ` + g.condition(func() string { return "value" }) + " }"
	case 6, 7:
		return "resources[title] { exported = true and " + g.condition(g.resourceField) + " }"
	case 8:
		return `["from","nodes",["extract","certname",` + g.astCondition("fact", "rack", "dc", "flag", "load", "roles", "mixed", "nosuch") + "]]"
	}
	return g.collector()
}

func (g generator) inventoryField() string {
	return g.pick("facts.rack", "facts.dc", "facts.flag", "facts.load", "facts.roles", "facts.roles[0]", "facts.roles.1", "facts.mixed",
		"facts.empty", "facts.nosuch", "facts.app", "facts.app.ver", "facts.app.port", "facts.app.on", "facts.app.none", "facts.app.nosuch",
		"facts.app.tags", "facts.app.deep.x", `facts.app."dotted.key"`, "trusted.extensions.pp_role", "trusted.extensions.pp_zone",
		"trusted.domain", "certname", "environment")
}

func (g generator) resourceField() string {
	return g.pick("title", "type", "tag", "tags", "line", "file", "certname", "parameters.port", "parameters.backup", "parameters.weight",
		"parameters.host_aliases", "parameters.host_aliases[0]", "parameters.options.check", "parameters.tag", "parameters.nosuch")
}

func (g generator) literal() string {
	return g.pick(`"ams"`, `"web"`, `"10"`, `"9"`, `"8080"`, `"true"`, `"LB"`, `"www"`, `"production"`, `""`, "10", "12", "3", "8080", "1", "2", "1.25", "true", "false")
}

func (g generator) pattern() string {
	return g.pick(`"web"`, `"^1"`, `"0$"`, `"^a"`, `"true"`, `"^LB"`, `"."`, `"^$"`, `"(?i)ams"`, `"b.*c"`, `"null"`, `"^.web"`)
}

func (g generator) comparison(field string) string {
	switch g.IntN(9) {
	case 0, 1:
		return field + " = " + g.literal()
	case 2:
		return field + " != " + g.literal()
	case 3, 4:
		return field + g.pick(" ~ ", " ~ ", " !~ ") + g.pattern()
	case 5, 6:
		return field + g.pick(" < ", " <= ", " > ", " >= ") + g.pick("10", "12", "1", "1.25", "8080", `"9"`, `"b"`, `"10"`)
	case 7:
		return field + g.pick(" is null", " is not null")
	}
	return field + " in " + g.pick(`["ams", "fra"]`, "[3, 12]", `["web", "lb"]`, "[true]", `["10", "8080"]`, `["web1.example.test", "production"]`)
}

func (g generator) condition(field func() string) string {
	switch g.IntN(8) {
	case 0, 1:
		return "!(" + g.comparison(field()) + ")"
	case 2:
		return g.pick("(", "!(") + g.comparison(field()) + g.pick(" and ", " or ") + g.comparison(field()) + ")"
	}
	return g.comparison(field())
}

func (g generator) astCondition(kind string, names ...string) string {
	field := fmt.Sprintf("[%q,%q]", kind, g.pick(names...))
	condition := `["=",` + field + "," + g.literal() + "]"
	switch g.IntN(4) {
	case 0:
		condition = `["~",` + field + "," + g.pattern() + "]"
	case 1:
		condition = `[` + g.pick(`"<"`, `">="`) + "," + field + "," + g.pick("10", "1.25", `"10"`) + "]"
	}
	if g.IntN(3) == 0 {
		return `["not",` + condition + "]"
	}
	return condition
}

// collector makes the query that Puppet sends for an exported collector.
func (g generator) collector() string {
	test := func() string {
		equal := g.pick(
			`["=","title",`+g.pick(`"web1"`, `"lb1"`, `"Lb1"`, `"web1:8080"`)+"]",
			`["=","tag",`+g.pick(`"lb"`, `"fleet"`, `"member"`, `"nosuch"`)+"]",
			`["=",["parameter","port"],`+g.pick("8080", `"8080"`, "8080.0", "5432")+"]",
			`["=",["parameter","backup"],`+g.pick("true", "false", `"true"`)+"]",
			`["=",["parameter","weight"],`+g.pick("10", "10.0", "1.5")+"]",
			`["=",["parameter","host_aliases"],`+g.pick(`"www"`, `"WWW"`, `"db"`)+"]",
			`["=",["parameter","nosuch"],"x"]`)
		return g.pick(equal, equal, `["not",`+equal+"]")
	}
	filter := g.pick(test(), `["and",`+test()+","+test()+"]", `["or",`+test()+","+test()+"]")
	return `["from","resources",["extract","title",["and",["=","type",` + g.pick(`"Host"`, `"Role::Member"`) + `],["=","exported",true],` + filter + "]]]"
}
