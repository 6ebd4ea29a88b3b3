//go:build lab

package host

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/release"
)

var (
	chaosSeed  = flag.Uint64("chaos.seed", 1, "the seed of TestChaos")
	chaosSteps = flag.Int("chaos.steps", 60, "how many faults TestChaos causes")
)

// chaos puts a daemon through random faults. Each release writes its name into
// two files, with a step between them that hangs on demand.
type chaos struct {
	*host
	running         *exec.Cmd
	site, module    string // their commits
	sites, modules  int
	contents        map[string]string // of the files, by release
	siteOf          map[string]string // how they begin, by commit
	story           []string
	checked, healed int
}

func newChaos(t *testing.T, binary string) *chaos {
	c := &chaos{host: newHost(t, "poll: 200ms", "interval: 1s", "git: {timeout: 1s}"), contents: map[string]string{}, siteOf: map[string]string{}}
	c.binary = binary
	c.smallDisk()
	c.withModule("")
	c.commit()
	c.move()
	c.running = c.daemon()
	t.Cleanup(c.kill)
	return c
}

func (c *chaos) commit() {
	c.sites++
	name := fmt.Sprintf("site %d,", c.sites)
	c.site = c.host.site(fmt.Sprintf("class { 'm': site => '%s' }", name), "Puppetfile", c.puppetfile())
	c.siteOf[c.site] = name
	c.noteRelease()
}

func (c *chaos) move() {
	c.modules++
	c.module = c.moveModule(fmt.Sprintf(`class m($site) {
		file { "${dir}/first": content => "${site} module %[1]d" }
		-> exec { 'step': provider => shell, onlyif => "test -e ${dir}/hang", command => "while [ -e ${dir}/hang ]; do sleep 0.05; done" }
		-> file { "${dir}/second": content => "${site} module %[1]d" }
	}`, c.modules))
	c.noteRelease()
}

// noteRelease pairs the module with every commit, since a host that cannot list the control repo may still fetch the module.
func (c *chaos) noteRelease() {
	for commit, name := range c.siteOf {
		id := release.Release{Commit: commit, Modules: map[string]string{"m": c.module}}.ID()
		c.contents[id] = fmt.Sprintf("%s module %d", name, c.modules)
	}
}

func (c *chaos) kill() {
	_ = c.running.Process.Kill()
	_ = c.running.Wait()
}

func (c *chaos) restart() {
	if c.running.ProcessState != nil {
		c.running = c.daemon()
	}
}

func (c *chaos) heal() {
	c.gitDown.Store(false)
	c.gitHangs.Store(false)
	c.freeDisk()
	c.check(os.RemoveAll(c.path("hang")))
	c.restart()
	_ = c.command("resume").Run()
}

// lie describes an ok that the files belie, or gives "". The files are read between two looks at one and the same ok.
func (c *chaos) lie() string {
	before := c.status()
	first, second := c.read("first"), c.read("second")
	s := c.status()
	if before.State != "ok" || s.State != "ok" || !s.LastRun.Started.Equal(before.LastRun.Started) {
		return ""
	}
	c.checked++
	ofCommit := first == second && strings.HasPrefix(first, c.siteOf[s.WantedCommit])
	ofRelease := s.WantedRelease == "" || first == c.contents[s.WantedRelease]
	if ofCommit && ofRelease {
		return ""
	}
	return fmt.Sprintf("ok, wanting %s %q, with files of %q and %q, after: %s",
		c.siteOf[s.WantedCommit], c.contents[s.WantedRelease], first, second, strings.Join(c.story, ", "))
}

// watch looks for a lie until done, which must come.
func (c *chaos) watch(what string, done func() bool) (lie string) {
	if !eventually(func() bool { lie = c.lie(); return lie != "" || done() }) {
		c.Fatalf("%s did not happen, after: %s\n%+v\n%s", what, strings.Join(c.story, ", "), c.status(), c.read("daemon.log"))
	}
	return lie
}

// recover ends every fault, after which the host must come to be ok on a new commit.
func (c *chaos) recover() (lie string) {
	c.heal()
	c.commit()
	c.healed++
	return c.watch("a recovery", func() bool { return c.status().State == "ok" && c.read("second") == c.tip() })
}

func (c *chaos) tip() string { return fmt.Sprintf("site %d, module %d", c.sites, c.modules) }

// stick leaves a well host half-way through a new release.
func (c *chaos) stick(change func()) (lie string) {
	if lie := c.recover(); lie != "" {
		return lie
	}
	c.write("hang", "")
	change()
	// A run of the old release may have got stuck first, and is let through.
	return c.watch("a hang", func() bool {
		if c.read("first") == c.tip() {
			return true
		}
		c.check(os.RemoveAll(c.path("hang")))
		time.Sleep(60 * time.Millisecond)
		c.write("hang", "")
		return false
	})
}

// run gives the first lie.
func (c *chaos) run(seed uint64, steps int) string {
	quietly := func(act func()) func() string { return func() string { act(); return "" } }
	faults := []struct {
		name string
		act  func() (lie string)
	}{
		{"commit", quietly(c.commit)},
		{"module move", quietly(c.move)},
		{"kill", quietly(c.kill)},
		{"restart", quietly(func() { c.kill(); c.restart() })},
		{"hang", quietly(func() { c.write("hang", "") })},
		{"hang in a commit", func() string { return c.stick(c.commit) }},
		{"hang in a module move", func() string { return c.stick(c.move) }},
		{"full disk", quietly(c.fillDisk)},
		{"git down", quietly(func() { c.gitDown.Store(true) })},
		{"git hangs", quietly(func() { c.gitHangs.Store(true) })},
		{"pause", quietly(func() { _ = c.command("pause", "--reason", "chaos").Run() })},
		{"reload", quietly(func() { _ = c.running.Process.Signal(syscall.SIGHUP) })},
		{"heal", quietly(c.heal)},
		{"heal", quietly(c.heal)},
		{"recover", c.recover},
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for range steps {
		fault := faults[random.IntN(len(faults))]
		c.story = append(c.story, fault.name)
		if lie := fault.act(); lie != "" {
			return lie
		}
		for range 1 + random.IntN(3) {
			time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
			if lie := c.lie(); lie != "" {
				return lie
			}
		}
	}
	return c.recover()
}

// TestChaos checks that a host's files match the wanted release whenever it says ok, and that it always recovers.
func TestChaos(t *testing.T) {
	c := newChaos(t, labtest.Binary(t))
	if lie := c.run(*chaosSeed, *chaosSteps); lie != "" {
		t.Fatal(lie)
	}
	t.Logf("%d oks were checked, over %d recoveries", c.checked, c.healed)
	if c.checked == 0 {
		t.Error("the host was never ok")
	}
}

// TestChaosCatchesRelease1 shows that the test can fail.
func TestChaosCatchesRelease1(t *testing.T) {
	binary, ok := labtest.Release(t, labtest.FirstRelease)
	if !ok {
		t.Skip("this clone lacks the commit of release 1")
	}
	lie := newChaos(t, binary).run(*chaosSeed, 10**chaosSteps)
	if lie == "" {
		t.Error("release 1 was never caught")
	}
	t.Log(lie)
}
