package wire

import (
	"encoding/binary"
	"fmt"
	"math"

	"example.com/pullet/internal/puppet/pcore"
)

// The first byte of a value. Only plain data has one, so no peer can send a Deferred.
const (
	undefValue = iota
	falseValue
	trueValue
	integerValue
	floatValue
	stringValue
	arrayValue
	hashValue
)

const maxDepth = 64

// richKey makes a hash stand for an object in Puppet's JSON. It is refused, lest
// a catalog that passes through JSON rebuild a peer's hash into a call.
const richKey = "__ptype"

// EncodeValue encodes plain data. Hash keys become strings, as they do in PuppetDB.
func EncodeValue(v pcore.Value) (string, error) {
	b, err := appendValue(nil, v, 0)
	return string(b), err
}

func appendValue(b []byte, v pcore.Value, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("data is nested more than %d deep", maxDepth)
	}
	switch v := v.(type) {
	case pcore.Boolean:
		if v {
			return append(b, trueValue), nil
		}
		return append(b, falseValue), nil
	case pcore.Integer:
		return binary.AppendUvarint(append(b, integerValue), uint64(v)), nil
	case pcore.Float:
		return binary.AppendUvarint(append(b, floatValue), math.Float64bits(float64(v))), nil
	case pcore.String:
		return AppendText(append(b, stringValue), string(v)), nil
	case pcore.Array:
		b = binary.AppendUvarint(append(b, arrayValue), uint64(len(v)))
		for _, item := range v {
			b, err = appendValue(b, item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return b, nil
	case *pcore.Hash:
		b = binary.AppendUvarint(append(b, hashValue), uint64(v.Len()))
		for key, item := range v.All() {
			name := pcore.ToString(key)
			if name == richKey {
				return nil, fmt.Errorf("a hash with the key %s is not plain data", richKey)
			}
			b, err = appendValue(AppendText(b, name), item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return b, nil
	}
	if v == pcore.Undef {
		return append(b, undefValue), nil
	}
	return nil, fmt.Errorf("a %s value is not plain data", v.TypeName())
}

// DecodeValue undoes EncodeValue.
func DecodeValue(s string) (pcore.Value, error) {
	v, rest, ok := cutValue(s, 0)
	if !ok || rest != "" {
		return nil, ErrMalformed
	}
	return v, nil
}

// DecodeHash decodes a value that must be a hash. The empty string is an empty one.
func DecodeHash(s string) (*pcore.Hash, error) {
	if s == "" {
		return pcore.NewHash(0), nil
	}
	v, err := DecodeValue(s)
	h, ok := v.(*pcore.Hash)
	if err != nil || !ok {
		return nil, ErrMalformed
	}
	return h, nil
}

func cutValue(s string, depth int) (v pcore.Value, rest string, ok bool) {
	if s == "" || depth > maxDepth {
		return nil, "", false
	}
	kind, s := s[0], s[1:]
	switch kind {
	case undefValue:
		return pcore.Undef, s, true
	case falseValue, trueValue:
		return pcore.Boolean(kind == trueValue), s, true
	case stringValue:
		text, rest, ok := CutText(s)
		return pcore.String(text), rest, ok
	}
	n, s, ok := cutUint(s)
	if !ok {
		return nil, "", false
	}
	room := int(min(n, 64)) // the count is the sender's word
	switch kind {
	case integerValue:
		return pcore.Integer(n), s, true
	case floatValue:
		f := math.Float64frombits(n)
		return pcore.Float(f), s, !math.IsNaN(f) && !math.IsInf(f, 0)
	case arrayValue:
		array := make(pcore.Array, 0, room)
		for range n {
			v, s, ok = cutValue(s, depth+1)
			if !ok {
				return nil, "", false
			}
			array = append(array, v)
		}
		return array, s, true
	case hashValue:
		hash := pcore.NewHash(room)
		for range n {
			var key string
			key, s, ok = CutText(s)
			if !ok || key == richKey {
				return nil, "", false
			}
			v, s, ok = cutValue(s, depth+1)
			if !ok {
				return nil, "", false
			}
			hash.Set(pcore.String(key), v)
		}
		return hash, s, true
	}
	return nil, "", false
}
