package seat

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/notify"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/mesh"
)

const password = "correct-horse-battery"

func site(motd string) string {
	return fmt.Sprintf(`
file { "${dir}/motd": content => "%s\n" }
file { "${dir}/issue": content => "Debian\n" }
$password = Sensitive('%s')
file { "${dir}/secret": content => $password }
file { "${dir}/unwrapped": content => "password=${password.unwrap}" }
notify { '=1+1': noop => true, loglevel => debug, schedule => never }
schedule { 'never': period => never }
`, motd, password)
}

func TestReadingTheFleet(t *testing.T) {
	f := newFleet(t)
	f.repo.Commit("manifests/site.pp", site("one"))
	hosts := f.start("web1", "web2", "db1")
	web1, web2, db1 := hosts[0], hosts[1], hosts[2]
	laptop := f.add("laptop", "mesh: { observer: true, operator_key_file: "+f.operatorKey()+" }")

	// One run mends drift and takes a commit, and each change has its own cause.
	web2.write("issue", "edited by hand\n")
	commit := f.deploy(site("two"))
	var changes seat.FleetChanges
	laptop.pullet(0, "fleet", "changes", "--since", "12h", "--json").lacks(password).decode(&changes)
	var got []string
	for _, group := range changes.Changes {
		if group.Commit == commit || group.Cause != api.CauseCommit {
			got = append(got, fmt.Sprint(group.Cause, " ", group.Hosts[0].Name, " ", filepath.Base(group.Resource)))
		}
	}
	slices.Sort(got)
	if want := []string{"commit db1 motd]", "commit web1 motd]", "commit web2 motd]", "drift web2 issue]"}; !slices.Equal(got, want) || !changes.Complete {
		t.Errorf("changes: %q, want %q", got, want)
	}
	web1.pullet(0, "fleet", "changes", "--hosts", "web2").has("1 of 1 host changed", "Mended drift", "From commit "+commit[:8])

	laptop.pullet(0, "status", "--host", "db1").has("db1 is ok")
	laptop.pullet(0, "report", "1", "--host", "web2").has("web2/motd").lacks(password)
	laptop.pullet(0, "why", web2.path("motd"), "--host", "web2").has("manifests/site.pp:2", "On web2")
	laptop.pullet(0, "history", "--host", "web2").has("read: report 1, by tester@laptop with SHA256:", "read: why File[")
	laptop.pullet(1, "status", "--host", "web3").has("no host named web3")

	// The observer is neither counted nor managed.
	laptop.pullet(0, "fleet").has("3 hosts: 3 ok").lacks("laptop")
	web1.pullet(0, "mesh", "members").lacks("laptop")
	laptop.pullet(1, "run").has("observer")
	laptop.pullet(1, "daemon", "--repo", f.url).has("observer")

	db1.pullet(0, "query", `inventory[certname, facts.rack] { facts.rack ~ "web" }`).has("web2      rack-of-web2", "2 rows from 3 hosts")
	db1.pullet(0, "query", "--timeout", "1m", `package_inventory[certname] { package_name = "no-such-package" }`).has("0 rows from 3 hosts")
	laptop.pullet(0, "query", "--csv", `resources[title, line] { type = "Notify" and certname = "db1" }`).has("title,line\n'=1+1,7\n")
	laptop.pullet(0, "query", "--json", `resources { type = "File" }`).has(`"two\n"`, "[redacted]", `"manifests/site.pp"`).lacks(password)
	laptop.pullet(0, "query", `resources[certname] { parameters.content ~ "horse" }`).has("0 rows")
	laptop.pullet(1, "query", `reports {}`).has("reports")

	// A partial answer never looks whole, even before anyone has noticed that the host is gone.
	db1.stop(syscall.SIGKILL)
	const byRack = `inventory[certname] { facts.rack ~ "rack" }`
	web1.pullet(2, "query", byRack).has("2 rows from 3 hosts, of which 1 did not answer", "did not answer: db1")
	web1.pullet(2, "query", "--csv", byRack).has("did not answer: db1")
	web1.pullet(2, "query", "--json", byRack).has(`"complete": false`, `"name": "db1"`)
	web1.pullet(0, "query", `inventory[certname] { facts.kernel = "Linux" }`).has("3 rows", "db1", "what it last published is used")
	web1.pullet(2, "fleet", "changes").has("did not answer: db1")
	web1.pullet(1, "report", "--host", "db1").has("db1 did not answer")
}

