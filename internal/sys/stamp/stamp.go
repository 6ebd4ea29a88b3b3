// Package stamp tells that a file has not changed, without reading it.
package stamp

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Stamp changes with any write to a file, since no one can set a change time. A missing file has the zero Stamp.
type Stamp struct {
	device, inode uint64
	size, changed int64
}

// Of gives the stamp of a file that has been looked at.
func Of(info fs.FileInfo) Stamp {
	st := info.Sys().(*syscall.Stat_t)
	return Stamp{st.Dev, st.Ino, st.Size, st.Ctim.Nano()}
}

// Settled reports whether the stamp can be relied on. A file's clock moves in ticks, as coarse
// as a second, so one that was written just now could be written again and keep its stamp.
func (s Stamp) Settled() bool {
	const coarsestTick = 2 * time.Second
	return time.Since(time.Unix(0, s.changed)) >= coarsestTick
}

func ofPaths(paths []string) (stamps []Stamp, settled bool) {
	stamps, settled = make([]Stamp, len(paths)), true
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamps[i] = Of(info)
			settled = settled && stamps[i].Settled()
		}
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
