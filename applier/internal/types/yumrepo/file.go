package yumrepo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
)

const (
	typeName   = "Yumrepo"
	mainConfig = "/etc/yum.conf"
	usualDir   = "/etc/yum.repos.d"
	spaces     = " \t\r\n\f\v"
)

// line is a setting or, without a key, a comment or blank line.
type line struct{ key, text string }

// section is one repository. A file's first section has no name, and holds what precedes any header.
type section struct {
	name  string
	lines []line
}

func (s section) index(key string) int {
	return slices.IndexFunc(s.lines, func(l line) bool { return l.key == key })
}

func (s section) get(key string) (string, bool) {
	if i := s.index(key); i >= 0 {
		return s.lines[i].text, true
	}
	return "", false
}

func (s *section) set(key, value string) {
	if i := s.index(key); i >= 0 {
		s.lines[i].text = value
	} else {
		s.lines = append(s.lines, line{key, value})
	}
}

type file []section

func (f file) index(name string) int {
	return slices.IndexFunc(f, func(s section) bool { return s.name == name })
}

func parse(text string) (file, error) {
	f, last, number := file{{}}, "", 0
	seen := map[string]bool{}
	for raw := range strings.Lines(text) {
		number++
		raw = strings.TrimSuffix(raw, "\n")
		s, bare := &f[len(f)-1], strings.Trim(raw, spaces)
		key, value, assigns := strings.Cut(bare, "=")
		key = strings.TrimRight(key, spaces)
		name, _, closed := strings.Cut(strings.TrimPrefix(raw, "["), "]")
		switch {
		case bare == "" || raw[0] == '#' || raw[0] == ';' || strings.HasPrefix(strings.ToLower(bare), "rem "):
			s.lines = append(s.lines, line{text: raw})
		case strings.ContainsAny(raw[:1], spaces) && last != "":
			s.lines[s.index(last)].text += "\n" + strings.TrimSuffix(raw, "\r")
		case raw[0] == '[' && closed && name != "":
			if seen[name] {
				return nil, fmt.Errorf("line %d: Section %q is already defined, cannot redefine", number, name)
			}
			seen[name] = true
			f, last = append(f, section{name: name}), ""
		case assigns && key != "" && !strings.ContainsAny(key, spaces) && s.name != "":
			s.set(key, strings.TrimLeft(value, spaces))
			last = key
		default:
			return nil, fmt.Errorf("line %d: Can't parse line", number) // its text may be a password
		}
	}
	return f, nil
}

func (f file) String() string {
	var b strings.Builder
	for _, s := range f {
		if s.name != "" {
			b.WriteString("[" + s.name + "]\n")
		}
		for _, l := range s.lines {
			if l.key != "" {
				b.WriteString(l.key + "=")
			}
			b.WriteString(l.text + "\n")
		}
	}
	return b.String()
}

// read gives a copy of its own to each caller. A missing file is empty.
func read(h *host.Host, path string) (file, error) {
	data, err := h.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// config is every repository of the host.
type config struct {
	dirs   []string // those that exist
	repos  []located
	byName map[string]int // the first of each name in repos
}

type located struct {
	section
	path string
}

func load(h *host.Host) (*config, error) {
	return host.Tended(h, typeName, func() (*config, error) {
		main, err := read(h, mainConfig)
		if err != nil {
			return nil, err
		}
		c := &config{dirs: []string{usualDir, "/etc/yum/repos.d"}}
		if i := main.index("main"); i >= 0 {
			if dirs, ok := main[i].get("reposdir"); ok {
				c.dirs = strings.Fields(strings.ReplaceAll(dirs, ",", " "))
			}
		}
		c.dirs = slices.DeleteFunc(c.dirs, func(dir string) bool { _, err := os.Stat(dir); return err != nil })
		paths := []string{mainConfig}
		for _, dir := range c.dirs {
			found, _ := filepath.Glob(dir + "/*.repo") // a folder with a strange name has none
			paths = append(paths, found...)
		}
		for _, path := range paths {
			f, err := read(h, path)
			if err != nil {
				return nil, err
			}
			for _, s := range f[1:] {
				if s.name != "main" {
					c.repos = append(c.repos, located{s, path})
				}
			}
		}
		c.byName = make(map[string]int, len(c.repos))
		for i, repo := range slices.Backward(c.repos) {
			c.byName[repo.name] = i
		}
		return c, nil
	})
}

// find gives the repository of a name. If there is none, its path is "".
func (c *config) find(name string) located {
	if i, found := c.byName[name]; found {
		return c.repos[i]
	}
	return located{}
}

// note takes in a repository that has just been made, or changed where it was.
func (c *config) note(repo located) {
	if i, found := c.byName[repo.name]; found {
		c.repos[i] = repo
		return
	}
	c.byName[repo.name] = len(c.repos)
	c.repos = append(c.repos, repo)
}

// pathFor gives the file for a repository's name or target, always inside one of the folders.
func (c *config) pathFor(target string) string {
	if len(c.dirs) == 0 {
		return mainConfig
	}
	dir := filepath.Dir(target)
	if !slices.Contains(c.dirs, dir) {
		dir = c.dirs[len(c.dirs)-1]
	}
	return filepath.Join(dir, strings.TrimSuffix(filepath.Base(target), ".repo")+".repo")
}
