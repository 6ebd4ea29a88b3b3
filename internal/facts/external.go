package facts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/sys/proc"
)

// externalDirs lists the folders of external facts. Of two that give a fact, the earlier wins.
func (s *Set) externalDirs() []string {
	var dirs []string
	for _, module := range s.options.Modules {
		dirs = append(dirs, filepath.Join(module, "facts.d"))
	}
	dirs = append(dirs, s.options.ExternalDirs...)
	if home := s.host.getenv("HOME"); s.host.uid != 0 && home != "" {
		return append(dirs, s.host.path(home+"/.facter/facts.d"), s.host.path(home+"/.puppetlabs/opt/facter/facts.d"))
	}
	for _, dir := range []string{"/etc/puppetlabs/facter/facts.d", "/etc/facter/facts.d", "/opt/puppetlabs/facter/facts.d"} {
		dirs = append(dirs, s.host.path(dir))
	}
	return dirs
}

// readExternal reads every file and runs every program, since nothing else tells which facts they give.
func (s *Set) readExternal() {
	if s.host.getenv("INSIDE_FACTER") != "" {
		return // an external fact has run us, and would be run again without end
	}
	for _, dir := range s.externalDirs() {
		names, err := s.folder(dir).Names()
		if err != nil && !errors.Is(err, syscall.ENOTDIR) {
			s.options.Log.Printf(diag.Warning, "Could not read external facts: %v", err)
		}
		for _, name := range slices.Backward(names) { // within a folder the last name wins
			if name[0] != '.' {
				s.addExternal(filepath.Join(dir, name))
			}
		}
	}
}

func (s *Set) addExternal(path string) {
	v, err := s.parseExternal(path)
	values, ok := v.(*pcore.Hash)
	switch {
	case err != nil:
		s.say(diag.Err, "Failed to handle %s as external facts: %v", path, err)
	case !ok && v != nil && pcore.Truthy(v):
		s.say(diag.Err, "Structured data fact file %s was parsed but no key=>value data was returned.", path)
	}
	for name, value := range values.All() {
		s.defineValue(pcore.ToString(name), externalWeight, psych.Plain(value))
	}
}

// trailingTime matches a timestamp that ends a line, which Facter keeps as it is written.
var trailingTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)([:-] +)(\d{4}-\d\d?-\d\d?(?:[Tt]| +)\d\d?:\d\d:\d\d(?:\.\d*)?(?: *(?:Z|[-+]\d\d?:?(?:\d\d)?))?)[ \r]*$`)
})

// parseExternal returns nil for a file that is not a source of facts.
func (s *Set) parseExternal(path string) (pcore.Value, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	extension := strings.ToLower(filepath.Ext(path))
	switch extension {
	case ".txt", ".json", ".yaml":
	case ".bat", ".cmd", ".com", ".exe":
		return nil, nil
	default:
		if !executable(path) {
			s.options.Log.Printf(diag.Debug, "Skipping %s: an external fact is executable, or ends in .yaml, .json or .txt", path)
			return nil, nil
		}
		return s.runExternal(path)
	}
	src, err := psych.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var root psych.Node
	switch extension {
	case ".txt":
		values := keyValues(src.Text)
		for name, value := range values.All() {
			if line := pcore.ToString(name) + "=" + pcore.ToString(value); strings.TrimSpace(line) != line || strings.Contains(line, " = ") {
				s.say(diag.Warning, "%s: the spaces around %q are part of the fact, as they are for Facter", path, pcore.ToString(name))
			}
		}
		return values, nil
	case ".json":
		root, err = psych.LoadJSON(src)
	default:
		src.Text = trailingTime().ReplaceAllString(src.Text, `$1"$2"`)
		root, err = psych.Load(src, psych.Options{Dates: true})
	}
	return root.Value, err
}

func (s *Set) runExternal(path string) (pcore.Value, error) {
	command := proc.Command{Argv: []string{path}, Env: append(s.host.commandEnv(), "INSIDE_FACTER=true"), Timeout: commandTimeout}
	out, err := proc.Run(s.options.Context, command)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		command.Argv = []string{"/bin/sh", path}
		out, err = proc.Run(s.options.Context, command)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("the interpreter on its #! line is not installed, or that line ends in a carriage return")
	} else if err != nil {
		return nil, err
	}
	if complaint := strings.TrimSpace(string(out.Stderr)); complaint != "" {
		s.say(diag.Warning, "Command %s completed with the following stderr message: %s", path, complaint)
	}
	text := strings.TrimSpace(string(out.Stdout))
	if strings.ContainsAny(text, ":{") {
		root, err := psych.Load(&diag.Source{Text: text}, psych.Options{Symbols: true, Times: true, NoAliases: true})
		if hash, ok := psych.Plain(root.Value).(*pcore.Hash); ok && err == nil {
			return hash, nil
		}
	}
	return keyValues(text), nil
}

// keyValues reads lines of name=value. Spaces are kept, as Facter keeps them.
func keyValues(text string) *pcore.Hash {
	values := pcore.NewHash(0)
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(c rune) bool { return c == '\n' || c == '\r' }) {
		if name, value, _ := strings.Cut(line, "="); name != "" && value != "" {
			values.Set(pcore.String(name), pcore.String(strings.ToValidUTF8(value, "\ufffd")))
		}
	}
	return values
}
