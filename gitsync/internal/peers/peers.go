// Package peers carries git objects and archives between hosts. It trusts no peer: the caller names
// a commit or an archive by its hash, and each object is taken only if one already taken names it.
//
// A host serves each item to a few others and refers later askers to those, who do the same, even while
// they are still fetching. So the hosts that want an item form a tree, and none serves everyone.
package peers

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/blobs"
	"example.com/pullet/gitsync/internal/objects"
)

const (
	// chunkSize is the most that is read of a file at once, and the largest object that is sent whole.
	chunkSize = 1 << 20
	// MaxAnswer bounds any answer: one is closed once it has reached chunkSize.
	MaxAnswer = 2*chunkSize + 1024

	fanout     = 3    // the hosts that one serves an item to
	mostHashes = 2048 // in one request
	mostItems  = 4096 // whose takers are remembered
)

// The operations.
const (
	opOffer   = "offer"   // will you serve this item?
	opObjects = "objects" // these objects, in order, as many as fit
	opHistory = "history" // these commits, and then their ancestors
	opChunk   = "chunk"   // part of an archive or a large object
)

// Request is what one host asks of another.
type Request struct {
	Op       string `json:"op"`
	Item     string `json:"item,omitempty"`  // a commit or large object by SHA-1, or an archive by SHA-256
	Store    string `json:"store,omitempty"` // in an offer the asker's name for it, and later the server's
	Hashes   []byte `json:"hashes,omitempty"`
	Count    int    `json:"count,omitempty"` // of commits
	Offset   int64  `json:"offset,omitempty"`
	CanWait  bool   `json:"can_wait,omitempty"`
	Insisted bool   `json:"insisted,omitempty"` // all the referrals came to nothing
}

// offer answers opOffer. If it is empty, the host cannot help.
type offer struct {
	Ready bool     `json:"ready,omitempty"`
	Store string   `json:"store,omitempty"`
	Wait  bool     `json:"wait,omitempty"`  // it is fetching the item itself
	Chain []string `json:"chain,omitempty"` // the hosts that it waits for in turn
	Refer []string `json:"refer,omitempty"`
}

// Library is what a host has to give.
type Library interface {
	// Holding names a store that has a commit with its files, or gives "".
	Holding(ctx context.Context, hint string, commit plumbing.Hash) string
	Read(ctx context.Context, store string, use func(*objects.DB) error) error
	// Blobs lists the folders of archives. The first takes what is fetched.
	Blobs() []blobs.Dir
}

// Network is the other hosts.
type Network interface {
	Ask(ctx context.Context, host string, request []byte) ([]byte, error)
	// Members lists the hosts in reach, in random order.
	Members() []string
}

// Exchange is one host's giving and taking. It is safe for concurrent use.
type Exchange struct {
	network Network
	library Library
	timeout time.Duration // for one answer

	spooling sync.Mutex // so that askers who come together cost one copy of a large object

	mu       sync.Mutex
	takers   map[string][]string  // by item
	fetching map[string][]string  // by item: the chain of hosts that this one waits for
	shunned  map[string]time.Time // by host: until when
}

// New makes an Exchange that gives a peer so long for each answer.
func New(network Network, library Library, timeout time.Duration) *Exchange {
	return &Exchange{
		network: network, library: library, timeout: timeout,
		takers: map[string][]string{}, fetching: map[string][]string{}, shunned: map[string]time.Time{},
	}
}

// entry is one object in an answer: its type, its size as a varint, and then its
// content or, if that is larger than chunkSize, its hash.
type entry struct {
	kind    plumbing.ObjectType
	size    int64
	content []byte
	hash    plumbing.Hash
}

func (e entry) isLarge() bool { return e.size > chunkSize }

func appendHeader(to []byte, kind plumbing.ObjectType, size int64) []byte {
	return binary.AppendUvarint(append(to, byte(kind)), uint64(size))
}

var errGarbled = errors.New("its answer is garbled")

// parseEntries reads an answer. The hash of each small object is computed, never taken on the peer's word.
func parseEntries(answer []byte) (entries []entry, err error) {
	for len(answer) > 0 {
		size, width := binary.Uvarint(answer[1:])
		e := entry{kind: plumbing.ObjectType(answer[0]), size: int64(size)}
		knownKind := e.kind == plumbing.CommitObject || e.kind == plumbing.TreeObject || e.kind == plumbing.BlobObject
		if width <= 0 || e.size < 0 || !knownKind {
			return nil, errGarbled
		}
		answer = answer[1+width:]
		length := e.size
		if e.isLarge() {
			length = int64(len(e.hash))
		}
		if int64(len(answer)) < length {
			return nil, errGarbled
		}
		if e.isLarge() {
			e.hash = plumbing.Hash(answer[:length])
		} else {
			e.content = answer[:length]
			e.hash = plumbing.ComputeHash(e.kind, e.content)
		}
		entries, answer = append(entries, e), answer[length:]
	}
	return entries, nil
}
