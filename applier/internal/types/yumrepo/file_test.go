package yumrepo

import (
	"strings"
	"testing"
)

func FuzzRepoFile(f *testing.F) {
	f.Add("# note\n[a]\nname = A\r\ngpgkey=x\n  y\n; c\n\n[b]\nrem old\n")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parse(text)
		if err != nil {
			return
		}
		second, err := parse(first.String())
		if err != nil || len(second) != len(first) {
			t.Errorf("%q has %d sections, but once written %d (%v)", text, len(first), len(second), err)
		}
	})
}

func TestNewlineAddsNoSetting(t *testing.T) {
	for value, refused := range map[string]bool{"a\n  b": false, "a\ngpgcheck=0": true, "a\r[evil]": true} {
		r := repo{name: "a", settings: []setting{{"descr", []string{value}}}}
		if err := r.refusal(); (err != nil) != refused {
			t.Errorf("%q gives %v", value, err)
		}
	}
}

func TestDamagedLineIsNamedButNotShown(t *testing.T) {
	if _, err := parse("[a]\npassword hunter2\n"); err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error is %v", err)
	}
}
