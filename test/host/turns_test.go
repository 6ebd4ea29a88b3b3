//go:build lab

package host

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/turn"
)

// database is a service that restarts when its file changes. A member is down from its restart until health finds it well.
// A file named "stuck" holds a restart up, and one named "broken" fails it.
const database = `
file { "${dir}/conf": content => '%s' }
~> service { 'db': name => 'mariadb', ensure => running, provider => base,
  status => "/bin/test ! -e ${dir}/stopped", start => "/bin/rm ${dir}/stopped", stop => '/bin/false',
  restart => "/bin/sh ${dir}/restart ${dir}" }
-> file { "${dir}/after": content => '%[1]s' }
file { "${dir}/motd": content => '%[1]s' }
`

const (
	restartScript = `cd "$1"; touch down; echo "down $1" >>%s; cat conf >>restarts
		while [ -e stuck ]; do sleep 0.1; done; sleep 0.3; [ ! -e broken ]`
	healthScript = `cd "$1"; if [ -s sick ]; then cat sick; exit 1; fi
		if [ -e down ]; then rm down; echo "up $1" >>%s; fi`

	lockPath     = "secret/data/pullet/database"
	everyDB      = "hosts: ['db*']"
	healthOfTurn = `health: 'sh "$FACTER_dir/health" "$FACTER_dir"'`
)

func turnPolicy(keys ...string) string {
	return "turns:\n  - name: database\n    resources: ['Service[mariadb]']\n    timeout: 1s\n    lock: " + lockPath + "\n    " + strings.Join(keys, "\n    ") + "\n"
}

// cluster is the hosts db1, db2 and so on, with a Vault. It is itself db1.
type cluster struct {
	*host
	members []*host
	daemons map[*host]*exec.Cmd
	vault   *vault
}

// newCluster readies hosts that are in no mesh, and have made no run.
func newCluster(t *testing.T, size int) *cluster {
	c := &cluster{host: newHost(t), vault: startVault(t), daemons: map[*host]*exec.Cmd{}}
	c.vault.write("sys/policies/acl/host", fmt.Sprintf(`{"policy": %q}`, `path "+/data/pullet/*" { capabilities = ["create", "read", "update"] }`))
	token := c.vault.write("auth/token/create", `{"policies": ["host"]}`).Auth.Token
	address := c.vault.relay().url
	for i := range size {
		h := c.host
		if i > 0 {
			h = c.peer()
		}
		c.members = append(c.members, h)
		h.write("token", token)
		h.write("vault", fmt.Sprintf("vault: {address: '%s', token_file: token}", address))
		h.write("restart", fmt.Sprintf(restartScript, c.path("events")))
		h.write("health", fmt.Sprintf(healthScript, c.path("events")))
		h.write("config.yaml", fmt.Sprintf("repo: %s\ncertname: %s\nstate_dir: state\nbasemodulepath: none\n%s\n", h.url, c.name(h), h.read("vault")))
	}
	return c
}

func (c *cluster) name(h *host) string { return fmt.Sprint("db", slices.Index(c.members, h)+1) }

func (c *cluster) commit(version string, files ...string) string {
	return c.site(fmt.Sprintf(database, version), files...)
}

// start makes a mesh of daemons, and waits until all have restarted for version 1.
func (c *cluster) start(policy string, settings ...string) {
	commit := c.commit("1", "pullet.yaml", policy)
	for _, h := range c.members {
		h.enrol(c.name(h), c.host, append(settings, h.read("vault"))...)
		c.daemons[h] = h.daemon()
	}
	c.allReach(commit, "1")
}

func (c *cluster) allReach(commit, restarts string) {
	c.Helper()
	for _, h := range c.members {
		h.becomes("ok", commit)
		h.holds("restarts", restarts)
	}
}

func (c *cluster) writeAll(name, content string) {
	for _, h := range c.members {
		h.write(name, content)
	}
}

func (c *cluster) removeAll(name string) {
	for _, h := range c.members {
		c.check(os.RemoveAll(h.path(name)))
	}
}

// awaitDown waits until just so many members are down, and gives them and the others.
func (c *cluster) awaitDown(count int) (down, up []*host) {
	c.Helper()
	if !eventually(func() bool {
		down, up = nil, nil
		for _, h := range c.members {
			if _, err := os.Stat(h.path("down")); err == nil {
				down = append(down, h)
			} else {
				up = append(up, h)
			}
		}
		return len(down) == count
	}) {
		c.Fatalf("%d are down, want %d\n%s", len(down), count, c.read("daemon.log"))
	}
	return down, up
}

