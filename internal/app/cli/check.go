package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/preview/check"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
)

func init() { register(newCheck) }

func newCheck(a *app) *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Compile and validate every host of a control repo",
		Long: "Compile the control repo in DIR, or in the current folder, for every host, and\n" +
			"validate each catalog as that host would. Without --facts-dir, a Debian and a\n" +
			"Red Hat host are made up for each node definition. Nothing is changed.\n" +
			"Of more than ten hosts, one is skipped if it has passed with the same inputs.\n" +
			"It exits 0, or 1 if there is an error.",
		Example: "  pullet check\n  pullet check --facts-dir facts --format github",
		GroupID: groupMerge,
		Args:    cobra.MaximumNArgs(1),
	}
	flags.bind(cmd)
	chosenFormat := formatFlags(cmd, "text", "github")
	fussy := cmd.Flags().Bool("fail-on-warnings", false, "exit 1 for a warning too")
	cmd.Flags().BoolVar(&flags.all, "all", false, "compile every host, also those that have passed with the same inputs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, err := chosenFormat()
		if err != nil {
			return err
		}
		dir := append(args, ".")[0]
		var report check.Report
		err = a.withFleet(cmd.Context(), dir, flags, func(tree *fleet.Tree, roster fleet.Roster) (err error) {
			report, err = check.Run(cmd.Context(), tree, roster, a.earlierPasses(tree, roster))
			return err
		})
		if refused, ok := check.Refused(err); ok {
			report, err = refused, nil
		} else if err != nil {
			return err
		}
		switch format {
		case "json":
			err = a.printJSON(report)
		case "github":
			a.printf("%s", report.GitHub(fromHere(dir)))
			a.printCheckVerdict(report)
		default:
			a.printFindings(report.Findings)
			a.printNotes(report.Notes)
			a.printCheckVerdict(report)
		}
		if err == nil && (fleet.Count(report.Findings, fleet.Error) > 0 || *fussy && len(report.Findings) > 0) {
			return exit(1)
		}
		return err
	}
	return cmd
}

// earlierPasses gives nil where every host is to be compiled.
func (a *app) earlierPasses(tree *fleet.Tree, roster fleet.Roster) *fleet.Memory {
	const few = 10 // so few hosts are compiled as soon as their passes are verified
	if tree.CompileAll || tree.Vault || len(roster.Hosts()) <= few {
		return nil
	}
	var memory *fleet.Memory
	cache, err := os.UserCacheDir()
	if err == nil {
		memory, err = tree.OpenMemory(filepath.Join(cache, "pullet", "passes"))
	}
	if err != nil {
		a.log().Printf(diag.Info, "No host is skipped, since passes cannot be remembered: %v", err)
	}
	return memory
}

// fromHere gives a path relative to the current folder, if it can.
func fromHere(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil {
		return relative
	}
	return path
}

func (a *app) printCheckVerdict(r check.Report) {
	style, errors := a.style(a.stdout), fleet.Count(r.Findings, fleet.Error)
	verdict, hosts := style.Green("Passed"), ""
	if errors > 0 {
		verdict = style.Red("Failed")
	}
	if r.Hosts > 0 {
		hosts = "; " + validHosts(r)
	}
	if r.Skipped > 0 {
		hosts += fmt.Sprintf(", %d skipped as unchanged", r.Skipped)
	}
	a.printf("%s: %s, %s%s.\n", verdict, count(errors, "error"), count(fleet.Count(r.Findings, fleet.Warning), "warning"), hosts)
}

func validHosts(r check.Report) string {
	noun := "host"
	if r.MadeUp {
		noun = "made-up host"
	}
	return fmt.Sprintf("%d of %s valid", r.Passed, count(r.Hosts, noun))
}
