package fleet

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// This file has the forms in which a pass holds values, exports and collectors.

type storedExport struct {
	Type   string      `json:"type"`
	Title  string      `json:"title"`
	Tags   []string    `json:"tags"`
	Params storedValue `json:"params"`
	File   string      `json:"file"`
	Line   int         `json:"line"`
}

// storedCondition is a catalog.Condition. With Type, it is a collector, whose condition is Left.
type storedCondition struct {
	Type      string           `json:"type,omitempty"`
	Op        catalog.Operator `json:"op,omitempty"`
	Attribute string           `json:"attribute,omitempty"`
	Value     *storedValue     `json:"value,omitempty"`
	Left      *storedCondition `json:"left,omitempty"`
	Right     *storedCondition `json:"right,omitempty"`
}

func storeCondition(c *catalog.Condition) *storedCondition {
	if c == nil {
		return nil
	}
	stored := &storedCondition{Op: c.Op, Attribute: c.Attribute, Left: storeCondition(c.Left), Right: storeCondition(c.Right)}
	if c.Value != nil && c.Value != pcore.Undef {
		stored.Value = &storedValue{c.Value}
	}
	return stored
}

func (s *storedCondition) condition() *catalog.Condition {
	if s == nil {
		return nil
	}
	c := &catalog.Condition{Op: s.Op, Attribute: s.Attribute, Value: pcore.Undef, Left: s.Left.condition(), Right: s.Right.condition()}
	if s.Value != nil {
		c.Value = s.Value.value
	}
	return c
}

// storedValue is a value that JSON gives back just as it was. Any other, such as a Sensitive, fails to be written.
type storedValue struct{ value pcore.Value }

func (s storedValue) MarshalJSON() ([]byte, error) {
	if surelyPlain(s.value) {
		return pcore.JSON(s.value), nil
	}
	text := pcore.JSON(pcore.Redact(s.value))
	again, err := pcore.ParseJSON(text)
	if err != nil || !pcore.Identical(again, s.value) {
		return nil, errors.New("the value is not plain data")
	}
	return text, nil
}

// surelyPlain spares most values the trial of being written and read again. It looks only a few levels deep.
func surelyPlain(v pcore.Value) bool {
	isLeaf := func(v pcore.Value) bool {
		text, isText := v.(pcore.String)
		_, isInteger := v.(pcore.Integer)
		_, isBoolean := v.(pcore.Boolean)
		return isText && utf8.ValidString(string(text)) || isInteger || isBoolean
	}
	isFlat := func(v pcore.Value) bool {
		array, isArray := v.(pcore.Array)
		return isLeaf(v) || isArray && !slices.ContainsFunc(array, func(v pcore.Value) bool { return !isLeaf(v) })
	}
	hash, isHash := v.(*pcore.Hash)
	if !isHash || hash == nil {
		return isFlat(v)
	}
	for key, value := range hash.All() {
		if _, isText := key.(pcore.String); !isText || !isLeaf(key) || !isFlat(value) {
			return false
		}
	}
	return true
}

func (s *storedValue) UnmarshalJSON(text []byte) (err error) {
	s.value, err = pcore.ParseJSON(bytes.Clone(text))
	return err
}
