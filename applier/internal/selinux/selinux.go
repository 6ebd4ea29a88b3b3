// Package selinux reads and sets the contexts of files, and finds the policy's default for a path, without libselinux.
package selinux

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
)

// Where SELinux lives. Tests point these at a folder and an attribute of their own.
var (
	Root      = "/"
	Attribute = "security.selinux"
)

// Parts names the parts of a Context, as a file's attributes do.
var Parts = [...]string{"seluser", "selrole", "seltype", "selrange"}

// Context is a label, part by part. A part that is "" is unknown.
type Context [len(Parts)]string

func parse(text string) (c Context) {
	if parts := strings.SplitN(text, ":", len(c)); len(parts) >= 3 {
		copy(c[:], parts)
	}
	return c
}

type (
	enabledKey struct{}
	policyKey  struct{}
)

// Enabled reports whether the kernel has SELinux on, enforcing or not.
func Enabled(h *host.Host) bool {
	enabled, _ := host.Cached(h, enabledKey{}, func() (bool, error) {
		return unix.Access(filepath.Join(Root, "sys/fs/selinux/enforce"), unix.F_OK) == nil, nil
	})
	return enabled
}

// Current gives the context of a path itself. It is empty where the file system has no labels.
func Current(path string) Context {
	buffer := make([]byte, 4096)
	n, err := unix.Lgetxattr(path, Attribute, buffer)
	if err != nil {
		return Context{}
	}
	return parse(strings.TrimRight(string(buffer[:n]), "\x00"))
}

// Set changes the parts of an entry's context that are given. A file system that cannot be relabelled is left alone.
func Set(e host.Entry, parts Context) error {
	path := "/proc/self/fd/" + strconv.Itoa(e.Dir) + "/" + e.Name
	current := Current(path)
	for i := range parts {
		parts[i] = cmp.Or(parts[i], current[i])
	}
	if parts == current || parts[0] == "" || parts[1] == "" || parts[2] == "" {
		return nil
	}
	err := unix.Lsetxattr(path, Attribute, []byte(strings.TrimSuffix(strings.Join(parts[:], ":"), ":")+"\x00"), 0)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	return e.Fail("label", err)
}

// rule is a line of file_contexts.
type rule struct {
	pattern, prefix string // prefix is what every match starts with
	kind            string
	context         Context
	compiled        *regexp.Regexp
}

type policy struct {
	rules []rule // the last that matches wins
	// The site's aliases, and then the distribution's. Each pairs a directory with the one that it is labelled like.
	siteAliases, stockAliases [][]string
}

// substitute applies the last of some aliases that is for a path.
func substitute(aliases [][]string, path string) string {
	for _, alias := range slices.Backward(aliases) {
		rest, found := strings.CutPrefix(path, alias[0])
		if len(alias) == 2 && found && (rest == "" || rest[0] == '/') {
			return filepath.Clean(alias[1] + rest)
		}
	}
	return path
}

// Default gives the policy's context for a file, directory or link at path. It is empty if there is none.
func Default(h *host.Host, path, kind string) Context {
	p, _ := host.Cached(h, policyKey{}, func() (*policy, error) { return load(), nil })
	path = substitute(p.stockAliases, substitute(p.siteAliases, path))
	flag := map[string]string{"file": "--", "directory": "-d", "link": "-l", "fifo": "-p", "socket": "-s"}[kind]
	for i := len(p.rules) - 1; i >= 0; i-- {
		r := &p.rules[i]
		if !strings.HasPrefix(path, r.prefix) || r.kind != "" && r.kind != flag {
			continue
		}
		if r.compiled == nil {
			r.compiled, _ = regexp.Compile("^(?s:" + r.pattern + ")$")
		}
		if r.compiled != nil && r.compiled.MatchString(path) {
			return r.context
		}
	}
	return Context{}
}

func load() *policy {
	name := "targeted"
	for _, line := range table(filepath.Join(Root, "etc/selinux/config")) {
		if value, ok := strings.CutPrefix(line[0], "SELINUXTYPE="); ok {
			name = value
		}
	}
	base := filepath.Join(Root, "etc/selinux", name, "contexts/files/file_contexts")
	p := &policy{siteAliases: table(base + ".subs"), stockAliases: table(base + ".subs_dist")}
	var exact []rule // a plain path beats any pattern
	for _, line := range table(base, base+".homedirs", base+".local") {
		r := rule{pattern: line[0], prefix: literalPrefix(line[0]), context: parse(line[len(line)-1])}
		if len(line) == 3 {
			r.kind = line[1]
		}
		if strings.ContainsAny(strings.ReplaceAll(r.pattern, `\.`, ""), ".^$?*+|[({") {
			p.rules = append(p.rules, r)
		} else {
			exact = append(exact, r)
		}
	}
	p.rules = append(p.rules, exact...)
	return p
}

// literalPrefix spares compiling the thousands of patterns that cannot match.
func literalPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, `\.^$?*+|[({`); i >= 0 {
		return pattern[:max(i-1, 0)] // the last character may be optional
	}
	return pattern
}

// table reads the words of each line that is not a comment. A missing file has none.
func table(paths ...string) (lines [][]string) {
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
				lines = append(lines, words)
			}
		}
	}
	return lines
}
