// Package cache owns the bbolt file that keeps a host's records across restarts.
//
// The file is disposable. A damaged one can make bbolt panic, fault or return
// wrong bytes, so every value has a checksum and the whole has a sum; on any
// doubt the file is set aside. It is open only while it is read or written, which
// keeps its pages out of the daemon's memory and lets a command read it meanwhile.
package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	bberrors "go.etcd.io/bbolt/errors"

	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/wire"
)

const (
	version       = 1
	recordsBucket = "records"
	metaBucket    = "meta"
	headerKey     = "header"
)

// ErrDamaged marks a file that cannot be believed.
var ErrDamaged = errors.New("the cache is damaged")

// Header describes the whole cache.
type Header struct {
	Mesh   string
	Root   record.Sum // the sum of every record's hash
	Warm   bool
	Synced time.Time
}

func (h Header) encode() []byte {
	var w wire.Writer
	w.Uint(1, version)
	w.Text(2, h.Mesh)
	w.Text(3, string(h.Root[:]))
	w.Bool(4, h.Warm)
	w.Uint(5, uint64(max(h.Synced.Unix(), 0)))
	return seal(w)
}

func readHeader(tx *bbolt.Tx) (h Header, err error) {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil || tx.Bucket([]byte(recordsBucket)) == nil {
		return h, errors.New("a bucket is missing")
	}
	data, err := unseal(meta.Get([]byte(headerKey)))
	if err != nil {
		return h, err
	}
	err = wire.Read(data, func(f wire.Field) error {
		switch f.Tag {
		case 1:
			if f.Uint > version {
				return errors.New("a newer pullet wrote it")
			}
		case 2:
			h.Mesh = f.Text
		case 3:
			copy(h.Root[:], f.Text)
		case 4:
			h.Warm = f.Uint != 0
		case 5:
			h.Synced = time.Unix(int64(f.Uint), 0)
		}
		return nil
	})
	return h, err
}

func seal(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }

func unseal(value []byte) (string, error) {
	n := len(value) - crc32.Size
	if n < 1 || crc32.ChecksumIEEE(value[:n]) != binary.BigEndian.Uint32(value[n:]) {
		return "", errors.New("a checksum is wrong")
	}
	return string(value[:n]), nil
}

// Load reads the whole cache. A missing file gives fs.ErrNotExist.
func Load(path string) (h Header, entries []ledger.Entry, err error) {
	if _, err := os.Stat(path); err != nil {
		return h, nil, err
	}
	// A part at a time: the pages that bbolt maps count as this process's memory until it closes.
	const part = 8 << 20
	var root record.Sum
	for next := []byte{0}; next != nil && err == nil; {
		err = transact(path, false, func(tx *bbolt.Tx) (err error) {
			h, err = readHeader(tx)
			if err != nil {
				return err
			}
			cursor := tx.Bucket([]byte(recordsBucket)).Cursor()
			size := 0
			key, value := cursor.Seek(next)
			for ; key != nil && size < part; key, value = cursor.Next() {
				e, err := decodeEntry(value)
				if err != nil {
					return err
				}
				entries = append(entries, e)
				root = ledger.Plus(root, e.Hash)
				size += len(value)
			}
			if key != nil && bytes.Compare(key, next) <= 0 {
				return errors.New("its keys are out of order")
			}
			next = bytes.Clone(key)
			if next == nil && root != h.Root {
				return errors.New("records are missing")
			}
			return nil
		})
	}
	if err != nil {
		return Header{}, nil, err
	}
	return h, entries, nil
}

func decodeEntry(value []byte) (ledger.Entry, error) {
	data, err := unseal(value)
	if err != nil {
		return ledger.Entry{}, err
	}
	r, err := record.Decode(data[1:])
	return ledger.Entry{Record: r, Expired: data[0] != 0}, err
}

// Update applies changes to a cache whose root is was. An entry with no record is removed.
func Update(path string, was record.Sum, h Header, changes map[record.Sum]ledger.Entry) error {
	return transact(path, true, func(tx *bbolt.Tx) error {
		if old, err := readHeader(tx); err != nil || old.Root != was {
			return errors.Join(err, errors.New("it changed on disk"))
		}
		return write(tx, h, changes)
	})
}

// Replace writes a whole new cache.
func Replace(path string, h Header, entries map[record.Sum]ledger.Entry) error {
	next := path + ".new"
	_ = os.Remove(next) // left by a crash, if it exists
	err := transact(next, true, func(tx *bbolt.Tx) error { return write(tx, h, entries) })
	if err == nil {
		return os.Rename(next, path)
	}
	_ = os.Remove(next)
	return err
}

// SetAside keeps the last damaged cache for inspection.
func SetAside(path string) error { return os.Rename(path, path+".damaged") }

func write(tx *bbolt.Tx, h Header, changes map[record.Sum]ledger.Entry) error {
	meta, err := tx.CreateBucketIfNotExists([]byte(metaBucket))
	if err != nil {
		return err
	}
	records, err := tx.CreateBucketIfNotExists([]byte(recordsBucket))
	if err != nil {
		return err
	}
	// bbolt splits nodes only at commit, so keys out of order would cost quadratic time.
	for _, slot := range slices.SortedFunc(maps.Keys(changes), func(a, b record.Sum) int { return slices.Compare(a[:], b[:]) }) {
		if e := changes[slot]; e.Record == nil {
			err = records.Delete(slot[:])
		} else {
			value := append(make([]byte, 1, 1+len(e.Raw)+crc32.Size), e.Raw...)
			if e.Expired {
				value[0] = 1
			}
			err = records.Put(slot[:], seal(value))
		}
		if err != nil {
			return err
		}
	}
	return meta.Put([]byte(headerKey), h.encode())
}

// transact runs one transaction. An error that is neither the system's nor a busy lock's is damage.
func transact(path string, writable bool, do func(*bbolt.Tx) error) (err error) {
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			_ = file.Close() // bbolt may not have got as far as owning it
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		ReadOnly: !writable,
		Timeout:  2 * time.Second,
		OpenFile: func(name string, flag int, perm os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, perm)
			return file, err
		},
	})
	if err == nil {
		if writable {
			err = db.Update(do)
		} else {
			err = db.View(do)
		}
		err = errors.Join(err, db.Close())
	}
	_, isSystems := errors.AsType[*fs.PathError](err)
	if err == nil || isSystems || errors.Is(err, bberrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}
