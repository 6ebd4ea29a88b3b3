package gitsync

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/pullet/gitsync/internal/tree"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

// The folders under Options.Dir.
const (
	environmentsDir = "environments" // a link per environment, to a snapshot
	snapshotsDir    = "snapshots"
	modulesDir      = "modules" // unpacked once, and hard-linked into snapshots
	storesDir       = "stores"
	scratchDir      = "scratch"
	spareDir        = "spare"      // see setAside
	blobsDir        = "blobs"      // archives and large objects, for peers
	relayDir        = "relay"      // all of these again, for what the host fetches as a relay
	quietFile       = "quiet.json" // until when each server wants no request

	contentDir = "tree"
	recordFile = "record.json"
	format     = 1
)

// Snapshot is one revision on disk, with its modules.
type Snapshot struct {
	Revision
	ID   string
	Dir  string
	Time time.Time // of the commit

	record record
}

// record lies beside the content of a snapshot or a cached module.
type record struct {
	Version  int       `json:"version"`
	Seal     string    `json:"seal"`
	Warnings []string  `json:"warnings,omitempty"`
	Stores   []string  `json:"stores,omitempty"` // of submodules
	Revision Revision  `json:"revision,omitzero"`
	Time     time.Time `json:"time,omitzero"`
	Modules  []pin     `json:"modules,omitempty"`

	Submodules []string   `json:"submodules,omitempty"` // the paths of those that were filled
	Absent     []absentee `json:"absent,omitempty"`

	Archive string `json:"archive,omitempty"` // the SHA-256 of what a module was unpacked from
	Size    int64  `json:"size,omitempty"`

	// What the next checkout needs, to share this one's files.
	Tree    string   `json:"tree,omitempty"`
	Altered []string `json:"altered,omitempty"` // the paths that are not simply as the tree has them
	Entries int      `json:"entries,omitempty"` // no fewer than the tree holds
	Bytes   int64    `json:"bytes,omitempty"`   // likewise

	dir string // where it was read from
}

func readRecord(dir string) (record, error) {
	r := record{dir: dir}
	err := atomicfile.ReadJSON(filepath.Join(dir, recordFile), format, &r)
	return r, err
}

// intact reads the record in dir, and checks that the content beside it is as it was written.
func intact(dir string) (record, error) {
	r, err := readRecord(dir)
	if err != nil {
		return r, err
	}
	if seal, err := tree.Seal(filepath.Join(dir, contentDir)); err != nil || seal != r.Seal {
		return r, errors.Join(fmt.Errorf("%s was changed after it was written", dir), err)
	}
	return r, nil
}

// install seals the content built in scratch, and moves it to dir in one step.
// The content is on disk before the name that promises it.
func install(scratch, dir string, r record) (record, error) {
	seal, err := tree.SealDurably(filepath.Join(scratch, contentDir))
	if err != nil {
		return r, err
	}
	r.Version, r.Seal, r.dir = format, seal, dir
	if err := atomicfile.WriteJSON(filepath.Join(scratch, recordFile), r); err != nil {
		return r, err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.RemoveAll(dir)); err != nil {
		return r, err
	}
	if err := os.Rename(scratch, dir); err != nil {
		return r, err
	}
	return r, atomicfile.SyncDir(filepath.Dir(dir))
}

// Snapshot opens one that Deploy made, with no network. It fails if that is gone or was changed.
func (s *Source) Snapshot(id string) (*Snapshot, error) {
	r, err := intact(s.path(snapshotsDir, filepath.Base(id)))
	if err != nil {
		return nil, err
	}
	return snapshotOf(r), nil
}

func snapshotOf(r record) *Snapshot {
	return &Snapshot{Revision: r.Revision, ID: filepath.Base(r.dir), Dir: filepath.Join(r.dir, contentDir), Time: r.Time, record: r}
}

func (s *Source) namesIn(dir string) []string {
	entries, _ := os.ReadDir(s.path(dir)) // a cache may be missing
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Name()
	}
	return ids
}

// Activate points the snapshot's environment at it, atomically, and returns that path. Compiling
// through it keeps the paths that code can see the same from commit to commit, as on a server.
func (s *Source) Activate(snapshot *Snapshot) (string, error) {
	link := s.path(environmentsDir, snapshot.Environment())
	target := filepath.Join("..", snapshotsDir, snapshot.ID, contentDir)
	if current, _ := os.Readlink(link); current == target {
		return link, nil
	}
	next := s.path(environmentsDir, ".next")
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.RemoveAll(next)); err != nil {
		return "", err
	}
	if err := os.Symlink(target, next); err != nil {
		return "", err
	}
	return link, os.Rename(next, link)
}

// Prune removes every snapshot but those given. With caches, it also removes the
// modules and stores that those do not use; a deploy that is still failing wants them kept.
func (s *Source) Prune(caches bool, keep ...string) {
	used := []string{filepath.Base(s.control.Dir)}
	for _, id := range keep {
		r, _ := readRecord(s.path(snapshotsDir, filepath.Base(id)))
		used = append(used, r.Stores...)
		for _, p := range r.Modules {
			used = append(used, p.Key, p.Store, p.Archive)
		}
	}
	s.setAside(keep)
	s.removeExcept(snapshotsDir, keep)
	s.removeExcept(scratchDir, nil)
	if caches {
		s.removeExcept(modulesDir, used)
		s.removeExcept(storesDir, used)
		s.blobs().Prune(used)
	}
	links, _ := filepath.Glob(s.path(environmentsDir, "*"))
	for _, link := range links {
		if _, err := os.Stat(link); err != nil {
			_ = os.Remove(link)
		}
	}
}

func (s *Source) removeExcept(dir string, keep []string) {
	entries, _ := os.ReadDir(s.path(dir))
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			if err := os.RemoveAll(s.path(dir, entry.Name())); err != nil {
				s.options.Log.Printf(diag.Warning, "Could not remove old code: %v", err)
			}
		}
	}
}
