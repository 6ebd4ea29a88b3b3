package peers

import (
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// Whole exchanges, with honest peers and others, are tested in gitsync.
func FuzzParseEntries(f *testing.F) {
	f.Add([]byte("\x03\x02hi\x02\x00"))
	f.Add(append(appendHeader(nil, plumbing.BlobObject, chunkSize+1), plumbing.ZeroHash[:]...))
	f.Fuzz(func(t *testing.T, answer []byte) {
		entries, _ := parseEntries(answer)
		for _, e := range entries {
			if !e.isLarge() && (int64(len(e.content)) != e.size || plumbing.ComputeHash(e.kind, e.content) != e.hash) {
				t.Errorf("%+v would be taken under another's hash", e)
			}
		}
	})
}
