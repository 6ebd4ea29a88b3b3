package call

import "errors"

// ErrBreak is what a Block returns when its body calls break().
var ErrBreak = errors.New("break() from context where this is illegal")

// ErrUnset is the cause of the error that Scope.Unset gives for the variable itself.
var ErrUnset = errors.New("the variable is not set")

// ErrDuplicate is the cause of the error for a resource that is declared twice.
var ErrDuplicate = errors.New("the resource is already declared")
