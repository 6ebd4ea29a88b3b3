package objects

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// readIndex reads a pack's index: see gitformat-pack(5). One of version 1 has no signature.
func readIndex(file io.Reader) (*idxfile.MemoryIndex, error) {
	const signature = "\xfftOc"
	from := bufio.NewReader(file)
	if start, _ := from.Peek(len(signature)); string(start) != signature {
		return readFirstIndex(from)
	}
	index := idxfile.NewMemoryIndex()
	return index, idxfile.NewDecoder(from).Decode(index)
}

func readFirstIndex(from io.Reader) (*idxfile.MemoryIndex, error) {
	var fanout [256]uint32
	if err := binary.Read(from, binary.BigEndian, &fanout); err != nil {
		return nil, err
	}
	var index idxfile.Writer
	for range fanout[len(fanout)-1] {
		var entry struct {
			Offset uint32
			Hash   plumbing.Hash
		}
		if err := binary.Read(from, binary.BigEndian, &entry); err != nil {
			return nil, err
		}
		index.Add(entry.Hash, uint64(entry.Offset), 0)
	}
	var ofPack plumbing.Hash
	if _, err := io.ReadFull(from, ofPack[:]); err != nil {
		return nil, err
	}
	if err := index.OnFooter(ofPack); err != nil {
		return nil, err
	}
	return index.Index()
}
