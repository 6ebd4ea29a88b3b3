package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/compiler/internal/builtin"
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

type scopeCall func(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error)

// scopeFunctions are the core functions that need more of the evaluator than call.Scope offers.
var scopeFunctions struct {
	sync.Once
	byName map[string]call.Function
}

func scopeFunction(name string) call.Function {
	scopeFunctions.Do(defineScopeFunctions)
	return scopeFunctions.byName[name]
}

func scopeFunctionNames() []string {
	scopeFunctions.Do(defineScopeFunctions)
	return slices.Collect(maps.Keys(scopeFunctions.byName))
}

func defineScopeFunctions() {
	scopeFunctions.byName = map[string]call.Function{}
	add := func(name, params, returns string, run scopeCall) *builtin.Func {
		f := &builtin.Func{Name: name, Params: params, Result: returns,
			Run: func(site *call.Call, args []pcore.Value) (pcore.Value, error) {
				return run(site.Scope.(*scope), site, args)
			}}
		scopeFunctions.byName[name] = f
		return f
	}
	const some, rendered = "Any +$names", "Variant[String, Sensitive[String]]"
	const arguments = `Hash[Pattern[/^\w+$/], Any] $parameters?`
	add("include", some, "", declaring(includeClasses))
	add("contain", some, "", declaring(includeClasses))
	add("require", some, "", declaring(includeClasses))
	add("realize", some, "", declaring(realize)).Legacy = true
	add("tag", some, "", declaring(tag)).Legacy = true
	add("tagged", some, "", declaring(tagged)).Legacy = true
	add("create_resources", "Any $type, Any +$hashes", "", declaring(createResources)).Legacy = true
	add("defined", "Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]] +$vals", "", defined)
	add("epp", "String $path, "+arguments, rendered, epp)
	add("inline_epp", "String $template, "+arguments, rendered, inlineEPP)
	add("template", some, "", erb).Legacy = true
	add("inline_template", some, "", erb).Legacy = true
	add("return", "Any $value?", "", leave)
	add("next", "Any $value?", "", leave)
	add("break", "", "", func(s *scope, site *call.Call, _ []pcore.Value) (pcore.Value, error) {
		s.c.breakAt = site.At
		return nil, call.ErrBreak
	})
	add("import", "Any *$args", "", func(*scope, *call.Call, []pcore.Value) (pcore.Value, error) {
		return nil, errors.New("Use of 'import' has been discontinued in favor of a manifest directory")
	})
}

// declaring guards a function that has a meaning only while a catalog is built.
func declaring(run scopeCall) scopeCall {
	return func(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
		switch s.c.mode {
		case variablesOnly:
			return pcore.Undef, nil
		case applying:
			return nil, fmt.Errorf("%s(): %w", site.Name, errNoCatalog)
		}
		return run(s, site, args)
	}
}

func leave(_ *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	j := &jump{function: site.Name, value: pcore.Undef, at: site.At}
	if len(args) > 0 {
		j.value = args[0]
	}
	return nil, j
}

// includeClasses is include, contain and require.
func includeClasses(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	if err := pcore.CheckSize(pcore.Array(args)); err != nil {
		return nil, err
	}
	references := pcore.Flatten(args...)
	names := make([]string, len(references))
	for i, v := range references {
		var err error
		if names[i], err = classNamed(v); err != nil {
			return nil, err
		}
		references[i] = pcore.ClassType{Name: names[i]}
	}
	classes, err := s.include(names, site.At)
	if err != nil {
		return nil, err
	}
	for _, class := range classes {
		switch r := s.resource; site.Name {
		case "contain":
			class.enter(r)
		case "require":
			required := append(compact(pcore.Flatten(r.get("require"))), passedClass(class.def.name))
			r.params.set("require", param{value: required, at: site.At, source: r.source})
			s.c.touch(r)
		}
	}
	return references, nil
}

func classNamed(v pcore.Value) (string, error) {
	ref, isReference := reference(v)
	name, isText := v.(pcore.String)
	switch {
	case v == pcore.Undef:
		return "", errors.New("Cannot use undef as a class name")
	case isText && name == "":
		return "", errors.New("Cannot use empty string as a class name")
	case isText:
		return className(string(name)), nil
	case !isReference:
		return "", fmt.Errorf("Cannot use %s as a class name", pcore.Label(v))
	case ref.Type == "":
		return "", errors.New("Cannot use an unspecific Resource[] where a Resource['class', name] is expected")
	case ref.Type != "Class":
		return "", fmt.Errorf("Cannot use a Resource[%s] where a Resource['class', name] is expected", ref.Type)
	case ref.Title == "":
		return "", errors.New("Cannot use an unspecific Class[] Type")
	}
	return className(ref.Title), nil
}

