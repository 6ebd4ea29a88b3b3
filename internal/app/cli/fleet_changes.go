package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/strictyaml"
)

func newFleetChanges(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "changes [--since 12h]",
		Short: "Say what changed across the fleet, and why",
		Long: `Ask every host what it changed, and group that by cause: a commit, new data
(facts, peers or secrets), or drift. It needs an operator's key. The exit code is
2 if a host did not answer, or its history does not reach back so far.`,
		Args: cobra.NoArgs,
	}
	since := cmd.Flags().String("since", "24h", "look back this `TIME`, such as 30m, 12h or 7d")
	asJSON := jsonFlag(cmd)
	choice := choiceFlags(cmd)
	flags := bindSeat(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		window, err := lengthOfTime("since", *since)
		if err != nil {
			return err
		}
		return a.withSeat(flags, func(s *seat.Seat) error {
			hosts, undecided, err := a.choose(cmd.Context(), s, *choice)
			if err != nil {
				return err
			}
			changes, err := s.Changes(cmd.Context(), seat.Names(hosts), window)
			if err != nil {
				return err
			}
			changes.Hosts += len(undecided)
			changes.Unanswered = append(changes.Unanswered, undecided...)
			changes.Complete = changes.Complete && undecided == nil
			return a.showFleetChanges(changes, *since, *asJSON)
		})
	}
	return cmd
}

func lengthOfTime(flag, text string) (time.Duration, error) {
	d, err := strictyaml.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("--%s is %q, not a length of time such as 30m, 2h or 7d", flag, text)
	}
	return d, nil
}

func (a *app) showFleetChanges(changes seat.FleetChanges, since string, asJSON bool) error {
	if !asJSON {
		a.printFleetChanges(changes, since)
	} else if err := a.printJSON(changes); err != nil {
		return err
	}
	a.warnUnanswered(changes.Coverage)
	if changes.Truncated != nil {
		a.log().Printf(diag.Warning, "Some changes of that time are no longer kept, or are left out, by %s", strings.Join(changes.Truncated, " "))
	}
	if !changes.Complete {
		return exitPartial
	}
	return nil
}

func (a *app) printFleetChanges(changes seat.FleetChanges, since string) {
	const mostInSection = 25
	style := a.style(a.stdout)
	changed := map[string]bool{}
	var headings []string
	sections := map[string][]seat.ChangeGroup{}
	for _, group := range changes.Changes {
		heading := causeHeading(group)
		if sections[heading] == nil {
			headings = append(headings, heading)
		}
		sections[heading] = append(sections[heading], group)
		for _, host := range group.Hosts {
			changed[host.Name] = true
		}
	}
	answered := count(changes.Hosts-len(changes.Unanswered), "host")
	if len(changes.Unanswered) > 0 {
		answered = fmt.Sprintf("the %s that answered, of %d,", answered, changes.Hosts)
	}
	a.printf("%d of %s changed in the last %s\n", len(changed), answered, since)
	for _, heading := range headings {
		groups := sections[heading]
		slices.SortStableFunc(groups, func(x, y seat.ChangeGroup) int { return cmp.Compare(len(y.Hosts), len(x.Hosts)) })
		a.printf("\n%s\n", style.Bold(a.wrap(heading, 0)))
		for i, group := range groups {
			if i == mostInSection && !a.verbose && isTerminal(a.stdout) {
				a.printf("  and %d more resources; --verbose shows them\n", len(groups)-i)
				break
			}
			a.printf("  %s  %s\n", a.wrap(group.Resource, 2), style.Dim(ago(group.Last)))
			a.printf("    on %s\n", a.wrap(a.changedHosts(group), len("    on ")))
			if group.Message != "" {
				a.printf("    %s\n", style.Dim(a.wrap(group.Message, 4)))
			}
		}
	}
}

func causeHeading(group seat.ChangeGroup) string {
	switch group.Cause {
	case api.CauseCommit:
		return strings.TrimSuffix("From commit "+shortCommit(group.Commit)+": "+group.Subject, ": ")
	case api.CauseData:
		return "From new data: facts, peers or secrets"
	}
	return "Mended drift"
}

func (a *app) changedHosts(group seat.ChangeGroup) string {
	names := make([]string, len(group.Hosts))
	for i, host := range group.Hosts {
		names[i] = host.Name
		if host.Times > 1 {
			names[i] += fmt.Sprintf(" (%d times)", host.Times)
		}
	}
	if !isTerminal(a.stdout) {
		return strings.Join(names, ", ")
	}
	return a.someHosts(names)
}
