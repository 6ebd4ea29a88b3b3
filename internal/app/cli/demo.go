package cli

import (
	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/demo"
)

func init() { register(newDemo) }

func newDemo(a *app) *cobra.Command {
	var page bool
	var listen string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a fleet of three converge, in a temporary folder",
		Long: `Start three daemons on loopback and show them sharing exports, resolving a
secret, taking a commit and surviving a broken one. It needs no root, and
leaves nothing behind.

With --ui it gives a fleet of seven some history instead, and serves the page of
'pullet ui' for it until interrupted.`,
		GroupID: groupStart,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if page {
				return demo.ServePage(cmd.Context(), a.stdout, a.style(a.stdout), listen)
			}
			return demo.Run(cmd.Context(), a.stdout, a.style(a.stdout))
		},
	}
	cmd.Flags().BoolVar(&page, "ui", false, "keep a fleet running, and serve its page")
	cmd.Flags().StringVar(&listen, "listen", "", "with --ui, listen on `ADDRESS:PORT`")
	return cmd
}
