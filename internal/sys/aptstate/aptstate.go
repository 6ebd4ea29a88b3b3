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

// Stamp changes whenever the answer of one of apt's programs could, if it is run with environ on the system
// under root, and that system is Predictable. It is "" if that cannot be promised.
func Stamp(root, program string, environ []string) string {
	if slices.ContainsFunc(environ, movesDatabase) {
		return ""
	}
	paths := []string{program}
	for _, file := range []string{"dpkg/status", "dpkg/updates", "dpkg/arch", "apt/extended_states"} {
		paths = append(paths, filepath.Join(root, "var/lib", file))
	}
	seenAll := true
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || linksToFolder(path, entry) {
			seenAll = false
			return fs.SkipAll
		}
		paths = append(paths, path)
		return nil
	}
	for _, dir := range []string{"etc/apt", "var/lib/apt/lists"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), visit) // visit takes note of errors
	}
	if !seenAll {
		return ""
	}
	return stamp.Text(paths)
}

func movesDatabase(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "APT_CONFIG" || name == "DPKG_ADMINDIR" || name == "DPKG_ROOT"
}

func linksToFolder(path string, entry fs.DirEntry) bool {
	if entry.Type() != fs.ModeSymlink {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Predictable reports whether apt's settings leave its inputs where Stamp looks. Ask before an answer is kept.
// There is no need to ask before one is used, since the settings are part of its stamp.
func Predictable(root string) bool {
	settings := filepath.Join(root, "etc/apt/apt.conf")
	paths := []string{settings}
	parts, _ := os.ReadDir(settings + ".d") // Stamp fails for one that cannot be read
	for _, part := range parts {
		paths = append(paths, filepath.Join(settings+".d", part.Name()))
	}
	return !slices.ContainsFunc(paths, func(path string) bool {
		text, _ := os.ReadFile(path) // apt cannot read it either
		return movesFiles().Match(text)
	})
}
