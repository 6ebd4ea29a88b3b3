package pcore

// Type is a data type, which is also a value.
type Type interface {
	Value
	// String gives the type as Puppet writes it.
	String() string
	// Accepts reports whether v is an instance of the type.
	Accepts(v Value) bool
}
