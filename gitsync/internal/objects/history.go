package objects

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Step is what a walk does after a commit.
type Step int

// The steps.
const (
	Onward Step = iota
	SkipParents
	Stop
)

// Walk visits the tips and then their ancestors, nearest first, each once.
func (db *DB) Walk(tips []plumbing.Hash, visit func(*object.Commit) Step) error {
	seen := map[plumbing.Hash]bool{}
	for queue := append([]plumbing.Hash{}, tips...); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		commit, err := db.Commit(queue[0])
		if err != nil {
			return err
		}
		step := visit(commit)
		if step == Stop {
			break
		}
		if step == Onward && !db.Shallow[commit.Hash] {
			queue = append(queue, commit.ParentHashes...)
		}
	}
	return nil
}

// Youngest gives the first commit that is wanted, going back from tip by date as git does, or nil.
func (db *DB) Youngest(tip *object.Commit, wanted func(*object.Commit) bool) (*object.Commit, error) {
	seen := map[plumbing.Hash]bool{}
	for waiting := []*object.Commit{tip}; len(waiting) > 0; {
		commit := waiting[0]
		waiting = waiting[1:]
		if wanted(commit) {
			return commit, nil
		}
		for _, hash := range commit.ParentHashes {
			if seen[hash] || db.Shallow[commit.Hash] {
				continue
			}
			parent, err := db.Commit(hash)
			if err != nil {
				return nil, err
			}
			seen[hash], waiting = true, append(waiting, parent)
		}
		slices.SortStableFunc(waiting, func(a, b *object.Commit) int { return b.Committer.When.Compare(a.Committer.When) })
	}
	return nil, nil
}

// InHistory reports whether commit is tip or one of its ancestors.
func (db *DB) InHistory(commit, tip plumbing.Hash) (found bool, err error) {
	if !db.Has(commit) {
		return false, nil
	}
	err = db.Walk([]plumbing.Hash{tip}, func(c *object.Commit) Step {
		if c.Hash != commit {
			return Onward
		}
		found = true
		return Stop
	})
	return found, err
}

// MergeBase gives the newest commit at which two histories part, or nil if they share none.
func (db *DB) MergeBase(one, other plumbing.Hash) (*object.Commit, error) {
	ofOne := map[plumbing.Hash]bool{}
	err := db.Walk([]plumbing.Hash{one}, func(c *object.Commit) Step {
		ofOne[c.Hash] = true
		return Onward
	})
	if err != nil {
		return nil, err
	}
	var shared []*object.Commit
	var beneath []plumbing.Hash
	err = db.Walk([]plumbing.Hash{other}, func(c *object.Commit) Step {
		if !ofOne[c.Hash] {
			return Onward
		}
		shared = append(shared, c)
		if !db.Shallow[c.Hash] {
			beneath = append(beneath, c.ParentHashes...)
		}
		return SkipParents
	})
	if err != nil {
		return nil, err
	}
	// A merge can lead to a shared commit that lies behind another.
	superseded := map[plumbing.Hash]bool{}
	err = db.Walk(beneath, func(c *object.Commit) Step {
		superseded[c.Hash] = true
		return Onward
	})
	var best *object.Commit
	for _, c := range shared {
		if !superseded[c.Hash] && (best == nil || c.Committer.When.After(best.Committer.When)) {
			best = c
		}
	}
	return best, err
}
