package host

import (
	"os"
	"testing"
)

func TestADaemonCompilesOnlyWhatHasChanged(t *testing.T) {
	h := newHost(t, "interval: 1h")
	h.write("greeting", "one")
	commit := h.site(`notice('said by the compile')
file { "${dir}/motd": content => file("${dir}/greeting") }
file { "${dir}/late": content => Deferred('file', ["${dir}/deferred"]) }`)
	h.write("deferred", "first")
	h.daemon()
	h.becomes("ok", commit)

	// A kept catalog still mends drift, makes its Deferred calls, and says what its compile said.
	h.write("motd", "edited")
	h.write("deferred", "second")
	h.pullet("run", 2, "Kept the catalog", "said by the compile")
	h.holds("motd", "one")
	h.holds("late", "second")
	h.pullet("report", 0, "skipped: no input has changed")

	h.write("greeting", "two")
	h.pullet("run", 2, "Compiled catalog")
	h.holds("motd", "two")
	h.pullet("report", 0, "an input has changed: file", "greeting")
}

func TestACommitThatEatsMemoryIsOnlyStale(t *testing.T) {
	h := newHost(t)
	good := h.motd("good")
	h.pullet("run", 2)
	h.site(`$text = 24.reduce('x') |$s, $i| { "${s}${s}" }
$all = 5000.map |$i| { "${text}${i}" }`)
	h.write("motd", "edited")
	h.pullet("run", 10, "MiB of memory")
	h.holds("motd", "good")
	h.is("stale", good, "line: 2")
}

func TestAHungFactHearsAStop(t *testing.T) {
	h := newHost(t)
	h.site("notice($facts['slow'])", "modules/m/lib/facter/slow.rb",
		"Facter.add(:slow) { setcode { system('touch', '"+h.path("waiting")+"'); loop { sleep 1 } } }")
	daemon := h.launch()
	if !eventually(func() bool { _, err := os.Stat(h.path("waiting")); return err == nil }) {
		t.Fatal("the fact was never run")
	}
	h.stop(daemon)
}

func TestMountsAndVendoredModules(t *testing.T) {
	h := newHost(t)
	h.check(os.MkdirAll(h.path("vendor/bundled/manifests"), 0o755))
	h.write("vendor/bundled/manifests/init.pp", "class bundled { notice('from the agent') }")
	h.check(os.MkdirAll(h.path("vendor/bundled/lib"), 0o755))
	h.write("vendor/bundled/lib/unserved", "")
	h.write("outside", "on the host")
	h.configure("vendormoduledir: "+h.path("vendor"), "mounts: { extra: "+h.dir+", own: files }")
	h.site(`include bundled
file { "${dir}/a": source => 'puppet:///extra/outside' }
file { "${dir}/b": source => 'puppet://old-server/own/inside' }
file { "${dir}/facts": source => 'puppet:///pluginfacts', recurse => true, ensure => directory }
file { "${dir}/words": source => 'puppet:///locales/ja.po' }
file { "${dir}/lib": source => 'puppet:///plugins', recurse => true, ensure => directory }`,
		"files/inside", "in the repo", "modules/b/locales/ja.po", "ja", "modules/a/lib/x/one", "a", "modules/b/lib/x/one", "shadowed", "modules/b/lib/x/two", "b")
	h.pullet("run", 2, "from the agent", "modules/b/lib/x/one differs")
	for name, want := range map[string]string{"a": "on the host", "b": "in the repo", "lib/x/one": "a", "lib/x/two": "b", "words": "ja"} {
		h.holds(name, want)
	}
	if facts, err := os.ReadDir(h.path("facts")); err != nil || len(facts) > 0 {
		t.Errorf("puppet:///pluginfacts gave %v (%v), want an empty folder", facts, err)
	}
	if _, err := os.Stat(h.path("lib/unserved")); err == nil {
		t.Error("puppet:///plugins has a vendored module's file")
	}
	h.site(`file { "${dir}/a": source => 'puppet:///own/../environment.conf' }
file { "${dir}/b": source => 'puppet:///other/x' }`)
	h.pullet("run", 4, "Invalid relative path", "no mount point 'other'")
}
