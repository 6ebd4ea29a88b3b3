package cli

import (
	"flag"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the files that a script compares its output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pullet": func() { os.Exit(Main(os.Args[1:])) }})
}

// TestScripts runs each operator's story in testdata/script.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", RequireExplicitExec: true, UpdateScripts: *update})
}
