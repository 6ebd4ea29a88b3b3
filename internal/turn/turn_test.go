package turn

import (
	"fmt"
	"testing"

	"example.com/pullet/internal/puppet/catalog"
)

func TestSavedVersion1Opens(t *testing.T) {
	if s, err := ReadSaved("testdata/v1"); err != nil || s != (Saved{Valid: "turns: []\n", Refused: "turns: [\n"}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAStandInHoldsBackOnlyWhatNoRuleLists(t *testing.T) {
	inForce := []Rule{{Resources: []catalog.Ref{{Type: "Service", Title: "old"}}}}
	for policy, want := range map[string]string{
		"turns:\r\n  - resources: [\"Service['new']\", service[old], Package[db]\r\n": "[Service[new] Package[db]]",
		"turns: [{resources:Db::Instance[main]":                                       "[Db::Instance[main]]",
		"# turns:\n#   - resources: ['Service[new]']\nmseh: {}":                       "[]",
		"rollout: {health: 'test Service[new]'":                                       "[]",
	} {
		if got := fmt.Sprint(StandIn(policy, "invalid", inForce).Resources); got != want {
			t.Errorf("%q holds back %s, want %s", policy, got, want)
		}
	}
}
