package packages

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/internal/sys/stamp"
)

// Starting apt to learn the latest versions costs more than all the rest of a quiet run's packages. Its answer
// follows from files alone, so it is kept in the state directory for as long as none of them changes.
const (
	candidatesName    = "candidates.json"
	candidatesVersion = 1
	candidatesExpiry  = time.Hour // in case apt has an input that is not known here
)

// keptCandidates is the content of that file.
type keptCandidates struct {
	Version  int               `json:"version"`
	Asked    time.Time         `json:"asked"`
	Inputs   string            `json:"inputs"` // a stamp of apt's files
	Names    []string          `json:"names"`
	Versions map[string]string `json:"versions"`
}

// keptOrFresh gives the version that apt would install of each package.
func (a apt) keptOrFresh(ctx context.Context, names []string) (map[string]string, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	inputs := stampOfAptInputs("/")
	if inputs == "" || a.host.StateDir == "" {
		return a.candidates(ctx, names)
	}
	path := filepath.Join(a.host.StateDir, candidatesName)
	var kept keptCandidates
	if atomicfile.ReadJSON(path, candidatesVersion, &kept) == nil && kept.answers(inputs, names, time.Now()) {
		return kept.Versions, nil
	}
	versions, err := a.candidates(ctx, names)
	if err == nil && !slices.ContainsFunc(names, a.host.Mask.In) && os.MkdirAll(a.host.StateDir, 0o700) == nil {
		_ = atomicfile.WriteJSON(path, keptCandidates{candidatesVersion, time.Now(), inputs, names, versions}) // else apt is asked again
	}
	return versions, err
}

func (k keptCandidates) answers(inputs string, names []string, now time.Time) bool {
	age := now.Sub(k.Asked)
	return k.Inputs == inputs && slices.Equal(k.Names, names) && 0 <= age && age < candidatesExpiry
}

// movesFiles matches a setting that has apt read its sources, preferences, lists or other settings from elsewhere.
var movesFiles = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)#include|rootdir|(^|[\s;{"])dir(::etc)?(\s|\{|"|::state|::main|::parts|::source|::preferences)`)
})

// stampOfAptInputs changes whenever apt's answer could. It is "" if that cannot be promised.
func stampOfAptInputs(root string) string {
	if os.Getenv("APT_CONFIG") != "" {
		return ""
	}
	settings := filepath.Join(root, "etc/apt/apt.conf")
	paths := []string{host.Which("apt-cache")}
	for _, file := range []string{"status", "updates", "arch"} {
		paths = append(paths, filepath.Join(root, dpkgDir, file))
	}
	predictable := true
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			predictable = false
			return fs.SkipAll
		}
		paths = append(paths, path)
		if entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(path)
			predictable = predictable && (err != nil || !info.IsDir()) // what a linked folder holds would go unseen
		}
		if path == settings || filepath.Dir(path) == settings+".d" {
			text, _ := os.ReadFile(path)
			predictable = predictable && !movesFiles().Match(text)
		}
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
