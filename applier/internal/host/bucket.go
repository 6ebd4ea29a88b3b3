package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// DefaultBucket is the directory of the filebucket named "puppet", or "" if nothing may be kept.
func (h *Host) DefaultBucket() string {
	if h.StateDir == "" {
		return ""
	}
	return filepath.Join(h.StateDir, "clientbucket")
}

// BucketDir gives the directory that holds a checksum's content, laid out as Puppet lays it out.
func BucketDir(bucket, sum string) string {
	return filepath.Join(bucket, strings.Join(strings.Split(sum[:8], ""), "/"), sum)
}

// Backup copies a file, if there is one, into the default filebucket.
func (h *Host) Backup(path string) error {
	if h.StateDir == "" {
		return nil
	}
	if _, err := Bucket(h.DefaultBucket(), path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Bucket copies a file into a filebucket, and returns its checksum.
func Bucket(bucket, path string) (string, error) {
	f, err := OpenFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, f)
	if err != nil {
		return "", err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	dir := BucketDir(bucket, sum)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	e, err := Locate(filepath.Join(dir, "contents"), false)
	if err != nil {
		return "", err
	}
	defer e.Close()
	private := Perm{Mode: new(uint32(0o400))}
	if _, err := e.Stat(); err != nil {
		if err := e.Replace(io.NewSectionReader(f, 0, size), private, nil); err != nil {
			return "", err
		}
	}
	paths := Entry{e.Dir, "paths", filepath.Join(dir, "paths")}
	known, _ := os.ReadFile(paths.Path)
	if strings.Contains("\n"+string(known), "\n"+path+"\n") {
		return sum, nil
	}
	return sum, paths.Replace(strings.NewReader(string(known)+path+"\n"), private, nil)
}
