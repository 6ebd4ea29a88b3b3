package drift

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier"
	"example.com/pullet/internal/puppet/catalog"
)

// bench is a Watcher on a temporary folder. A resource's title is its path there.
type bench struct {
	*testing.T
	*Watcher
	dir        string
	due        chan struct{}
	overflowed chan struct{}
	troubles   sync.Map
}

// marker is a managed file by whose change a test knows that all earlier events have been dealt with.
const marker = "marker"

// newBench watches files, and below those whose names end in a slash.
func newBench(t *testing.T, names ...string) *bench {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir(), due: make(chan struct{}, 1), overflowed: make(chan struct{}, 1)}
	b.Watcher = New(Hooks{
		Due:        func([]string) { signal(b.due) },
		Overflowed: func() { signal(b.overflowed) },
		Trouble:    func(trouble Trouble, err error) { b.troubles.Store(trouble, fmt.Sprint(err)) },
	})
	b.locks = []string{filepath.Join(b.dir, "lock")}
	var touches []applier.Touch
	for _, name := range append(names, marker) {
		touch := applier.Touch{Resource: &catalog.Resource{Ref: ref(name)}, Path: filepath.Join(b.dir, name)}
		if strings.HasSuffix(name, "/") {
			touch.Below = func(relative string) bool { return !strings.HasSuffix(relative, ".ignored") }
			b.shell("mkdir -p " + name)
		} else {
			b.shell("mkdir -p " + filepath.Dir(name) + "; [ -e " + name + " ] || echo managed >" + name)
		}
		touches = append(touches, touch)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { b.Watcher.Run(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
	b.Gate(nil)
	b.Follow(touches)
	return b
}

func ref(name string) catalog.Ref { return catalog.Ref{Type: "File", Title: name} }

func (b *bench) shell(script string) {
	b.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = b.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (b *bench) await(c <-chan struct{}, what string) {
	b.Helper()
	select {
	case <-c:
	case <-time.After(time.Minute):
		b.Fatal("no word of " + what)
	}
}

// gives checks that these resources are handed out, and no other before a later change to the marker is.
func (b *bench) gives(want ...string) {
	b.Helper()
	var got []string
	takeUntil := func(wanted ...string) {
		for slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(got, name) }) {
			b.await(b.due, fmt.Sprint(wanted, "; got ", got))
			for _, ref := range b.Take() {
				got = append(got, ref.Title)
			}
			b.Gate(nil)
			b.Finish()
		}
	}
	takeUntil(want...)
	b.shell("echo >>" + marker)
	takeUntil(marker)
	slices.Sort(got)
	if got = slices.DeleteFunc(slices.Compact(got), func(name string) bool { return name == marker }); !slices.Equal(got, want) {
		b.Errorf("it gives %q, want %q", got, want)
	}
}

// ownChange is what a run does to a resource.
func (b *bench) ownChange(name, script string) {
	g := b.Gate(nil)
	if err := g.Enter(b.Context(), applier.Step{Resource: ref(name), Properties: []string{"content"}}); err != nil {
		b.Fatal(err)
	}
	b.shell(script)
	g.Leave(b.Context(), ref(name), false)
}

func TestEachWayToChangeAFileIsNoticed(t *testing.T) {
	for script, want := range map[string][]string{
		"echo x >a/b/f":                             {"a/b/f"},
		"echo x >new; mv new a/b/f":                 {"a/b/f"},
		"mv a/b/f a/b/f~; echo x >a/b/f; rm a/b/f~": {"a/b/f"},
		"rm a/b/f":               {"a/b/f"},
		"chmod 600 a/b/f":        {"a/b/f"},
		"ln -sf /dev/null a/b/f": {"a/b/f"},
		"mv a moved":             {"a/b/f", "a/other"},
		"echo x >tree/stray":     {"tree/"},
		"mkdir -p tree/new/deep": {"tree/"},
		"echo x >tree/a.ignored; echo x >a/b/g; cat a/b/f": nil,
	} {
		t.Run(script, func(t *testing.T) {
			b := newBench(t, "a/b/f", "a/other", "tree/")
			b.shell(script)
			b.gives(want...)
		})
	}
}

func TestAFolderThatIsMadeAgainIsWatchedAgain(t *testing.T) {
	b := newBench(t, "a/b/f")
	b.shell("rm -r a")
	b.gives("a/b/f")
	b.ownChange("a/b/f", "mkdir -p a/b; echo managed >a/b/f")
	b.gives()
	b.shell("echo x >a/b/f")
	b.gives("a/b/f")
}

func TestOwnWritesAreIgnoredButNotAnEditRightAfter(t *testing.T) {
	b := newBench(t, "f", "tree/")
	b.ownChange("f", "echo mended >new; mv new f")
	b.gives()
	b.ownChange("f", "echo mended >new; mv new f")
	b.shell("echo someone else >f")
	b.gives("f")
}

func TestNothingIsGivenWhileAPackageManagerHoldsItsLock(t *testing.T) {
	b := newBench(t, "f")
	lock, err := os.Create(b.locks[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := unix.FcntlFlock(lock.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		t.Fatal(err)
	}
	b.shell("echo x >f")
	for began := time.Now(); time.Since(began) < 3*quietTime; time.Sleep(quietTime / 4) {
		if taken := b.Take(); taken != nil {
			t.Fatalf("it gives %v", taken)
		}
	}
	_ = lock.Close()
	b.gives("f")
}

func TestAFightIsFlagged(t *testing.T) {
	b := newBench(t, "f")
	for i := range mendsInAFight {
		if trouble, _ := b.troubles.Load(Fight); trouble != "<nil>" {
			t.Fatalf("after %d mends: %v", i, trouble)
		}
		b.shell("echo someone else >f")
		for b.Take() == nil {
			b.await(b.due, "the edit")
		}
		b.ownChange("f", "echo managed >f")
		b.Finish()
	}
	if trouble, _ := b.troubles.Load(Fight); !strings.Contains(trouble.(string), b.dir+"/f (File[f])") {
		t.Errorf("the trouble is %v", trouble)
	}
	b.review(time.Now().Add(time.Hour))
	if trouble, _ := b.troubles.Load(Fight); trouble != "<nil>" {
		t.Errorf("an hour later: %v", trouble)
	}
}

func TestAnOverflowAsksForAFullRun(t *testing.T) {
	b := newBench(t)
	b.mu.Lock()
	b.hear(event{watch: -1, mask: unix.IN_Q_OVERFLOW})
	b.mu.Unlock()
	b.await(b.overflowed, "the overflow")
}

func TestRunningOutOfWatchesIsSaid(t *testing.T) {
	b := newBench(t)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.files.addWatch = func(int, string, uint32) (int, error) { return -1, unix.ENOSPC }
	b.watchFolders()
	if trouble, _ := b.troubles.Load(FilesUnwatched); !strings.Contains(trouble.(string), "max_user_watches") {
		t.Errorf("the trouble is %v", trouble)
	}
}

func FuzzParseEvents(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00ab\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if events := parseEvents(data); len(events) > len(data)/unix.SizeofInotifyEvent {
			t.Errorf("%d bytes give %d events", len(data), len(events))
		}
	})
}
