package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
)

func init() { register(newFacts) }

type factsCommand struct {
	output          renderFlags
	options         facts.Options
	dir, modulepath string
	valueOnly       bool
}

func newFacts(a *app) *cobra.Command {
	var f factsCommand
	cmd := &cobra.Command{
		Use:   "facts [show] [QUERY...]",
		Short: "Print this host's facts",
		Long: "Print all of this host's facts, in the form that --facts reads, or those that each QUERY names.\n" +
			"It exits 1 if pullet cannot run one of them, after printing the rest.",
		Example: "  pullet facts os.release.major --value-only\n  pullet facts --dir control-repo > web1.json",
		GroupID: groupPuppet,
		RunE: func(cmd *cobra.Command, queries []string) error {
			if len(queries) > 0 && queries[0] == "show" {
				queries = queries[1:]
			}
			f.options.Context = cmd.Context()
			return f.run(a, queries)
		},
	}
	f.output.bind(cmd, "json")
	flags := cmd.Flags()
	flags.StringVar(&f.dir, "dir", "", "include the facts of the modules of the environment in `FOLDER` (default: the code that this host runs)")
	flags.StringVar(&f.modulepath, "modulepath", "", "include the facts of the modules on this `PATH`")
	flags.StringArrayVar(&f.options.CustomDirs, "custom-dir", nil, "include the Ruby facts in `FOLDER`")
	flags.StringArrayVar(&f.options.ExternalDirs, "external-dir", nil, "include the external facts in `FOLDER`")
	flags.BoolVar(&f.options.Legacy, "show-legacy", false, "include legacy facts, such as osfamily")
	flags.BoolVar(&f.valueOnly, "value-only", false, "print the value of one QUERY without its name")
	settingFlags(cmd, "certname", "basemodulepath", "include_legacy_facts", "cloud_facts")
	return cmd
}

func (f *factsCommand) open(a *app) (*facts.Set, error) {
	c, err := a.config()
	if err != nil {
		return nil, err
	}
	for _, dir := range append(f.options.CustomDirs, f.options.ExternalDirs...) {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, err
		}
	}
	layout := run.CompilerOptions(c, c.Environment)
	if f.modulepath != "" {
		layout.Modulepath = filepath.SplitList(f.modulepath)
	}
	env, err := compiler.Open(cmp.Or(f.dir, deployedDir(c)), layout)
	if err != nil {
		return nil, err
	}
	options := f.options
	options.Certname, options.StateDir, options.Noop, options.Log = run.Certname(c), c.StateDir, c.Noop, a.log()
	options.Legacy, options.Cloud = options.Legacy || c.IncludeLegacyFacts, c.CloudFacts
	for _, m := range env.Modules() {
		options.Modules = append(options.Modules, m.Dir)
	}
	return facts.New(options), nil
}

func (f *factsCommand) run(a *app, queries []string) error {
	if f.valueOnly && len(queries) != 1 {
		return errors.New("--value-only needs exactly one query")
	}
	if err := f.output.check(); err != nil {
		return err
	}
	set, err := f.open(a)
	if err != nil {
		return err
	}
	values := pcore.NewHash(len(queries))
	var failure error
	if len(queries) == 0 {
		values, failure = set.All()
	}
	for _, query := range queries {
		v, _, err := set.Query(query)
		values.Set(pcore.String(query), v)
		failure = errors.Join(failure, err)
	}
	var shown pcore.Value = values
	if f.valueOnly {
		shown = values.Entries()[0].Value
		if _, isText := shown.(pcore.String); isText && !f.output.json {
			f.output.format = "s"
		}
	}
	text, err := f.output.render(shown)
	a.printf("%s", text)
	return errors.Join(failure, err)
}
