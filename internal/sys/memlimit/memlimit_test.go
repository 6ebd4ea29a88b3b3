package memlimit

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// watchWith is a watch on a host that can spare only the least, which no timer drives.
func watchWith(t *testing.T) *watch {
	runtime.GC()
	w := &watch{before: read("/gc/heap/live:bytes"), spare: least}
	w.ctx, w.cancel = context.WithCancelCause(t.Context())
	return w
}

func TestOnlyWhatIsHeldCounts(t *testing.T) {
	w := watchWith(t)
	held := make([]byte, 2*least)
	if limit, exceeded := w.exceeded(); !exceeded || limit != least {
		t.Errorf("holding twice the limit: limit %d, exceeded %t", limit, exceeded)
	}
	runtime.KeepAlive(held)
	if _, exceeded := w.exceeded(); exceeded {
		t.Error("garbage passed the limit")
	}
}

func TestCgroupLimit(t *testing.T) {
	root := t.TempDir()
	for file, text := range map[string]string{
		"system.slice/memory.max":                "5000\n",
		"system.slice/pullet.service/memory.max": "max\n",
		"memory/old/memory.limit_in_bytes":       "7000\n",
	} {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string]uint64{
		"0::/system.slice/pullet.service\n": 5000,
		"3:cpu:/other\n4:memory:/old\n":     7000,
		"0::/\n":                            1<<64 - 1,
	} {
		if got := cgroupLimit(root, groups); got != want {
			t.Errorf("%q: got %d, want %d", groups, got, want)
		}
	}
}
