package lens_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/augeas/lang"
	"example.com/pullet/internal/augeas/lens"
)

func find(t testing.TB, dir, name string) *lens.Lens {
	t.Helper()
	l, err := lang.NewLibrary([]string{dir}).Lens(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// randomBlocks makes a file for the sample lens, formatted in every way that it allows.
func randomBlocks(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	gap := func() string { return pick("", " ", "\t", "   ") }
	var text strings.Builder
	for range r.IntN(6) {
		name, quote, eol := pick("a", "b", "Key_1", "lists"), pick("", `"`, "'"), gap()+pick("\n", "\r\n")
		line := pick("", "#"+gap()+"café # au lait", name+gap()+"="+gap()+quote+"v=1"+quote, "list 1 "+gap()+"22")
		if depth > 0 && r.IntN(4) == 0 {
			line = "<" + name + ">" + eol + randomBlocks(r, depth-1) + gap() + "</" + name + ">"
		}
		text.WriteString(gap() + line + eol)
	}
	return text.String()
}

func TestReadingAndWritingBackChangesNothing(t *testing.T) {
	l, r := find(t, "../testdata", "Blocks.lns"), rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		text := randomBlocks(r, 3) + "last=old\n"
		nodes, err := l.Get(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if again, err := l.Put(nodes, text); again != text {
			t.Fatalf("%q is written back as %q (%v)", text, again, err)
		}
		// A change touches nothing else.
		nodes[len(nodes)-1].SetText("new")
		if changed, err := l.Put(nodes, text); changed != strings.TrimSuffix(text, "old\n")+"new\n" {
			t.Fatalf("%q is changed to %q (%v)", text, changed, err)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	_, err := find(t, "../testdata", "Blocks.lns").Get(strings.Repeat("<a>\n", 100_000))
	if err == nil || !strings.Contains(err.Error(), "nest more than") {
		t.Errorf("got %v", err)
	}
}

func TestCheckFindsAmbiguity(t *testing.T) {
	for expression, want := range map[string]string{
		`[ key /a+/ . del /=/ "=" . store /a+/ ]*`:                `can be divided in two ways`,
		`[ key /a+/ ] | [ key /a|b/ ]`:                            `two branches of a union both match "a"`,
		`[ key "a" . del "1" "1" ]? . [ key "a" . del "2" "2" ]?`: `the labels and values`,
		`(del /a/ "a")?`: `leaves no trace in the tree`,
		`[ key /a+/ . del /=/ "=" . (store /a+/)? . del ";" ";" ]*`: `<nil>`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "m.aug"), []byte("module M = let lns = "+expression), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(find(t, dir, "M.lns").Check()); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", expression, got, want)
		}
	}
}
