package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/agent"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/install"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
)

func init() { register(newTakeover) }

// takeover is one handover of this host, in either direction.
type takeover struct {
	*app
	settings   *config.Config
	agent      *agent.Agent
	unit       string // pullet's
	yes, force bool
}

func newTakeover(a *app) *cobra.Command {
	t := &takeover{app: a}
	cmd := &cobra.Command{
		Use:   "takeover [--undo]",
		Short: "Take this host over from its Puppet agent",
		Long: `Show what pullet would change, and ask. Then stop the agent, make the first run in
the foreground, and start the daemon. Run 'pullet init --from-agent' first.

It exits 0 if the first run had no failure, whether or not it changed anything.`,
		GroupID: groupStart,
		Args:    cobra.NoArgs,
	}
	undo := cmd.Flags().Bool("undo", false, "put pullet back in noop, and the agent as it was")
	cmd.Flags().BoolVarP(&t.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&t.force, "force", false, "go on though the mesh is cold, classes are missing, or the agent differs")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := t.open(cmd.Context()); err != nil {
			return err
		}
		if *undo {
			return t.undo(cmd.Context())
		}
		return t.take(cmd.Context())
	}
	return cmd
}

func (t *takeover) open(ctx context.Context) (err error) {
	if err := install.Check(); err != nil {
		return err
	}
	t.settings, err = t.config()
	if err != nil {
		return err
	}
	if t.settings.Path == "" {
		return errors.New("this host has no config: run 'pullet init --from-agent' first")
	}
	if os.Getenv("PULLET_NOOP") != "" {
		return errors.New("PULLET_NOOP is set, and would win over the config that this command edits")
	}
	t.agent, err = findAgent()
	if err != nil {
		return err
	}
	t.unit, err = install.Installed(ctx)
	return err
}

func findAgent() (*agent.Agent, error) {
	found, err := agent.Find("/")
	if err == nil && found == nil {
		err = errors.New("no Puppet agent is installed here: there is no puppet.conf in /etc/puppetlabs/puppet or /etc/puppet")
	}
	return found, err
}

func (t *takeover) take(ctx context.Context) error {
	if err := t.preview(ctx); err != nil {
		return err
	}
	if err := t.confirm("Stop the agent, and let pullet manage this host?", t.yes); err != nil {
		return err
	}

	// The agent stops before pullet leaves noop, so that the two never apply at once.
	if err := t.agent.Stop(ctx, t.settings.StateDir, t.printf); err != nil {
		return err
	}
	if err := install.Halt(ctx); err != nil {
		return err
	}
	if err := config.SetNoop(t.settings.Path, false); err != nil {
		return err
	}
	report, runErr := t.runOnce(ctx, api.Request{AllowCold: t.force})

	// Whatever became of that run, the host must not be left with nothing that manages it.
	startErr := install.Systemctl(context.WithoutCancel(ctx), "enable", "--now", t.unit)
	if err := errors.Join(runErr, startErr); err != nil {
		return fmt.Errorf("%w; 'pullet takeover --undo' goes back", err)
	}
	t.printf("Started %s. 'pullet takeover --undo' goes back.\n", t.unit)
	const changed = 2
	if report.ExitCode&^changed != 0 {
		return fmt.Errorf("the first run left this host %s; 'pullet report' says why", report.State)
	}
	return nil
}

func (t *takeover) runOnce(ctx context.Context, request api.Request) (api.Report, error) {
	client, err := t.client(t.printer(t.stdout).Log)
	if err != nil {
		return api.Report{}, err
	}
	defer client.Close()
	return api.Run.Call(ctx, client, request)
}

// preview shows what the first run would do, and says what stands against a takeover.
func (t *takeover) preview(ctx context.Context) error {
	status, err := api.GetStatus.Call(ctx, t.app, api.None{})
	if err != nil {
		return err
	}
	if status.Pause != nil {
		return fmt.Errorf("this host is paused (%s): run 'pullet resume' first", status.Pause.Reason)
	}
	report, err := t.runOnce(ctx, api.Request{Noop: true, ShowDiff: true, AllowCold: t.force, ListClasses: true})
	if err != nil {
		return err
	}
	if report.Commit == "" || report.Commit != report.WantedCommit {
		return fmt.Errorf("nothing was changed, because the branch's tip cannot be applied here: %s", report.Error)
	}
	t.printf("\nAt %s, pullet would change %s of %d.\n", shortCommit(report.Commit), count(report.Counts.Pending, "resource"), report.Counts.Total)

	objections, err := t.objections(ctx, report)
	if err != nil {
		return err
	}
	for _, objection := range objections {
		t.field("beware", objection)
	}
	if objections != nil && !t.force {
		return errors.New("nothing was changed; --force takes over all the same")
	}
	return nil
}

func (t *takeover) objections(ctx context.Context, report api.Report) (objections []string, err error) {
	if t.settings.Mesh.Enabled() {
		survey, err := api.Members.Call(ctx, t.app, api.None{})
		if err != nil {
			return nil, err
		}
		if survey.Mesh == nil || !survey.Mesh.Warm {
			objections = append(objections, "the mesh is cold, so this host knows none of the others' exports")
		}
	}
	if _, ran := t.agent.Classes(); !ran {
		t.field("note", "the agent has left no list of classes to compare with")
	}
	for _, setting := range t.agent.LeftBehind() {
		t.field("note", "pullet has no setting like the agent's "+setting)
	}
	if missing := t.agent.MissingClasses(report.Classes); missing != nil {
		objections = append(objections, "the catalog lacks classes that the agent's last one had: "+strings.Join(missing, ", "))
	}
	if report.Counts.Failed > 0 {
		t.field("note", count(report.Counts.Failed, "resource")+" failed in noop")
	}

	// The agent is compared with pullet as it is about to be.
	enforcing := *t.settings
	enforcing.Noop = false
	for _, difference := range t.agent.Differences(&enforcing, run.NewHost(t.settings, nil, nil).Certname) {
		objections = append(objections, "the agent differs: "+difference)
	}
	return objections, nil
}

// undo leaves pullet running in noop, so that hosts which have moved keep this one's exports.
func (t *takeover) undo(ctx context.Context) error {
	if err := agent.CanRestore(t.settings.StateDir); err != nil {
		return err
	}
	if err := config.SetNoop(t.settings.Path, true); err != nil {
		return err
	}
	if err := install.Halt(ctx); err != nil {
		return err
	}
	if err := install.Systemctl(ctx, "start", t.unit); err != nil {
		return err
	}
	t.printf("pullet is back in noop: it still publishes this host's exports, and changes nothing.\n")
	return t.agent.Restore(ctx, t.settings.StateDir, t.printf)
}
