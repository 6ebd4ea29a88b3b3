package hiera

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

type mergeKind uint8

const (
	firstFound mergeKind = iota
	uniqueMerge
	hashMerge
	deepMerge
)

// strategy is a way to combine the values that several places hold for one key.
type strategy struct {
	kind mergeKind
	name string
	deep *deepOptions
}

func parseStrategy(merge pcore.Value) (strategy, error) {
	if merge == nil || !pcore.Truthy(merge) {
		return strategy{}, nil
	}
	options, isHash := merge.(*pcore.Hash)
	if isHash {
		merge, _ = options.Field("strategy")
		if merge == pcore.Undef {
			return strategy{}, errors.New("The hash given as 'merge' must contain the name of a strategy in string form for the key 'strategy'")
		}
	}
	how := strategy{name: pcore.ToString(merge)}
	switch how.name {
	case "first", "default":
	case "unique":
		how.kind = uniqueMerge
	case "hash":
		how.kind = hashMerge
	case "deep", "unconstrained_deep", "reverse_deep":
		how.kind, how.deep = deepMerge, &deepOptions{reverse: how.name == "reverse_deep"}
	default:
		err := diag.Errorf(diag.Pos{}, "Unknown merge strategy: '%s'", how.name)
		err.Hint = "The strategies are first, unique, hash and deep."
		return strategy{}, err
	}
	for k, v := range options.All() {
		if err := how.set(pcore.ToString(k), v); err != nil {
			return strategy{}, err
		}
	}
	return how, nil
}

// set takes one option. The two deep strategies that come from Hiera 3 take any that the gem has.
func (how strategy) set(name string, v pcore.Value) error {
	strict := how.name == "deep"
	want := "Boolean"
	switch {
	case name == "strategy":
		return nil
	case how.deep == nil:
		want = ""
	case name == "knockout_prefix":
		want = "String"
		if text, ok := v.(pcore.String); ok {
			how.deep.knockout = &text
		}
	case name == "sort_merged_arrays":
		how.deep.sort = pcore.Truthy(v)
	case name == "merge_hash_arrays":
		how.deep.hashArrays = pcore.Truthy(v)
	case name == "merge_debug":
	case strict:
		want = ""
	case name == "overwrite_arrays":
		how.deep.overwriteArrays = pcore.Truthy(v)
	case name == "extend_existing_arrays":
		how.deep.extendArrays = pcore.Truthy(v)
	case name == "preserve_unmergeables":
		how.deep.preserve = pcore.Truthy(v)
	case name == "unpack_arrays" && pcore.Truthy(v):
		return errors.New("pullet does not support the merge option 'unpack_arrays'")
	}
	switch {
	case want == "":
		return fmt.Errorf("The merge options has wrong type, unrecognized key '%s'", name)
	case strict && v != pcore.Undef && v.TypeName() != want:
		return fmt.Errorf("The merge options has wrong type, entry '%s' expects a value of type Undef or %s, got %s", name, want, v.TypeName())
	}
	return nil
}

// combine merges what next gives for each of count places, the highest first. As in Puppet
// it is applied at three depths, to layers, levels and locations, which shows in the result:
// a knockout, say, acts only on the value that it is merged with first.
func (s search) combine(k key, how strategy, count int, next func(int) (hit, error)) (hit, error) {
	var sum hit
	merged := false
	for i := range count {
		found, err := next(i)
		switch {
		case err != nil:
			return hit{}, err
		case found.Value == nil:
		case how.kind == firstFound:
			return found, nil
		case sum.Value != nil:
			v, err := s.merge(k, how, sum, found)
			if err != nil {
				return hit{}, err
			}
			sum, merged = hit{Value: v, At: sum.At}, true
		case how.kind != uniqueMerge:
			sum = found
		case count > 1:
			sum = hit{Value: pcore.Flatten(found.Value), At: found.At}
		default:
			sum = found
			if isArray(found.Value) {
				sum = hit{Value: pcore.Array(pcore.Unique(found.Value.(pcore.Array))), At: found.At}
			}
		}
	}
	if merged {
		s.explainer.merged(how, sum.Value)
	}
	return sum, nil
}

func isArray(v pcore.Value) bool {
	_, ok := v.(pcore.Array)
	return ok
}

func (s search) merge(k key, how strategy, high, low hit) (pcore.Value, error) {
	if how.kind == deepMerge {
		v, idle, err := how.deep.merge(high.Value, low.Value)
		if err != nil {
			return nil, inData(high.At, "%w", err)
		}
		for _, item := range idle {
			s.recordKnockout(Knockout{k.root, item, high.At})
		}
		return v, nil
	}
	for i, side := range [...]hit{high, low} {
		if how.plainlyAccepts(side.Value) {
			continue
		}
		expression := "Hash[String, Data]"
		if how.kind == uniqueMerge {
			expression = "Variant[Scalar, Array[Data]]"
		}
		want, err := s.scope.Type(expression)
		if err != nil {
			return nil, err
		}
		if _, err := checked(side, want, "The "+strings.Fields("first second")[i]+" element of the merge"); err != nil {
			return nil, err
		}
	}
	if how.kind == uniqueMerge {
		return pcore.Array(pcore.Unique(pcore.Flatten(high.Value, low.Value))), nil
	}
	higher, _ := high.Value.(*pcore.Hash)
	lower, _ := low.Value.(*pcore.Hash)
	return overlay(higher, lower), nil
}

// plainlyAccepts spares the usual operands of a merge the cost of building a type.
func (how strategy) plainlyAccepts(v pcore.Value) bool {
	_, isHash := v.(*pcore.Hash)
	return v != pcore.Undef && isHash == (how.kind == hashMerge) && pcore.IsData(v)
}

// overlay gives the keys of low in their order and then the rest of high, with high's values.
func overlay(high, low *pcore.Hash) *pcore.Hash {
	sum := low.Clone()
	for k, v := range high.All() {
		sum.Set(k, v)
	}
	return sum
}
