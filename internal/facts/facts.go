// Package facts owns what a host knows about itself: Facter 4's core facts for Linux,
// external facts and custom Ruby facts. Each is resolved when it is first read, and once.
package facts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/sys/aptstate"
	"example.com/pullet/internal/sys/listing"
)

// Options says where a host's facts come from.
type Options struct {
	Context      context.Context // ends commands and Ruby code; nil for none
	Certname     string          // "" for the host's name and domain, in lower case
	Environment  string          // only if the user chose it: agent_specified_environment
	Noop         bool
	Modules      []string // module folders in path order, for their lib/facter and facts.d
	CustomDirs   []string // further folders of Ruby facts
	ExternalDirs []string // further folders of external facts
	Legacy       bool     // include the flat facts that Puppet 8 leaves out
	Cloud        bool     // ask the cloud's metadata service
	CloudURL     string   // where that service is, if not at its usual address
	StateDir     string   // puppet_vardir on a host that never had Puppet
	Environ      []string // nil for the process's own
	Log          diag.Log
	Apt          *aptstate.Answers // if set, keeps apt's answers to custom facts for later sets
	Root         string            // read the host's files under this folder, and ask no name server
}

// Set is the facts of one run. It is safe for concurrent use.
type Set struct {
	fixed   *pcore.Hash // the whole set, if it was given
	name    string      // the node that a file says it is for
	trusted *pcore.Hash // the $trusted that a file has beside the facts

	options Options
	host    *host

	mu     sync.Mutex
	heeded context.Context
	limit  time.Duration     // on one fact
	broken error             // see bounded
	given  map[string]result // what Fact has answered

	// Only bounded work touches the rest.
	results  map[string]result
	defined  map[string]*definition // nil until the environment, external facts and index are read
	scripts  scripts
	folders  map[string]*listing.Folder // see folder
	sequence int
}

// result is a fact as Facter has it: value is nil if there is none.
type result struct {
	value pcore.Value
	core  bool
	err   error
}

// New returns this host's facts. It does no work until one is read.
func New(options Options) *Set {
	if options.Context == nil {
		options.Context = context.Background()
	}
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	s := &Set{options: options, heeded: options.Context, limit: longestFact, given: map[string]result{}, results: map[string]result{}}
	s.host = newHost(&s.options)
	return s
}

// Fixed returns a Set that holds exactly values.
func Fixed(values *pcore.Hash) *Set {
	if values == nil {
		values = pcore.NewHash(0)
	}
	return &Set{fixed: values}
}

// Load reads a Set from JSON or YAML: a hash of facts, or one host's facts in any form of Puppet's or PuppetDB's.
func Load(path string) (*Set, error) {
	src, err := psych.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("Could not read facts: %w", err)
	}
	var root psych.Node
	if strings.HasSuffix(path, ".json") {
		root, err = psych.LoadJSON(src)
	} else {
		// What Puppet caches is a tagged object, whose fields are all that matters here.
		src.Text = strings.Replace(src.Text, "!ruby/object:Puppet::Node::Facts", "", 1)
		root, err = psych.Load(src, psych.Options{Symbols: true, StringKeys: true, Times: true, Dates: true})
		if err == nil {
			root.Value = psych.Plain(root.Value)
		}
	}
	if err != nil {
		problem := *diag.Locate(err, diag.At(path, 0))
		problem.Message = "Could not parse facts: " + problem.Message
		return nil, &problem
	}
	if rows, ok := root.Value.(pcore.Array); ok {
		root.Value, err = fromRows(rows)
	}
	if err != nil {
		return nil, diag.Errorf(diag.At(path, 0), "Incorrectly formatted data in the facts file: %w", err)
	}
	values, ok := root.Value.(*pcore.Hash)
	if !ok {
		return nil, diag.Errorf(diag.At(path, 0), "Incorrectly formatted data in the facts file: expected a hash of facts, got %s", root.Value.TypeName())
	}
	return fromDocument(path, values)
}

