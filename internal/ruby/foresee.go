package ruby

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby/parse"
)

// Foresee finds, without running any of it, the first place in a file that would be refused if it
// were reached: a construct, a constant, a method of a constant, or a require of a gem. It cannot
// see the methods of other values. It returns nil if there is none.
func (in *Interp) Foresee(file *parse.File) *Refusal {
	f := foresight{in: in}
	parse.Walk(file.Main, f.noteDefinitions)
	parse.Walk(file.Main, func(n parse.Node) bool {
		if f.found == nil {
			if construct := f.lacking(n); construct != "" {
				f.found = &Refusal{Construct: construct, At: diag.Pos{Src: file.Src, Line: n.Line()}}
			}
		}
		return f.found == nil
	})
	return f.found
}

type foresight struct {
	in      *Interp
	defined []string // constants and methods that the file makes itself
	helpers bool     // it loads other files, which may add to any namespace
	guarded bool     // it rescues LoadError
	found   *Refusal
}

func (f *foresight) noteDefinitions(node parse.Node) bool {
	switch n := node.(type) {
	case *parse.Class:
		if n.Path != nil {
			f.defined = append(f.defined, n.Path.Name)
		}
	case *parse.Def:
		f.defined = append(f.defined, n.Name)
	case *parse.Assign:
		if target, ok := n.Target.(*parse.Const); ok {
			f.defined = append(f.defined, target.Name)
		}
	case *parse.Const:
		f.guarded = f.guarded || n.Name == LoadError.Name
	case *parse.Call:
		name, literal := required(n)
		f.helpers = f.helpers || n.Name == "require_relative" || n.Name == "require" && (!literal || f.onLoadPath(name))
	}
	return true
}

func required(n *parse.Call) (name string, literal bool) {
	if n.Name == "require" && n.Recv == nil && len(n.Args) == 1 {
		if s, ok := n.Args[0].(*parse.Str); ok {
			return strings.TrimSuffix(s.Text, ".rb"), true
		}
	}
	return "", false
}

// isNetworkGem tells gems such as net/ldap from Ruby's own libraries in that folder, for which require takes them.
func isNetworkGem(name string) bool {
	protocol, isNetwork := strings.CutPrefix(name, "net/")
	return isNetwork && !strings.HasPrefix(protocol, "http") && protocol != "protocol"
}

func (f *foresight) onLoadPath(name string) bool {
	return filepath.IsAbs(name) || slices.ContainsFunc(f.in.LoadPath, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, name+".rb"))
		return err == nil
	})
}

// lacking names what the subset lacks for a node, or returns "".
func (f *foresight) lacking(node parse.Node) string {
	err := f.in.Protect(func() {
		switch n := node.(type) {
		case *parse.Unsupported:
			f.in.Refuse("%s", n.Construct)
		case *parse.Const:
			f.class(n)
		case *parse.Call:
			f.call(n)
		}
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Construct
	}
	return ""
}

// class gives the native class that a constant names, or nil if that cannot be told.
func (f *foresight) class(node parse.Node) *Class {
	n, ok := node.(*parse.Const)
	if !ok {
		return nil
	}
	scope := ObjectClass
	if n.Scope != nil {
		scope = f.class(n.Scope)
		if scope == nil {
			return nil
		}
	}
	v, ok := f.in.inheritedConst(scope, n.Name)
	if !ok && !slices.Contains(f.defined, n.Name) && (scope == ObjectClass || !f.helpers) {
		f.in.scopedConst(scope, n.Name)
	}
	class, _ := v.(*Class)
	return class
}

func (f *foresight) call(n *parse.Call) {
	if name, literal := required(n); literal && !f.guarded && !f.onLoadPath(name) {
		if f.in.Rescue(func() { f.in.require(name) }) != nil || isNetworkGem(name) {
			f.in.Refuse("the library %s", name)
		}
	}
	class := f.class(n.Recv)
	if class != nil && !f.helpers && !slices.Contains(f.defined, n.Name) && !f.in.HasMethod(class, "method_missing") {
		f.in.RespondTo(class, n.Name)
	}
}
