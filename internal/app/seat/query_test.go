package seat

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/pullet/internal/app/api"
)

func TestCSVKeepsTextAsText(t *testing.T) {
	for value, want := range map[string]string{
		`"plain"`:            "plain",
		`"=1+1"`:             "'=1+1",
		`"  @SUM(A1)"`:       "'  @SUM(A1)",
		`"-rf"`:              "'-rf",
		`"\tx"`:              "'\tx",
		`"a,\"b\"\nc"`:       "\"a,\"\"b\"\"\nc\"",
		`"é"`:                "é",
		`-12`:                "-12",
		`9007199254740993`:   "9007199254740993",
		`null`:               "",
		`["\u003cb\u003e"]`:  `"[""<b>""]"`,
		`{"up":true,"n":.1}`: "",
	} {
		var out strings.Builder
		err := WriteCSV(&out, api.QueryResult{Columns: []string{"certname", "value"}, Rows: []json.RawMessage{json.RawMessage(`{"certname":"a","value":` + value + "}")}})
		if !json.Valid([]byte(value)) {
			if err == nil {
				t.Errorf("%s is not JSON, and gave %q", value, out.String())
			}
		} else if got := out.String(); got != "certname,value\na,"+want+"\n" || err != nil {
			t.Errorf("%s: got %q, %v; want the cell %q", value, got, err, want)
		}
	}
}

func TestChangesAreGroupedByResourceAndCause(t *testing.T) {
	change := func(run, cause, commit string) string {
		return `{"run":` + run + `,"time":"2026-01-01T00:0` + run + `:00Z","commit":"` + commit + `","resource":"File[/etc/motd]","cause":"` + cause + `"}`
	}
	log := func(changes ...string) json.RawMessage {
		return json.RawMessage(`{"changes":[` + strings.Join(changes, ",") + "]}")
	}
	all := groupChanges([]api.Answer{
		{Host: "a", Body: log(change("5", "drift", "c2"), change("4", "commit", "c2"), change("3", "drift", "c1"))},
		{Host: "b", Body: log(change("2", "commit", "c2"))},
		{Host: "c", Error: "it is out of reach"},
		{Host: "d", Body: json.RawMessage(`[]`)},
	})
	if len(all.Changes) != 2 || all.Complete || len(all.Unanswered) != 2 {
		t.Fatalf("%+v", all)
	}
	drift, commit := all.Changes[0], all.Changes[1]
	if drift.Commit != "" || len(drift.Hosts) != 1 || drift.Hosts[0].Times != 2 || drift.Hosts[0].Run != 5 || drift.First.Minute() != 3 {
		t.Errorf("drift: %+v", drift)
	}
	if commit.Commit != "c2" || len(commit.Hosts) != 2 || commit.First.Minute() != 2 || commit.Last.Minute() != 4 {
		t.Errorf("commit: %+v", commit)
	}
}
