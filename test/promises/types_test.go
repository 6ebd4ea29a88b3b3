package promises

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "example.com/pullet/"

// settingTypes are the types that the settings files are read into.
var settingTypes = map[string]string{
	"config": "internal/config.Config",
	"policy": "mesh/internal/policy.Policy",
}

// jsonTypes are the types that each command prints with --json.
var jsonTypes = map[string]string{
	"cert-show":             "internal/app/cli.CertificateView",
	"check":                 "internal/app/preview/check.Report",
	"doctor":                "internal/app/preview/doctor.HostReport",
	"doctor-repo":           "internal/app/preview/doctor.RepoReport",
	"fleet,exports,members": "daemon.Survey",
	"graph":                 "internal/app/preview/graph.Graph",
	"history-run":           "daemon.Summary",
	"plan":                  "internal/app/preview/plan.Plan",
	"run,report":            "daemon.Report",
	"status":                "daemon.Status",
	"test":                  "internal/app/spec.JSON",
	"turns":                 "internal/app/api.Turns",
	"why":                   "internal/app/preview/why.Answer",
}

// program is the project's packages, by their path below the module.
type program map[string]*types.Package

func loadProgram(t *testing.T) program {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not load: ", err)
	}
	p := program{}
	for _, pkg := range loaded {
		p[strings.TrimPrefix(pkg.PkgPath, module)] = pkg.Types
	}
	return p
}

// goNames lists what another module can name, each with its type.
func (p program) goNames() (names []string) {
	for path, pkg := range p {
		hidden := slices.Contains(strings.Split(path, "/"), "internal") || pkg.Name() == "main"
		if hidden {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				names = append(names, declared("go "+path+"."+name, object)...)
			}
		}
	}
	return names
}

// declared describes one exported name and, for a type, its fields and methods.
func declared(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{name + " = " + object.Val().ExactString()}
	case *types.TypeName:
		return members(name, object.Type())
	}
	return []string{name + " " + typeText(object.Type())}
}

func members(name string, t types.Type) []string {
	var names []string
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		names = append(names, name+" struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				names = append(names, name+"."+field.Name()+" "+typeText(field.Type()))
			}
		}
	case *types.Interface:
		// A method that is added breaks whoever implements the interface, so all stand on one line.
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+" "+typeText(method.Type()))
		}
		return []string{name + " interface { " + strings.Join(methods, "; ") + " }"}
	default:
		names = append(names, name+" "+typeText(underlying))
	}
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj(); method.Exported() {
			names = append(names, name+"."+method.Name()+" "+typeText(method.Type()))
		}
	}
	return names
}

// ownQualifier matches the package before one of the project's types. It is left out, since a type may move behind an alias.
var ownQualifier = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]+\.`)

// typeText writes a type without the names of parameters, which no caller depends on.
func typeText(t types.Type) string {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return ownQualifier.ReplaceAllString(t.String(), "")
	}
	list := func(tuple *types.Tuple) string {
		var parts []string
		for v := range tuple.Variables() {
			parts = append(parts, typeText(v.Type()))
		}
		return strings.Join(parts, ", ")
	}
	parameters := list(signature.Params())
	if signature.Variadic() {
		parameters += "..."
	}
	return fmt.Sprintf("func(%s) (%s)", parameters, list(signature.Results()))
}

func (p program) lookup(t *testing.T, qualified string) types.Type {
	t.Helper()
	path, name, _ := strings.Cut(qualified, ".")
	if p[path] == nil || p[path].Scope().Lookup(name) == nil {
		t.Fatalf("there is no %s: if it has moved, name its new place in this test", qualified)
	}
	return p[path].Scope().Lookup(name).Type()
}

func (p program) settingNames(t *testing.T) (names []string) {
	for _, file := range slices.Sorted(maps.Keys(settingTypes)) {
		walk := fieldWalk{tag: "yaml"}
		walk.visit(file+" ", p.lookup(t, settingTypes[file]))
		names = append(names, walk.names...)
	}
	return names
}

func (p program) jsonNames(t *testing.T) (names []string) {
	for _, output := range slices.Sorted(maps.Keys(jsonTypes)) {
		walk := fieldWalk{tag: "json"}
		walk.visit("json "+output+" ", p.lookup(t, jsonTypes[output]))
		names = append(names, walk.names...)
	}
	return names
}

// fieldWalk lists the dotted paths of a type's tagged fields.
type fieldWalk struct {
	tag   string
	names []string
	open  []types.Type // the structs that the walk is inside, so that a recursive one ends
}

func (w *fieldWalk) visit(path string, t types.Type) {
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		w.visit(path, shape.Elem())
	case *types.Slice:
		w.visit(path+"[]", shape.Elem())
	case *types.Map:
		w.visit(path+".*", shape.Elem())
	case *types.Struct:
		if slices.Contains(w.open, types.Type(shape)) {
			return
		}
		w.open = append(w.open, shape)
		w.visitFields(path, shape)
		w.open = w.open[:len(w.open)-1]
	}
}

func (w *fieldWalk) visitFields(path string, shape *types.Struct) {
	for i := range shape.NumFields() {
		field := shape.Field(i)
		key, _, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get(w.tag), ",")
		switch {
		case key == "" && field.Embedded():
			w.visit(path, field.Type())
		case key != "" && key != "-":
			w.names = append(w.names, path+"."+key)
			w.visit(path+"."+key, field.Type())
		}
	}
}
