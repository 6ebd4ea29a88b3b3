package cli

import (
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/sys/gctune"
)

func init() { register(newDaemon) }

func newDaemon(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Keep this host converged, for ever",
		Long: `Run on each new commit, when what this host collects changes, at least once an
interval, and on request. SIGHUP reloads the settings. SIGTERM finishes the
current resource, then stops.`,
		GroupID: groupStart,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gctune.OneCore()
			return daemon.Serve(cmd.Context(), daemon.Options{Load: a.config, Log: a.printer(a.stdout).Log, Mask: a.mask})
		},
	}
	languageFlags(cmd)
	settingFlags(cmd, "repo", "environment", "certname", "state_dir", "noop", "show_diff")
	return cmd
}

// logFormat picks the journal's form when that is where standard error leads.
func (a *app) logFormat() logging.Format {
	if a.logdest == "json" {
		return logging.JSON
	}
	var stat syscall.Stat_t
	if stream := os.Getenv("JOURNAL_STREAM"); stream != "" && syscall.Fstat(2, &stat) == nil && stream == fmt.Sprintf("%d:%d", stat.Dev, stat.Ino) {
		return logging.Journal
	}
	return logging.Console
}
