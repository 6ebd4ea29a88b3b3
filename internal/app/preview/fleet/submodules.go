package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// EmptySubmodules gives a note if the working tree lacks submodules that a host would fetch.
func (t *Tree) EmptySubmodules() []string {
	if t.Origin == "" || t.Config.Git.SkipSubmodules {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(t.Origin, ".gitmodules")) // most repos have none
	var empty []string
	for _, match := range regexp.MustCompile(`(?m)^\s*path\s*=\s*(.*\S)`).FindAllStringSubmatch(string(text), -1) {
		if entries, err := os.ReadDir(filepath.Join(t.Origin, match[1])); err == nil && len(entries) == 0 {
			empty = append(empty, match[1])
		}
	}
	if empty == nil {
		return nil
	}
	return []string{"These submodules are empty in the working tree, and a host fetches them; 'git submodule update --init' fills them: " + strings.Join(empty, ", ")}
}
