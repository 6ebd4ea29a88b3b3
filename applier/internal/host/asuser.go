package host

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// AsUser calls do with the file permissions of a user and group, either of which may be "".
// Only do's own goroutine has them, so it must start no other and run no command.
func (h *Host) AsUser(user, group string, do func() error) error {
	c, err := h.credential(user, group)
	if err != nil {
		return err
	}
	if c == nil {
		return do()
	}
	become := func() error {
		if !c.NoSetGroups {
			groups := make([]int, len(c.Groups))
			for i, id := range c.Groups {
				groups[i] = int(id)
			}
			if err := unix.Setgroups(groups); err != nil {
				return fmt.Errorf("take the groups of %s: %w", user, err)
			}
		}
		// These calls report no failure, only the id that was in force.
		_, _ = unix.SetfsgidRetGid(int(c.Gid))
		_, _ = unix.SetfsuidRetUid(int(c.Uid))
		gid, _ := unix.SetfsgidRetGid(-1)
		uid, _ := unix.SetfsuidRetUid(-1)
		if uid != int(c.Uid) || gid != int(c.Gid) {
			return fmt.Errorf("could not act as user %d and group %d", c.Uid, c.Gid)
		}
		return do()
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so no other goroutine inherits the identity
		done <- become()
	}()
	return <-done
}
