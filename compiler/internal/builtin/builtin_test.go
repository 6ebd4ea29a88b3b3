package builtin

import (
	"strings"
	"testing"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

// What each function does is held against Puppet by the cases in test/conformance.

func TestEverySignatureNamesKnownTypes(t *testing.T) {
	for _, name := range Names() {
		f := Find(name).(*Func)
		f.once.Do(f.parse)
		if f.err != nil {
			t.Fatal(f.err)
		}
		for _, s := range f.signatures {
			if strings.Contains(s.String(), "TypeReference") {
				t.Errorf("%s(%s)", name, s)
			}
		}
	}
}

// oneFact is a $facts that fails the test if it is read whole.
type oneFact struct{ t *testing.T }

func (oneFact) Get(key string) (pcore.Value, bool) {
	return pcore.HashOf(pcore.String("family"), pcore.String("Debian")), key == "os"
}

func (f oneFact) Keys() []string { f.t.Error("every fact was resolved"); return nil }

func TestNavigationKeepsFactsLazy(t *testing.T) {
	for name, path := range map[string][]string{"dig": {"os", "family"}, "get": {"os.family"}} {
		args := append(pcore.Array{pcore.NewLazyHash(oneFact{t})}, pcore.Strings(path)...)
		if v, err := Find(name).Call(&call.Call{}, args); v != pcore.String("Debian") {
			t.Errorf("%s gave %v, %v", name, v, err)
		}
	}
}

// stopAt is a lambda that breaks at one value.
type stopAt pcore.Integer

func (stopAt) Arity() (int, int) { return 1, 1 }

func (s stopAt) Yield(args ...pcore.Value) (pcore.Value, error) {
	if args[0] == pcore.Integer(s) {
		return nil, call.ErrBreak
	}
	return args[0], nil
}

func TestHugeRangeIsRefusedUnlessLeftEarly(t *testing.T) {
	huge := pcore.Array{pcore.Integer(1 << 60)}
	if v, err := Find("map").Call(&call.Call{Block: stopAt(2)}, huge); err != nil || text(v) != "[0, 1]" {
		t.Errorf("got %v, %v", v, err)
	}
	if _, err := Find("map").Call(&call.Call{Block: stopAt(-1)}, huge); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v, want the limit", err)
	}
}
