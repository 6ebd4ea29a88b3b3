package trial

import (
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/release"
)

// play follows a story, a word every 10 seconds: "run", "wait" or "mend", each perhaps with
// ":RESOURCE", and "fail", "well", "sick", "reboot", "away" and "release".
func play(story string, terms release.Terms) Record {
	r, now := Record{}.Begin("first", false), Reading{"boot", time.Hour}
	for word := range strings.FieldsSeq(story) {
		now.Uptime += 10 * time.Second
		look := Look{At: now, Gap: 10 * time.Second}
		switch verb, changed, _ := strings.Cut(word, ":"); verb {
		case "run":
			r = r.Ran(Run{Look: look, Well: true, Changed: strings.Fields(changed), AfterSoak: r.Over(look, terms)}, terms)
		case "wait":
			r = r.Ran(Run{Look: look, Lacks: "it waits", Changed: strings.Fields(changed)}, terms)
		case "mend":
			r = r.Mended(strings.Fields(changed), terms)
		case "fail":
			r = r.Ran(Run{Look: look, Failure: "it failed"}, terms)
		case "sick":
			look.Sick = "it is sick"
			fallthrough
		case "well":
			r = r.Checked(look, terms)
		case "reboot":
			now = Reading{now.Boot + "!", now.Uptime + time.Hour}
		case "away":
			now.Uptime += time.Hour
		case "release":
			r = r.Begin(r.Trial.Content+"+", false)
		}
	}
	return r
}

func TestTrial(t *testing.T) {
	terms := release.Terms{Active: true, Gates: true, Soak: 30 * time.Second, Grace: 20 * time.Second, Rollback: true}
	const habit = "run:exec run:exec run:exec well well well run:exec " // of a release that never passed
	for story, want := range map[string]struct {
		passed        bool
		setback, harm string
	}{
		"run:a well well run":                         {passed: true},
		"run:a well well well well":                   {},
		"run:a well run":                              {},
		"run:a run:b well run":                        {passed: true},
		"run:a well well run:b":                       {setback: "changed b"},
		"run:a run:a well run":                        {setback: "changed a"},
		"run:a well well run:b well well run":         {passed: true},
		"run:a well mend:a well run":                  {setback: "changed a"},
		"run well mend:a well run":                    {passed: true},
		"run mend:a well mend:a well run":             {setback: "changed a"},
		"wait:a run:a well":                           {},
		"wait:a run:a well well run:a":                {setback: "changed a"},
		"run away run":                                {},
		"run well reboot well run":                    {},
		"run well well sick well run":                 {setback: "sick"},
		"run well sick well well well run":            {passed: true},
		"run sick sick sick":                          {setback: "sick", harm: "sick"},
		"run sick sick well sick sick":                {setback: "sick", harm: "sick"},
		"fail":                                        {setback: "failed", harm: "failed"},
		"run well well run fail":                      {passed: true},
		habit + "release run:exec well well run:exec": {setback: "changed exec"},
	} {
		r := play(story, terms).Trial
		harm := r.Harm(terms)
		like := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		if r.Passed != want.passed || !like(r.Setback, want.setback) || !like(harm, want.harm) {
			t.Errorf("%s: passed %v, setback %q, harm %q", story, r.Passed, r.Setback, harm)
		}
	}
}

func TestAHabitOfAnAcceptedReleaseDoesNotCount(t *testing.T) {
	terms := release.Terms{Active: true, Gates: true}
	r := Record{}.WithHabits([]string{"exec"}).Begin("new", false)
	for range 2 {
		r = r.Ran(Run{Well: true, Changed: []string{"exec"}, AfterSoak: true}, terms)
	}
	if !r.Trial.Passed {
		t.Errorf("%+v", r.Trial)
	}
}

func TestWhatCountsAsAHabit(t *testing.T) {
	terms := release.Terms{Active: true, Gates: true, Promoted: true}
	if r := play("wait run:exec fail run:exec release", terms); !has(r.Restless, "exec") {
		t.Errorf("runs that were not whole ended a habit: %+v", r)
	}
	r := play("run:exec", terms).WithHabits([]string{"exec", "drifted"}).Begin("next", false)
	if !has(r.Restless, "exec") || has(r.Restless, "drifted") {
		t.Errorf("after one run and one in noop, the habits are %v", r.Restless)
	}
}

func TestTheLastHostsNeedNoFurtherRun(t *testing.T) {
	if r := play("run:a well", release.Terms{Active: true, Soak: 10 * time.Second}); !r.Trial.Passed {
		t.Errorf("%+v", r.Trial)
	}
}

func TestContentInUseIsNotForgotten(t *testing.T) {
	r := play(strings.Repeat("run release ", 50), release.Terms{Active: true}).Forget(func(content string) bool { return content == "first" })
	if len(r.Passed) != 33 || r.Passed[0] != "first" {
		t.Errorf("%d are left, from %s", len(r.Passed), r.Passed[0])
	}
}

func TestAHostMayPredateItsHealthCommand(t *testing.T) {
	for _, gates := range []bool{true, false} {
		terms := release.Terms{Active: true, Gates: gates, Rollback: true}
		r := Record{}.Begin("old", true).Ran(Run{Well: true, Look: Look{Sick: "not found"}}, terms)
		if r.Trial.Ill() != "" || r.Trial.Harm(terms) != "" || r.Trial.Passed == gates {
			t.Errorf("%+v", r.Trial)
		}
	}
}
