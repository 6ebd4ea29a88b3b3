package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/spec"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/sys/gctune"
)

func init() { register(newTest) }

// output is one --format, and the --out that follows it.
type output struct{ format, file string }

// outputs gathers the two flags in the order in which they are given, as RSpec pairs them.
type outputs struct{ list []output }

// outputFlag implements pflag.Value for either of the two.
type outputFlag struct {
	*outputs
	isFile bool
}

func (outputFlag) String() string { return "" }
func (outputFlag) Type() string   { return "string" }

func (f outputFlag) Set(value string) error {
	if !f.isFile {
		f.list = append(f.list, output{format: value})
		return nil
	}
	if f.list == nil {
		f.list = []output{{format: "progress"}}
	}
	f.list[len(f.list)-1].file = value
	return nil
}

func newTest(a *app) *cobra.Command {
	var (
		options     spec.Options
		wanted      outputs
		fixtures    fleetFlags
		allowNotRun bool
	)
	cmd := &cobra.Command{
		Use:   "test [DIR | FILE[:LINE] ...]",
		Short: "Run rspec-puppet specs, with no Ruby",
		Long: `Run the rspec-puppet specs of a module or a control repo, unchanged. With no argument
it finds them as PDK does. It changes nothing on this machine.

It exits 1 if an example fails, or needs something that pullet lacks and so is not run.`,
		GroupID: groupMerge,
	}
	flags := cmd.Flags()
	flags.VarP(outputFlag{&wanted, false}, "format", "f", "a `FORMAT`: progress, documentation, json or junit; may be repeated")
	flags.VarP(outputFlag{&wanted, true}, "out", "o", "write the format before it to `FILE`")
	flags.StringArrayVarP(&options.Descriptions, "example", "e", nil, "run the examples whose full description has this `TEXT`")
	flags.StringArrayVarP(&options.Tags, "tag", "t", nil, "run those with a `TAG` or TAG:VALUE; with ~ in front, those without")
	flags.IntVar(&options.FailFast, "fail-fast", 0, "stop at the first failure, or with =N the Nth")
	flags.Lookup("fail-fast").NoOptDefVal = "1"
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "use at most `N` cores (default: all)")
	flags.BoolVar(&allowNotRun, "allow-not-run", false, "exit 0 though some examples need what pullet lacks")
	flags.BoolVar(&fixtures.installed, "installed-modules", false, "fetch no modules")
	settingFlags(cmd, "basemodulepath")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		gctune.FavourSpeed()
		options.Targets = args
		options.Workspace, err = a.workspace(fixtures)
		if err != nil {
			return err
		}
		defer options.Workspace.Close()
		report, err := a.runSpecs(cmd.Context(), options, wanted.list)
		if err != nil {
			return err
		}
		incomplete := report.Count(spec.NotRun) > 0 && !allowNotRun
		if incomplete || report.Count(spec.Failed) > 0 || len(report.Errors) > 0 {
			return exit(1)
		}
		return nil
	}
	return cmd
}

func (a *app) runSpecs(ctx context.Context, options spec.Options, wanted []output) (*spec.Report, error) {
	if wanted == nil {
		wanted = []output{{format: "progress"}}
	}
	var formatters []spec.Formatter
	for _, o := range wanted {
		out := a.stdout
		if o.file != "" {
			file, err := createWithFolder(o.file)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			out = file
		}
		formatter, err := spec.NewFormatter(o.format, out, a.style(out))
		if err != nil {
			return nil, err
		}
		formatters = append(formatters, formatter)
	}
	// What the suite prints goes to standard error, so that it cannot break a report.
	options.Print = func(text string) { a.remark("%s", logging.Clean(text)) }
	options.Each = func(e *spec.Example) {
		for _, f := range formatters {
			f.Example(e)
		}
	}
	report, err := spec.Run(ctx, options)
	if report == nil {
		return nil, err
	}
	for _, f := range formatters {
		err = errors.Join(err, f.Finish(report))
	}
	return report, err
}

func createWithFolder(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.Create(path)
}
