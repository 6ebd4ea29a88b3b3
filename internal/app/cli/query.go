package cli

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
)

func init() { register(newQuery) }

func newQuery(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query 'PQL'",
		Short: "Ask the fleet about its facts, packages and resources",
		Long: `Answer a PuppetDB query by asking the hosts. The entities are inventory, nodes,
facts, package_inventory and resources. Applied resources need an operator's key.

Hosts that did not answer are named on standard error, or in the JSON. The exit
code is then 2, unless what they last published could stand in for them.`,
		Example: `  pullet query 'inventory[certname, facts.memory.system.total] { facts.os.family = "Debian" }'
  pullet query 'package_inventory[version, count()] { package_name = "openssl" group by version }'
  pullet query --csv 'resources[certname, title] { type = "Cron" }'`,
		GroupID: groupFleet,
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	asCSV := cmd.Flags().Bool("csv", false, "print CSV")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	flags := bindSeat(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withSeat(flags, func(s *seat.Seat) error {
			result, err := s.Query(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			switch {
			case *asJSON:
				err = a.printJSON(result)
			case *asCSV:
				err = a.printCSV(result)
			default:
				err = a.printRows(result)
			}
			if err != nil {
				return err
			}
			for _, warning := range result.Warnings {
				a.log().Printf(diag.Warning, "%s", warning)
			}
			a.warnUnanswered(result.Coverage)
			if !result.Complete {
				return exitPartial
			}
			return nil
		})
	}
	return cmd
}

func (a *app) printCSV(result api.QueryResult) error {
	var out bytes.Buffer
	if err := seat.WriteCSV(&out, result); err != nil {
		return err
	}
	text := out.String()
	if isTerminal(a.stdout) {
		text = logging.Clean(text)
	}
	a.printf("%s", text)
	return nil
}

func (a *app) printRows(result api.QueryResult) error {
	table, err := seat.Table(result)
	if err != nil {
		return err
	}
	a.table(table)
	closing := fmt.Sprintf("%s from %s", count(len(result.Rows), "row"), count(result.Hosts, "host"))
	if missing := len(result.Unanswered); missing > 0 {
		closing += fmt.Sprintf(", of which %d did not answer", missing)
	}
	a.printf("%s\n", a.style(a.stdout).Dim(closing))
	return nil
}
