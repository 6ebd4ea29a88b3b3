package exec_test

import (
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/puppet/pcore"
)

func TestGuardsMakeItRunOnce(t *testing.T) {
	for _, guard := range []string{"creates", "unless", "onlyif"} {
		dir := t.TempDir()
		value := map[string]string{"creates": dir + "/out", "unless": "test -e out", "onlyif": "test ! -e out"}[guard]
		applytest.Twice(t, applier.Options{}, applytest.Declare("exec", `echo "$A $(umask)" >>out`,
			guard, value, "cwd", dir, "path", "/usr/bin:/bin", "environment", "A=b c", "umask", "027"))
		applytest.Holds(t, dir+"/out", "b c 0027\n")
	}
}

func TestAnArrayNeverMeetsAShell(t *testing.T) {
	dir := t.TempDir()
	applytest.Apply(t, applier.Options{}, applytest.Declare("exec", "e", "command", []string{"touch", "a; touch b"}, "cwd", dir, "path", "/usr/bin:/bin"))
	applytest.Holds(t, dir+"/a; touch b", "")
	applytest.Holds(t, dir+"/b", "absent")
}

func TestFailures(t *testing.T) {
	for want, attributes := range map[string][]any{
		"returned 3 instead of one of [0,1]": {"command", "/bin/sh -c 'exit 3'", "returns", []string{"0", "1"}, "tries", 2},
		"Command exceeded timeout":           {"command", "/bin/sleep 30", "timeout", pcore.Float(0.05)},
		"killed by a signal":                 {"command", []string{"/bin/sh", "-c", "kill -9 $$"}},
		"Could not find command '/no/such'":  {"command", "/no/such x"},
		"/nowhere does not exist":            {"command", "/bin/true", "cwd", "/nowhere"},
		"not found":                          {"command", "nosuchtool", "provider", "shell"},
	} {
		if r := applytest.Apply(t, applier.Options{}, applytest.Declare("exec", "e", attributes...)); r.ExitCode != 4 || !strings.Contains(r.Log, want) {
			t.Errorf("want %q in:\n%s", want, r.Log)
		}
	}
	applytest.Refused(t, "'true' is not qualified", applytest.Declare("exec", "true"))
	applytest.Refused(t, "must not be an empty Array", applytest.Declare("exec", "e", "command", []string{}))
}