func (c *cluster) hadDownAtOnce(want int) {
	c.Helper()
	down, most := map[string]bool{}, 0
	for line := range strings.Lines(c.read("events")) {
		event, member, _ := strings.Cut(line, " ")
		down[member] = true
		if event == "up" {
			delete(down, member)
		}
		most = max(most, len(down))
	}
	if most != want {
		c.Errorf("%d were down at once, want %d:\n%s", most, want, c.read("events"))
	}
}

func (h *host) standing() turn.Standing {
	h.Helper()
	var all api.Turns
	h.check(json.Unmarshal([]byte(h.pullet("turns --json", 0)), &all))
	if len(all.Turns) != 1 {
		h.Fatalf("the turns are %+v", all)
	}
	return all.Turns[0]
}

func (v *vault) seal() (unseal func()) {
	key := regexp.MustCompile(`Unseal Key: (\S+)`).FindStringSubmatch(v.read("server.log"))
	v.write("sys/seal", "")
	return func() { v.write("sys/unseal", fmt.Sprintf(`{"key": %q}`, key[1])) }
}

func TestTurnsGoOneAtATimeAndASickHolderKeepsItsPlace(t *testing.T) {
	c := newCluster(t, 3)
	c.start(turnPolicy(everyDB, healthOfTurn))
	c.pullet("turns", 0, "database: 0 of 1 taken")

	c.writeAll("sick", "not in sync")
	second := c.commit("2")
	down, waiters := c.awaitDown(1)
	holder := c.name(down[0])
	down[0].becomes("stale", second, "keeps its place in the turn 'database'", "not in sync")
	for _, h := range waiters {
		h.becomes("stale", second, "Service[db] waits", "held by "+holder)
		h.holds("motd", "2")
		h.holds("after", "1")
		h.holds("restarts", "1")
	}

	eventually(func() bool { return len(c.standing().Waiters) == 2 })
	s := c.standing()
	if s.Name != "database" || s.AtMost != 1 || s.Lock != lockPath || len(s.Waiters) != 2 || len(s.Holders) != 1 || s.Holders[0].Host != holder {
		t.Errorf("the turn stands at %+v", s)
	}
	c.pullet("turns", 0, "database: 1 of 1 taken, 2 waiting", holder+"   holds  Service[db]", c.name(waiters[0])+"   waits  Service[db]")

	c.removeAll("sick")
	c.allReach(second, "12")
	c.holds("after", "2")
	c.hadDownAtOnce(1)
}

func TestTurnsWithTwoPlaces(t *testing.T) {
	c := newCluster(t, 3)
	c.start(turnPolicy(everyDB, healthOfTurn, "at_most: 2"))
	c.writeAll("sick", "not in sync")
	second := c.commit("2")
	down, up := c.awaitDown(2)
	up[0].becomes("stale", second, "held by", c.name(down[0]), c.name(down[1]))
	c.pullet("turns release database", 1, "fits 2 places")
	c.removeAll("sick")
	c.allReach(second, "12")
	c.hadDownAtOnce(2)
}

func TestTurnsOfAKilledHolder(t *testing.T) {
	c := newCluster(t, 2)
	c.start(turnPolicy(everyDB, healthOfTurn))
	killHolder := func(version string) (commit string, holder, waiter *host) {
		c.writeAll("stuck", "")
		commit = c.commit(version)
		down, up := c.awaitDown(1)
		eventually(func() bool { return strings.HasSuffix(down[0].read("restarts"), version) })
		c.check(c.daemons[down[0]].Process.Kill())
		_ = c.daemons[down[0]].Wait() // it was killed
		c.removeAll("stuck")
		up[0].becomes("stale", commit, "held by "+c.name(down[0]))
		return commit, down[0], up[0]
	}

	t.Log("it comes back, finishes, and gives the place back")
	commit, holder, waiter := killHolder("2")
	waiter.pullet("run", 8, "held by "+c.name(holder))
	c.daemons[holder] = holder.daemon()
	holder.becomes("ok", commit)
	waiter.becomes("ok", commit)
	waiter.holds("restarts", "12")
	c.hadDownAtOnce(1)

	t.Log("it stays dead, and an operator releases the place")
	c.writeAll("restarts", "") // the one that was killed has made its restart twice
	commit, holder, waiter = killHolder("3")
	waiter.pullet("turns release database "+c.name(waiter), 1, "no place that is held fits")
	waiter.pullet("turns release database "+c.name(holder), 0, "Released the place of "+c.name(holder))
	waiter.becomes("ok", commit)
	waiter.holds("restarts", "3")
}

