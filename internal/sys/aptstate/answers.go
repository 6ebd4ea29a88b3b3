package aptstate

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// question matches a command line that only reads, of the kinds that custom facts put to apt.
var question = sync.OnceValue(func() *regexp.Regexp {
	const (
		marks    = `apt-mark show(hold|auto|manual)`
		versions = `apt-cache (policy|madison)`
		upgrades = `apt-get (-s|--simulate|--just-print|--dry-run)( -q+| -o Debug::NoLocking=(true|1))* (dist-|full-)?upgrade`
		packages = `( [a-z0-9][a-z0-9+.:-]*)*`
		errors   = `( 2>&1| 2>/dev/null)?`
	)
	return regexp.MustCompile(`^/(usr/)?bin/(` + marks + `|` + versions + `|` + upgrades + `)` + packages + errors + `$`)
})

// mostAnswers bounds an Answers. When it is full, it starts afresh.
const mostAnswers = 64

// Answers keeps what apt has said, for as long as it would say the same.
// Its zero value is ready, and it is safe for concurrent use.
type Answers struct {
	root string // of the system, in tests

	mu     sync.Mutex
	byLine map[string]answer
}

type answer struct {
	output  string
	inputs  string // see Stamp
	environ []string
	asked   time.Time
}

// Ask gives the output of a command line whose program has its whole path. It calls run for it,
// unless the line is a question to apt whose answer is known. Only a success is kept.
func (a *Answers) Ask(line string, environ []string, run func() (output string, succeeded bool)) string {
	program, _, _ := strings.Cut(line, " ")
	root := cmp.Or(a.root, "/")
	program = filepath.Join(root, program)
	inputs := ""
	if strings.Contains(line, "/apt-") && question().MatchString(line) {
		inputs = Stamp(root, program, environ)
	}
	if inputs == "" {
		output, _ := run()
		return output
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.byLine[line]
	if known.inputs == inputs && slices.Equal(known.environ, environ) && Fresh(known.asked, time.Now()) {
		return known.output
	}
	output, succeeded := run()
	if !succeeded || !isCompiled(program) {
		return output
	}
	if a.byLine == nil || len(a.byLine) >= mostAnswers {
		a.byLine = map[string]answer{}
	}
	a.byLine[line] = answer{output, inputs, slices.Clone(environ), time.Now()}
	return output
}

// isCompiled tells apt's own programs from a script that a site has put in their place, which may read anything.
func isCompiled(program string) bool {
	f, err := os.Open(program)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, int64(len(elfMagic))))
	return string(start) == elfMagic
}

const elfMagic = "\x7fELF"
