package agent

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/sys/atomicfile"
)

// Settings gives the config keys that the agent's settings amount to.
func (a *Agent) Settings() map[string]string {
	carried := map[string]string{"certname": a.Certname(), "environment": a.Environment()}
	for setting, key := range sameSettings() {
		if value := a.Setting(setting); value != "" {
			carried[key] = value
		}
	}
	// To the agent, 0 means at once and again, which no one wants of a daemon.
	if carried["interval"] == "0" {
		delete(carried, "interval")
	}
	if a.Setting("node_terminus") == "exec" {
		carried["external_nodes"] = a.Setting("external_nodes")
	}
	return carried
}

// sameSettings maps each of the agent's settings to the config key that means the same.
func sameSettings() map[string]string {
	return map[string]string{
		"runinterval": "interval", "show_diff": "show_diff", "strict": "strict",
		"strict_variables": "strict_variables", "include_legacy_facts": "include_legacy_facts",
	}
}

// LeftBehind names the agent's settings that change what it applies, and that pullet has no key for.
func (a *Agent) LeftBehind() (settings []string) {
	matter := []string{
		"tags", "skip_tags", "prerun_command", "postrun_command", "ignoreschedules", "node_name_value", "node_name_fact",
		"use_cached_catalog", "preprocess_deferred", "http_proxy_host", "factpath",
	}
	for _, name := range slices.Sorted(maps.Keys(a.written)) {
		value := a.Setting(name)
		if slices.Contains(matter, name) && value != "" && value != "false" && value != "none" {
			settings = append(settings, name+" = "+value)
		}
	}
	return settings
}

// Differences says how a host that runs by c, under a certname, would differ from what its agent makes of it.
func (a *Agent) Differences(c *config.Config, certname string) (differences []string) {
	say := func(format string, args ...any) { differences = append(differences, fmt.Sprintf(format, args...)) }
	if theirs := a.Certname(); theirs != certname {
		say("its certname is %s, and pullet's is %s", theirs, certname)
	}
	if theirs := a.Environment(); theirs != c.Environment && c.ExternalNodes == "" {
		say("its environment is %s, and pullet's is %s", theirs, c.Environment)
	}
	if extensions := a.extensions(); extensions != "" && !c.Identity.Enabled() {
		say("its certificate has %s, and pullet has no certificate", extensions)
	}
	if a.Noop() && !c.Noop {
		say("it is in noop, and pullet is not")
	}
	reason, disabled := a.Disabled()
	if disabled && reason != handedOver && reason != carriedLock(c.StateDir) {
		say("it is disabled: %s", reason)
	}
	return differences
}

// carriedLockFile remembers the agent's lock that became a pause. Whoever ends that pause has answered the lock too.
const carriedLockFile = "agent-lock.json"

type carried struct {
	Version int    `json:"version"`
	Reason  string `json:"reason"`
}

// NoteLockCarried records that the agent's lock, which gives this reason, has become a pause.
func NoteLockCarried(stateDir, reason string) error {
	return writeJSON(filepath.Join(stateDir, carriedLockFile), carried{recordFormat, reason}, 0o600)
}

func carriedLock(stateDir string) string {
	var lock carried
	_ = atomicfile.ReadJSON(filepath.Join(stateDir, carriedLockFile), recordFormat, &lock) // without it, the lock counts
	return lock.Reason
}

// extensions lists those of the agent's certificate that a role could depend on. Values are left out: one may be a pre-shared key.
func (a *Agent) extensions() string {
	files, _ := a.Certificate()
	chain, err := identity.ReadCertificates(files.Cert)
	if err != nil {
		return ""
	}
	var names []string
	for _, e := range identity.ExtensionsOf(chain[0].Extensions, nil) {
		names = append(names, e.Name)
	}
	return strings.Join(names, ", ")
}

// MissingClasses lists the classes of the agent's last catalog that are not among pullet's.
func (a *Agent) MissingClasses(classes []string) (missing []string) {
	theirs, _ := a.Classes()
	for _, class := range theirs {
		isSame := func(ours string) bool { return strings.EqualFold(ours, class) }
		if class != "settings" && !slices.ContainsFunc(classes, isSame) {
			missing = append(missing, class)
		}
	}
	return missing
}
