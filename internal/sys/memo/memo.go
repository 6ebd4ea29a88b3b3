// Package memo keeps what was lately made of files, within a bound on their size.
package memo

import "sync"

// overhead is what an entry counts beyond its size, so that many tiny files fill a generation too.
const overhead = 256

// generationSize bounds the sizes in each of a Cache's two generations.
const generationSize = 4 << 20

// Cache maps keys to values that never change. When its young generation is full it replaces the
// old one, and what was not used in between is dropped. The zero value is ready, and it is safe
// for concurrent use.
type Cache[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]entry[K, V]
	size       int
}

// An entry has its key, so that a move to the young generation does not keep the caller's copy of it too.
type entry[K comparable, V any] struct {
	key   K
	value V
}

// Get returns the value of key, which it makes if it has none. Size is that of the file. A failure is not kept.
func (c *Cache[K, V]) Get(key K, size int, build func() (V, error)) (V, error) {
	c.mu.Lock()
	found, isYoung := c.young[key]
	older, isOld := c.old[key]
	c.mu.Unlock()
	switch {
	case isYoung:
		return found.value, nil
	case isOld:
		found = older
	default:
		value, err := build()
		if err != nil {
			return value, err
		}
		found = entry[K, V]{key, value}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size > generationSize {
		c.young, c.old, c.size = map[K]entry[K, V]{}, c.young, 0
	}
	c.young[found.key] = found
	c.size += size + overhead
	return found.value, nil
}
