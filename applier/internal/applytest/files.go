package applytest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Seed writes a file with mode 0640 in a new temporary folder, and returns its path.
func Seed(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

// Holds checks a file's content, apart from any header that pullet puts on a file of entries.
// A file that does not exist holds "absent".
func Holds(t testing.TB, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	got := string(data)
	if os.IsNotExist(err) {
		got, err = "absent", nil
	}
	for strings.HasPrefix(got, "# HEADER") {
		_, got, _ = strings.Cut(got, "\n")
	}
	if err != nil || got != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

// Fails checks that a run reports a failure with a message that holds want.
func (r Result) Fails(t testing.TB, want string) {
	t.Helper()
	if r.ExitCode&4 == 0 || !strings.Contains(r.Log, want) {
		t.Errorf("the run exits %d, want a failure with %q:\n%s", r.ExitCode, want, r.Log)
	}
}
