package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/logging"
	releases "example.com/pullet/internal/release"
)

func init() { register(newRollout) }

func newRollout(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Show how far a release has got through the waves",
		Long: `Show each wave of pullet.yaml: the release that it is busy with, how many of its
hosts have applied and passed that, and what it waits for, until when. It works
from any host, and exits 0 whenever it can tell, which a cold host cannot.`,
		GroupID: groupFleet,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := api.GetRollouts.Call(cmd.Context(), a, api.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(all)
		}
		a.printRollouts(all)
		if !all.Warm {
			return exit(1)
		}
		return nil
	}

	var promotion, abortion releases.OrderRequest
	abortion.Abort = true
	promote := a.rolloutOrderCommand(&promotion, &cobra.Command{
		Use:   "promote [RELEASE]",
		Short: "Let a release go on to the next wave now",
		Long: `Pass a release for the first wave that has not passed it, whatever its hosts say
and however much of its soak is left. It also undoes an abort.`,
	})
	promote.Flags().BoolVar(&promotion.All, "all", false, "pass it for every wave")
	cmd.AddCommand(promote, a.rolloutOrderCommand(&abortion, &cobra.Command{
		Use:   "abort [RELEASE]",
		Short: "Stop a release from going any further",
		Long: `Keep every host from taking a release, or another with the same content. Under
'rollback: true', hosts that have it go back. The next release rolls out as usual.`,
	}))
	return cmd
}

func (a *app) rolloutOrderCommand(request *releases.OrderRequest, cmd *cobra.Command) *cobra.Command {
	keyFile := operatorKeyFlag(cmd)
	cmd.Flags().StringVar(&request.Branch, "branch", "", "the `BRANCH`, if several have a rollout under way")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, in `TEXT` for whoever looks next")
	settingFlags(cmd, "state_dir")
	cmd.Long += `

Without RELEASE it is the one that the waves are busy with. It needs an
operator's key: by default the one that 'pullet mesh init' left on the first
host, or any that pullet.yaml lists under mesh.operators.`
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.By, request.Release = operator(), append(args, "")[0]
		return a.withClient(func(client *daemon.Client) error { return a.orderRollout(cmd.Context(), client, *request, *keyFile) })
	}
	return cmd
}

func (a *app) orderRollout(ctx context.Context, client *daemon.Client, request releases.OrderRequest, keyFile string) error {
	prepared, err := api.PrepareRolloutOrder.Call(ctx, client, request)
	if err != nil {
		return err
	}
	signed, err := a.signOrder(prepared.Draft, a.operatorKeyFile(client, keyFile))
	if keyFile == "" && errors.Is(err, fs.ErrNotExist) {
		return errors.New("this host has no operator's key. Run this where 'pullet mesh init' was run, or give --operator-key FILE")
	} else if err != nil {
		return err
	}
	if _, err := api.SubmitOrder.Call(ctx, client, signed); err != nil {
		return err
	}
	o := prepared.Order
	what := logging.Clean(fmt.Sprintf("release %s of %s", shortRelease(o.Release), o.Branch))
	if o.Abort {
		a.printf("Aborted %s.\n", what)
	} else {
		a.printf("Promoted %s past %s.\n", what, logging.Clean(cmp.Or(o.Through, "every wave")))
	}
	return nil
}

func (a *app) printRollouts(all api.Rollouts) {
	if len(all.Rollouts) == 0 {
		a.printf("There is no rollout: pullet.yaml names no waves, or no host follows a branch that they apply to.\n")
	}
	for i, r := range all.Rollouts {
		if i > 0 {
			a.printf("\n")
		}
		a.printf("%s: %s\n", a.style(a.stdout).Bold(logging.Clean(r.Branch+" at "+shortRelease(r.Release))), r.State)
		rows := [][]string{{"WAVE", "RELEASE", "STATE", "APPLIED", "PASSED", "UNTIL"}}
		for _, w := range r.Waves {
			rows = append(rows, []string{w.Name, shortRelease(w.Release), w.State, fmt.Sprintf("%d of %d", w.Applied, w.Hosts), fmt.Sprint(w.Passed), describeUntil(w.Until)})
		}
		a.table(rows)
		if r.Reason != "" && r.State != releases.Soaking {
			a.printf("%s\n", a.wrap(r.Reason, 0))
		}
	}
	a.printProblems(daemon.Survey{Problems: all.Problems})
}

func describeUntil(until time.Time) string {
	if until.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s, in %s", until.Local().Format(time.TimeOnly), roughly(max(0, time.Until(until))))
}
