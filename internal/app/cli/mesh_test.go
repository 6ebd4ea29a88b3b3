package cli

import (
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/sys/freeport"
)

// TestMeshScripts runs the stories in testdata/mesh, which need ports and patience.
func TestMeshScripts(t *testing.T) {
	gittest.Need(t, "git")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/mesh", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			seed, err := freeport.Address()
			env.Setenv("SEED", seed)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"host": writeHostConfig, "until": until},
	})
}

// writeHostConfig is "host NAME BIND".
func writeHostConfig(ts *testscript.TestScript, _ bool, args []string) {
	text := fmt.Sprintf("repo: %s\ncertname: %s\nstate_dir: %s\nmesh: { bind: '%s', join: ['%s'], secret_file: %s }\n",
		ts.MkAbs("repo"), args[0], ts.MkAbs(args[0]), args[1], ts.Getenv("SEED"), ts.MkAbs(args[0]+".secret"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".yaml"), []byte(text), 0o600))
}

// until is "until PATTERN COMMAND...": it runs the command until its output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if _ = ts.Exec(args[1], args[2:]...); pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("no match for %s", args[0])
}
