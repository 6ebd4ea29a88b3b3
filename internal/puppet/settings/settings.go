// Package settings is what code can ask about the Puppet that runs it: its version, and the
// settings that $settings::NAME, Puppet[:name] and stdlib's puppet_* facts give.
package settings

import (
	"cmp"
	"os"
	"path/filepath"

	"example.com/pullet/internal/puppet/pcore"
)

// The releases whose behaviour pullet has, and which modules compare against.
const (
	PuppetVersion = "8.10.0"
	FacterVersion = "4.10.0"
)

// defaultStateDir is pullet's own state_dir, unless that is configured.
const defaultStateDir = "/var/lib/pullet"

// Layout is where an agent keeps its files.
type Layout struct {
	Confdir, Codedir, Vardir, Ssldir, Logdir, Rundir, Publicdir, Vendormoduledir, Cadir string
}

// Packaged is the layout of Puppet's and OpenVox's own packages.
func Packaged() Layout {
	return Layout{
		Confdir: "/etc/puppetlabs/puppet", Codedir: "/etc/puppetlabs/code", Vardir: "/opt/puppetlabs/puppet/cache",
		Ssldir: "/etc/puppetlabs/puppet/ssl", Logdir: "/var/log/puppetlabs/puppet", Rundir: "/var/run/puppetlabs",
		Publicdir: "/opt/puppetlabs/puppet/public", Vendormoduledir: "/opt/puppetlabs/puppet/vendor_modules",
		Cadir: "/etc/puppetlabs/puppetserver/ca",
	}
}

// Debian is the layout of Debian's and Ubuntu's packages.
func Debian() Layout {
	return Layout{
		Confdir: "/etc/puppet", Codedir: "/etc/puppet/code", Vardir: "/var/cache/puppet",
		Ssldir: "/var/lib/puppet/ssl", Logdir: "/var/log/puppet", Rundir: "/run/puppet",
		Publicdir: "/var/cache/puppet/public", Vendormoduledir: "/usr/share/puppet/vendor_modules",
		Cadir: "/etc/puppet/puppetserver/ca",
	}
}

// OfHost gives the layout of the agent that is, or was, installed under root, so that no file that a module
// has put in its folders moves. On any other host, and for a user who could not write there, vardir is stateDir.
func OfHost(root, stateDir string, uid int) Layout {
	exists := func(path string) bool {
		_, err := os.Stat(filepath.Join(root, path))
		return err == nil
	}
	switch {
	case uid != 0:
	case exists(Packaged().Vardir), exists("/opt/puppetlabs/puppet/bin/puppet"):
		return Packaged()
	case exists(Debian().Vardir), exists("/usr/bin/puppet") && exists(Debian().Confdir):
		return Debian()
	}
	return WithVardir(cmp.Or(stateDir, defaultStateDir))
}

// WithVardir gives the layout of a host of which only the fact puppet_vardir is known, or not even that.
func WithVardir(vardir string) Layout {
	if vardir == Debian().Vardir {
		return Debian()
	}
	layout := Packaged()
	layout.Vardir = cmp.Or(vardir, layout.Vardir)
	return layout
}

// Settings are values by name: those that a run decides or that code often reads. Get gives the others too.
type Settings map[string]pcore.Value

// SetText sets some settings to strings.
func (s Settings) SetText(texts map[string]string) {
	for name, text := range texts {
		s[name] = pcore.String(text)
	}
}

// Defaults gives a host's settings as Puppet has them until a run says otherwise.
func Defaults(l Layout, certname, environment string) Settings {
	yes, no := pcore.Boolean(true), pcore.Boolean(false)
	s := Settings{
		"strict_variables": yes, "include_legacy_facts": no, "storeconfigs": no, "rich_data": yes, "tasks": no,
		"noop": no, "show_diff": no, "trace": no, "onetime": no, "daemonize": yes, "splay": no, "report": yes,
		"use_srv_records": no, "always_retry_plugins": yes, "preprocess_deferred": no, "server_list": pcore.Array{},
		"serverport": pcore.Integer(8140), "masterport": pcore.Integer(8140), "ca_port": pcore.Integer(8140),
		"runinterval": pcore.Integer(1800), "http_proxy_port": pcore.Integer(3128),
		"http_connect_timeout": pcore.Integer(120), "http_read_timeout": pcore.Integer(600),
	}
	s.SetText(l.paths(certname))
	s.SetText(map[string]string{
		"certname": certname, "node_name_value": certname, "environment": cmp.Or(environment, "production"),
		"strict": "error", "default_manifest": "./manifests", "data_binding_terminus": "hiera",
		"server": "puppet", "ca_server": "puppet", "report_server": "puppet", "user": "puppet", "group": "puppet",
		"digest_algorithm": "sha256", "log_level": "notice", "tags": "", "skip_tags": "", "name": "apply",
		"diff": "diff", "diff_args": "-u", "path": "none", "http_proxy_host": "none", "default_file_terminus": "file_server",
		"modulepath": "", "basemodulepath": "", "manifest": "", "config_version": "",
	})
	return s
}

func (l Layout) paths(certname string) map[string]string {
	state, pem := l.Vardir+"/state", "/"+certname+".pem"
	return map[string]string{
		"confdir": l.Confdir, "codedir": l.Codedir, "vardir": l.Vardir, "ssldir": l.Ssldir, "logdir": l.Logdir,
		"rundir": l.Rundir, "publicdir": l.Publicdir, "vendormoduledir": l.Vendormoduledir, "cadir": l.Cadir,
		"config": l.Confdir + "/puppet.conf", "hiera_config": l.Confdir + "/hiera.yaml", "environmentpath": l.Codedir + "/environments",
		"libdir": l.Vardir + "/lib", "plugindest": l.Vardir + "/lib", "pluginfactdest": l.Vardir + "/facts.d",
		"reportdir": l.Vardir + "/reports", "clientbucketdir": l.Vardir + "/clientbucket", "client_datadir": l.Vardir + "/client_data",
		"statedir": state, "statefile": state + "/state.yaml", "classfile": state + "/classes.txt", "resourcefile": state + "/resources.txt",
		"lastrunreport": state + "/last_run_report.yaml", "lastrunfile": l.Publicdir + "/last_run_summary.yaml",
		"agent_disabled_lockfile": state + "/agent_disabled.lock", "agent_catalog_run_lockfile": state + "/agent_catalog_run.lock",
		"certdir": l.Ssldir + "/certs", "privatekeydir": l.Ssldir + "/private_keys", "publickeydir": l.Ssldir + "/public_keys",
		"localcacert": l.Ssldir + "/certs/ca.pem", "hostcrl": l.Ssldir + "/crl.pem", "hostcert": l.Ssldir + "/certs" + pem,
		"hostprivkey": l.Ssldir + "/private_keys" + pem, "hostpubkey": l.Ssldir + "/public_keys" + pem,
	}
}
