package pkgversion

import (
	"cmp"
	"strings"
	"testing"
)

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct {
		scheme    Scheme
		ascending string
	}{
		"debian": {Debian, "1.0~~ 1.0~rc1 1.0 1.0-1 1.0-1+b1 1.0-2 1.0a 1.0+dfsg 1.0.1 1.9 1.10 99999999999999999999999 1:0.1"},
		"rpm":    {RPM, "1.0~rc1-1 1.0-1 1.0-2.el9 1.0-10 1.0a-1 1.0.1-1 1.10-1 1:0.1-1"},
		"python": {Python, "1.0.dev1 1.0a1.dev1 1.0a1 1.0b2 1.0rc1 1.0 1.0+abc 1.0+1 1.0.post1.dev2 1.0.post1 1.0-2 1.9 1.10 1!0.1"},
		"gem":    {Gem, "0.9 1.0.a 1.0.b1 1.0-1 1.0 1.0.1 1.9 1.10"},
	} {
		versions := strings.Fields(c.ascending)
		for i, a := range versions {
			for j, b := range versions {
				if got := c.scheme.Compare(a, b); got != cmp.Compare(i, j) || !c.scheme.Valid(a) {
					t.Errorf("%s: %s against %s gives %d", name, a, b, got)
				}
			}
		}
	}
}

func TestBestInRange(t *testing.T) {
	offered := []string{"1.0", "2.0~rc1", "1.10", "1.9"}
	for text, want := range map[string]string{">1.0 <1.11": "1.10", "<=1.9": "1.9", ">=1": "2.0~rc1", "0:1.9": "1.9", ">3": ""} {
		r, ok := Debian.Range(text)
		if got, _ := r.Best(offered); !ok || got != want {
			t.Errorf("%s picks %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"", "=1.0", ">= 1.0", "1.*"} {
		if _, ok := Debian.Range(text); ok {
			t.Errorf("%q is read as a range", text)
		}
	}
}

func TestWantedRPMVersionMayBePartial(t *testing.T) {
	for wanted, want := range map[string]int{"1.2": 0, "1.2-3": 0, "2:1.2-3.noarch": 0, "1.2-4": 1, "1:9": -1} {
		if got := CompareWanted(wanted, "2:1.2-3"); got != want {
			t.Errorf("%s gives %d, want %d", wanted, got, want)
		}
	}
}

func TestGemRequirements(t *testing.T) {
	for requirement, want := range map[string]bool{
		"1.2.3": true, "= 1.2.3.0": true, "~> 1.2": true, "~> 1.1.0": false, "~> 1": true, ">1 <2": true, ">= 1, != 1.2.3": false, "x": false,
	} {
		if got := GemSatisfies("1.2.3", requirement); got != want {
			t.Errorf("%s gives %v", requirement, got)
		}
	}
}

func FuzzOrderIsAntisymmetric(f *testing.F) {
	f.Add("1:1.0~a-1", "1!2.0rc1.post2+x.1")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, s := range []Scheme{Debian, Python, Gem} {
			if s.Compare(a, b) != -s.Compare(b, a) {
				t.Errorf("%q and %q", a, b)
			}
		}
		if RPM.Compare(a, a) != 0 {
			t.Errorf("%q differs from itself", a)
		}
		GemSatisfies(a, b)
	})
}
