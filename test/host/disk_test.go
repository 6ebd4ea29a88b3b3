//go:build lab

package host

import (
	"os"
	"syscall"
	"testing"
)

// smallDisk puts the state folder on a file system of its own.
func (h *host) smallDisk() {
	h.check(os.Mkdir(h.path("state"), 0o700))
	h.check(syscall.Mount("tmpfs", h.path("state"), "tmpfs", 0, "size=4m"))
	h.Cleanup(func() { h.check(syscall.Unmount(h.path("state"), syscall.MNT_DETACH)) })
}

func (h *host) fillDisk() {
	if err := os.WriteFile(h.path("state/filler"), make([]byte, 8<<20), 0o600); err == nil {
		h.Fatal("the disk did not fill")
	}
}

func (h *host) freeDisk() { h.check(os.RemoveAll(h.path("state/filler"))) }

func TestATimerHostOnAFullDisk(t *testing.T) {
	h := newHost(t)
	h.smallDisk()
	first := h.motd("one")
	h.pullet("run", 2)
	h.fillDisk()
	h.pullet("doctor", 1, "no space left")
	second := h.motd("two")
	h.pullet("run", 8)
	h.is("stale", first, "is full")
	h.pullet("pause --reason full", 0, "by root: full")
	h.pullet("run", 1, "paused")
	h.pullet("resume", 0)

	h.freeDisk()
	h.is("stale", first, "could not be recorded")
	h.pullet("run", 2)
	h.is("ok", second)
}

func TestADaemonOnAReadOnlyDiskCanBePaused(t *testing.T) {
	h := newHost(t)
	h.smallDisk()
	commit := h.motd("one")
	h.pullet("run", 2)
	h.check(syscall.Mount("", h.path("state"), "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	h.is("stale", commit, "read-only")
	h.daemon()
	h.becomes("stale", commit, "read-only")
	h.pullet("pause --reason mending", 0, "lasts only as long as this daemon")
	h.pullet("run", 1, "paused")
}
