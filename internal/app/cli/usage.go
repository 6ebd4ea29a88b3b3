package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usage prints a command's help within 80 columns. A cobra template could do the same, but
// text/template stops the linker from dropping unused methods, and a daemon maps them all.
func usage(cmd *cobra.Command) error {
	var sections []string
	section := func(title, body string) {
		body = strings.TrimRight(body, "\n ")
		if body != "" {
			sections = append(sections, title+"\n"+body)
		}
	}
	flags := func(title string, set *pflag.FlagSet) { section(title, set.FlagUsagesWrapped(79)) }

	var forms string
	if cmd.Runnable() {
		forms = "  " + cmd.UseLine() + "\n"
	}
	if cmd.HasAvailableSubCommands() {
		forms += "  " + cmd.CommandPath() + " [command]"
	}
	section("Usage:", forms)
	section("Examples:", cmd.Example)
	ungrouped := "Available Commands:"
	for _, group := range cmd.Groups() {
		section(group.Title, commandList(cmd, group.ID))
		ungrouped = "Additional Commands:"
	}
	section(ungrouped, commandList(cmd, ""))
	flags("Flags:", cmd.LocalFlags())
	flags("Global Flags:", cmd.InheritedFlags())
	if cmd.HasAvailableSubCommands() {
		sections = append(sections, fmt.Sprintf("See '%s COMMAND --help' for more.", cmd.CommandPath()))
	}
	_, err := fmt.Fprintln(cmd.OutOrStderr(), strings.Join(sections, "\n\n"))
	return err
}

func commandList(parent *cobra.Command, group string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == group && (cmd.IsAvailableCommand() || cmd.Name() == "help") {
			fmt.Fprintf(&list, "  %-*s %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}
