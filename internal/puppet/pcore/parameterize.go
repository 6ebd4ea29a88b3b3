package pcore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Parameterize evaluates t[args]. The result is a Type, but for references: File['a', 'b'] is an Array.
// Reading an attribute through a reference, as in File['a']['mode'], needs a catalog and is not done here.
func Parameterize(t Type, args []Value) (Value, error) {
	switch t := t.(type) {
	case *basic:
		if t.kind != kCallable && t.kind != kInit && t.kind != kStruct {
			args = Flatten(args...)
		}
		v, err := brackets{t, args}.apply()
		if _, named := errors.AsType[bracketsError](err); err != nil && !named {
			err = fmt.Errorf("Error while evaluating a '[]' expression, %w", err)
		}
		return v, err
	case ResourceType:
		return t.parameterize(args)
	case ClassType:
		return t.parameterize(args)
	case *ObjectType:
		return t.extend(Flatten(args...))
	}
	return nil, notApplicable(t)
}

// bracketsError names the type whose brackets are wrong. Puppet puts its own words before any other error.
type bracketsError string

func (e bracketsError) Error() string { return string(e) }

func badBrackets(format string, args ...any) error {
	return bracketsError(fmt.Sprintf(format, args...))
}

// UnknownTypeError is the use of a name that no type has.
type UnknownTypeError struct{ Name string }

func (e *UnknownTypeError) Error() string { return "Resource type not found: " + e.Name }

func notApplicable(t Type) error {
	return badBrackets("Operator '[]' is not applicable to %s.", withArticle(kindNames[kindOf(t)]+"-Type"))
}

// brackets is a type with the arguments that it was given.
type brackets struct {
	base *basic
	args Array
}

func (b brackets) apply() (Value, error) {
	switch k := b.base.kind; k {
	case kInteger, kFloat, kTimestamp, kTimespan:
		return b.bounded()
	case kString, kCollection, kArray, kHash:
		return b.sized()
	case kOptional, kNotUndef, kType, kSensitive, kIterable, kIterator:
		return b.wrapper()
	case kBoolean:
		return &basic{kind: k, args: b.args}, b.expect(1, 1, "Boolean")
	case kRuntime:
		return &basic{kind: k, args: b.args}, b.expect(2, 2, "String")
	case kEnum:
		return b.enum()
	case kRegexp, kPattern:
		return b.patterns()
	case kSemVer:
		return b.versions()
	case kURI:
		return b.uri()
	case kVariant:
		if err := b.expect(1, -1, "Type"); err != nil {
			return nil, err
		}
		return Variant(valuesAsTypes(b.args)...), nil
	case kTuple:
		return b.tuple(1)
	case kCallable:
		return b.callable()
	case kStruct, kObject, kTypeSet:
		return b.fromHash()
	case kInit:
		if len(b.args) == 0 {
			return nil, b.arity(1, -1)
		}
		if err := b.types(b.args[:1]); err != nil {
			return nil, err
		}
		return &basic{kind: k, of: valuesAsTypes(b.args[:1]), args: b.args[1:]}, nil
	case kReference:
		return nil, &UnknownTypeError{strings.Trim(ToString(b.base.args), "[]")}
	}
	return nil, notApplicable(b.base)
}

func valuesAsTypes(values Array) []Type {
	return mapSlice(values, func(v Value) Type { return v.(Type) })
}

func (b brackets) label() string { return kindNames[b.base.kind] + "-Type" }

// arity checks the number of arguments; most is -1 for no limit.
func (b brackets) arity(least, most int) error {
	accepted := fmt.Sprintf("%d to %d arguments", least, most)
	switch n := len(b.args); {
	case least <= n && (most < 0 || n <= most):
		return nil
	case most < 0:
		accepted = fmt.Sprintf("%d or more arguments", least)
	case most == 1:
		accepted = "1 argument"
	case least == most:
		accepted = fmt.Sprintf("%d arguments", least)
	}
	return badBrackets("%s[] accepts %s. Got %d", b.label(), accepted, len(b.args))
}

func (b brackets) expect(least, most int, typeNames ...string) error {
	if err := b.arity(least, most); err != nil {
		return err
	}
	for _, arg := range b.args {
		if !slices.Contains(typeNames, arg.TypeName()) {
			return b.cannotUse(arg, strings.ReplaceAll(strings.Join(typeNames, " or "), "Type", "Any-Type"))
		}
	}
	return nil
}

func (b brackets) cannotUse(arg Value, expected string) error {
	return badBrackets("Error creating type specialization of %s, Cannot use %s where %s is expected",
		withArticle(b.label()), generalType(arg), expected)
}

