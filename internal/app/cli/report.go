package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/applier"
	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
)

func init() { register(newReport) }

func newReport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report [ID]",
		Short:   "Show what a run changed (default: the last)",
		GroupID: groupHost,
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	host := bindHost(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		id := 0
		if len(args) > 0 {
			id, err = strconv.Atoi(strings.TrimPrefix(args[0], "#"))
			if err != nil || id < 1 {
				return fmt.Errorf("%q is not a run's ID; 'pullet history' lists them", args[0])
			}
		}
		r, err := askHost(cmd.Context(), a, host, api.GetReport, id)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(r)
		}
		a.printReport(r)
		return nil
	}
	return cmd
}

func (a *app) printReport(r daemon.Report) {
	style := a.style(a.stdout)
	a.printf("%s: %s\n", style.Bold(fmt.Sprintf("Run %d", r.ID)), style.State(a.wrap(r.State, 0)))
	a.field("reason", r.Error)
	a.field("started", fmt.Sprintf("%s, on %s", r.Started.Local().Format("2006-01-02 15:04:05"), r.Trigger))
	a.field("ordered", r.By)
	a.field("applied", r.Environment+" at "+cmp.Or(appliedRelease(r.Summary), "no commit"))
	a.field("commit", describeCommit(r.Summary))
	if r.WantedCommit != r.Commit {
		a.field("wanted", shortCommit(r.WantedCommit))
	}
	took := fmt.Sprintf("%.2fs", r.Seconds)
	for _, phase := range []string{"fetch", "mesh", "compile", "apply"} {
		if seconds, ok := r.Timings[phase]; ok {
			took += fmt.Sprintf(", %s %.2f", phase, seconds)
		}
	}
	a.field("took", took)
	if c := r.Compile; c != nil && c.Skipped {
		a.field("compile", "skipped: no input has changed")
	} else if c != nil {
		a.field("compile", c.Because)
	}
	a.field("outcome", describeCounts(r.Counts))
	for _, warning := range r.Warnings {
		if warning != r.Error {
			a.field("warning", warning)
		}
	}
	for _, res := range r.Resources {
		a.printf("\n%s\n", style.Bold(logging.Clean(res.Resource)))
		if res.File != "" {
			a.printf("  %s\n", style.Dim(logging.Clean(diag.At(inEnvironment(res.File, r.Environment), res.Line).Short())))
		}
		if res.Skipped {
			a.printf("  %s\n", style.Yellow("skipped: it depends on a resource that failed"))
		}
		for _, event := range res.Events {
			text := a.wrap(strings.TrimPrefix(event.Property+": "+event.Message, ": "), 2)
			if event.Status == applier.StatusFailure {
				text = style.Red(text)
			}
			a.printf("  %s\n", text)
			for line := range strings.Lines(logging.Clean(event.Output)) {
				a.printf("    %s %s\n", style.Dim("|"), strings.TrimSuffix(line, "\n"))
			}
			a.printDiff(event.Diff, "    ")
		}
	}
	if r.Truncated {
		a.printf("\nSome of this run is left out, to bound the report's size.\n")
	}
}

// inEnvironment shortens the path of deployed code to its place in the repo.
func inEnvironment(path, environment string) string {
	if _, inside, ok := strings.Cut(path, "/environments/"+environment+"/"); ok {
		return inside
	}
	return path
}

func (a *app) printDiff(diff, indent string) {
	style := a.style(a.stdout)
	for line := range strings.Lines(logging.Clean(diff)) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "+"):
			line = style.Green(line)
		case strings.HasPrefix(line, "-"):
			line = style.Red(line)
		case strings.HasPrefix(line, "@@"):
			line = style.Cyan(line)
		}
		a.printf("%s%s\n", indent, line)
	}
}
