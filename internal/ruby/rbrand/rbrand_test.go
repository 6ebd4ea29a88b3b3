package rbrand

import (
	"encoding/hex"
	"math/big"
	"testing"
)

// The figures are what Ruby's Random.new(seed) gave for rand(100), rand(2**40), rand and bytes(5) in turn.
func TestSameAsRuby(t *testing.T) {
	for _, want := range []struct {
		seed        string
		small, wide int64
		float       float64
		bytes       string
	}{
		{"0", 44, 204935177845, 0.8442657485810173, "fb52a2dbc3"},
		{"42", 51, 395924837646, 0.7319939418114051, "bcae419914"},
		{"4294967301", 69, 247999086745, 0.35853551175589526, "de1fc1b0ea"},
		{"18446744073709551617", 74, 961223409200, 0.763774618976614, "3c344c4189"},
		{"170141183460469231731687303715884118073", 55, 1079819729083, 0.23213220241400045, "01c9f44638"},
	} {
		seed, _ := new(big.Int).SetString(want.seed, 10)
		r, got := New(seed), want
		got.small, got.wide, got.float, got.bytes = r.Intn(100), r.Intn(1<<40), r.Float64(), hex.EncodeToString(r.Bytes(5))
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
