package service

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
)

type systemd struct{ *service }

// unit gives the name as systemctl would complete it, or "" if that takes systemctl's own rules.
func (s systemd) unit() string {
	if s.name == "" || strings.Trim(strings.ToLower(s.name), "abcdefghijklmnopqrstuvwxyz0123456789:-_.@") != "" {
		return ""
	}
	switch filepath.Ext(s.name) {
	case ".service", ".socket", ".target", ".device", ".mount", ".automount", ".swap", ".timer", ".path", ".slice", ".scope":
		return s.name
	}
	return s.name + ".service"
}

// ask runs a systemctl command that only reads.
func (s systemd) ask(ctx context.Context, args ...string) (host.Result, error) {
	return s.host.Run(ctx, host.Command{Argv: slices.Concat([]string{"systemctl"}, args, []string{"--", s.name}), ReadOnly: true})
}

func (s systemd) running(ctx context.Context) (bool, error) {
	if state := s.host.Systemd().Property(s.unit(), "ActiveState"); state != "" {
		return state == "active" || state == "reloading" || state == "refreshing", nil
	}
	result, err := s.ask(ctx, "is-active")
	return result.Code == 0, err
}

func (s systemd) enabled(ctx context.Context) (is string, settled bool, err error) {
	state := s.host.Systemd().FileState(s.unit())
	on := state == "enabled" || state == "static"
	// systemctl has the last word on anything unusual, as it also knows of SysV scripts.
	if !on && state != "disabled" && state != "masked" {
		result, err := s.ask(ctx, "is-enabled")
		if err != nil {
			return "", false, err
		}
		state, on = strings.TrimSpace(result.Stdout), result.Code == 0
		if state == "" && !on && host.Which("invoke-rc.d") != "" {
			return debian{initScript(s)}.enabled(ctx)
		}
	}
	switch {
	case state == "indirect":
		return "false", true, nil
	case state == "masked" && s.enable == "mask":
		return "mask", false, nil
	}
	return fmt.Sprint(on), state == "static" && s.enable != "mask", nil
}

func (s systemd) systemctl(ctx context.Context, action string) error {
	if err := s.host.Exec(ctx, "systemctl", action, "--", s.name); err != nil {
		return fmt.Errorf("Could not %s %s: %w", action, s.name, err)
	}
	return nil
}

// unmask spares systemd the reload that unmasking causes, where there is plainly no mask.
func (s systemd) unmask(ctx context.Context) error {
	if state := s.host.Systemd().FileState(s.unit()); state == "enabled" || state == "disabled" || state == "static" {
		return nil
	}
	return s.systemctl(ctx, "unmask")
}

func (s systemd) setEnabled(ctx context.Context, wanted string) error {
	switch wanted {
	case "false":
		return s.systemctl(ctx, "disable")
	case "true":
		if err := s.unmask(ctx); err != nil {
			return err
		}
		return s.systemctl(ctx, "enable")
	}
	exists, err := s.ask(ctx, "cat")
	if err == nil && exists.Code == 0 {
		err = s.systemctl(ctx, "disable")
	}
	if err != nil {
		return err
	}
	return s.systemctl(ctx, "mask")
}

func (s systemd) control(ctx context.Context, action string) error {
	argv := s.own(action)
	if action != "stop" {
		if err := s.reloadIfStale(ctx); err != nil {
			return err
		}
	}
	if argv == nil {
		argv = []string{"systemctl", action, "--", s.name}
		if action == "start" {
			if err := s.readyForStart(ctx); err != nil {
				return err
			}
		}
	}
	err := s.execute(ctx, action, argv)
	if err == nil {
		return nil
	}
	journal, _ := s.host.Run(ctx, host.Command{ // the failure is reported with or without it
		Argv: []string{"journalctl", "-n", "50", "--since", "5 minutes ago", "--unit=" + s.name, "--no-pager"}, ReadOnly: true,
	})
	said, cause := host.OutputOf(err)
	return &host.OutputError{
		Err:    fmt.Errorf("Systemd %s for %s failed!\n%w\njournalctl log for %s:\n%s", action, s.name, err, s.name, strings.TrimSpace(journal.Stdout)),
		Output: said + "\n" + journal.Stdout,
		Cause:  cmp.Or(lastWords(journal.Stdout), cause),
	}
}

// lastWords finds in a unit's journal why its latest start failed. systemctl itself only says that it did.
func lastWords(journal string) string {
	var own []string
	for line := range strings.Lines(journal) {
		speaker, message, _ := strings.Cut(line, "]: ")
		fromSystemd := strings.HasSuffix(speaker, " systemd[1")
		switch {
		case !fromSystemd:
			own = append(own, message)
		case strings.HasPrefix(message, "Starting "), strings.HasPrefix(message, "Started "):
			own = nil
		}
	}
	return host.TellingLine(strings.Join(own, ""))
}

// readyForStart unmasks, as Puppet always does first. That also reloads, so new drop-ins and dependencies
// are seen. A mend comes after a full run has done so, and spares systemd the slow reload.
func (s systemd) readyForStart(ctx context.Context) error {
	if s.host.Mending {
		return s.unmask(ctx)
	}
	return s.systemctl(ctx, "unmask")
}

func (s systemd) reloadIfStale(ctx context.Context) error {
	result, err := s.ask(ctx, "show", "--property=NeedDaemonReload")
	if err != nil || !strings.HasSuffix(strings.TrimSpace(result.Stdout), "=yes") {
		return err
	}
	return s.host.Exec(ctx, "systemctl", "daemon-reload")
}

// Touches gives the unit, unless the service is another init system's.
func (s *service) Touches(resource.Survey) []resource.Touch {
	if provider := s.decl.StringOr("provider", "systemd"); provider != "systemd" {
		return nil
	}
	return []resource.Touch{{Unit: systemd{s}.unit()}}
}
