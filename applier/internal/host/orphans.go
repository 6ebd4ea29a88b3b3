package host

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

// A command has a session of its own, so it outlives a pullet that is killed. While it runs it has a
// file in this folder of the state directory, by which the next run knows not to start it a second time.
const (
	commandsDir    = "commands"
	commandVersion = 1
)

// runningCommand is the content of such a file.
type runningCommand struct {
	Version  int    `json:"version"`
	Resource string `json:"resource"`
	PID      int    `json:"pid"`
	// Birth tells the process from any later one with its number.
	Birth string `json:"birth"`
	// Deadline is when it is to be killed. It is zero for never.
	Deadline time.Time `json:"deadline,omitzero"`

	file string
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// birthOf gives the boot and the clock tick at which a process started, or "" if it is not running.
func birthOf(pid int) string {
	const stateField, startField = 0, 19 // counted from the end of the name, which may hold anything
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	text := string(data)
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= startField || fields[stateField] == "Z" {
		return ""
	}
	return bootID() + "/" + fields[startField]
}

func (c runningCommand) alive() bool { return c.PID > 1 && c.Birth != "" && birthOf(c.PID) == c.Birth }

// Track notes that the resource being applied has started a process group, which is to be killed
// after timeout if that is positive. Call done once it has ended.
func (h *Host) Track(pid int, timeout time.Duration) (done func()) {
	if h.StateDir == "" || h.Resource == nil {
		return func() {}
	}
	c := runningCommand{Version: commandVersion, Resource: h.Resource(), PID: pid, Birth: birthOf(pid)}
	if timeout > 0 {
		c.Deadline = time.Now().Add(timeout)
	}
	dir := filepath.Join(h.StateDir, commandsDir)
	file := filepath.Join(dir, strconv.Itoa(pid)+".json")
	// It is not synced, since a crash of the machine ends the command too.
	// Nor is a failure reported: a host with a full disk must still be enforced.
	if data, err := json.Marshal(c); err == nil && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(file, data, 0o600)
	}
	return func() { _ = os.Remove(file) }
}

// FindOrphans reads which commands of earlier runs are still running.
func (h *Host) FindOrphans() {
	h.orphans = nil
	if h.StateDir == "" {
		return
	}
	dir := filepath.Join(h.StateDir, commandsDir)
	files, _ := os.ReadDir(dir) // missing until the first command
	for _, f := range files {
		c := runningCommand{file: filepath.Join(dir, f.Name())}
		if atomicfile.ReadJSON(c.file, commandVersion, &c) == nil && c.alive() {
			h.orphans = append(h.orphans, c)
		} else {
			_ = os.Remove(c.file)
		}
	}
}

// AwaitOrphans returns once no command that an earlier run started for the resource being applied is running.
// One that reaches its timeout is killed, as that run would have done. Any other is waited for at most so long.
func (h *Host) AwaitOrphans(patience time.Duration, log func(diag.Level, string)) error {
	if len(h.orphans) == 0 {
		return nil
	}
	resource := h.Resource()
	for _, c := range h.orphans {
		if c.Resource != resource {
			continue
		}
		if c.alive() {
			log(diag.Notice, fmt.Sprintf("Waiting for process %d, which an earlier run started for this resource", c.PID))
		}
		if err := h.awaitOrphan(c, patience, log); err != nil {
			return err
		}
		_ = os.Remove(c.file)
		h.Changed()
	}
	return nil
}

func (h *Host) awaitOrphan(c runningCommand, patience time.Duration, log func(diag.Level, string)) error {
	const pollInterval = 50 * time.Millisecond
	giveUp := time.Now().Add(patience)
	killed := false
	for c.alive() {
		overdue := !c.Deadline.IsZero() && time.Now().After(c.Deadline)
		if overdue && !killed {
			log(diag.Warning, fmt.Sprintf("Killing process %d, which has exceeded its timeout", c.PID))
			killGroup(c.PID, func() bool { return !c.alive() })
			killed = true
			continue
		}
		if time.Now().After(giveUp) || !h.Sleep(pollInterval) {
			return fmt.Errorf("a command that an earlier run started for it is still running, as process %d", c.PID)
		}
	}
	return nil
}

// killGroup asks a process group to end, and kills what is left of it once its leader has ended or the grace is over.
func killGroup(leader int, ended func() bool) {
	const pollInterval = 5 * time.Millisecond
	_ = unix.Kill(-leader, unix.SIGTERM)
	graceOver := time.Now().Add(killGrace)
	for !ended() && time.Now().Before(graceOver) {
		time.Sleep(pollInterval)
	}
	_ = unix.Kill(-leader, unix.SIGKILL)
}
