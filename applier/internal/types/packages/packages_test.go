package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const status = `Package: libc6
Status: deinstall ok config-files
Architecture: amd64
Version: 1.0

Package: libc6
Status: hold ok installed
Architecture: i386
Version: 2:2.0-1
Description: text
 Version: not this

Package: exim4
Status: install ok triggers-pending
Provides: mail-transport-agent, other (= 1)
Version: 4.0

Package: journalled
Status: install ok installed
Version: 1.0
`

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestDpkgDatabase(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/status", status)
	write(t, dir+"/updates/0001", "Package: journalled\nStatus: install reinstreq half-installed\nVersion: 2.0\n")
	for name, want := range map[string]string{
		"libc6":                "{libc6 [2:2.0-1] false true}",
		"libc6:amd64":          "{libc6:amd64 [] true false}",
		"mail-transport-agent": "{exim4 [4.0] false false}",
		"journalled":           "{journalled [] true false}",
		"nosuch":               "{nosuch [] false false}",
	} {
		index, err := indexDebs(dir, []string{name})
		if got := fmt.Sprint(index.find(name, true)); err != nil || got != want {
			t.Errorf("%s is %s (%v), want %s", name, got, err, want)
		}
	}
}

func TestAPKNamesAreToldFromVersions(t *testing.T) {
	for text, want := range map[string]string{
		"py3-yaml-6.0.1-r3": "py3-yaml 6.0.1-r3", "gtk-r-2": "gtk-r 2", "a-r1-1.0_rc1-r12": "a-r1 1.0_rc1-r12", "WARNING: no x-1": " ",
	} {
		if name, version, _ := cutAPK(text); name+" "+version != want {
			t.Errorf("%s is %q and %q, want %s", text, name, version, want)
		}
	}
}

func TestListings(t *testing.T) {
	for want, got := range map[string]any{
		"[{a-very-long-name x86_64 1:2-3.el9} {b noarch 1-1}]": parseOffers(
			"Last metadata expiration check: 0:01:02 ago on Monday.\n\na-very-long-name.x86_64\n     1:2-3.el9  base\nb.noarch  1-1  base\nObsoleting Packages\nc.noarch 1-1 base\n"),
		"[{a [1.0] false false} {b [v2] false false}]": parseFreeze("# note\na==1.0\nb @ git+ssh://git@git.test/b@v2\n-e /src\n"),
		"[{json [2.9 2.7] false false}]":               parseGems("\n*** LOCAL GEMS ***\n\njson (2.9 ruby java, default: 2.7)\n"),
		"{kernel [1:6-1 5-1] false false}":             stateOf(parseRPMs("kernel 0 5 1 x86_64 kernel \nkernel 1 6 1 x86_64 kernel \n")),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestWaitForALockIsBounded(t *testing.T) {
	path := t.TempDir() + "/lock"
	f, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	// A lock of the open file, unlike one of the process, is also in this process's way.
	if err := unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		t.Fatal(err)
	}
	if err := awaitLocks(t.Context(), time.Millisecond, []string{path}, func(string) {}); err == nil || !strings.Contains(err.Error(), path+" is locked") {
		t.Errorf("a lock that stays gives %v", err)
	}
	if err := awaitLocks(t.Context(), time.Minute, []string{path}, func(string) { _ = f.Close() }); err != nil {
		t.Errorf("a lock that is released gives %v", err)
	}
}

func FuzzListings(f *testing.F) {
	f.Add(status)
	f.Add("a.noarch 1-1 base\nb==1\nc (1, default: 2)\nd 0 1 1 noarch d \n")
	f.Fuzz(func(t *testing.T, text string) {
		stanzas := 0
		if err := scanStatus(strings.NewReader(text), func(d *deb) { d.state(); stanzas++ }); err != nil {
			t.Fatal(err)
		}
		lines := strings.Count(text, "\n") + 1
		if found := max(stanzas, len(parseOffers(text)), len(parseFreeze(text)), len(parseGems(text)), len(parseRPMs(text))); found > lines {
			t.Errorf("%d packages in %d lines", found, lines)
		}
	})
}

func BenchmarkIndexOfTwoThousandPackages(b *testing.B) {
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "Package: p%d\nStatus: install ok installed\nVersion: 1.0\nDescription: d\n%s\n", i, strings.Repeat(" a line of the long description of the package\n", 18))
	}
	dir := b.TempDir()
	write(b, dir+"/status", text.String())
	b.ReportAllocs()
	for b.Loop() {
		if _, err := indexDebs(dir, []string{"p1", "p1999"}); err != nil {
			b.Fatal(err)
		}
	}
}
