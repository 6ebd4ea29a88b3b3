package host

import (
	"slices"
	"sync"
	"time"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"golang.org/x/sys/unix"
)

// Stamped keeps what was made from some files for as long as they are unchanged, through the changes of
// a run and from one run to the next. Its zero value is empty, and it is safe for concurrent use.
type Stamped[T any] struct {
	mu     sync.Mutex
	value  T
	stamps []stamp // nil if value cannot be trusted
}

// stamp changes with any write to a file, since no one can set a change time.
type stamp struct {
	device, inode uint64
	size          int64
	changed       unix.Timespec
}

// Get gives the kept value if the files are as they were and it fits, and else what load makes. Nobody may change the value.
func (s *Stamped[T]) Get(paths []string, fits func(T) bool, load func() (T, error)) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stamps, settled := stampsOf(paths)
	if slices.Equal(stamps, s.stamps) && (fits == nil || fits(s.value)) {
		return s.value, nil
	}
	value, err := load()
	s.value, s.stamps = value, nil
	if err == nil && settled {
		s.stamps = stamps
	}
	return value, err
}

// Stamp gives a text that changes with any write to these files, or "" if that cannot be promised yet.
func Stamp(paths []string) string {
	stamps, settled := stampsOf(paths)
	if !settled {
		return ""
	}
	sum := sha256.New()
	for i, s := range stamps {
		_, _ = fmt.Fprintln(sum, paths[i], s.device, s.inode, s.size, s.changed.Nano())
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// stampsOf also reports whether the files have settled. A file's clock moves in ticks, as coarse as
// a second, so one that was written just now could be written again and keep its stamp.
func stampsOf(paths []string) (stamps []stamp, settled bool) {
	const coarsestTick = 2 * time.Second
	settled = true
	for _, path := range paths {
		var st unix.Stat_t
		_ = unix.Stat(path, &st) // a missing file has the zero stamp
		stamps = append(stamps, stamp{uint64(st.Dev), st.Ino, st.Size, st.Ctim})
		if time.Since(time.Unix(st.Ctim.Unix())) < coarsestTick {
			settled = false
		}
	}
	return stamps, settled
}
