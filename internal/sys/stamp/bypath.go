package stamp

import "sync"

// mostPaths bounds a ByPath. When it is full, it starts afresh.
const mostPaths = 20_000

// ByPath keeps what was made of each of many files, until that file changes.
// Its zero value is empty, and it is safe for concurrent use.
type ByPath[T any] struct {
	mu   sync.Mutex
	kept map[string]stamped[T]
}

type stamped[T any] struct {
	stamp Stamp
	value T
}

// Get gives what is kept for the file that has this stamp now, or else what load makes. The stamp must be taken
// before the call, so that a change during load shows next time. A failure is not kept. Nobody may change the value.
func (b *ByPath[T]) Get(path string, now Stamp, load func() (T, error)) (T, error) {
	b.mu.Lock()
	known, found := b.kept[path]
	b.mu.Unlock()
	if found && known.stamp == now {
		return known.value, nil
	}

	settled := now.Settled() // before load, which may be slow
	value, err := load()
	if err != nil || !settled {
		return value, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.kept == nil || len(b.kept) >= mostPaths {
		b.kept = map[string]stamped[T]{}
	}
	b.kept[path] = stamped[T]{now, value}
	return value, nil
}
