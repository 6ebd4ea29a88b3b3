package doctor

import (
	"strings"
	"testing"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/config"
)

func TestTheLoadOnGit(t *testing.T) {
	for _, c := range []struct {
		supply api.Supply
		health Health
		says   string
	}{
		{api.Supply{Hosts: 10, Repositories: 1}, OK, "about 786 times an hour"},
		{api.Supply{Hosts: 125, Repositories: 6}, Warning, "git.relays"},
		{api.Supply{Hosts: 5000, Repositories: 6, Fresh: []string{"a", "b"}}, OK, "says a and b; the fleet asks git about 800 times"},
		{api.Supply{Hosts: 5, Repositories: 1, Fresh: []string{"a"}, Faults: []string{"b: it has not reached git"}}, Warning, "relay b: it has not"},
	} {
		p := judgeSupply(config.Default(), c.supply, "found")
		if p.Health != c.health || !strings.Contains(p.Detail+p.Mend, c.says) {
			t.Errorf("%+v gives %+v, want %v and %q", c.supply, p, c.health, c.says)
		}
	}
}
