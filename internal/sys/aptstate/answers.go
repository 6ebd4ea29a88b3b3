package aptstate

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"example.com/pullet/internal/sys/atomicfile"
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
// Its zero value keeps them in memory alone. It is safe for concurrent use.
type Answers struct {
	root string // of the system, in tests
	file string

	mu     sync.Mutex
	byLine map[string]answer // nil until the file has been read
}

// KeptIn gives Answers that outlast the process, in a file of the state folder.
func KeptIn(stateDir string) *Answers {
	return &Answers{file: filepath.Join(stateDir, "apt-answers.json")}
}

const answersVersion = 1

type answersFile struct {
	Version int               `json:"version"`
	ByLine  map[string]answer `json:"answers"`
}

type answer struct {
	Output  string    `json:"output"`
	Inputs  string    `json:"inputs"`  // see Stamp
	Environ []string  `json:"environ"` // see heeded
	Asked   time.Time `json:"asked"`
}

// Ask gives the output of a command line whose program has its whole path. It calls run for it,
// unless the line is a question to apt whose answer is known. Only a success is kept.
func (a *Answers) Ask(line string, environ []string, run func() (output string, succeeded bool)) string {
	program, _, _ := strings.Cut(line, " ")
	root := cmp.Or(a.root, "/")
	program = filepath.Join(root, program)
	inputs := ""
	if strings.Contains(line, "/apt-") {
		inputs = Stamp(root, program, environ)
	}
	if inputs == "" {
		output, _ := run()
		return output
	}

	environ = heeded(environ)
	if known := a.recall(line); known.Inputs == inputs && slices.Equal(known.Environ, environ) && Fresh(known.Asked, time.Now()) {
		return known.Output
	}
	output, succeeded := run()
	worthKeeping := succeeded && question().MatchString(line) && utf8.ValidString(output)
	if worthKeeping && isCompiled(program) && Predictable(root) {
		a.keep(line, answer{output, inputs, environ, time.Now()})
	}
	return output
}

// heeded picks the variables that can change what apt says. The others differ from run to run, and may hold secrets.
func heeded(environ []string) (picked []string) {
	for _, variable := range environ {
		begins := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
		if slices.ContainsFunc([]string{"PATH=", "LANG", "LC_", "APT_", "DPKG_", "DEB_", "SOURCE_DATE_EPOCH=", "COLUMNS="}, begins) {
			picked = append(picked, variable)
		}
	}
	slices.Sort(picked)
	return picked
}

func (a *Answers) recall(line string) answer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byLine == nil {
		a.byLine = map[string]answer{}
		var saved answersFile
		if a.file != "" && atomicfile.ReadJSON(a.file, answersVersion, &saved) == nil {
			maps.Copy(a.byLine, saved.ByLine)
		}
	}
	return a.byLine[line]
}

func (a *Answers) keep(line string, said answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.byLine) >= mostAnswers {
		clear(a.byLine)
	}
	a.byLine[line] = said
	if a.file != "" {
		_ = atomicfile.WriteJSON(a.file, answersFile{answersVersion, a.byLine}) // else apt is asked again
	}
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
