package hiera

import (
	"fmt"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbregexp"
)

const optionsKey = "lookup_options"

// rules is a lookup_options hash, ready for matching.
type rules struct {
	exact    *pcore.Hash
	patterns []pattern
}

type pattern struct {
	match   *rbregexp.Regexp
	options pcore.Value
}

// rule is the lookup_options of one key.
type rule struct {
	merge   pcore.Value // nil for none
	convert pcore.Array // nil for none
}

func (r rule) sensitive() bool {
	return r.convert != nil && strings.HasPrefix(pcore.ToString(r.convert[0]), "Sensitive")
}

func (s search) ruleFor(k key) (rule, error) {
	module := k.module
	if s.globalOnly {
		module = "::" // no module's name
	}
	found := s.rules[module]
	if found == nil {
		plain := s.begin(s.scope) // the caller's overrides must not leak into what is kept
		plain.globalOnly = s.globalOnly
		options, err := plain.gatherRules(module)
		if err != nil {
			return rule{}, err
		}
		if found, err = compileRules(options); err != nil {
			return rule{}, err
		}
		s.rules[module] = found
	}
	return found.match(k.root)
}

// gatherRules merges the lookup_options of each layer that can hold a key of module.
func (s search) gatherRules(module string) (*pcore.Hash, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	defer s.explainer.forOptions()()
	if s.globalOnly {
		return s.addRules(nil, s.global, "")
	}
	if !s.sharedRulesRead {
		global, err := s.addRules(nil, s.global, "")
		if err != nil {
			return nil, err
		}
		if s.sharedRules, err = s.addRules(global, s.environment, ""); err != nil {
			return nil, err
		}
		s.sharedRulesRead = true
	}
	l, err := s.module(module)
	if err != nil {
		return nil, err
	}
	return s.addRules(s.sharedRules, l, module)
}

// addRules puts the lookup_options of l under those of the higher layers.
func (s search) addRules(higher *pcore.Hash, l *layer, module string) (*pcore.Hash, error) {
	found, err := s.inLayer(l, key{text: optionsKey, root: optionsKey}, strategy{kind: hashMerge})
	lower, err := optionsOf(found, err, module)
	switch {
	case err != nil || lower == nil:
		return higher, err
	case higher == nil:
		return lower, nil
	}
	return overlay(higher, lower), nil
}

// optionsOf checks the outcome of a search for lookup_options. A module may set them for its own keys only.
func optionsOf(found hit, err error, module string) (*pcore.Hash, error) {
	if err != nil || found.Value == nil || found.Value == pcore.Undef {
		return nil, err
	}
	options, ok := found.Value.(*pcore.Hash)
	if !ok {
		return nil, inData(found.At, "value of lookup_options must be a hash")
	}
	for k := range options.All() {
		text, ok := k.(pcore.String)
		name, isPattern := strings.CutPrefix(string(text), "^")
		switch {
		case !ok:
			return nil, inData(found.Find(k).At, "a key of lookup_options must be a String, got %s", k.TypeName())
		case module == "" || strings.HasPrefix(name, module+"::"):
		case isPattern:
			return nil, inData(found.Find(k).At, "all lookup_options patterns must match a key starting with module name '%s'", module)
		default:
			return nil, inData(found.Find(k).At, "all lookup_options keys must start with module name '%s'", module)
		}
	}
	return options, nil
}

func compileRules(options *pcore.Hash) (*rules, error) {
	r := &rules{exact: options}
	for _, e := range options.Entries() {
		if source := pcore.ToString(e.Key); strings.HasPrefix(source, "^") {
			re, err := rbregexp.Compile(source, 0)
			if err != nil {
				return nil, fmt.Errorf("%w, in lookup_options", err)
			}
			r.patterns = append(r.patterns, pattern{re, e.Value})
		}
	}
	return r, nil
}

// match returns the options for exactly this key, or else those of the first pattern that matches it.
func (r *rules) match(root string) (rule, error) {
	options, _ := r.exact.Field(root)
	for i := 0; options == pcore.Undef && i < len(r.patterns); i++ {
		matched, err := r.patterns[i].match.MatchString(root)
		if err != nil {
			return rule{}, err
		}
		if matched {
			options = r.patterns[i].options
			break
		}
	}
	hash, ok := options.(*pcore.Hash)
	if !ok {
		if _, text := options.(pcore.String); text || !pcore.Truthy(options) {
			return rule{}, nil // Puppet passes over these
		}
		return rule{}, fmt.Errorf("the lookup_options of '%s' must be a hash: no implicit conversion of %s", root, options.TypeName())
	}
	var found rule
	if merge, _ := hash.Field("merge"); merge != pcore.Undef {
		found.merge = merge
	}
	to, _ := hash.Field("convert_to")
	if list, ok := to.(pcore.Array); ok && len(list) > 0 {
		found.convert = list
	} else if to != pcore.Undef {
		found.convert = pcore.Array{to}
	}
	return found, nil
}
