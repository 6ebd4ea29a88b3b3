// Package strictyaml reads pullet's own YAML files into structs. A mistake is
// reported with its line, and an unknown key with the nearest known one.
package strictyaml

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"example.com/pullet/internal/diag"
)

// Limits on one file. Aliases count as what they expand to.
const (
	MaxSize  = 8 << 20
	maxNodes = 1 << 20
)

// Decode fills the struct that into points at, by its `yaml` tags. Fields may be
// strings, booleans, integers, durations, structs, slices and string-keyed maps;
// an encoding.TextUnmarshaler reads a single value itself.
// A key that is absent or empty leaves its field alone.
func Decode(path string, data []byte, into any) error {
	if len(data) > MaxSize {
		return fmt.Errorf("%s is larger than %d MiB", path, MaxSize>>20)
	}
	utf16 := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
	if !utf16 && !utf8.Valid(data) {
		return fmt.Errorf("%s is not valid UTF-8: save it again in that encoding", path)
	}
	var doc, next yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	switch err := stream.Decode(&doc); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return syntaxError(path, data, err)
	}
	d := decoder{src: &diag.Source{Path: path}}
	if err := stream.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
		return diag.Errorf(d.pos(&next), "a second YAML document starts here, and only one is read")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return syntaxError(path, data, err)
	}
	return d.value(doc.Content[0], reflect.ValueOf(into).Elem(), "")
}

func syntaxError(path string, data []byte, err error) error {
	for n, line := range bytes.Split(data, []byte("\n")) {
		if bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")) {
			return diag.Errorf(diag.At(path, n+1), "YAML cannot be indented with a tab: use spaces")
		}
		if code, _, _ := bytes.Cut(line, []byte("#")); bytes.Contains(code, []byte("\u00a0")) {
			return diag.Errorf(diag.At(path, n+1), "this line has a no-break space, as pasted text may: type a plain one")
		}
		if bytes.HasPrefix(line, []byte("```")) {
			return diag.Errorf(diag.At(path, n+1), "a Markdown fence is not YAML: take this line out")
		}
	}
	return fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "yaml: "))
}

type decoder struct {
	src   *diag.Source
	nodes int
}

func (d *decoder) pos(n *yaml.Node) diag.Pos {
	return diag.Pos{Src: d.src, Line: int32(n.Line), Col: int32(n.Column)}
}

func (d *decoder) value(n *yaml.Node, v reflect.Value, name string) error {
	if d.nodes++; d.nodes > maxNodes {
		return diag.Errorf(d.pos(n), "aliases expand to more than %d values", maxNodes)
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	custom, _ := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case n.ShortTag() == "!!null":
		return nil
	case custom != nil && n.Kind == yaml.ScalarNode:
		if err := custom.UnmarshalText([]byte(strings.TrimSpace(n.Value))); err != nil {
			return diag.Errorf(d.pos(n), "%s: %w", name, err)
		}
		return nil
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Map:
		return d.mapping(n, v, name)
	case v.Kind() == reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if err := d.value(item, v.Index(i), name); err != nil {
				return err
			}
		}
		return nil
	case n.Kind != yaml.ScalarNode:
		return diag.Errorf(d.pos(n), "%s takes one value, not a list or a mapping", name)
	}
	if err := Set(v, n.Value); err != nil {
		return diag.Errorf(d.pos(n), "%s: %w", name, err)
	}
	return nil
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, name string) error {
	if n.Kind != yaml.MappingNode {
		return diag.Errorf(d.pos(n), "%s must hold 'key: value' pairs", strings.TrimPrefix(name+" ", " ")+"settings")
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(n.Content); i += 2 {
		key, item := n.Content[i], n.Content[i+1]
		full := strings.TrimPrefix(name+"."+key.Value, ".")
		if first, again := seen[key.Value]; again {
			return diag.Errorf(d.pos(key), "%s is set twice, first on line %d", full, first.Line)
		}
		seen[key.Value] = key
		if v.Kind() == reflect.Map {
			element := reflect.New(v.Type().Elem()).Elem()
			if err := d.value(item, element, full); err != nil {
				return err
			}
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			v.SetMapIndex(reflect.ValueOf(key.Value), element)
			continue
		}
		field, known := lookup(v, key.Value)
		if !field.IsValid() {
			hint := diag.DidYouMean(key.Value, known)
			if hint == "" {
				hint = "Known keys: " + strings.Join(known, ", ") + "."
			}
			return diag.Errorf(d.pos(key), "unknown key '%s'. %s", full, hint)
		}
		if err := d.value(item, field, full); err != nil {
			return err
		}
	}
	return nil
}

func lookup(v reflect.Value, key string) (field reflect.Value, known []string) {
	for i := range v.NumField() {
		if tag := v.Type().Field(i).Tag.Get("yaml"); tag == key && tag != "" {
			return v.Field(i), nil
		} else if tag != "" {
			known = append(known, tag)
		}
	}
	return reflect.Value{}, known
}

// Fields maps each dotted key of the struct that v points at, such as "mesh.bind", to its field.
func Fields(v any) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	var walk func(prefix string, v reflect.Value)
	walk = func(prefix string, v reflect.Value) {
		for i := range v.NumField() {
			switch tag := v.Type().Field(i).Tag.Get("yaml"); {
			case tag == "":
			case v.Field(i).Kind() == reflect.Struct:
				walk(prefix+tag+".", v.Field(i))
			default:
				fields[prefix+tag] = v.Field(i)
			}
		}
	}
	walk("", reflect.ValueOf(v).Elem())
	return fields
}

// Set parses text into a field. A list is separated by commas.
func Set(v reflect.Value, text string) error {
	text = strings.TrimSpace(text)
	switch p := v.Addr().Interface().(type) {
	case *string:
		*p = text
	case *[]string:
		*p = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	case *map[string]string:
		*p = map[string]string{}
		for pair := range strings.SplitSeq(text, ",") {
			name, value, ok := strings.Cut(pair, "=")
			if !ok {
				return fmt.Errorf("%q is not NAME=VALUE", pair)
			}
			(*p)[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	case *time.Duration:
		d, err := ParseDuration(text)
		*p = d
		return err
	case *int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		*p = n
	case *bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			*p = true
		case "false", "no", "off", "0":
			*p = false
		default:
			return fmt.Errorf("%q is neither true nor false", text)
		}
	default:
		return fmt.Errorf("cannot read a %s from text", v.Type())
	}
	return nil
}

// ParseDuration reads "90s", "1h30m" and, as Puppet's settings do, "2d" and a bare number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	plain := strings.ReplaceAll(text, " ", "")
	if days, ok := strings.CutSuffix(plain, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			return time.Duration(n) * 24 * time.Hour, nil
		}
	}
	if _, err := strconv.ParseUint(plain, 10, 32); err == nil {
		plain += "s"
	}
	d, err := time.ParseDuration(plain)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a length of time such as 30s, 5m, 2h or 7d", text)
	}
	return d, nil
}
