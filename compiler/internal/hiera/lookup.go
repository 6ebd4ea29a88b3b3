package hiera

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

// maxNesting is how many lookups and interpolations may be open at once.
const maxNesting = 200

// hit is a value and where it is written. Its Value is nil when nothing was found.
type hit = psych.Node

// search is one call for a value, with all the lookups that its interpolations make.
type search struct {
	*Hiera
	scope      call.Scope
	overrides  *pcore.Hash
	defaults   *pcore.Hash
	globalOnly bool
}

func (h *Hiera) begin(s call.Scope) search { return search{Hiera: h, scope: s} }

// request is the arguments of lookup().
type request struct {
	names    []string
	want     pcore.Type  // nil for any
	merge    pcore.Value // nil or Undef follows lookup_options
	fallback pcore.Value // nil for none
	block    func() (pcore.Value, error)
}

// answer tries the overrides, the data, the hash of defaults, the block and the default, in that order.
func (s search) answer(r request) (hit, error) {
	for _, name := range r.names {
		if v, ok := s.overrides.Field(name); ok {
			s.explainer.found(name, hit{Value: v})
			return checked(hit{Value: v}, r.want, "Value found for key '"+name+"' in override hash")
		}
		if found, err := s.lookup(name, r.merge); err != nil {
			return hit{}, err
		} else if found.Value != nil {
			return checked(found, r.want, "Found value")
		}
	}
	for _, name := range r.names {
		if v, ok := s.defaults.Field(name); ok {
			return checked(hit{Value: v}, r.want, "Value found for key '"+name+"' in default values hash")
		}
	}
	switch {
	case r.block != nil:
		v, err := r.block()
		if err != nil {
			return hit{}, err
		}
		return checked(hit{Value: v}, r.want, "Value returned from default block")
	case r.fallback != nil:
		return checked(hit{Value: r.fallback}, r.want, "Default value")
	}
	return hit{}, nil
}

func checked(found hit, want pcore.Type, subject string) (hit, error) {
	if want != nil {
		if err := pcore.Assert(subject, want, found.Value); err != nil {
			return hit{}, inData(found.At, "%w", err)
		}
	}
	return found, nil
}

// require is answer for a caller that needs a value.
func (s search) require(r request) (pcore.Value, error) {
	found, err := s.answer(r)
	switch {
	case err != nil || found.Value != nil:
		return found.Value, err
	case len(r.names) == 1:
		missing := diag.Errorf(diag.Pos{}, "Function lookup() did not find a value for the name '%s'", r.names[0])
		missing.Hint = diag.DidYouMean(r.names[0], s.knownKeys())
		return nil, missing
	}
	return nil, fmt.Errorf("Function lookup() did not find a value for any of the names ['%s']", strings.Join(r.names, "', '"))
}

// lookup finds one key, by the given merge or else by its lookup_options.
func (s search) lookup(name string, merge pcore.Value) (hit, error) {
	if name == optionsKey || strings.HasPrefix(name, optionsKey+".") {
		s.explainer.say("Invalid key %q", optionsKey)
		return hit{}, nil
	}
	k, err := parseKey(name)
	if err != nil {
		return hit{}, err
	}
	s.recordRead(k.root)
	rule, err := s.ruleFor(k)
	if err != nil {
		return hit{}, err
	}
	if s.explainer != nil {
		defer s.explainer.search(name, rule.sensitive())()
	}
	if merge == nil || merge == pcore.Undef {
		merge = rule.merge
		if merge != nil {
			s.explainer.say("Using merge options from %q hash", optionsKey)
		}
	}
	how, err := parseStrategy(merge)
	if err != nil {
		return hit{}, err
	}
	found, err := s.inLayers(k, how)
	if err == nil {
		found, err = s.dig(k, found)
	}
	if err == nil && found.Value == nil && !s.globalOnly {
		found, err = s.inDefaultHierarchy(k)
	}
	if err != nil || found.Value == nil || rule.convert == nil {
		return found, err
	}
	return s.convert(name, found, rule.convert)
}

func (s search) dig(k key, found hit) (hit, error) {
	if found.Value == nil || len(k.path) == 0 {
		return found, nil
	}
	v, err := dig(k.text, found.Value, k.path)
	if err != nil {
		return hit{}, inData(found.At, "%w", err)
	}
	found = found.Find(k.path...)
	found.Value = v
	s.explainer.found(k.text, found)
	return found, nil
}

