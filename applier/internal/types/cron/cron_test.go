package cron

import (
	"testing"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
)

// A job looks only at the nameless lines with its own command, so a purge must know the command of its line.
func TestAPurgeKnowsTheCommandOfItsLine(t *testing.T) {
	for _, command := range []string{"/bin/true", `echo "a  b" # \%d`, "A=1 run\tit"} {
		for _, schedule := range []string{"@daily", "*/5 1,2 * * mon"} {
			line := parse("root", []string{schedule + " " + command})[0]
			d := &resource.Decl{Schema: catalog.Native("cron"), Resource: resource.Declare("Cron", "stray",
				resource.Attr("name", purgeName("root", line)), resource.Attr("user", "root"), resource.Attr("ensure", "absent"))}
			purge := declare(d).(*job)
			if purge.command() != commandOf(line) || !purge.matches(line) {
				t.Errorf("for %q it looks for %q", command, purge.command())
			}
		}
	}
}
