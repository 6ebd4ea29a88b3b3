package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"example.com/pullet/internal/app/agent"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/sys/atomicfile"
)

// inheritance is what init takes from an agent.
type inheritance struct {
	agent  *agent.Agent
	copies map[string]string // the agent's files, by where they go
}

// inherit adds the agent's settings to those given, which win. home is the config's folder.
func inherit(given map[string]string, home string) (*inheritance, error) {
	found, err := findAgent()
	if err != nil {
		return nil, err
	}
	in := &inheritance{agent: found, copies: map[string]string{}}
	settings := found.Settings()
	settings["noop"] = "true"

	// The files are copied, so that removing the agent's package cannot take the host's role with it.
	take := func(key, from, name string) {
		settings[key] = filepath.Join(home, name)
		in.copies[settings[key]] = from
	}
	files, certified := found.Certificate()
	if certified && given["identity.cert_file"] == "" {
		id, err := identity.Load(files)
		if err != nil {
			return nil, fmt.Errorf("the agent's certificate cannot be used: %w", err)
		}
		if named := given["certname"]; named != "" && named != id.Name {
			return nil, fmt.Errorf("--certname is %s, and the agent's certificate is for %s", named, id.Name)
		}
		take("identity.cert_file", files.Cert, "host.pem")
		take("identity.key_file", files.Key, "host.key")
		take("identity.ca_file", files.CA, "ca.pem")
		if mapping := found.Mapping(); mapping != "" {
			take("identity.oid_mapping_file", mapping, identity.MappingFile)
		}
	}
	for key, value := range settings {
		if _, overridden := given[key]; !overridden {
			given[key] = value
		}
	}
	return in, nil
}

// copyFiles keeps, as FILE.old, any other file that is in a copy's place.
func (in *inheritance) copyFiles() error {
	for to, from := range in.copies {
		data, err := identity.ReadFile(from)
		if err != nil {
			return err
		}
		old, err := os.ReadFile(to)
		if err == nil && string(old) != string(data) {
			if err := atomicfile.Write(to+".old", old, 0o600); err != nil {
				return err
			}
		}
		if err := atomicfile.Write(to, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// finishInheriting says what came over, and turns a disabled agent into a pause.
func (a *app) finishInheriting(ctx context.Context, in *inheritance, c *config.Config) error {
	a.printf("From the agent's %s: the certname %s and the environment %s.\n", in.agent.Conf, c.Certname, c.Environment)
	if len(in.copies) > 0 {
		a.printf("Copied its certificate to %s.\n", c.Identity.CertFile)
	} else if !c.Identity.Enabled() {
		files, _ := in.agent.Certificate()
		a.printf("It has no certificate at %s, so $trusted has no extensions.\n", files.Cert)
	}
	for _, setting := range in.agent.LeftBehind() {
		a.field("left out", setting)
	}
	reason, disabled := in.agent.Disabled()
	if !disabled || in.agent.HandedOver() {
		return nil
	}
	_, err := api.Pause.Call(ctx, a, api.Hold{By: operator(), Reason: "the Puppet agent was disabled: " + reason})
	if err != nil {
		return err
	}
	a.printf("The agent is disabled, so this host is paused until 'pullet resume'.\n")
	return agent.NoteLockCarried(c.StateDir, reason)
}

// warnOfAgent says that an agent manages this host too, and how pullet would differ from it.
func (a *app) warnOfAgent(c *config.Config) {
	found, err := agent.Find("/")
	if err != nil {
		a.field("agent", err.Error())
		return
	}
	if found == nil || found.HandedOver() {
		return
	}
	differences := found.Differences(c, c.Certname)
	if differences == nil && !found.InUse() {
		return
	}
	a.printf("A Puppet agent is set up here, in %s. 'pullet init --from-agent' carries its settings over.\n", found.Conf)
	for _, difference := range differences {
		a.field("differs", difference)
	}
	for _, setting := range found.LeftBehind() {
		a.field("left out", setting)
	}
}
