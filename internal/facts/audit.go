package facts

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/ruby"
)

// Auditor returns an interpreter as fact files see it, for ruby.Foresee. No fact has been loaded into it.
// Its second result reports whether Go stands in for a fact file, so that its Ruby never runs.
func Auditor(ctx context.Context, modules []string) (in *ruby.Interp, replaced func(path string) bool) {
	s := New(Options{Context: ctx, Modules: modules})
	s.defined = map[string]*definition{}
	return s.interp(), func(path string) bool { return s.defineNative(path, 0) }
}

// Origins tells where a host would get a fact from, by the text of modules' files. It runs none of them.
type Origins struct {
	set      *Set
	external []string // the text of each file in a facts.d
}

// OriginsIn reads the modules' files of facts.
func OriginsIn(modules []string) Origins {
	s := New(Options{Modules: modules})
	s.defined = map[string]*definition{}
	s.indexScripts()
	o := Origins{set: s}
	for _, module := range modules {
		dir := module + "/facts.d"
		files, _ := s.folder(dir).Names() // one that cannot be read has no facts
		for _, file := range files {
			if source, err := psych.ReadFile(filepath.Join(dir, file)); err == nil {
				o.external = append(o.external, source.Text)
			}
		}
	}
	return o
}

// Definers lists the Ruby files that seem to define a custom fact.
func (o Origins) Definers(name string) []string {
	return o.scripts(func(file *script) bool { return file.mayDefine(name) && file.owns(name) })
}

// Candidates lists the Ruby files that may define a custom fact, those that compute their facts' names included.
func (o Origins) Candidates(name string) []string {
	return o.scripts(func(file *script) bool { return file.mayDefine(name) })
}

// Scripts lists every Ruby file of facts.
func (o Origins) Scripts() []string { return o.scripts(func(*script) bool { return true }) }

func (o Origins) scripts(wanted func(*script) bool) (paths []string) {
	for _, file := range o.set.scripts.files {
		if wanted(file) {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// IsBuiltIn reports whether pullet itself resolves a fact. Those of the cloud's metadata need a setting.
func (o Origins) IsBuiltIn(name string) bool {
	const ofAgent = "clientcert clientversion clientnoop puppetversion agent_specified_environment"
	return o.set.defined[name] != nil || IsCloud(name) || slices.Contains(strings.Fields(coreNames+" "+ofAgent), name)
}

// IsCloud reports whether a fact comes from a cloud's metadata service.
func IsCloud(name string) bool { return slices.Contains(strings.Fields(cloudNames), name) }

// IsExternal reports whether a file in some module's facts.d seems to give a fact.
func (o Origins) IsExternal(name string) bool { return len(o.externals(name)) > 0 }

// IsFromRubyProgram reports whether such a file is a program that the host's own Ruby has to run.
func (o Origins) IsFromRubyProgram(name string) bool {
	return slices.ContainsFunc(o.externals(name), func(text string) bool {
		first, _, _ := strings.Cut(text, "\n")
		return strings.HasPrefix(first, "#!") && strings.Contains(first, "ruby")
	})
}

// externals gives the text of each such file that has the name before a = or a colon.
func (o Origins) externals(name string) (texts []string) {
	if len(o.external) == 0 {
		return nil
	}
	key := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(name) + `\\?["']?\s*[=:]`)
	for _, text := range o.external {
		if key.MatchString(text) {
			texts = append(texts, text)
		}
	}
	return texts
}