// Fact returns one fact. The error is for a fact that pullet cannot run.
func (s *Set) Fact(name string) (pcore.Value, bool, error) {
	if s.fixed != nil {
		v, ok := s.fixed.Field(name)
		return v, ok, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	given, asked := s.given[name]
	if !asked {
		var r result
		if err := s.bounded(func() { r = s.forManifests(name) }); err != nil {
			return pcore.Undef, false, err
		}
		given, s.given[name] = r, r
	}
	if given.value == nil {
		return pcore.Undef, false, given.err
	}
	return given.value, true, nil
}

func (s *Set) forManifests(name string) result {
	switch name {
	case "clientcert":
		return result{value: pcore.String(s.certname())}
	case "clientversion":
		return result{value: pcore.String(settings.PuppetVersion)}
	case "clientnoop":
		return result{value: pcore.Boolean(s.options.Noop)}
	}
	r := s.resolve(name, s.options.Legacy)
	if r.value == nil || r.core && !s.options.Legacy && IsLegacy(name) {
		return result{err: r.err}
	}
	return result{value: sanitize(r.value, true)}
}

// sanitize gives a fact as manifests see it. Puppet makes undef inside one an empty string, and
// Facter makes keys text and sorts them, though not those of a hash that is inside an array.
func sanitize(v pcore.Value, sorted bool) pcore.Value {
	switch v := v.(type) {
	case pcore.Array:
		out := make(pcore.Array, len(v))
		for i, item := range v {
			out[i] = sanitize(item, false)
		}
		return out
	case *pcore.Hash:
		fields := make([]field, v.Len())
		for i, e := range v.Entries() {
			fields[i] = field{pcore.ToString(e.Key), sanitize(e.Value, sorted)}
		}
		if sorted {
			slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
		}
		return hashOf(fields)
	}
	if v == pcore.Undef {
		return pcore.String("")
	}
	return v
}

// failed names the fact in an error of Fact's.
func failed(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Could not resolve the fact '%s': %w", name, err)
}

// Names lists each fact that may have a value: in the file's order, or else sorted. It runs no custom fact's block.
func (s *Set) Names() []string {
	var names []string
	if s.fixed != nil {
		for name := range s.fixed.All() {
			names = append(names, pcore.ToString(name))
		}
		return names
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bounded(func() { names = s.names() }) != nil {
		return strings.Fields(coreNames) // whoever reads these gets the error
	}
	return names
}

func (s *Set) names() []string {
	s.prepare()
	names := append(s.host.names(), s.scriptNames()...)
	for name := range s.defined {
		names = append(names, name)
	}
	slices.Sort(names)
	client := []string{"clientcert", "clientversion", "clientnoop"} // Puppet adds these last
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(client, name) })
	return append(names, client...)
}

// All resolves every fact. With an error it still returns those that have a value.
func (s *Set) All() (*pcore.Hash, error) {
	if s.fixed != nil {
		return s.fixed, nil
	}
	names := s.Names()
	all := pcore.NewHash(len(names))
	var failures []error
	for _, name := range names {
		if v, ok, err := s.Fact(name); ok {
			all.Set(pcore.String(name), v)
		} else if err != nil {
			failures = append(failures, failed(name, err))
			if errors.Is(err, ErrStopped) {
				break
			}
		}
	}
	return all, errors.Join(failures...)
}

// Certname returns the name of the node that the facts describe, or "" if a fixed set does not say.
func (s *Set) Certname() string {
	if s.fixed == nil {
		name, _, _ := s.Fact("clientcert") // a set that has been stopped has no name
		return pcore.ToString(name)
	}
	if s.name != "" {
		return s.name
	}
	for _, query := range []string{"clientcert", "networking.fqdn", "fqdn"} {
		if v, ok, _ := s.Query(query); ok {
			return strings.ToLower(pcore.ToString(v))
		}
	}
	return ""
}

// FQDN gives the core fact networking.fqdn of a set made by New, and runs no external or custom fact for it.
func (s *Set) FQDN() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var fqdn string
	if s.bounded(func() { fqdn = s.host.hostname().fqdn }) != nil {
		return ""
	}
	return fqdn
}

func (s *Set) certname() string {
	if s.options.Certname != "" {
		return s.options.Certname
	}
	// Puppet does not take the fqdn, which is whatever comes first on the host's line of /etc/hosts.
	names := s.host.hostname()
	return strings.ToLower(strings.TrimSuffix(names.host+"."+names.domain, "."))
}

// Query returns a fact or, as in os.release.major, a part of one. A legacy fact
// that is asked for by name is given even if the set leaves those out.
func (s *Set) Query(query string) (pcore.Value, bool, error) {
	read := func(name string) (pcore.Value, error) {
		v, ok, err := s.Fact(name)
		if ok {
			return v, nil
		}
		if s.fixed != nil || err != nil || !IsLegacy(name) {
			return nil, failed(name, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		var legacy pcore.Value
		if err := s.bounded(func() { legacy = s.host.fact(name) }); err != nil {
			return nil, failed(name, err)
		}
		return legacy, nil
	}
	v, err := follow(query, read)
	if v == nil {
		return pcore.Undef, false, err
	}
	return v, true, nil
}

// follow answers a dotted query with read, which gives nil for no value. A name or key may itself hold dots.
func follow(query string, read func(name string) (pcore.Value, error)) (pcore.Value, error) {
	v, err := read(query)
	root, rest, dotted := strings.Cut(query, ".")
	if v != nil || err != nil || !dotted {
		return v, err
	}
	v, err = read(root)
	if v == nil {
		return nil, err
	}
	return descend(v, strings.Split(strings.ReplaceAll(rest, `"`, ""), ".")), nil
}

func descend(v pcore.Value, path []string) pcore.Value {
	if len(path) == 0 {
		return v
	}
	switch v := v.(type) {
	case pcore.Array:
		if i, ok := wholeNumber(path[0]); ok && i >= 0 && i < int64(len(v)) {
			return descend(v[i], path[1:])
		}
	case *pcore.Hash:
		for n := range path {
			if part, ok := v.Field(strings.Join(path[:n+1], ".")); ok {
				if found := descend(part, path[n+1:]); found != nil {
					return found
				}
			}
		}
	}
	return nil
}
