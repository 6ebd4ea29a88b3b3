package mesh

import (
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// params reads a JSON object.
func params(t testing.TB, text string) *pcore.Hash {
	t.Helper()
	v, err := pcore.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v.(*pcore.Hash)
}

// gather returns what a host named "me", in production, collects from hosts, and what it is warned of.
func gather(t *testing.T, policy string, q catalog.Query, hosts ...Publication) (got []string, warnings string, err error) {
	t.Helper()
	snapshot, err := Offline(parsePolicy(t, policy), hosts)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	exports, err := snapshot.View("me", ViewOptions{Environment: "production", Log: logTo(&lines)}).Collect(q)
	return titles(exports), strings.Join(lines, "\n"), err
}

func exporting(host string, exports ...catalog.Export) Publication {
	return Publication{Host: host, Environment: "production", Exports: exports}
}

func TestMatchingIsPuppetDBs(t *testing.T) {
	one, two := export("Thing", "One"), export("Thing", "two")
	one.Tags, one.Params = []string{"thing", "web"}, params(t, `{"pool":"Shop","port":80,"ports":[80,443],"on":true}`)
	two.Params = params(t, `{"pool":"shop","port":"80"}`)
	hosts := []Publication{exporting("z", two, export("Other", "x"), export("Thing", "bare")), exporting("me", export("Thing", "mine")), exporting("a", one)}
	is := func(attribute string, value pcore.Value) *catalog.Condition {
		return &catalog.Condition{Op: catalog.Equal, Attribute: attribute, Value: value}
	}
	isNot := func(attribute, value string) *catalog.Condition {
		return &catalog.Condition{Op: catalog.NotEqual, Attribute: attribute, Value: pcore.String(value)}
	}
	for _, c := range []struct {
		where *catalog.Condition
		want  string
	}{
		{nil, "One two bare"},
		{is("title", pcore.String("one")), ""},
		{is("title", pcore.String("One")), "One"},
		{is("pool", pcore.String("shop")), "two"},
		{is("port", pcore.Integer(80)), "One"},
		{is("port", pcore.String("80")), "two"},
		{is("ports", pcore.Integer(80)), ""},
		{is("on", pcore.Boolean(true)), "One"},
		{is("missing", pcore.Undef), ""},
		{is("tag", pcore.String("WEB")), "One"},
		{isNot("tag", "web"), "two bare"},
		{isNot("pool", "shop"), "One bare"},
		{&catalog.Condition{Op: catalog.And, Left: isNot("title", "One"), Right: isNot("title", "two")}, "bare"},
		{&catalog.Condition{Op: catalog.Or, Left: is("title", pcore.String("bare")), Right: is("tag", pcore.String("web"))}, "One bare"},
	} {
		q := catalog.Query{Type: "Thing", Where: c.where}
		if got, _, err := gather(t, "", q, hosts...); err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", describe(q), got, err, c.want)
		}
	}
}

func TestErrorsPrintALineThatWorks(t *testing.T) {
	advice := func(text string) string { return strings.TrimSpace(text[strings.LastIndex(text, "\n"):]) }
	file := exporting("a", export("File", "/x"))
	for _, before := range []string{"", "collect:\n  Cron: allow\n  "} {
		_, _, err := gather(t, before, catalog.Query{Type: "File"})
		wantError(t, err, "act as root", "pullet.yaml")
		if got, _, err := gather(t, before+advice(err.Error()), catalog.Query{Type: "File"}, file); len(got) != 1 {
			t.Errorf("after adding the line: %v, %v", got, err)
		}
	}
	aimed := exporting("a", export("Sshkey", "k", pcore.String("target"), pcore.String("/root/.ssh/authorized_keys")))
	got, warning, _ := gather(t, "", catalog.Query{Type: "Sshkey"}, aimed)
	if got != nil || !strings.Contains(warning, "Not collecting Sshkey[k] from a") {
		t.Fatalf("got %v, %q", got, warning)
	}
	if got, _, err := gather(t, advice(warning), catalog.Query{Type: "Sshkey"}, aimed); len(got) != 1 {
		t.Errorf("after adding the line: %v, %v", got, err)
	}
}

