package peers

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/tree"
)

// doubtedFrom is the size from which a peer's word on an object's size is held against a relay's,
// since a tree gives none and a lie shows only at the end.
const doubtedFrom = 16 << 20

// Archive fetches the file with that SHA-256 and size into the first folder of blobs. Relays are the hosts sure to have it.
func (x *Exchange) Archive(ctx context.Context, relays []string, digest string, size int64) error {
	s := &search{Exchange: x, item: digest, relays: relays}
	s.take = func(ctx context.Context, host, _ string) error {
		return x.takeFile(ctx, host, Request{Op: opChunk, Item: digest}, size, sha256.New())
	}
	return s.run(ctx)
}

// takeFile reads a whole file from one host, so that a wrong hash shows who lied.
func (x *Exchange) takeFile(ctx context.Context, host string, r Request, size int64, digest hash.Hash) error {
	return x.library.Blobs()[0].Put(r.Item, func(w io.Writer) error {
		for r.Offset < size {
			chunk, err := x.ask(ctx, host, r)
			if err != nil {
				return err
			}
			if int64(len(chunk)) != min(chunkSize, size-r.Offset) {
				return faultf("it sent a chunk of the wrong size")
			}
			if _, err := io.MultiWriter(w, digest).Write(chunk); err != nil {
				return err
			}
			r.Offset += int64(len(chunk))
		}
		if hex.EncodeToString(digest.Sum(nil)) != r.Item {
			return faultf("what it sent does not match the hash %.12s", r.Item)
		}
		return nil
	})
}

// Commit adds a commit, its files and its history to an objects folder, all or nothing. Store is this host's name for that.
func (x *Exchange) Commit(ctx context.Context, relays []string, store, dir string, commit plumbing.Hash) error {
	pack, err := objects.Receive(dir, objects.FromPeers)
	if err != nil {
		return err
	}
	defer pack.Close()
	s := &search{Exchange: x, item: commit.String(), store: store, relays: relays}
	err = objects.Use(dir, func(db *objects.DB) error {
		w := &walk{search: s, db: db, pack: pack, tip: commit, wanted: map[plumbing.Hash]bool{}}
		if err := w.start(); err != nil {
			return err
		}
		s.take = w.takeFrom
		return s.run(ctx)
	})
	if err != nil {
		return err
	}
	return objects.Tidy(dir, objects.FromPeers)
}

// walk fetches what a commit names and the host lacks. What one peer gave is kept when the next takes over.
//
// A store is only ever added to by whole packs, so a tree in it comes with all beneath it, and a commit with its ancestors.
type walk struct {
	*search
	db   *objects.DB
	pack *objects.Incoming
	tip  plumbing.Hash

	wanted         map[plumbing.Hash]bool // true until it is taken
	commits, files []plumbing.Hash        // the queues; files are trees and blobs
}

func (w *walk) start() error {
	if !w.db.Has(w.tip) {
		w.want(&w.commits, w.tip)
		return nil
	}
	commit, err := w.db.Commit(w.tip)
	if err == nil {
		w.want(&w.files, commit.TreeHash)
	}
	return err
}

func (w *walk) want(queue *[]plumbing.Hash, hash plumbing.Hash) {
	if _, seen := w.wanted[hash]; !seen && !w.db.Has(hash) {
		w.wanted[hash] = true
		*queue = append(*queue, hash)
	}
}

// next gives the head of a queue, less what has been taken.
func (w *walk) next(queue *[]plumbing.Hash) []plumbing.Hash {
	*queue = slices.DeleteFunc(*queue, func(hash plumbing.Hash) bool { return !w.wanted[hash] })
	return slices.Clone((*queue)[:min(len(*queue), mostHashes)])
}

func joined(hashes []plumbing.Hash) (all []byte) {
	for _, hash := range hashes {
		all = append(all, hash[:]...)
	}
	return all
}

func (w *walk) takeFrom(ctx context.Context, host, store string) error {
	// Most often one commit is new, so ask for few at first.
	for count := 4; len(w.next(&w.commits)) > 0; count = min(8*count, mostHashes) {
		if err := w.takeBatch(ctx, host, Request{Op: opHistory, Store: store, Count: count}, w.next(&w.commits)); err != nil {
			return err
		}
	}
	for len(w.next(&w.files)) > 0 {
		if err := w.takeBatch(ctx, host, Request{Op: opObjects, Store: store}, w.next(&w.files)); err != nil {
			return err
		}
	}
	return w.pack.Keep() // before the search ends, so that those who wait find either it or the commit
}

