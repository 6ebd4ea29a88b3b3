package hiera

import (
	"os"
	"syscall"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/sys/memo"
)

// Cache keeps parsed files between compiles. The zero value is ready, and it is safe for concurrent use.
type Cache struct{ files memo.Cache[cacheKey, any] }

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
	parsed, err := c.files.Get(key, int(stat.Size), func() (any, error) {
		src, err := psych.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return parse(src)
	})
	if err != nil {
		return nil, err
	}
	return parsed.(*T), nil
}
