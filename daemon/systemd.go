package daemon

import (
	"context"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/history"
	"example.com/pullet/internal/logging"
)

// notifier speaks sd_notify. A nil one, or one outside systemd, says nothing.
type notifier struct {
	socket   string
	watchdog time.Duration
}

// newNotifier takes systemd's variables out of the environment, lest a command that a catalog runs speak for us.
func newNotifier() *notifier {
	n := &notifier{socket: os.Getenv("NOTIFY_SOCKET")}
	n.watchdog, _ = sd.SdWatchdogEnabled(true) // a malformed one is none
	_ = os.Unsetenv("NOTIFY_SOCKET")
	return n
}

func (n *notifier) send(message string) {
	if n == nil || n.socket == "" {
		return
	}
	if conn, err := net.Dial("unixgram", n.socket); err == nil { // if systemd cannot hear, its timeouts say so
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = conn.Write([]byte(message))
		_ = conn.Close()
	}
}

func (n *notifier) status(s Status) {
	text := s.State
	if s.AppliedCommit != "" {
		text += fmt.Sprintf(" on %s %.12s", s.Environment, s.AppliedCommit)
	}
	line, _, _ := strings.Cut(s.Error, "\n")
	if line != "" {
		text += ": " + history.Clip(logging.Clean(line), 200)
	}
	n.send("STATUS=" + text)
}

// feedWatchdog vouches for the daemon while its state can be read and no run is stuck.
func (s *server) feedWatchdog(ctx context.Context) {
	const stuck = 6 * time.Hour // every step has a timeout, but a first run may install a great deal
	for s.notifier.watchdog > 0 {
		started := s.agent.Load().memory.runningSince()
		if started.IsZero() || time.Since(started) < stuck {
			s.notifier.send(sd.SdNotifyWatchdog)
		}
		if !sleep(ctx, s.notifier.watchdog/3) {
			return
		}
	}
}

// releaseOwnRestart breaks the deadlock of a catalog that restarts pullet: systemd waits for us to stop,
// and we wait for the systemctl that asked. It is called once we are told to stop, and returns when done closes.
func releaseOwnRestart(t *applier.Transaction, done <-chan struct{}) {
	cgroup, _ := os.ReadFile("/proc/self/cgroup")
	unit, ok := strings.CutSuffix(path.Base(strings.TrimSpace(string(cgroup))), ".service")
	for ok {
		if restarts("self", unit) {
			t.Release()
		}
		select {
		case <-done:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// restarts reports whether a descendant of a process is a systemctl that names the unit.
func restarts(pid, unit string) bool {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // it may have just ended
		for child := range strings.FieldsSeq(string(children)) {
			line, _ := os.ReadFile("/proc/" + child + "/cmdline")
			argv := strings.Split(string(line), "\x00")
			namesUnit := slices.Contains(argv, unit) || slices.Contains(argv, unit+".service")
			if path.Base(argv[0]) == "systemctl" && namesUnit || restarts(child, unit) {
				return true
			}
		}
	}
	return false
}
