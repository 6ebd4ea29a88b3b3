package host

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestCheckWarnsOfTurnsThatProtectNothing(t *testing.T) {
	h := newHost(t)
	h.check(os.Mkdir(h.path("facts"), 0o700))
	h.write("facts/db1.json", `{"site": "ams"}`)
	h.write("facts/web1.json", `{"site": "fra"}`)
	for keys, warning := range map[string]string{
		`hosts: ['db*'], resources: ['Service[db]', 'Service[mariadb]']`: "",
		`where: 'facts.site = "ams"', resources: ['Service[db]']`:        "",
		`where: 'facts.site = "lon"', resources: ['Service[db]']`:        "'database' matches no host",
		`hosts: ['sql*'], resources: ['Service[db]']`:                    "'database' matches no host",
		`hosts: ['db*'], resources: ['Service[nginx]']`:                  "Service[nginx], which is in no member's catalog",
	} {
		h.site(`node db1 { service { db: name => mariadb } } node web1 { service { nginx: } }`,
			"pullet.yaml", fmt.Sprintf("turns: [{name: database, lock: secret/data/db, %s}]", keys))
		out := h.pullet("check "+h.repo.Dir+" --facts-dir facts", 0, warning)
		if warning == "" && strings.Contains(out, "The turn") {
			t.Errorf("with %s:\n%s", keys, out)
		}
	}
}
