package check

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

// verdict is what is kept of one host. A pass is stored, so its paths are relative to the repo.
type verdict struct {
	errors []fleet.Finding

	Warnings  []warning       `json:"warnings,omitempty"`
	RubyTypes []string        `json:"ruby_types,omitempty"`
	Unchecked []string        `json:"unchecked,omitempty"` // types
	Turns     []catalog.Ref   `json:"turns,omitempty"`     // those that it has of the resources that turns list
	Borrowed  []string        `json:"borrowed,omitempty"`  // of this machine's
	Facts     []factRead      `json:"facts,omitempty"`
	Deferred  map[string]spot `json:"deferred,omitempty"` // see deferredRuby
	// KeysRead and DataFiles are what it made of Hiera. The files are only the repo's own.
	KeysRead  []string         `json:"keys_read,omitempty"`
	DataFiles map[string][]key `json:"data_files,omitempty"`
}

type warning struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	At      spot   `json:"at"`
}

type factRead struct {
	Name       string `json:"name"`
	At         spot   `json:"at"`
	Found      bool   `json:"found,omitempty"`
	AsVariable bool   `json:"as_variable,omitempty"`
}

type key struct {
	Name string `json:"name"`
	At   spot   `json:"at"`
}

// spot is a position that can be stored.
type spot struct {
	File string `json:"file,omitempty"`
	Line int32  `json:"line,omitempty"`
	Col  int32  `json:"col,omitempty"`
}

func spotOf(t *fleet.Tree, at diag.Pos) spot {
	return spot{strings.TrimPrefix(at.File(), t.Dir+"/"), at.Line, at.Col}
}

// sources turns spots into positions again, with the text that a terminal shows of them.
type sources struct {
	tree *fleet.Tree
	read map[string]*diag.Source
}

func (s sources) position(at spot) diag.Pos {
	if at.File == "" {
		return diag.Pos{Line: at.Line, Col: at.Col}
	}
	if s.read[at.File] == nil {
		s.read[at.File] = &diag.Source{Path: at.File, Text: s.text(at.File)}
	}
	return diag.Pos{Src: s.read[at.File], Line: at.Line, Col: at.Col}
}

// text is empty for what is in no file, such as an inline template, and for data, which is never shown.
func (s sources) text(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.tree.Dir, path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || fleet.IsData(path) {
		return ""
	}
	text, _ := os.ReadFile(path) // a finding can do without its excerpt
	return string(text)
}

func (s sources) findings(warnings []warning) (found []fleet.Finding) {
	for _, w := range warnings {
		problem := &diag.Error{Message: w.Message, Hint: w.Hint, At: s.position(w.At)}
		found = append(found, s.tree.Paths().Findings(fleet.Warning, w.Code, problem)...)
	}
	return found
}

func judge(ctx context.Context, c *fleet.Compiled) (v verdict) {
	transaction, err := c.Prepare()
	if err == nil {
		v.RubyTypes, v.Unchecked = transaction.RubyTypes(), transaction.UncheckedTypes()
		_, err = transaction.Assemble(ctx)
	}
	if err != nil {
		v.errors = c.Failure(err)
	}
	for _, e := range c.Warnings {
		if !worthTelling(c.Tree, e) {
			continue
		}
		problem := diag.Error{Message: e.Message, At: e.At}
		if e.Detail != nil {
			problem.Hint = e.Detail.Hint
		}
		v.warn(c.Tree, e.Code, &problem)
	}
	v.Turns = c.TurnResources()
	if c.Err != nil {
		return v
	}
	v.Borrowed = borrowedBy(c)
	for _, read := range c.Result.FactsRead() {
		v.Facts = append(v.Facts, factRead{read.Name, spotOf(c.Tree, read.At), read.Found, read.AsVariable})
	}
	v.Deferred = map[string]spot{}
	for path, at := range c.Result.DeferredRuby() {
		v.Deferred[c.Tree.Paths().Text(path)] = spotOf(c.Tree, at)
	}
	v.addData(c.Tree, c.Result.Hiera())
	return v
}

func (v *verdict) warn(t *fleet.Tree, code string, problem *diag.Error) {
	paths := t.Paths()
	v.Warnings = append(v.Warnings, warning{code, paths.Text(problem.Message), paths.Text(problem.Hint), spotOf(t, problem.At)})
}

func (v *verdict) addData(t *fleet.Tree, usage compiler.Usage) {
	for _, k := range usage.Knockouts {
		problem := diag.Errorf(k.At, "The knockout '%s' in %s removes nothing", k.Item, k.Key)
		problem.Hint = "No lower level of the hierarchy gives that item."
		v.warn(t, "idle-knockout", problem)
	}
	v.KeysRead = slices.Collect(maps.Keys(usage.Read))
	v.DataFiles = map[string][]key{}
	for path, keys := range usage.Files {
		if !t.Owns(path) {
			continue
		}
		file := make([]key, len(keys))
		for i, k := range keys {
			file[i] = key{k.Name, spotOf(t, k.At)}
		}
		v.DataFiles[strings.TrimPrefix(path, t.Dir+"/")] = file
	}
}

// worthTelling leaves out mere style in other people's modules, which the repo's owner cannot mend.
func worthTelling(t *fleet.Tree, e diag.Entry) bool {
	return t.Owns(e.At.File()) || slices.Contains([]string{
		compiler.CodeDeferred, compiler.CodeExport, compiler.CodeKept, compiler.CodeServerOnly,
		compiler.CodeNoExtensions, compiler.CodeFalseString, compiler.CodeLegacyFact, compiler.CodeRefusedCall,
	}, e.Code)
}
