package host

import (
	"encoding/json"
	"fmt"
	"strings"

	"example.com/pullet/daemon"
)

// peer makes one more host that follows the same repo.
func (h *host) peer() *host {
	return &host{T: h.T, binary: h.binary, dir: h.TempDir(), repo: h.repo, url: h.url}
}

// enrol names a host and puts it in founder's mesh, which it founds if it is founder itself.
func (h *host) enrol(name string, founder *host, settings ...string) {
	h.Helper()
	h.write("address", h.freeAddress())
	h.write("config.yaml", fmt.Sprintf("repo: %s\ncertname: %s\nstate_dir: state\nbasemodulepath: none\npoll: 1s\nmesh: {bind: '%s', join: ['%s']}\n%s\n",
		h.url, name, h.read("address"), founder.read("address"), strings.Join(settings, "\n")))
	if h == founder {
		h.pullet("mesh init", 0)
	} else {
		h.write("mesh.secret", founder.read("mesh.secret"))
	}
}

// seesFleet waits until the host sees just so many hosts, all ok on a commit.
func (h *host) seesFleet(size int, commit string) {
	h.Helper()
	var survey daemon.Survey
	agreed := eventually(func() bool {
		out, _ := h.command("fleet", "--json").Output()
		survey = daemon.Survey{}
		_ = json.Unmarshal(out, &survey) // an empty one does not agree
		for _, row := range survey.Hosts {
			if row.State != "ok" || row.AppliedCommit != commit {
				return false
			}
		}
		return len(survey.Hosts) == size
	})
	if !agreed {
		h.Fatalf("the fleet is %+v\nwant %d hosts ok on %s\n%s", survey, size, commit, h.read("daemon.log"))
	}
}
