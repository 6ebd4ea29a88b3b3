package doctor

import (
	"fmt"
	"strings"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/config"
)

// manyRequests an hour is still well under what hosted git services allow one user, so there is time to act.
const manyRequests = 10_000

// requestsAnHour reckons the fleet's listings, as if every host had this one's settings and modules.
func requestsAnHour(c *config.Config, s api.Supply) int {
	const averagePoll = 0.9 // of the setting, with its jitter
	polls := float64(time.Hour) / (averagePoll * float64(c.Poll))
	if len(s.Fresh) > 0 {
		return int(polls * float64(len(s.Fresh)*s.Repositories))
	}
	runs := float64(time.Hour) / float64(c.Interval)
	return int((polls + runs) * float64(s.Hosts*s.Repositories))
}

// judgeSupply completes the probe of git, once the branch has been found.
func judgeSupply(c *config.Config, s api.Supply, found string) Probe {
	p := Probe{Name: "git", Health: OK, Detail: found}
	if len(s.Fresh) > 0 {
		p.Detail += ", says " + strings.Join(s.Fresh, " and ")
	}
	requests := requestsAnHour(c, s)
	if s.Hosts > 1 || requests > manyRequests {
		p.Detail += fmt.Sprintf("; the fleet asks git about %d times an hour", requests)
	}
	switch {
	case len(s.Faults) > 0:
		p.Health = Warning
		p.Detail += "\nrelay " + strings.Join(s.Faults, "\nrelay ")
		p.Mend = "Run 'pullet doctor' on that relay. While none is fresh, every host asks git itself."
	case requests > manyRequests && len(s.Fresh) == 0 && s.Hosts > 2:
		p.Health = Warning
		p.Mend = "Git servers limit requests. Name two or three hosts in git.relays, in pullet.yaml, and only they will ask."
	}
	return p
}
