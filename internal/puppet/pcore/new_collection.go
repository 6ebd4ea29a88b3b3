package pcore

import (
	"errors"
	"fmt"
	"slices"
)

func arrayConstructor() *constructor {
	return &constructor{
		name:   "new_array",
		forms:  []string{"Variant[Array, Hash, Binary, Iterable] $from, Boolean[false] $wrap?", "Any $from, Boolean[true] $wrap"},
		refuse: refuseConversion("Array"),
		build: func(_ clock, form int, args Array) (Value, error) {
			if is[Array](args[0]) {
				return args[0], nil
			}
			if form == 1 {
				return Array{args[0]}, nil
			}
			if bytes, ok := args[0].(Binary); ok {
				return Array(mapSlice([]byte(bytes), func(b byte) Value { return Integer(b) })), nil
			}
			it, _ := Iterate(args[0])
			return it.Array()
		},
	}
}

func hashConstructor() *constructor {
	return &constructor{
		name: "new_hash",
		aliases: []string{
			"KeyValueArray = Array[Tuple[Any, Any], 1]", "TreeArray = Array[Tuple[Array, Any], 1]",
			"NewHashOption = Enum[tree, hash_tree]",
		},
		forms: []string{"TreeArray $from, NewHashOption $build_option?", "KeyValueArray $from", "Any $from"},
		build: func(_ clock, form int, args Array) (Value, error) {
			switch {
			case len(args) == 2:
				return hashFromTree(args[0].(Array), args[1] == String("hash_tree"))
			case form < 2:
				return HashOf(unpair(args[0].(Array))...), nil
			case is[*Hash](args[0]):
				return args[0], nil
			}
			it, ok := Iterate(args[0])
			if !ok {
				return nil, fmt.Errorf("Value of type %s cannot be converted to Hash", generalType(args[0]))
			}
			flat, err := it.Array()
			if len(flat)%2 == 1 {
				return nil, errors.New("odd number of arguments for Hash")
			}
			return HashOf(flat...), err
		},
	}
}

// unpair lists the keys and values of pairs in turn.
func unpair(pairs Array) Array {
	return slices.Concat(mapSlice(pairs, func(pair Value) Array { return pair.(Array) })...)
}

// treeBuilder puts values at paths. It copies a container that it was given before it first writes to it.
type treeBuilder struct{ mine map[*Hash]bool }

func hashFromTree(entries Array, allHashes bool) (Value, error) {
	b := treeBuilder{mine: map[*Hash]bool{}}
	var root Value = &Hash{}
	for _, entry := range entries {
		at, v := entry.(Array)[0].(Array), entry.(Array)[1]
		additions := HashOf(at, v)
		if len(at) == 0 {
			top, ok := indexed(v, allHashes).(*Hash)
			if !ok {
				return nil, fmt.Errorf("no implicit conversion of %s into Hash", v.TypeName())
			}
			additions = &Hash{}
			for key, v := range top.All() {
				additions.Set(Array{key}, v)
			}
		} else if allHashes {
			additions.Set(at, indexed(v, true))
		}
		for at, v := range additions.All() {
			var err error
			if root, err = b.put(root, at.(Array), v); err != nil {
				return nil, err
			}
		}
	}
	return root, nil
}

// indexed turns an Array into a Hash whose keys are its places.
func indexed(v Value, deeply bool) Value {
	array, ok := v.(Array)
	if !ok {
		return v
	}
	hash := NewHash(len(array))
	for i, element := range array {
		if deeply {
			element = indexed(element, true)
		}
		hash.Set(Integer(i), element)
	}
	return hash
}

func (b treeBuilder) put(container Value, at Array, v Value) (Value, error) {
	if len(at) > MaxNesting {
		return nil, fmt.Errorf("a path in the tree is longer than the limit of %d keys", MaxNesting)
	}
	if len(at) == 0 {
		return v, nil
	}
	switch container := container.(type) {
	case *Hash:
		if !b.mine[container] {
			container = container.Clone()
			b.mine[container] = true
		}
		child, ok := container.Get(at[0])
		if !ok {
			child = &Hash{}
		}
		child, err := b.put(child, at[1:], v)
		container.Set(at[0], child)
		return container, err
	case Array:
		if i, ok := at[0].(Integer); ok && i >= 0 && i < MaxElements {
			array := slices.Clone(container)
			for len(array) <= int(i) {
				array = append(array, Undef)
			}
			var err error
			array[i], err = b.put(array[i], at[1:], v)
			return array, err
		}
	}
	return nil, fmt.Errorf("the tree has %s where the key %s should go", Label(container), Inspect(at[0]))
}
