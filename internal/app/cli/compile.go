package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/gctune"
	"example.com/pullet/secrets"
)

func init() { register(newCompile) }

// subjectFlags say whose catalog or template is wanted.
type subjectFlags struct{ node, facts, modulepath string }

func (f *subjectFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.node, "node", "", "the host's `NAME` (default: from the facts)")
	cmd.Flags().StringVar(&f.facts, "facts", "", "read facts from a JSON or YAML `FILE` (default: this host's)")
	cmd.Flags().StringVar(&f.modulepath, "modulepath", "", "use this `PATH` of modules instead of the environment's")
	settingFlags(cmd, "environment")
	languageFlags(cmd)
}

const dirUsage = "the environment's `FOLDER` (default: the current one, or else the code that this host runs)"

// deployedDir gives the folder of the code that this host last ran, or "" if there is none.
func deployedDir(c *config.Config) string {
	// The link moves with each commit, and an environment must not change while it is open.
	dir, _ := filepath.EvalSymlinks(filepath.Join(c.StateDir, "code", "environments", c.Environment))
	return dir
}

// defaultDir picks the current folder if it is an environment, and else the deployed code if there is any.
func defaultDir(c *config.Config) string {
	for _, sign := range []string{"environment.conf", "hiera.yaml", "manifests", "modules"} {
		if _, err := os.Stat(sign); err == nil {
			return "."
		}
	}
	return cmp.Or(deployedDir(c), ".")
}

// openSubject opens the environment in dir, or the default one if that is empty, and prepares the request for one host.
func (a *app) openSubject(ctx context.Context, dir string, f subjectFlags) (*compiler.Environment, compiler.Request, error) {
	log := a.log()
	c, err := a.config()
	if err != nil {
		return nil, compiler.Request{}, err
	}
	options := run.CompilerOptions(c, c.Environment)
	if f.modulepath != "" {
		options.Modulepath = filepath.SplitList(f.modulepath)
	}
	if dir == "" {
		dir = defaultDir(c)
	}
	env, err := compiler.Open(dir, options)
	if err != nil {
		return nil, compiler.Request{}, err
	}
	var set *facts.Set
	if f.facts == "" {
		own := facts.Options{Context: ctx, Certname: f.node, Legacy: c.IncludeLegacyFacts, Cloud: c.CloudFacts, StateDir: c.StateDir, Log: log}
		if own.Certname == "" {
			own.Certname = run.Certname(c)
		}
		for _, m := range env.Modules() {
			own.Modules = append(own.Modules, m.Dir)
		}
		set = facts.New(own)
	} else if set, err = facts.Load(f.facts); err != nil {
		return nil, compiler.Request{}, err
	}
	store := secrets.New(secrets.Options{Vault: c.Vault, Interval: c.Interval, Log: log, Mask: a.mask})
	subject := run.Subject{Certname: f.node, Facts: set, Secrets: store, Log: log, Mask: a.mask}
	if subject.Certname == "" {
		subject.Certname = set.Certname()
	}
	subject.Trusted = set.SavedTrusted(subject.Certname)
	host := run.NewHost(c, nil, nil)
	if isThisHost := f.facts == "" && subject.Certname == host.Certname; isThisHost {
		subject.Trusted, err = host.Trusted(dir)
	}
	return env, run.NewRequest(env, subject), err
}

// hideInJSON masks secrets string by string, so that what is left is still JSON.
func (a *app) hideInJSON(text []byte) ([]byte, error) {
	v, err := pcore.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	v, err = pcore.Rewrite(v, func(v pcore.Value) (pcore.Value, error) {
		if s, ok := v.(pcore.String); ok {
			return pcore.String(a.mask.Hide(string(s))), nil
		}
		return v, nil
	})
	return append(pcore.PrettyJSON(v), '\n'), err
}

func newCompile(a *app) *cobra.Command {
	var subject subjectFlags
	var reveal bool
	cmd := &cobra.Command{
		Use:   "compile [DIR]",
		Short: "Print a host's catalog as JSON",
		Long: "Compile the environment in DIR for one host, and print the catalog as Puppet's JSON.\n" +
			"Without DIR it takes the current folder or, if that is no environment, the code that this host runs.\n" +
			"Nothing is applied. It exits 0, or 1 if the code does not compile.",
		Example: "  pullet compile . --node web1.example.com --facts web1.json",
		GroupID: groupPuppet,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			gctune.StartLate()
			env, req, err := a.openSubject(cmd.Context(), append(args, "")[0], subject)
			if err != nil {
				return err
			}
			result, err := env.Compile(cmd.Context(), req)
			if err != nil {
				return err
			}
			text := result.Catalog.JSON(reveal)
			if !reveal && a.mask.In(string(text)) {
				text, err = a.hideInJSON(text)
			}
			a.printf("%s", text)
			return err
		},
	}
	subject.bind(cmd)
	cmd.Flags().BoolVar(&reveal, "show-sensitive", false, "print secrets instead of redacting them")
	return cmd
}
