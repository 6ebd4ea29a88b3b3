// Package agent reads what a Puppet or OpenVox agent has on this host, and hands the host over from it to pullet and back.
// It runs no Ruby: it reads the agent's files.
package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/settings"
)

// Agent is an installed agent.
type Agent struct {
	Conf string // its puppet.conf, which may be missing

	root     string
	written  map[string]string
	defaults map[string]string
}

// Find reads the agent that is installed under root, which is "/" outside tests. It gives nil if there is none.
func Find(root string) (*Agent, error) {
	for _, candidate := range []struct {
		layout  settings.Layout
		program string
	}{{settings.Packaged(), "/opt/puppetlabs/puppet/bin/puppet"}, {settings.Debian(), "/usr/bin/puppet"}} {
		a := &Agent{root: root, Conf: filepath.Join(root, candidate.layout.Confdir, "puppet.conf")}
		text, err := os.ReadFile(a.Conf)
		if errors.Is(err, fs.ErrNotExist) && !exists(filepath.Join(root, candidate.program)) {
			continue
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the agent's settings: %w", err)
		}
		a.defaults = defaultsOf(candidate.layout)
		a.written, err = parseConf(a.Conf, string(text))
		return a, err
	}
	return nil, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// defaultsOf keeps each path in terms of the one above it, so that a changed ssldir or vardir moves all that is below.
func defaultsOf(l settings.Layout) map[string]string {
	ssldir := l.Ssldir
	if ssldir == l.Confdir+"/ssl" {
		ssldir = "$confdir/ssl"
	}
	return map[string]string{
		"confdir": l.Confdir, "codedir": l.Codedir, "vardir": l.Vardir, "publicdir": l.Publicdir, "ssldir": ssldir,
		"environment": "production", "statedir": "$vardir/state", "classfile": "$statedir/classes.txt",
		"certdir": "$ssldir/certs", "privatekeydir": "$ssldir/private_keys", "localcacert": "$certdir/ca.pem",
		"hostcert": "$certdir/$certname.pem", "hostprivkey": "$privatekeydir/$certname.pem",
		"lastrunfile":                "$publicdir/last_run_summary.yaml",
		"trusted_oid_mapping_file":   "$confdir/" + identity.MappingFile,
		"agent_disabled_lockfile":    "$statedir/agent_disabled.lock",
		"agent_catalog_run_lockfile": "$statedir/agent_catalog_run.lock",
	}
}

const longestSetting = 4096

// Setting gives a setting's value, with the $names in it filled in.
func (a *Agent) Setting(name string) string {
	value := a.unexpanded(name)
	// A setting may name itself, so the filling in is bounded.
	for range 8 {
		expanded := os.Expand(value, a.unexpanded)
		if len(expanded) > longestSetting {
			break
		}
		value = expanded
	}
	return value
}

func (a *Agent) unexpanded(name string) string {
	value := cmp.Or(a.written[name], a.defaults[name])
	if name == "certname" && value == "" {
		return facts.New(facts.Options{}).Certname()
	}
	return value
}

func (a *Agent) path(setting string) string { return filepath.Join(a.root, a.Setting(setting)) }

// Certname gives the name by which the server knows this host.
func (a *Agent) Certname() string { return a.Setting("certname") }

// InUse reports whether the agent has ever had a certificate or a catalog, as one that is only installed has not.
func (a *Agent) InUse() bool { return exists(a.path("hostcert")) || exists(a.path("classfile")) }

// Environment gives the one that the agent last ran in. A classifier on the server may have chosen it over puppet.conf's.
func (a *Agent) Environment() string {
	var summary struct {
		Application struct {
			Mode      string `yaml:"run_mode"`
			Initial   string `yaml:"initial_environment"`
			Converged string `yaml:"converged_environment"`
		}
	}
	text, _ := os.ReadFile(a.path("lastrunfile"))
	_ = yaml.Unmarshal(text, &summary) // without it, the agent too goes by its settings
	last := summary.Application
	// Where the two agree, the last run may only have been a trial with --environment.
	if serverChose := last.Mode == "agent" && last.Converged != last.Initial; serverChose && last.Converged != "" {
		return last.Converged
	}
	return a.Setting("environment")
}

// Noop reports whether the agent is set to change nothing.
func (a *Agent) Noop() bool { return strings.EqualFold(a.Setting("noop"), "true") }

// Disabled gives the reason for which the agent is disabled, if it is.
func (a *Agent) Disabled() (reason string, disabled bool) {
	text, err := os.ReadFile(a.path("agent_disabled_lockfile"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	var lock disabledLock
	_ = json.Unmarshal(text, &lock) // an empty lock disables it too
	return cmp.Or(lock.Message, "no reason was given"), true
}

type disabledLock struct {
	Message string `json:"disabled_message"`
}

// Classes lists those of the agent's last catalog. It is false if there has been none.
func (a *Agent) Classes() ([]string, bool) {
	text, err := os.ReadFile(a.path("classfile"))
	return strings.Fields(string(text)), err == nil
}

// Certificate gives the agent's files. It is false if the agent has no certificate.
func (a *Agent) Certificate() (identity.Files, bool) {
	files := identity.Files{Cert: a.path("hostcert"), Key: a.path("hostprivkey"), CA: a.path("localcacert")}
	return files, exists(files.Cert)
}

// Mapping gives the file of the site's own OID names, or "".
func (a *Agent) Mapping() string {
	if path := a.path("trusted_oid_mapping_file"); exists(path) {
		return path
	}
	return ""
}
