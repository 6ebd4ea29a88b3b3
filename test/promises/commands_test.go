package promises

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/pullet/internal/app/cli"
	"example.com/pullet/internal/labtest"
)

// commandNames lists every command with its aliases and flags.
func commandNames() []string {
	var names []string
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		names = append(names, "command "+path)
		for _, alias := range cmd.Aliases {
			names = append(names, "command "+cmd.Parent().CommandPath()+" "+alias)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			names = append(names, fmt.Sprintf("flag %s --%s %s", path, f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				names = append(names, fmt.Sprintf("flag %s -%s is --%s", path, f.Shorthand, f.Name))
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(cli.Commands())
	return names
}

// printedNames lists the fields of the JSON that has no Go type of its own, by running the commands that print it.
func printedNames(t *testing.T) []string {
	t.Helper()
	dir := t.TempDir()
	commands := map[string][]string{
		"version":  {"version", "--json"},
		"history":  {"history", "--json", "--state_dir", dir},
		"resource": {"resource", "file", dir + "/absent", "--json"},
		"log":      {"apply", "--noop", "--logdest", "json", "--state_dir", dir, "-e", "notify { 'hello': }"},
	}
	var names []string
	for output, args := range commands {
		cmd := exec.Command(labtest.Binary(t), append(args, "--config", os.DevNull)...)
		cmd.Dir = dir
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("pullet %s: %v\n%s", strings.Join(args, " "), err, printed)
		}
		for values := json.NewDecoder(bytes.NewReader(printed)); values.More(); {
			var value any
			if err := values.Decode(&value); err != nil {
				t.Fatalf("pullet %s: %v\n%s", strings.Join(args, " "), err, printed)
			}
			names = append(names, fieldsOf("json "+output+" ", value)...)
		}
	}
	return names
}

// fieldsOf lists the dotted paths in a decoded JSON value.
func fieldsOf(prefix string, value any) (names []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			names = append(names, prefix+"."+key)
			names = append(names, fieldsOf(prefix+"."+key, inner)...)
		}
	case []any:
		for _, inner := range value {
			names = append(names, fieldsOf(prefix+"[]", inner)...)
		}
	}
	return names
}
