// Package release names what a host runs: a commit of the control repo, together with
// the exact modules that its Puppetfile resolved to.
package release

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Release is a commit and its modules. It holds no address or credential, so peers may see it.
type Release struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Tree is git's hash of the commit's files, or empty if that is not known.
	Tree string `json:"tree,omitempty"`
	// Modules gives each module's commit, version or checksum.
	Modules map[string]string `json:"modules,omitempty"`
	// Following names the modules that follow a branch, and so can move without a commit.
	Following []string `json:"following,omitempty"`
	// Rank orders the releases of a branch without a clock: a host that takes
	// a tip ranks it above every release that it knows of.
	Rank uint64 `json:"rank,omitempty"`
}

// ID is the commit, then "+" and a digest of the modules if there are any. It is the same on every host.
func (r Release) ID() string {
	if len(r.Modules) == 0 {
		return r.Commit
	}
	return fmt.Sprintf("%s+%.8x", r.Commit, r.digest(""))
}

// Content is the same for releases with the same files and modules, as a revert has.
func (r Release) Content() string {
	if r.Tree == "" {
		return r.ID()
	}
	return fmt.Sprintf("%.10x", r.digest(r.Tree))
}

func (r Release) digest(prefix string) []byte {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, prefix)
	for _, name := range slices.Sorted(maps.Keys(r.Modules)) {
		_, _ = fmt.Fprintf(sum, "%q %q\n", name, r.Modules[name])
	}
	return sum.Sum(nil)
}

// Tip is the same for releases that stand for the same state of git. They may still differ in a module
// that each host resolves once and keeps, such as a Forge module with no version.
func (r Release) Tip() string {
	moving := Release{Modules: map[string]string{}}
	for _, name := range r.Following {
		moving.Modules[name] = r.Modules[name]
	}
	return fmt.Sprintf("%.8x", moving.digest(r.Commit))
}

// Short cuts an ID, or a commit, to what people read and type.
func Short(id string) string {
	commit, modules, found := strings.Cut(id, "+")
	if !found {
		return fmt.Sprintf("%.8s", commit)
	}
	return fmt.Sprintf("%.8s+%.6s", commit, modules)
}

// IsName reports whether text has the form of an ID or a commit, whole or shortened.
func IsName(text string) bool {
	const shortest = 4
	isHex := func(s string) bool {
		return len(s) >= shortest && strings.Trim(strings.ToLower(s), "0123456789abcdef") == ""
	}
	commit, modules, found := strings.Cut(text, "+")
	return isHex(commit) && (!found || isHex(modules))
}

// PinsBranch reports whether the target of a pin, on a host that follows this branch, is a branch and not a release.
func PinsBranch(target, branch string) bool {
	return target != "" && (target == branch || !IsName(target))
}

// Matches reports whether name is id, whole or shortened. A commit alone names each of its releases.
func Matches(id, name string) bool {
	commit, modules, _ := strings.Cut(id, "+")
	wantCommit, wantModules, _ := strings.Cut(strings.ToLower(name), "+")
	return IsName(name) && strings.HasPrefix(commit, wantCommit) && strings.HasPrefix(modules, wantModules)
}
