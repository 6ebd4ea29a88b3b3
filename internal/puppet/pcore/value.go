// Package pcore owns Puppet's values and data types, their text forms, and rich-data JSON.
//
// Values are immutable once built, so they are shared freely between scopes,
// compiles and goroutines.
package pcore

// Value is any value of the Puppet language. It is never nil: undef is Undef.
type Value interface {
	// TypeName is the name of the value's general type: "String", "Hash", "Type".
	TypeName() string
}

// The plain values.
type (
	// String is text. It holds whatever bytes it was given.
	String string
	// Integer is a signed 64-bit number.
	Integer int64
	// Float is a double-precision number.
	Float float64
	// Boolean is true or false.
	Boolean bool
	// Binary is bytes that are not text.
	Binary string
	// Array is a list. Never write or append to one that you did not just make.
	Array []Value
)

type (
	undef        struct{}
	defaultValue struct{}
)

// The two values that are keywords. Compare them with ==.
var (
	Undef   Value = undef{}
	Default Value = defaultValue{}
)

// RuntimeValue is an object of Ruby's that has no form in Puppet, and is only passed along.
type RuntimeValue interface {
	Value
	// ClassName is the name of its Ruby class.
	ClassName() string
	// IsA reports whether it is of the named class, or of one derived from that.
	IsA(class string) bool
}

// Sensitive wraps a secret, and prints as redacted in every format.
type Sensitive struct{ value *Value } // a pointer, so that reflection prints an address

// NewSensitive wraps v.
func NewSensitive(v Value) Sensitive { return Sensitive{&v} }

// Unwrap returns the secret.
func (s Sensitive) Unwrap() Value { return *s.value }

func (Sensitive) String() string { return "Sensitive [value redacted]" }

// Deferred is a function call that is made while the catalog is applied.
type Deferred struct {
	Name      string
	Arguments Array
}

func (String) TypeName() string       { return "String" }
func (Integer) TypeName() string      { return "Integer" }
func (Float) TypeName() string        { return "Float" }
func (Boolean) TypeName() string      { return "Boolean" }
func (Binary) TypeName() string       { return "Binary" }
func (Array) TypeName() string        { return "Array" }
func (*Hash) TypeName() string        { return "Hash" }
func (undef) TypeName() string        { return "Undef" }
func (defaultValue) TypeName() string { return "Default" }
func (Sensitive) TypeName() string    { return "Sensitive" }
func (*Deferred) TypeName() string    { return "Deferred" }

// Truthy reports whether v passes a condition: all but undef and false do.
func Truthy(v Value) bool {
	if b, ok := v.(Boolean); ok {
		return bool(b)
	}
	return v != Undef
}

// Strings makes an Array of texts.
func Strings(texts []string) Array {
	array := make(Array, len(texts))
	for i, text := range texts {
		array[i] = String(text)
	}
	return array
}
