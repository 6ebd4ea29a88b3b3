// Package cli owns flags and printing, with a file per command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/pullet/internal/mask"
)

// The headings that commands are listed under.
const (
	groupStart  = "start"
	groupHost   = "host"
	groupFleet  = "fleet"
	groupMerge  = "merge"
	groupPuppet = "puppet"
)

// commands holds a constructor from each command's file.
var commands []func(*app) *cobra.Command

func register(constructors ...func(*app) *cobra.Command) {
	commands = append(commands, constructors...)
}

// exit ends a command with a code and no further message.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs one command line and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once

	a := &app{stdout: os.Stdout, stderr: os.Stderr, mask: &mask.Set{}}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	if err != nil {
		a.log().Error(err)
		return 1
	}
	return 0
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "pullet",
		Short:         "Run a Puppet control repo on a fleet, with no primary server",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.flags = cmd.Flags()
			boundStop(cmd)
			surviveClosedOutput(cmd)
			return a.checkOutputFlags()
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.configPath, "config", "", "read settings from `FILE` (default /etc/pullet/config.yaml)")
	flags.StringVar(&a.color, "color", "auto", "colour the output: auto, true or false")
	flags.StringVar(&a.logdest, "logdest", "console", "write log messages as console or json")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log informational messages too")
	flags.BoolVarP(&a.debug, "debug", "d", false, "log everything")
	root.SetUsageFunc(usage)
	root.SetGlobalNormalizationFunc(normalizeFlag)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Starting:"},
		&cobra.Group{ID: groupHost, Title: "This host:"},
		&cobra.Group{ID: groupFleet, Title: "The fleet:"},
		&cobra.Group{ID: groupMerge, Title: "Before a merge:"},
		&cobra.Group{ID: groupPuppet, Title: "As in Puppet:"},
	)
	for _, construct := range commands {
		root.AddCommand(construct(a))
	}
	return root
}

func changesHost(cmd *cobra.Command) bool {
	return cmd.Parent() == cmd.Root() && slices.Contains([]string{"apply", "run", "daemon", "resource", "demo"}, cmd.Name())
}

// surviveClosedOutput keeps SIGPIPE from ending a run between two resources. The signal is
// caught and not ignored, since the commands that a catalog runs would inherit the latter.
func surviveClosedOutput(cmd *cobra.Command) {
	if changesHost(cmd) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
}

// boundStop ends a command soon after a signal, unless it may be in the middle of changing the host.
func boundStop(cmd *cobra.Command) {
	const grace = 5 * time.Second // to remove temporary files
	if !changesHost(cmd) {
		context.AfterFunc(cmd.Context(), func() { time.AfterFunc(grace, func() { os.Exit(1) }) })
	}
}

// normalizeFlag lets --show_diff, as Puppet spells it, mean --show-diff.
func normalizeFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
}

// Commands gives the tree of commands, from which man pages and completions are made.
func Commands() *cobra.Command { return (&app{}).root() }
