package builtin

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

const treeParams = "Variant[Iterator, Array, Hash, Object] $tree, OptionsType $options?"

var treeFuncs = []Func{{
	Name: "tree_each",
	Types: []string{`OptionsType = Struct[{container_type => Optional[Type], include_root => Optional[Boolean],
		include_containers => Optional[Boolean], include_values => Optional[Boolean],
		order => Optional[Enum[depth_first, breadth_first]], include_refs => Optional[Boolean]}]`},
	Forms: []Form{
		{Params: treeParams + ", Callable[2, 2] &block"},
		{Params: treeParams + ", Callable[1, 1] &block"},
		{Params: treeParams},
	},
	Run: treeEach,
}}

// treeWalk lists the nodes of a tree, each as its path and its value.
type treeWalk struct {
	container                      pcore.Type
	containers, values, references bool
	nodes                          pcore.Array
}

func treeEach(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	nodes, err := listTree(args[0], optional(args, 1))
	if err != nil || c.Block == nil {
		return pcore.NewIterator(nodes), err
	}
	for _, node := range nodes {
		pathAndValue := node.(pcore.Array)
		if !takes(c.Block, 2) {
			pathAndValue = pathAndValue[1:]
		}
		if _, err = c.Block.Yield(pathAndValue...); err != nil {
			break
		}
	}
	return args[0], unlessBreak(err)
}

func listTree(root, settings pcore.Value) (pcore.Array, error) {
	options, _ := settings.(*pcore.Hash)
	option := func(name string) pcore.Value {
		v, _ := options.Field(name)
		return v
	}
	on := func(name string) bool { return option(name) != pcore.Boolean(false) }
	usual, err := pcore.ParseType("Variant[Array, Hash, Object]", nil)
	if err = errors.Join(err, pcore.CheckSize(root)); err != nil {
		return nil, err
	}
	w := treeWalk{
		container: usual, containers: on("include_containers"), values: on("include_values"),
		references: pcore.Truthy(option("include_refs")),
	}
	if t, ok := option("container_type").(pcore.Type); ok {
		w.container = t
		if !pcore.Assignable(usual, t) {
			return nil, fmt.Errorf("Only Array, Hash, and Object types can be used as container types. Got %s", t)
		}
	}
	if !w.containers && !w.values {
		return nil, errors.New("Options 'include_containers' and 'include_values' cannot both be false")
	}
	if it, ok := root.(*pcore.Iterator); ok {
		if root, err = it.Array(); err != nil {
			return nil, err
		}
	}
	top := pcore.Array{pcore.Array{}, root}
	if w.containers && on("include_root") {
		w.nodes = append(w.nodes, top)
	}
	if option("order") != pcore.String("breadth_first") {
		w.descend(top)
		return w.nodes, nil
	}
	// Puppet lists values in this order whatever include_values says.
	w.values = true
	for queue := w.children(top); len(queue) > 0; queue = queue[1:] {
		w.add(queue[0])
		queue = append(queue, w.children(queue[0])...)
	}
	return w.nodes, nil
}

func (w *treeWalk) descend(node pcore.Array) {
	for _, child := range w.children(node) {
		w.add(child)
		w.descend(child)
	}
}

func (w *treeWalk) add(node pcore.Array) {
	if inner := w.container.Accepts(node[1]); inner && w.containers || !inner && w.values {
		w.nodes = append(w.nodes, node)
	}
}

func (w *treeWalk) children(node pcore.Array) (children []pcore.Array) {
	if !w.container.Accepts(node[1]) {
		return nil
	}
	add := func(key, v pcore.Value) {
		children = append(children, pcore.Array{append(slices.Clip(node[0].(pcore.Array)), key), v})
	}
	var entries *pcore.Hash
	switch v := node[1].(type) {
	case pcore.Array:
		for i, element := range v {
			add(pcore.Integer(i), element)
		}
	case *pcore.Hash:
		entries = v
	case *pcore.Object:
		entries = v.Contents(w.references)
	}
	for key, v := range entries.All() {
		add(key, v)
	}
	return children
}
