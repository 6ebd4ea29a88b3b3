package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"example.com/pullet/compiler"
	"example.com/pullet/daemon"
	"example.com/pullet/internal/app/preview/doctor"
	"example.com/pullet/internal/app/preview/fleet"
)

func init() { register(newDoctor) }

func newDoctor(a *app) *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "doctor [DIR]",
		Short: "Find what ails this host, or whether a repo can move to pullet",
		Long: "Try this host's config, git, mesh, Vault and clock, and say how to mend each.\n" +
			"With DIR, examine that control repo instead: which of its Ruby runs natively,\n" +
			"which needs the Ruby worker and which is refused, and whether each host\n" +
			"compiles. It exits 0, or 1 if something fails or could not be verified.",
		Example: "  pullet doctor\n  pullet doctor . --facts-dir facts --against-puppet",
		GroupID: groupStart,
		Args:    cobra.MaximumNArgs(1),
	}
	flags.bind(cmd)
	settingFlags(cmd, "repo", "state_dir", "certname")
	against := cmd.Flags().Bool("against-puppet", false, "compare each catalog with Puppet's")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if len(args) == 0 && !*against && flags == (fleetFlags{}) {
			return a.examineHost(ctx, *asJSON)
		}
		return a.withFleet(ctx, append(args, ".")[0], flags, func(tree *fleet.Tree, roster fleet.Roster) error {
			report, err := doctor.Repo(ctx, tree, roster)
			if err == nil && *against {
				report.Puppet, err = doctor.AgainstPuppet(ctx, tree, roster.Hosts())
			}
			if err != nil {
				return err
			}
			if *asJSON {
				err = a.printJSON(report)
			} else {
				a.printRepoReport(report)
			}
			if err == nil && (!report.CanMove() || report.Unverified > 0) {
				return exit(1)
			}
			return err
		})
	}
	return cmd
}

func (a *app) probeHost(ctx context.Context) doctor.HostReport {
	c, err := a.config()
	if err != nil {
		return doctor.BadConfig(err)
	}
	client, err := daemon.NewClient(daemon.Options{Load: a.config, Mask: a.mask})
	if err != nil {
		return doctor.BadConfig(err)
	}
	defer client.Close()
	return doctor.Host(ctx, c, client, a.mask)
}

func (a *app) examineHost(ctx context.Context, asJSON bool) (err error) {
	const indent = 18
	report := a.probeHost(ctx)
	style := a.style(a.stdout)
	paints := map[doctor.Health]func(string) string{doctor.OK: style.Green, doctor.Off: style.Dim, doctor.Warning: style.Yellow, doctor.Failed: style.Red}
	if asJSON {
		err = a.printJSON(report)
	} else {
		for _, p := range report.Probes {
			a.printf("%-9s%s%s\n", p.Name, paints[p.Health](fmt.Sprintf("%-9s", p.Health)), a.wrap(p.Detail, indent))
			if p.Mend != "" {
				a.printf("%*s%s\n", indent, "", style.Bold(a.wrap(p.Mend, indent)))
			}
		}
	}
	if err == nil && report.Failures() > 0 {
		return exit(1)
	}
	return err
}

func (a *app) printRepoReport(r doctor.RepoReport) {
	style := a.style(a.stdout)
	a.printf("%s\n", style.Bold("Ruby        native  worker  refused"))
	for _, kind := range []string{"template", "function", "fact", "type", "datatype"} {
		native, worker, refused := r.Count(kind)
		a.printf("%-10s%8d%8d%9d\n", kind+"s", native, worker, refused)
	}
	a.printf("\n")
	var lines []string
	for _, p := range r.Plugins {
		if a.verbose {
			lines = append(lines, fmt.Sprintf("%-8s %s %s", p.Verdict, p.Kind, p.Name))
		}
	}
	a.printList("Each file", lines)
	lines = nil
	for _, p := range r.Refused() {
		lines = append(lines, fmt.Sprintf("%s %s: %s\n%s", p.Kind, p.Name, p.Reason, fleet.Place{File: p.File, Line: p.Line}.Short()))
	}
	a.printList("Refused", lines)
	a.printTypeRoutes(r.Plugins)
	lines = nil
	for _, typ := range slices.Sorted(maps.Keys(r.Check.RubyTypes)) {
		lines = append(lines, typ+" on "+a.someHosts(r.Check.RubyTypes[typ]))
	}
	a.printList("Hosts that need Puppet's or OpenVox's libraries, for the Ruby worker", lines)
	a.printFindings(r.Check.Findings)
	a.printNotes(r.Check.Notes)
	if p := r.Puppet; p != nil {
		for _, d := range p.Differences {
			a.printf("%s\n", style.Bold(a.wrap("From Puppet to pullet, on "+d.Host, 0)))
			if d.Remark != "" {
				a.printf("  %s\n", a.wrap(d.Remark, 2))
			}
			a.printChanges(d.Changes)
			a.printf("\n")
		}
		a.printf("Against Puppet %s: %d the same, %d different, %d refused by both.\n", a.wrap(p.Version, 0), p.Same, len(p.Differences), p.BothRefuse)
	}
	verdict := style.Green("This repo can move")
	if !r.CanMove() {
		verdict = style.Red("This repo cannot move yet")
	} else if r.Unverified > 0 {
		verdict = style.Yellow("This repo is not cleared to move, for the " + count(r.Unverified, "warning") + " above")
	}
	a.printf("%s: %s.\n", verdict, validHosts(r.Check))
}

func (a *app) printList(title string, items []string) {
	if len(items) == 0 {
		return
	}
	a.printf("%s\n", a.style(a.stdout).Bold(title))
	for _, item := range items {
		a.printf("  %s\n", a.wrap(item, 4))
	}
	a.printf("\n")
}

// printTypeRoutes says why each type, or some provider of it, cannot be run in process.
func (a *app) printTypeRoutes(plugins []doctor.Plugin) {
	var whole, partly []string
	for _, p := range plugins {
		switch {
		case p.Kind != "type" || p.Reason == "":
		case p.Verdict == compiler.VerdictWorker:
			whole = append(whole, p.Name+": "+p.Reason)
		default:
			partly = append(partly, p.Name+": "+p.Reason)
		}
	}
	a.printList("Types that go to the Ruby worker", whole)
	a.printList("Types that go to the Ruby worker with one of their providers", partly)
}