// enter guards against a value that depends on itself. A nil error must be followed by leave.
func (h *Hiera) enter(name string) error {
	switch {
	case len(h.stack) == 0:
		h.expanded = 0
	case slices.Contains(h.stack, name):
		return fmt.Errorf("Lookup of key '%s' failed: Recursive lookup detected in [%s]", name, strings.Join(h.stack, ", "))
	case len(h.stack) >= maxNesting:
		return fmt.Errorf("Lookup of key '%s' failed: lookups are nested deeper than the limit of %d", h.stack[0], maxNesting)
	case h.World.Context != nil && h.World.Context.Err() != nil:
		return h.World.Context.Err()
	}
	h.stack = append(h.stack, name)
	return nil
}

func (h *Hiera) leave() { h.stack = h.stack[:len(h.stack)-1] }

func (s search) inLayers(k key, how strategy) (hit, error) {
	if err := s.open(); err != nil {
		return hit{}, err
	}
	if s.globalOnly {
		return s.inLayer(s.global, k, how)
	}
	return s.combine(k, how, 3, func(i int) (hit, error) {
		switch i {
		case 0:
			return s.inLayer(s.global, k, how)
		case 1:
			return s.inLayer(s.environment, k, how)
		}
		module, err := s.module(k.module)
		if err != nil {
			return hit{}, err
		}
		return s.inLayer(module, k, how)
	})
}

func (s search) inLayer(l *layer, k key, how strategy) (hit, error) {
	if l == nil {
		return hit{}, nil
	}
	if err := s.resolve(l); err != nil {
		return hit{}, err
	}
	return s.inLevels(l, l.levels, k, how)
}

func (s search) inLevels(l *layer, levels []*level, k key, how strategy) (hit, error) {
	if err := s.enter(k.text); err != nil {
		return hit{}, err
	}
	defer s.leave()
	if s.explainer != nil {
		defer s.explainer.layer(l)()
	}
	return s.combine(k, how, len(levels), func(i int) (hit, error) {
		lv := levels[i]
		if s.explainer != nil {
			defer s.explainer.section("Hierarchy entry %q", lv.name)()
		}
		return s.combine(k, how, len(lv.locations), func(j int) (hit, error) { return s.inLocation(lv.locations[j], k) })
	})
}

// inDefaultHierarchy is the last resort for a module's key. It has lookup_options
// of its own, and ignores the merge that the caller asked for.
func (s search) inDefaultHierarchy(k key) (hit, error) {
	l, err := s.module(k.module)
	if err != nil || l == nil || len(l.config.defaultHierarchy) == 0 {
		return hit{}, err
	}
	if l.defaultRules == nil {
		restore := s.explainer.forOptions()
		found, err := s.begin(s.scope).inLevels(l, l.defaultLevels, key{text: optionsKey, root: optionsKey}, strategy{kind: hashMerge})
		restore()
		options, err := optionsOf(found, err, k.module)
		if err != nil {
			return hit{}, err
		}
		if l.defaultRules, err = compileRules(options); err != nil {
			return hit{}, err
		}
	}
	rule, err := l.defaultRules.match(k.root)
	if err != nil {
		return hit{}, err
	}
	how, err := parseStrategy(rule.merge)
	if err != nil {
		return hit{}, err
	}
	if s.explainer != nil {
		defer s.explainer.section("Searching default_hierarchy of module %q", k.module)()
	}
	found, err := s.inLevels(l, l.defaultLevels, k, how)
	if err != nil {
		return hit{}, err
	}
	return s.dig(k, found)
}

// convert applies convert_to, which is a type followed by further arguments to new().
func (s search) convert(name string, found hit, to pcore.Array) (hit, error) {
	args := slices.Insert(slices.Clone(to), 1, found.Value)
	if text, ok := to[0].(pcore.String); ok {
		t, err := s.scope.Type(string(text))
		if err != nil {
			return hit{}, fmt.Errorf("Invalid data type in lookup_options for key '%s' could not parse '%s', error: '%s'", name, text, reason(err))
		}
		args[0] = t
	}
	v, err := s.scope.Call("new", diag.Pos{}, args, nil)
	if err != nil {
		return hit{}, inData(found.At, "The convert_to lookup_option for key '%s' raised error: %s", name, reason(err))
	}
	s.explainer.say("Applying convert_to lookup_option with arguments %s", to)
	return hit{Value: v, At: found.At}, nil
}

// reason is an error's text without its position.
func reason(err error) string {
	if d, ok := errors.AsType[*diag.Error](err); ok {
		return d.Message
	}
	return err.Error()
}

// knownKeys lists the keys of the data that has been read, to suggest one for a misspelling.
func (h *Hiera) knownKeys() []string {
	layers := []*layer{h.global, h.environment}
	for _, l := range h.modules {
		layers = append(layers, l)
	}
	var keys []string
	for _, l := range layers {
		if l == nil {
			continue
		}
		for _, lv := range l.levels {
			for _, loc := range lv.locations {
				if loc.data != nil {
					for name := range loc.data.entries {
						keys = append(keys, name)
					}
				}
			}
		}
	}
	return keys
}
