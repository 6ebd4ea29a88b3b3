//go:build lab

package plugin_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/ruby"
)

func TestEveryRubyFileOfTheModulesParses(t *testing.T) {
	modules, parsed := os.DirFS(labtest.Modules(t)), 0
	err := fs.WalkDir(modules, ".", func(path string, _ fs.DirEntry, err error) error {
		parse := ruby.Parse
		if filepath.Ext(path) == ".erb" {
			parse = ruby.ParseERB
		} else if filepath.Ext(path) != ".rb" || err != nil {
			return err
		}
		text, err := fs.ReadFile(modules, path)
		if err != nil {
			return err
		}
		if _, err := parse(path, string(text)); err != nil {
			t.Error(err)
		}
		parsed++
		return nil
	})
	if err != nil || parsed < 500 {
		t.Errorf("parsed %d files: %v", parsed, err)
	}
}

func TestEveryTypeAndFunctionOfTheModulesLoads(t *testing.T) {
	modules := labtest.Modules(t)
	for folder, code := range map[string]string{
		"type":             "if !defined(Resource['NAME']) { fail('not found') }",
		"functions":        "if !stdlib::has_function('NAME') { fail('not found') }",
		"functions/*":      "if !stdlib::has_function('NAME') { fail('not found') }",
		"parser/functions": "if !stdlib::has_function('NAME') { fail('not found') }",
	} {
		paths, err := filepath.Glob(filepath.Join(modules, "*/lib/puppet", folder, "*.rb"))
		if err != nil || len(paths) == 0 {
			t.Fatalf("nothing in %s: %v", folder, err)
		}
		for _, path := range paths {
			name := strings.TrimSuffix(filepath.Base(path), ".rb")
			if folder == "functions/*" {
				name = filepath.Base(filepath.Dir(path)) + "::" + name
			}
			env, err := compiler.Open("", compiler.Options{Code: strings.ReplaceAll(code, "NAME", name), Modulepath: []string{modules}})
			if err == nil {
				_, err = env.Compile(t.Context(), compiler.Request{Certname: "node1"})
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
