package diag

import (
	"errors"
	"fmt"
)

// Note is a further place that a problem involves.
type Note struct {
	At   Pos
	Text string
	// Resource is what is declared or included there, as in "Class[Web]", for a step of a chain.
	Resource string
}

// Error is a mistake in the user's code or data. Message keeps Puppet's key
// phrases; the other fields are what a terminal adds to it.
type Error struct {
	Message string
	At      Pos
	Notes   []Note // every other place involved
	Chain   []Note // the includes and calls that led here, innermost first
	Hint    string // what to try
	Cause   error
}

// Errorf makes an Error at a position. A %w operand becomes its cause.
func Errorf(at Pos, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Message: err.Error(), At: at, Cause: errors.Unwrap(err)}
}

// Error gives the message and its position on one line, as Puppet does.
func (e *Error) Error() string {
	if !e.At.Known() {
		return e.Message
	}
	return e.Message + " " + e.At.String()
}

func (e *Error) Unwrap() error { return e.Cause }

// Locate gives err a position unless it has one: the innermost place is the most useful.
func Locate(err error, at Pos) *Error {
	inner, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Message: err.Error(), At: at, Cause: err}
	}
	if inner.At.Known() {
		return inner
	}
	located := *inner
	located.Message, located.At = err.Error(), at
	return &located
}
