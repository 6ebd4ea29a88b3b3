package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/mesh"
)

func init() { register(newExports) }

func newExports(a *app) *cobra.Command {
	var asJSON *bool
	var host string
	cmd := &cobra.Command{
		Use:   "exports [TYPE | 'Type[title]']",
		Short: "List the exported resources, by whom and how old",
		Long: `List what the hosts export, whether or not anything collects it. A host renews
its exports daily, and they expire seven days after it last did.
Given one Type[title], it shows the tags and parameters too.`,
		GroupID: groupFleet,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := api.Exports.Call(cmd.Context(), a, api.None{})
			if err != nil {
				return err
			}
			selector := strings.Join(args, "")
			ref, one := catalog.ParseRef(selector)
			if !one {
				ref.Type = catalog.Capitalize(selector)
			}
			s.Exports = slices.DeleteFunc(s.Exports, func(e mesh.Export) bool {
				return host != "" && e.Host != host || ref.Type != "" && e.Type != ref.Type || one && e.Title != ref.Title
			})
			slices.SortStableFunc(s.Exports, func(a, b mesh.Export) int { return cmp.Compare(a.Type, b.Type) })
			switch {
			case *asJSON:
				return a.printJSON(s)
			case len(s.Exports) == 0 && selector+host != "":
				a.printf("No export matches.\n")
			case len(s.Exports) == 0:
				a.printf("Nothing is exported.\n")
			case one:
				a.describeExports(s.Exports)
			default:
				a.listExports(s.Exports)
			}
			a.printProblems(s)
			return nil
		},
	}
	asJSON = jsonFlag(cmd)
	cmd.Flags().StringVar(&host, "host", "", "list only what this `CERTNAME` exports")
	settingFlags(cmd, "state_dir")
	return cmd
}

// table prints rows of untrusted text in columns, under a dim heading.
func (a *app) table(rows [][]string) {
	var out bytes.Buffer
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.NewReplacer("\n", " ", "\t", " ").Replace(logging.Clean(cell))
		}
		_, _ = w.Write([]byte(strings.Join(row, "\t") + "\n"))
	}
	_ = w.Flush()
	heading, body, _ := strings.Cut(out.String(), "\n")
	a.printf("%s\n", a.style(a.stdout).Dim(heading))
	for line := range strings.Lines(body) {
		a.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

func (a *app) listExports(exports []mesh.Export) {
	mixed := slices.ContainsFunc(exports, func(e mesh.Export) bool { return e.Environment != exports[0].Environment })
	rows := [][]string{{"RESOURCE", "HOST", "RENEWED"}}
	for i, e := range exports {
		if i == 0 || e.Type != exports[i-1].Type {
			rows = append(rows, []string{e.Type, "", ""})
		}
		if mixed {
			e.Host += " (" + e.Environment + ")"
		}
		rows = append(rows, []string{"  " + e.Title, e.Host, ago(e.Renewed)})
	}
	a.table(rows)
}

func (a *app) describeExports(exports []mesh.Export) {
	for _, e := range exports {
		a.printf("%s\n", a.style(a.stdout).Bold(catalog.Ref{Type: e.Type, Title: e.Title}.String()))
		a.field("host", e.Host+", in "+e.Environment)
		if e.File != "" {
			a.field("declared", e.File+":"+strconv.Itoa(e.Line))
		}
		a.field("renewed", ago(e.Renewed))
		a.field("tags", strings.Join(e.Tags, " "))
		var text bytes.Buffer
		if json.Indent(&text, e.Parameters, "", "  ") == nil {
			a.field("params", text.String())
		}
	}
}
