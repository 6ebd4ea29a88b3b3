package hiera

import (
	"os"
	"sync"
	"syscall"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/psych"
)

// cacheBudget is the bytes of source after which a Cache drops what it has not used since the last time.
const cacheBudget = 4 << 20

// Cache keeps parsed files between compiles. The zero value is ready, and it is safe for concurrent use.
type Cache struct {
	mu         sync.Mutex
	fresh, old map[cacheKey]any
	size       int64
}

// cacheKey names one version of a file, read in one way.
type cacheKey struct {
	format, path      string
	inode             uint64
	size              int64
	modified, changed syscall.Timespec
}

// cached returns what parse makes of a file, which must be immutable. Failures are not kept.
func cached[T any](c *Cache, format, path string, parse func(*diag.Source) (*T, error)) (*T, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, &os.PathError{Op: "read", Path: path, Err: err}
	}
	key := cacheKey{format, path, stat.Ino, stat.Size, stat.Mtim, stat.Ctim}
	if parsed, ok := c.get(key).(*T); ok {
		return parsed, nil
	}
	src, err := psych.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := parse(src)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(key, parsed)
	return parsed, nil
}

func (c *Cache) get(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	parsed, ok := c.fresh[key]
	if !ok {
		parsed, ok = c.old[key]
		if ok {
			c.put(key, parsed)
		}
	}
	return parsed
}

func (c *Cache) put(key cacheKey, parsed any) {
	const overhead = 512 // so that empty files count too
	if c.fresh == nil || c.size > cacheBudget {
		c.old, c.fresh, c.size = c.fresh, map[cacheKey]any{}, 0
	}
	c.fresh[key] = parsed
	c.size += key.size + overhead
}
