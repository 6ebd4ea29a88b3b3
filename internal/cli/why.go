package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/preview/fleet"
	"example.com/pullet/internal/preview/why"
)

func init() { register(newWhy) }

func newWhy(a *app) *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "why PATH|Type[title] [DIR]",
		Short: "Explain where a file or a resource comes from",
		Long: "Show the line that declares a resource, the classes that lead to it, the Hiera\n" +
			"data behind their parameters, the host that exported it, and the run that last\n" +
			"changed it. It asks about this host, or with DIR, --node or facts, a checkout.",
		Example: "  pullet why /etc/motd\n  pullet why 'Service[nginx]' . --node web1.example.com --facts-dir facts",
		GroupID: groupHost,
		Args:    cobra.RangeArgs(1, 2),
	}
	flags.bindOne(cmd)
	settingFlags(cmd, "state_dir")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := why.ParseTarget(args[0])
		if err != nil {
			return err
		}
		var answer why.Answer
		if len(args) == 1 && flags == (fleetFlags{}) {
			err = a.call(cmd.Context(), "why", target, &answer)
		} else {
			err = a.withFleet(cmd.Context(), append(args, ".")[1], flags, func(tree *fleet.Tree, roster fleet.Roster) error {
				name := flags.chosenHost(roster)
				c, others, err := tree.Pick(cmd.Context(), roster, name, target.In)
				if err != nil {
					return err
				} else if c.Err != nil {
					return a.failure(c, c.Err)
				}
				answer = why.Explain(c.Result, target, tree.Paths(), c.Plain)
				if answer.Host, answer.Others = c.Host.Label(), others; answer.Resources == nil {
					return target.Missing(c.Result.Catalog, tree.Paths(), cmp.Or(name, "any host"))
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(answer)
		}
		a.printAnswer(answer)
		return nil
	}
	return cmd
}

func (a *app) printAnswer(answer why.Answer) {
	const most = 10
	style := a.style(a.stdout)
	for i, r := range answer.Resources {
		if i == most && !a.verbose {
			a.printf("%d more resources write there; --verbose shows them.\n\n", len(answer.Resources)-most)
			break
		}
		a.printf("%s\n", style.Bold(a.wrap(r.Resource, 0)))
		a.field("declared", fleet.Place{File: r.File, Line: r.Line}.Short())
		a.field("exporter", r.Exporter)
		var chain, fragments []string
		for _, step := range r.Chain {
			chain = append(chain, a.placed(strings.NewReplacer(" is declared", "", " is included", "").Replace(step.Text), step.Short()))
		}
		a.field("through", strings.Join(chain, "\n"))
		for _, class := range r.Classes {
			lines := []string{class.Name}
			for _, p := range class.Parameters {
				lines = append(lines, a.placed("$"+p.Name+" = "+a.shortened(p.Value), fleet.Place{File: p.File, Line: p.Line}.Short()))
			}
			a.field("class", strings.Join(lines, "\n"))
		}
		for _, f := range r.Fragments {
			fragments = append(fragments, a.placed(strings.TrimSuffix(f.Title+", from "+f.Exporter, ", from "), fleet.Place{File: f.File, Line: f.Line}.Short()))
		}
		a.field("parts", strings.Join(fragments, "\n"))
		if c := r.LastChange; c != nil {
			a.field("changed", fmt.Sprintf("%s, by run %d at commit %s", ago(c.Time), c.Run, shortCommit(c.Commit)))
		} else if answer.Commit != "" {
			a.field("changed", "by no run that this host remembers")
		}
		a.printf("\n")
	}
	closing := "On " + answer.Host
	if answer.Commit != "" {
		closing += ", at commit " + shortCommit(answer.Commit)
	}
	if answer.Others != nil {
		closing += "; also on " + a.someHosts(answer.Others)
	}
	a.printf("%s\n", a.wrap(closing+".", 0))
}

// placed puts a file and line after a field's text, or under it if both do not fit.
func (a *app) placed(text, at string) string {
	const indent = 12
	switch {
	case at == "":
		return text
	case indent+utf8.RuneCountInString(text+at)+2 > a.width():
		return text + "\n  " + at
	}
	return text + "  " + at
}

// shortened cuts a long value, unless --verbose is given.
func (a *app) shortened(value string) string {
	const longest = 44
	value = strings.ReplaceAll(logging.Clean(value), "\n", `\n`)
	if a.verbose || utf8.RuneCountInString(value) <= longest {
		return value
	}
	return fmt.Sprintf("%.*s…", longest-1, value)
}
