package tree

import (
	"io/fs"
	"path"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/attributes"
)

// Spare describes an earlier export that already fills the folder, and is to be turned into the new one.
// That touches only what differs, where even linking each file takes a second for 50,000.
//
// Its files may be shared with exports that are in use, so one is only ever unlinked, never written to.
type Spare struct {
	Tree    plumbing.Hash
	Altered []string // the paths that are not simply as the tree has them
}

// doubt is what must be done to a path of the spare, even though the tree has not changed there.
type doubt int

const (
	lookInside doubt = iota + 1
	replace
)

func (s *Spare) doubts() map[string]doubt {
	doubts := map[string]doubt{}
	for _, name := range s.Altered {
		doubts[name] = replace
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			doubts[dir] = max(doubts[dir], lookInside)
		}
	}
	return doubts
}

// clearOut removes from a spare's folder all that the new tree has no use for, and gives what is left.
func (e *export) clearOut(f folder, now map[string]object.TreeEntry) (map[string]object.TreeEntry, error) {
	if f.holds.IsZero() {
		return nil, nil
	}
	entries, _ := e.db.Tree(f.holds) // a store that was replaced may lack it
	held := byName(entries)
	if held[attributes.FileName] != now[attributes.FileName] {
		held = nil
	}
	present, err := fs.ReadDir(e.root.FS(), path.Clean(f.path))
	if err != nil {
		return nil, err
	}
	left := map[string]object.TreeEntry{}
	for _, file := range present {
		name := file.Name()
		was, known := held[name]
		staysAFolder := was.Mode == filemode.Dir && now[name].Mode == filemode.Dir
		if known && e.doubts[f.path+name] != replace && (was == now[name] || staysAFolder) {
			left[name] = was
		} else if err := e.root.RemoveAll(f.path + name); err != nil {
			return nil, err
		}
	}
	return left, nil
}
