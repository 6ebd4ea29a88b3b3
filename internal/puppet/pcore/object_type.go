package pcore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ObjectType is a type with named attributes and functions. It is made in two steps,
// so that an attribute's type can refer to it.
type ObjectType struct {
	name        string
	parent      Type
	own         []*member // declared here
	members     []*member // with the inherited ones, which come first
	stored      []*member // the attributes that an instance is given
	params      []*member // type parameters, with the inherited ones
	equality    Array     // nil means every attribute
	impl        Implementation
	annotations *Hash          // the init hash of each, by its type
	depth       int            // see CheckSize
	internal    bool           // only Puppet's own Ruby makes instances
	pending     bool           // until Define has given it its members
	waiting     []func() error // for that
}

// Implementation supplies the behaviour of an Object type that is written in another language.
type Implementation interface {
	// Construct is called on each new instance, and may set its Native field.
	Construct(o *Object) error
	// Invoke reads an attribute or calls a function. With found false, an attribute reads as it was given.
	Invoke(o *Object, name string, args []Value, block func(...Value) (Value, error)) (result Value, found bool, err error)
}

// member is an attribute, a function or a type parameter.
type member struct {
	role            string // "attribute", "function" or "type_parameter"
	name            String
	owner           *ObjectType
	typ             Type
	kind            String // "constant", "derived", "given_or_derived", "reference" or none
	value           Value  // nil if there is none
	annotations     *Hash
	final, override bool
}

func (m *member) String() string { return fmt.Sprintf("%s %s[%s]", m.role, m.owner.label(), m.name) }

func (m *member) isStored() bool {
	return m.role == "attribute" && m.kind != "constant" && m.kind != "derived"
}

func (m *member) isDefault(v Value) bool { return m.value != nil && Same(m.value, v) }

func indexOf(members []*member, name Value) int {
	return slices.IndexFunc(members, func(m *member) bool { return m.name == name })
}

// NewObjectType makes a type that has no members until Define is called.
func NewObjectType(name string) *ObjectType { return &ObjectType{name: name, pending: true} }

// WhenDefined calls do now if the type has its members, or else as soon as it has them.
func (t *ObjectType) WhenDefined(do func() error) error {
	if t.pending {
		t.waiting = append(t.waiting, do)
		return nil
	}
	return do()
}

// Implement gives the type, and those that inherit from it, their functions and derived attributes.
func (t *ObjectType) Implement(impl Implementation) { t.impl = impl }

func (*ObjectType) TypeName() string { return "Type" }
func (t *ObjectType) String() string { return expanded(t) }
func (t *ObjectType) label() string  { return cmp.Or(t.name, "Object") }

// Accepts reports whether v is an instance of t or of a type that inherits from it.
func (t *ObjectType) Accepts(v Value) bool {
	switch v := v.(type) {
	case *Object:
		return t.isAncestorOf(v.class)
	case *Deferred:
		return t.name == "Deferred"
	case Type:
		return t.internal && t.isAncestorOf(metaTypeOf(v))
	}
	return t.name == LookupContextName && IsLookupContext(v)
}

// Annotation returns the attributes that the type's declaration gives for a type of annotation.
func (t *ObjectType) Annotation(kind Type) (Value, bool) { return t.annotations.Get(kind) }

// Parent returns the Object type that t inherits from, or nil.
func (t *ObjectType) Parent() *ObjectType {
	parent, _ := Unalias(t.parent).(*ObjectType)
	return parent
}

func (t *ObjectType) isAncestorOf(other Type) bool {
	if extension, ok := as(other, kExtension); ok {
		other = extension.of[0]
	}
	for u, _ := other.(*ObjectType); u != nil; u = u.Parent() {
		if u == t || u.name == t.name && Identical(u, t) {
			return true
		}
	}
	return false
}

const memberName = `Pattern[/\A[a-z_]\w*\z/]`

// specTypes describes the hashes that declare an Object type and its members.
var specTypes struct {
	once                        sync.Once
	object, attribute, function Type
}

