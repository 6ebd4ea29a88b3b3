package notify_test

import (
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

// A notify is the one type that changes on every run.
func TestLogsEachTime(t *testing.T) {
	const want = "warning: : hello\nwarning: /Stage[main]/Main/Notify[n]/message: defined 'message' as 'hello'\n"
	for range 2 {
		r := applytest.Apply(t, applier.Options{}, applytest.Declare("notify", "n", "message", []string{"hello", "ignored"}, "loglevel", "warning"))
		if r.Log != want || r.ExitCode != 2 {
			t.Errorf("exit %d, log:\n%s", r.ExitCode, r.Log)
		}
	}
}
