package spec

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/pullet/internal/facts"
)

// suite is what the workers of one run share.
type suite struct {
	Options
	root     string   // the module or control repo
	files    []string // as RSpec writes them: ./spec/classes/a_spec.rb
	narrowed map[string][]narrowing
	required []string // by .rspec
	fixtures []string // folders of modules, searched after those that the suite names
	machine  *facts.Set
	certname func() string

	catalogs *catalogs
	facts    *factsSource
	coverage *coverage
	output   sync.Mutex
}

// narrowing is the :LINE or [ID] after a file's name.
type narrowing struct {
	line int
	id   string
}

// pdkFolders are where PDK looks for specs.
const pdkFolders = "aliases classes defines functions hosts integration plans tasks type_aliases types unit"

func openSuite(ctx context.Context, o Options) (*suite, error) {
	s := &suite{Options: o, narrowed: map[string][]narrowing{}, facts: &factsSource{}, coverage: newCoverage()}
	s.machine = facts.New(facts.Options{Context: ctx, Legacy: true})
	s.certname = sync.OnceValue(s.machine.Certname)
	s.catalogs = newCatalogs()
	targets := o.Targets
	if len(targets) == 0 {
		targets = []string{"."}
	}
	for _, target := range targets {
		if err := s.addTarget(target); err != nil {
			return nil, err
		}
	}
	if s.files == nil {
		return nil, fmt.Errorf("%s holds no specs: no *_spec.rb under spec/classes, spec/defines, spec/hosts or the like", strings.Join(targets, ", "))
	}
	s.readDotRspec()
	var err error
	s.fixtures, err = findFixtures(ctx, o.Workspace, s.root)
	return s, err
}

func (s *suite) addTarget(target string) error {
	path, narrowings := splitTarget(target)
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("cannot find the specs: %w", err)
	}
	root := rootOf(path)
	if s.root != "" && s.root != root {
		return fmt.Errorf("%s and %s are two suites: run one at a time", s.root, root)
	}
	s.root = root

	folders := []string{path}
	if path == root || path == filepath.Join(root, "spec") {
		folders = nil
		for name := range strings.FieldsSeq(pdkFolders) {
			folders = append(folders, filepath.Join(root, "spec", name))
		}
	}
	for _, folder := range folders {
		for _, file := range specFiles(folder, root) {
			name := s.relative(file)
			if !slices.Contains(s.files, name) {
				s.files = append(s.files, name)
			}
			s.narrowed[name] = append(s.narrowed[name], narrowings...)
		}
	}
	return nil
}

func splitTarget(target string) (path string, narrowings []narrowing) {
	parts := regexp.MustCompile(`^(.+?\.rb)(?:((?::\d+)+)|\[([\d:, ]+)\])$`).FindStringSubmatch(target)
	if parts == nil {
		return target, nil
	}
	for _, number := range strings.Split(parts[2], ":")[1:] {
		line, _ := strconv.Atoi(number) // one too large is past the end, like any other
		narrowings = append(narrowings, narrowing{line: max(line, 1)})
	}
	for id := range strings.FieldsFuncSeq(parts[3], func(r rune) bool { return r == ',' || r == ' ' }) {
		narrowings = append(narrowings, narrowing{id: id})
	}
	return parts[1], narrowings
}

// rootOf finds the folder that holds the spec folder.
func rootOf(path string) string {
	if isDir(filepath.Join(path, "spec")) {
		return path
	}
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "spec" {
			return filepath.Dir(dir)
		}
	}
	if isDir(path) {
		return path
	}
	return filepath.Dir(path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// specFiles lists those below a path. Acceptance specs change a host, so they are left alone even if named.
func specFiles(path, root string) (files []string) {
	leftAlone := func(file string) bool {
		return slices.ContainsFunc([]string{"acceptance", "fixtures"}, func(name string) bool {
			return strings.HasPrefix(file+"/", filepath.Join(root, "spec", name)+"/")
		})
	}
	// A folder that is missing or unreadable has none.
	_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		isSpec := err == nil && !entry.IsDir() && (file == path || strings.HasSuffix(file, "_spec.rb"))
		if isSpec && !leftAlone(file) {
			files = append(files, file)
		}
		return nil
	})
	slices.Sort(files)
	return files
}

// relative writes a path as RSpec does.
func (s *suite) relative(path string) string {
	if inside, isInside := strings.CutPrefix(path, s.root+"/"); isInside {
		return "./" + strings.TrimPrefix(inside, "./")
	}
	return path
}

// readDotRspec takes the options of .rspec that change what runs. How it is shown is the command line's to say.
func (s *suite) readDotRspec() {
	text, _ := os.ReadFile(filepath.Join(s.root, ".rspec"))
	words := strings.Fields(strings.ReplaceAll(string(text), "=", " "))
	for i := 1; i < len(words); i++ {
		switch value := strings.Trim(words[i], `"'`); words[i-1] {
		case "--require", "-r":
			s.required = append(s.required, value)
		case "--tag", "-t":
			s.Tags = append(s.Tags, value)
		}
	}
}

// startsOfTargets gives, for each FILE:LINE, the last group or example that starts at or before that line.
func (s *suite) startsOfTargets(listed []*Example) map[place]place {
	starts := map[place]place{}
	for _, e := range listed {
		for _, at := range e.places {
			for _, n := range s.narrowed[at.file] {
				wanted := place{at.file, n.line}
				if at.line <= n.line && at.line > starts[wanted].line {
					starts[wanted] = at
				}
			}
		}
	}
	return starts
}

func (s *suite) isTargeted(e *Example, starts map[place]place) bool {
	file, scoped, _ := strings.Cut(strings.TrimSuffix(e.ID, "]"), ".rb[")
	narrowings := s.narrowed[file+".rb"]
	return narrowings == nil || slices.ContainsFunc(narrowings, func(n narrowing) bool {
		if n.id != "" {
			return strings.HasPrefix(scoped+":", n.id+":")
		}
		return slices.Contains(e.places, starts[place{file + ".rb", n.line}])
	})
}
