package secret

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	public, _, _ := ed25519.GenerateKey(nil)
	file := File{public, NewKey(3)}
	line := strings.TrimSpace(string(file.Encode()))
	for text, want := range map[string]string{
		line:                                  "",
		"\ufeff  " + line + " \r\n":           "",
		line[:60] + "\n" + line[60:]:          "",
		" \n":                                 "is empty",
		"hunter2":                             "not a mesh secret",
		line[:len(line)-4]:                    "damaged",
		strings.ToLower(line):                 "damaged",
		"pullet-mesh-2:" + line[len(prefix):]: "newer pullet",
	} {
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path)
		if want == "" && (err != nil || string(got.Encode()) != line+"\n") || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyItsHostOpensASealedKey(t *testing.T) {
	var boxes [2]Box
	for i := range boxes {
		_, private, _ := ed25519.GenerateKey(nil)
		boxes[i], _ = BoxOf(private)
	}
	key := NewKey(2)
	sealed, err := key.Seal(boxes[0].Public())
	_, own := boxes[0].Open(sealed, 2, key.ID())
	_, other := boxes[1].Open(sealed, 2, key.ID())
	if err != nil || !own || other {
		t.Error(err, own, other)
	}
}
