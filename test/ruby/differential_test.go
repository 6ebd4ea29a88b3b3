//go:build lab

// Package ruby_test holds the built-in interpreter against real Ruby.
package ruby_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated calls")
	tries = flag.Int("tries", 30, "how many calls to generate for each method")
	only  = flag.String("only", "", "call only the methods whose names, such as String#tr, start with one of these, between commas")
	all   = flag.Bool("all", false, "report the known differences too")
	shown = flag.Int("shown", 3, "how many differences to show for each method")

	patience = flag.Float64("patience", 30, "how many seconds Ruby may take for one call")
)

// inLab holds the test's folder once the test runs on a lab host.
const inLab = "PULLET_DIFFERENTIAL"

// TestLibraryAgreesWithRuby calls each built-in method with generated arguments. Unless pullet refuses the call,
// the result, the receiver afterwards and what was yielded must be Ruby's, or else the class of the exception must be.
func TestLibraryAgreesWithRuby(t *testing.T) {
	if os.Getenv(inLab) == "" {
		runInLab(t)
		return
	}
	t.Chdir(os.Getenv(inLab))
	startServers(t, "../../internal/ruby/lib/testdata/keys")
	subjects, calls := readSubjects(t), newCaller(t)
	for _, s := range subjects {
		calls.callAll(s)
	}
	if *only == "" {
		calls.checkCoverage(subjects)
	}
	known, counts := readKnown(t), map[difference]int{}
	var fresh, excused int
	for i, answer := range askRuby(t, calls.trials) {
		trial := calls.trials[i]
		if trial.outcome == answer {
			continue
		}
		d := differenceOf(trial.method, trial.outcome, answer)
		counts[d]++
		if known[d] && !*all {
			excused++
			continue
		}
		fresh++
		if counts[d] <= *shown {
			ours, theirs := whereTheyDiffer(trial.outcome, answer)
			t.Errorf("%s: %s\n\tpullet %.200s\n\tRuby   %.200s\n\tkind   %s", trial.method, trial.code, ours, theirs, d.kind)
		}
	}
	if isDefault("seed") && isDefault("tries") {
		checkStillDiffer(t, known, counts)
	}
	t.Logf("%d calls were compared and %d refused; %d differ in a known way, and %d in another", len(calls.trials), calls.refused, excused, fresh)
}

func isDefault(name string) bool {
	f := flag.Lookup(name)
	return f.Value.String() == f.DefValue
}

// runInLab runs this test again on a lab host, since generated calls change files and run commands.
func runInLab(t *testing.T) {
	t.Helper()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The host has no pseudo-terminals of its own.
	const prepare = `mkdir -p /dev/pts && mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts && ln -sf pts/ptmx /dev/ptmx && exec env "$@"`
	args := []string{"run", "reference", "sh", "-c", prepare, "sh", "TZ=UTC", inLab + "=" + here, program, "-test.v", "-test.run=^" + t.Name() + "$"}
	for _, name := range []string{"seed", "tries", "only", "all", "shown", "patience", "test.timeout"} {
		args = append(args, fmt.Sprintf("-%s=%v", name, flag.Lookup(name).Value))
	}
	cmd := exec.CommandContext(t.Context(), here+"/../lab/lab", args...)
	cmd.Dir = t.TempDir() // the only folder that the host may change
	cmd.Env = append(os.Environ(), "LAB_BIND="+filepath.Join(here, "../..")+":"+filepath.Dir(program))
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}

func askRuby(t *testing.T, trials []trial) []string {
	t.Helper()
	var program strings.Builder
	for _, trial := range trials {
		program.WriteString(trial.code + "\n")
	}
	// The calls and their commands use the standard streams, so questions and answers go by file.
	if err := os.WriteFile("/tmp/questions", []byte(program.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	output, failure := exec.CommandContext(t.Context(), "ruby", "-W0", "differential.rb", "/tmp/questions", "/tmp/answers", fmt.Sprint(*patience)).CombinedOutput()
	text, _ := os.ReadFile("/tmp/answers")
	answers := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	if failure != nil || len(answers) != len(trials) {
		last := trials[min(len(answers), len(trials)-1)]
		t.Errorf("%d answers to %d calls: %v, near %s\n%s", len(answers), len(trials), failure, last.code, output[max(len(output)-2000, 0):])
	}
	return answers[:min(len(answers), len(trials))]
}

// whereTheyDiffer drops most of a long common start.
func whereTheyDiffer(a, b string) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	from := max(same-60, 0)
	return a[from:], b[from:]
}
