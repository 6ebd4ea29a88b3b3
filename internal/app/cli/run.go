package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/gctune"
)

func init() { register(newRun) }

func newRun(a *app) *cobra.Command {
	var request daemon.Request
	var asJSON *bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Pull, compile and apply, once",
		Long: `Pull, compile and apply once: through the daemon, if one is running.

With --noop, tags or another --environment, the run is a one-off. It is kept in
the history, but it publishes nothing and leaves the host's status alone.

Exit code: 0 for no change, plus 2 for changes, plus 4 for failures, plus 8 if
the host is stale. 1 means that nothing could be applied.`,
		GroupID: groupStart,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context(), request, *asJSON) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.Noop, "noop", false, "say what would change, and change nothing")
	flags.BoolVar(&request.ShowDiff, "show-diff", false, "log the difference when a file changes")
	flags.BoolVar(&request.AllowCold, "allow-cold", false, "collect from the mesh even before syncing with it")
	flags.StringVar(&request.Environment, "environment", "", "run this `BRANCH`")
	flags.Bool("detailed-exitcodes", true, "always on")
	flags.Lookup("detailed-exitcodes").Hidden = true
	tagFlags(cmd, &request.Tags, &request.SkipTags)
	languageFlags(cmd)
	settingFlags(cmd, "repo", "certname", "state_dir", "external_nodes", "cloud_facts")
	asJSON = jsonFlag(cmd)
	return cmd
}

func (a *app) run(ctx context.Context, request daemon.Request, asJSON bool) error {
	gctune.StartLate()
	c, err := a.config()
	if err != nil {
		return err
	}
	log := diag.Log(a.printer(a.stdout).Log)
	if asJSON {
		log = a.log()
	}
	load := func() (*config.Config, error) { return c, nil }
	client, err := daemon.NewClient(daemon.Options{Load: load, Log: log, NoDebug: !a.debug, Mask: a.mask, Progress: a.moduleProgress})
	if err != nil {
		return err
	}
	defer client.Close()
	running := client.Running()
	if err := a.checkRunFlags(c, running); err != nil {
		return err
	}
	// With no config file, the flag is the only way to say which branch the host follows.
	if request.Environment != "" && c.Path == "" && !running {
		c.Environment, request.Environment = request.Environment, ""
	}
	// A daemon sees neither this command's PULLET_NOOP nor a config that it has not reloaded.
	if running && c.Noop {
		s, err := api.GetStatus.Call(ctx, client, api.None{})
		if err != nil {
			return err
		}
		request.Noop = request.Noop || !s.Noop
	}

	report, err := api.Run.Call(ctx, client, request)
	if err != nil {
		return err
	}
	if asJSON {
		if err := a.printJSON(report); err != nil {
			return err
		}
	} else if report.Commit != "" {
		outcome := report.State
		if report.OneOff && outcome == "ok" {
			outcome = "a one-off run" // "ok" would speak for the host
		}
		log.Printf(diag.Notice, "%s at %s: %s; %s", report.Environment, shortCommit(report.Commit), describeCounts(report.Counts), outcome)
	}
	return exit(report.ExitCode)
}

// checkRunFlags refuses settings that a daemon would ignore, or that would put another repo in the host's state.
func (a *app) checkRunFlags(c *config.Config, running bool) error {
	saved, err := config.Load(a.configPath, nil)
	if err != nil {
		return err
	}
	if saved.Repo != "" && c.Repo != saved.Repo && c.StateDir == saved.StateDir {
		return fmt.Errorf("%s holds the state of the configured repo: give another repo its own --state-dir", c.StateDir)
	}
	a.flags.Visit(func(f *pflag.Flag) {
		if running && f.Annotations[settingKey] != nil && f.Name != "repo" && f.Name != "state-dir" {
			err = fmt.Errorf("a daemon is running with its own settings, so --%s cannot apply", f.Name)
		}
	})
	return err
}
