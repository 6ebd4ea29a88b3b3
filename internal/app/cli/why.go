package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/why"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/puppet/catalog"
)

func init() { register(newWhy) }

func newWhy(a *app) *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "why PATH|Type[title] [DIR]",
		Short: "Explain where a file or a resource comes from",
		Long: "Show the line that declares a resource, the classes that lead to it, the Hiera\n" +
			"data behind their parameters, the host that exported it, and the run that last\n" +
			"changed it. It asks about this host or --host, or with DIR, --node or facts, a\n" +
			"checkout.",
		Example: "  pullet why /etc/motd\n  pullet why 'Service[nginx]' . --node web1.example.com --facts-dir facts",
		GroupID: groupHost,
		Args:    cobra.RangeArgs(1, 2),
	}
	flags.bindOne(cmd)
	settingFlags(cmd, "state_dir")
	asJSON := jsonFlag(cmd)
	host := bindHost(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := why.ParseTarget(args[0])
		if err != nil {
			return err
		}
		var answer why.Answer
		asksCheckout := len(args) > 1 || flags != (fleetFlags{})
		if asksCheckout && host.name != "" {
			return errors.New("--host asks a running host, so it takes no DIR, --node or facts")
		}
		if !asksCheckout {
			answer, err = askHost(cmd.Context(), a, host, api.Why, target)
		} else {
			err = a.withFleet(cmd.Context(), append(args, ".")[1], flags, func(tree *fleet.Tree, roster fleet.Roster) error {
				name := flags.chosenHost(roster)
				c, others, err := tree.Pick(cmd.Context(), roster, name, target.In)
				if err != nil {
					return err
				} else if c.Err != nil {
					return a.failure(c, c.Err)
				}
				answer = why.Explain(c.Result, target, tree.Paths())
				answer.Host, answer.Others = c.Host.Label(), others
				if answer.Resources == nil {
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
		var chain, fragments []fleet.Place
		for _, step := range r.Chain {
			chain = append(chain, briefStep(step))
		}
		a.places("through", chain)
		for _, class := range r.Classes {
			a.places("class", a.parameterRows(class))
		}
		for _, f := range r.Fragments {
			fragments = append(fragments, fleet.Place{File: f.File, Line: f.Line, Text: strings.TrimSuffix(f.Title+", from "+f.Exporter, ", from ")})
		}
		a.places("parts", fragments)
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

// briefStep names only the resource, where a step has one.
func briefStep(step why.Step) fleet.Place {
	ref, isResource := catalog.ParseRef(step.Resource)
	switch {
	case ref.Type == "Node" && strings.HasPrefix(ref.Title, "__node_regexp__"):
		step.Text = "a node pattern"
	case isResource:
		step.Text = step.Resource
	}
	return step.Place
}

// parameterRows lists what Hiera gave a class, and its other parameters if they are few.
func (a *app) parameterRows(class why.Class) []fleet.Place {
	const few = 5
	shown := class.Parameters
	if data := slices.DeleteFunc(slices.Clone(shown), func(p why.Parameter) bool { return !p.Hiera }); len(shown)-len(data) > few && !a.verbose {
		shown = data
	}
	rows := []fleet.Place{{Text: class.Name}}
	for _, p := range shown {
		rows = append(rows, fleet.Place{File: p.File, Line: p.Line, Text: "$" + p.Name + " = " + a.shortened(p.Value)})
	}
	if left := len(class.Parameters) - len(shown); left > 0 {
		rows = append(rows, fleet.Place{Text: fmt.Sprintf("%d parameters that are not from Hiera: see --verbose", left)})
	}
	return rows
}

// places prints a field with a row for each place. The file and line follow the text, or go under it if both do not fit.
func (a *app) places(label string, rows []fleet.Place) {
	const indent = 12
	style := a.style(a.stdout)
	for _, row := range rows {
		at, gap := logging.Clean(row.Short()), "  "
		if at == "" {
			gap = ""
		} else if indent+utf8.RuneCountInString(row.Text+gap+at) > a.width() {
			gap = "\n" + strings.Repeat(" ", indent+2)
		}
		a.printf("  %s%s%s%s\n", style.Dim(fmt.Sprintf("%-*s", indent-2, label)), a.wrap(row.Text, indent), gap, style.Cyan(at))
		label = ""
	}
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
