package gitsync

import (
	"os"
	"path/filepath"
	"slices"
)

// worthSparing is the number of files from which turning an old snapshot into the next pays for checking it.
const worthSparing = 1000

// setAside keeps one large snapshot that is no longer wanted, to be made into a later one. It is no snapshot from then on.
func (s *Source) setAside(keep []string) {
	for _, id := range s.namesIn(snapshotsDir) {
		if slices.Contains(keep, id) {
			continue
		}
		r, err := readRecord(s.path(snapshotsDir, id))
		if err == nil && r.Entries >= worthSparing && os.Rename(r.dir, s.path(spareDir)) == nil { // it fails if there is one
			return
		}
	}
}

// takeSpare moves the spare's files to dir, and gives its record. It gives nil if there is none that is intact.
func (s *Source) takeSpare(dir string) *record {
	defer os.RemoveAll(s.path(spareDir))
	r, err := intact(s.path(spareDir))
	if err != nil || os.Rename(filepath.Join(r.dir, contentDir), dir) != nil {
		return nil
	}
	return &r
}
