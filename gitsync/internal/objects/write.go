package objects

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"example.com/pullet/internal/sys/atomicfile"
)

// Origin says where a pack came from, and starts its name. A commit from git comes with all that
// lies behind it; one from peers comes with its history, but only its own files.
type Origin string

// The origins.
const (
	FromGit   Origin = "pack"
	FromPeers Origin = "peer"
)

func (o Origin) made(path string) bool { return strings.HasPrefix(filepath.Base(path), string(o)) }

const (
	// MaxPack is the most bytes that one fetch may bring.
	MaxPack = 4 << 30

	unfinished = "tmp_pack_"
	// When there are so many packs, all but the largest few are merged.
	mergeAt, leftAlone = 24, 4
)

// Incoming is a pack that is being written. No reader sees it before Keep.
type Incoming struct {
	file   *os.File
	out    *bufio.Writer
	size   int64
	dir    string
	origin Origin

	// Of a pack that is built by Add.
	index  *idxfile.Writer
	count  uint32
	zipper *zlib.Writer
}

// Receive starts a pack in an objects folder. The caller either writes one whole, or adds objects; and then closes it.
func Receive(dir string, origin Origin) (*Incoming, error) {
	folder := filepath.Join(dir, "pack")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, unfinished)
	if err != nil {
		return nil, err
	}
	return &Incoming{file: file, out: bufio.NewWriterSize(file, 64<<10), dir: dir, origin: origin}, nil
}

// Sweep removes the packs that killed writers left. No other writer may be at work.
func Sweep(dir string) {
	entries, _ := os.ReadDir(filepath.Join(dir, "pack")) // there may be none yet
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), unfinished) {
			_ = os.Remove(filepath.Join(dir, "pack", entry.Name()))
		}
	}
}

// Close drops the pack, unless it was kept.
func (in *Incoming) Close() {
	_ = in.file.Close()
	_ = os.Remove(in.file.Name())
}

func (in *Incoming) Write(p []byte) (int, error) {
	in.size += int64(len(p))
	if in.size > MaxPack {
		return 0, fmt.Errorf("the repository is larger than %d GiB", MaxPack>>30)
	}
	return in.out.Write(p)
}

const countOffset = 8 // in a pack's header

// Add writes one object, whose hash the caller has checked.
func (in *Incoming) Add(hash plumbing.Hash, kind plumbing.ObjectType, size int64, content io.Reader) error {
	if in.index == nil {
		in.index = &idxfile.Writer{}
		in.zipper, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
		if _, err := io.WriteString(in, "PACK\x00\x00\x00\x02\x00\x00\x00\x00"); err != nil {
			return err
		}
	}
	offset, checksum := in.size, crc32.NewIEEE()
	entry := io.MultiWriter(in, checksum)
	// The type and the size's low four bits, then the rest of the size as a varint.
	header := []byte{byte(kind)<<4 | byte(size&0xf)}
	if rest := uint64(size) >> 4; rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, rest)
	}
	if _, err := entry.Write(header); err != nil {
		return err
	}
	in.zipper.Reset(entry)
	_, err := io.CopyN(in.zipper, content, size)
	if err := errors.Join(err, in.zipper.Close()); err != nil {
		return err
	}
	in.index.Add(hash, uint64(offset), checksum.Sum32())
	in.count++
	return nil
}

// Keep makes the pack part of the store, durably.
func (in *Incoming) Keep() error {
	if in.size == 0 {
		return nil
	}
	if err := in.out.Flush(); err != nil {
		return err
	}
	finish := in.finishBuilt
	if in.index == nil {
		finish = in.indexReceived
	}
	if err := finish(); err != nil {
		return err
	}
	index, err := in.index.Index()
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if _, err := idxfile.NewEncoder(&encoded).Encode(index); err != nil {
		return err
	}
	// Readers look for the pack, so it comes last.
	path := filepath.Join(in.dir, "pack", fmt.Sprintf("%s-%x", in.origin, index.PackfileChecksum))
	if err := errors.Join(in.file.Sync(), atomicfile.Write(path+".idx", encoded.Bytes(), 0o600)); err != nil {
		return err
	}
	if err := os.Rename(in.file.Name(), path+".pack"); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

func (in *Incoming) indexReceived() error {
	if _, err := in.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	in.index = &idxfile.Writer{}
	parser, err := packfile.NewParser(packfile.NewScanner(in.file), in.index)
	if err == nil {
		_, err = parser.Parse()
	}
	if err != nil {
		return fmt.Errorf("the server's pack cannot be read: %w", err)
	}
	return nil
}

// finishBuilt fills in the count, which was not known at the start, and appends the checksum.
func (in *Incoming) finishBuilt() error {
	if _, err := in.file.WriteAt(binary.BigEndian.AppendUint32(nil, in.count), countOffset); err != nil {
		return err
	}
	digest := sha1.New()
	if _, err := io.Copy(digest, io.NewSectionReader(in.file, 0, in.size)); err != nil {
		return err
	}
	checksum := digest.Sum(nil)
	if _, err := in.file.Write(checksum); err != nil {
		return err
	}
	return in.index.OnFooter(plumbing.Hash(checksum))
}

// Tidy merges small packs once there are many, since each fetch adds one and each reader opens all.
func Tidy(dir string, origin Origin) error {
	paths := slices.DeleteFunc(packsIn(dir), func(path string) bool { return !origin.made(path) })
	if len(paths) < mergeAt {
		return nil
	}
	sizes := map[string]int64{}
	for _, path := range paths {
		if info, err := os.Stat(path + ".pack"); err == nil {
			sizes[path] = info.Size()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	small := paths[leftAlone:]

	merged, err := Receive(dir, origin)
	if err != nil {
		return err
	}
	defer merged.Close()
	if err := Use(dir, func(db *DB) error { return db.copyPacks(small, merged) }); err != nil {
		return err
	}
	if err := merged.Keep(); err != nil {
		return err
	}
	index, _ := merged.index.Index() // Keep has made it
	for _, path := range small {
		if !strings.HasSuffix(path, fmt.Sprintf("%x", index.PackfileChecksum)) {
			err = errors.Join(err, os.Remove(path+".pack"), os.Remove(path+".idx"))
		}
	}
	return err
}

func (db *DB) copyPacks(paths []string, to *Incoming) error {
	copied := map[plumbing.Hash]bool{}
	for _, p := range db.packs {
		if !slices.Contains(paths, p.path) {
			continue
		}
		for _, hash := range p.hashes() {
			if copied[hash] {
				continue
			}
			copied[hash] = true
			err := db.Read(hash, func(found plumbing.EncodedObject, content io.Reader) error {
				return to.Add(hash, found.Type(), found.Size(), content)
			})
			if err != nil {
				return err
			}
		}
	}
	if len(copied) == 0 {
		return fmt.Errorf("%w: its packs have no index", ErrUnreadable)
	}
	return nil
}

// Read calls use on the content of any object.
func (db *DB) Read(hash plumbing.Hash, use func(plumbing.EncodedObject, io.Reader) error) error {
	found, err := db.Get(plumbing.AnyObject, hash)
	if err != nil {
		return err
	}
	content, err := found.Reader()
	if err != nil {
		return fmt.Errorf("%w: %.12s: %w", ErrUnreadable, hash, err)
	}
	defer content.Close()
	return use(found, damageNoting{content})
}

// damageNoting lets a caller tell a failed read from a failed write.
type damageNoting struct{ io.Reader }

func (d damageNoting) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return n, err
}
