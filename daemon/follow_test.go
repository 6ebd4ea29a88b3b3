package daemon

import (
	"testing"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/diag"
)

func TestWhatToFollow(t *testing.T) {
	for name, c := range map[string]struct {
		classified, asked string
		pin               *Hold
		want              target
		elsewhere         bool
	}{
		"the config":                {want: target{branch: "production"}},
		"the classifier beats it":   {classified: "web", want: target{branch: "web"}},
		"a pin beats both":          {classified: "web", pin: &Hold{Branch: "fix"}, want: target{branch: "fix"}},
		"a commit keeps the branch": {classified: "web", pin: &Hold{Commit: "abcd"}, want: target{"web", "abcd"}},
		"a release":                 {pin: &Hold{Commit: "abcd", Release: "abcd+1234"}, want: target{"production", "abcd+1234"}},
		"a run may ask for another": {asked: "try", want: target{branch: "try"}, elsewhere: true},
		"or for the same":           {asked: "production", want: target{branch: "production"}},
		"or for the tip of a pin":   {asked: "production", pin: &Hold{Commit: "abcd"}, want: target{branch: "production"}, elsewhere: true},
	} {
		if got, elsewhere := whatToFollow("production", c.classified, c.pin, c.asked); got != c.want || elsewhere != c.elsewhere {
			t.Errorf("%s: got %+v, %v", name, got, elsewhere)
		}
	}
}

func TestCompareSights(t *testing.T) {
	at := func(tip, policy string) sight {
		return sight{tip: gitsync.Revision{Commit: tip}, policy: gitsync.Revision{Commit: policy}}
	}
	down := sight{unreachable: true}
	for name, c := range map[string]struct {
		watch
		seen  sight
		cause schedule.Cause
		news  bool
	}{
		"nothing":             {watch{seen: at("a", "p")}, at("a", "p"), "", false},
		"a commit":            {watch{seen: at("a", "p")}, at("b", "p"), schedule.NewCommit, true},
		"a deleted branch":    {watch{seen: at("a", "p")}, at("", "p"), schedule.NewCommit, true},
		"the policy alone":    {watch{seen: at("a", "p")}, at("a", "q"), schedule.NewCommit, false},
		"an outage":           {watch{seen: at("a", "p")}, down, schedule.GitDown, true},
		"which a pin ignores": {watch{follow: target{release: "abcd"}}, down, schedule.GitDown, false},
		"and which goes on":   {watch{seen: down}, down, "", false},
		"and ends":            {watch{seen: down}, at("a", "p"), schedule.GitBack, false},
	} {
		if cause, news := compareSights(c.watch, c.seen); cause != c.cause || (news.Reason != "") != c.news {
			t.Errorf("%s: got %q, %+v", name, cause, news)
		}
	}
}

func TestARunsLogEndsWithIt(t *testing.T) {
	var daemonHeard, clientHeard int
	l := &runLog{base: func(diag.Entry) { daemonHeard++ }, client: func(diag.Entry) { clientHeard++ }}
	l.emit(diag.Entry{Level: diag.Warning, Message: "of the run"})
	l.emit(diag.Entry{Level: diag.Warning, Source: "/Stage[main]/File[/x]", Message: "of a resource"})
	l.close()
	l.emit(diag.Entry{Level: diag.Warning, Message: "of a fact that a peer asked for later"})
	if warnings := l.close(); len(warnings) != 1 || daemonHeard != 3 || clientHeard != 2 {
		t.Errorf("the report has %q; the daemon heard %d, and the client %d", warnings, daemonHeard, clientHeard)
	}
}
