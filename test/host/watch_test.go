package host

import (
	"os"
	"strings"
	"testing"
)

const watchedSite = `
file { "${dir}/conf": content => 'managed' }
~> exec { 'reload': command => "/bin/sh -c 'echo >>${dir}/reloads'", refreshonly => true }
exec { 'each full run': command => "/bin/sh -c 'echo >>${dir}/runs'" }
file { "${dir}/other": content => 'managed' }
file { "${dir}/rehearsed": content => 'managed', noop => true }
file { "${dir}/parts": ensure => directory, recurse => true, purge => true }
`

func TestWatchMendsOnlyWhatDrifted(t *testing.T) {
	h := newHost(t, "watch: true")
	commit := h.site(watchedSite)
	h.daemon()
	h.becomes("ok", commit)

	h.write("conf", "edited")
	h.comesToHold("conf", "managed")
	h.comesToHold("reloads", "\n\n")

	h.write("rehearsed", "edited")
	h.write("parts/stray", "stray")
	h.comesToHold("parts/stray", "")
	h.holds("rehearsed", "edited")
	h.holds("runs", "\n")
	h.pullet("history", 0, "drift")

	// A pause holds a mend back, and the run that follows it makes up for that.
	h.pullet("pause --reason trying", 0)
	h.write("conf", "edited")
	h.pullet("run --noop", 0, "would change")
	h.holds("conf", "edited")
	h.pullet("resume", 0)
	h.comesToHold("conf", "managed")
	h.comesToHold("reloads", "\n\n\n")
}

func TestWatchNeverMendsBehindAFailureNorMakesAHostOK(t *testing.T) {
	h := newHost(t, "watch: true")
	commit := h.site(`exec { '/bin/false': } -> file { "${dir}/behind": content => 'managed' }
		file { "${dir}/free": content => 'managed' }`)
	h.daemon()
	h.becomes("failed", commit)

	h.write("behind", "edited")
	h.check(os.Remove(h.path("free")))
	h.write("free", "edited")
	h.comesToHold("free", "managed")
	h.holds("behind", "edited")
	h.is("failed", commit)
}

func TestWatchFlagsAFight(t *testing.T) {
	h := newHost(t, "watch: true")
	commit := h.site(watchedSite)
	h.daemon()
	h.becomes("ok", commit)
	for mends := 1; mends <= 5; mends++ {
		h.write("conf", "edited")
		h.comesToHold("reloads", strings.Repeat("\n", 1+mends))
	}
	h.becomes("ok", commit, "keeps changing "+h.path("conf"))

	// The rest of the host is still mended.
	h.write("other", "edited")
	h.comesToHold("other", "managed")
}
