package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/app/install"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	unit = "puppet.service" // OpenVox keeps the name

	handedOver   = "pullet manages this host; 'pullet takeover --undo' gives it back"
	recordFile   = "takeover.json"
	recordFormat = 1
)

// record is how the agent was before the handover.
type record struct {
	Version int  `json:"version"`
	Enabled bool `json:"enabled"`
	Active  bool `json:"active"`
}

// HandedOver reports whether pullet has stopped this agent.
func (a *Agent) HandedOver() bool {
	reason, _ := a.Disabled()
	return reason == handedOver
}

// Stop disables the agent, lets a run that has begun finish, and stops its unit. stateDir keeps what Restore needs.
func (a *Agent) Stop(ctx context.Context, stateDir string, say func(format string, args ...any)) error {
	// A second attempt must not record the agent as the first one left it.
	path := filepath.Join(stateDir, recordFile)
	if !exists(path) {
		before := record{Version: recordFormat, Enabled: install.IsEnabled(ctx, unit), Active: install.IsActive(ctx, unit)}
		if err := writeJSON(path, before, 0o600); err != nil {
			return err
		}
	}

	// The lock also stops an agent that cron starts, or that the catalog starts again.
	if _, disabled := a.Disabled(); !disabled {
		if err := writeJSON(a.path("agent_disabled_lockfile"), disabledLock{handedOver}, 0o644); err != nil {
			return err
		}
	}
	if err := a.awaitRun(ctx, say); err != nil {
		return err
	}
	if install.IsEnabled(ctx, unit) || install.IsActive(ctx, unit) {
		if err := install.Systemctl(ctx, "disable", "--now", unit); err != nil {
			return err
		}
	}
	say("Stopped and disabled the agent.\n")
	return nil
}

func writeJSON(path string, v any, mode fs.FileMode) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, text, mode)
}

func (a *Agent) awaitRun(ctx context.Context, say func(string, ...any)) error {
	const longest = time.Hour // the agent's own runtimeout
	if !a.isRunning() {
		return nil
	}
	say("Waiting for the agent's run to finish.\n")
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for a.isRunning() {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return fmt.Errorf("the agent is disabled, but its run has not finished: run this again, or with --undo (%w)", ctx.Err())
		}
	}
	return nil
}

// isRunning does not trust the lock alone: a crash leaves one behind, and its process id may be in use again.
func (a *Agent) isRunning() bool {
	text, _ := os.ReadFile(a.path("agent_catalog_run_lockfile"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return false
	}
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Contains(string(command), "puppet")
}

// CanRestore says why there is no handover to undo, if there is none.
func CanRestore(stateDir string) error {
	_, err := readRecord(stateDir)
	return err
}

func readRecord(stateDir string) (before record, err error) {
	err = atomicfile.ReadJSON(filepath.Join(stateDir, recordFile), recordFormat, &before)
	if errors.Is(err, fs.ErrNotExist) {
		return before, errors.New("'pullet takeover' has not been run here, so there is nothing to undo")
	}
	return before, err
}

// Restore puts the agent back as Stop found it. A lock that someone else set stays.
func (a *Agent) Restore(ctx context.Context, stateDir string, say func(format string, args ...any)) error {
	before, err := readRecord(stateDir)
	if err != nil {
		return err
	}
	if a.HandedOver() {
		if err := os.Remove(a.path("agent_disabled_lockfile")); err != nil {
			return err
		}
	}
	if before.Enabled {
		if err := install.Systemctl(ctx, "enable", unit); err != nil {
			return err
		}
	}
	if before.Active {
		if err := install.Systemctl(ctx, "start", unit); err != nil {
			return err
		}
	}
	say("The agent is as it was before the takeover.\n")
	return os.Remove(filepath.Join(stateDir, recordFile))
}
