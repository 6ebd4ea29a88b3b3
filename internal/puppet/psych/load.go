package psych

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Options says what Load permits. The zero value is Ruby's safe_load with aliases on.
type Options struct {
	Symbols    bool // :name gives a Symbol
	Times      bool // a timestamp gives a Time
	Dates      bool // a bare date gives a Date
	Regexps    bool // !ruby/regexp gives a *Tagged
	NoAliases  bool // an alias is an error
	StringKeys bool // a Symbol that is a key becomes a String, as in Hiera

	OnlySymbols []string // if there are any, the only names that a Symbol may have
}

// ClassError is the cause of a failure to load a kind of value that is not permitted.
type ClassError struct{ Class string }

func (e *ClassError) Error() string { return "Tried to load unspecified class: " + e.Class }

const tooDeep = "the data is nested deeper than the limit of 1000 levels"

// Load reads the first document of src. One with no content gives Undef.
// A collection that aliases repeat is shared, not copied. Errors are *diag.Error.
func Load(src *diag.Source, options Options) (Node, error) {
	src, err := decode(src)
	if err != nil {
		return Node{}, err
	}
	roots, err := parse(src, 1)
	if err != nil {
		return Node{}, err
	}
	if len(roots) == 0 {
		return Node{Value: pcore.Undef, At: diag.Pos{Src: src}}, nil
	}
	l := loader{Options: options, src: src}
	return l.node(roots[0], 0)
}

// LoadStream is Load for all the documents of src, which it gives as an Array.
func LoadStream(src *diag.Source, options Options) (Node, error) {
	src, err := decode(src)
	if err != nil {
		return Node{}, err
	}
	roots, err := parse(src, math.MaxInt)
	if err != nil {
		return Node{}, err
	}
	documents, l := make(pcore.Array, len(roots)), loader{Options: options, src: src}
	for i, root := range roots {
		l.anchors = nil // they end with their document
		document, err := l.node(root, 0)
		if err != nil {
			return Node{}, err
		}
		documents[i] = document.Value
	}
	return Node{Value: documents, At: diag.Pos{Src: src}}, nil
}

type loader struct {
	Options
	src     *diag.Source
	anchors map[*yaml.Node]anchored
	size    int // values so far, with aliases expanded
	aliased int // how many of them aliases added
	deepest int
}

// anchored is a finished node that has an anchor, with what an alias to it costs.
type anchored struct {
	Node
	size, height int
}

func (l *loader) at(n *yaml.Node) diag.Pos {
	return diag.Pos{Src: l.src, Line: int32(n.Line), Col: int32(n.Column)}
}

func (l *loader) node(n *yaml.Node, depth int) (Node, error) {
	if n.Kind == yaml.AliasNode {
		return l.alias(n, depth)
	}
	if depth > MaxDepth {
		return Node{}, diag.Errorf(l.at(n), tooDeep)
	}
	if bad := strayColon(n); bad != nil {
		return Node{}, diag.Errorf(l.at(bad), "found unexpected ':' while scanning a plain scalar")
	}
	size, deepest := l.size, l.deepest
	l.size += 1 + len(n.Value)/64
	l.deepest = depth
	var out Node
	var err error
	switch n.Kind {
	case yaml.MappingNode:
		out, err = l.mapping(n, depth)
	case yaml.SequenceNode:
		out, err = l.sequence(n, depth)
	default:
		out.At = l.at(n)
		out.Value, err = l.scalar(n)
	}
	if n.Anchor != "" {
		if l.anchors == nil {
			l.anchors = map[*yaml.Node]anchored{}
		}
		l.anchors[n] = anchored{out, l.size - size, l.deepest - depth}
	}
	l.deepest = max(l.deepest, deepest)
	return out, err
}

// strayColon finds what Psych refuses and the library reads as text: the "a:" of [a:, b] or {a:}.
func strayColon(n *yaml.Node) *yaml.Node {
	for i := 0; n.Style&yaml.FlowStyle != 0 && i < len(n.Content); i++ {
		item, hasValue := n.Content[i], n.Kind == yaml.MappingNode && i%2 == 0 && n.Content[i+1].ShortTag() != "!!null"
		if item.Kind == yaml.ScalarNode && item.Style == 0 && !hasValue && strings.HasSuffix(item.Value, ":") {
			return item
		}
	}
	return nil
}

