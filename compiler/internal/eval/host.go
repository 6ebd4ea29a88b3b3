package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/sys/proc"
)

// host is the compile's way out, which notes each use.
type host struct{ c *Compile }

func (h host) Now() time.Time {
	h.Note("clock", "")
	return time.Now()
}

func (h host) Run(argv []string) ([]byte, error) {
	h.Note("command", argv[0])
	result, err := proc.Run(h.c.world.Context, proc.Command{Argv: argv, Dir: filepath.Dir(argv[0]), Timeout: 5 * time.Minute})
	output := slices.Concat(result.Stdout, result.Stderr)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("Execution of '%s' returned %d: %s", strings.Join(argv, " "), result.Code, output)
	}
	return output, err
}

// settingsOf gives $settings::NAME. Those that name a place follow the agent that is installed on the host.
func settingsOf(in *Input) settings.Settings {
	layout := settings.Packaged()
	if host, ok := in.Facts.(interface{ Layout() settings.Layout }); ok {
		layout = host.Layout()
	}
	all := settings.Defaults(layout, in.Certname, in.Env.Name)
	all.SetText(map[string]string{
		"strict": in.Strict, "manifest": in.Env.Manifest, "config_version": in.Env.ConfigVersion, "hiera_config": in.Hiera.GlobalConfig,
		"modulepath": strings.Join(in.Env.Modulepath, ":"), "basemodulepath": strings.Join(in.Env.Basemodulepath, ":"),
		"environmentpath": in.Env.Environmentpath,
	})
	all["strict_variables"], all["include_legacy_facts"] = pcore.Boolean(in.StrictVariables), pcore.Boolean(in.LegacyFacts)
	all["storeconfigs"] = pcore.Boolean(in.Collect != nil)
	return all
}

func (c *Compile) setting(name string) (pcore.Value, bool) {
	c.recordSetting(name)
	c.lintServerSetting(name)
	if name == "all_local" {
		all := &pcore.Hash{}
		for _, d := range settings.Definitions() {
			v, _ := settings.Settings(c.world.Settings).Get(d.Name)
			all.Set(pcore.String(d.Name), v)
		}
		return all, true
	}
	return settings.Settings(c.world.Settings).Get(name)
}
