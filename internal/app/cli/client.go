package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/diag"
)

// client reaches this host's daemon, or stands in for it. The caller closes it.
func (a *app) client(log diag.Log) (*daemon.Client, error) {
	return daemon.NewClient(daemon.Options{Load: a.config, Log: log, Mask: a.mask, Progress: a.moduleProgress})
}

// Call makes one request of this host, so that an app is an api.Caller.
func (a *app) Call(ctx context.Context, route string, in, out any) error {
	client, err := a.client(a.log())
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Call(ctx, route, in, out)
}

func (a *app) moduleProgress(done, total int, module string) {
	a.progress("Fetching modules", done, total, module)
}

// progress keeps one line up to date on a terminal, and clears it at the end.
func (a *app) progress(what string, done, total int, last string) {
	const width = 24
	if !isTerminal(a.stderr) {
		return
	}
	line := ""
	if done < total {
		filled := width * done / total
		line = fmt.Sprintf("%s [%-*.*s] %d/%d %.22s", what, width, filled, "========================", done, total, last)
	}
	_, _ = fmt.Fprintf(a.stderr, "\r\x1b[K%s", line)
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }
