// Package objects reads and writes git objects on disk, with go-git's codecs but not its repository,
// which refuses much that git accepts: alternates, packs of other names, and newer settings.
package objects

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// ErrUnreadable marks an object that is missing or damaged.
var ErrUnreadable = errors.New("the git store is damaged")

const (
	cacheSize    = 8 * cache.MiByte
	streamedFrom = 1 << 20 // a larger object is not held in memory
	// deepestAlternate is git's own limit, which also ends a loop.
	deepestAlternate = 5
)

// DB is the objects of one repository, as they were when it was opened. One goroutine uses it at a time.
type DB struct {
	// Missing, if set, is asked for an object that is not on disk.
	Missing func(plumbing.Hash) (plumbing.EncodedObject, error)
	// Shallow holds the commits whose parents were never fetched.
	Shallow map[plumbing.Hash]bool

	dirs  []string
	packs []pack
	cache cache.Object
}

type pack struct {
	*packfile.Packfile
	path string // without its extension
}

// Use calls use on the objects in dir, which need not exist.
func Use(dir string, use func(*DB) error) (err error) {
	db := &DB{cache: cache.NewObjectLRU(cacheSize)}
	defer func() {
		for _, p := range db.packs {
			_ = p.Close() // only read from
		}
		if p := recover(); p != nil { // go-git trusts its index files
			err = fmt.Errorf("%w: %v", ErrUnreadable, p)
		}
	}()
	if err := db.add(dir, 0); err != nil {
		return err
	}
	return use(db)
}

// Borrow adds the objects of another folder, as an alternate does.
func (db *DB) Borrow(dir string) error { return db.add(dir, 1) }

func (db *DB) add(dir string, depth int) error {
	db.dirs = append(db.dirs, dir)
	for _, path := range packsIn(dir) {
		err := db.addPack(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // git, or a merge, may be replacing it
			return fmt.Errorf("%w: %s: %w", ErrUnreadable, filepath.Base(path), err)
		}
	}
	alternates, _ := os.ReadFile(filepath.Join(dir, "info/alternates")) // most repositories have none
	for line := range strings.Lines(string(alternates)) {
		other := strings.TrimSpace(line)
		if other == "" || other[0] == '#' || depth >= deepestAlternate {
			continue
		}
		if !filepath.IsAbs(other) {
			other = filepath.Join(dir, other)
		}
		if err := db.add(other, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// packsIn lists the packs of an objects folder, without their extension.
func packsIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, "pack")) // there may be none yet
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".pack"); ok && name != "" && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, "pack", name))
		}
	}
	return paths
}

func (db *DB) addPack(path string) error {
	f, err := os.Open(path + ".idx")
	if err != nil {
		return err
	}
	defer f.Close()
	index, err := readIndex(f)
	if err != nil {
		return err
	}
	folder := osfs.New(filepath.Dir(path))
	file, err := folder.Open(filepath.Base(path) + ".pack")
	if err != nil {
		return err
	}
	db.packs = append(db.packs, pack{packfile.NewPackfileWithCache(index, folder, file, db.cache, streamedFrom), path})
	return nil
}

// Has reports whether an object is on disk.
func (db *DB) Has(hash plumbing.Hash) bool {
	return db.HasFrom("", hash) || slices.ContainsFunc(db.dirs, func(dir string) bool {
		_, err := os.Stat(loosePath(dir, hash))
		return err == nil
	})
}

// HasFrom reports whether an object is in a pack of that origin.
func (db *DB) HasFrom(origin Origin, hash plumbing.Hash) bool {
	return slices.ContainsFunc(db.packs, func(p pack) bool {
		found, _ := p.Contains(hash)
		return found && origin.made(p.path)
	})
}

func loosePath(dir string, hash plumbing.Hash) string {
	name := hash.String()
	return filepath.Join(dir, name[:2], name[2:])
}

// Get gives an object of that type, or of any with plumbing.AnyObject.
func (db *DB) Get(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	found, err := db.find(hash)
	if err != nil {
		return nil, fmt.Errorf("%w: %s %.12s: %w", ErrUnreadable, kind, hash, err)
	}
	if kind != plumbing.AnyObject && found.Type() != kind {
		return nil, fmt.Errorf("%.12s is a %s, not a %s", hash, found.Type(), kind)
	}
	return found, nil
}

func (db *DB) find(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	for _, p := range db.packs {
		if found, _ := p.Contains(hash); found {
			return p.Get(hash)
		}
	}
	for _, dir := range db.dirs {
		found, err := readLoose(loosePath(dir, hash))
		if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	if db.Missing != nil {
		return db.Missing(hash)
	}
	return nil, plumbing.ErrObjectNotFound
}

func readLoose(path string) (plumbing.EncodedObject, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := objfile.NewReader(bufio.NewReader(f))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	kind, size, err := content.Header()
	if err != nil {
		return nil, err
	}
	return InMemory(kind, size, content)
}

// InMemory reads an object's content.
func InMemory(kind plumbing.ObjectType, size int64, content io.Reader) (plumbing.EncodedObject, error) {
	found := &plumbing.MemoryObject{}
	found.SetType(kind)
	_, err := io.CopyN(found, content, size)
	return found, err
}

// decoded reads an object, and checks it against its hash, since its content will be believed.
func decoded[T any](db *DB, kind plumbing.ObjectType, hash plumbing.Hash, decode func(storer.EncodedObjectStorer, plumbing.EncodedObject) (*T, error)) (*T, error) {
	found, err := db.Get(kind, hash)
	if err != nil {
		return nil, err
	}
	if found.Hash() != hash {
		return nil, fmt.Errorf("%w: %s %.12s does not match its hash", ErrUnreadable, kind, hash)
	}
	result, err := decode(nil, found)
	if err != nil {
		return nil, fmt.Errorf("%w: %s %.12s: %w", ErrUnreadable, kind, hash, err)
	}
	return result, nil
}

// Commit reads a commit. Only its fields may be used: what it names is read through the DB.
func (db *DB) Commit(hash plumbing.Hash) (*object.Commit, error) {
	return decoded(db, plumbing.CommitObject, hash, object.DecodeCommit)
}

// Tree reads the entries of a tree.
func (db *DB) Tree(hash plumbing.Hash) ([]object.TreeEntry, error) {
	tree, err := decoded(db, plumbing.TreeObject, hash, object.DecodeTree)
	if err != nil {
		return nil, err
	}
	return tree.Entries, nil
}

// Blob reads a whole file of at most so many bytes.
func (db *DB) Blob(hash plumbing.Hash, most int64) ([]byte, error) {
	blob, err := db.Get(plumbing.BlobObject, hash)
	if err != nil {
		return nil, err
	}
	if blob.Size() > most {
		return nil, fmt.Errorf("it is larger than %d MiB", most>>20)
	}
	data := make([]byte, blob.Size())
	content, err := blob.Reader()
	if err == nil {
		defer content.Close()
		_, err = io.ReadFull(content, data)
	}
	if err != nil || plumbing.ComputeHash(plumbing.BlobObject, data) != hash {
		return nil, fmt.Errorf("%w: blob %.12s does not match its hash", ErrUnreadable, hash)
	}
	return data, nil
}

// Peel follows annotated tags to what they lead to, and gives its type.
func (db *DB) Peel(hash plumbing.Hash) (plumbing.Hash, plumbing.ObjectType, error) {
	for {
		found, err := db.Get(plumbing.AnyObject, hash)
		if err != nil {
			return hash, plumbing.InvalidObject, err
		}
		if found.Type() != plumbing.TagObject {
			return hash, found.Type(), nil
		}
		tag, err := decoded(db, plumbing.TagObject, hash, object.DecodeTag)
		if err != nil {
			return hash, plumbing.InvalidObject, err
		}
		hash = tag.Target
	}
}

// StartingWith lists the objects whose hash starts with two or more lower-case digits.
func (db *DB) StartingWith(digits string) []plumbing.Hash {
	if plumbing.IsHash(digits) {
		return slices.DeleteFunc([]plumbing.Hash{plumbing.NewHash(digits)}, func(hash plumbing.Hash) bool { return !db.Has(hash) })
	}
	var found []plumbing.Hash
	for _, p := range db.packs {
		for _, hash := range p.hashes() {
			if strings.HasPrefix(hash.String(), digits) {
				found = append(found, hash)
			}
		}
	}
	for _, dir := range db.dirs {
		entries, _ := os.ReadDir(filepath.Join(dir, digits[:2])) // it exists only if it holds any
		for _, entry := range entries {
			if name := digits[:2] + entry.Name(); strings.HasPrefix(name, digits) && plumbing.IsHash(name) {
				found = append(found, plumbing.NewHash(name))
			}
		}
	}
	plumbing.HashesSort(found)
	return slices.Compact(found)
}

func (p pack) hashes() (all []plumbing.Hash) {
	entries, err := p.Entries()
	for err == nil {
		var entry *idxfile.Entry
		entry, err = entries.Next()
		if err == nil {
			all = append(all, entry.Hash)
		}
	}
	return all
}
