package compiler

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
)

// Extension is a certificate extension that the main manifest or the hierarchy reads.
type Extension struct {
	Name   string
	At     diag.Pos // the first place that reads it
	Values []string // those that the code or the data is written for, in order
}

// Extensions finds, without evaluating anything, which roles an environment chooses by certificate.
func (e *Environment) Extensions() []Extension {
	f := &roleFinder{env: e, aliases: map[string]string{}}
	units, _ := e.files.Main() // a manifest that does not parse fails each compile
	// The manifest comes first, since the hierarchy may use a variable that it sets.
	for _, unit := range units {
		for _, node := range slices.Concat(unit.Body, unit.Definitions) {
			f.visit(node, unit.Src)
		}
	}
	for _, place := range hiera.Places(e.files.Dir) {
		f.readPlace(place)
	}
	for i := range f.found {
		slices.Sort(f.found[i].Values)
		f.found[i].Values = slices.Compact(f.found[i].Values)
	}
	return f.found
}

type roleFinder struct {
	env     *Environment
	aliases map[string]string // the extension that each variable was given
	found   []Extension
}

func (f *roleFinder) note(name string, at diag.Pos, values ...string) {
	i := slices.IndexFunc(f.found, func(e Extension) bool { return e.Name == name })
	if i < 0 {
		i = len(f.found)
		f.found = append(f.found, Extension{Name: name, At: at})
	}
	f.found[i].Values = append(f.found[i].Values, values...)
}

func (f *roleFinder) visit(node syntax.Node, src *diag.Source) {
	compared := func(subject syntax.Node, candidates ...syntax.Node) {
		if name := f.extensionOf(subject); name != "" {
			f.note(name, subject.At().In(src), literals(candidates)...)
		}
	}
	compared(node)
	switch n := node.(type) {
	case *syntax.Assignment:
		variable, isPlain := n.Target.(*syntax.Variable)
		if name := f.extensionOf(n.Value); isPlain && name != "" {
			f.aliases[variable.Name] = name
		}
	case *syntax.Case:
		for _, option := range n.Options {
			compared(n.Test, option.Values...)
		}
	case *syntax.Selector:
		for _, option := range n.Options {
			compared(n.Test, option.Key)
		}
	case *syntax.Binary:
		if n.Op == syntax.Equal || n.Op == syntax.NotEqual || n.Op == syntax.In {
			compared(n.Left, n.Right)
			compared(n.Right, n.Left)
		}
	case *syntax.Interpolation:
		f.readClassName(n, src)
	}
	syntax.Children(node, func(child syntax.Node) { f.visit(child, src) })
}

// literals gives the texts among nodes, those in an array too.
func literals(nodes []syntax.Node) (texts []string) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *syntax.String:
			texts = append(texts, n.Value)
		case *syntax.Name:
			texts = append(texts, n.Value)
		case *syntax.Array:
			texts = append(texts, literals(n.Items)...)
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// extensionOf gives the extension that an expression stands for, or "".
func (f *roleFinder) extensionOf(node syntax.Node) string {
	return f.extensionAt(keysOf(node))
}

func (f *roleFinder) extensionAt(keys []string) string {
	switch {
	case len(keys) == 1:
		return f.aliases[keys[0]]
	case len(keys) == 3 && keys[0] == "trusted" && keys[1] == "extensions":
		return keys[2]
	}
	return ""
}

// keysOf gives a variable's name, and the keys by which an expression digs into it.
func keysOf(node syntax.Node) []string {
	switch n := node.(type) {
	case *syntax.Variable:
		return []string{strings.TrimPrefix(n.Name, "::")}
	case *syntax.Paren:
		return keysOf(n.X)
	case *syntax.Access:
		if outer := keysOf(n.X); outer != nil && len(literals(n.Keys)) == 1 {
			return append(outer, literals(n.Keys)...)
		}
	case *syntax.Call:
		return keysOfCall(n)
	}
	return nil
}

func keysOfCall(call *syntax.Call) []string {
	function, isNamed := call.Func.(*syntax.Name)
	if !isNamed || len(call.Args) == 0 {
		return nil
	}
	subject, texts := keysOf(call.Args[0]), literals(call.Args)
	switch {
	case function.Value == "dig" && subject != nil:
		return append(subject, texts...)
	case function.Value == "get" && subject != nil && len(texts) > 0:
		return append(subject, strings.Split(texts[0], ".")...)
	case function.Value == "getvar" && len(texts) > 0:
		return strings.Split(strings.TrimPrefix(texts[0], "::"), ".")
	case function.Value == "pick":
		return subject
	}
	return nil
}

// readClassName takes "role::${extension}" to mean every class below role.
func (f *roleFinder) readClassName(text *syntax.Interpolation, src *diag.Source) {
	if len(text.Parts) != 2 {
		return
	}
	start, isText := text.Parts[0].(*syntax.String)
	name := f.extensionOf(text.Parts[1])
	if !isText || name == "" || !strings.HasSuffix(start.Value, "::") {
		return
	}
	for _, class := range f.env.files.Names(loader.Classes) {
		role, isBelow := strings.CutPrefix(class, strings.TrimPrefix(start.Value, "::"))
		if !isBelow {
			continue
		}
		// A defined type is no role. A file that does not parse may be one, and its host then shows the mistake.
		if signature, found := f.env.Signature(class); signature.Class || !found {
			f.note(name, text.In(src), role)
		}
	}
}

// readPlace takes the names of the files that a level could reach as the values of the extensions in its path.
func (f *roleFinder) readPlace(place hiera.Place) {
	wildcard := regexp.MustCompile(`%\{[^}]*\}|\*+`)
	var names []string // for each wildcard, the extension that it is
	for _, written := range wildcard.FindAllString(place.Path, -1) {
		variable := strings.NewReplacer(`'`, "", `"`, "").Replace(strings.Trim(written, "%{} :"))
		name := f.extensionAt(strings.SplitN(variable, ".", 3)) // an OID has dots of its own
		if name != "" {
			f.note(name, place.At)
		}
		names = append(names, name)
	}
	if strings.Join(names, "") == "" {
		return
	}

	between := wildcard.Split(place.Path, -1)
	files, _ := filepath.Glob(strings.Join(between, "*")) // a bad pattern shows no role
	for i := range between {
		between[i] = regexp.QuoteMeta(between[i])
	}
	path, err := regexp.Compile(`^` + strings.Join(between, `([^/]*)`) + `$`)
	if err != nil {
		return
	}
	for _, file := range files {
		parts := path.FindStringSubmatch(file)
		for i, name := range names {
			if parts != nil && name != "" && parts[i+1] != "" {
				f.note(name, place.At, parts[i+1])
			}
		}
	}
}
