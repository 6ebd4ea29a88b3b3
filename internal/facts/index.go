package facts

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/pullet/internal/sys/listing"
)

// script is a file of Ruby facts, with what its text shows that it can define.
type script struct {
	path     string
	order    int
	names    []string
	prefixes []string // of names that are computed: "" if they may be anything
	loaded   bool
	err      error // why pullet could not run it
}

// scriptDirs lists the folders of Ruby facts in the order that Facter loads them.
func (s *Set) scriptDirs() []string {
	dirs := filepath.SplitList(s.host.getenv("FACTERLIB"))
	for _, module := range s.options.Modules {
		dirs = append(dirs, module+"/lib/facter")
	}
	return append(dirs, s.options.CustomDirs...)
}

func (s *Set) loadPath() []string {
	var dirs []string
	for _, dir := range s.scriptDirs() {
		dirs = append(dirs, filepath.Dir(dir))
	}
	return dirs
}

// folder gives this set's one look at a folder. Those of a module are reached through its listings, since most are missing.
func (s *Set) folder(path string) *listing.Folder {
	if s.folders == nil {
		s.folders = map[string]*listing.Folder{}
		for _, dir := range s.options.Modules {
			module := listing.At(dir)
			for _, inside := range []string{"facts.d", "lib", "lib/facter"} {
				s.folders[dir+"/"+inside] = module.Below(inside)
			}
		}
	}
	folder, known := s.folders[path]
	if !known {
		folder = listing.At(path)
		s.folders[path] = folder
	}
	return folder
}

// indexScripts reads each file of facts, which costs far less than parsing and running it.
func (s *Set) indexScripts() {
	order := 0
	loadPath := s.loadPath()
	for _, dir := range s.scriptDirs() {
		names, _ := s.folder(dir).Names() // one that cannot be read has no facts
		for _, name := range names {
			path := filepath.Join(dir, name)
			if !strings.HasSuffix(name, ".rb") || name[0] == '.' {
				continue
			}
			order++
			if s.defineNative(path, order) {
				continue
			}
			file := &script{path: path, order: order}
			if err := s.scan(file, path, loadPath, map[string]bool{}); errors.Is(err, syscall.EISDIR) {
				continue
			}
			if len(file.names)+len(file.prefixes) == 0 {
				file.prefixes = []string{""} // a helper, or it defines its facts by some other route
			}
			s.scripts.files = append(s.scripts.files, file)
		}
	}
}

// scan notes the facts that the file at path, and those that it requires, can define.
// Whatever it cannot follow makes it assume that they may be any.
func (s *Set) scan(f *script, path string, loadPath []string, seen map[string]bool) error {
	if seen[path] {
		return nil
	}
	seen[path] = true
	shown, err := outlineOf(path)
	if err != nil {
		f.prefixes = append(f.prefixes, "")
		return err
	}
	f.names = append(f.names, shown.names...)
	f.prefixes = append(f.prefixes, shown.prefixes...)
	for _, required := range shown.requires {
		places := loadPath
		if required.relative {
			places = append([]string{filepath.Dir(path)}, loadPath...)
		}
		if found := s.findFeature(required.name, places); found != "" {
			_ = s.scan(f, found, places, seen) // a failure is noted in f
		}
	}
	return nil
}

// findFeature returns the file that require would load, or "".
func (s *Set) findFeature(name string, loadPath []string) string {
	file := strings.TrimSuffix(name, ".rb") + ".rb"
	if filepath.IsAbs(name) {
		loadPath, file = []string{"/"}, file[1:]
	}
	for _, dir := range loadPath {
		if s.folder(dir).Lacks(filepath.Clean(file)) {
			continue
		}
		path := filepath.Join(dir, file)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// mayDefine reports whether the file has to be run before name is known.
func (f *script) mayDefine(name string) bool {
	return slices.Contains(f.names, name) || slices.ContainsFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// owns reports whether name is, as far as can be told without running the file, one of its facts.
func (f *script) owns(name string) bool {
	return slices.Contains(f.names, name) || strings.HasPrefix(name, strings.TrimSuffix(filepath.Base(f.path), ".rb")) ||
		slices.ContainsFunc(f.prefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(name, prefix) })
}
