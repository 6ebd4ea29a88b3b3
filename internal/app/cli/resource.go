package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

func init() { register(newResource) }

func newResource(a *app) *cobra.Command {
	var modulepath string
	var asJSON, types bool
	cmd := &cobra.Command{
		Use:   "resource TYPE [NAME] [ATTRIBUTE=VALUE...]",
		Short: "Read this host back as Puppet code, or set one resource",
		Long: `Print every instance of a type, or the one named, as Puppet code. With
attributes, apply them first; repeat an attribute to give it an array.

It exits 1 if the resource could not be read or set.`,
		Example: `  pullet resource user
  pullet resource file /etc/motd
  pullet resource service cron ensure=running enable=true`,
		GroupID: groupPuppet,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return catalog.NativeNames(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case types:
				a.printf("%s\n", strings.Join(catalog.NativeNames(), "\n"))
				return nil
			case len(args) == 0:
				return errors.New("You must specify the type to display; --types lists the native ones")
			}
			found, err := a.resources(cmd.Context(), modulepath, args)
			if found == nil && err != nil {
				return err
			}
			if asJSON {
				return errors.Join(a.printJSON(resourcesJSON(found)), err)
			}
			for _, r := range found {
				a.printf("%s", resourceCode(r))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&modulepath, "modulepath", "", "look for Ruby types and puppet:/// sources in this `PATH`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&types, "types", false, "list the native types")
	settingFlags(cmd, "state_dir", "noop", "show_diff")
	return cmd
}

// resources lists, reads or sets. After a failed change it gives the state as well as an error.
func (a *app) resources(ctx context.Context, modulepath string, args []string) ([]*catalog.Resource, error) {
	c, err := a.config()
	if err != nil {
		return nil, err
	}
	settings := run.CompilerOptions(c, "production")
	for _, dir := range filepath.SplitList(modulepath) {
		dir, _ = filepath.Abs(dir)
		settings.Modulepath = append(settings.Modulepath, dir)
	}
	env, err := compiler.Open("", settings)
	if err != nil {
		return nil, err
	}
	host := run.NewHost(c, a.log(), a.mask)
	facts := host.Facts(ctx, env.Modules(), c.Noop)
	options := applier.Options{
		Noop: c.Noop, ShowDiff: c.ShowDiff, StateDir: c.StateDir, Log: host.Log, Mask: a.mask,
		Facts: run.LazyFacts(facts), Facter: facts, WorkerTypes: c.WorkerTypes, Strict: c.Strict,
	}
	for _, m := range env.Modules() {
		options.Modules = append(options.Modules, applier.Module(m))
	}
	if len(args) == 1 {
		return applier.List(ctx, args[0], options)
	}
	r, err := resourceFromArgs(args[0], args[1], args[2:])
	if err != nil {
		return nil, err
	}
	var failure error
	if len(r.Params) > 0 {
		options.Mounts = run.Mounts(host.Config, "", host.Certname)
		options.Gate = newOutOfTurn(host)
		transaction, err := applier.Prepare(&catalog.Catalog{Name: host.Certname, Environment: settings.Name, Resources: []*catalog.Resource{r}}, options)
		if err != nil {
			return nil, err
		}
		if report := transaction.Apply(ctx); report.ExitCode&^2 != 0 || report.Interrupted {
			failure = exit(1)
		}
	}
	if r, err = applier.Read(ctx, r, options); err != nil {
		return nil, err
	}
	return []*catalog.Resource{r}, failure
}

func resourceFromArgs(typ, title string, settings []string) (*catalog.Resource, error) {
	r := &catalog.Resource{Ref: catalog.Ref{Type: catalog.Capitalize(typ), Title: title}, Kind: catalog.KindPrimitive}
	known := slices.Clone(catalog.Metaparameters)
	schema := catalog.Native(strings.ToLower(typ))
	if schema != nil {
		for _, attribute := range schema.Attributes {
			known = append(known, attribute.Name)
		}
	}
	for _, setting := range settings {
		name, text, ok := strings.Cut(setting, "=")
		switch i := slices.IndexFunc(r.Params, func(p catalog.Param) bool { return p.Name == name }); {
		case !ok || name == "":
			return nil, fmt.Errorf("Invalid parameter setting '%s': write ATTRIBUTE=VALUE", setting)
		case schema != nil && !slices.Contains(known, name):
			return nil, &diag.Error{Message: fmt.Sprintf("%s has no parameter named '%s'", r.Ref, name), Hint: diag.DidYouMean(name, known)}
		case i >= 0:
			r.Params[i].Value = pcore.Flatten(r.Params[i].Value, pcore.String(text))
		default:
			r.Params = append(r.Params, catalog.Param{Name: name, Value: pcore.String(text)})
		}
	}
	return r, nil
}

func resourceCode(r *catalog.Resource) string {
	width := 0
	for _, p := range r.Params {
		width = max(width, len(p.Name))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s { %s:\n", strings.ToLower(r.Type), pcore.Quote(r.Title))
	for _, p := range r.Params {
		fmt.Fprintf(&text, "  %-*s => %s,\n", width, p.Name, pcore.Inspect(p.Value))
	}
	return text.String() + "}\n"
}

func resourcesJSON(found []*catalog.Resource) any {
	type entry struct {
		Type       string          `json:"type"`
		Title      string          `json:"title"`
		Parameters json.RawMessage `json:"parameters"`
	}
	entries := make([]entry, len(found))
	for i, r := range found {
		parameters := pcore.NewHash(len(r.Params))
		for _, p := range r.Params {
			parameters.Set(pcore.String(p.Name), p.Value)
		}
		entries[i] = entry{r.Type, r.Title, pcore.JSON(parameters)}
	}
	return map[string]any{"version": 1, "resources": entries}
}