func makeSpecTypes() {
	const flags = "Optional[final] => Boolean, Optional[override] => Boolean, Optional[annotations] => Hash"
	const members = "Hash[" + memberName + ", NotUndef]"
	specTypes.attribute = mustParseType("Struct[{type => Type, value => Any, " + flags +
		", Optional[kind] => Enum[constant, derived, given_or_derived, reference]}]")
	specTypes.function = mustParseType("Struct[{type => Type[Callable], " + flags + "}]")
	specTypes.object = mustParseType(`Struct[{
		Optional[name] => Pattern[/\A[A-Z][\w]*(?:::[A-Z][\w]*)*\z/], Optional[parent] => Type,
		Optional[type_parameters] => ` + members + `, Optional[attributes] => ` + members + `,
		Optional[constants] => Hash[` + memberName + `, Any],
		Optional[functions] => Hash[Variant[` + memberName + `, Enum['[]']], NotUndef],
		Optional[equality] => Variant[` + memberName + `, Array[` + memberName + `]],
		Optional[equality_include_type] => Boolean, Optional[checks] => Any,
		Optional[annotations] => Optional[Hash[Type[Annotation], Hash[` + memberName + `, Any]]]}]`)
}

func hashField(h *Hash, key string) *Hash {
	v, _ := h.Field(key)
	inner, _ := v.(*Hash)
	return inner
}

// fieldOr returns the value of a key, or a fallback if it is missing or undef.
func fieldOr(h *Hash, key string, fallback Value) Value {
	if v, _ := h.Field(key); !is[undef](v) {
		return v
	}
	return fallback
}

// Define gives the type its parent, attributes, constants, functions and equality.
// If the parent is not defined yet, as when it names its heir or comes later in a set, the members wait for it.
func (t *ObjectType) Define(init *Hash) (err error) {
	if t.depth, err = depthOf(init); err != nil {
		return err
	}
	specTypes.once.Do(makeSpecTypes)
	if err := Assert("object initializer", specTypes.object, init); err != nil {
		return err
	}
	t.name = cmp.Or(t.name, ToString(fieldOr(init, "name", Undef)))
	t.annotations = hashField(init, "annotations")
	if parent, ok := init.Field("parent"); ok {
		if err := t.inherit(parent.(Type)); err != nil {
			return err
		}
	}
	if base := t.Parent(); base != nil {
		return base.WhenDefined(func() error { return t.defineMembers(init) })
	}
	return t.defineMembers(init)
}

func (t *ObjectType) defineMembers(init *Hash) error {
	if base := t.Parent(); base != nil {
		t.members, t.params = slices.Clone(base.members), slices.Clone(base.params)
	}
	for name, spec := range hashField(init, "type_parameters").All() {
		if hash, ok := spec.(*Hash); ok {
			spec, _ = hash.Field("type")
		}
		param := &member{role: "type_parameter", name: name.(String), owner: t}
		if err := Assert(param.String(), bare(kType), spec); err != nil {
			return err
		}
		param.typ = spec.(Type)
		if kindOf(param.typ) != kOptional {
			param.typ = wrap(kOptional, param.typ)
		}
		t.params = append(t.params, param)
	}
	attributes := hashField(init, "attributes").Clone()
	for name, v := range hashField(init, "constants").All() {
		if _, taken := attributes.Get(name); taken {
			return fmt.Errorf("attribute %s[%s] is defined as both a constant and an attribute", t.label(), name)
		}
		attributes.Set(name, HashOf(String("type"), generalType(v), String("kind"), String("constant"),
			String("value"), v, String("override"), Boolean(indexOf(t.members, name) >= 0)))
	}
	if err := t.declareAll("attribute", attributes); err != nil {
		return err
	}
	if err := t.declareAll("function", hashField(init, "functions")); err != nil {
		return err
	}
	t.stored = slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return !m.isStored() })
	if err := t.defineEquality(init); err != nil {
		return err
	}
	waiting := t.waiting
	t.pending, t.waiting = false, nil
	for _, do := range waiting {
		if err := do(); err != nil {
			return err
		}
	}
	return nil
}

