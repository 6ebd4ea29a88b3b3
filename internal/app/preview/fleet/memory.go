package fleet

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	keySize = 32
	// largestDossier bounds what is unpacked of one host's file.
	largestDossier = 64 << 20
	// forgetAfter is how long a host's file stays if nothing rewrites it.
	forgetAfter = 30 * 24 * time.Hour
)

// Memory is a folder that has, for each host, the compiles that passed at its last check, and at the base of its last plan.
//
// It holds no catalog and no digest of any input: only the names of what was read, and one keyed seal over
// those, what they held, and the outcome. A file that is lost, damaged or another binary's only costs a compile.
type Memory struct {
	dir string
	key []byte
	// premises covers what every verdict depends on, and no compile records.
	premises []byte
	log      diag.Log

	decrypted  sync.Map // see eyamlAnswer
	complained sync.Once
}

// OpenMemory opens the folder of earlier passes for a tree, and makes it if need be.
func (t *Tree) OpenMemory(dir string) (*Memory, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	key, err := readOrMakeKey(filepath.Join(dir, "key"))
	if err != nil {
		return nil, err
	}
	m := &Memory{dir: dir, key: key, log: t.Log}
	if m.premises, err = t.premises(m.newSeal()); err != nil {
		return nil, err
	}
	m.forgetOld()
	return m, nil
}

func readOrMakeKey(path string) ([]byte, error) {
	key, err := os.ReadFile(path)
	if err == nil && len(key) == keySize {
		return key, nil
	}
	key = make([]byte, keySize)
	_, _ = rand.Read(key) // it cannot fail
	return key, atomicfile.Write(path, key, 0o600)
}

func (m *Memory) newSeal() hash.Hash { return hmac.New(sha256.New, m.key) }

// premises covers the program, its settings, the policy, and modules' Ruby, which validation searches for types and providers.
func (t *Tree) premises(seal hash.Hash) ([]byte, error) {
	settings, err := json.Marshal(t.Config)
	if err != nil {
		return nil, err
	}
	policy, err := t.readIfThere(policyFile)
	if err != nil {
		return nil, err
	}
	// That token turns hiera_vault off, and its placeholders with it.
	_, _ = fmt.Fprintf(seal, "%q %q %q %t", settings, policy, t.name, os.Getenv("VAULT_TOKEN") == "IGNORE-VAULT")
	program, err := programDigest()
	if err != nil {
		return nil, err
	}
	_, _ = seal.Write(program)
	for _, module := range t.Modules {
		if err := sealFolder(seal, filepath.Join(module.Dir, "lib"), module.Name, 0); err != nil {
			return nil, err
		}
	}
	return seal.Sum(nil), nil
}

// programDigest tells one build from another, which a version does not.
var programDigest = sync.OnceValues(func() ([]byte, error) {
	digest := sha256.New()
	err := sealFile(digest, "/proc/self/exe")
	return digest.Sum(nil), err
})

func sealFile(seal hash.Hash, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := io.Copy(seal, f)
	_, _ = fmt.Fprintln(seal, size)
	return err
}

// sealFolder follows links, as Ruby does. Name stands for the path, which differs from checkout to checkout.
func sealFolder(seal hash.Hash, path, name string, depth int) error {
	const deepest = 32
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case depth > deepest:
		return fmt.Errorf("%s is more than %d folders deep", path, deepest)
	}
	_, _ = fmt.Fprintf(seal, "%q %d", name, info.Mode().Type())
	if info.Mode().IsRegular() {
		return sealFile(seal, path)
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(entries); i++ {
		err = sealFolder(seal, filepath.Join(path, entries[i].Name()), name+"/"+entries[i].Name(), depth+1)
	}
	return err
}

func (m *Memory) forgetOld() {
	entries, _ := os.ReadDir(m.dir) // what cannot be listed or removed only takes up room
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && entry.Name() != "key" && time.Since(info.ModTime()) > forgetAfter {
			_ = os.Remove(filepath.Join(m.dir, entry.Name()))
		}
	}
}

// dossier is one host's file, and what is to replace it. A nil one recalls and keeps nothing.
type dossier struct {
	memory  *Memory
	path    string
	earlier []sealed
	current []sealed // the passes that this command has recalled or made
	changed bool
	// lastAsked is the questions of the pass that was last recalled.
	lastAsked storedQuestions
}

// sealed is one pass. In a file it is a line: the seal in hex, a space and the pass.
// The file needs no version, since the seal covers the program.
type sealed struct {
	Pass json.RawMessage
	Seal []byte
}

// open reads a host's file. Each shelf has its own.
func (m *Memory) open(h *Host, shelf string) *dossier {
	if m == nil {
		return nil
	}
	name := sha256.Sum256([]byte(h.Label()))
	d := &dossier{memory: m, path: filepath.Join(m.dir, shelf+hex.EncodeToString(name[:16])+".gz")}
	packed, err := os.ReadFile(d.path)
	if err != nil {
		return d
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return d
	}
	lines, _ := io.ReadAll(io.LimitReader(unpacker, largestDossier)) // what is damaged fails its seal
	for line := range bytes.Lines(lines) {
		sealInHex, pass, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
		if seal, err := hex.AppendDecode(nil, sealInHex); err == nil {
			d.earlier = append(d.earlier, sealed{pass, seal})
		}
	}
	return d
}

var packers = sync.Pool{New: func() any {
	packer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return packer
}}

// save leaves the file of a host that fails as it is, for when the mistake has been undone.
func (d *dossier) save() {
	if d == nil || !d.changed {
		return
	}
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	for _, pass := range d.current {
		_, _ = fmt.Fprintf(packer, "%x %s\n", pass.Seal, []byte(pass.Pass)) // Close reports a failure
	}
	err := packer.Close()
	if err == nil {
		err = os.WriteFile(d.path, packed.Bytes(), 0o600) // a torn file fails its seals, so it need not be replaced atomically
	}
	if err != nil {
		d.memory.complained.Do(func() { d.memory.log.Printf(diag.Notice, "Could not remember which hosts have passed: %v", err) })
	}
}
