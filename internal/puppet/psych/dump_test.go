package psych

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/pullet/internal/puppet/pcore"
)

func TestDump(t *testing.T) {
	type s = pcore.String
	shared := pcore.HashOf(s("k"), pcore.Integer(1))
	for _, c := range []struct {
		v      pcore.Value
		format Format
		want   string
	}{
		{pcore.Float(1e20), Format{}, "--- 1.0e+20\n"},
		{pcore.Array{s("yes"), s("/etc"), s("08"), s(""), s("a: b"), s("y"), Symbol("a"), pcore.Undef}, Format{},
			"---\n- 'yes'\n- \"/etc\"\n- '08'\n- ''\n- 'a: b'\n- \"y\"\n- :a\n-\n"},
		{pcore.HashOf(s("a"), pcore.Array{shared, shared, pcore.Array{}}), Format{}, "---\na:\n- &1\n  k: 1\n- *1\n- []\n"},
		{pcore.Array{shared, shared}, Format{NoAliases: true, Indentation: 4}, "---\n-   k: 1\n-   k: 1\n"},
		{pcore.HashOf(s("a"), s("one\ntwo\n"), s("b"), s("one\n")), Format{}, "---\na: |\n  one\n  two\nb: 'one\n\n  '\n"},
		{s("aaa bbb ccc ddd"), Format{LineWidth: 6}, "--- >-\n  aaa bbb\n  ccc ddd\n"},
		{s(strings.Repeat("word ", 17) + "end"), Format{}, "--- " + strings.Repeat("word ", 15) + "word\n  word end\n"},
		{pcore.Binary("\xff"), Format{Header: true}, "%YAML 1.1\n--- !binary |-\n  /w==\n"},
	} {
		if got, err := Dump(c.v, c.format); got != c.want || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, c.want)
		}
	}
}

// awkwardData generates values whose strings are made of what YAML treats specially.
func awkwardData(depth int) *rapid.Generator[pcore.Value] {
	piece := rapid.SampledFrom(append(strings.Fields(`a word - ? : # ' " \ 0 1 08 . , yes null ~ y << --- é 日 😀 [ { & * ! | > % @ _ = 1:30 2030-01-02`),
		" ", " ", " ", "\n", "\n", "\t", "\r", "\u0085", "\u00a0", "\u2028", "\ufeff", "\x1b", "several plain words in a row", "and then some more of them "))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 14), func(pieces []string) pcore.Value { return pcore.String(strings.Join(pieces, "")) })
	other := rapid.SampledFrom([]pcore.Value{pcore.Undef, pcore.Boolean(true), pcore.Integer(-7), pcore.Float(1.5e-7)})
	if depth == 0 {
		return rapid.OneOf(text, text, text, other)
	}
	inner := awkwardData(depth - 1)
	list := rapid.Map(rapid.SliceOfN(inner, 0, 3), func(items []pcore.Value) pcore.Value { return pcore.Array(items) })
	hash := rapid.Custom(func(t *rapid.T) pcore.Value {
		h := pcore.NewHash(0)
		for range rapid.IntRange(0, 3).Draw(t, "size") {
			h.Set(text.Draw(t, "key"), inner.Draw(t, "value"))
		}
		return h
	})
	return rapid.OneOf(inner, list, hash)
}

func TestDumpReadsBack(t *testing.T) {
	data := awkwardData(3)
	for seed := range 2000 {
		v := data.Example(seed)
		text, err := Dump(v, Format{})
		if err != nil {
			t.Fatal(err)
		}
		if n, err := load(text); err != nil || !pcore.Identical(n.Value, v) {
			t.Fatalf("%s\nwritten as %q\nreads as %v, %v", pcore.JSON(v), text, n.Value, err)
		}
	}
}
