package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/graph"
	"example.com/pullet/internal/app/preview/why"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

func init() { register(newGraph) }

type graphFlags struct {
	fleetFlags
	around    string
	depth     int
	resources bool
}

func newGraph(a *app) *cobra.Command {
	var flags graphFlags
	cmd := &cobra.Command{
		Use:   "graph [DIR]",
		Short: "Draw the order in which a host's catalog is applied",
		Long: "Print the ordering graph of one host of the control repo in DIR, or in the\n" +
			"current folder, with a node for each class. Containment is dashed, a refresh is\n" +
			"bold, and each cycle is drawn in red, resource by resource.",
		Example: "  pullet graph --node web1.example.com | dot -Tsvg >web1.svg\n  pullet graph --around 'Service[nginx]' --format mermaid",
		GroupID: groupMerge,
		Args:    cobra.MaximumNArgs(1),
	}
	flags.bindOne(cmd)
	cmd.Flags().StringVar(&flags.around, "around", "", "draw only what is near this path or `RESOURCE`")
	cmd.Flags().IntVar(&flags.depth, "depth", 1, "with --around, follow `N` relationships")
	cmd.Flags().BoolVar(&flags.resources, "resources", false, "draw every resource")
	cmd.MarkFlagsMutuallyExclusive("around", "resources")
	chosenFormat := formatFlags(cmd, "dot", "mermaid")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, err := chosenFormat()
		if err != nil {
			return err
		}
		return a.withFleet(cmd.Context(), append(args, ".")[0], flags.fleetFlags, func(tree *fleet.Tree, roster fleet.Roster) error {
			g, err := a.drawGraph(cmd, tree, roster, flags)
			if err != nil {
				return err
			}
			if g.Cycles > 0 {
				a.log().Printf(diag.Warning, "%s has %s, drawn in red", g.Host, count(g.Cycles, "dependency cycle"))
			}
			switch format {
			case "json":
				return a.printJSON(g)
			case "mermaid":
				a.printf("%s", g.Mermaid())
			default:
				a.printf("%s", g.DOT())
			}
			return nil
		})
	}
	return cmd
}

func (a *app) drawGraph(cmd *cobra.Command, tree *fleet.Tree, roster fleet.Roster, flags graphFlags) (g graph.Graph, err error) {
	name, wanted := flags.chosenHost(roster), func(*catalog.Catalog) bool { return true }
	var target why.Target
	switch {
	case flags.depth < 1:
		return g, errors.New("--depth must be 1 or more")
	case flags.around != "":
		if target, err = why.ParseTarget(flags.around); err != nil {
			return g, err
		}
		wanted = target.In
	case name == "":
		var names []string
		for _, h := range roster.Fleets[0] {
			names = append(names, h.Name)
		}
		return g, fmt.Errorf("say which host with --node, such as %s", fleet.Some(names))
	}
	c, _, err := tree.Pick(cmd.Context(), roster, name, wanted)
	if err != nil {
		return g, err
	}
	order, err := graph.Of(c)
	switch {
	case err != nil:
		return g, a.failure(c, err)
	case !wanted(c.Result.Catalog):
		return g, target.Missing(c.Result.Catalog, tree.Paths(), cmp.Or(name, "any host"))
	case flags.around != "":
		return order.Around(target.Find(c.Result.Catalog), flags.depth), nil
	case flags.resources:
		return order.Whole(), nil
	}
	return order.ByClass(), nil
}
