package psych

import (
	"errors"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// LoadJSON reads JSON into a Node that knows the line of each outermost key. Errors are *diag.Error.
func LoadJSON(src *diag.Source) (Node, error) {
	src, err := decode(src)
	if err != nil {
		return Node{}, err
	}
	lines := map[pcore.Value]int32{}
	v, err := pcore.ParseJSONLines([]byte(src.Text), func(key string, line int) { lines[pcore.String(key)] = int32(line) })
	if bad, ok := errors.AsType[*pcore.JSONError](err); ok {
		return Node{}, diag.Errorf(diag.Pos{Src: src, Line: int32(bad.Line)}, "%s", bad.Reason)
	}
	root := Node{Value: v, At: diag.Pos{Src: src, Line: 1}}
	hash, _ := v.(*pcore.Hash)
	for key, value := range hash.All() {
		root.Children = append(root.Children, Node{Value: value, At: diag.Pos{Src: src, Line: lines[key]}})
	}
	return root, err
}
