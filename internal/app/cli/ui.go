package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pullet/internal/app/seat"
	"example.com/pullet/internal/app/web"
	"example.com/pullet/internal/diag"
)

func init() { register(newUI) }

func newUI(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a read-only page about the fleet",
		Long: `Serve a page with the fleet, each host's runs and facts, what changed, queries and
exports, until interrupted. It prints its address, with a token that the page
needs. Without an operator's key it shows all but reports and applied resources.`,
		GroupID: groupFleet,
		Args:    cobra.NoArgs,
	}
	var options web.Options
	var tokenFile string
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "", "listen on `ADDRESS:PORT` (default "+web.DefaultAddress+", or a free port there)")
	flags.StringSliceVar(&options.Names, "allow-host", nil, "also answer to this `NAME` in the Host header, as a proxy may send")
	flags.StringVar(&tokenFile, "token-file", "", "take the token from `FILE`, so that it outlasts a restart")
	flags.StringVar(&options.CertFile, "tls-cert", "", "serve HTTPS with the certificate in `FILE`")
	flags.StringVar(&options.KeyFile, "tls-key", "", "that certificate's key `FILE`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	seatFlags := bindSeat(cmd)
	settingFlags(cmd, "state_dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if tokenFile != "" {
			options.Token, err = readToken(tokenFile)
			if err != nil {
				return err
			}
		}
		return a.withSeat(seatFlags, func(s *seat.Seat) error {
			// Asked for now, since a passphrase cannot be once the page is being served.
			_, keyErr := s.Key()
			if keyErr != nil && *seatFlags.keyFile != "" {
				return keyErr
			}
			if keyErr != nil {
				a.log().Printf(diag.Warning, "The page cannot show reports or changes: %v", keyErr)
			}
			options.Log = a.log()
			server, err := web.Listen(s, options)
			if err != nil {
				return err
			}
			a.printf("The fleet is at %s\nWhoever has that address can read the page. Ctrl-C stops it.\n", server.URL())
			return server.Serve(cmd.Context())
		})
	}
	return cmd
}

func readToken(path string) (string, error) {
	const shortest = 16
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	unfit := strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' })
	if len(token) < shortest || unfit {
		return "", fmt.Errorf("%s must hold one word of at least %d ASCII characters", path, shortest)
	}
	return token, nil
}
