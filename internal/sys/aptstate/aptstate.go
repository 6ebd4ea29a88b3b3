// Package aptstate tells when apt's answers can have changed. Starting apt costs more than all the rest
// of a quiet run, and what it says of packages follows from files alone.
package aptstate

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/sys/stamp"
)

// Fresh reports whether an answer is young enough to use, in case apt has an input that is not known here.
func Fresh(asked, now time.Time) bool {
	age := now.Sub(asked)
	return 0 <= age && age < time.Hour
}

// movesFiles matches a setting that has apt read its sources, preferences, lists or other settings from elsewhere.
var movesFiles = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)#include|rootdir|(^|[\s;{"])dir(::etc)?(\s|\{|"|::state|::main|::parts|::source|::preferences)`)
})

// Stamp changes whenever the answer of one of apt's programs could, if it is run with environ
// on the system under root. It is "" if that cannot be promised.
func Stamp(root, program string, environ []string) string {
	if slices.ContainsFunc(environ, movesDatabase) {
		return ""
	}
	paths := []string{program}
	for _, file := range []string{"dpkg/status", "dpkg/updates", "dpkg/arch", "apt/extended_states"} {
		paths = append(paths, filepath.Join(root, "var/lib", file))
	}
	predictable := true
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || hidesInputs(root, path, entry) {
			predictable = false
			return fs.SkipAll
		}
		paths = append(paths, path)
		return nil
	}
	for _, dir := range []string{"etc/apt", "var/lib/apt/lists"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), visit) // visit takes note of errors
	}
	if !predictable {
		return ""
	}
	return stamp.Text(paths)
}

func movesDatabase(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "APT_CONFIG" || name == "DPKG_ADMINDIR" || name == "DPKG_ROOT"
}

// hidesInputs reports whether one of apt's files leads it to others, which would go unseen.
func hidesInputs(root, path string, entry fs.DirEntry) bool {
	if entry.Type() == fs.ModeSymlink {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return true
		}
	}
	settings := filepath.Join(root, "etc/apt/apt.conf")
	if path != settings && filepath.Dir(path) != settings+".d" {
		return false
	}
	text, _ := os.ReadFile(path) // apt cannot read it either
	return movesFiles().Match(text)
}
