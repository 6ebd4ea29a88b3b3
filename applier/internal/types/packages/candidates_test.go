package packages

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAptIsAskedAgainOnceAnyInputChanges(t *testing.T) {
	t.Parallel()
	write := func(root, file, text string) {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	inputs := []string{"var/lib/dpkg/status", "etc/apt/preferences.d/pin", "etc/apt/apt.conf.d/release", "var/lib/apt/lists/main_Packages"}
	roots := map[string]string{}
	for _, changed := range append(inputs, "moved") {
		roots[changed] = t.TempDir()
		for _, file := range inputs {
			write(roots[changed], file, `Dir::Cache::pkgcache "";`)
		}
	}
	write(roots["moved"], "etc/apt/apt.conf", `Dir::Etc::Preferences "/srv/pins";`)

	// A file that was written just now has no stamp yet.
	settledStamp := func(root string) string {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			if stamp := stampOfAptInputs(root); stamp != "" {
				return stamp
			}
		}
		t.Fatal("there is no stamp")
		return ""
	}
	before := map[string]string{}
	for _, file := range inputs {
		before[file] = settledStamp(roots[file])
	}
	for _, file := range inputs {
		write(roots[file], file, `Dir::Cache::pkgcache "";`)
	}
	for _, file := range inputs {
		if settledStamp(roots[file]) == before[file] {
			t.Errorf("a write to %s goes unseen", file)
		}
	}
	if stampOfAptInputs(roots["moved"]) != "" {
		t.Error("an answer is kept though apt reads files elsewhere")
	}
}

func TestKeptCandidatesAnswerOnlyTheSameQuestion(t *testing.T) {
	asked := time.Unix(1e9, 0)
	kept := keptCandidates{Asked: asked, Inputs: "a", Names: []string{"x"}}
	if !kept.answers("a", []string{"x"}, asked.Add(time.Minute)) {
		t.Error("it is not used")
	}
	if kept.answers("b", []string{"x"}, asked) || kept.answers("a", []string{"x", "y"}, asked) ||
		kept.answers("a", []string{"x"}, asked.Add(2*time.Hour)) || kept.answers("a", []string{"x"}, asked.Add(-time.Second)) {
		t.Error("it is used for other inputs, for other names, or at another time")
	}
}
