package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/plan"
)

func init() { register(newPlan) }

func newPlan(a *app) *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "plan [BASE[..HEAD]] [DIR]",
		Short: "Show what a merge would change on which hosts",
		Long: "Compile every host at two versions of the control repo in DIR, or in the current\n" +
			"folder, and show the difference. BASE alone is compared with the working tree,\n" +
			"and defaults to HEAD. BASE...HEAD starts from where the two branches parted.\n" +
			"No host is changed. It exits 0 for no change, 2 for changes and 1 for errors.",
		Example: "  pullet plan\n  pullet plan origin/production..HEAD --facts-dir facts --format markdown",
		GroupID: groupMerge,
		Args:    cobra.MaximumNArgs(2),
	}
	flags.bind(cmd)
	cmd.Flags().BoolVar(&flags.all, "all", false, "compile every host at both versions, and use no record of earlier plans")
	chosenFormat := formatFlags(cmd, "text", "markdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, err := chosenFormat()
		if err != nil {
			return err
		}
		w, err := a.workspace(flags)
		if err != nil {
			return err
		}
		defer w.Close()
		args = append(args, "", "")
		p, err := a.makePlan(cmd.Context(), w, args[0], cmp.Or(args[1], "."), flags.Selection)
		if err != nil {
			return err
		}
		switch format {
		case "json":
			err = a.printJSON(p)
		case "markdown":
			a.printf("%s", p.Markdown())
		default:
			a.printPlan(p)
		}
		return cmp.Or(err, error(exit(p.ExitCode())))
	}
	return cmd
}

// makePlan reads a range as git diff does.
func (a *app) makePlan(ctx context.Context, w *fleet.Workspace, span, dir string, hosts fleet.Selection) (p plan.Plan, err error) {
	source, inside, err := w.Repo(dir)
	if err != nil {
		return p, err
	}
	from, to, committed := cutRange(spelledOut(span))
	to, parted := strings.CutPrefix(to, ".")
	if from, err = source.Commit(ctx, cmp.Or(from, "HEAD")); err != nil {
		return p, err
	}
	var head *fleet.Tree
	if !committed {
		to = "the working tree"
		head, err = w.OpenDir(ctx, dir)
	} else if to, err = source.Commit(ctx, cmp.Or(to, "HEAD")); err == nil {
		head, err = w.OpenCommit(ctx, source, to, inside)
	}
	if err == nil && parted {
		from, err = source.MergeBase(ctx, from, to)
	}
	if err != nil {
		return p, err
	}
	base, err := w.OpenCommit(ctx, source, from, inside)
	if err != nil {
		return p, fmt.Errorf("at %s: %w", shortCommit(from), err)
	}
	roster, err := w.Roster(ctx, hosts, base, head)
	if err != nil {
		return p, err
	}
	p, err = plan.Make(ctx, base, head, roster, a.earlierPasses(base, roster))
	p.Base, p.Head = from, to
	p.Notes = append(p.Notes, head.EmptySubmodules()...)
	if !committed && source.IsSparse() {
		p.Notes = append(p.Notes, "The working tree is sparse, so the files that it leaves out count as deleted. Compare two commits to see them all")
	}
	if !committed && source.ConvertsLineEnds(ctx) {
		p.Notes = append(p.Notes, "core.autocrlf gives the working tree other line ends than a host gets. Compare two commits to be rid of them")
	}
	return p, err
}

// spelledOut writes git's short forms for "this commit alone" as ranges.
func spelledOut(span string) string {
	match := regexp.MustCompile(`\A(.+)\^(?:!|-(\d*))\z`).FindStringSubmatch(span)
	if match == nil {
		return span
	}
	commit, parent := match[1], match[2]
	return commit + "^" + parent + ".." + commit
}

// cutRange cuts at the first two dots that are not in braces, as those of HEAD^{/Wait...} are.
func cutRange(span string) (from, to string, isRange bool) {
	depth := 0
	for i, c := range span {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case depth == 0 && strings.HasPrefix(span[i:], ".."):
			return span[:i], span[i+len(".."):], true
		}
	}
	return span, "", false
}

func (a *app) printPlan(p plan.Plan) {
	for _, g := range p.Groups {
		a.printf("%s\n", a.style(a.stdout).Bold(a.wrap("On "+a.someHosts(g.Hosts), 0)))
		a.printChanges(g.Changes)
		a.printf("\n")
	}
	a.printFindings(p.Findings)
	a.printNotes(p.Remarks())
	a.printf("%s\n", p.Verdict())
}

func (a *app) printChanges(changes []plan.Change) {
	style := a.style(a.stdout)
	paints := map[plan.Action]func(string) string{plan.Add: style.Green, plan.Remove: style.Red, plan.Modify: style.Yellow, plan.Refresh: style.Cyan}
	for _, c := range changes {
		a.printf("  %s\n", paints[c.Action](a.wrap(c.Heading(), 4)))
		if c.File != "" {
			a.printf("      %s\n", style.Dim(a.wrap(fleet.Place{File: c.File, Line: c.Line}.Short(), 6)))
		}
		for _, attribute := range c.Attributes {
			a.printf("      %s\n", a.wrap(attribute.Summary(c.Action), 8))
			a.printDiff(attribute.Diff, "        ")
		}
	}
}
