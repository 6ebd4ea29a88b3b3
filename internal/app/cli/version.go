package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/puppet/settings"
)

// release is set by the linker when packages are built.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func init() { register(newVersion) }

func newVersion(a *app) *cobra.Command {
	const language = settings.PuppetVersion
	var asJSON *bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print pullet's version, and the Puppet that it follows",
		GroupID: groupStart,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if *asJSON {
				return a.printJSON(map[string]any{"version": 1, "pullet": version(), "puppet": language, "go": runtime.Version()})
			}
			a.printf("pullet %s (Puppet %s, %s)\n", version(), language, runtime.Version())
			return nil
		},
	}
	asJSON = jsonFlag(cmd)
	return cmd
}