func generalType(v Value) Type { return Generalize(Infer(v)) }

func (b brackets) types(args Array) error {
	for _, arg := range args {
		if !is[Type](arg) {
			return badBrackets("%s[] arguments must be types. Got %s", b.label(), arg.TypeName())
		}
	}
	return nil
}

func (b brackets) bounded() (Value, error) {
	if len(b.args) == 0 || len(b.args) > 2 {
		return nil, badBrackets("%s supports [] with one or two arguments (from, to). Got %d", b.label(), len(b.args))
	}
	ends := Array{Default, Default}
	for i, arg := range b.args {
		var err error
		switch k := b.base.kind; {
		case arg == Default:
			continue
		case k == kTimestamp || k == kTimespan:
			arg, err = timeBound(k, arg)
		case k == kInteger && !is[Integer](arg):
			err = badBrackets("Integer-Type [] requires all arguments to be integers (or default). Got %s", arg.TypeName())
		case k == kFloat && is[Integer](arg):
			arg = Float(arg.(Integer))
		case k == kFloat && !is[Float](arg):
			err = badBrackets("Float-Type [] requires all arguments to be floats, or integers (or default). Got %s", arg.TypeName())
		}
		if err != nil {
			return nil, err
		}
		ends[i] = arg
	}
	if ends[0] != Default && ends[1] != Default && !inOrder(ends[0], ends[1]) {
		return nil, fmt.Errorf("'from' must be less or equal to 'to'. Got (%s, %s)", ends[0], ends[1])
	}
	return between(b.base.kind, ends[0], ends[1]), nil
}

func isSizeArgument(v Value) bool { return is[Integer](v) || is[defaultValue](v) }

// sizeFrom reads the last arguments of a String or collection type: none, bounds, or an Integer type.
func sizeFrom(args Array) (*span, error) {
	if len(args) == 0 {
		return nil, nil
	}
	t, ok := args[0].(*basic)
	if !ok || t.kind != kInteger || len(args) > 1 {
		for _, arg := range args {
			if !isSizeArgument(arg) {
				return nil, fmt.Errorf("A Type's size constraint arguments must be a single Integer type, "+
					"or 1-2 integers (or default). Got %s", Label(arg))
			}
		}
		made, err := brackets{bare(kInteger), args}.bounded()
		if err != nil {
			return nil, err
		}
		t = made.(*basic)
	}
	size := span{0, unbounded}
	from, to := t.bounds()
	if n, ok := from.(Integer); ok {
		size.least = max(0, int64(n))
	}
	if n, ok := to.(Integer); ok {
		size.most = max(0, int64(n))
	}
	return &size, nil
}

func (b brackets) sized() (Value, error) {
	k, leading := b.base.kind, 0
	switch {
	case k == kString && len(b.args) > 2:
		return nil, fmt.Errorf("String supports [] with one or two arguments. Got %d", len(b.args))
	case k == kArray && (len(b.args) != 2 || is[Type](b.args[0])):
		leading = 1
	case k == kHash && (len(b.args) != 2 || !is[Integer](b.args[0]) || !is[Integer](b.args[1])):
		leading = 2
	}
	if err := b.types(b.args[:min(leading, len(b.args))]); err != nil {
		return nil, err
	}
	if err := b.arity(max(1, leading), leading+2); err != nil {
		return nil, err
	}
	size, err := sizeFrom(b.args[leading:])
	if k == kString || k == kCollection {
		return &basic{kind: k, size: size}, err
	}
	return collection(k, size, valuesAsTypes(b.args[:leading])...), err
}

func (b brackets) wrapper() (Value, error) {
	if err := b.arity(1, 1); err != nil {
		return nil, err
	}
	k := b.base.kind
	if s, ok := b.args[0].(String); ok && (k == kOptional || k == kNotUndef) {
		return wrap(k, exactly(kString, s)), nil
	}
	inner, ok := b.args[0].(Type)
	switch {
	case !ok && k == kNotUndef:
		return nil, badBrackets("NotUndef-Type[] argument must be a Type or a String. Got %s", b.args[0].TypeName())
	case !ok:
		return nil, b.types(b.args)
	case k == kNotUndef:
		return notUndef(inner), nil
	case k == kSensitive:
		return sensitive(inner), nil
	}
	return wrap(k, inner), nil
}

func (b brackets) enum() (Value, error) {
	fold := false
	if n := len(b.args) - 1; n >= 0 && is[Boolean](b.args[n]) {
		b.args, fold = b.args[:n], Truthy(b.args[n])
	}
	if err := b.expect(1, -1, "String"); err != nil {
		return nil, err
	}
	return enum(b.args, fold), nil
}

