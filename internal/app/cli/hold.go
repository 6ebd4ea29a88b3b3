package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/sys/strictyaml"
)

func init() { register(newPause, newResume, newPin, newUnpin) }

func newPause(a *app) *cobra.Command {
	return a.holdCommand(api.Pause, &cobra.Command{
		Use:   "pause --reason TEXT [--for 2h]",
		Short: "Stop applying to this host for now",
		Long: `Stop applying to this host until 'pullet resume', or until the time is up. A run
that has begun to apply finishes; any other stops. The pause survives restarts,
works on a full disk, and the fleet sees it.`,
		Args: cobra.NoArgs,
	})
}

func newPin(a *app) *cobra.Command {
	return a.holdCommand(api.Pin, &cobra.Command{
		Use:   "pin BRANCH|RELEASE|COMMIT [--for 4h]",
		Short: "Follow another branch, or stay on a release",
		Long: `Try a branch on this host, or roll it back, until 'pullet unpin' or until the
time is up. A release, as 'pullet history' names it, is a commit with the exact
modules that it ran with. A commit alone stands for the last such release.
A pin passes over rollout waves, but not over signers.`,
		Args: cobra.ExactArgs(1),
	})
}

func newResume(a *app) *cobra.Command {
	return a.liftCommand(api.Resume, &cobra.Command{Use: "resume", Short: "End a pause"})
}

func newUnpin(a *app) *cobra.Command {
	return a.liftCommand(api.Unpin, &cobra.Command{Use: "unpin", Short: "Go back to the configured branch"})
}

func (a *app) holdCommand(route api.Route[api.Hold, api.Status], cmd *cobra.Command) *cobra.Command {
	reason := cmd.Flags().String("reason", "", "why, in `TEXT` for whoever looks next")
	length := cmd.Flags().String("for", "", "end it by itself after this `TIME`, such as 30m, 2h or 7d")
	asJSON := jsonFlag(cmd)
	settingFlags(cmd, "state_dir")
	cmd.GroupID = groupHost
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hold := daemon.Hold{By: operator(), Reason: *reason}
		if len(args) > 0 {
			hold.Branch = args[0]
		}
		if cmd.Flags().Changed("for") {
			d, err := strictyaml.ParseDuration(*length)
			if err != nil || d == 0 {
				return fmt.Errorf("--for is %q, not a length of time such as 30m, 2h or 7d", *length)
			}
			hold.Until = time.Now().Add(d)
		}
		return showStatus(a, cmd, route, hold, *asJSON)
	}
	return cmd
}

func (a *app) liftCommand(route api.Route[api.None, api.Status], cmd *cobra.Command) *cobra.Command {
	asJSON := jsonFlag(cmd)
	settingFlags(cmd, "state_dir")
	cmd.GroupID, cmd.Args = groupHost, cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return showStatus(a, cmd, route, api.None{}, *asJSON) }
	return cmd
}

// operator names the person at the keyboard, who is seldom really root.
func operator() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	return cmp.Or(os.Getenv("SUDO_USER"), name)
}
