package aptstate

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const program = "usr/bin/apt-mark"

var inputs = []string{
	program, "var/lib/dpkg/status", "var/lib/apt/extended_states", "etc/apt/preferences.d/pin",
	"etc/apt/apt.conf.d/release", "var/lib/apt/lists/main_Packages",
}

func write(t *testing.T, root, file, text string) {
	t.Helper()
	path := filepath.Join(root, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

const harmless = elfMagic + ` Dir::Cache::pkgcache "";`

func newSystem(t *testing.T) (root string) {
	root = t.TempDir()
	for _, file := range inputs {
		write(t, root, file, harmless)
	}
	return root
}

// settledStamp waits, since a file that was written just now has no stamp yet.
func settledStamp(t *testing.T, root string) string {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if stamp := Stamp(root, filepath.Join(root, program), nil); stamp != "" {
			return stamp
		}
	}
	t.Fatal("there is no stamp")
	return ""
}

func TestStampMovesWithAnyInput(t *testing.T) {
	t.Parallel()
	roots, before := map[string]string{}, map[string]string{}
	for _, file := range inputs {
		roots[file] = newSystem(t)
	}
	for _, file := range inputs {
		before[file] = settledStamp(t, roots[file])
	}
	for _, file := range inputs {
		write(t, roots[file], file, harmless)
	}
	for _, file := range inputs {
		if settledStamp(t, roots[file]) == before[file] {
			t.Errorf("a write to %s goes unseen", file)
		}
	}
	if Stamp(roots[program], "", []string{"APT_CONFIG=/srv/apt.conf"}) != "" {
		t.Error("there is a stamp though apt reads files elsewhere")
	}
}

func TestOnlyAnswersThatCannotHaveChangedAreKept(t *testing.T) {
	t.Parallel()
	root, moved, wrapped := newSystem(t), newSystem(t), newSystem(t)
	write(t, moved, "etc/apt/apt.conf", `Dir::Etc::Preferences "/srv/pins";`)
	write(t, wrapped, program, "#!/bin/sh\n")
	write(t, root, "usr/bin/apt-get", harmless)
	settledStamp(t, wrapped)

	runs := 0
	ask := func(a *Answers, line string, succeeds bool, environ ...string) string {
		return a.Ask(line, environ, func() (string, bool) {
			runs++
			return strconv.Itoa(runs), succeeds
		})
	}
	isKept := func(a *Answers, line string, succeeds bool) bool {
		first := ask(a, line, succeeds)
		return ask(a, line, succeeds) == first
	}
	const holds = "/usr/bin/apt-mark showhold"
	answers := &Answers{root: root}
	for line, want := range map[string]bool{
		holds: true,
		"/usr/bin/apt-get -s -o Debug::NoLocking=true dist-upgrade 2>&1": true,
		"/usr/bin/apt-get upgrade":                                       false,
		"/usr/bin/apt-get -s -o Dir=/srv upgrade":                        false,
		"/usr/bin/apt-mark hold nginx":                                   false,
		"/usr/bin/apt-mark showhold | tee /tmp/holds":                    false,
		"/usr/local/bin/apt-mark showhold":                               false,
	} {
		for want && Stamp(root, filepath.Join(root, "usr/bin/apt-get"), nil) == "" {
			time.Sleep(50 * time.Millisecond)
		}
		if isKept(answers, line, true) != want {
			t.Errorf("the answer to %q: kept is %v", line, !want)
		}
	}
	if isKept(&Answers{root: root}, holds, false) || isKept(&Answers{root: wrapped}, holds, true) {
		t.Error("it is kept after a failure, or from a script")
	}
	if isKept(&Answers{root: moved}, holds, true) {
		t.Error("it is kept though apt reads files elsewhere")
	}

	file := filepath.Join(t.TempDir(), "answers.json")
	inOneProcess := ask(&Answers{root: root, file: file}, holds, true, "LANG=C", "VAULT_TOKEN=hunter2")
	if ask(&Answers{root: root, file: file}, holds, true, "INVOCATION_ID=2", "LANG=C") != inOneProcess {
		t.Error("the next process asks again")
	}
	if saved, _ := os.ReadFile(file); strings.Contains(string(saved), "hunter2") {
		t.Errorf("a secret is saved: %s", saved)
	}

	known := ask(answers, holds, true)
	if ask(answers, holds, true, "LANG=fr") == known {
		t.Error("it is used in another environment")
	}
	known = ask(answers, holds, true)
	write(t, root, "var/lib/dpkg/status", harmless)
	if ask(answers, holds, true) == known {
		t.Error("it is used after a package has changed")
	}
}
