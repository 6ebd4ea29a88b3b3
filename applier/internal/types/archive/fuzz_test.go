package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"testing"
)

func FuzzUnpackStaysInItsFolder(f *testing.F) {
	f.Add("a", "..", "a/evil", byte(tar.TypeSymlink))
	f.Add("a/b", "../..", "a/b/evil", byte(tar.TypeSymlink))
	f.Add("a", "../victim", "a", byte(tar.TypeLink))
	f.Add("a", "../victim", "a", byte(tar.TypeSymlink))
	f.Fuzz(func(t *testing.T, first, target, second string, kind byte) {
		var data bytes.Buffer
		w := tar.NewWriter(&data)
		if errors.Join(w.WriteHeader(&tar.Header{Name: first, Linkname: target, Typeflag: kind, Mode: 0o755}),
			w.WriteHeader(&tar.Header{Name: second, Mode: 0o755}), w.Close()) != nil {
			return
		}
		top := t.TempDir()
		if err := errors.Join(os.Mkdir(top+"/in", 0o755), os.WriteFile(top+"/victim", data.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(top + "/victim")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = file.Close() }()
		_ = unpack(t.Context(), file, tarFormat, top+"/in", nil) // with no inspection first; it may fail
		after, _ := os.ReadFile(top + "/victim")
		if left, _ := os.ReadDir(top); len(left) != 2 || !bytes.Equal(after, data.Bytes()) {
			t.Errorf("something outside changed: %v", left)
		}
	})
}
