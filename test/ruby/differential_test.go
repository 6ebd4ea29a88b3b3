//go:build lab

// Package ruby_test holds the built-in interpreter against real Ruby.
package ruby_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated calls")
	tries = flag.Int("tries", 150, "how many calls to generate for each method")
	all   = flag.Bool("all", false, "report the known differences too")
	only  = flag.String("only", "", "call only the methods whose names, such as String#tr, start with this")
)

// Random arguments mostly raise, so each method keeps a quota of calls that do and of calls that do not.
const keptResults, keptFailures = 16, 6

// A trial is one call, and what pullet makes of it.
type trial struct{ method, code, outcome string }

// offline is a machine with no network, no commands and no files to change.
type offline struct{ ruby.Machine }

func (*offline) Dial(context.Context, string, string) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

func newProbe(t *testing.T) *ruby.Interp {
	t.Helper()
	text, err := os.ReadFile("differential.rb")
	if err != nil {
		t.Fatal(err)
	}
	in := lib.New()
	in.System = &offline{}
	in.Require = func(string) bool { return true }
	if _, err := in.EvalString("differential.rb", string(text)); err != nil {
		t.Fatal(err)
	}
	// An ended Context stops a call after a few thousand steps, however fast the machine is.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	in.Context = ctx
	return in
}

// methodsOf lists the methods to call for a line of known.txt.
func methodsOf(key, names string) []string {
	if chosen := modules[strings.TrimSuffix(key, ".")]; chosen != "" && strings.HasSuffix(key, ".") {
		names = chosen
	}
	if kept, ok := strings.CutPrefix(skipped[key], "all but "); ok {
		return strings.Fields(kept)
	}
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return ruby.HasWord(skipped[""]+" "+skipped[key], name) })
}

func generate(r *rand.Rand, selves []string, method string) string {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	args := []string{fmt.Sprintf("%q", method)}
	for range [...]int{0, 0, 1, 1, 1, 1, 2, 2, 2, 3}[r.IntN(10)] {
		kind := selves
		if r.IntN(6) > 0 {
			kind = argumentKinds[r.IntN(len(argumentKinds))]
		}
		args = append(args, pick(kind))
	}
	if r.IntN(25) == 0 {
		args = append(args, pick(keywords))
	}
	block := ""
	if r.IntN(3) == 0 {
		block = " " + pick(blocks)
	}
	return fmt.Sprintf("check(%s) { |r| r.public_send(%s)%s }", pick(selves), strings.Join(args, ", "), block)
}

// trialsOf calls one method on pullet. A refusal is always allowed, so it is not kept.
func trialsOf(t *testing.T, in *ruby.Interp, key, method string, selves []string) (kept []trial) {
	name := fnv.New64a()
	name.Write([]byte(key + method))
	r := rand.New(rand.NewPCG(*seed, name.Sum64()))
	probe, _ := in.OwnConst(ruby.ObjectClass, "Probe")
	left, seen := map[bool]int{false: keptResults, true: keptFailures}, map[string]bool{}
	for try := 0; try < *tries && left[false]+left[true] > 0; try++ {
		code, outcome := generate(r, selves, method), ""
		if seen[code] {
			continue
		}
		seen[code] = true
		err := in.Protect(func() { outcome = in.ToS(in.Send(probe, "answer", ruby.Str(code))) })
		refusal, refused := errors.AsType[*ruby.Refusal](err)
		switch fails := strings.HasPrefix(outcome, "raises "); {
		case refused && refusal.Stack == nil || errors.Is(err, context.Canceled):
		case err != nil:
			t.Errorf("%s%s: %s\n\t%v", key, method, code, err)
		case left[fails] > 0:
			left[fails]--
			kept = append(kept, trial{key + method, code, outcome})
		}
	}
	return kept
}

func allTrials(t *testing.T) (trials []trial) {
	known, err := os.ReadFile("../../internal/ruby/known.txt")
	if err != nil {
		t.Fatal(err)
	}
	selves := maps.Clone(receivers)
	for name := range modules {
		selves[name+"."] = []string{name}
	}
	in := newProbe(t)
	for line := range strings.Lines(string(known)) {
		key, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		for _, method := range methodsOf(key, names) {
			if selves[key] != nil && strings.HasPrefix(key+method, *only) {
				trials = append(trials, trialsOf(t, in, key, method, selves[key])...)
			}
		}
	}
	return trials
}

// bothRejectTheCall reports whether both sides raise, and one of them for a wrong type or number of arguments.
// Generated arguments often have several faults, and which is noticed first is an accident of each implementation.
func bothRejectTheCall(ours, theirs string) bool {
	ours, weRaise := strings.CutPrefix(ours, "raises ")
	theirs, theyRaise := strings.CutPrefix(theirs, "raises ")
	const misuse = "TypeError ArgumentError NoMethodError FloatDomainError Timeout::Error"
	return weRaise && theyRaise && (ruby.HasWord(misuse, ours) || ruby.HasWord(misuse, theirs))
}

func isKnown(method string) bool {
	return !*all && slices.ContainsFunc(slices.Collect(maps.Values(knownDifferences)), func(names string) bool { return ruby.HasWord(names, method) })
}

// TestLibraryAgreesWithRuby calls each method with generated arguments. The result, the receiver afterwards and
// what was yielded must be Ruby's, or else the class of the exception must be.
func TestLibraryAgreesWithRuby(t *testing.T) {
	time.Local = time.FixedZone("UTC", 0)
	trials := allTrials(t)
	var program strings.Builder
	methods := map[string]bool{}
	for _, trial := range trials {
		methods[trial.method] = true
		program.WriteString(trial.code + "\n")
	}
	cmd := exec.CommandContext(t.Context(), "../lab/lab", "run", "reference", "env", "LANG=C.UTF-8", "TZ=UTC", "ruby", "-W0", "differential.rb", "answer")
	cmd.Stdin, cmd.Stderr = strings.NewReader(program.String()), os.Stderr
	output, err := cmd.Output()
	answers := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(answers) != len(trials) {
		t.Fatalf("%d answers to %d calls: %v", len(answers), len(trials), err)
	}
	for i, trial := range trials {
		if trial.outcome != answers[i] && !bothRejectTheCall(trial.outcome, answers[i]) && !isKnown(trial.method) {
			t.Errorf("%s: %s\n\tpullet %.300s\n\tRuby   %.300s", trial.method, trial.code, trial.outcome, answers[i])
		}
	}
	t.Logf("%d calls of %d methods", len(trials), len(methods))
}
