package host

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// onlyHolds checks that dir has nothing but the file x, with this content.
func onlyHolds(t *testing.T, dir, want string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if got, _ := os.ReadFile(dir + "/x"); err != nil || len(entries) != 1 || string(got) != want {
		t.Errorf("the folder has %v, and x holds %q, want %q", entries, got, want)
	}
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) { f(); return 0, io.EOF }

func TestWriteIsAllOrNothing(t *testing.T) {
	dir, h := t.TempDir(), &Host{}
	check(t, os.WriteFile(dir+"/x", []byte("old"), 0o600), os.Chmod(dir+"/x", 0o640))
	if err := h.WriteFrom(dir+"/x", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(unix.ENOSPC)), Perm{}); !errors.Is(err, unix.ENOSPC) {
		t.Errorf("a failed write gives %v", err)
	}
	onlyHolds(t, dir, "old")

	reader, err := os.Open(dir + "/x")
	check(t, err)
	defer reader.Close()
	check(t, h.WriteFile(dir+"/x", []byte("new"), Perm{}))
	onlyHolds(t, dir, "new")
	before, _ := io.ReadAll(reader)
	if info, _ := os.Stat(dir + "/x"); string(before) != "old" || info.Mode() != 0o640 {
		t.Errorf("an open reader sees %q, and the mode is %v", before, info.Mode())
	}
}

func TestNewContentIsNeverMoreOpenThanItEnds(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	dir, seen := t.TempDir(), 0
	check(t, os.WriteFile(dir+"/x", []byte("old"), 0o666))
	midway := readerFunc(func() {
		fds, _ := os.ReadDir("/proc/self/fd")
		for _, fd := range fds {
			target, _ := os.Readlink("/proc/self/fd/" + fd.Name())
			if info, err := os.Stat("/proc/self/fd/" + fd.Name()); err == nil && strings.HasPrefix(target, dir+"/") {
				if seen++; info.Mode()&^0o440 != 0 {
					t.Errorf("midway the mode is %v", info.Mode())
				}
			}
		}
	})
	check(t, new(Host).WriteFrom(dir+"/x", io.MultiReader(strings.NewReader("secret"), midway), Perm{Mode: new(uint32(0o440))}))
	if seen != 1 {
		t.Errorf("saw %d files being written", seen)
	}
}

func TestSwappingADirectoryDoesNotRedirectAWrite(t *testing.T) {
	dir, victim := t.TempDir(), t.TempDir()
	check(t, os.Mkdir(dir+"/d", 0o755), os.WriteFile(victim+"/x", []byte("victim"), 0o600))
	swap := readerFunc(func() { check(t, os.Rename(dir+"/d", dir+"/moved"), os.Symlink(victim, dir+"/d")) })
	check(t, new(Host).WriteFrom(dir+"/d/x", io.MultiReader(strings.NewReader("new"), swap), Perm{}))
	onlyHolds(t, victim, "victim")
	onlyHolds(t, dir+"/moved", "new")
}

func TestLinks(t *testing.T) {
	dir, h := t.TempDir(), &Host{}
	check(t, os.Mkdir(dir+"/real", 0o755), os.Symlink("real", dir+"/d"), os.Symlink("d/../d/x", dir+"/link"), os.Symlink("loop", dir+"/loop"))
	check(t, h.WriteFile(dir+"/link", []byte("through"), Perm{}))
	if err := h.WriteFile(dir+"/loop/x", nil, Perm{}); !errors.Is(err, unix.ELOOP) {
		t.Errorf("a loop gives %v", err)
	}
	e, err := Locate(dir+"/d", false)
	check(t, err)
	defer e.Close()
	if e.Chmod(0o777) == nil {
		t.Error("chmod followed a link")
	}
	check(t, e.RemoveAll())
	onlyHolds(t, dir+"/real", "through")
}

func TestAnyCommandDropsWhatWasRead(t *testing.T) {
	path, h := t.TempDir()+"/x", &Host{}
	check(t, os.WriteFile(path, []byte("one\n"), 0o600))
	for _, step := range []struct {
		readOnly bool
		want     string
	}{{true, "one\n"}, {false, "two\n"}} {
		_, first := h.ReadFile(path)
		_, run := h.Run(t.Context(), Command{Argv: []string{"sh", "-c", `echo two >"$0"`, path}, ReadOnly: step.readOnly})
		got, second := h.ReadFile(path)
		check(t, first, run, second)
		if string(got) != step.want {
			t.Errorf("read %q, want %q", got, step.want)
		}
	}
}

func alive(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z")
}

func TestTimeoutKillsTheWholeGroup(t *testing.T) {
	result, err := new(Host).Run(t.Context(), Command{Argv: []string{"sh", "-c", "(trap '' TERM; exec sleep 60) & echo $!; wait"}, Timeout: time.Second})
	pid, bad := strconv.Atoi(strings.TrimSpace(result.Stdout))
	if !errors.Is(err, ErrTimeout) || bad != nil {
		t.Fatalf("got %+v and %v", result, err)
	}
	for deadline := time.Now().Add(20 * time.Second); alive(pid); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child outlived the timeout")
		}
	}
}

func TestAServiceLivesOnAndDoesNotHoldUsUp(t *testing.T) {
	result, err := new(Host).Run(t.Context(), Command{Argv: []string{"sh", "-c", "sleep 60 & echo $! >&2; head -c 200000 /dev/zero"}})
	pid, bad := strconv.Atoi(strings.TrimSpace(result.Stderr))
	check(t, err, bad)
	if !alive(pid) || len(result.Stdout) != 200000 {
		t.Errorf("alive is %v, with %d bytes of output", alive(pid), len(result.Stdout))
	}
	check(t, unix.Kill(pid, unix.SIGKILL))
}

func TestAccounts(t *testing.T) {
	h := &Host{}
	root, known := h.User("0")
	number, numeric := h.UID("4321")
	if _, unknown := h.GID("--no-such-group"); !known || root.Name != "root" || !numeric || number != 4321 || unknown {
		t.Errorf("root is %+v, 4321 is %d, and an unknown group is %v", root, number, unknown)
	}
}
