package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"example.com/pullet/applier"
	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/config"
)

func init() { register(newStatus) }

func newStatus(a *app) *cobra.Command {
	var asJSON *bool
	var host *hostFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say how this host stands",
		Long: `Say whether this host is ok, failed, stale or paused, since when, and why.
It exits 0 whenever it can tell; scripts read "state" from --json.`,
		GroupID: groupHost,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if host.name == "" {
				return showStatus(a, cmd, api.GetStatus, api.None{}, *asJSON)
			}
			s, err := askHost(cmd.Context(), a, host, api.GetStatus, api.None{})
			if err != nil {
				return err
			}
			return a.printStatus(s, *asJSON)
		},
	}
	asJSON = jsonFlag(cmd)
	host = bindHost(cmd)
	settingFlags(cmd, "state_dir")
	return cmd
}

// showStatus makes a request that is answered with the host's status, and prints that.
func showStatus[In any](a *app, cmd *cobra.Command, route api.Route[In, api.Status], in In, asJSON bool) error {
	if err := a.checkOwnHost(); err != nil {
		return err
	}
	s, err := route.Call(cmd.Context(), a, in)
	if err != nil {
		return err
	}
	return a.printStatus(s, asJSON)
}

func (a *app) printStatus(s api.Status, asJSON bool) error {
	if asJSON {
		return a.printJSON(s)
	}
	style := a.style(a.stdout)
	since := ""
	if !s.Since.IsZero() {
		since = " for " + roughly(time.Since(s.Since))
	}
	a.printf("%s is %s%s\n", style.Bold(a.wrap(s.Name, 0)), style.State(a.wrap(s.State, 0)), since)
	a.field("reason", s.Error)
	if s.Pause != nil {
		a.field("paused", s.Pause.String())
	}
	if s.Pin != nil {
		a.field("pinned", fmt.Sprintf("to %s %s", cmp.Or(s.Pin.Branch, shortRelease(cmp.Or(s.Pin.Release, s.Pin.Commit))), s.Pin))
	}
	a.field("branch", s.Branch)
	a.field("wanted", otherRelease(s.WantedCommit, s.WantedRelease, s.AppliedCommit, s.AppliedRelease))
	a.field("applied", shortRelease(cmp.Or(s.AppliedRelease, s.AppliedCommit)))
	if r := s.LastRun; r != nil {
		a.field("last run", fmt.Sprintf("#%d, %s, in %.1fs: %s", r.ID, ago(r.Ended()), r.Seconds, describeCounts(r.Counts)))
	}
	a.field("daemon", describeDaemon(s))
	if m := s.Mesh; m != nil {
		text := fmt.Sprintf("%d of %s in reach", m.Members, count(m.Hosts, "host"))
		if !m.Synced.IsZero() {
			text += ", synced " + ago(m.Synced)
		}
		if !m.Warm {
			text += ", cold"
		}
		a.field("mesh", text)
	}
	for _, problem := range s.Problems {
		a.field("problem", problem)
	}
	return nil
}

// checkOwnHost stops a user who cannot read the host's config from pausing,
// or asking after, an empty state folder of their own and taking it for the host's.
func (a *app) checkOwnHost() error {
	c, err := a.config()
	if err != nil || c.Path != "" {
		return err
	}
	if _, err := os.Stat(c.StateDir); err != nil && errors.Is(unix.Access(config.DefaultPath, unix.R_OK), fs.ErrPermission) {
		return fmt.Errorf("%s is closed to this user; try again as root", config.DefaultPath)
	}
	return nil
}

// otherRelease names the wanted release, or gives "" if that is the applied one as far as is known.
func otherRelease(wantedCommit, wanted, appliedCommit, applied string) string {
	modulesDiffer := wanted != "" && applied != "" && wanted != applied
	if wantedCommit == appliedCommit && !modulesDiffer {
		return ""
	}
	return shortRelease(cmp.Or(wanted, wantedCommit))
}

func describeDaemon(s daemon.Status) string {
	text := "not running"
	if s.Running {
		text = "running, in the middle of a run"
	} else if s.Daemon {
		text = "running"
	}
	if s.Noop {
		text += "; noop is set"
	}
	return text
}

func describeCounts(c applier.Counts) string {
	parts := []string{count(c.Total, "resource"), fmt.Sprintf("%d changed", c.Changed)}
	for _, part := range []struct {
		n    int
		word string
	}{{c.Refreshed, "refreshed"}, {c.Pending, "would change"}, {c.Failed, "failed"}, {c.Skipped, "skipped"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.word))
		}
	}
	return strings.Join(parts, ", ")
}
