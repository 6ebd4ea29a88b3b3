package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/puppet/syntax"
)

func init() { register(newEPP) }

func newEPP(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "epp", Short: "Render or check EPP templates", GroupID: groupPuppet}
	cmd.AddCommand(newEPPRender(a), newValidate(a, "templates", ".epp", syntax.ParseTemplate))
	return cmd
}

type renderCommand struct {
	subject                         subjectFlags
	dir, source, values, valuesFile string
	reveal                          bool
}

func newEPPRender(a *app) *cobra.Command {
	var r renderCommand
	cmd := &cobra.Command{
		Use:   "render [FILE|MODULE/TEMPLATE]...",
		Short: "Print what a template gives",
		Long: "Render each template with a host's facts and the given values. With no template and no -e, it reads standard input.\n" +
			"Several templates each get a heading.",
		Example: "  pullet epp render ntp/ntp.conf.epp --values '{ servers => [\"a\", \"b\"] }'",
		RunE:    func(cmd *cobra.Command, names []string) error { return r.run(a, cmd, names) },
	}
	r.subject.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.dir, "dir", "", dirUsage)
	flags.StringVarP(&r.source, "execute", "e", "", "render this `TEXT`")
	flags.StringVar(&r.values, "values", "", "the arguments, as a `HASH` in the Puppet language; these win")
	flags.StringVar(&r.valuesFile, "values_file", "", "read the arguments from a .pp or .yaml `FILE`")
	flags.BoolVar(&r.reveal, "show-sensitive", false, "print a result that holds a secret")
	return cmd
}

func (r *renderCommand) run(a *app, cmd *cobra.Command, templates []string) error {
	inline, given := len(templates) == 0, cmd.Flags().Changed("execute")
	switch {
	case given && !inline:
		return errors.New("give templates or -e, not both")
	case given:
		templates = []string{r.source}
	case inline:
		src, err := readSource("", cmd.InOrStdin())
		if err != nil {
			return err
		}
		templates = []string{src.Text}
	}
	data, code, err := r.arguments()
	if err != nil {
		return err
	}
	env, req, err := a.openSubject(cmd.Context(), r.dir, r.subject)
	if err != nil {
		return err
	}
	for _, name := range templates {
		t := compiler.Template{Name: name, Values: data, Code: code}
		if inline {
			t.Name, t.Text = "", name
		} else if _, missing := os.Stat(name); missing == nil {
			if t.Name, err = filepath.Abs(name); err != nil {
				return err
			}
		}
		v, err := env.Render(cmd.Context(), req, t)
		if err != nil {
			return err
		}
		text := a.mask.Hide(pcore.ToString(v))
		if r.reveal {
			text = pcore.ToString(pcore.Reveal(v))
		}
		if len(templates) > 1 {
			text = "--- " + name + "\n" + strings.TrimSuffix(text, "\n") + "\n"
		}
		a.printf("%s", text)
	}
	return nil
}

// arguments gives the values from a YAML file, and those written as Puppet code.
func (r *renderCommand) arguments() (data *pcore.Hash, code []*diag.Source, err error) {
	if r.valuesFile != "" {
		src, err := openSource(r.valuesFile)
		if err != nil {
			return nil, nil, err
		}
		switch filepath.Ext(r.valuesFile) {
		case ".pp":
			code = append(code, src)
		case ".yaml", ".yml", ".json":
			if data, err = valuesOf(src); err != nil {
				return nil, nil, err
			}
		default:
			return nil, nil, errors.New("Only .yaml or .pp can be used as a --values_file")
		}
	}
	if r.values != "" {
		code = append(code, &diag.Source{Text: r.values})
	}
	return data, code, nil
}

func valuesOf(src *diag.Source) (*pcore.Hash, error) {
	node, err := psych.Load(src, psych.Options{})
	if err != nil {
		return nil, err
	}
	v := node.Value
	hash, ok := v.(*pcore.Hash)
	if !ok && pcore.Truthy(v) {
		err = diag.Errorf(diag.Pos{Src: src}, "The values must evaluate to a Hash or undef, got %s", v.TypeName())
	}
	return hash, err
}
