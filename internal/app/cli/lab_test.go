//go:build lab

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/pcore"
)

// layOutFleet puts the example control repo in dir/repo, and the facts of four hosts in dir/facts.
func layOutFleet(t *testing.T, dir string) error {
	if err := os.Mkdir(filepath.Join(dir, "facts"), 0o755); err != nil {
		return err
	}
	for i, host := range []string{"web1", "web2", "lb1", "cache1"} {
		name := host + ".example.test"
		if err := os.WriteFile(filepath.Join(dir, "facts", name+".json"), pcore.JSON(fleet.MadeUpFacts(name, "Debian", i, false)), 0o644); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(dir, "repo"), os.DirFS(filepath.Join(labtest.Root(t), "test/fleet/control-repo")))
}

// TestExampleFleet runs the stories that need the Forge modules.
func TestExampleFleet(t *testing.T) {
	modules := labtest.Modules(t)
	testscript.Run(t, testscript.Params{Dir: "testdata/lab", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("PULLET_BASEMODULEPATH", modules)
		return layOutFleet(t, env.WorkDir)
	}})
}

func TestDoctorAgainstPuppet(t *testing.T) {
	dir, binary := labtest.Dir(t), labtest.Binary(t)
	if err := layOutFleet(t, dir); err != nil {
		t.Fatal(err)
	}
	// The one thing that the two must disagree on is the time.
	result := labtest.Run(t, labtest.Reference, dir, `
		rm facts/web2* facts/cache1*
		echo 'if $role == lb { notify { time: message => Timestamp().strftime("%s.%N") } }' >repo/manifests/zz.pp
		`+binary+` doctor repo --facts-dir facts --against-puppet --basemodulepath `+labtest.HostModules, filepath.Dir(binary))
	for _, want := range []string{"From Puppet to pullet, on lb1.example.test\n  ~ Notify[time]", ": 1 the same, 1 different, 0 refused by both."} {
		if result.Code != 1 || !strings.Contains(result.Output, want) {
			t.Errorf("exit %d without %q:\n%s", result.Code, want, result.Output)
		}
	}
}
