package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// disk writes to the state folder, as a run would, and sees how much room is left there.
func (e *examination) disk(context.Context) Probe {
	dir := nearestFolder(e.config.StateDir)
	if err := tryWriting(dir); err != nil {
		return Probe{"disk", Failed, fmt.Sprintf("%s cannot be written: %v", dir, err),
			"Free some space, remount it, or run this as pullet's user. Until then the host takes no new commit, and is not ok."}
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil || disk.Blocks == 0 {
		return Probe{Name: "disk", Health: OK, Detail: "the state folder can be written"}
	}
	const fewBytes, fewFiles = 100 << 20, 5000
	free := disk.Bavail * uint64(disk.Bsize)
	detail := fmt.Sprintf("%s has %d MiB free", dir, free>>20)
	switch {
	case free < fewBytes:
		return Probe{"disk", Warning, detail, "Free some space: each new commit is written there with its modules."}
	case disk.Files > 0 && disk.Ffree < fewFiles:
		return Probe{"disk", Warning, fmt.Sprintf("%s, but room for only %d more files", detail, disk.Ffree), "Remove some files from that file system."}
	}
	return Probe{Name: "disk", Health: OK, Detail: "the state folder can be written, and has room"}
}

// nearestFolder gives path or, before the first run has made it, the folder that it would be made in.
func nearestFolder(path string) string {
	for {
		_, err := os.Stat(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, ".doctor.tmp")
	if err == nil {
		defer os.Remove(f.Name())
		defer f.Close()
		_, err = f.Write(make([]byte, 4096))
	}
	if err == nil {
		err = f.Sync()
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err // the name of the trial file says nothing
	}
	return err
}
