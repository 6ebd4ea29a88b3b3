package rubybridge

import (
	"testing"

	"pgregory.net/rapid"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

func values(depth int) *rapid.Generator[pcore.Value] {
	return rapid.Custom(func(t *rapid.T) pcore.Value {
		switch kind := rapid.IntRange(0, 3+3*min(depth, 1)).Draw(t, "kind"); kind {
		case 0:
			return pcore.String(rapid.String().Draw(t, "string"))
		case 1:
			return pcore.Integer(rapid.Int64().Draw(t, "integer"))
		case 2:
			return pcore.Float(rapid.Float64().Draw(t, "float"))
		case 3:
			return rapid.SampledFrom([]pcore.Value{
				pcore.Undef, pcore.Default, pcore.Boolean(false), pcore.Binary("\xff"), pcore.AnyType,
				pcore.NewResourceType("file", "/a"), pcore.NewTimespan(90), &pcore.Deferred{Name: "f"},
			}).Draw(t, "other")
		case 4:
			return pcore.NewSensitive(values(depth-1).Draw(t, "secret"))
		case 5:
			return pcore.Array(rapid.SliceOfN(values(depth-1), 0, 4).Draw(t, "items"))
		}
		h := &pcore.Hash{}
		for _, key := range rapid.SliceOfN(rapid.String(), 0, 10).Draw(t, "keys") {
			h.Set(pcore.String(key), values(depth-1).Draw(t, "value"))
		}
		return h
	})
}

func TestValuesComeBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, in := values(3).Draw(t, "value"), lib.New()
		err := in.Protect(func() {
			copied := NewCopy(in, v)
			if back := FromRuby(in, copied.Value); pcore.Inspect(pcore.ToData(back)) != pcore.Inspect(pcore.ToData(v)) {
				t.Errorf("came back as %s", pcore.Inspect(back))
			}
			if copied.Sync() != nil {
				t.Error("counts as changed")
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestAChangeReachesWhatSharesTheValueAndNothingElse(t *testing.T) {
	inner, twin := pcore.Strings([]string{"a"}), pcore.Strings([]string{"a"})
	holder, in := pcore.HashOf(pcore.String("same"), inner, pcore.String("equal"), twin), lib.New()
	err := in.Protect(func() {
		copied := NewCopy(in, pcore.Array{inner})
		in.Send(in.Send(copied.Value, "first"), "push", ruby.Int(1))
		replaced, differs := Replace(holder, copied.Sync())
		if got := pcore.ToString(replaced); !differs || got != "{same => [a, 1], equal => [a]}" {
			t.Errorf("got %s", got)
		}
	})
	if got := pcore.ToString(holder); err != nil || got != "{same => [a], equal => [a]}" {
		t.Errorf("the original is now %s; %v", got, err)
	}
}
