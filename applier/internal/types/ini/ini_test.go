package ini_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

func TestSettingsKeepTheLayout(t *testing.T) {
	path := applytest.Seed(t, "[a]\n  x=1\n  ;y = 0\n\n[twice]\np=1\n[old]\ngone=1\n[twice]\nq=1\n")
	setting := func(section, name string, more ...any) *catalog.Resource {
		return applytest.Declare("ini_setting", section+name, append(more, "path", path, "section", section, "setting", name)...)
	}
	applytest.Twice(t, applier.Options{},
		setting("a", "x", "value", 2), setting("a", "z", "value", "end"), setting("a", "y", "value", true), setting("", "top", "value", "t"),
		setting("old", "gone", "ensure", "absent"), setting("twice", "q", "value", 2), setting("new", "n", "value", ""))
	applytest.Holds(t, path, "top = t\n\n[a]\n  x=2\n  ;y = 0\n  y = true\n  z = end\n\n[twice]\np=1\n[twice]\nq=2\n\n[new]\nn = \n")
}

func TestSubsettingsEditOneItem(t *testing.T) {
	path := applytest.Seed(t, "ARGS=\"-Xmx1g -Xms1g -Dx\"\n")
	item := func(name string, more ...any) *catalog.Resource {
		return applytest.Declare("ini_subsetting", name, append(more, "path", path, "setting", "ARGS", "subsetting", name)...)
	}
	applytest.Twice(t, applier.Options{}, item("-Xmx", "value", "2g"), item("-Xms", "ensure", "absent"), item("-server", "insert_type", "start"))
	applytest.Holds(t, path, "ARGS=\"-server -Xmx2g -Dx\"\n")
}

func TestSecretNeverShows(t *testing.T) {
	known := &mask.Set{} // as eyaml leaves a plain string
	known.Add("newsecret")
	for _, c := range []struct {
		value pcore.Value
		mask  *mask.Set
	}{{pcore.NewSensitive(pcore.String("newsecret")), nil}, {pcore.String("newsecret"), known}} {
		for _, shown := range []string{"true", "md5"} {
			path := applytest.Seed(t, "pw = oldsecret\n")
			r := applytest.Twice(t, applier.Options{ShowDiff: true, Mask: c.mask},
				applytest.Declare("ini_setting", "pw", "path", path, "setting", "pw", "value", c.value, "show_diff", shown))
			applytest.Holds(t, path, "pw = newsecret\n")
			if all := r.Log + fmt.Sprint(r.Resources); strings.Contains(all, "oldsecret") || strings.Contains(all, "newsecret") || strings.Contains(all, "{md5}") {
				t.Errorf("a secret shows:\n%s", all)
			}
		}
	}
}
