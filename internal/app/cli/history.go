package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/logging"
)

func init() { register(newHistory) }

func newHistory(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history",
		Short:   "List this host's runs, newest first",
		Long:    "List this host's runs. Runs in a row that changed nothing are one line.",
		GroupID: groupHost,
		Args:    cobra.NoArgs,
	}
	limit := cmd.Flags().IntP("limit", "n", 20, "list at most `N` runs, or with 0 all")
	asJSON := jsonFlag(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		runs, err := api.History.Call(cmd.Context(), a, *limit)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(map[string]any{"version": 1, "runs": runs})
		}
		a.printHistory(runs)
		return nil
	}
	return cmd
}

func (a *app) printHistory(runs []daemon.Summary) {
	if len(runs) == 0 {
		a.printf("No run has been recorded yet.\n")
		return
	}
	style := a.style(a.stdout)
	a.printf("%s\n", style.Dim("   ID  STARTED           COMMIT    STATE   CHANGED   TOOK  CAUSE"))
	for _, r := range runs {
		cause, changed := r.Trigger, r.Counts.Changed
		if r.Noop {
			cause, changed = cause+", noop", r.Counts.Pending
		} else if r.OneOff {
			cause += ", one-off"
		}
		if r.Repeats > 0 {
			cause = fmt.Sprintf("%d quiet runs", r.Repeats+1)
		}
		a.printf("%5d  %s  %-8s  %s%s %7d %5.1fs  %s\n", r.ID, r.Started.Local().Format("2006-01-02 15:04"), cmp.Or(shortCommit(r.Commit), "-"),
			style.State(r.State), strings.Repeat(" ", max(0, 7-len(r.State))), changed, r.Seconds, logging.Clean(cause))
	}
}