func (t *ObjectType) inherit(parent Type) error {
	if name, ok := findUnresolved(parent, map[*Alias]bool{}); ok {
		return fmt.Errorf("reference to unresolved type '%s'", name)
	}
	t.parent = parent
	for ancestor := t.Parent(); ancestor != nil; ancestor = ancestor.Parent() {
		if ancestor == t {
			t.parent = nil
			return fmt.Errorf("The Object type '%s' inherits from itself", t.label())
		}
	}
	return nil
}

func (t *ObjectType) declareAll(role string, specs *Hash) error {
	for name, spec := range specs.All() {
		m := &member{role: role, name: name.(String), owner: t}
		if err := m.read(spec); err != nil {
			return err
		}
		if indexOf(t.own, name) >= 0 {
			return fmt.Errorf("%s conflicts with attribute with the same name", m)
		}
		t.own = append(t.own, m)
		if i := indexOf(t.members, name); i >= 0 {
			if err := m.checkOverride(t.members[i]); err != nil {
				return err
			}
			t.members[i] = m
		} else if m.override {
			return fmt.Errorf("expected %s to override an inherited %s, but no such %[2]s was found", m, role)
		} else {
			t.members = append(t.members, m)
		}
	}
	return nil
}

func (m *member) read(spec Value) error {
	specType, plainType := specTypes.attribute, bare(kType)
	if m.role == "function" {
		specType, plainType = specTypes.function, wrap(kType, bare(kCallable))
	}
	hash, ok := spec.(*Hash)
	if !ok {
		if err := Assert(m.String(), plainType, spec); err != nil {
			return err
		}
		m.typ = spec.(Type)
		if kindOf(m.typ) == kOptional {
			m.value = Undef
		}
		return nil
	}
	if err := Assert("initializer for "+m.String(), specType, hash); err != nil {
		return err
	}
	m.typ, m.kind = fieldOr(hash, "type", nil).(Type), fieldOr(hash, "kind", String("")).(String)
	m.final = Truthy(fieldOr(hash, "final", Boolean(m.kind == "constant")))
	m.override = Truthy(fieldOr(hash, "override", Undef))
	m.annotations = hashField(hash, "annotations")
	value, given := hash.Field("value")
	switch {
	case m.name == typeKey || m.name == valueKey:
		return fmt.Errorf("The attribute '%s' is reserved and cannot be used", m.name)
	case m.kind == "constant" && !m.final:
		return fmt.Errorf("%s of kind 'constant' cannot be combined with final => false", m)
	case m.kind == "constant" && !given:
		return fmt.Errorf("%s of kind 'constant' requires a value", m)
	case !given:
		return nil
	case m.kind == "derived" || m.kind == "given_or_derived":
		return fmt.Errorf("%s of kind '%s' cannot be combined with an attribute value", m, m.kind)
	}
	m.value = value
	if is[defaultValue](value) {
		return nil
	}
	return Assert(m.String()+" value", m.typ, value)
}

func (m *member) checkOverride(old *member) error {
	switch {
	case m.role != old.role:
		return fmt.Errorf("%s attempts to override %s", m, old)
	case old.final && (old.kind != "constant" || m.kind != "constant"):
		return fmt.Errorf("%s attempts to override final %s", m, old)
	case !m.override:
		return fmt.Errorf("%s attempts to override %s without having override => true", m, old)
	case !Assignable(old.typ, m.typ):
		return fmt.Errorf("%s attempts to override %s with a type that does not match", m, old)
	}
	return nil
}

func (t *ObjectType) defineEquality(init *Hash) error {
	names, ok := init.Field("equality")
	if !ok {
		return nil
	}
	t.equality = Flatten(names)
	if len(t.equality) > 0 && !Truthy(fieldOr(init, "equality_include_type", Boolean(true))) {
		return errors.New("equality_include_type = false cannot be combined with non empty equality specification")
	}
	for _, name := range t.equality {
		i := indexOf(t.members, name)
		if i < 0 {
			return fmt.Errorf("%s equality is referencing non existent attribute '%s'", t.label(), name)
		}
		switch m := t.members[i]; {
		case t.Parent().comparesBy(name):
			return fmt.Errorf("%s equality is referencing %s which is included in equality of %s", t.label(), m, m.owner.label())
		case m.role != "attribute":
			return fmt.Errorf("%s equality is referencing %s. Only attribute references are allowed", t.label(), m)
		case m.kind == "constant":
			return fmt.Errorf("%s equality is referencing constant %s. Reference to constant is not allowed in equality", t.label(), m)
		}
	}
	return nil
}

