// Package service is the service type, for systemd, init scripts and a resource's own commands.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the service type.
func Type() resource.Type {
	return resource.Type{New: declare, List: list, Providers: []string{"systemd", "debian", "init", "base"}}
}

// manager is an init system, acting for one resource. The resource's own commands come before it.
type manager interface {
	running(ctx context.Context) (bool, error)
	// control does "start", "stop" or "restart".
	control(ctx context.Context, action string) error
}

// booter is a manager that also decides what starts at boot.
type booter interface {
	// enabled gives "true", "false" or "mask". A unit that cannot be switched is settled, whatever is wanted.
	enabled(ctx context.Context) (is string, settled bool, err error)
	setEnabled(ctx context.Context, wanted string) error
}

type service struct {
	decl           *resource.Decl
	host           *host.Host // set by open
	name           string
	ensure, enable string
}

func declare(d *resource.Decl) resource.Resource {
	s := &service{decl: d, name: d.Name(), ensure: d.Enum("ensure", ""), enable: d.Enum("enable", "")}
	switch s.ensure {
	case "true":
		s.ensure = "running"
	case "false":
		s.ensure = "stopped"
	}
	if s.enable == "manual" || s.enable == "delayed" {
		d.Failf("enable", "Provider %s must have features '%s_startable' to set 'enable' to '%s'", d.StringOr("provider", "systemd"), s.enable, s.enable)
	}
	d.Enum("hasstatus", "")
	d.Enum("hasrestart", "")
	return s
}

func underSystemd(h *host.Host) bool {
	type key struct{}
	init, _ := host.Cached(h, key{}, func() ([]byte, error) { return os.ReadFile("/proc/1/comm") })
	return strings.Contains(string(init), "systemd")
}

// open picks the provider that Puppet would.
func (s *service) open(h *host.Host) (manager, error) {
	s.host = h
	hasSystemd := underSystemd(h)
	hasDebian := !hasSystemd && host.Which("update-rc.d") != "" && host.Which("service") != ""
	switch provider := s.decl.String("provider"); {
	case hasSystemd && (provider == "" || provider == "systemd"):
		return systemd{s}, nil
	case hasDebian && (provider == "" || provider == "debian"):
		return debian{initScript{s}}, nil
	case provider == "" || provider == "base":
		return process{s}, nil
	case provider == "init":
		return initScript{s}, nil
	default:
		return nil, fmt.Errorf("Provider %s is not functional on this host", provider)
	}
}

// own gives the resource's command for an action, or nil. It is the manifest's own shell text.
func (s *service) own(action string) []string {
	if command := s.decl.String(action); command != "" {
		return []string{"/bin/sh", "-c", command}
	}
	return nil
}

// succeeds runs a command that tells a status by its exit.
func (s *service) succeeds(ctx context.Context, argv []string) (bool, error) {
	result, err := s.host.Run(ctx, host.Command{Argv: argv, Combine: true, KeepLocale: true, ReadOnly: true, Secret: s.decl.Sensitive("status")})
	return result.Code == 0, err
}

// scriptTimeout bounds an init script or a resource's own command, which no init system does.
const scriptTimeout = time.Hour

// execute runs the command for an action. systemctl gets as long as it takes, since systemd holds a unit to its own limits.
func (s *service) execute(ctx context.Context, action string, argv []string) error {
	command := host.Command{
		Argv: argv, Combine: true, KeepLocale: true, Secret: s.decl.Sensitive(action),
		Timeout: scriptTimeout, Patient: argv[0] == "systemctl",
	}
	if _, err := s.host.Output(ctx, command); err != nil {
		return fmt.Errorf("Could not %s %s: %w", action, s.decl.Ref, err)
	}
	return nil
}

func (s *service) status(ctx context.Context, m manager) (string, error) {
	var running bool
	var err error
	if argv := s.own("status"); argv != nil {
		running, err = s.succeeds(ctx, argv)
	} else {
		running, err = m.running(ctx)
	}
	if running {
		return "running", err
	}
	return "stopped", err
}

func (s *service) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	m, err := s.open(h)
	if err != nil {
		return nil, err
	}
	return s.describe(ctx, m)
}

func (s *service) describe(ctx context.Context, m manager) (*pcore.Hash, error) {
	status, err := s.status(ctx, m)
	enabled := ""
	if b, ok := m.(booter); ok && err == nil {
		enabled, _, err = b.enabled(ctx)
	}
	return resource.State("ensure", status, "enable", enabled), err
}

func (s *service) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	m, err := s.open(h)
	if err != nil {
		return nil, err
	}
	if s.ensure == "" {
		return s.enableChange(ctx, m)
	}
	is, err := s.status(ctx, m)
	if err != nil {
		return nil, err
	}
	if is == s.ensure {
		return s.enableChange(ctx, m)
	}
	return []resource.Change{{Property: "ensure", From: resource.Quote(is), To: resource.Quote(s.ensure), Do: func(ctx context.Context) error {
		action := "stop"
		if s.ensure == "running" {
			action = "start"
		}
		if err := m.control(ctx, action); err != nil {
			return err
		}
		// Puppet brings enable along, with no event of its own.
		changes, err := s.enableChange(ctx, m)
		if len(changes) > 0 {
			return changes[0].Do(ctx)
		}
		return err
	}}}, nil
}

func (s *service) enableChange(ctx context.Context, m manager) ([]resource.Change, error) {
	if s.enable == "" {
		return nil, nil
	}
	b, ok := m.(booter)
	if !ok {
		s.decl.Logf(diag.Info, "This provider has no say over what starts at boot, so enable has no effect")
		return nil, nil
	}
	is, settled, err := b.enabled(ctx)
	if err != nil || settled || is == s.enable {
		return nil, err
	}
	return []resource.Change{{Property: "enable", From: resource.Quote(is), To: resource.Quote(s.enable), Do: func(ctx context.Context) error {
		return b.setEnabled(ctx, s.enable)
	}}}, nil
}

// AbsorbsRefresh spares a service that was just started from a restart.
func (s *service) AbsorbsRefresh(c resource.Change) bool {
	return c.Property == "ensure" && s.ensure == "running"
}

func (s *service) Refresh(ctx context.Context, h *host.Host) error {
	m, err := s.open(h)
	if err != nil {
		return err
	}
	if is, err := s.status(ctx, m); err != nil || is != "running" {
		s.decl.Logf(diag.Debug, "Skipping restart; service is not running")
		return err
	}
	return m.control(ctx, "restart")
}

func list(ctx context.Context, h *host.Host) ([]resource.Instance, error) {
	if !underSystemd(h) {
		return nil, errors.New("listing services needs systemd")
	}
	out, err := h.Output(ctx, host.Command{Argv: []string{"systemctl", "list-unit-files", "--type=service", "--full", "--all", "--no-pager", "--no-legend"}, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	var found []resource.Instance
	for line := range strings.Lines(out) {
		f := strings.Fields(line)
		if len(f) < 2 || strings.Contains(f[0], "@.") || !strings.Contains(" enabled disabled masked indirect static bad ", " "+f[1]+" ") {
			continue
		}
		unit := systemd{&service{decl: &resource.Decl{Resource: resource.Declare("Service", f[0])}, host: h, name: f[0]}}
		state, err := unit.describe(ctx, unit)
		if err != nil {
			return nil, err
		}
		found = append(found, resource.Instance{Title: f[0], State: state})
	}
	return found, nil
}
