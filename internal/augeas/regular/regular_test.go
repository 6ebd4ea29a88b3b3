package regular

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, pool *Pool, pattern string) *Expr {
	t.Helper()
	e, err := pool.Parse(pattern, false)
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return e
}

func TestDialect(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{`.`, "\n", false}, {`[^a]`, "\n", true}, {`.`, "\x00", false}, {`..`, "é", true},
		{`[\.]`, `\`, true}, {`[]a]`, "]", true}, {`[a-]`, "-", true}, {`[[:alpha:]]`, "b", false},
		{`\w`, "w", true}, {`^a$`, "a", true}, {`a^b$c`, "a^b$c", true}, {`a{2,}`, "aaa", true}, {`(a|)b}`, "b}", true},
	} {
		if got := parse(t, NewPool(), c.pattern).Matches(c.text); got != c.want {
			t.Errorf("/%s/ matches %q: %v, want %v", c.pattern, c.text, got, c.want)
		}
	}
	for _, bad := range []string{`(`, `)`, `[a`, `*a`, `[b-a]`, `a{`, `a{2,1}`, `a{99999}`, `\`, strings.Repeat("(", 1000)} {
		if _, err := NewPool().Parse(bad, false); err == nil {
			t.Errorf("/%.20s/ is accepted", bad)
		}
	}
}

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"a", "b", "c", "[ab]", "[^a]", "."}[r.IntN(6)]
	}
	a, b := randomPattern(r, depth-1), randomPattern(r, r.IntN(depth))
	return []string{a + b, a + b, "(" + a + "|" + b + ")", "(" + a + ")*", "(" + a + ")+", "(" + a + ")?", "(" + a + "){1,2}"}[r.IntN(7)]
}

func TestAgreesWithPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		pool, p, q := NewPool(), randomPattern(r, 3), randomPattern(r, 2)
		head, tail := parse(t, pool, p), parse(t, pool, q)
		isHead, isTail := regexp.MustCompile("^("+p+")$").MatchString, regexp.MustCompile("^("+q+")$").MatchString
		_, ambiguous := Ambiguity(head, tail)
		for range 30 {
			text := ""
			for range r.IntN(9) {
				text += string(rune('a' + r.IntN(3)))
			}
			if head.Minus(tail).Matches(text) != (isHead(text) && !isTail(text)) {
				t.Fatalf("/%s/ - /%s/ is wrong about %q", p, q, text)
			}
			var cuts []int
			for i := range len(text) + 1 {
				if isHead(text[:i]) && isTail(text[i:]) {
					cuts = append(cuts, i)
				}
			}
			if len(cuts) > 0 && Cut(text, head, tail) != slices.Max(cuts) {
				t.Fatalf("/%s/ . /%s/ cuts %q at %d, want the last of %v", p, q, text, Cut(text, head, tail), cuts)
			}
			if len(cuts) > 1 && !ambiguous {
				t.Fatalf("/%s/ . /%s/ passes for unambiguous, but cuts %q at %v", p, q, text, cuts)
			}
		}
	}
}

func TestAFullPoolSaysSo(t *testing.T) {
	if _, err := NewPool().Parse(strings.Repeat("(", 20)+"a"+strings.Repeat("){0,30000}", 20), false); err == nil {
		t.Error("an expression of a million states is accepted")
	}
}