func (l *loader) alias(n *yaml.Node, depth int) (Node, error) {
	target, finished := l.anchors[n.Alias]
	l.size += target.size
	l.aliased += target.size
	l.deepest = max(l.deepest, depth+target.height)
	switch {
	case l.NoAliases:
		return Node{}, diag.Errorf(l.at(n), "Alias parsing was not enabled: *%s", n.Value)
	case !finished:
		return Node{}, diag.Errorf(l.at(n), "the alias *%s is inside the value that it names", n.Value)
	case l.aliased > MaxAliased:
		return Node{}, diag.Errorf(l.at(n), "aliases expand to more than the limit of %d values", MaxAliased)
	case l.deepest > MaxDepth:
		return Node{}, diag.Errorf(l.at(n), tooDeep)
	}
	target.At = l.at(n)
	return target.Node, nil
}

// tagOf returns the tag that the text gives n, if any.
func tagOf(n *yaml.Node) string {
	if n.Style&yaml.TaggedStyle == 0 {
		return ""
	}
	return n.Tag
}

// rubyClass names the class that a tag asks for, or "" if it asks for plain data.
func rubyClass(n *yaml.Node) string {
	tag := tagOf(n)
	if n.Kind == yaml.MappingNode {
		switch tag {
		case "!set", "!!set":
			return "Psych::Set"
		case "!omap", "!!omap":
			return "Psych::Omap"
		}
	}
	kind, class, _ := strings.Cut(tag, ":")
	switch kind {
	case "!ruby/object", "!ruby/struct", "!ruby/exception", "!ruby/hash", "!ruby/hash-with-ivars", "!ruby/marshalable", "!map":
		if n.Kind != yaml.MappingNode && !slices.Contains([]string{"BigDecimal", "DateTime", "Complex", "Rational"}, class) || tag == "!ruby/object:Hash" {
			return ""
		}
		if class == "" && (kind == "!ruby/object" || kind == "!ruby/struct" || kind == "!ruby/exception") {
			return strings.ToUpper(kind[6:7]) + kind[7:]
		}
		return class
	case "!ruby/array", "!seq", "!ruby/string", "!str":
		return class
	case "!ruby/regexp":
		return "Regexp"
	case "!ruby/range":
		return "Range"
	case "!ruby/encoding":
		return "Encoding"
	case "!ruby/class", "!ruby/module":
		return n.Value
	}
	return ""
}

func (l *loader) refuse(n *yaml.Node, class string) error {
	err := diag.Errorf(l.at(n), "%w", &ClassError{class})
	if tagOf(n) == "" {
		err.Hint = "Quote the value to keep it as text."
	}
	return err
}

func (l *loader) scalar(n *yaml.Node) (pcore.Value, error) {
	tag := tagOf(n)
	if tag == "" && n.Style != 0 {
		return pcore.String(n.Value), nil
	}
	if class := rubyClass(n); class == "Regexp" && l.Regexps {
		return &Tagged{Tag: tag, Value: pcore.String(n.Value)}, nil
	} else if class != "" {
		return nil, l.refuse(n, class)
	}
	var v pcore.Value
	var err error
	switch {
	case tag == "!!str" || tag == "!str" || tag == "!ruby/string":
		return pcore.String(n.Value), nil
	case tag == "!!binary" || tag == "!binary":
		return pcore.String(decodeBase64(n.Value)), nil
	case strings.HasPrefix(tag, "!ruby/sym"):
		v = Symbol(n.Value)
	case tag == "!!float" || tag == "!float":
		v, err = forceFloat(n.Value)
	default:
		v, err = resolve(n.Value)
	}
	if err != nil {
		return nil, diag.Errorf(l.at(n), "%w", err)
	}
	permitted := true
	switch v := v.(type) {
	case Symbol:
		permitted = l.Symbols && (len(l.OnlySymbols) == 0 || slices.Contains(l.OnlySymbols, string(v)))
	case Time:
		permitted = l.Times
	case Date:
		permitted = l.Dates
	case pcore.String:
		if class := dateLike(n.Value); class == "Date" && !l.Dates || class == "Time" && !l.Times {
			return nil, l.refuse(n, class) // Psych asks for the class before it finds that there is no such day
		}
	}
	if !permitted {
		return nil, l.refuse(n, v.TypeName())
	}
	return v, nil
}

