package call

import "errors"

// ErrBreak is what a Block returns when its body calls break().
var ErrBreak = errors.New("break() from context where this is illegal")
