package hiera

import (
	"errors"
	"math/big"
	"os"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
	"example.com/pullet/internal/ruby/lib/hocon"
)

// parseHOCON is hocon_data. Its values have their file for a position, but no line.
func parseHOCON(src *diag.Source) (*dataFile, error) {
	at := diag.Pos{Src: src}
	var entries []hocon.Entry
	root, err := hocon.Parse(strings.TrimPrefix(src.Text, "\ufeff"))
	if err == nil {
		entries, err = root.Resolve(os.LookupEnv)
	}
	if failure, ok := errors.AsType[*hocon.Error](err); ok {
		at.Line = int32(failure.Line)
	}
	if err != nil {
		return nil, inData(at, "Unable to parse (%s): %w", src.Path, err)
	}
	return indexData(hoconNode(entries, at)), nil
}

func hoconNode(v any, at diag.Pos) psych.Node {
	n := psych.Node{Value: pcore.Undef, At: at}
	switch v := v.(type) {
	case bool:
		n.Value = pcore.Boolean(v)
	case string:
		n.Value = pcore.String(v)
	case float64:
		n.Value = pcore.Float(v)
	case *big.Int:
		n.Value = pcore.Integer(v.Int64())
		if !v.IsInt64() { // as in JSON
			f, _ := v.Float64()
			n.Value = pcore.Float(f)
		}
	case []any:
		array := make(pcore.Array, len(v))
		for i, item := range v {
			n.Children = append(n.Children, hoconNode(item, at))
			array[i] = n.Children[i].Value
		}
		n.Value = array
	case []hocon.Entry:
		hash := pcore.NewHash(len(v))
		for i, entry := range v {
			n.Children = append(n.Children, hoconNode(entry.Value, at))
			hash.Set(pcore.String(entry.Key), n.Children[i].Value)
		}
		n.Value = hash
	}
	return n
}
