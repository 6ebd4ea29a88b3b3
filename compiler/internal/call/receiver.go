package call

import (
	"errors"

	"example.com/pullet/internal/puppet/pcore"
)

// Receiver is a value with methods of its own, such as the context that a Hiera backend gets.
// In $value.name(args), a method wins over a function of that name.
type Receiver interface {
	pcore.Value
	// Method returns the named method, or nil. Its arguments do not include the receiver.
	Method(name string) Function
}

// ErrNotFound is what a lookup context's not_found returns. It must reach Hiera,
// wrapped or not, through whatever code made the call: nothing may rescue it.
var ErrNotFound = errors.New("not_found() called outside of a lookup")
