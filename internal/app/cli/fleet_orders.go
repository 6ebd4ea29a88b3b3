package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/diag"
	releases "example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// fleetOrder is one order on its way: its flags, and what has become of it on each host.
type fleetOrder struct {
	*app
	flags  *seatFlags
	choice *seat.Choice
	asJSON *bool
	yes    bool

	hosts    int
	outcomes []seat.Outcome
}

func (a *app) newFleetOrder(cmd *cobra.Command) *fleetOrder {
	o := &fleetOrder{app: a, flags: bindSeat(cmd), choice: choiceFlags(cmd), asJSON: jsonFlag(cmd)}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask first")
	settingFlags(cmd, "state_dir")
	cmd.Long += `

It needs an operator's key, and --hosts or --where. It lists the hosts first, and
on a terminal asks. The exit code is 1 if the order failed on a host, and
otherwise 2 if it has not reached them all.`
	return o
}

// give lists the hosts, asks, and has carryOut give the order to them.
func (o *fleetOrder) give(ctx context.Context, verb, manner string, carryOut func(*seat.Seat, []mesh.Host) error) error {
	if !o.app.flags.Changed("hosts") && !o.app.flags.Changed("where") {
		return errors.New("say which hosts, with --hosts GLOB or --where CONDITION; --hosts '*' means every host")
	}
	return o.withSeat(o.flags, func(s *seat.Seat) error {
		// The key comes first, so that nobody confirms an order that cannot be signed.
		if _, err := s.Key(); err != nil {
			return err
		}
		hosts, undecided, err := o.choose(ctx, s, *o.choice)
		if err != nil {
			return err
		}
		if err := o.listAndAsk(verb, manner, hosts); err != nil {
			return err
		}
		o.hosts = len(hosts)
		if err := carryOut(s, hosts); err != nil {
			return err
		}
		for _, host := range undecided {
			o.outcomes = append(o.outcomes, seat.Outcome{Name: host.Name, Result: seat.Skipped, Reason: "--where cannot be judged: " + host.Reason})
		}
		return o.conclude()
	})
}

func (o *fleetOrder) listAndAsk(verb, manner string, hosts []mesh.Host) error {
	out := o.stdout
	if *o.asJSON {
		out = o.stderr
	}
	_, _ = fmt.Fprintf(out, "%s %s%s:\n  %s\n", verb, count(len(hosts), "host"), manner, o.wrap(strings.Join(seat.Names(hosts), " "), 2))
	return o.confirm("Go ahead?", o.yes || !isTerminal(os.Stdin))
}

// note keeps one host's outcome, and shows it.
func (o *fleetOrder) note(outcome seat.Outcome) {
	o.outcomes = append(o.outcomes, outcome)
	if *o.asJSON || outcome.Result == seat.NotReached {
		return
	}
	style := o.style(o.stdout)
	var word, text string
	switch {
	case outcome.Report != nil:
		word = style.State(o.wrap(outcome.Report.State, 0))
		text = fmt.Sprintf("run %d at %s: %s", outcome.Report.ID, releases.Short(cmp.Or(outcome.Report.Release, outcome.Report.Commit)), describeCounts(outcome.Report.Counts))
		if outcome.Report.OneOff && outcome.Report.State == mesh.OK {
			word = "done" // "ok" would speak for the host
		}
	case outcome.Result == seat.Standing:
		word = style.Yellow("away")
		text = "it takes the order when it is back, before it applies anything"
	case outcome.Result == seat.Done:
		word = style.Green(string(outcome.Result))
	default:
		word = style.State(string(outcome.Result))
	}
	if outcome.Reason != "" {
		text = strings.TrimPrefix(text+"; "+outcome.Reason, "; ")
	}
	place := fmt.Sprintf("[%*d/%d]", len(fmt.Sprint(o.hosts)), len(o.outcomes), o.hosts)
	o.printf("%s\n", strings.TrimSpace(fmt.Sprintf("%s %s %s  %s", style.Dim(place), outcome.Name, word, o.wrap(text, 4))))
	if outcome.Report != nil {
		o.printEvents(outcome.Report)
	}
}

// printEvents shows what a run changed or would change, since that is what a trial is for.
func (o *fleetOrder) printEvents(r *api.Report) {
	const most = 10
	for i, resource := range r.Resources {
		if i == most && !o.verbose {
			o.printf("      and %d more; --verbose shows them\n", len(r.Resources)-most)
			return
		}
		for _, event := range resource.Events {
			line := o.wrap(resource.Resource+": "+api.ShortenDigests(event.Message), 6)
			if event.Status == applier.StatusFailure {
				line = o.style(o.stdout).Red(line)
			}
			o.printf("      %s\n", line)
			o.printDiff(event.Diff, "        ")
		}
	}
}

