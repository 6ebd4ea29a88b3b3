package puppetfile

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestEvaluate(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffmod 'a/b', '1.2.3' \r\n# é\r\n":              "b forge 1.2.3 modules/b",
		"moduledir '/env/ext'\nmod 'a-b', :latest":          "b forge :latest ext/b",
		"mod 'b', git: 'u', tag: 'v1', branch: 'main'":      "b git main modules/b; the last one counts",
		"mod 'b', 'git' => 'u', 'ref' => :control_branch":   "b git :control_branch modules/b",
		"mod 'a/b', '>= 1.0'":                               "not one exact version",
		"mod 'b', '1.0.0'":                                  "must be 'owner/name'",
		"mod 'a/b', version: '1.0.0'":                       "names no source",
		"mod 'a/b/c'":                                       "the module name 'a/b/c'",
		"mod 'a/b'\nmod 'c/b'":                              "declared twice, first on line 1 (file: Puppetfile, line: 2)",
		"mod 'b', svn: 'u'":                                 "type svn are not supported",
		"mod 'b', git: 'u', install_path: '../env-sibling'": "outside the environment",
		"moduledir '/etc'\nmod 'a/b'":                       "outside the environment",
		"\nmodule_dir 'x'":                                  "(file: Puppetfile, line: 2)",
		"mod 'a/b',\n  '1.0.0'\nmod 'c', git: 'u' ref: 'x'": "(file: Puppetfile, line: 3)",
	} {
		file, err := Evaluate(t.Context(), Environment{Dir: "/env"}, text)
		got := fmt.Sprint(err)
		if err == nil {
			m := file.Modules[0]
			got = fmt.Sprint(m.Name, " ", m.Kind, " ", m.Version, " ", m.Dir)
			for _, warning := range file.Warnings {
				got += warning.Message[strings.Index(warning.Message, ";"):]
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q\n got: %s\nwant: %s", text, got, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add("moduledir 'x'\nmod 'a/b', '1.0.0'\nmod 'c', git: 'u', branch: :control_branch, install_path: 'y'")
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		file, err := Evaluate(ctx, Environment{Dir: "/env"}, text)
		if err != nil {
			return
		}
		for _, m := range file.Modules {
			if strings.HasPrefix(m.Dir, "/") || strings.HasPrefix(m.Dir, "../") {
				t.Errorf("%s goes to %s", m.Name, m.Dir)
			}
		}
	})
}