// comparesBy reports whether an attribute takes part in equality.
func (t *ObjectType) comparesBy(name Value) bool {
	return t != nil && (slices.Contains(t.equality, name) ||
		t.equality == nil && indexOf(t.own, name) >= 0 || t.Parent().comparesBy(name))
}

// initHash gives a hash from which Define would make the same type.
func (t *ObjectType) initHash() *Hash {
	init := &Hash{}
	if t.annotations != nil {
		init.Set(String("annotations"), t.annotations)
	}
	if t.name != "" {
		init.Set(String("name"), String(t.name))
	}
	if t.parent != nil {
		init.Set(String("parent"), t.parent)
	}
	var params, attributes, constants, functions Hash
	for _, m := range slices.Concat(t.params, t.own) {
		switch {
		case m.owner != t:
		case m.role == "type_parameter":
			params.Set(m.name, m.typ.(*basic).inner(0))
		case m.role == "function":
			functions.Set(m.name, m.spec())
		case m.kind == "constant" && Identical(m.typ, generalType(m.value)):
			constants.Set(m.name, m.value)
		default:
			attributes.Set(m.name, m.spec())
		}
	}
	for i, section := range []*Hash{&params, &attributes, &constants, &functions} {
		if section.Len() > 0 {
			init.Set([]String{"type_parameters", "attributes", "constants", "functions"}[i], section)
		}
	}
	if t.equality != nil {
		init.Set(String("equality"), t.equality)
	}
	return init
}

func (m *member) spec() Value {
	spec := HashOf(String("type"), m.typ)
	if m.annotations != nil {
		spec.Set(String("annotations"), m.annotations)
	}
	if m.final && m.kind != "constant" {
		spec.Set(String("final"), Boolean(true))
	}
	if m.override {
		spec.Set(String("override"), Boolean(true))
	}
	if m.kind != "" {
		spec.Set(String("kind"), m.kind)
	}
	if m.value != nil {
		spec.Set(String("value"), m.value)
	}
	if spec.Len() == 1 {
		return m.typ
	}
	return spec
}

// extend gives values to the type's parameters, by place or by name: Error['timeout'].
func (t *ObjectType) extend(args Array) (Value, error) {
	if len(t.params) == 0 {
		return nil, fmt.Errorf("The %s-Type cannot be parameterized using []", t.label())
	}
	given := &Hash{}
	if len(args) == 1 && is[*Hash](args[0]) && !t.params[0].typ.Accepts(args[0]) {
		given = args[0].(*Hash)
	} else {
		for i := range min(len(args), len(t.params)) {
			given.Set(t.params[i].name, args[i])
		}
	}
	values := &Hash{}
	for name, v := range given.All() {
		i := indexOf(t.params, name)
		if i < 0 {
			return nil, fmt.Errorf("'%s' is not a known type parameter for %s-Type", ToString(name), t.label())
		}
		if is[defaultValue](v) {
			continue
		}
		if err := Assert(t.params[i].String(), t.params[i].typ, v); err != nil {
			return nil, err
		}
		values.Set(name, v)
	}
	if values.Len() == 0 {
		return nil, fmt.Errorf("The %s-Type cannot be parameterized using an empty parameter list", t.label())
	}
	return &basic{kind: kExtension, of: []Type{t}, args: Array{values}}, nil
}

func (t *basic) extensionParameters() (list Array) {
	params, values := t.of[0].(*ObjectType).params, t.args[0].(*Hash)
	if len(params) > 2 {
		return t.args
	}
	for _, p := range params {
		v, ok := values.Get(p.name)
		if !ok {
			v = Default
		}
		list = append(list, v)
	}
	if is[defaultValue](list[len(list)-1]) {
		return list[:len(list)-1]
	}
	return list
}