func TestCollectRules(t *testing.T) {
	const nagios = "collect: { file: { paths: ['/etc/nagios/**'] } }"
	for _, c := range []struct {
		policy, ref, params string
		want                bool
	}{
		{"", "Host[h]", `{"target":"/etc/hosts"}`, true},
		{"", "Host[h]", `{"target":"/etc/passwd"}`, false},
		{"", "Host[h]", `{"target":["/etc/hosts"]}`, false},
		{"collect: { Host: allow }", "Host[h]", `{"target":"/etc/passwd"}`, false},
		{"", "Nagios::Check[h]", `{"target":"/etc/nagios/h.cfg"}`, true},
		{nagios, "File[/etc/nagios/a/b.cfg]", `{}`, true},
		{nagios, "File[check]", `{"path":"/etc/nagios/b.cfg"}`, true},
		{nagios, "File[/etc/nagios/b.cfg]", `{"path":"/etc/shadow"}`, false},
		{nagios, "File[/etc/nagios/b.cfg]", `{"name":"/etc/shadow"}`, false},
		{nagios, "File[/etc/nagios/../shadow]", `{}`, false},
		{nagios, "File[/etc/nagios/link]", `{"target":"/etc/shadow"}`, false},
		{nagios, "File[/etc/nagios/link]", `{"ensure":"/etc/shadow"}`, false},
		{nagios, "File[/etc/shadow]", `{"target":"/etc/nagios/x"}`, false},
		{"collect: { Cron: { from: 'db*' } }", "Cron[c]", `{}`, true},
		{"collect: { Cron: { from: [web1, '/^lb/'] } }", "Cron[c]", `{}`, false},
		{"collect: { User: { titles: 'svc-*' } }", "User[svc-a]", `{}`, true},
		{"collect: { User: { titles: 'svc-*' } }", "User[svc-a]", `{"name":"root"}`, false},
		{"collect: { Host: { without: [notify] } }", "Host[h]", `{"notify":"Exec[reboot]"}`, false},
		{"", "Host[h]", `{}`, true},
		{"mesh: { environments: same }", "Host[h]", `{}`, false},
		{"mesh: { environments: [same, 'stag*'] }", "Host[h]", `{}`, true},
		{"mesh: { environments: same }\ncollect: { Host: { environments: '*' } }", "Host[h]", `{}`, true},
	} {
		ref, _ := catalog.ParseRef(c.ref)
		from := Publication{Host: "db1", Environment: "staging", Exports: []catalog.Export{{Ref: ref, Params: params(t, c.params)}}}
		if got, _, err := gather(t, c.policy, catalog.Query{Type: ref.Type}, from); err != nil || (len(got) == 1) != c.want {
			t.Errorf("%s with %s under %q: got %v, %v", c.ref, c.params, c.policy, got, err)
		}
	}
	_, _, err := gather(t, "collect: { Host: deny }", catalog.Query{Type: "Host"})
	wantError(t, err, "denied")
}

func TestDuplicates(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[0].collects("h1", "h2")
		h[1].export("h2", "h1")
		w.settle()
		_, err := h[0].collect(ViewOptions{})
		wantError(w, err, "duplicate resource was found", "Host[h2]: h1 and h2")
		w.setPolicy("mesh: { duplicates: keep }")
		got, err := h[0].View(w.Context(), ViewOptions{}).Collect(catalog.Query{Type: "Host"})
		if err != nil || !slices.Equal(titles(got), []string{"h1", "h2"}) || got[1].Host != "h2" {
			w.Errorf("got %v, %v", got, err)
		}
	})
}

func TestOnlyPlainDataIsPublished(t *testing.T) {
	for want, value := range map[string]pcore.Value{
		"Sensitive": pcore.Array{pcore.NewSensitive(pcore.String("hunter2"))},
		"Deferred":  &pcore.Deferred{Name: "file"},
		"__ptype":   params(t, `{"__ptype":"Deferred","name":"file"}`),
		"KiB":       pcore.String(strings.Repeat("x", 1<<20)),
	} {
		_, err := Offline(nil, []Publication{exporting("a", export("Thing", "t", pcore.String("p"), value))})
		wantError(t, err, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
}

// factSource fails the test if a fact that is not published is resolved.
type factSource struct {
	*testing.T
	facts *pcore.Hash
}

func (s factSource) Keys() []string { s.Error("every fact was resolved"); return nil }

func (s factSource) Get(name string) (pcore.Value, bool) {
	if name == "uptime" {
		s.Error("an unpublished fact was resolved")
	}
	return s.facts.Field(name)
}

func TestQueryFollowsTheMesh(t *testing.T) {
	facts := params(t, `{"uptime":1,"role":"web","networking":{"ip":"192.0.2.1","mtu":1500}}`)
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		w.setPolicy("mesh: { facts: [role] }")
		ask := func(want string) {
			w.Helper()
			v := h[0].View(w.Context(), ViewOptions{})
			got, err := v.Query(pcore.String(`inventory[facts] { facts.role = "web" }`))
			if err != nil || string(pcore.JSON(got)) != want || v.Commit() != nil {
				w.Fatalf("got %v, %v; want %s", got, err, want)
			}
		}
		ask("[]")
		w.must(h[1].Publish(Publication{Facts: pcore.NewLazyHash(factSource{t, facts})}))
		if !fired(h[0].Changed()) {
			w.Error("no signal")
		}
		const found = `[{"facts":{"role":"web","networking":{"ip":"192.0.2.1"}}}]`
		ask(found)
		h[0].crash()
		h[0].remove(cacheFile)
		h[0].side(1)
		h[0].start()
		ask(found)
	})
}
