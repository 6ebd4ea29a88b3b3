// Package doctor says what stands between a host or a control repo and a good run, and how to mend it.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/mask"
)

// Health is the outcome of a probe.
type Health string

// The outcomes. Off is for what the host is not set up to use, or what cannot be tried.
const (
	OK      Health = "ok"
	Off     Health = "off"
	Warning Health = "warning"
	Failed  Health = "failed"
)

// Probe is one thing that was tried.
type Probe struct {
	Name   string `json:"name"`
	Health Health `json:"health"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

// HostReport is how a host's surroundings stand.
type HostReport struct {
	Version int     `json:"version"`
	Probes  []Probe `json:"probes"`
}

// Failures counts the probes that failed.
func (r HostReport) Failures() (n int) {
	for _, p := range r.Probes {
		if p.Health == Failed {
			n++
		}
	}
	return n
}

// examination is one look at a host.
type examination struct {
	config *config.Config
	client api.Caller
	source *gitsync.Source // nil unless git answered
	peers  int             // in reach
}

// Host tries the config, git, the mesh, Vault, the clock and the disk. It talks only to servers that the config names.
func Host(ctx context.Context, c *config.Config, client api.Caller, secrets *mask.Set) HostReport {
	report := HostReport{Version: fleet.Format}
	e := examination{config: c, client: client}
	for _, try := range []func(context.Context) Probe{e.settings, e.git, e.mesh, e.vault, e.clock, e.disk, e.certificate, e.agent, e.program} {
		p := try(ctx)
		p.Detail = secrets.Hide(p.Detail)
		report.Probes = append(report.Probes, p)
	}
	return report
}

// BadConfig is the report of a host whose settings cannot be loaded.
func BadConfig(err error) HostReport {
	probe := Probe{"config", Failed, err.Error(), "Correct that setting. Nothing else can be tried until then."}
	return HostReport{Version: fleet.Format, Probes: []Probe{probe}}
}

func (e *examination) settings(ctx context.Context) Probe {
	if e.config.Repo == "" {
		return Probe{"config", Failed, "no repo is set", "Run 'pullet init --repo URL'. To examine a control repo instead, name its folder."}
	}
	status, err := api.GetStatus.Call(ctx, e.client, api.None{})
	if err != nil {
		return Probe{"config", Failed, err.Error(), "Run this as the user that pullet runs as, and look at state_dir."}
	}
	detail := "from " + e.config.Path
	if e.config.Path == "" {
		detail = "from flags and the environment, with no file"
	}
	c := e.config
	for _, file := range [][2]string{
		{"git.token_file", c.Git.TokenFile}, {"git.ssh_key_file", c.Git.SSHKeyFile}, {"forge.token_file", c.Forge.TokenFile},
		{"webhook.secret_file", c.Webhook.SecretFile}, {"mesh.secret_file", c.Mesh.SecretFile},
		{"identity.key_file", c.Identity.KeyFile}, {"vault.token_file", c.Vault.TokenFile}, {"vault.approle.secret_id_file", c.Vault.AppRole.SecretIDFile}, {"vault.cert.key_file", c.Vault.Cert.KeyFile},
	} {
		if info, err := os.Stat(file[1]); err == nil && info.Mode().Perm()&0o004 != 0 {
			return Probe{"config", Warning, "every user can read " + file[0] + ", " + file[1], "Set its mode to 0600."}
		}
	}
	if !status.Daemon {
		detail += "; no daemon is running"
	}
	return Probe{Name: "config", Health: OK, Detail: detail}
}

func (e *examination) git(ctx context.Context) Probe {
	c := e.config
	if c.Repo == "" {
		return Probe{Name: "git", Health: Off, Detail: "no repo is set"}
	}
	source, err := gitsync.Open(gitsync.Options{Repo: c.Repo, Dir: filepath.Join(c.StateDir, "code"), Git: c.Git, Forge: c.Forge})
	supply, _ := api.CodeSupply.Call(ctx, e.client, api.None{}) // without it, git itself is asked
	heads := gitsync.Heads(supply.Heads)
	if err == nil && len(supply.Fresh) == 0 {
		heads, err = source.Heads(ctx)
		e.source = source
	}
	if err != nil && len(supply.Faults) > 0 {
		err = fmt.Errorf("%w\nrelay %s", err, strings.Join(supply.Faults, "\nrelay "))
	}
	if err != nil {
		e.source = nil
		if strings.Contains(err.Error(), "not yet valid") {
			return Probe{"git", Failed, err.Error(), "Either the server's certificate is out of date, or this host's clock is wrong."}
		}
		return Probe{"git", Failed, err.Error(), "See that repo is the right address, that this host can reach it, and that the git settings give it credentials."}
	}
	branch := c.Environment
	node, err := run.Classify(ctx, c.ExternalNodes, run.NewHost(c, nil, nil).Certname)
	if err != nil {
		return Probe{"git", Failed, err.Error(), "The branch depends on the classifier: run the external_nodes command by hand."}
	} else if node.Environment != "" {
		branch = node.Environment
	}
	tip, err := heads.Find(branch)
	if err != nil {
		return Probe{"git", Failed, err.Error(), "Set environment to a branch of the repo, or push that branch."}
	}
	return judgeSupply(c, supply, fmt.Sprintf("%s has %s at %.8s", source, tip.Branch, tip.Commit))
}

func (e *examination) mesh(ctx context.Context) Probe {
	const reach = "See that mesh.join names a running host, that the mesh's port is open both ways for TCP and UDP, and that both have the same secret file."
	m := e.config.Mesh
	if !m.Enabled() {
		return Probe{Name: "mesh", Health: Off, Detail: "not set up, so this host collects only its own exports"}
	}
	if _, err := os.Stat(m.SecretFile); err != nil {
		return Probe{"mesh", Failed, err.Error(), "Run 'pullet mesh init' on the first host, and copy its secret file to the others."}
	}
	survey, err := api.Members.Call(ctx, e.client, api.None{})
	if err != nil {
		return Probe{"mesh", Failed, err.Error(), reach}
	}
	h, problems := survey.Mesh, strings.Join(survey.Problems, "\n")
	for _, m := range survey.Members {
		if m.InReach && m.Key != h.Key {
			e.peers++
		}
	}
	switch {
	case !h.Warm, problems != "" && e.peers == 0 && h.Hosts > 1:
		return Probe{"mesh", Failed, problems, reach}
	case problems != "":
		return Probe{"mesh", Warning, problems, "'pullet mesh members' shows each host's standing."}
	}
	return Probe{Name: "mesh", Health: OK, Detail: fmt.Sprintf("warm, with %d of %d other hosts in reach", e.peers, max(h.Hosts-1, e.peers))}
}

func (e *examination) vault(ctx context.Context) Probe {
	v := e.config.Vault
	if v.Address == "" {
		return Probe{Name: "vault", Health: Off, Detail: "vault.address is not set"}
	}
	_, err := api.TryVault.Call(ctx, e.client, api.None{})
	if err == nil {
		return Probe{Name: "vault", Health: OK, Detail: "logged in to " + v.Address}
	}
	mend := "See that vault.address is right, reachable and unsealed, and that vault.ca_file signs its certificate. "
	switch {
	case v.TokenFile != "":
		mend += "If so, put a live token, with the default policy, in " + v.TokenFile + "."
	case v.AppRole.RoleID != "":
		mend += "If so, check the role id and put a fresh secret id in " + v.AppRole.SecretIDFile + "."
	case v.Cert.CertFile != "":
		mend += "If so, have a role of Vault's cert method trust " + v.Cert.CertFile + "."
	case v.Agent:
		mend += "If so, have the agent use its auto-auth token."
	default:
		mend = "Set one way to log in."
	}
	return Probe{"vault", Failed, err.Error(), mend}
}

// clock prefers the peers, since it is they who judge this host's records by their time.
func (e *examination) clock(ctx context.Context) Probe {
	const noticeable, harmful = 30 * time.Second, 5 * time.Minute
	ahead, err := api.Skew.Call(ctx, e.client, api.None{})
	other := "its peers"
	if e.peers < 1 || err != nil {
		var said time.Time
		if e.source != nil {
			said, _ = e.source.ServerTime(ctx) // a server need not say
		}
		if said.IsZero() {
			return Probe{Name: "clock", Health: Off, Detail: "no peer or HTTP git server to compare it with"}
		}
		ahead, other = time.Until(said), "the git server"
	}
	if ahead.Abs() < noticeable {
		return Probe{Name: "clock", Health: OK, Detail: "agrees with " + other}
	}
	p, way := Probe{Name: "clock", Health: Warning, Mend: "Keep it in step, as with 'timedatectl set-ntp true'."}, "behind"
	if ahead < 0 {
		way = "ahead of"
	}
	p.Detail = fmt.Sprintf("is %s %s %s", ahead.Abs().Round(time.Second), way, other)
	if ahead.Abs() > harmful {
		p.Health = Failed
	}
	return p
}
