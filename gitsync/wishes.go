package gitsync

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/sighting"
)

// wish is a host's request that a relay look up a revision's modules. An empty one asks for a look at git.
// It names no address: what the relay fetches, it learns from the repo alone.
type wish struct {
	Revision
	Lock Lock `json:"lock,omitempty"`
}

func (w wish) check() error {
	const longestBranch, mostModules = 250, 4096
	if !plumbing.IsHash(w.Commit) || w.Branch == "" || len(w.Branch) > longestBranch || len(w.Lock) > mostModules {
		return errors.New("that is not a branch and a commit")
	}
	return nil
}

// A host asks only for what a sighting lacks, so what lapses while it is still wanted is soon asked for again.
const (
	branchLasts = 24 * time.Hour
	commitLasts = time.Hour
	mostWishes  = 64 // of each sort
)

// wishes is what a relay has been asked for.
type wishes struct {
	mu       sync.Mutex
	branches map[string]time.Time
	commits  map[sighting.Key]time.Time
	locks    map[sighting.Key]Lock
}

func (ws *wishes) lock() (unlock func()) {
	ws.mu.Lock()
	if ws.branches == nil {
		ws.branches, ws.commits, ws.locks = map[string]time.Time{}, map[sighting.Key]time.Time{}, map[sighting.Key]Lock{}
	}
	return ws.mu.Unlock
}

func (ws *wishes) follow(branch string, now time.Time) {
	defer ws.lock()()
	ws.branches[branch] = now
	dropOldest(ws.branches)
}

// add reports whether the wish is new. Its branch is followed from now on, so that the next tip needs no asking.
func (ws *wishes) add(w wish, now time.Time) bool {
	ws.follow(w.Branch, now)
	defer ws.lock()()
	key := keyOf(w.Revision, w.Lock)
	_, known := ws.commits[key]
	ws.commits[key], ws.locks[key] = now, w.Lock
	delete(ws.locks, dropOldest(ws.commits))
	return !known
}

// dropOldest keeps a map within mostWishes, and gives the key that went.
func dropOldest[K comparable](asked map[K]time.Time) (dropped K) {
	if len(asked) > mostWishes {
		dropped = slices.MinFunc(slices.Collect(maps.Keys(asked)), func(a, b K) int { return asked[a].Compare(asked[b]) })
		delete(asked, dropped)
	}
	return dropped
}

// current lists what to deploy: the tips of the branches that are followed, and then the other commits.
func (ws *wishes) current(heads Heads, now time.Time) (list []wish) {
	defer ws.lock()()
	maps.DeleteFunc(ws.branches, func(_ string, asked time.Time) bool { return now.Sub(asked) > branchLasts })
	seen := map[sighting.Key]bool{}
	for _, branch := range slices.Sorted(maps.Keys(ws.branches)) {
		tip, err := heads.Find(branch)
		if key := keyOf(tip, nil); err == nil && !seen[key] {
			seen[key] = true
			list = append(list, wish{Revision: tip})
		}
	}
	byName := func(a, b sighting.Key) int { return cmp.Compare(a.Branch+a.Commit+a.Lock, b.Branch+b.Commit+b.Lock) }
	for _, key := range slices.SortedFunc(maps.Keys(ws.commits), byName) {
		if now.Sub(ws.commits[key]) > commitLasts {
			delete(ws.commits, key)
			delete(ws.locks, key)
		} else if !seen[key] {
			list = append(list, wish{Revision{key.Branch, key.Commit}, ws.locks[key]})
		}
	}
	return list
}
