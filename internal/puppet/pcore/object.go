package pcore

import (
	"fmt"
	"slices"
	"sync"
)

// Object is an instance of an ObjectType.
type Object struct {
	// Native is whatever the type's Implementation keeps for the instance.
	Native any
	class  *ObjectType
	values Array // in the order of class.stored
}

// TypeName gives the name of the object's own type.
func (o *Object) TypeName() string { return o.class.label() }

// Type returns the type that made the object.
func (o *Object) Type() *ObjectType { return o.class }

func (o *Object) String() string { return (&typeWriter{}).text(o) }

// Attributes gives the attributes that differ from their defaults.
func (o *Object) Attributes() *Hash {
	given := NewHash(len(o.values))
	for i, m := range o.class.stored {
		if !m.isDefault(o.values[i]) {
			given.Set(m.name, o.values[i])
		}
	}
	return given
}

// Arguments gives every attribute that the constructor takes, in its order.
func (o *Object) Arguments() *Hash {
	all := NewHash(len(o.values))
	for _, m := range o.class.positional() {
		all.Set(m.name, o.values[indexOf(o.class.stored, m.name)])
	}
	return all
}

// Contents gives the attributes that the object's own type declares, for walking a tree.
func (o *Object) Contents(references bool) *Hash {
	contents := &Hash{}
	for _, m := range o.class.own {
		if m.role == "attribute" && (references || m.kind != "reference") {
			if v, err := o.read(m); err == nil {
				contents.Set(m.name, v)
			}
		}
	}
	return contents
}

func (o *Object) equalityKey() Array {
	key := Array{o.class}
	for i, m := range o.class.stored {
		if o.class.comparesBy(m.name) {
			key = append(key, o.values[i])
		}
	}
	return key
}

func (o *Object) inferType() Type {
	if len(o.class.params) == 0 {
		return o.class
	}
	values := &Hash{}
	for _, p := range o.class.params {
		v, _ := o.Arguments().Get(p.name)
		values.Set(p.name, v)
	}
	return &basic{kind: kExtension, of: []Type{o.class}, args: Array{values}}
}

// positional lists the constructor's parameters: those with no default come first.
func (t *ObjectType) positional() []*member {
	return slices.SortedStableFunc(slices.Values(t.stored), func(a, b *member) int {
		return a.rank() - b.rank()
	})
}

func (m *member) rank() int {
	if m.value == nil {
		return 0
	}
	return 1
}

// AttributeNames lists the constructor's parameters in order.
func (t *ObjectType) AttributeNames() []string {
	return mapSlice(t.positional(), func(m *member) string { return string(m.name) })
}

// signatures gives the two constructors: by a hash and by place.
func (t *ObjectType) signatures() []*Signature {
	fields := bare(kStruct)
	for _, m := range t.stored {
		fields.addField(m.name, m.typ, m.value != nil || acceptsUndef(m.typ))
	}
	return []*Signature{{Params: []Param{{Name: "hash", Type: fields}}}, t.signatureByPlace()}
}

func (t *ObjectType) signatureByPlace() *Signature {
	return &Signature{Params: mapSlice(t.positional(), func(m *member) Param {
		return Param{Name: string(m.name), Type: m.typ, Optional: m.value != nil}
	})}
}

func (t *ObjectType) construct(args Array) (Value, error) {
	if t.internal {
		return nil, fmt.Errorf("pullet cannot make an instance of %s, by which Puppet describes its own types and syntax", t.name)
	}
	form, err := Dispatch("new_"+t.name, t.signatures(), args, nil)
	if err != nil {
		return nil, err
	}
	attributes := &Hash{}
	if form == 0 {
		attributes = args[0].(*Hash)
	} else {
		for i, m := range t.positional()[:len(args)] {
			attributes.Set(m.name, args[i])
		}
	}
	o := t.Wrap(attributes, nil)
	if t.name == "Deferred" {
		arguments, _ := o.values[1].(Array)
		return &Deferred{Name: ToString(o.values[0]), Arguments: arguments}, nil
	}
	if impl := t.implementation(); impl != nil {
		err = impl.Construct(o)
	}
	return o, err
}

// Wrap makes an instance that an Implementation has already constructed. Nothing is checked.
func (t *ObjectType) Wrap(attributes *Hash, native any) *Object {
	return &Object{Native: native, class: t, values: mapSlice(t.stored, func(m *member) Value {
		v, given := attributes.Get(m.name)
		if !given && m.value != nil {
			return m.value
		}
		return v
	})}
}

func (t *ObjectType) implementation() Implementation {
	for ; t != nil; t = t.Parent() {
		if t.impl != nil {
			return t.impl
		}
	}
	return nil
}

// CallMember evaluates v.name(args) if name is an attribute or a function of v's type.
// The block is nil if the call has no lambda.
func CallMember(v Value, name string, args []Value, block func(...Value) (Value, error)) (result Value, found bool, err error) {
	switch v := v.(type) {
	case *URI:
		result, found = v.part(name)
		return result, found, nil
	case *Deferred:
		return CallMember(v.object(), name, args, block)
	case *Object:
		if i := indexOf(v.class.members, String(name)); i >= 0 {
			result, err = v.call(v.class.members[i], args, block)
			return result, true, err
		}
	}
	return nil, false, nil
}

