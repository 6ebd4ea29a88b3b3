package peers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/blobs"
	"example.com/pullet/gitsync/internal/objects"
)

// Answer serves one request of the named host.
func (x *Exchange) Answer(ctx context.Context, from string, r Request) ([]byte, error) {
	switch r.Op {
	case opOffer:
		return json.Marshal(x.offer(ctx, from, r))
	case opObjects, opHistory:
		return x.serveObjects(ctx, r)
	case opChunk:
		return x.serveChunk(ctx, r)
	}
	return nil, fmt.Errorf("this host does not know the operation %.40q", r.Op)
}

func (x *Exchange) offer(ctx context.Context, from string, r Request) offer {
	if !blobs.ValidName(r.Item) {
		return offer{}
	}
	// Read before the look at the disk, or a fetch that ended between the two would be missed by both.
	x.mu.Lock()
	chain, isFetching := x.fetching[r.Item]
	x.mu.Unlock()
	store, has := x.holding(ctx, r)
	wouldDeadlock := slices.Contains(chain, from)
	willHave := isFetching && r.CanWait && !wouldDeadlock
	if !has && !willHave {
		return offer{}
	}
	if takers := x.admit(from, r); takers != nil {
		return offer{Refer: takers}
	}
	if !has {
		return offer{Wait: true, Chain: chain}
	}
	return offer{Ready: true, Store: store}
}

func (x *Exchange) holding(ctx context.Context, r Request) (store string, has bool) {
	if plumbing.IsHash(r.Item) {
		store = x.library.Holding(ctx, r.Store, plumbing.NewHash(r.Item))
		return store, store != ""
	}
	f, err := x.openBlob(r.Item)
	if err != nil {
		return "", false
	}
	return "", f.Close() == nil
}

// admit makes a host one of an item's takers, or else gives those that it should ask instead.
func (x *Exchange) admit(host string, r Request) (instead []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.takers) >= mostItems {
		clear(x.takers)
	}
	takers := x.takers[r.Item]
	switch {
	case slices.Contains(takers, host):
	case len(takers) < fanout:
		x.takers[r.Item] = append(takers, host)
	case r.Insisted: // the others have gone, so later askers are better sent to this one
		x.takers[r.Item] = append(slices.Clone(takers[1:]), host)
	default:
		return slices.Clone(takers)
	}
	return nil
}

func (x *Exchange) serveObjects(ctx context.Context, r Request) ([]byte, error) {
	const hashSize = len(plumbing.ZeroHash)
	if len(r.Hashes)%hashSize != 0 || len(r.Hashes) > mostHashes*hashSize {
		return nil, errors.New("that is not a list of hashes")
	}
	var hashes []plumbing.Hash
	for hash := range slices.Chunk(r.Hashes, hashSize) {
		hashes = append(hashes, plumbing.Hash(hash))
	}
	var answer bytes.Buffer
	err := x.library.Read(ctx, r.Store, func(db *objects.DB) (err error) {
		if r.Op == opHistory {
			hashes, err = ancestry(db, hashes, min(r.Count, mostHashes))
		}
		for i := 0; err == nil && i < len(hashes) && answer.Len() < chunkSize; i++ {
			err = writeEntry(&answer, db, hashes[i])
		}
		return err
	})
	return answer.Bytes(), err
}

func ancestry(db *objects.DB, tips []plumbing.Hash, count int) (commits []plumbing.Hash, err error) {
	err = db.Walk(tips, func(c *object.Commit) objects.Step {
		commits = append(commits, c.Hash)
		if len(commits) >= count {
			return objects.Stop
		}
		return objects.Onward
	})
	return commits, err
}

func writeEntry(to *bytes.Buffer, db *objects.DB, hash plumbing.Hash) error {
	found, err := db.Get(plumbing.AnyObject, hash)
	if err != nil {
		return err
	}
	to.Write(appendHeader(nil, found.Type(), found.Size()))
	if found.Size() > chunkSize {
		to.Write(hash[:])
		return nil
	}
	content, err := found.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(to, content, found.Size())
	return err
}

func (x *Exchange) openBlob(name string) (f *os.File, err error) {
	for _, dir := range x.library.Blobs() {
		f, err = dir.Open(name)
		if err == nil {
			break
		}
	}
	return f, err
}

func (x *Exchange) serveChunk(ctx context.Context, r Request) ([]byte, error) {
	f, err := x.openBlob(r.Item)
	if err != nil && plumbing.IsHash(r.Item) {
		f, err = x.spool(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	chunk := make([]byte, chunkSize)
	n, err := f.ReadAt(chunk, r.Offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return chunk[:n], err
}

// spool unpacks a large object into a file, since a pack can only be read from an object's start.
func (x *Exchange) spool(ctx context.Context, r Request) (*os.File, error) {
	x.spooling.Lock()
	defer x.spooling.Unlock()
	if f, err := x.openBlob(r.Item); err == nil {
		return f, nil
	}
	err := x.library.Read(ctx, r.Store, func(db *objects.DB) error {
		return db.Read(plumbing.NewHash(r.Item), func(found plumbing.EncodedObject, content io.Reader) error {
			if found.Size() <= chunkSize {
				return errors.New("that object is sent whole")
			}
			return x.library.Blobs()[0].Put(r.Item, func(w io.Writer) error {
				_, err := io.CopyN(w, content, found.Size())
				return err
			})
		})
	})
	if err != nil {
		return nil, err
	}
	return x.openBlob(r.Item)
}