func forceFloat(text string) (pcore.Value, error) {
	switch v, _ := resolve(text); v := v.(type) {
	case pcore.Float:
		return v, nil
	case pcore.Integer:
		return pcore.Float(v), nil
	}
	if f, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !strings.ContainsAny(text, "nN") {
		return pcore.Float(f), nil
	}
	return nil, fmt.Errorf("invalid value for Float(): %q", text)
}

// decodeBase64 skips what is not of the alphabet and stops at padding, as Ruby does.
func decodeBase64(text string) []byte {
	text, _, _ = strings.Cut(text, "=")
	text = strings.Map(func(r rune) rune {
		if r == '+' || r == '/' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' {
			return r
		}
		return -1
	}, text)
	data, _ := base64.RawStdEncoding.DecodeString(text) // a stray last character is dropped
	return data
}

func (l *loader) sequence(n *yaml.Node, depth int) (Node, error) {
	if class := rubyClass(n); class != "" {
		return Node{}, l.refuse(n, class)
	}
	items, nodes := make(pcore.Array, len(n.Content)), make([]Node, len(n.Content))
	for i, child := range n.Content {
		item, err := l.node(child, depth+1)
		if err != nil {
			return Node{}, err
		}
		items[i], nodes[i] = item.Value, item
	}
	if tag := tagOf(n); tag != "!omap" && tag != "!!omap" {
		return Node{Value: items, At: l.at(n), Children: nodes}, nil
	}
	m := newMapping(len(nodes))
	for _, pair := range nodes {
		if !m.merge(pair) {
			return Node{}, diag.Errorf(pair.At, "an item of an ordered map must be a key with its value")
		}
	}
	return m.node(l.at(n)), nil
}

func (l *loader) mapping(n *yaml.Node, depth int) (Node, error) {
	if class := rubyClass(n); class != "" {
		return Node{}, l.refuse(n, class)
	}
	m := newMapping(len(n.Content) / 2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, err := l.node(n.Content[i], depth+1)
		if err != nil {
			return Node{}, err
		}
		if l.deepest > depth+8 && nested(key.Value, 8) {
			return Node{}, diag.Errorf(key.At, "a key is nested deeper than the limit of 8 levels")
		}
		value, err := l.node(n.Content[i+1], depth+1)
		if err != nil {
			return Node{}, err
		}
		if key.Value == pcore.String("<<") && tagOf(n.Content[i]) != "!!str" && m.mergeKey(value, n.Content[i+1].Kind) {
			continue
		}
		if symbol, ok := key.Value.(Symbol); ok && l.StringKeys {
			key.Value = pcore.String(symbol)
		}
		value.At = key.At
		m.set(key.Value, value)
	}
	return m.node(l.at(n)), nil
}

// nested reports whether v has more than the given levels. Hashing such a key costs too much.
func nested(v pcore.Value, levels int) bool {
	switch v := v.(type) {
	case pcore.Array:
		return levels == 0 || slices.ContainsFunc(v, func(item pcore.Value) bool { return nested(item, levels-1) })
	case *pcore.Hash:
		return levels == 0 || slices.ContainsFunc(v.Entries(), func(e pcore.Entry) bool {
			return nested(e.Key, levels-1) || nested(e.Value, levels-1)
		})
	}
	return false
}

// mergeKey applies "<<", which in Psych overrides the keys written above it.
// It reports false if the value cannot be merged, and so is an ordinary entry.
func (m *mapping) mergeKey(value Node, written yaml.Kind) bool {
	if written != yaml.SequenceNode {
		return m.merge(value)
	}
	all := newMapping(0)
	for _, item := range slices.Backward(value.Children) {
		if !all.merge(item) {
			return false
		}
	}
	return m.merge(all.node(value.At))
}

func (m *mapping) merge(from Node) bool {
	hash, ok := from.Value.(*pcore.Hash)
	for i, e := range hash.Entries() {
		m.set(e.Key, from.Children[i])
	}
	return ok
}