func realize(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	for _, v := range pcore.Flatten(args...) {
		ref, ok := reference(v)
		if !ok {
			ref, ok = catalog.ParseRef(pcore.ToString(v))
		}
		if !ok || ref.Title == "" {
			return nil, fmt.Errorf("No title provided and %q is not a valid resource reference", pcore.ToString(v))
		}
		s.c.realizing = append(s.c.realizing, wanted{ref, site.At, s.c.trail})
	}
	return pcore.Undef, nil
}

func tag(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	s.c.touch(s.resource)
	return pcore.Undef, s.c.tag(s.resource, site.At, args...)
}

func tagged(s *scope, _ *call.Call, args []pcore.Value) (pcore.Value, error) {
	for _, v := range args {
		name := strings.ToLower(pcore.ToString(v))
		found := s.c.tags.find(name) != nil
		s.resource.eachTag(func(tag string) bool {
			found = found || tag == name
			return !found
		})
		if !found {
			return pcore.Boolean(false), nil
		}
	}
	return pcore.Boolean(true), nil
}

func createResources(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	switch {
	case len(args) > 3:
		return nil, fmt.Errorf("create_resources(): wrong number of arguments (%d given; must be 2 or 3)", len(args))
	case !is[*pcore.Hash](args[1]):
		return nil, errors.New("create_resources(): second argument must be a hash")
	case len(args) == 3 && !is[*pcore.Hash](args[2]):
		return nil, errors.New("create_resources(): third argument, if provided, must be a hash")
	case !is[pcore.String](args[0]):
		return nil, fmt.Errorf("create_resources(): first argument must be the name of a type, got %s", args[0].TypeName())
	}
	typeName, form := strings.ToLower(pcore.ToString(args[0])), syntax.Regular
	for ; strings.HasPrefix(typeName, "@") && form < syntax.Exported; form++ {
		typeName = typeName[1:]
	}
	if typeName == "class" && form != syntax.Regular {
		return nil, errors.New("Classes are not virtualizable")
	}
	var defaults table[param]
	if len(args) == 3 {
		if err := s.setAll(&defaults, args[2].(*pcore.Hash), site); err != nil {
			return nil, err
		}
	}
	for _, e := range args[1].(*pcore.Hash).Entries() {
		own, ok := e.Value.(*pcore.Hash)
		if !ok {
			return nil, fmt.Errorf("create_resources(): no implicit conversion of %s into Hash: the attributes of '%s' must be a hash",
				strings.Replace(e.Value.TypeName(), "Undef", "nil", 1), pcore.ToString(e.Key))
		}
		b := body{asArray(e.Key), defaults.clone()}
		if err := s.setAll(&b.params, own, site); err != nil {
			return nil, err
		}
		if _, err := s.create(nil, typeName, form, site.At, b); err != nil {
			return nil, err
		}
	}
	return pcore.Undef, nil
}

func (s *scope) setAll(params *table[param], attributes *pcore.Hash, site *call.Call) error {
	for _, e := range attributes.Entries() {
		v, err := passed(e.Value)
		if err != nil {
			return err
		}
		name := pcore.ToString(e.Key)
		params.set(name, param{value: v, at: site.At, source: s.source}.shared(name))
	}
	return nil
}

func defined(s *scope, _ *call.Call, args []pcore.Value) (pcore.Value, error) {
	for _, v := range args {
		if found, err := s.defines(v); found || err != nil {
			return pcore.Boolean(found), err
		}
	}
	return pcore.Boolean(false), nil
}

func (s *scope) defines(v pcore.Value) (bool, error) {
	c := s.c
	if text, ok := v.(pcore.String); ok {
		if name, ok := strings.CutPrefix(string(text), "$"); ok {
			return s.exists(name), nil
		}
		if k, err := c.findKind(string(text)); k != nil || err != nil || text == "main" {
			return true, err
		}
		def, err := c.findClass(string(text))
		return def != nil, err
	}
	// Type[Class['a']] asks whether the class exists, and Class['a'] whether it is declared.
	inner, wrapped := typeArgument(v.(pcore.Type), "Type")
	if wrapped {
		v = inner
	}
	ref, ok := reference(v)
	switch {
	case !ok:
		return false, fmt.Errorf("Invalid argument of type '%s' to 'defined'", pcore.ToString(v))
	case ref.Type == "":
		return false, errors.New("The given resource type is a reference to all kind of types")
	case ref.Type == "Class" && ref.Title == "":
		return false, errors.New("The given class type is a reference to all classes")
	case ref.Type == "Class" && isPassedReference(v):
		return false, nil // Puppet never finds a class by a reference that went through a parameter
	case ref.Type == "Class" && wrapped:
		def, err := c.findClass(ref.Title)
		return def != nil, err
	case ref.Title == "" || ref.Type == "Node":
		k, err := c.findKind(ref.Type)
		return k != nil, err
	}
	return c.find(ref.Type, ref.Title) != nil, nil
}
