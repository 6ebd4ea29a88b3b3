package identity

import (
	"crypto/sha256"
	"sync"
)

// Cache spares a daemon from checking an unchanged RSA key and chain for each run and status. The zero value is ready.
type Cache struct {
	mu       sync.Mutex
	contents [3][sha256.Size]byte
	identity *Identity
}

// Load is the package's Load, unless the files hold what they held last time.
func (c *Cache) Load(files Files) (*Identity, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var contents [3][sha256.Size]byte
	for i, path := range []string{files.Cert, files.Key, files.CA} {
		data, _ := ReadFile(path) // one that has become unreadable differs, and Load then says why
		contents[i] = sha256.Sum256(data)
	}
	if c.identity != nil && contents == c.contents {
		return c.identity, nil
	}
	id, err := Load(files)
	c.identity, c.contents = id, contents
	return id, err
}
