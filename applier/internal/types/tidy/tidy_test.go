package tidy_test

import (
	"os"
	"testing"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestRemovesWhatIsOldOrLarge(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"old.log": "", "new.log": "", "sub/big.log": "0123456789", "big.txt": "0123456789", "managed.log": "0123456789"} {
		applytest.Write(t, dir+"/"+name, content)
	}
	if err := os.Chtimes(dir+"/old.log", time.Now(), time.Now().Add(-25*time.Hour)); err != nil {
		t.Fatal(err)
	}
	applytest.Twice(t, applier.Options{},
		applytest.Declare("tidy", dir, "recurse", true, "matches", "*.log", "age", "1d", "type", "mtime", "size", "10b"),
		applytest.Declare("file", dir+"/managed.log"),
	).Want(t, "success File["+dir+"/sub/big.log]/ensure", "success File["+dir+"/old.log]/ensure")
	applytest.Refused(t, "Invalid tidy size", applytest.Declare("tidy", dir, "size", "99999999999t"))
}
