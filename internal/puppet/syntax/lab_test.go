//go:build lab

package syntax

import (
	"io/fs"
	"os"
	"path"
	"testing"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/labtest"
)

func TestForgeModulesParse(t *testing.T) {
	modules, parsed := os.DirFS(labtest.Modules(t)), map[string]int{}
	parsers := map[string]func(*diag.Source) (*File, error){".pp": Parse, ".epp": ParseTemplate}
	err := fs.WalkDir(modules, ".", func(name string, _ fs.DirEntry, err error) error {
		parse := parsers[path.Ext(name)]
		if err != nil || parse == nil {
			return err
		}
		text, err := fs.ReadFile(modules, name)
		if _, err := parse(&diag.Source{Path: name, Text: string(text)}); err != nil {
			t.Error(err)
		}
		parsed[path.Ext(name)]++
		return err
	})
	t.Log(parsed)
	if err != nil || parsed[".pp"] < 100 || parsed[".epp"] < 10 {
		t.Errorf("parsed %v: %v", parsed, err)
	}
}