func (w *walk) askEntries(ctx context.Context, host string, r Request, hashes []plumbing.Hash) (entries []entry, isFull bool, err error) {
	r.Hashes = joined(hashes)
	answer, err := w.ask(ctx, host, r)
	if err != nil {
		return nil, false, err
	}
	entries, err = parseEntries(answer)
	if err != nil {
		return nil, false, fault{err}
	}
	if len(entries) == 0 {
		return nil, false, faultf("it sent nothing")
	}
	return entries, len(answer) >= chunkSize, nil
}

func (w *walk) takeBatch(ctx context.Context, host string, r Request, hashes []plumbing.Hash) error {
	entries, isFull, err := w.askEntries(ctx, host, r, hashes)
	if err != nil {
		return err
	}
	// History runs on into commits that are here already. Apart from that, a peer sends just what it was asked for.
	inOrder := entries[:1]
	if r.Op == opObjects {
		inOrder = entries
		if len(entries) < len(hashes) && !isFull {
			return faultf("it held back objects")
		}
	}
	for i, e := range inOrder {
		if i >= len(hashes) || e.hash != hashes[i] {
			return faultf("what it sent does not match the hash that was asked for")
		}
	}
	for _, e := range entries {
		if !w.wanted[e.hash] {
			continue
		}
		if err := w.takeEntry(ctx, host, r.Store, e); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) takeEntry(ctx context.Context, host, store string, e entry) error {
	var content io.ReadSeeker = bytes.NewReader(e.content)
	if e.isLarge() {
		if err := w.checkSize(ctx, host, e); err != nil {
			return err
		}
		request := Request{Op: opChunk, Item: e.hash.String(), Store: store}
		if err := w.takeFile(ctx, host, request, e.size, plumbing.NewHasher(e.kind, e.size).Hash); err != nil {
			return err
		}
		f, err := w.library.Blobs()[0].Open(request.Item)
		if err != nil {
			return err
		}
		defer f.Close()
		content = f
	}
	if err := w.pack.Add(e.hash, e.kind, e.size, content); err != nil {
		return err
	}
	w.wanted[e.hash] = false
	if e.kind == plumbing.BlobObject {
		return nil
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return w.wantNamedBy(e, content)
}

// checkSize bounds what a lie about an object's size can cost.
func (w *walk) checkSize(ctx context.Context, host string, e entry) error {
	if e.size > tree.MaxBytes {
		return faultf("it has an object of more than %d GiB", tree.MaxBytes>>30)
	}
	if e.size < doubtedFrom || slices.Contains(w.relays, host) {
		return nil
	}
	for _, relay := range w.relays {
		if w.isShunned(relay) {
			continue
		}
		said, _, err := w.askEntries(ctx, relay, Request{Op: opObjects, Store: w.store}, []plumbing.Hash{e.hash})
		if err != nil {
			continue
		}
		if said[0].size != e.size {
			return faultf("it gives an object another size than the relay %s does", relay)
		}
		break
	}
	return nil
}

func (w *walk) wantNamedBy(e entry, content io.Reader) error {
	found, err := objects.InMemory(e.kind, e.size, content)
	if err != nil {
		return err
	}
	if e.kind == plumbing.CommitObject {
		commit, err := object.DecodeCommit(nil, found)
		if err != nil {
			return fmt.Errorf("commit %.12s: %w", e.hash, err)
		}
		for _, parent := range commit.ParentHashes {
			w.want(&w.commits, parent)
		}
		if e.hash == w.tip {
			w.want(&w.files, commit.TreeHash)
		}
		return nil
	}
	folder, err := object.DecodeTree(nil, found)
	if err != nil {
		return fmt.Errorf("tree %.12s: %w", e.hash, err)
	}
	for _, child := range folder.Entries {
		if child.Mode != filemode.Submodule {
			w.want(&w.files, child.Hash)
		}
	}
	return nil
}
