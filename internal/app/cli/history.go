package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/logging"
	"example.com/pullet/mesh"
)

func init() { register(newHistory) }

func newHistory(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history",
		Short:   "List this host's runs, newest first",
		Long:    "List this host's runs, and what operators have asked of it from elsewhere.\nRuns in a row that changed nothing are one line.",
		GroupID: groupHost,
		Args:    cobra.NoArgs,
	}
	limit := cmd.Flags().IntP("limit", "n", 20, "list at most `N` runs, or with 0 all")
	asJSON := jsonFlag(cmd)
	host := bindHost(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		activity, err := askHost(cmd.Context(), a, host, api.GetActivity, *limit)
		if err != nil && host.name == "" { // a daemon of release 1 has only the runs
			activity = api.Activity{Version: 1, Requests: []api.SignedRequest{}}
			activity.Runs, err = api.History.Call(cmd.Context(), a, *limit)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(activity)
		}
		a.printHistory(activity)
		return nil
	}
	return cmd
}

func (a *app) printHistory(activity api.Activity) {
	runs, requests := activity.Runs, activity.Requests
	if len(runs)+len(requests) == 0 {
		a.printf("No run has been recorded yet.\n")
		return
	}
	style, width := a.style(a.stdout), len("RELEASE ")
	for _, r := range runs {
		width = max(width, len(appliedRelease(r)))
	}
	a.printf("%s\n", style.Dim(fmt.Sprintf("   ID  STARTED           %-*s  STATE   CHANGED   TOOK  CAUSE", width, "RELEASE")))
	for i, r := range runs {
		changed := r.Counts.Changed
		for len(requests) > 0 && requests[0].Time.After(r.Started) {
			a.printRequest(requests[0])
			requests = requests[1:]
		}
		if r.Noop {
			changed = r.Counts.Pending
		}
		a.printf("%5d  %s  %-*s  %s%s %7d %5.1fs  %s\n", r.ID, r.Started.Local().Format("2006-01-02 15:04"), width, cmp.Or(logging.Clean(appliedRelease(r)), "-"),
			style.State(logging.Clean(r.State)), strings.Repeat(" ", max(0, 7-len(r.State))), changed, r.Seconds, logging.Clean(describeCause(r)))
		// A commit is described once, under the first of its runs that is listed.
		firstOfCommit := i == len(runs)-1 || runs[i+1].Commit != r.Commit
		if r.Subject != "" && firstOfCommit {
			a.printf("%*s%s\n", historyIndent, "", style.Dim(a.wrap(describeCommit(r), historyIndent)))
		}
	}
	for _, request := range requests {
		a.printRequest(request)
	}
}

// printRequest gives an operator's request a line among the runs. A reading is dim, since it changed nothing.
func (a *app) printRequest(r api.SignedRequest) {
	text := strings.TrimSpace(r.Action + " " + r.Detail)
	if r.Repeats > 0 {
		text += fmt.Sprintf(", %d times", r.Repeats+1)
	}
	text += fmt.Sprintf(", by %s with %s", r.By, r.Signer)
	if r.Error != "" {
		text += ": " + r.Error
	}
	if r.Order {
		text = "order: " + logging.Clean(text)
	} else {
		text = a.style(a.stdout).Dim("read: " + logging.Clean(text))
	}
	a.printf("%5s  %s  %s\n", "", r.Time.Local().Format("2006-01-02 15:04"), text)
}

const historyIndent = 25

func appliedRelease(r api.Summary) string { return shortRelease(cmp.Or(r.Release, r.Commit)) }

func describeCommit(r api.Summary) string {
	if r.Author == "" {
		return r.Subject
	}
	return r.Subject + " (" + r.Author + ")"
}

func describeCause(r api.Summary) string {
	switch {
	case r.Repeats > 0 && r.State == mesh.OK:
		return fmt.Sprintf("%d quiet runs", r.Repeats+1)
	case r.Repeats > 0:
		return fmt.Sprintf("%d %s runs, all alike", r.Repeats+1, r.State)
	}
	cause := r.Trigger
	if r.By != "" {
		cause += " by " + r.By
	}
	switch {
	case r.Noop:
		cause += ", noop"
	case r.OneOff:
		cause += ", one-off"
	}
	return cause
}
