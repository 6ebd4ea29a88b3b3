package file

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
	"time"
)

const liteBytes = 512 // how much a "lite" checksum reads

func (f *file) checksumKind() string { return f.d.StringOr("checksum", "sha256") }

// digest is a checksum being computed.
type digest struct {
	hash.Hash
	kind string
	room int // bytes still to take, or negative for all
}

// newHash returns nil for the kinds that are not digests: mtime, ctime and none.
func newHash(kind string) func() hash.Hash {
	switch strings.TrimSuffix(kind, "lite") {
	case "sha256":
		return sha256.New
	case "md5":
		return md5.New
	case "sha1":
		return sha1.New
	case "sha224":
		return sha256.New224
	case "sha384":
		return sha512.New384
	case "sha512":
		return sha512.New
	}
	return nil
}

func newDigest(kind string) *digest {
	d := &digest{newHash(kind)(), kind, -1}
	if strings.HasSuffix(kind, "lite") {
		d.room = liteBytes
	}
	return d
}

func (d *digest) Write(p []byte) (int, error) {
	taken := p
	if d.room >= 0 {
		taken = p[:min(len(p), d.room)]
		d.room -= len(taken)
	}
	_, err := d.Hash.Write(taken)
	return len(p), err
}

// String gives Puppet's form, "{kind}hex".
func (d *digest) String() string { return "{" + d.kind + "}" + hex.EncodeToString(d.Sum(nil)) }

func sum(kind string, r io.Reader) (string, error) {
	d := newDigest(kind)
	if d.room >= 0 {
		r = io.LimitReader(r, liteBytes)
	}
	_, err := io.Copy(d, r)
	return d.String(), err
}

func sumFile(kind, path string, s status) (string, error) {
	switch kind {
	case "mtime":
		return "{mtime}" + timestamp(s.mtime), nil
	case "ctime":
		return "{ctime}" + timestamp(s.ctime), nil
	case "none":
		return "{none}", nil
	}
	if newHash(kind) == nil {
		return "", fmt.Errorf("Invalid checksum type '%s'", kind)
	}
	r, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer r.Close()
	return sum(kind, r)
}

// splitChecksum takes "{kind}value" apart.
func splitChecksum(text string) (kind, value string) {
	kind, value, _ = strings.Cut(strings.TrimPrefix(text, "{"), "}")
	return kind, value
}

func validChecksum(kind, value string) bool {
	if create := newHash(kind); create != nil {
		return len(value) == 2*create().Size() && strings.Trim(value, "0123456789abcdef") == ""
	}
	_, ok := parseTime(value)
	return ok || kind == "none" && value == ""
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{timeLayout, "2006-01-02 15:04:05 MST", time.RFC3339, time.RFC1123, time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// satisfies reports whether a file's checksum is the one wanted or, for a time, no earlier.
func satisfies(current, wanted string) bool {
	kind, want := splitChecksum(wanted)
	if newHash(kind) != nil {
		return current == wanted
	}
	_, have := splitChecksum(current)
	haveTime, _ := parseTime(have)
	wantTime, ok := parseTime(want)
	return ok && !haveTime.Before(wantTime)
}
