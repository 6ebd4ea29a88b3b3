package cli

import (
	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/demo"
)

func init() { register(newDemo) }

func newDemo(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a fleet of three converge, in a temporary folder",
		Long: `Start three daemons on loopback and show them sharing exports, resolving a
secret, taking a commit and surviving a broken one. It needs no root, and
leaves nothing behind.`,
		GroupID: groupStart,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Run(cmd.Context(), a.stdout, a.style(a.stdout))
		},
	}
}