func (o *fleetOrder) conclude() error {
	slices.SortFunc(o.outcomes, func(x, y seat.Outcome) int { return strings.Compare(x.Name, y.Name) })
	names := map[seat.Result][]string{}
	for _, outcome := range o.outcomes {
		names[outcome.Result] = append(names[outcome.Result], outcome.Name)
	}
	complete := len(names[seat.Done]) == len(o.outcomes)
	if *o.asJSON {
		err := o.printJSON(struct {
			Version  int            `json:"version"`
			Complete bool           `json:"complete"`
			Hosts    []seat.Outcome `json:"hosts"`
		}{1, complete, o.outcomes})
		if err != nil {
			return err
		}
	} else {
		o.printf("Done on %d of %s.\n", len(names[seat.Done]), count(len(o.outcomes), "host"))
	}
	if left := names[seat.NotReached]; left != nil {
		o.log().Printf(diag.Warning, "Stopped before %s: %s", count(len(left), "host"), strings.Join(left, " "))
	}
	switch {
	case names[seat.Failed] != nil:
		return exit(1)
	case !complete:
		return exitPartial
	}
	return nil
}

func newFleetRun(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run --hosts GLOB | --where CONDITION",
		Short: "Have hosts run now, a batch at a time",
		Long: `Have hosts run now. After a batch in which a host failed or did not answer, no
other is started. Hosts that are known to be away or paused are skipped.`,
		Args: cobra.NoArgs,
	}
	var request api.Request
	flags := cmd.Flags()
	batch := flags.Int("batch", 10, "run `N` hosts at a time")
	flags.BoolVar(&request.Noop, "noop", false, "say what would change, and change nothing")
	flags.BoolVar(&request.ShowDiff, "show-diff", false, "show the difference when a file changes")
	flags.BoolVar(&request.AllowCold, "allow-cold", false, "collect from the mesh even before syncing with it")
	flags.StringVar(&request.Environment, "environment", "", "run this `BRANCH`, once")
	tagFlags(cmd, &request.Tags, &request.SkipTags)
	order := a.newFleetOrder(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *batch < 1 {
			return errors.New("--batch must be at least 1")
		}
		manner := ""
		if request.Noop {
			manner = " in noop"
		}
		return order.give(cmd.Context(), "Run", manner, func(s *seat.Seat, hosts []mesh.Host) error {
			return s.Run(cmd.Context(), hosts, request, *batch, order.note)
		})
	}
	return cmd
}

func newFleetHolds(a *app) []*cobra.Command {
	const stands = "\nThe order stands: a host that is away takes it before it applies anything."
	return []*cobra.Command{
		a.fleetHoldCommand(api.Pause.Name, "Pause", true, &cobra.Command{
			Use: "pause --reason TEXT [--for 2h] --hosts GLOB", Short: "Stop applying to hosts for now", Args: cobra.NoArgs,
			Long: "Pause hosts, as 'pullet pause' does on each. A run that has begun finishes." + stands,
		}),
		a.fleetHoldCommand(api.Resume.Name, "Resume", false, &cobra.Command{
			Use: "resume --hosts GLOB", Short: "End hosts' pauses", Args: cobra.NoArgs,
			Long: "End the pauses of hosts, whoever set them." + stands,
		}),
		a.fleetHoldCommand(api.Pin.Name, "Pin", true, &cobra.Command{
			Use: "pin BRANCH|COMMIT [--for 4h] --hosts GLOB", Short: "Have hosts follow another branch, or stay on a commit", Args: cobra.ExactArgs(1),
			Long: "Pin hosts, as 'pullet pin' does on each. A commit that they hold needs no git." + stands,
		}),
		a.fleetHoldCommand(api.Unpin.Name, "Unpin", false, &cobra.Command{
			Use: "unpin --hosts GLOB", Short: "Have hosts go back to their configured branches", Args: cobra.NoArgs,
			Long: "End the pins of hosts, whoever set them." + stands,
		}),
	}
}

func (a *app) fleetHoldCommand(action, verb string, sets bool, cmd *cobra.Command) *cobra.Command {
	var hold api.Hold
	var length string
	if sets {
		cmd.Flags().StringVar(&hold.Reason, "reason", "", "why, in `TEXT` for whoever looks next")
		cmd.Flags().StringVar(&length, "for", "", "end it by itself after this `TIME`, such as 30m, 2h or 7d")
	}
	order := a.newFleetOrder(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if action == api.Pause.Name && strings.TrimSpace(hold.Reason) == "" {
			return errors.New("a pause needs a reason")
		}
		manner := ""
		if len(args) > 0 {
			hold.Branch = args[0]
			manner = " to " + hold.Branch
		}
		var lasts time.Duration
		if cmd.Flags().Changed("for") {
			lasts, err = lengthOfTime("for", length)
			if err != nil {
				return err
			}
		}
		return order.give(cmd.Context(), verb, manner, func(s *seat.Seat, hosts []mesh.Host) error {
			if lasts > 0 { // counted from now, since the question may have waited
				hold.Until = time.Now().Add(lasts)
			}
			outcomes, err := s.Hold(cmd.Context(), api.HoldOrder{Action: action, Hosts: seat.Names(hosts), Hold: hold})
			for _, outcome := range outcomes {
				order.note(outcome)
			}
			return err
		})
	}
	return cmd
}
