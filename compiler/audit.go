package compiler

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/ruby"
)

// The verdicts on a Plugin.
const (
	VerdictNative  = "native"  // pullet runs it, or has its own
	VerdictWorker  = "worker"  // a resource type that needs Ruby and Puppet's libraries on the host
	VerdictRefused = "refused" // it has a line that pullet refuses, if a run reaches that line
)

// Plugin is one Ruby file of a module, and whether pullet can run it.
type Plugin struct {
	Kind               string // "template", "function", "fact", "type" or "datatype"
	Module, Name, Path string
	Verdict            string
	Reason             string   // for a verdict other than native
	At                 diag.Pos // of what is refused
}

// Audit judges every template, function and fact in Ruby on the module path, and runs none. It lists the
// resource types as native: only the applier can tell which of those need the worker.
// It sees syntax, requires, constants and their methods, but not the methods of other values,
// so a native verdict is no promise. If ctx ends, it returns what it has so far.
func (e *Environment) Audit(ctx context.Context) []Plugin {
	return e.AuditSome(ctx, func(Plugin) bool { return true })
}

// AuditSome is Audit for the files that wanted accepts before they are judged.
func (e *Environment) AuditSome(ctx context.Context, wanted func(Plugin) bool) []Plugin {
	world, dirs := &call.World{Context: ctx, Dir: e.files.Dir}, []string{}
	for _, m := range e.Modules() {
		world.Modules, dirs = append(world.Modules, call.Module(m)), append(dirs, m.Dir)
	}
	forCode := plugin.Auditor(world)
	forFacts, replaced := facts.Auditor(ctx, dirs)
	var found []Plugin
	for _, m := range world.Modules {
		for _, p := range rubyFiles(m) {
			switch {
			case ctx.Err() != nil:
				return found
			case !wanted(p):
				continue
			case p.Kind == "type", p.Kind == "fact" && replaced(p.Path):
			case p.Kind == "fact":
				p.judge(forFacts)
				p.judgeHelpers(forFacts, dirs, p.Path, map[string]bool{p.Path: true})
			default:
				p.judge(forCode)
			}
			found = append(found, p)
		}
	}
	return found
}

func rubyFiles(m call.Module) (found []Plugin) {
	for _, place := range []struct{ kind, folder, extension string }{
		{"template", "templates", ".erb"},
		{"function", "lib/puppet/functions", ".rb"},
		{"function", "lib/puppet/parser/functions", ".rb"},
		{"fact", "lib/facter", ".rb"},
		{"type", "lib/puppet/type", ".rb"},
		{"datatype", "lib/puppet/datatypes", ".rb"},
	} {
		folder := filepath.Join(m.Dir, place.folder)
		// A folder that is missing or unreadable offers a compile nothing either.
		_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, _ error) error {
			name, ok := strings.CutSuffix(path, place.extension)
			// Below the folders of facts and types there are only helpers.
			if !ok || entry.IsDir() || strings.Contains(name, "/") && (place.kind == "fact" || place.kind == "type") {
				return nil
			}
			name = strings.ReplaceAll(name, "/", "::")
			if place.kind == "template" {
				name = m.Name + "/" + path
			}
			found = append(found, Plugin{Kind: place.kind, Module: m.Name, Name: name, Path: filepath.Join(folder, path), Verdict: VerdictNative})
			return nil
		})
	}
	return found
}

// judgeHelpers follows the requires of a file into modules' own libraries, until one has a line that is refused.
func (p *Plugin) judgeHelpers(in *ruby.Interp, modules []string, path string, seen map[string]bool) {
	text, _ := os.ReadFile(path) // judge has reported a file that cannot be read
	for _, call := range regexp.MustCompile(`(?m)^[^#\n]*\brequire(_relative)?[ (]+['"]([\w./-]+?)(?:\.rb)?['"]`).FindAllStringSubmatch(string(text), -1) {
		folders := []string{filepath.Dir(path)}
		if isRelative := call[1] != ""; !isRelative {
			folders = nil
			for _, module := range modules {
				folders = append(folders, filepath.Join(module, "lib"))
			}
		}
		for _, folder := range folders {
			helper := Plugin{Path: filepath.Join(folder, call[2]+".rb"), Verdict: VerdictNative}
			if p.Verdict != VerdictNative || seen[helper.Path] || !ruby.IsCode(helper.Path) {
				continue
			}
			seen[helper.Path] = true
			helper.judge(in)
			p.Verdict, p.Reason, p.At = helper.Verdict, helper.Reason, helper.At
			p.judgeHelpers(in, modules, helper.Path, seen)
		}
	}
}

func (p *Plugin) judge(in *ruby.Interp) {
	parse := ruby.Parse
	if p.Kind == "template" {
		parse = ruby.ParseERB
	}
	text, err := os.ReadFile(p.Path)
	if err != nil {
		p.Verdict, p.Reason = VerdictRefused, err.Error()
		return
	}
	file, err := parse(p.Path, string(text))
	if err != nil {
		located := diag.Locate(err, diag.Pos{})
		p.Verdict, p.Reason, p.At = VerdictRefused, located.Message, located.At
	} else if refusal := in.Foresee(file); refusal != nil {
		p.Verdict, p.Reason, p.At = VerdictRefused, refusal.Reason()+"; this counts only if that line is reached", refusal.At
	}
}