func (b brackets) patterns() (Value, error) {
	if b.base.kind == kRegexp {
		if err := b.expect(1, 1, "String", "Regexp"); err != nil {
			return nil, err
		}
	}
	var patterns Array
	for _, arg := range b.args {
		if source, ok := arg.(String); ok {
			var err error
			if arg, err = NewRegexp(string(source)); err != nil {
				return nil, err
			}
		}
		if t, ok := arg.(*basic); ok && (t.kind == kPattern || t.kind == kRegexp) {
			patterns = append(patterns, t.args...)
		} else if is[*Regexp](arg) {
			patterns = append(patterns, arg)
		} else {
			return nil, b.cannotUse(arg, "String or Regexp or Pattern-Type or Regexp-Type")
		}
	}
	return &basic{kind: b.base.kind, args: Unique(patterns)}, b.arity(1, -1)
}

func (b brackets) versions() (Value, error) {
	if err := b.expect(1, -1, "String", "SemVerRange"); err != nil {
		return nil, err
	}
	ranges := slices.Clone(b.args)
	for i, arg := range ranges {
		if text, ok := arg.(String); ok {
			var err error
			if ranges[i], err = ParseSemVerRange(string(text)); err != nil {
				return nil, err
			}
		}
	}
	return &basic{kind: kSemVer, args: joinVersionRanges(ranges)}, nil
}

// tuple reads at least so many types and then, perhaps, a size.
func (b brackets) tuple(least int) (*basic, error) {
	n := len(b.args)
	for n > 0 && n > len(b.args)-2 && isSizeArgument(b.args[n-1]) {
		n--
	}
	size, err := sizeFrom(b.args[n:])
	if err != nil {
		return nil, err
	}
	b.args = b.args[:n]
	if err := b.expect(least, -1, "Type"); err != nil {
		return nil, err
	}
	return &basic{kind: kTuple, of: valuesAsTypes(b.args), size: size}, nil
}

func (b brackets) callable() (Value, error) {
	var block, result Type
	if len(b.args) > 0 && is[Array](b.args[0]) {
		if err := errors.Join(b.arity(2, 2), b.types(b.args[1:])); err != nil {
			return nil, err
		}
		b.args, result = b.args[0].(Array), b.args[1].(Type)
		if kindOf(result) == kAny {
			result = nil
		}
	}
	if n := len(b.args) - 1; n >= 0 && is[Type](b.args[n]) && isCallable(b.args[n].(Type)) {
		b.args, block = b.args[:n], b.args[n].(Type)
	}
	parameters, err := b.tuple(0)
	if err != nil {
		return nil, err
	}
	if len(parameters.of) == 0 && parameters.size != nil && parameters.size.most > 0 {
		parameters.of = []Type{unitType}
	}
	return wrap(kCallable, parameters, block, result), nil
}

func isCallable(t Type) bool {
	return Assignable(wrap(kOptional, bare(kCallable)), t) && kindOf(t) != kUndef && kindOf(t) != kUnit
}

func (b brackets) fromHash() (Value, error) {
	if err := b.expect(1, 1, "Hash"); err != nil {
		return nil, err
	}
	hash := b.args[0].(*Hash)
	switch b.base.kind {
	case kObject:
		t := &ObjectType{}
		return t, t.Define(hash)
	case kTypeSet:
		s := &TypeSet{}
		return s, s.Define(hash)
	}
	t := bare(kStruct)
	for key, value := range hash.All() {
		valueType, ok := value.(Type)
		if !ok {
			valueType = generalType(value)
		}
		if is[String](value) {
			valueType = &basic{kind: kRuntime, args: Array{String("ruby"), value}}
		}
		name, optional, err := structKey(key, valueType)
		if err != nil {
			return nil, err
		}
		t.addField(name, valueType, optional)
	}
	return t, nil
}

func structKey(key Value, value Type) (name Value, optional bool, err error) {
	if key == String("") {
		return nil, false, errors.New("Struct element key cannot be an empty String")
	}
	if is[String](key) {
		return key, acceptsUndef(value), nil
	}
	t, ok := key.(*basic)
	if !ok || t.kind != kOptional && t.kind != kNotUndef && t.kind != kString && t.kind != kEnum {
		return nil, false, fmt.Errorf("Illegal Struct member key type. Expected NotUndef, Optional, String, or Enum. Got: %s", Inspect(key))
	}
	literal := t
	if len(t.of) > 0 {
		literal, ok = as(t.of[0], kString)
	}
	if !ok || len(literal.args) != 1 {
		return nil, false, fmt.Errorf("Unable to extract a non-empty literal string from Struct member key type %s", t)
	}
	return literal.args[0], t.kind == kOptional, nil
}
