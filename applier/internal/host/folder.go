package host

import (
	"strings"

	"golang.org/x/sys/unix"
)

// heldFolder is the folder of the file that was last opened.
type heldFolder struct {
	path string
	uses int
	fd   int // valid if open
	open bool
}

// OpenToCheck is open(2) for an absolute path. Once several files in a row are in one folder,
// it holds that open until something changes, which spares the kernel the way there.
func (h *Host) OpenToCheck(path string, flags int) (fd int, err error) {
	const usesBeforeHolding = 3
	cut := strings.LastIndexByte(path, '/') + 1
	dir, name := path[:cut], path[cut:]
	f := &h.folder
	if f.path != dir {
		f.release()
		f.path = dir
	}
	f.uses++
	if f.uses == usesBeforeHolding {
		f.fd, err = unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		f.open = err == nil
	}
	if !f.open || name == "" {
		return unix.Open(path, flags, 0)
	}
	return unix.Openat(f.fd, name, flags, 0)
}

func (f *heldFolder) release() {
	if f.open {
		_ = unix.Close(f.fd)
	}
	*f = heldFolder{}
}
