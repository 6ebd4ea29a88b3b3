package eval

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/proc"
)

// puppetVersion is the Puppet whose language this is.
const puppetVersion = "8.10.0"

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

// settings gives $settings::NAME. Those that only name a place have the values of
// Puppet's own packages, as modules use them to find an agent's files.
func settings(in *Input) map[string]pcore.Value {
	const confdir, vardir, ssldir = "/etc/puppetlabs/puppet", "/opt/puppetlabs/puppet/cache", "/etc/puppetlabs/puppet/ssl"
	texts := map[string]string{
		"strict": in.Strict, "certname": in.Certname, "node_name_value": in.Certname,
		"manifest": in.Env.Manifest, "modulepath": strings.Join(in.Env.Modulepath, ":"), "config_version": in.Env.ConfigVersion,
		"hiera_config": in.Hiera.GlobalConfig, "default_manifest": "./manifests", "data_binding_terminus": "hiera",
		"config": confdir + "/puppet.conf", "libdir": vardir + "/lib", "statedir": vardir + "/state",
		"reportdir": vardir + "/reports", "clientbucketdir": vardir + "/clientbucket",
		"logdir": "/var/log/puppetlabs/puppet", "rundir": "/var/run/puppetlabs", "publicdir": "/opt/puppetlabs/puppet/public",
		"ssldir": ssldir, "certdir": ssldir + "/certs", "privatekeydir": ssldir + "/private_keys",
		"localcacert": ssldir + "/certs/ca.pem", "hostcrl": ssldir + "/crl.pem",
		"hostcert": ssldir + "/certs/" + in.Certname + ".pem", "hostprivkey": ssldir + "/private_keys/" + in.Certname + ".pem",
		"server": "puppet", "ca_server": "puppet", "user": "puppet", "group": "puppet",
		"digest_algorithm": "sha256", "log_level": "notice", "tags": "",
	}
	all := map[string]pcore.Value{
		"strict_variables": pcore.Boolean(in.StrictVariables), "include_legacy_facts": pcore.Boolean(in.LegacyFacts),
		"storeconfigs": pcore.Boolean(in.Collect != nil), "rich_data": pcore.Boolean(true),
		"noop": pcore.Boolean(false), "show_diff": pcore.Boolean(false), "tasks": pcore.Boolean(false),
		"serverport": pcore.Integer(8140), "masterport": pcore.Integer(8140), "runinterval": pcore.Integer(1800),
	}
	for _, group := range []map[string]string{texts, in.Env.Variables()} {
		for name, text := range group {
			all[name] = pcore.String(text)
		}
	}
	return all
}

func (c *Compile) setting(name string) (pcore.Value, bool) {
	c.recordSetting(name)
	if name == "all_local" {
		all := pcore.NewHash(len(c.world.Settings))
		for _, name := range slices.Sorted(maps.Keys(c.world.Settings)) {
			all.Set(pcore.String(name), c.world.Settings[name])
		}
		return all, true
	}
	if v, ok := c.world.Settings[name]; ok {
		return v, true
	}
	return pcore.Undef, false
}
