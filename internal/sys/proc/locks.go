package proc

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// LockHolder says which process holds an fcntl lock on any of these files, or gives "".
func LockHolder(paths ...string) string {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			continue // the program that takes the lock will say if that matters
		}
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock)
		_ = f.Close()
		if err == nil && lock.Type != unix.F_UNLCK {
			return fmt.Sprintf("%s is locked by process %d", path, lock.Pid)
		}
	}
	return ""
}
