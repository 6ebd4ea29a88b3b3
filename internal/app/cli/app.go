package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/mask"
)

// app is what every command shares: the streams, the global flags and the secrets seen.
type app struct {
	stdout, stderr io.Writer
	mask           *mask.Set
	flags          *pflag.FlagSet // of the running command

	configPath, color, logdest string
	verbose, debug             bool
}

const settingKey = "setting"

// settingFlags gives cmd a flag for each config key named. config applies them.
func settingFlags(cmd *cobra.Command, keys ...string) {
	flags := cmd.Flags()
	for _, key := range keys {
		usage, boolean := settingUsage(key)
		if boolean {
			flags.Bool(key, false, usage)
			flags.Bool("no_"+key, false, "")
			flags.Lookup("no_" + key).Hidden = true
			flags.Lookup("no_" + key).Annotations = map[string][]string{settingKey: {key, "false"}}
		} else {
			flags.String(key, "", usage)
		}
		flags.Lookup(key).Annotations = map[string][]string{settingKey: {key}}
	}
}

// languageFlags gives cmd the settings that every compile takes.
func languageFlags(cmd *cobra.Command) {
	settingFlags(cmd, "basemodulepath", "vendormoduledir", "mounts", "hiera_config", "strict", "strict_variables", "include_legacy_facts")
}

func settingUsage(key string) (usage string, boolean bool) {
	switch key {
	case "repo":
		return "the control repo: a `URL` or a local path", false
	case "environment":
		return "the environment, which is a `BRANCH`", false
	case "certname":
		return "this host's `NAME` (default: its host name and domain)", false
	case "state_dir":
		return "keep state in `DIR`", false
	case "basemodulepath":
		return "the modules that every environment sees, a `PATH`", false
	case "vendormoduledir":
		return "the modules that come with Puppet's agent, a `PATH`", false
	case "mounts":
		return "serve puppet:///NAME from a folder: `NAME=DIR`,...", false
	case "hiera_config":
		return "the global Hiera layer's `FILE`", false
	case "external_nodes":
		return "the `COMMAND` that classifies nodes", false
	case "strict":
		return "the `LEVEL` for doubtful code: off, warning or error", false
	case "strict_variables":
		return "fail on an unset variable (default true)", true
	case "include_legacy_facts":
		return "offer facts such as $osfamily, as Puppet 7 does", true
	case "cloud_facts":
		return "ask the cloud's metadata service for facts", true
	case "noop":
		return "say what would change, and change nothing", true
	case "show_diff":
		return "log the difference when a file changes", true
	}
	panic("no flag is defined for the setting " + key)
}

// config loads the host's settings, with the running command's flags over them.
func (a *app) config() (*config.Config, error) { return config.Load(a.configPath, a.settings()) }

// settings gives the config keys that flags have set.
func (a *app) settings() map[string]string {
	set := map[string]string{}
	a.flags.Visit(func(f *pflag.Flag) {
		switch words := f.Annotations[settingKey]; len(words) {
		case 1:
			set[words[0]] = f.Value.String()
			if list, ok := f.Value.(pflag.SliceValue); ok {
				set[words[0]] = strings.Join(list.GetSlice(), ",")
			}
		case 2:
			set[words[0]] = words[1]
		}
	})
	return set
}

func (a *app) checkOutputFlags() error {
	if !slices.Contains([]string{"auto", "true", "false", "ansi"}, a.color) {
		return fmt.Errorf("--color is %q, not auto, true or false", a.color)
	}
	if a.logdest != "console" && a.logdest != "json" {
		return fmt.Errorf("--logdest is %q, not console or json", a.logdest)
	}
	return nil
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// style says whether to colour what is written to w.
func (a *app) style(w io.Writer) logging.Style {
	if a.color == "auto" {
		return logging.Style(isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	}
	return a.color == "true" || a.color == "ansi"
}

// printer logs warnings and worse to standard error, and the rest to out.
func (a *app) printer(out io.Writer) *logging.Printer {
	p := &logging.Printer{
		Out: out, Err: a.stderr, Mask: a.mask, Level: diag.Notice, Format: a.logFormat(),
		Style: a.style(out) && a.style(a.stderr), Detail: isTerminal(a.stderr),
	}
	if a.debug {
		p.Level = diag.Debug
	} else if a.verbose {
		p.Level = diag.Info
	}
	return p
}

// log is for a command whose standard output is data: everything goes to standard error.
func (a *app) log() diag.Log { return a.printer(a.stderr).Log }

// printJSON writes v to standard output.
func (a *app) printJSON(v any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// printf writes to standard output.
func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.stdout, format, args...) }
