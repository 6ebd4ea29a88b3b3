// Package stamp tells that a file has not changed, without reading it.
package stamp

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Stamp changes with any write to a file, since no one can set a change time. A missing file has the zero Stamp.
type Stamp struct {
	device, inode uint64
	size, changed int64
	kind          uint32 // the bits of S_IFMT
	onDisk        bool
}

// At looks at what a path leads to. A quiet run does so hundreds of times, so it does without os.Stat's garbage.
func At(path string) (Stamp, error) {
	var st syscall.Stat_t
	for {
		err := syscall.Stat(path, &st)
		if err == nil {
			return Stamp{st.Dev, st.Ino, st.Size, st.Ctim.Nano(), st.Mode & syscall.S_IFMT, st.Blocks > 0}, nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
		}
	}
}

// Kind tells a file from a folder, a pipe and so on.
func (s Stamp) Kind() int64 { return int64(s.kind) }

// IsDir reports whether it is a folder's.
func (s Stamp) IsDir() bool { return s.kind == syscall.S_IFDIR }

// IsRegular reports whether it is a plain file's.
func (s Stamp) IsRegular() bool { return s.kind == syscall.S_IFREG }

// Size is in bytes.
func (s Stamp) Size() int64 { return s.size }

// OnDisk is false for a file in /proc or /sys, which changes and keeps its stamp.
func (s Stamp) OnDisk() bool { return s.onDisk }

// Settled reports whether the stamp can be relied on. A file's clock moves in ticks, as coarse
// as a second, so one that was written just now could be written again and keep its stamp.
func (s Stamp) Settled() bool {
	const coarsestTick = 2 * time.Second
	return time.Since(time.Unix(0, s.changed)) >= coarsestTick
}

func ofPaths(paths []string) (stamps []Stamp, settled bool) {
	stamps, settled = make([]Stamp, len(paths)), true
	for i, path := range paths {
		stamps[i], _ = At(path) // a missing file has the zero Stamp, which is settled
		settled = settled && stamps[i].Settled()
	}
	return stamps, settled
}

// Text gives a text that changes with any write to these files, or "" if they have not settled.
func Text(paths []string) string {
	stamps, settled := ofPaths(paths)
	if !settled {
		return ""
	}
	sum := sha256.New()
	for i, s := range stamps {
		_, _ = fmt.Fprintln(sum, paths[i], s.device, s.inode, s.size, s.changed)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Kept keeps what was made from some files for as long as they are unchanged.
// Its zero value is empty, and it is safe for concurrent use.
type Kept[T any] struct {
	mu     sync.Mutex
	value  T
	stamps []Stamp // nil if value cannot be trusted
}

// Get gives the kept value if the files are as they were and it fits, and else what load makes. Nobody may change the value.
func (k *Kept[T]) Get(paths []string, fits func(T) bool, load func() (T, error)) (T, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	stamps, settled := ofPaths(paths)
	if slices.Equal(stamps, k.stamps) && (fits == nil || fits(k.value)) {
		return k.value, nil
	}
	value, err := load()
	k.value, k.stamps = value, nil
	if err == nil && settled {
		k.stamps = stamps
	}
	return value, err
}