func TestOrders(t *testing.T) {
	f := newFleet(t)
	good := f.repo.Commit("manifests/site.pp", site("good"))
	hosts := f.start("web1", "web2", "web3")
	web1, web2, web3 := hosts[0], hosts[1], hosts[2]
	f.deploy(site("bad"))

	web1.pullet(1, "fleet", "pause", "--reason", "x").has("say which hosts")
	web1.pullet(1, "fleet", "pause", "--reason", "x", "--where", "").has("cannot be empty")
	web1.pullet(1, "fleet", "run", "--hosts", "db*").has("no host matches")
	web1.pullet(1, "fleet", "pin", "prodution", "--hosts", "*").has("no branch 'prodution'")

	web2.write("motd", "edited\n")
	web1.pullet(0, "fleet", "run", "--noop", "--where", `facts.rack = "rack-of-web2"`).has("Run 1 host in noop", "1 would change", "-edited").lacks("web3")
	if motd := web2.read("motd"); motd != "edited\n" {
		t.Errorf("a noop run left %q", motd)
	}

	// A failure stops the later batches.
	f.check(errors.Join(os.Remove(web2.path("motd")), os.MkdirAll(web2.path("motd/in the way"), 0o700)))
	web3.write("motd", "edited\n")
	web1.pullet(1, "fleet", "run", "--hosts", "web*", "--batch", "1").has("[1/3] web1 ok", "[2/3] web2 failed", "Stopped before 1 host: web3")
	if motd := web3.read("motd"); motd != "edited\n" {
		t.Errorf("the host after the failure ran: %q", motd)
	}
	f.check(os.RemoveAll(web2.path("motd")))

	// With git down and one host away, roll back.
	f.gitDown.Store(true)
	web3.stop(syscall.SIGTERM)
	web1.pullet(2, "fleet", "pin", good[:8], "--reason", "bad motd", "--hosts", "web*").has("web2 done", "web3 away")
	f.await("web2 has gone back", func() bool { return web2.read("motd") == "good\n" })
	web1.pullet(0, "fleet", "run", "--hosts", "web2").has("Done on 1 of 1 host")
	web1.pullet(2, "fleet", "pause", "--reason", "incident", "--for", "2h", "--hosts", "web[23]").has("web2 done", "web3 away")
	web1.pullet(2, "fleet", "run", "--hosts", "web2").has("web2 skipped", "incident")

	// The host that was away applies nothing first, whether it comes back by a timer or as a daemon.
	web3.pullet(1, "run").has("paused by tester@web1", "incident")
	web3.launch()
	f.awaitState(web3, mesh.Paused)
	if motd := web3.read("motd"); motd != "edited\n" {
		t.Errorf("the host that was away applied %q", motd)
	}
	web1.pullet(0, "fleet", "resume", "--hosts", "web3")
	f.await("web3 has gone back", func() bool { return web3.read("motd") == "good\n" })
	web3.pullet(0, "history").has("order: resume, by tester@web1 with SHA256:", "order: pause until", "order: pin "+good[:8]+" (bad motd)")

	// An order is taken once: what is done on the host afterwards stays, even across a restart.
	web2.pullet(0, "resume")
	web2.stop(syscall.SIGTERM)
	web2.launch()
	f.gitDown.Store(false)
	f.awaitAll(mesh.OK)
	web1.pullet(0, "fleet", "unpin", "--hosts", "*", "--json").has(`"complete": true`)
	f.await("web2 follows its branch again", func() bool { return web2.read("motd") == "bad\n" })
}