func (o *Object) call(m *member, args Array, block func(...Value) (Value, error)) (Value, error) {
	var arity *Arity
	if block != nil {
		arity = &Arity{Most: -1}
	}
	signatures := []*Signature{{}}
	if m.role == "function" {
		signatures = signaturesOf(m.typ)
	}
	if _, err := Dispatch(m.String(), signatures, args, arity); err != nil {
		return nil, err
	}
	if impl := o.class.implementation(); impl != nil {
		if v, found, err := impl.Invoke(o, string(m.name), args, block); found || err != nil {
			return v, err
		}
	}
	return o.read(m)
}

func (o *Object) read(m *member) (Value, error) {
	switch {
	case m.isStored():
		return o.values[slices.Index(o.class.stored, m)], nil
	case m.kind == "constant":
		return m.value, nil
	case m.kind == "derived":
		return nil, fmt.Errorf("no method is implemented for derived %s", m)
	}
	return nil, fmt.Errorf("no method is implemented for %s", m)
}

// signaturesOf turns a Callable, or a Variant of them, into signatures.
func signaturesOf(t Type) (signatures []*Signature) {
	callable, ok := Unalias(t).(*basic)
	if ok && callable.kind == kVariant {
		return slices.Concat(mapSlice(callable.of, signaturesOf)...)
	}
	if !ok || callable.kind != kCallable || len(callable.of) == 0 || callable.of[0] == nil {
		return []*Signature{{Params: []Param{{Optional: true, Repeated: true}}, Block: &Param{Optional: true}}}
	}
	s := &Signature{}
	if tuple := callable.of[0].(*basic); len(tuple.of) > 0 {
		const mostListed = 64
		counts := tuple.sizes()
		listed := max(int64(len(tuple.of)), min(counts.least, mostListed))
		if counts.most <= mostListed {
			listed = counts.most
		}
		for i := range listed {
			s.Params = append(s.Params, Param{
				Type: tuple.element(int(i)), Optional: i >= counts.least, Repeated: i == listed-1 && listed < counts.most,
			})
		}
	}
	if block := callable.of[1]; block != nil {
		s.Block = &Param{Name: "block", Optional: acceptsUndef(block)}
	}
	return []*Signature{s}
}

// The Object types that Puppet always has.
var builtinObjects = struct {
	deferredOnce, errorOnce sync.Once
	deferred, error         *ObjectType
	descriptionsOnce        sync.Once
	descriptions            [2]Type
	annotation, pcore       ObjectType
}{annotation: ObjectType{name: "Annotation"}, pcore: ObjectType{name: "Pcore"}}

func deferredType() *ObjectType {
	b := &builtinObjects
	b.deferredOnce.Do(func() {
		b.deferred = mustParseType(`Object[{name => 'Deferred', attributes => {
			name => Pattern[/\A[$]?[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*\z/], arguments => Optional[Array]}}]`).(*ObjectType)
	})
	return b.deferred
}

func (d *Deferred) object() *Object {
	o := &Object{class: deferredType(), values: Array{String(d.Name), Undef}}
	if d.Arguments != nil {
		o.values[1] = d.Arguments
	}
	return o
}

func errorType() *ObjectType {
	const filter = "Optional[Variant[String, Regexp, Type[Enum], Type[Pattern], Type[NotUndef], Type[Undef]]]"
	b := &builtinObjects
	b.errorOnce.Do(func() {
		b.error = mustParseType(`Object[{name => 'Error',
			type_parameters => {kind => ` + filter + `, issue_code => ` + filter + `},
			attributes => {msg => String[1], kind => Optional[String[1]],
				details => Optional[Hash[String[1], Data]], issue_code => Optional[String[1]]},
			functions => {message => Callable[[], String[1]]}}]`).(*ObjectType)
		b.error.Implement(errorBehaviour{})
	})
	return b.error
}

// resourceDescriptions are the two types in which "puppet generate types" writes a resource type down.
func resourceDescriptions() [2]Type {
	b := &builtinObjects
	b.descriptionsOnce.Do(func() {
		const param = `Object[{name => 'Puppet::Resource::Param', equality => [name],
			attributes => {type => Type, name => String[1], name_var => {type => Boolean, value => false}}}]`
		const params = "{type => Array[" + param + "], value => []}"
		b.descriptions[0] = mustParseType(param)
		b.descriptions[1] = mustParseType(`Object[{name => 'Puppet::Resource::ResourceType3', equality => [name],
			attributes => {name => String[1], properties => ` + params + `, parameters => ` + params + `,
				title_patterns_hash => Optional[Hash[Regexp, Array[String[1]]]],
				isomorphic => {type => Boolean, value => true}, capability => {type => Boolean, value => false}}}]`)
	})
	return b.descriptions
}

// NewError makes an instance of the type Error.
func NewError(message, kind string, details *Hash, issueCode string) *Object {
	return &Object{class: errorType(), values: Array{String(message), String(kind), details, String(issueCode)}}
}

type errorBehaviour struct{}

func (errorBehaviour) Construct(*Object) error { return nil }

func (errorBehaviour) Invoke(o *Object, name string, _ []Value, _ func(...Value) (Value, error)) (Value, bool, error) {
	return o.values[0], name == "message", nil
}
