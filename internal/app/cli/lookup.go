package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

func init() { register(newLookup) }

// renderFlags choose how a value is printed.
type renderFlags struct {
	format string
	json   bool
}

func (f *renderFlags) bind(cmd *cobra.Command, format string) {
	cmd.Flags().StringVar(&f.format, "render-as", format, "print as `FORMAT`: yaml, json, or s for plain text")
	cmd.Flags().BoolVar(&f.json, "json", false, "the same as --render-as json")
}

func (f *renderFlags) check() error {
	if f.json {
		f.format = "json"
	}
	if f.format != "yaml" && f.format != "json" && f.format != "s" {
		return fmt.Errorf("--render-as is %q, not yaml, json or s", f.format)
	}
	return nil
}

// render gives v as text that ends in a newline.
func (f *renderFlags) render(v pcore.Value) (string, error) {
	switch f.format {
	case "json":
		return strings.TrimSuffix(string(pcore.PrettyJSON(pcore.ToData(v))), "\n") + "\n", nil
	case "yaml":
		return psych.Dump(pcore.ToData(v), psych.Format{NoAliases: true})
	}
	return strings.TrimSuffix(pcore.RubyString(v), "\n") + "\n", nil
}

// mergeFlags are lookup's merge and the options of a deep one.
type mergeFlags struct {
	strategy, knockout string
	sorted, hashArrays bool
}

func (f *mergeFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.strategy, "merge", "", "merge by `STRATEGY`: first, unique, hash or deep (default: as lookup_options says)")
	flags.StringVar(&f.knockout, "knock-out-prefix", "", "in a deep merge, remove the items that follow `PREFIX`")
	flags.BoolVar(&f.sorted, "sort-merged-arrays", false, "in a deep merge, sort arrays")
	flags.BoolVar(&f.hashArrays, "merge-hash-arrays", false, "in a deep merge, merge arrays of hashes by position")
}

func (f *mergeFlags) value() (pcore.Value, error) {
	type s = pcore.String
	switch {
	case f.strategy == "deep":
		options := pcore.HashOf(s("strategy"), s("deep"), s("sort_merged_arrays"), pcore.Boolean(f.sorted), s("merge_hash_arrays"), pcore.Boolean(f.hashArrays))
		if f.knockout != "" {
			options.Set(s("knockout_prefix"), s(f.knockout))
		}
		return options, nil
	case f.knockout != "" || f.sorted || f.hashArrays:
		return nil, errors.New("--knock-out-prefix, --sort-merged-arrays and --merge-hash-arrays are only available with --merge deep")
	case f.strategy == "":
		return nil, nil
	}
	return s(f.strategy), nil
}

type lookupCommand struct {
	subject       subjectFlags
	output        renderFlags
	merge         mergeFlags
	query         compiler.Query
	dir, fallback string
	reveal        bool
}

func newLookup(a *app) *cobra.Command {
	var l lookupCommand
	cmd := &cobra.Command{
		Use:   "lookup KEY...",
		Short: "Print the Hiera value that a host gets",
		Long: "Look each KEY up in turn, and print the first value found. The variables that site.pp sets are visible.\n" +
			"It exits 1 if there is no value.",
		Example: "  pullet lookup ntp::servers --node web1.example.com --facts web1.json --explain",
		GroupID: groupPuppet,
		RunE:    func(cmd *cobra.Command, keys []string) error { return l.run(a, cmd, keys) },
	}
	l.subject.bind(cmd)
	l.output.bind(cmd, "yaml")
	l.merge.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&l.dir, "dir", "", dirUsage)
	flags.StringVar(&l.fallback, "default", "", "the `TEXT` to give if there is no value")
	flags.StringVar(&l.query.Type, "type", "", "fail unless the value is of this `TYPE`")
	flags.BoolVar(&l.query.Explain, "explain", false, "show each place searched, with the file and line of each value")
	flags.BoolVar(&l.query.ExplainOptions, "explain-options", false, "show where lookup_options comes from")
	flags.BoolVar(&l.reveal, "show-sensitive", false, "print secrets instead of redacting them")
	flags.Bool("compile", false, "accepted for Puppet's sake: site.pp's variables are always visible")
	return cmd
}

func (l *lookupCommand) run(a *app, cmd *cobra.Command, keys []string) (err error) {
	query := l.query
	query.Names = keys
	if len(keys) == 0 {
		if !query.ExplainOptions {
			return errors.New("No keys were given to lookup")
		}
		query.Names = []string{"__global__"} // of no module
	}
	if cmd.Flags().Changed("default") {
		query.Default = pcore.String(l.fallback)
	}
	if query.Merge, err = l.merge.value(); err != nil {
		return err
	}
	if err := l.output.check(); err != nil {
		return err
	}
	env, req, err := a.openSubject(cmd.Context(), l.dir, l.subject)
	if err != nil {
		return err
	}
	answer, err := env.Lookup(cmd.Context(), req, query)
	explaining := query.Explain || query.ExplainOptions
	if explaining && (err != nil || l.output.format == "s" || !l.output.json && !cmd.Flags().Changed("render-as")) {
		a.printf("%s", l.hide(a, answer.Explanation))
		if err == nil && !answer.Found && query.Explain {
			a.printf("%s\n", noValue(keys))
		}
		return err
	}
	v := l.shown(answer.Value)
	switch {
	case err != nil:
		return err
	case explaining:
		type s = pcore.String
		v = pcore.HashOf(s("version"), pcore.Integer(1), s("found"), pcore.Boolean(answer.Found), s("value"), v,
			s("file"), s(answer.At.File()), s("line"), pcore.Integer(answer.At.Line), s("explanation"), s(l.hide(a, answer.Explanation)))
	case !answer.Found:
		return noValue(keys)
	}
	text, err := l.output.render(v)
	a.printf("%s", text)
	return err
}

func noValue(keys []string) error {
	return fmt.Errorf("Function lookup() did not find a value for the name '%s'", strings.Join(keys, "' or '"))
}

func (l *lookupCommand) hide(a *app, text string) string {
	if l.reveal {
		return text
	}
	return a.mask.Hide(text)
}

// shown redacts what is Sensitive. A plain string from eyaml is what was asked for, and is printed, as by Puppet.
func (l *lookupCommand) shown(v pcore.Value) pcore.Value {
	if v == nil {
		return pcore.Undef
	} else if l.reveal {
		return pcore.Reveal(v)
	}
	return pcore.Redact(v)
}
