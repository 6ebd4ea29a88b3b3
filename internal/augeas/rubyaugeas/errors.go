package rubyaugeas

import (
	"errors"
	"slices"

	"example.com/pullet/internal/augeas/lang"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/ruby"
)

// errorCodes names the gem's constants, in the order of their values.
func errorCodes() []string {
	return []string{"NOERROR", "ENOMEM", "EINTERNAL", "EPATHX", "ENOMATCH", "EMMATCH", "ESYNTAX", "ENOLENS", "EMXFM", "ENOSPAN", "EMVDESC", "ECMDRUN"}
}

// classify gives the constant and the message that Augeas has for an error.
func classify(err error) (code, message string) {
	_, badPath := errors.AsType[*paths.SyntaxError](err)
	_, noLens := errors.AsType[*lang.MissingError](err)
	_, badLens := errors.AsType[*lang.Error](err)
	switch {
	case err == nil:
		return "NOERROR", "No error"
	case badPath:
		return "EPATHX", "Invalid path expression"
	case errors.Is(err, paths.ErrNoMatch):
		return "ENOMATCH", "No match for path expression"
	case errors.Is(err, paths.ErrManyMatches):
		return "EMMATCH", "Too many matches for path expression"
	case noLens:
		return "ENOLENS", "Lens not found"
	case badLens:
		return "ESYNTAX", "Syntax error in lens definition"
	}
	return "ECMDRUN", "Failed to execute command"
}

func defineErrors(t *ruby.Table) {
	for value, name := range errorCodes() {
		t.Const(name, ruby.Int(value))
	}
	t.Def("error", 0, 0, func(c *ruby.Call) ruby.Value {
		err := handleOf(c).lastError
		code, message := classify(err)
		described := ruby.NewHash(3)
		described.Set(ruby.Symbol("code"), ruby.Int(slices.Index(errorCodes(), code)))
		described.Set(ruby.Symbol("message"), ruby.Str(message))
		if err != nil {
			described.Set(ruby.Symbol("details"), ruby.Str(err.Error()))
		}
		return described
	})
}

// raiseLastError is for the methods that end in "!".
func raiseLastError(c *ruby.Call) { c.Raise(errorClass, "%v", handleOf(c).lastError) }
