// Package sighting owns what a relay publishes, and the choice among several relays' words.
// The mesh signs and carries it.
package sighting

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	format  = 1
	largest = 16 << 20 // unzipped

	// A sighting lasts for a few polls, and the time that it takes to make one and spread it.
	pollsToLive = 3
	leeway      = 10 * time.Second
)

// Sighting is what a relay found in git.
type Sighting struct {
	Version  int               `json:"version"`
	Repo     string            `json:"repo"` // see RepoName
	Time     time.Time         `json:"time"` // at which the relay began to ask; zero if git has never answered
	Poll     time.Duration     `json:"poll"`
	Heads    map[string]string `json:"heads"`
	Releases []Release         `json:"releases,omitempty"`
	Trouble  string            `json:"trouble,omitempty"` // why there is no later one

	Relay string `json:"-"` // whose it is, by its signature
}

// Key names a commit as deployed for a branch.
type Key struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Lock   string `json:"lock,omitempty"` // the digest of the modules asked for, or "" for whatever they are now
}

// Release is what the relay made of one Puppetfile.
type Release struct {
	Key
	Error   string   `json:"error,omitempty"`
	Modules []Module `json:"modules,omitempty"`
}

// Module is what one line came to. It holds no address, since that may hold a credential.
type Module struct {
	Name    string   `json:"name"`
	Line    string   `json:"line"` // a digest of what the line asks for
	Version string   `json:"version"`
	Commit  string   `json:"commit,omitempty"`
	Follows []string `json:"follows,omitempty"`
	Tip     string   `json:"tip,omitempty"`
	Archive string   `json:"archive,omitempty"` // its SHA-256
	Size    int64    `json:"size,omitempty"`    // of the archive
}

// RepoName is the part of an address that is the same by every route. It guards against naming another repo's relay by mistake.
func RepoName(address string) string {
	address = strings.TrimSuffix(strings.TrimRight(address, "/"), ".git")
	return path.Base(strings.ReplaceAll(address, ":", "/"))
}

// Encode gives the body of the record. Environments mostly share their modules, so it zips well.
func (s Sighting) Encode() ([]byte, error) {
	s.Version = format
	var body bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&body, gzip.DefaultCompression) // the level is valid
	err := errors.Join(json.NewEncoder(zipped).Encode(s), zipped.Close())
	return body.Bytes(), err
}

// Decode reads a relay's record.
func Decode(relay string, body []byte) (*Sighting, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	s := &Sighting{Relay: relay}
	if err := json.NewDecoder(io.LimitReader(unzipped, largest)).Decode(s); err != nil {
		return nil, err
	}
	if s.Version > format {
		return nil, errors.New("it was made by a newer pullet")
	}
	for branch, commit := range s.Heads {
		if !plumbing.IsHash(commit) {
			return nil, fmt.Errorf("the tip of %q is not a commit", branch)
		}
	}
	return s, nil
}

// IsFresh reports whether the sighting can stand in for git. One from the future cannot, or a wrong clock would make it last.
func (s *Sighting) IsFresh(now time.Time) bool {
	return now.Sub(s.Time).Abs() < pollsToLive*s.Poll+leeway
}

// Find gives the release with that key, or nil.
func (s *Sighting) Find(key Key) *Release {
	i := slices.IndexFunc(s.Releases, func(r Release) bool { return r.Key == key })
	if i < 0 {
		return nil
	}
	return &s.Releases[i]
}

// Contradicts reports whether two sightings differ on anything that both cover.
func (s *Sighting) Contradicts(other *Sighting) bool {
	sameTip := func(a, b Module) bool { return a.Follows == nil || a.Commit == b.Commit }
	return !maps.Equal(s.Heads, other.Heads) || slices.ContainsFunc(s.Releases, func(r Release) bool {
		theirs := other.Find(r.Key)
		bothHaveIt := theirs != nil && theirs.Error == "" && r.Error == ""
		return bothHaveIt && !slices.EqualFunc(r.Modules, theirs.Modules, sameTip)
	})
}

// Usable gives the fresh sightings, newest first. One that a later sighting contradicts is left
// out, even if the later has lapsed: a relay that polls seldom must not take a host back.
func Usable(all []*Sighting, now time.Time) (usable []*Sighting) {
	all = slices.DeleteFunc(slices.Clone(all), func(s *Sighting) bool { return s.Time.After(now) && !s.IsFresh(now) })
	slices.SortFunc(all, func(a, b *Sighting) int { return b.Time.Compare(a.Time) })
	for i, s := range all {
		if s.IsFresh(now) && !slices.ContainsFunc(all[:i], s.Contradicts) {
			usable = append(usable, s)
		}
	}
	return usable
}

// WhyUnusable says what is wrong with a sighting that Usable left out.
func (s *Sighting) WhyUnusable(now time.Time) string {
	why := "another relay has seen git change since it looked"
	switch {
	case s.IsFresh(now):
	case s.Time.IsZero():
		why = "it has not reached git"
	case s.Time.After(now):
		why = "its clock is ahead of this host's"
	default:
		why = "it last reached git at " + s.Time.UTC().Format(time.DateTime) + " UTC"
	}
	if s.Trouble != "" {
		why += " (" + s.Trouble + ")"
	}
	return why
}
