//go:build lab

package ruby_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/ruby"
)

// A subject is one section of a file in testdata: some methods, and values to call them with.
//
//	pool NAME: VALUES     a list for later lines, which name it as $NAME
//	= HOLDERS [(folder)]  starts a section on the methods of String#, File. and so on. With (folder), each call gets
//	                      a fresh one, may run commands and reach loopback, and what it leaves behind is compared
//	on: VALUES            the receivers, if not the class itself
//	methods: NAMES        only these
//	with: VALUES          arguments to favour over those of every kind
//	only: VALUES          the same, but with no others apart from $wrong
//	blocks: VALUES        in place of $blocks
//	call NAMES: A ;; B    values for the first argument, the second, and so on
//	always NAME: VALUES   whole calls of a method, such as 1.5.round(2), to compare whatever the seed
//	see NAMES: CODE       what to compare of a result v that depends on the clock, chance or an address
//	skip NAMES: REASON    methods that this section does not call, or * for all
//
// Values are Ruby expressions between " ; ". An indented line continues the one before.
type subject struct {
	holders   []string
	inFolder  bool
	receivers []string
	methods   []string
	arguments []string
	closed    bool
	blocks    []string
	calls     map[string][][]string
	fixed     map[string][]string
	views     map[string]string
	skipped   map[string]bool
	pools     pools
}

type pools map[string][]string

func (p pools) values(text string) (all []string) {
	for value := range strings.SplitSeq(text, " ; ") {
		value = strings.TrimSpace(value)
		pooled, isPool := p[value]
		if !isPool {
			pooled = []string{value}
		}
		all = append(all, pooled...)
	}
	return all
}

func readSubjects(t *testing.T) (all []*subject) {
	t.Helper()
	shared := pools{}
	for _, file := range []string{"core", "libraries", "machine", "network"} {
		text, err := os.ReadFile("testdata/" + file + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(string(text), "\n  ", " ; "), "\n") {
			head, rest, _ := strings.Cut(line, ": ")
			words := strings.Fields(head)
			switch {
			case line == "" || line[0] == '#':
			case words[0] == "pool":
				shared["$"+words[1]] = shared.values(rest)
			case words[0] == "=":
				all = append(all, newSubject(words[1:], shared))
			default:
				all[len(all)-1].read(t, words[0], words[1:], rest)
			}
		}
	}
	return all
}

func newSubject(words []string, shared pools) *subject {
	s := &subject{holders: words, pools: shared, blocks: shared["$blocks"], fixed: map[string][]string{}}
	s.calls, s.views, s.skipped = map[string][][]string{}, map[string]string{}, map[string]bool{}
	if words[len(words)-1] == "(folder)" {
		s.holders, s.inFolder = words[:len(words)-1], true
	}
	if class, isStatic := strings.CutSuffix(words[0], "."); isStatic {
		s.receivers = []string{class}
	}
	return s
}

func (s *subject) read(t *testing.T, keyword string, names []string, text string) {
	t.Helper()
	switch keyword {
	case "on":
		s.receivers = s.pools.values(text)
	case "methods":
		s.methods = strings.Fields(strings.ReplaceAll(text, " ; ", " "))
	case "with", "only":
		s.arguments, s.closed = s.pools.values(text), keyword == "only"
	case "blocks":
		s.blocks = s.pools.values(text)
	case "call":
		for position := range strings.SplitSeq(text, " ;; ") {
			for _, name := range names {
				s.calls[name] = append(s.calls[name], s.pools.values(position))
			}
		}
	case "always":
		s.fixed[names[0]] = append(s.fixed[names[0]], s.pools.values(text)...)
	case "see":
		for _, name := range names {
			s.views[name] = text
		}
	case "skip":
		for _, name := range names {
			s.skipped[name] = true
		}
	default:
		t.Fatalf("the section %s has a line that starts with %q", s.holders[0], keyword)
	}
}

func (s *subject) skips(name string) bool { return s.skipped[name] || s.skipped["*"] }

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// anyValue draws a kind of argument, and then a value of it.
func (s *subject) anyValue(r *rand.Rand) string {
	kinds := "$integers $integers $integers $numbers $texts $texts $texts $formats $formats $patterns $ranges $collections $collections $others"
	switch {
	case s.closed:
		kinds = "$wrong"
	case s.inFolder: // no path that leads out of the folder, and no large number of bytes or seconds
		kinds = "$integers $words $wrong"
	case r.IntN(6) == 0:
		return pick(r, s.receivers)
	}
	return pick(r, s.pools[pick(r, strings.Fields(kinds))])
}

// argumentsFor mostly keeps to the number of arguments that a method takes, and to the values that suit it.
func (s *subject) argumentsFor(r *rand.Rand, m ruby.BuiltIn) (args []string) {
	positions := s.calls[m.Name]
	count := pick(r, []int{0, 0, 1, 1, 1, 1, 2, 2, 2, 3})
	if positions != nil {
		count = len(positions) - pick(r, []int{0, 0, 1, r.IntN(len(positions) + 1)})
	} else if m.Most != ruby.Many && r.IntN(8) > 0 {
		count = m.Least + r.IntN(m.Most-m.Least+1)
	}
	for i := range count {
		switch {
		case positions != nil && r.IntN(8) > 0:
			args = append(args, pick(r, positions[i]))
		case positions == nil && s.arguments != nil && (r.IntN(3) > 0 || s.closed && r.IntN(3) > 0):
			args = append(args, pick(r, s.arguments))
		default:
			args = append(args, s.anyValue(r))
		}
	}
	if !s.closed && r.IntN(25) == 0 {
		args = append(args, pick(r, s.pools["$keywords"]))
	}
	// Ruby's syntax wants keywords last.
	first := slices.IndexFunc(args, isKeyword)
	if first >= 0 {
		args = args[:first+1]
	}
	return args
}

func isKeyword(argument string) bool {
	name, _, found := strings.Cut(argument, ": ")
	return found && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") == ""
}
