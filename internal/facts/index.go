package facts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/psych"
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

// indexScripts reads each file of facts, which costs far less than parsing and running it.
func (s *Set) indexScripts() {
	order := 0
	loadPath := s.loadPath()
	for _, dir := range s.scriptDirs() {
		entries, _ := os.ReadDir(dir) // most modules have none
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasSuffix(name, ".rb") || name[0] == '.' || entry.IsDir() {
				continue
			}
			order++
			file := &script{path: filepath.Join(dir, entry.Name()), order: order}
			if s.defineNative(file.path, order) {
				continue
			}
			file.scan(file.path, loadPath, map[string]bool{})
			if len(file.names)+len(file.prefixes) == 0 {
				file.prefixes = []string{""} // a helper, or it defines its facts by some other route
			}
			s.scripts.files = append(s.scripts.files, file)
		}
	}
}

// scan notes the facts that the file at path, and those that it requires, can define.
// Whatever it cannot follow makes it assume that they may be any.
func (f *script) scan(path string, loadPath []string, seen map[string]bool) {
	if seen[path] {
		return
	}
	seen[path] = true
	src, err := psych.ReadFile(path)
	if err != nil {
		f.prefixes = append(f.prefixes, "")
		return
	}
	for line := range strings.Lines(src.Text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") && !strings.Contains(line, "#{") {
			continue
		}
		f.scanCalls(line)
		for _, verb := range []string{"require_relative", "require", "load", "eval"} {
			for rest := range wordsAfter(line, verb) {
				f.scanRequire(verb, rest, path, loadPath, seen)
			}
		}
	}
}

// wordsAfter yields the rest of line after each place where it has word, other than as a method or a flag.
func wordsAfter(line, word string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for at := 0; ; {
			i := strings.Index(line[at:], word)
			if i < 0 {
				return
			}
			before, rest := line[:at+i], line[at+i+len(word):]
			at += i + len(word)
			joined := before != "" && strings.Contains(wordCharacters+".-", before[len(before)-1:]) && !strings.HasSuffix(before, "Kernel.")
			if !joined && leading(rest, wordCharacters) == "" && !yield(rest) {
				return
			}
		}
	}
}

func (f *script) scanCalls(line string) {
	for rest := range wordsAfter(line, "Facter") {
		call, isCall := strings.CutPrefix(rest, ".")
		if !isCall {
			call, isCall = strings.CutPrefix(rest, "::")
		}
		switch method := leading(call, wordCharacters); {
		case strings.HasPrefix(rest, "["):
		case isCall && (method == "add" || method == "define_fact"):
			if name, whole := literalName(call[len(method):]); whole {
				f.names = append(f.names, strings.ToLower(name))
			} else {
				f.prefixes = append(f.prefixes, strings.ToLower(name))
			}
		case isCall && method != "" && method[0] >= 'A' && method[0] <= 'Z':
		case isCall && slices.Contains([]string{"value", "fact", "version", "debug", "debugonce", "warn", "warnonce", "log_exception"}, method):
		default: // passed on, reopened or sent to
			f.prefixes = append(f.prefixes, "")
		}
	}
}

// literalName reads the first argument of a call. If that is not wholly a
// literal, it returns the text that the argument is sure to start with.
func literalName(arguments string) (name string, whole bool) {
	rest, symbol := strings.CutPrefix(strings.TrimLeft(arguments, "( \t"), ":")
	quote := ""
	if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		quote, rest = rest[:1], rest[1:]
		name = leading(rest, wordCharacters+"-.:/ ")
	} else if symbol {
		name = leading(rest, wordCharacters)
	}
	rest, closed := strings.CutPrefix(rest[len(name):], quote)
	if !closed {
		return name, false
	}
	rest = strings.TrimSpace(rest)
	if name != "" && (rest == "" || strings.ContainsAny(rest[:1], "),{#") || word(rest, 0) == "do") {
		return name, true
	}
	return "", false
}

func (f *script) scanRequire(verb, arguments, path string, loadPath []string, seen map[string]bool) {
	if arguments == "" || !strings.ContainsAny(arguments[:1], `( '"`) || strings.HasPrefix(arguments, " =") {
		return // a key or a variable
	}
	name, whole := literalName(arguments)
	if !whole || verb == "eval" {
		f.prefixes = append(f.prefixes, "")
		return
	}
	if verb == "require_relative" {
		loadPath = append([]string{filepath.Dir(path)}, loadPath...)
	}
	if found := findFeature(name, loadPath); found != "" {
		f.scan(found, loadPath, seen)
	}
}

// findFeature returns the file that require would load, or "".
func findFeature(name string, loadPath []string) string {
	if filepath.IsAbs(name) {
		loadPath = []string{""}
	}
	for _, dir := range loadPath {
		path := filepath.Join(dir, strings.TrimSuffix(name, ".rb")+".rb")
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
