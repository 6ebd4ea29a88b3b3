package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/internal/app/agent"
	"example.com/pullet/internal/app/install"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/identity"
)

func (e *examination) certificate(context.Context) Probe {
	const name = "identity"
	id, err := run.NewHost(e.config, nil, nil).Identity()
	switch {
	case err != nil:
		return Probe{name, Failed, err.Error(), "Nothing is compiled until the files under identity are this host's certificate, its key and its CA."}
	case id == nil:
		return Probe{Name: name, Health: Off, Detail: "no certificate is set, so $trusted is this host's own word"}
	}
	problem := id.Problem(time.Now())
	if problem == nil {
		return Probe{Name: name, Health: OK, Detail: fmt.Sprintf("certified as %s until %s", id.Name, id.Until.Format(time.DateOnly))}
	}
	health := Warning
	if errors.Is(problem, identity.ErrExpired) {
		health = Failed
	}
	return Probe{name, health, problem.Error(), "Renew it: 'pullet cert request' here, then 'pullet cert sign' at the CA."}
}

func (e *examination) agent(context.Context) Probe {
	const name = "agent"
	found, err := agent.Find("/")
	switch {
	case err != nil:
		return Probe{name, Warning, err.Error(), "Until that can be read, pullet cannot say how it would differ from the agent."}
	case found == nil:
		return Probe{Name: name, Health: Off, Detail: "no Puppet agent is installed"}
	case found.HandedOver():
		return Probe{Name: name, Health: OK, Detail: "pullet has taken over from it"}
	}
	differences := found.Differences(e.config, run.NewHost(e.config, nil, nil).Certname)
	switch {
	case differences != nil:
		return Probe{name, Warning, "a Puppet agent is set up here, and " + strings.Join(differences, "; "), "'pullet init --from-agent' carries its settings over."}
	case !found.InUse():
		return Probe{Name: name, Health: Off, Detail: "a Puppet agent is installed, but has never had a certificate or a catalog"}
	case !e.config.Noop:
		return Probe{name, Warning, "a Puppet agent is set up here, and pullet is not in noop, so both may apply", "'pullet takeover' stops the agent."}
	}
	return Probe{Name: name, Health: OK, Detail: "a Puppet agent manages this host, and pullet agrees with its settings; 'pullet takeover' is next"}
}

func (e *examination) program(context.Context) Probe {
	copied, packaged, shadowed := install.Shadowed()
	if !shadowed {
		return Probe{Name: "program", Health: OK, Detail: "no earlier copy hides a packaged one"}
	}
	detail := fmt.Sprintf("%s hides the package's %s, so an upgrade of the package changes nothing", copied, packaged)
	return Probe{"program", Warning, detail, fmt.Sprintf("Run 'ln -sf %s %s', then restart pullet's unit.", packaged, copied)}
}
