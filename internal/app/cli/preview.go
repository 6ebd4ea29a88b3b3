package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/sys/gctune"
)

// fleetFlags say which hosts to compile a checkout for, and with what.
type fleetFlags struct {
	fleet.Selection
	installed, vault, all bool
}

func (f *fleetFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.FactsDir, "facts-dir", "", "read each host's facts from `DIR`/CERTNAME.json")
	flags.StringVar(&f.System, "os", "", "make up hosts of one `FAMILY`: debian or redhat")
	flags.BoolVar(&f.installed, "installed-modules", false, "fetch no modules for the working tree")
	flags.BoolVar(&f.vault, "vault", false, "ask Vault for what a compile reads")
	settingFlags(cmd, "environment", "external_nodes")
	languageFlags(cmd)
}

// bindOne is bind for a command about one host.
func (f *fleetFlags) bindOne(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Node, "node", "", "the host's `NAME`")
	cmd.Flags().StringVar(&f.FactsFile, "facts", "", "read the host's facts from a JSON or YAML `FILE`")
	f.bind(cmd)
}

// workspace is where a command opens its trees. The caller closes it.
func (a *app) workspace(f fleetFlags) (*fleet.Workspace, error) {
	c, err := a.config()
	if err != nil {
		return nil, err
	}
	gctune.Roomy()
	return fleet.NewWorkspace(fleet.Options{Config: c, Mask: a.mask, Log: a.log(), Progress: a.progress, Installed: f.installed, Vault: f.vault, CompileAll: f.all}), nil
}

// withFleet opens the checkout in dir and finds its hosts.
func (a *app) withFleet(ctx context.Context, dir string, f fleetFlags, use func(*fleet.Tree, fleet.Roster) error) error {
	w, err := a.workspace(f)
	if err != nil {
		return err
	}
	defer w.Close()
	tree, err := w.OpenDir(ctx, dir)
	if err != nil {
		return err
	}
	f.Node = strings.ToLower(f.Node)
	roster, err := w.Roster(ctx, f.Selection, tree)
	if err != nil {
		return err
	}
	return use(tree, roster)
}

// chosenHost gives the name of the host that the flags single out, or "".
func (f fleetFlags) chosenHost(roster fleet.Roster) string {
	if f.FactsFile != "" || f.Node == "" && len(roster.Fleets[0]) == 1 {
		return roster.Fleets[0][0].Name
	}
	return strings.ToLower(f.Node)
}

// formatFlags gives cmd --format and --json. The first of formats is the default.
func formatFlags(cmd *cobra.Command, formats ...string) (chosen func() (string, error)) {
	words := strings.Join(formats, ", ") + " or json"
	format, asJSON := cmd.Flags().String("format", formats[0], "print "+words), jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return func() (string, error) {
		if *asJSON || *format == "json" {
			return "json", nil
		}
		if !slices.Contains(formats, *format) {
			return "", fmt.Errorf("--format is %q, not %s", *format, words)
		}
		return *format, nil
	}
}

func (a *app) printFindings(found []fleet.Finding) {
	style := a.style(a.stdout)
	for _, f := range found {
		heading := style.Red("Error")
		if f.Severity == fleet.Warning {
			heading = style.Yellow("Warning")
		}
		if at := (fleet.Place{File: f.File, Line: f.Line}).Short(); at != "" {
			heading += " at " + style.Cyan(logging.Clean(at))
		}
		a.printf("%s\n  %s\n", heading, a.wrap(f.Message, 2))
		a.printExcerpt(f.Detail.At)
		for _, note := range f.Detail.Notes {
			a.printStep(note)
			a.printExcerpt(note.At)
		}
		for _, step := range f.Detail.Chain {
			a.printStep(step)
		}
		if f.Hint != "" {
			a.printf("  %s\n", style.Bold(a.wrap(f.Hint, 2)))
		}
		if f.Hosts != nil {
			a.printf("  %s\n", style.Dim(a.wrap("on "+a.someHosts(f.Hosts), 2)))
		}
		a.printf("\n")
	}
}

func (a *app) printExcerpt(at diag.Pos) {
	a.printf("%s", a.mask.Hide(logging.Details(&diag.Error{At: at}, a.style(a.stdout))))
}

func (a *app) printStep(step diag.Note) {
	a.printf("  %s\n", a.wrap(strings.TrimSuffix(step.Text+": "+step.At.Short(), ": "), 4))
}

// someHosts names a few hosts, or with --verbose all.
func (a *app) someHosts(hosts []string) string {
	if a.verbose {
		return strings.Join(hosts, ", ")
	}
	return fleet.Some(hosts)
}

func (a *app) printNotes(notes []string) {
	for _, note := range notes {
		a.printf("%s %s\n", a.style(a.stdout).Yellow("Note:"), a.wrap(note+".", len("Note: ")))
	}
}

// failure gives a host's errors as one, with relative paths.
func (a *app) failure(c *fleet.Compiled, err error) error {
	for _, f := range c.Failure(err) {
		f.Detail.Message = c.Host.Label() + ": " + f.Message
		a.log().Error(f.Detail)
	}
	return exit(1)
}
