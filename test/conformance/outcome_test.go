package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// outcome is what a catalog means, or an error, or what a script printed.
type outcome struct {
	Error     string   `json:"error,omitempty"`
	Notices   []string `json:"notices,omitzero"`
	Classes   []string `json:"classes,omitzero"`
	Resources []row    `json:"resources,omitzero"`
	Output    []string `json:"output,omitzero"`
}

type row struct {
	Ref        string                     `json:"ref"`
	In         []string                   `json:"in"`
	Tags       string                     `json:"tags"`
	Exported   bool                       `json:"exported,omitempty"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
	Sensitive  []string                   `json:"sensitive_parameters,omitempty"`
}

func summarise(t *testing.T, catalogJSON []byte, notices []string) outcome {
	t.Helper()
	var catalog struct {
		Classes   []string
		Edges     []struct{ Source, Target string }
		Resources []struct {
			row
			Type, Title string
			Tags        []string `json:"tags"`
		}
	}
	check(t, json.Unmarshal(catalogJSON, &catalog))
	containers := map[string][]string{}
	for _, edge := range catalog.Edges {
		containers[edge.Target] = append(containers[edge.Target], edge.Source)
	}
	sorted := func(list []string) []string { return append([]string{}, slices.Sorted(slices.Values(list))...) }
	o := outcome{Notices: append([]string{}, notices...), Classes: slices.Compact(sorted(catalog.Classes))}
	for _, r := range catalog.Resources {
		r.Ref = r.Type + "[" + r.Title + "]"
		r.In, r.row.Tags, r.Sensitive = sorted(containers[r.Ref]), strings.Join(sorted(r.Tags), " "), sorted(r.Sensitive)
		o.Resources = append(o.Resources, r.row)
	}
	return o
}

// render gives one line a fact. Parameters are sorted; the order of keys inside a value counts.
func (o outcome) render() string {
	var b strings.Builder
	if o.Error != "" {
		return "error: " + o.Error + "\n"
	}
	for _, line := range o.Output {
		fmt.Fprintln(&b, line)
	}
	for _, notice := range o.Notices {
		fmt.Fprintf(&b, "notice: %q\n", notice)
	}
	fmt.Fprintln(&b, "classes:", o.Classes)
	for _, r := range o.Resources {
		fmt.Fprintf(&b, "%q in %q, tags %q, exported %t, sensitive %q\n", r.Ref, r.In, r.Tags, r.Exported, r.Sensitive)
		for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
			fmt.Fprintf(&b, "    %s =>%s\n", name, tokens(r.Parameters[name]))
		}
	}
	return b.String()
}

// tokens respells JSON so that only its meaning and its order are left.
func tokens(raw json.RawMessage) string {
	var b strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return b.String()
		}
		switch token := token.(type) {
		case string:
			fmt.Fprintf(&b, " %q", token)
		case json.Number:
			if f, _ := token.Float64(); strings.ContainsAny(token.String(), ".eE") {
				fmt.Fprintf(&b, " float(%v)", f)
			} else {
				fmt.Fprint(&b, " ", token)
			}
		default:
			fmt.Fprint(&b, " ", token)
		}
	}
}

var (
	boilerplate = regexp.MustCompile(`\((file|line): [^)]*\)|on node \S+|Evaluation Error:|Error while evaluating an? [\w ']+,|` +
		`Could not parse for environment \w+:|\$ENV\S*`)
	word         = regexp.MustCompile(`[\pL\pN_]+`)
	manifestLine = regexp.MustCompile(`\.e?pp, line: (\d+)`)
)

// sameError reports whether got names Puppet's line and has half of the words of Puppet's reason.
func sameError(want, got string) bool {
	words := func(text string) []string {
		all := word.FindAllString(strings.ToLower(boilerplate.ReplaceAllString(text, " ")), -1)
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	lines := manifestLine.FindAllStringSubmatch(want, -1)
	named := func(line []string) bool { return regexp.MustCompile(`line: ` + line[1] + `\b`).MatchString(got) }
	if lines != nil && !slices.ContainsFunc(lines, named) {
		return false
	}
	ours := words(got)
	shared := slices.DeleteFunc(words(want), func(w string) bool { return !slices.Contains(ours, w) })
	return 2*len(shared) >= len(words(want))
}

// difference is empty if got is as good as want.
func difference(want, got outcome) string {
	if want.Error != "" && got.Error != "" && sameError(want.Error, got.Error) {
		return ""
	}
	return udiff.Unified("puppet", "pullet", want.render(), got.render())
}

func compare(t *testing.T, want, got outcome) {
	t.Helper()
	if diff := difference(want, got); diff != "" {
		t.Errorf("%.4000s", diff)
	}
}

// judge is compare, but wants a case that is marked as known to differ still, so that the mark is never stale.
func (c *testCase) judge(t *testing.T, want, got outcome) {
	t.Helper()
	if !c.has("known") {
		compare(t, want, got)
		return
	}
	diff := difference(want, got)
	if diff == "" {
		t.Fatal("the case passes now: take the option 'known' off it")
	}
	t.Logf("a known difference:\n%.4000s", diff)
}
