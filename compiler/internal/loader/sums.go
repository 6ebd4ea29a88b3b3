package loader

import (
	"io/fs"
	"sync"
	"syscall"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/sys/stamp"
)

// mostSums bounds a sums. When it is full, it starts afresh.
const mostSums = 20_000

// sums spares a daemon the reading of all its code on every run, only to find it unchanged.
type sums struct {
	mu      sync.Mutex
	byStamp map[stamp.Stamp]input.Digest
}

// of gives the digest of a file's content: the one that is known for its stamp, or else what read gives.
func (s *sums) of(info fs.FileInfo, read func() (input.Digest, bool)) (input.Digest, bool) {
	key := stamp.Of(info)
	onDisk := info.Sys().(*syscall.Stat_t).Blocks > 0 // a file in /proc or /sys changes and keeps its stamp
	if !onDisk || !key.Settled() {
		return read()
	}
	s.mu.Lock()
	sum, known := s.byStamp[key]
	s.mu.Unlock()
	if known {
		return sum, true
	}
	sum, ok := read()
	if !ok {
		return sum, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byStamp == nil || len(s.byStamp) >= mostSums {
		s.byStamp = map[stamp.Stamp]input.Digest{}
	}
	s.byStamp[key] = sum
	return sum, true
}