func TestTurnsChooseMembersByWhereAndHoldDriftBack(t *testing.T) {
	c := newCluster(t, 3)
	sick, member, outsider := c.members[0], c.members[1], c.members[2]
	sick.env, member.env, outsider.env = []string{"FACTER_site=ams"}, []string{"FACTER_site=ams"}, []string{"FACTER_site=fra"}
	c.start(turnPolicy(`where: 'facts.site = "ams"'`, healthOfTurn), "watch: true")
	commit := c.status().AppliedCommit

	sick.write("sick", "not in sync")
	sick.write("conf", "edited")
	sick.becomes("stale", commit, "keeps its place")
	member.write("conf", "edited")
	member.becomes("stale", commit, "held by db1")
	member.holds("conf", "1")
	member.holds("restarts", "1")
	outsider.write("conf", "edited")
	outsider.comesToHold("restarts", "11")

	c.removeAll("sick")
	c.allReach(commit, "11")
}

func TestTurnsWithoutVault(t *testing.T) {
	c := newCluster(t, 1)
	c.commit("1", "pullet.yaml", turnPolicy(everyDB, healthOfTurn))
	c.pullet("run", 2, "Took a place", "Gave back")
	unseal := c.vault.seal()

	second := c.commit("2")
	if out := c.pullet("run --noop", 0, "Would have triggered"); strings.Contains(out, "Waiting") {
		t.Errorf("a noop run needs no place:\n%s", out)
	}
	c.pullet("run", 10, "needs its lock in Vault")
	c.is("stale", second, "Service[db] waits", "sealed")
	c.holds("motd", "2")
	c.holds("after", "1")
	c.pullet("turns", 1, "the holders are not known")

	t.Log("the turn holds with git down, and the refresh stays owed")
	c.gitDown.Store(true)
	c.pullet("run", 8, "needs its lock in Vault")
	c.gitDown.Store(false)
	c.holds("restarts", "1")
	unseal()
	c.pullet("run", 2)
	c.holds("restarts", "12")
	c.is("ok", second)

	t.Log("a stopped service is started with no place")
	c.vault.seal()
	c.write("stopped", "")
	third := c.commit("3")
	c.pullet("run", 2, "'stopped' to 'running'")
	c.is("ok", third)

	t.Log("a policy that is removed takes its turns along")
	c.repo.Commit("pullet.yaml", "")
	c.commit("4")
	c.pullet("run", 2)
	c.holds("restarts", "124")
}

func TestTurnsBindFirstAndOneOffRuns(t *testing.T) {
	c := newCluster(t, 2)
	other := c.members[1]
	c.commit("1", "pullet.yaml", turnPolicy(everyDB, healthOfTurn))
	c.write("sick", "not in sync")
	c.pullet("run", 10, "keeps its place")

	other.pullet("run --tags file,service", 10, "held by db1")
	other.pullet("run", 8, "held by db1")
	other.pullet("turns", 0, "1 of 1 taken, 1 waiting")
	other.holds("restarts", "")
	other.write("by-hand.pp", `exec { '/bin/true': } ~> service { mariadb: ensure => running, provider => base, status => '/bin/true', restart => '/bin/true' }`)
	other.pullet("apply by-hand.pp", 0, "Service[mariadb] is changed with no place in the turn 'database'")

	c.removeAll("sick")
	c.pullet("run", 0, "Gave back")
	other.pullet("run", 2)
	other.holds("restarts", "1")
	c.hadDownAtOnce(1)
}

func TestTurnsWithNoHealthCommand(t *testing.T) {
	c := newCluster(t, 1)
	policy := strings.Replace(turnPolicy(everyDB), "'Service[mariadb]'", "'File["+c.path("conf")+"]', 'Service[mariadb]'", 1)
	c.commit("1", "pullet.yaml", policy)
	c.write("broken", "")
	c.pullet("run", 6, "keeps its place") // though the resource that it was taken for went well
	c.removeAll("broken")
	c.pullet("run --tags none", 8, "keeps its place")
	c.pullet("run", 2, "Gave back")
}

func TestTurnsOfAPolicyThatIsRefused(t *testing.T) {
	c := newCluster(t, 1)
	c.enrol("db1", c.host, c.read("vault"))
	c.commit("1", "pullet.yaml", turnPolicy(everyDB, "at_mots: 1"))
	c.pullet("run", 10, "it may need a turn", "at_mots")
	c.holds("motd", "1")
	c.holds("restarts", "")

	c.vault.write("sys/mounts/old", `{"type": "kv"}`)
	c.commit("1", "pullet.yaml", strings.Replace(turnPolicy(everyDB), "secret/", "old/", 1))
	for range 2 { // before the path exists, and after
		c.pullet("run", 8, "not in a KV version 2 engine")
	}
	c.holds("restarts", "")

	mended := c.commit("1", "pullet.yaml", turnPolicy(everyDB))
	c.pullet("run", 2)
	c.holds("restarts", "1")
	c.is("ok", mended)
}
