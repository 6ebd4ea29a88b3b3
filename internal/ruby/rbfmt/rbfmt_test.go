package rbfmt

import (
	"fmt"
	"math/big"
	"strconv"
	"testing"
)

// literal is a String operand.
type literal string

func (l literal) Text() (string, error)      { return string(l), nil }
func (l literal) Inspect() (string, error)   { return Inspect(string(l)), nil }
func (l literal) Integer() (*big.Int, error) { return ParseInteger(string(l), 0) }
func (l literal) Float() (float64, error)    { return ParseFloat(string(l)) }
func (literal) IsString() bool               { return true }

func TestSprintf(t *testing.T) {
	for _, c := range [][3]string{
		{"%x", "-255", "..f01"}, {"%+x", "-255", "-ff"}, {"%#010b", "5", "0b00000101"}, {"%d", "0x1_f", "31"},
		{"%.2f", "12.345", "12.34"}, {"%g", "1e6", "1e+06"}, {"%-4.2s|", "ñandú", "ña  |"}, {"%p", "a\n#{", `"a\n\#{"`},
		{"%d", "08", `invalid value for Integer(): "08"`}, {"%f", "1.", `invalid value for Float(): "1."`},
		{"%s %s", "a", "too few arguments"}, {"%y", "a", "malformed format string - %y"},
	} {
		got, err := Sprintf(c[0], []Arg{literal(c[1])}, nil)
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("sprintf(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func FuzzSprintf(f *testing.F) {
	f.Add("%-+08.3f %1$#x %{a} %*d", 1.5)
	f.Fuzz(func(t *testing.T, format string, n float64) {
		if back, err := strconv.ParseFloat(Float(n), 64); err != nil || fmt.Sprint(back) != fmt.Sprint(n) {
			t.Errorf("%v is written as %s", n, Float(n))
		}
		_, _ = Sprintf(format, []Arg{literal(Float(n)), literal("-7")}, nil)
	})
}
