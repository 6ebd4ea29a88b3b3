package gitsync

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Lock says what each module of a Puppetfile came to, by the module's name: a git module's commit,
// a Forge module's version, a tarball's SHA-256. It holds no address and no credential, so peers may see it.
type Lock map[string]string

// Digest is the same on every host for the same modules. It is empty if there are none.
func (l Lock) Digest() string {
	if len(l) == 0 {
		return ""
	}
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(l)) {
		_, _ = fmt.Fprintf(digest, "%q %q\n", name, l[name])
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// Lock gives the modules that the snapshot holds.
func (s *Snapshot) Lock() Lock { return lockOf(s.record.Modules) }

func lockOf(modules []pin) Lock {
	lock := Lock{}
	for _, p := range modules {
		switch {
		case p.Commit != "":
			lock[p.Name] = p.Commit
		case p.Version != localVersion:
			lock[p.Name] = p.Version
		}
	}
	return lock
}

// DeployLocked is Deploy with exactly the modules of lock, wherever their branches have moved since.
// A snapshot on disk that fits is reused with no network.
//
// The lock may be a peer's word, so it only chooses among what the Puppetfile allows: it cannot add a module,
// change a pinned version, or name a commit outside the history of the module's ref.
func (s *Source) DeployLocked(ctx context.Context, revision Revision, lock Lock, known ...string) (*Snapshot, error) {
	if err := s.checkSignature(ctx, revision.Commit); err != nil {
		return nil, err
	}
	snapshot := s.findLocked(revision, lock)
	if snapshot == nil {
		exact := Lock{} // nil would mean no lock at all
		maps.Copy(exact, lock)
		var err error
		snapshot, err = s.build(ctx, revision, exact, s.earlier(revision.Branch, known))
		if err != nil {
			return nil, err
		}
	}
	s.announce(snapshot)
	return snapshot, nil
}

// findLocked looks on disk for an intact snapshot of the revision with those modules.
func (s *Source) findLocked(revision Revision, lock Lock) *Snapshot {
	for _, id := range s.namesIn(snapshotsDir) {
		if !strings.HasPrefix(id, fmt.Sprintf("%.12s-", revision.Commit)) {
			continue
		}
		r, err := readRecord(s.path(snapshotsDir, id))
		if err != nil || r.Revision != revision || !maps.Equal(lockOf(r.Modules), lock) {
			continue
		}
		if snapshot, err := s.Snapshot(id); err == nil {
			return snapshot
		}
	}
	return nil
}

// earlier gives the record of the first known snapshot of a branch, or nil.
func (s *Source) earlier(branch string, known []string) *record {
	for _, id := range known {
		r, err := readRecord(s.path(snapshotsDir, filepath.Base(id)))
		if err == nil && r.Revision.Branch == branch {
			return &r
		}
	}
	return nil
}

// mustMatch refuses modules that are not the lock's.
func (l Lock) mustMatch(found Lock) error {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if l[name] != found[name] {
			return fmt.Errorf("module %s is %s by the Puppetfile, but the release has %q", name, found[name], l[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if found[name] == "" {
			return fmt.Errorf("the release has a module %q, which the Puppetfile lacks", name)
		}
	}
	return nil
}
