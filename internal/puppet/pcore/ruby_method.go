package pcore

import "sync"

// RubyMethod is the Ruby code that an annotation of that name gives to a function or a derived attribute.
type RubyMethod struct{ Name, Parameters, Body string }

var rubyMethod struct {
	once sync.Once
	typ  Type
}

func rubyMethodType() Type {
	rubyMethod.once.Do(func() {
		rubyMethod.typ = mustParseType(`Object[{name => 'RubyMethod', parent => Annotation,
			attributes => {body => String, parameters => Optional[String[1]]}}]`)
	})
	return rubyMethod.typ
}

// RubyMethods lists the methods that annotations give to the type, inherited ones included.
func (t *ObjectType) RubyMethods() (methods []RubyMethod) {
	for _, m := range t.members {
		isComputed := m.role == "function" || m.kind == "derived"
		if !isComputed || m.annotations == nil {
			continue
		}
		annotation, _ := m.annotations.Get(rubyMethodType())
		if fields, ok := annotation.(*Hash); ok {
			methods = append(methods, RubyMethod{
				Name:       string(m.name),
				Parameters: ToString(fieldOr(fields, "parameters", Undef)),
				Body:       ToString(fieldOr(fields, "body", Undef)),
			})
		}
	}
	return methods
}
