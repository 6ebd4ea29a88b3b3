package facts

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
)

// The weights that put FACTER_ variables over external facts, and those over most custom ones.
const (
	environmentWeight = 1_000_000
	externalWeight    = 10_000
)

// definition is every way known so far to resolve one fact, other than the core's.
type definition struct {
	resolutions []*resolution
	resolving   bool
}

// resolution is one of those ways.
type resolution struct {
	weight   int
	file     int // ties go to what Facter would have loaded first
	sequence int
	// suitable is nil for one that always applies.
	suitable func() (bool, error)
	// value gives nil to let the next one try.
	value func() (pcore.Value, error)
}

// errAbandoned is what a resolution returns when its code raised an error that has been
// logged. Facter then tries no further resolution.
var errAbandoned = errors.New("the fact's code failed")

// errRecursion is for a fact whose code reads that same fact.
var errRecursion = errors.New("Caught recursion")

func (s *Set) define(name string, r *resolution) {
	name = strings.ToLower(name)
	d := s.defined[name]
	if d == nil {
		d = &definition{}
		s.defined[name] = d
	}
	s.sequence++
	r.sequence = s.sequence
	d.resolutions = append(d.resolutions, r)
}

func (s *Set) defineValue(name string, weight int, v pcore.Value) {
	if v != pcore.Undef {
		s.define(name, &resolution{weight: weight, file: -1, value: func() (pcore.Value, error) { return v, nil }})
	}
}

// prepare gathers what may override any fact, and so must be known before the first is read.
func (s *Set) prepare() {
	if s.defined != nil {
		return
	}
	s.defined = map[string]*definition{}
	for _, variable := range s.options.Environ {
		name, value, _ := strings.Cut(variable, "=")
		if name, ok := strings.CutPrefix(strings.ToLower(name), "facter"); ok {
			name = strings.TrimPrefix(name, "_")
			if name != "" && strings.Trim(name, wordCharacters) == "" {
				s.defineValue(name, environmentWeight, pcore.String(value))
			}
		}
	}
	s.defineValue("puppetversion", 0, pcore.String(settings.PuppetVersion))
	if s.options.Environment != "" {
		s.defineValue("agent_specified_environment", 0, pcore.String(s.options.Environment))
	}
	s.readExternal()
	s.indexScripts()
}

// resolve returns a fact by Facter's rules. Unless legacy is set, it spares itself a core fact of that kind that nothing else defines.
func (s *Set) resolve(name string, legacy bool) result {
	if r, ok := s.results[name]; ok {
		return r
	}
	s.prepare()
	if err := s.loadScripts(name); err != nil {
		return s.keep(name, result{err: err})
	}
	d := s.defined[name]
	switch {
	case d == nil && !legacy && IsLegacy(name):
		return result{}
	case d == nil && s.scripts.loading > 0:
		return result{value: s.host.fact(name), core: true} // the file being loaded may yet define it
	case d == nil:
		return s.keep(name, result{value: s.host.fact(name), core: true})
	case d.resolving:
		return result{err: errRecursion}
	}
	d.resolving = true
	v, weight, err := d.heaviest()
	d.resolving = false
	if err != nil {
		return s.keep(name, result{err: err})
	}
	if v == nil || weight <= 0 {
		if core := s.host.fact(name); core != nil {
			v = core
		}
	}
	return s.keep(name, result{value: v})
}

func (s *Set) keep(name string, r result) result {
	if r.err != nil {
		problem := *diag.Locate(r.err, diag.Pos{})
		if problem.At.Known() { // leave the position to the manifest that reads the fact
			problem.Notes = append([]diag.Note{{At: problem.At, Text: "in this fact"}}, problem.Notes...)
		}
		problem.Message, problem.At = problem.Error(), diag.Pos{}
		problem.Hint = "An external fact or FACTER_" + name + " can stand in for it."
		r.err = &problem
	}
	s.results[name] = r
	return r
}

// heaviest returns the first value of the suitable resolutions, by weight.
func (d *definition) heaviest() (pcore.Value, int, error) {
	resolutions := slices.SortedFunc(slices.Values(d.resolutions), func(a, b *resolution) int {
		return cmp.Or(b.weight-a.weight, a.file-b.file, a.sequence-b.sequence)
	})
	for _, r := range resolutions {
		if r.suitable != nil {
			if ok, err := r.suitable(); err != nil {
				return nil, 0, err
			} else if !ok {
				continue
			}
		}
		v, err := r.value()
		if errors.Is(err, errAbandoned) {
			break
		}
		if v != nil || err != nil {
			return v, r.weight, err
		}
	}
	return nil, 0, nil
}
