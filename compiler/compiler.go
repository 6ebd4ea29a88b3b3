// Package compiler turns a Puppet environment, a host's facts and other hosts'
// exports into that host's catalog. The same inputs give the same catalog.
package compiler

import (
	"context"

	"example.com/pullet/compiler/internal/eval"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Options are the settings of an environment. The zero value gives Puppet 8's defaults.
type Options struct {
	// Name is $environment. It defaults to "production".
	Name string
	// Manifest is a file or folder that replaces the environment's main manifest.
	Manifest string
	// Code replaces the main manifest with text, as "apply -e" does.
	Code string
	// Modulepath, unless nil, replaces the environment's whole module path.
	Modulepath []string
	// Basemodulepath is what $basemodulepath stands for in environment.conf.
	Basemodulepath []string
	// Vendormodulepath is searched after the module path, whatever that is.
	Vendormodulepath []string
	// Environmentpath is $settings::environmentpath. It defaults to the folder above the environment.
	Environmentpath string
	// HieraConfig is the global Hiera layer's file, if there is one.
	HieraConfig string
	// Strict is "off", "warning" or "error". It defaults to "error".
	Strict string
	// LaxVariables turns Puppet's strict_variables off.
	LaxVariables bool
	// LegacyFacts is Puppet's include_legacy_facts. Without it, a read of $osfamily gets a hint.
	LegacyFacts bool
	// Cache keeps parsed files between environments. Nil gives the environment its own.
	Cache *Cache
}

// Module is one folder on the module path.
type Module struct{ Name, Dir string }

// Facts are a host's facts. They are asked for only as the code reads them.
type Facts interface {
	// Fact resolves one top-level fact. An error fails the compile that reads it.
	Fact(name string) (pcore.Value, bool, error)
	// Names lists every fact that may resolve.
	Names() []string
}

// Exports is where a collector finds what other hosts export.
type Exports interface {
	// Collect returns the matching exports of every host but the one being compiled.
	// An error fails the compile at the collector.
	Collect(catalog.Query) ([]catalog.Export, error)
}

// Function is a function written in Go. It wins over a module's function of the same name.
type Function struct {
	// Call gets the arguments as they were written, and checks them itself.
	Call func(ctx context.Context, args []pcore.Value) (pcore.Value, error)
	// Returns is the type of the result, such as "Sensitive", by which a Deferred call
	// is matched to a parameter. Empty means Any.
	Returns string
}

// Request is one host's side of a compile.
type Request struct {
	Certname string
	Facts    Facts // nil for none
	// Trusted is $trusted. Nil gives that of a host with no certificate.
	Trusted *pcore.Hash
	// Classes and Parameters are what an external node classifier gave.
	Classes    []Class
	Parameters *pcore.Hash
	// Exports is nil where there is no mesh: collectors then see this host's own exports, and warn.
	Exports Exports
	// IgnoreExports makes exported collectors do nothing but warn, as in Puppet without storeconfigs.
	IgnoreExports bool
	Functions     map[string]Function
	Backends      map[string]Backend
	Log           diag.Log
	// Mask is told of each secret that the compile or its resolver sees.
	Mask *mask.Set
	// Version is the catalog's version if the environment has no config_version, or that
	// fails, or SkipConfigVersion is set. It defaults to the time in seconds.
	Version           string
	SkipConfigVersion bool
	// Lint turns on the warnings about code that is legal but seldom meant, and records Result.Hiera.
	Lint bool
	// KeepIn is the folder for the files that Ruby functions write, as extlib::cache_data does.
	// Without one, those last only as long as the compile.
	KeepIn string
	// Record keeps a digest of all that the compile reads, for Environment.Reuse.
	Record bool
}

// Class is a class that a classifier assigns. Parameters may be nil.
type Class struct {
	Name       string
	Parameters *pcore.Hash
}

// The codes that warnings carry in diag.Entry.Code.
const (
	CodeDeferred     = eval.CodeDeferred     // interpolated, tested, or passed to what is not deferred
	CodeFalseString  = eval.CodeFalseString  // the string "false" as a condition; only with Lint
	CodeLegacyFact   = eval.CodeLegacyFact   // only with Lint
	CodeFactLeftOut  = eval.CodeFactLeftOut  // a walk over all facts went without one that could not be resolved
	CodeKept         = plugin.CodeKept       // a function has written a file
	CodeRefusedCall  = eval.CodeRefusedCall  // a Deferred names a function that a host cannot run; only with Lint
	CodeServerOnly   = eval.CodeServerOnly   // what only a Puppet Server gives was read; only with Lint
	CodeExport       = eval.CodeExport       // a secret or a Deferred was kept out of an export
	CodeNoExtensions = eval.CodeNoExtensions // a certificate extension was read on a host that has none
	CodeNoMesh       = eval.CodeNoMesh       // an exported collector ran with nil Exports
)
