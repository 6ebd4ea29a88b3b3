// Package hiera owns data lookup: the global, environment and module layers, their
// hierarchies and backends, merges, interpolation, and the functions that reach them.
package hiera

import (
	"context"
	"fmt"
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Backend is a lookup_key function written in Go. It gets the level's options, with
// "path" or "uri" among them, and is asked once a compile for each key and location.
// It is made of shared types alone, so that a package outside the compiler can supply one.
type Backend = func(key string, options *pcore.Hash, c BackendContext) (v pcore.Value, found bool, err error)

// BackendContext is what a Backend may ask of the lookup that called it.
type BackendContext = interface {
	// Context ends when the compile does.
	Context() context.Context
	// Data reads the level's file as yaml_data would, without interpolating.
	Data() (*pcore.Hash, error)
	// Interpolate replaces each %{...} in v.
	Interpolate(v pcore.Value) (pcore.Value, error)
	// Secret marks a text as one to keep out of all output.
	Secret(text string)
	// Explain adds a line to the output of lookup --explain.
	Explain(text string)
}

// Options is what the lookups of one compile work from.
type Options struct {
	World        *call.World
	GlobalConfig string             // the global layer's hiera.yaml, or ""
	DataProvider string             // environment.conf's environment_data_provider, or ""
	Cache        *Cache             // nil keeps nothing beyond this compile
	Backends     map[string]Backend // these win over functions of the same name
	// Function finds a backend written in the Puppet language or Ruby. It returns nil for none.
	Function func(name string) (call.Function, error)
	Record   bool // keep the Usage
}

// Hiera serves one compile, on one goroutine.
type Hiera struct {
	Options
	global, environment *layer // nil for none, once opened
	opened              bool
	modules             map[string]*layer
	rules               map[string]*rules // lookup_options by module, with "" for keys of none
	sharedRules         *pcore.Hash       // those of the global and environment layers
	sharedRulesRead     bool
	stack               []string // the keys being looked up or interpolated
	expanded            int      // what interpolation has produced for the outermost of them
	explainer           *explainer
	fileData            map[string]pcore.Value // kept for backends by cached_file_data
	warned              map[string]bool
	usage               Usage
}

// New makes a Hiera. It reads nothing until the first lookup.
func New(options Options) *Hiera {
	if options.Cache == nil {
		options.Cache = &Cache{}
	}
	return &Hiera{Options: options, modules: map[string]*layer{}, rules: map[string]*rules{}}
}

// Parameter looks up a class parameter, given as "class::name". The position is that of
// the value, or of the highest part of a merged one; it is unknown for a custom backend.
func (h *Hiera) Parameter(s call.Scope, key string) (v pcore.Value, at diag.Pos, found bool, err error) {
	hit, err := h.begin(s).lookup(key, nil)
	if err != nil || hit.Value == nil {
		return pcore.Undef, diag.Pos{}, false, err
	}
	return hit.Value, hit.At, true, nil
}

// Query is a lookup from the command line.
type Query struct {
	Names          []string    // the first that has a value wins
	Type           string      // a type expression that the value must match, or ""
	Merge          pcore.Value // a strategy's name or a hash of options; nil follows lookup_options
	Default        pcore.Value // nil for none
	Explain        bool
	ExplainOptions bool // explain how lookup_options was put together
}

// Answer is the outcome of a Query.
type Answer struct {
	Value       pcore.Value // Undef unless Found
	Found       bool        // in data, or as the default
	At          diag.Pos
	Explanation string // also given with an error, as far as the search went
}

// Lookup answers q. A key with no value is not an error.
func (h *Hiera) Lookup(s call.Scope, q Query) (Answer, error) {
	r := request{names: q.Names, merge: q.Merge, fallback: q.Default}
	if q.Type != "" {
		var err error
		if r.want, err = s.Type(q.Type); err != nil {
			return Answer{Value: pcore.Undef}, err
		}
	}
	if q.Explain || q.ExplainOptions {
		h.explainer = &explainer{values: q.Explain, options: q.ExplainOptions}
		defer func() { h.explainer = nil }()
		clear(h.rules) // so that the search for them can be shown
		h.sharedRulesRead = false
	}
	hit, err := h.begin(s).answer(r)
	answer := Answer{Value: pcore.Undef, Explanation: h.explainer.text()}
	if err == nil && hit.Value != nil {
		answer.Value, answer.Found, answer.At = hit.Value, true, hit.At
	}
	return answer, err
}

// Usage is what a compile made of its data.
type Usage struct {
	Read      map[string]bool  // every key asked for, up to its first dot
	Files     map[string][]Key // each data file consulted, with its keys in order
	Knockouts []Knockout       // those that removed nothing
}

// Key is one outermost key of a data file.
type Key struct {
	Name string
	At   diag.Pos
}

// Knockout is an array item with a knockout prefix, in the value of Key.
type Knockout struct {
	Key, Item string
	At        diag.Pos
}

// Usage returns what has been recorded, which is nothing unless Options.Record is set.
func (h *Hiera) Usage() Usage { return h.usage }

func (h *Hiera) recordRead(key string) {
	if !h.Record {
		return
	}
	if h.usage.Read == nil {
		h.usage.Read = map[string]bool{}
	}
	h.usage.Read[key] = true
}

func (h *Hiera) recordFile(path string, data *dataFile) {
	if !h.Record || h.usage.Files[path] != nil {
		return
	}
	if h.usage.Files == nil {
		h.usage.Files = map[string][]Key{}
	}
	keys := make([]Key, data.hash.Len())
	for i, e := range data.hash.Entries() {
		keys[i] = Key{pcore.ToString(e.Key), data.root.Children[i].At}
	}
	h.usage.Files[path] = keys
}

func (h *Hiera) recordKnockout(k Knockout) {
	if h.Record && !slices.Contains(h.usage.Knockouts, k) {
		h.usage.Knockouts = append(h.usage.Knockouts, k)
	}
}

// strict returns the setting of that name: "error", "warning" or "off".
func (h *Hiera) strict() string {
	if s, ok := h.World.Settings["strict"].(pcore.String); ok {
		return string(s)
	}
	return "error"
}

// warn logs a warning once a compile.
func (h *Hiera) warn(code string, at diag.Pos, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if h.warned[message] {
		return
	}
	if h.warned == nil {
		h.warned = map[string]bool{}
	}
	h.warned[message] = true
	h.World.Log.Emit(diag.Entry{Level: diag.Warning, Code: code, Message: message, At: at})
}

func (h *Hiera) deprecated(at diag.Pos, format string, args ...any) {
	if h.strict() != "off" {
		h.warn("deprecated", at, format, args...)
	}
}

// inData makes an error about a place in a data or configuration file. That place goes
// in the message and a note, which leaves the error's own position to the caller in a manifest.
func inData(at diag.Pos, format string, args ...any) *diag.Error {
	err := diag.Errorf(diag.Pos{}, format, args...)
	if at.Known() {
		err.Message += " " + at.String()
		err.Notes = []diag.Note{{At: at, Text: "in this data"}}
	}
	return err
}
