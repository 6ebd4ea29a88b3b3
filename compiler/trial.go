package compiler

import (
	"context"

	"example.com/pullet/compiler/internal/eval"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// TrialOptions are what one example of a test suite changes of an environment.
type TrialOptions struct {
	// Code takes the place of the main manifest.
	Code         string
	Strict       string
	LaxVariables bool
	HieraConfig  string
	// Ruby is the suite's own interpreter, on which the compile's Ruby runs. The caller reclaims it afterwards.
	Ruby *rubypuppet.Shared
}

// Trial is a compile that stays open, so that a test can look into it. It belongs to the goroutine of its interpreter.
type Trial struct {
	*Result
	open *eval.Compile
}

// EquipForTrials readies an interpreter to be TrialOptions.Ruby.
func EquipForTrials(shared *rubypuppet.Shared) { plugin.Equip(shared) }

// Try is Compile for one example of a test suite. The files that it parses are shared with the environment's other trials.
func (e *Environment) Try(ctx context.Context, req Request, o TrialOptions) (_ *Trial, err error) {
	defer survive(req.Log, &err)
	in := e.input(req)
	in.Code, in.Ruby = &o.Code, o.Ruby
	in.Strict, in.StrictVariables, in.Hiera.GlobalConfig = o.Strict, !o.LaxVariables, o.HieraConfig
	c := eval.New(ctx, in)
	compiled, err := c.Run()
	if err != nil {
		return nil, err
	}
	exports, err := c.Exports()
	if err != nil {
		return nil, err
	}
	result := &Result{Catalog: compiled, Exports: exports, compile: c, log: req.Log}
	result.resolver = eval.NewResolver(ctx, in, nil)
	return &Trial{result, c}, nil
}

// Namevar names the attribute that a resource of a type takes from its title.
func (t *Trial) Namevar(typ string) string { return t.open.Namevar(typ) }

// CatalogNow gives the catalog with what functions have declared since the compile.
func (t *Trial) CatalogNow() (*catalog.Catalog, error) { return t.open.CatalogNow() }

// Scope ties the interpreter to this compile again, and gives the top scope, through which Ruby can call any function.
func (t *Trial) Scope() ruby.Value { return t.open.RubyScope() }

// FindFunction loads a function, so the error may be the function's own. The object is nil unless create_function made it.
func (t *Trial) FindFunction(name string) (object ruby.Value, found bool, err error) {
	return t.open.FindFunction(name)
}
