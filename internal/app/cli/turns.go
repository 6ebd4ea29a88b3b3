package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/turn"
)

func init() { register(newTurns) }

func newTurns(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "turns",
		Short: "Show who holds a place to restart, and who waits",
		Long: `Show each turn of pullet.yaml: the hosts that hold its places, from the lock in
Vault, and those that wait for one. It exits 1 if a lock cannot be read.`,
		GroupID: groupFleet,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := api.GetTurns.Call(cmd.Context(), a, api.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printJSON(all)
		} else {
			a.printTurns(all.Turns)
		}
		if err == nil && slices.ContainsFunc(all.Turns, func(s turn.Standing) bool { return s.Error != "" }) {
			return exit(1)
		}
		return err
	}
	cmd.AddCommand(newTurnsRelease(a))
	return cmd
}

func newTurnsRelease(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release [TURN] [HOST]",
		Short: "Take a place away from a host that is sick or gone",
		Long: `Free one place, so that the next host goes ahead though its holder may be down.
Name the turn, the host or both: enough to tell which place is meant. It uses
this host's access to Vault.`,
		Args: cobra.RangeArgs(1, 2),
	}
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		all, err := api.GetTurns.Call(cmd.Context(), a, api.None{})
		if err != nil {
			return err
		}
		place, err := findPlace(all.Turns, names)
		if err != nil {
			return err
		}
		if _, err := api.ReleaseTurn.Call(cmd.Context(), a, place); err != nil {
			return err
		}
		a.printf("%s\n", logging.Clean(fmt.Sprintf("Released the place of %s in the turn '%s'.", place.Host, place.Turn)))
		return nil
	}
	return cmd
}

// findPlace gives the one place of which each name is the turn or the holder.
func findPlace(all []turn.Standing, names []string) (api.TurnRelease, error) {
	var found []api.TurnRelease
	var unread error
	for _, s := range all {
		if s.Error != "" {
			unread = errors.New(s.Error)
		}
		for _, holder := range s.Holders {
			isOther := func(name string) bool { return name != s.Name && name != holder.Host }
			if !slices.ContainsFunc(names, isOther) {
				found = append(found, api.TurnRelease{Turn: s.Name, Host: holder.Host, By: operator()})
			}
		}
	}
	switch wanted := strings.Join(names, " "); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return api.TurnRelease{}, fmt.Errorf("'%s' fits %d places: name both the turn and the host", wanted, len(found))
	case unread != nil:
		return api.TurnRelease{}, unread
	default:
		return api.TurnRelease{}, fmt.Errorf("no place that is held fits '%s'; 'pullet turns' lists them", wanted)
	}
}

func (a *app) printTurns(all []turn.Standing) {
	if len(all) == 0 {
		a.printf("pullet.yaml names no turns.\n")
	}
	for i, s := range all {
		if i > 0 {
			a.printf("\n")
		}
		headline := fmt.Sprintf("%d of %d taken, %d waiting", len(s.Holders), s.AtMost, len(s.Waiters))
		if s.Error != "" {
			headline = "the holders are not known: " + s.Error
		}
		a.printf("%s: %s\n", a.style(a.stdout).Bold(logging.Clean(s.Name)), logging.Clean(headline))
		rows := [][]string{{"HOST", "STATE", "RESOURCE", "FOR"}}
		add := func(state string, claims []turn.Claim) {
			for _, c := range claims {
				rows = append(rows, []string{c.Host, state, c.Resource, roughly(max(0, time.Since(c.Since)))})
			}
		}
		add("holds", s.Holders)
		add("waits", s.Waiters)
		if len(rows) > 1 {
			a.table(rows)
		}
	}
}