func TestTheSecretAloneGivesNoOrderAndReadsNoReport(t *testing.T) {
	f := newFleet(t)
	f.repo.Commit("manifests/site.pp", site("one"))
	hosts := f.start("web1", "web2")
	web1, web2 := hosts[0], hosts[1]
	public, private, _ := ed25519.GenerateKey(nil)
	block, err := ssh.MarshalPrivateKey(private, "")
	f.check(err)
	web2.write("own.key", string(pem.EncodeToMemory(block)))
	web1.write("motd", "edited\n")

	for _, line := range []string{
		"report --host web1", "history --host web1", "why /etc/motd --host web1", "fleet changes", "query resources{}",
		"fleet run --hosts web1", "fleet pause --reason x --hosts web1", "fleet pin production --hosts web1", "fleet resume --hosts web1",
	} {
		args := strings.Fields(line)
		web2.pullet(1, args...).has("needs an operator's key")
		// Those that ask many hosts end with 2, having had no answer.
		code := 1
		if args[0] == "query" || args[1] == "changes" {
			code = 2
		}
		web2.pullet(code, append(args, "--operator-key", web2.path("own.key"))...).has("is not an operator's").lacks("web1/motd")
	}

	// Nor does it help to leave the commands out, and ask under a host's key.
	node, err := mesh.Open(mesh.Config{
		Name: "web2", Dir: web2.path("state/mesh"), SecretFile: filepath.Join(f.dir, "secret"), Bind: "127.0.0.1:0", Join: []string{web1.address}, Mode: mesh.Visitor,
	})
	f.check(err)
	defer node.Close()
	f.await("the node has synced", func() bool { return node.Sync(t.Context()) == nil && slices.Contains(node.InReach(), "web1") })
	for _, topic := range []string{"report", "activity", "changes", "why", "resources", "run", "check-pin"} {
		if answer, err := node.Ask(t.Context(), "web1", topic, []byte(`{"in":null}`)); !errors.Is(err, mesh.ErrDenied) {
			t.Errorf("%s: %q, %v", topic, answer, err)
		}
	}
	for _, topic := range []string{"history", "pause", "pin", "resume", "unpin", "submit-order"} {
		if answer, err := node.Ask(t.Context(), "web1", topic, []byte(`{"in":null}`)); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: %q, %v", topic, answer, err)
		}
	}
	web1.pullet(0, "history").lacks("order", "read:")
	web2.pullet(0, "status", "--host", "web1").has("web1 is ok").lacks("pinned")
	if motd := web1.read("motd"); motd != "edited\n" {
		t.Errorf("web1 ran: %q", motd)
	}

	// The same key works once the repo lists it.
	key, err := ssh.NewPublicKey(public)
	f.check(err)
	f.deploy(site("one"), "pullet.yaml", fmt.Sprintf("mesh: { operators: [%q] }", ssh.FingerprintSHA256(key)))
	web2.pullet(0, "report", "1", "--host", "web1", "--operator-key", web2.path("own.key")).has("web1/motd")
	laptop := f.add("laptop", "mesh: { observer: true }")
	laptop.pullet(0, "fleet", "pause", "--reason", "x", "--hosts", "web1", "--operator-key", web2.path("own.key"))
}

func TestEventsArePostedOnce(t *testing.T) {
	f := newFleet(t)
	var mu sync.Mutex
	var posted []string
	refusals := 2
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event notify.Event
		err := json.NewDecoder(r.Body).Decode(&event)
		mu.Lock()
		defer mu.Unlock()
		if refusals > 0 || err != nil {
			refusals--
			http.Error(w, "not now", http.StatusServiceUnavailable)
			return
		}
		posted = append(posted, fmt.Sprintf("%s: %s %s", event.Reporter, cmp.Or(event.Host, event.Event), event.State))
	}))
	t.Cleanup(receiver.Close)
	hears := func(event string) {
		t.Helper()
		f.await("the receiver hears "+event, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return slices.Contains(posted, event)
		})
	}

	f.repo.Commit("manifests/site.pp", site("one"))
	setting := "notify: { url: " + receiver.URL + " }"
	f.add("a", setting).launch()
	b := f.add("b", setting).launch()
	hears("a: a ok")
	hears("b: b ok")
	f.awaitAll(mesh.OK)
	f.deploy(site("one"), "pullet.yaml", "rollout: { waves: [{ name: canary, hosts: [a] }] }")
	hears("a: rollout done")
	b.pullet(0, "pause", "--reason", "disk swap")
	hears("b: b paused")
	b.stop(syscall.SIGTERM)
	hears("a: b silent")

	// With no daemon, the command posts.
	mu.Lock()
	if slices.Contains(posted, "a: b paused") {
		t.Errorf("a spoke for b, which speaks for itself: %q", posted)
	}
	posted = nil
	mu.Unlock()
	b.pullet(0, "resume")
	b.pullet(0, "run")
	hears("b: b ok")
}
