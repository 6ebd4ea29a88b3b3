package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/pullet/applier"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/gctune"
)

func init() { register(newApply) }

type applyFlags struct {
	code, modulepath, environmentpath string
	detailed, test                    bool
	options                           applier.Options
}

func newApply(a *app) *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply [FILE|DIR]",
		Short: "Apply a manifest to this host, as puppet apply does",
		Long: `Compile a manifest and apply it to this host, with no git and no mesh. With
neither a file nor -e, the manifest is read from standard input.

It exits 1 if nothing could be applied, and otherwise 0. With
--detailed-exitcodes it adds 2 for changes and 4 for failures.`,
		GroupID: groupPuppet,
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.apply(cmd.Context(), f, args) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.code, "execute", "e", "", "apply this `CODE`")
	flags.StringVar(&f.modulepath, "modulepath", "", "look for modules in this `PATH` alone")
	flags.StringVar(&f.environmentpath, "environmentpath", "", "look for the environment in this `PATH`")
	flags.BoolVar(&f.detailed, "detailed-exitcodes", false, "exit 2 for changes, 4 for failures, 6 for both")
	flags.BoolVarP(&f.test, "test", "t", false, "--verbose, --show-diff and --detailed-exitcodes")
	flags.BoolVar(&f.options.IgnoreSchedules, "ignoreschedules", false, "apply resources whatever their schedule")
	tagFlags(cmd, &f.options.Tags, &f.options.SkipTags)
	languageFlags(cmd)
	settingFlags(cmd, "environment", "certname", "state_dir", "external_nodes", "cloud_facts", "noop", "show_diff")
	return cmd
}

func tagFlags(cmd *cobra.Command, tags, skip *[]string) {
	cmd.Flags().StringSliceVar(tags, "tags", nil, "apply only resources with one of these `TAGS`")
	cmd.Flags().StringSliceVar(skip, "skip-tags", nil, "leave out resources with one of these `TAGS`")
}

func (a *app) apply(ctx context.Context, f applyFlags, args []string) error {
	gctune.StartLate()
	c, err := a.config()
	if err != nil {
		return err
	}
	a.verbose = a.verbose || f.test
	host := run.NewHost(c, a.printer(a.stdout).Log, a.mask)
	host.KeepAptAnswers()
	node, err := run.Classify(ctx, c.ExternalNodes, host.Certname)
	if err != nil {
		return err
	}
	code, err := a.codeToApply(c, f, node, args)
	if err != nil {
		return err
	}
	unlock, err := run.Lock(ctx, c.StateDir, host.Log)
	if ctx.Err() != nil {
		return err
	} else if err != nil {
		host.Log.Printf(diag.Warning, "Going on without the run lock: %v", err)
	} else {
		defer unlock()
	}

	compiled, err := host.Compile(ctx, code)
	if err != nil {
		return err
	}
	host.Announce(compiled)
	f.options.Noop, f.options.ShowDiff = c.Noop, c.ShowDiff || f.test
	f.options.Gate = newOutOfTurn(host)
	transaction, err := host.Prepare(compiled, f.options)
	if err != nil {
		return err
	}
	switch report := host.Apply(ctx, transaction); {
	case report.Error != "" || report.Interrupted:
		return exit(1)
	case f.detailed || f.test:
		return exit(report.ExitCode)
	}
	return nil
}

func (a *app) codeToApply(c *config.Config, f applyFlags, node run.Classification, args []string) (run.Code, error) {
	name := gitsync.Revision{Branch: cmp.Or(node.Environment, c.Environment)}.Environment()
	code := run.Code{Options: run.CompilerOptions(c, name), Node: node, Noop: c.Noop, IgnoreExports: true}
	path := cmp.Or(f.environmentpath, "/etc/puppetlabs/code/environments:/etc/puppet/code/environments")
	for _, dir := range filepath.SplitList(path) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() && code.Dir == "" {
			code.Dir, _ = filepath.Abs(filepath.Join(dir, name))
		}
	}
	if code.Dir == "" && name != "production" && (a.flags.Changed("environment") || node.Environment != "") {
		return code, fmt.Errorf("Could not find a directory environment named '%s' anywhere in the path: %s", name, path)
	}
	if a.flags.Changed("modulepath") {
		code.Options.Modulepath = []string{}
		for _, dir := range filepath.SplitList(f.modulepath) {
			dir, _ = filepath.Abs(dir)
			code.Options.Modulepath = append(code.Options.Modulepath, dir)
		}
	}
	switch {
	case a.flags.Changed("execute") && len(args) > 0:
		return code, errors.New("give a file or -e, not both")
	case a.flags.Changed("execute"):
		code.Options.Code = cmp.Or(f.code, "\n")
	case len(args) > 0:
		if _, err := os.Stat(args[0]); err != nil {
			return code, fmt.Errorf("Could not run: Could not find file %s", args[0])
		}
		code.Options.Manifest, _ = filepath.Abs(args[0])
	default:
		const limit = 64 << 20 // above the parser's, which then names its own
		text, err := io.ReadAll(io.LimitReader(os.Stdin, limit))
		if err != nil {
			return code, fmt.Errorf("read the manifest: %w", err)
		}
		code.Options.Code = cmp.Or(string(text), "\n")
	}
	return code, nil
}
