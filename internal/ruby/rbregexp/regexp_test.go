package rbregexp

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
)

func lines(t testing.TB, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// observe gathers what testdata/record.rb prints for a case.
func observe(source string, flags Flags, subject string) any {
	re, err := Compile(source, flags)
	if err != nil {
		return err.Error()
	}
	found := []any{}
	err = re.Each(subject, func(m *Match) bool {
		groups := make([]any, m.Len())
		for i := range groups {
			if text, ok := m.Group(i); ok {
				groups[i] = text
			}
		}
		found = append(found, groups)
		return true
	})
	split := func(limit int) []string { return append([]string{}, must(re.Split(subject, limit))...) }
	return []any{must(found, err), must(re.Replace(subject, `<\0|\1\\>`, true)), split(0), split(-1), split(2), re.String(), re.Inspect()}
}

func TestAgreesWithRuby(t *testing.T) {
	wants := lines(t, "testdata/matches.want")
	for i, line := range lines(t, "testdata/matches.txt") {
		fields := strings.SplitN(line, "\t", 3)
		var flags Flags
		for _, letter := range []byte(fields[1]) {
			flags |= flagFor(letter)
		}
		var subject string
		var got, want any
		err := errors.Join(json.Unmarshal([]byte(fields[2]), &subject), json.Unmarshal([]byte(wants[i]), &want))
		err = errors.Join(err, json.Unmarshal(must(json.Marshal(observe(fields[0], flags, subject))), &got))
		if err != nil {
			t.Fatal(line, err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
}

func TestRunawayEndsWithoutShowingTheSubject(t *testing.T) {
	_, err := MustCompile(`\A(a|aa)+\1\z`, 0).MatchString(strings.Repeat("a", 200) + "hunter2")
	var runaway *RunawayError
	if !errors.As(err, &runaway) || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
}

func TestRefusesWhatItCannotTranslate(t *testing.T) {
	for _, source := range []string{`(?~ab)`, `\X`, strings.Repeat("a", maxSource+1)} {
		var refusal *SyntaxError
		if _, err := Compile(source, 0); !errors.As(err, &refusal) || !refusal.Unsupported {
			t.Errorf("%.20s: got %v", source, err)
		}
	}
}

func TestRecursionIsExactOrRefused(t *testing.T) {
	re := MustCompile(`\A(?<p>\(\g<p>*\))\z`, 0)
	nested := func(depth int) string { return strings.Repeat("(", depth) + strings.Repeat(")", depth) }
	if ok, err := re.MatchString(nested(maxCalls - 1)); !ok || err != nil {
		t.Errorf("within the limit: got %v, %v", ok, err)
	}
	var refusal *SyntaxError
	if _, err := re.MatchString(nested(maxCalls + 2)); !errors.As(err, &refusal) || !refusal.Unsupported {
		t.Errorf("past the limit: got %v", err)
	}
}

// FuzzCompile holds that whatever passes the parser is a program that regexp2 accepts.
func FuzzCompile(f *testing.F) {
	for _, line := range lines(f, "testdata/matches.txt") {
		fields := strings.SplitN(line, "\t", 3)
		f.Add(fields[0], fields[2], uint8(0))
	}
	f.Fuzz(func(t *testing.T, source, subject string, flags uint8) {
		re, err := Compile(source, Flags(flags))
		if err != nil {
			return
		}
		var refusal *SyntaxError
		if _, err := re.Split(subject, 0); errors.As(err, &refusal) && !re.tree.cut {
			t.Fatalf("%v, as %s", err, re.tree.emit(true))
		}
		if ok, _ := MustCompile(Escape(source), Flags(flags)&NoEncoding).MatchString(source); !ok {
			t.Fatalf("%q does not match itself once escaped", source)
		}
	})
}

func BenchmarkFirstMatch(b *testing.B) {
	const source = `\A(([a-zA-Z0-9]|[a-zA-Z0-9][a-zA-Z0-9\-]*[[:alnum:]])\.)*([A-Za-z0-9]|\w[A-Za-z0-9\-]*[A-Za-z0-9])\z`
	for b.Loop() {
		re := &Regexp{source: source, tree: must(parse(source, 0))}
		must(re.MatchString("web1.example.test"))
	}
}
