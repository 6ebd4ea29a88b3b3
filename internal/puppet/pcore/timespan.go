package pcore

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"
)

// NewTimespan gives the length of d.
func NewTimespan(d time.Duration) Timespan {
	s, _ := fromNanos(big.NewInt(int64(d)))
	return Timespan{s}
}

// Negate gives the same length in the other direction.
func (t Timespan) Negate() Timespan {
	s, _ := scale(t.total(), Integer(-1))
	return Timespan{s}
}

func (Timespan) TypeName() string { return "Timespan" }

func (t Timespan) String() string {
	text, _ := t.Format("%D-%H:%M:%S.%-N")
	return text
}

// The units of a Timespan's format, largest first.
const unitLetters = "DHMSLN"

var units = [...]struct {
	length time.Duration
	wrap   int64 // how many make the next larger unit
	width  int
}{
	{24 * time.Hour, 0, 1}, {time.Hour, 24, 2}, {time.Minute, 60, 2}, {time.Second, 60, 2},
	{time.Millisecond, 1000, 3}, {time.Nanosecond, nanosPerSecond, 9},
}

// spanField is a directive of a Timespan's format, or literal text.
type spanField struct {
	literal string
	unit    int
	pad     byte // '0', '_' or '-'
	width   int  // 0 if not given
	total   bool // the largest unit in the format, which takes all that is above it too
}

func (f spanField) isFraction() bool { return units[f.unit].length < time.Second }

func parseSpanFormat(format string) ([]spanField, error) {
	const maxWidth = 100
	var fields []spanField
	largest := -1
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || strings.HasPrefix(format[i:], "%%") {
			fields = append(fields, spanField{literal: format[i : i+1]})
			if format[i] == '%' {
				i++
			}
			continue
		}
		start, f := i, spanField{pad: '0', unit: -1}
		i++
		if i < len(format) && strings.IndexByte("0_-", format[i]) >= 0 {
			f.pad = format[i]
			i++
		}
		for ; i < len(format) && isDigit(format[i]) && f.width <= maxWidth; i++ {
			f.width = f.width*10 + int(format[i]-'0')
		}
		if i < len(format) {
			f.unit = strings.IndexByte(unitLetters, format[i])
		}
		if f.unit < 0 {
			return nil, fmt.Errorf("Bad format specifier '%s' in '%s', at position %d", format[start:i], format, i)
		}
		if largest < 0 || f.unit < fields[largest].unit {
			largest = len(fields)
		}
		fields = append(fields, f)
	}
	if largest >= 0 {
		fields[largest].total = true
	}
	return fields, nil
}

// Format is strftime() for a Timespan, with the directives %D, %H, %M, %S, %L and %N.
func (t Timespan) Format(format string) (string, error) {
	fields, err := parseSpanFormat(format)
	var b strings.Builder
	nanos := t.total()
	if nanos.Sign() < 0 {
		b.WriteByte('-')
		nanos.Neg(nanos)
	}
	for _, f := range fields {
		b.WriteString(f.literal)
		if f.literal == "" {
			b.WriteString(f.format(nanos))
		}
	}
	return b.String(), err
}

func (f spanField) format(nanos *big.Int) string {
	unit := units[f.unit]
	width := cmp.Or(f.width, unit.width)
	for digits := width; unitLetters[f.unit] == 'N' && digits < 9; digits++ {
		unit.length, unit.wrap = unit.length*10, unit.wrap/10
	}
	n := new(big.Int).Div(nanos, big.NewInt(int64(unit.length)))
	if !f.total && unit.wrap > 0 {
		n.Mod(n, big.NewInt(unit.wrap))
	}
	digits := n.String()
	if f.isFraction() && !f.total {
		// Puppet drops the zeros at the start of a fraction, so that 0.05 s reads back as 0.5 s.
		if f.pad != '0' {
			digits = cmp.Or(strings.TrimRight(digits, "0"), "0")
		}
	}
	switch {
	case f.pad == '-':
		return digits
	case f.isFraction():
		return fmt.Sprintf("%-*s", width, digits)
	case f.pad == '_':
		return fmt.Sprintf("%*s", width, digits)
	}
	return fmt.Sprintf("%0*d", width, n)
}

// parseTimespan reads text by a format, an Array of them, or with undef by the usual ones.
func parseTimespan(text string, format Value) (Value, error) {
	if is[undef](format) {
		format = Strings([]string{"%D-%H:%M:%S.%-N", "%H:%M:%S.%-N", "%M:%S.%-N", "%S.%-N", "%D-%H:%M:%S", "%H:%M:%S", "%D-%H:%M", "%S"})
	}
	for _, one := range Flatten(format) {
		fields, err := parseSpanFormat(ToString(one))
		if err != nil {
			return nil, err
		}
		for _, f := range fields {
			if f.total && f.isFraction() {
				return nil, errors.New("Format specifiers %L and %N denotes fractions and must be used together with a specifier of higher magnitude")
			}
		}
		if digits, negative := strings.CutPrefix(text, "-"); len(digits) < 1000 {
			if nanos, ok := scanSpan(digits, fields); ok {
				if negative {
					nanos.Neg(nanos)
				}
				s, err := fromNanos(nanos)
				return Timespan{s}, err
			}
		}
	}
	return nil, unparsable(text, format)
}

// scanSpan lets each field take as many figures as leave a match for those after it.
func scanSpan(text string, fields []spanField) (*big.Int, bool) {
	if len(fields) == 0 {
		return new(big.Int), text == ""
	}
	f := fields[0]
	if f.literal != "" {
		if rest, ok := strings.CutPrefix(text, f.literal); ok {
			return scanSpan(rest, fields[1:])
		}
		return nil, false
	}
	least, most := 1, cmp.Or(f.width, units[f.unit].width)
	if f.width == 0 && f.total {
		most = len(text)
	} else if f.width > 0 && f.pad != '-' {
		least = most
	}
	for size := min(most, len(text)); size >= least; size-- {
		digits := text[:size]
		if f.pad == '_' {
			digits = strings.TrimLeft(digits, " ")
		}
		if !allDigits(digits) {
			continue
		}
		if rest, ok := scanSpan(text[size:], fields[1:]); ok {
			if f.isFraction() {
				n, _ := new(big.Int).SetString((digits + "00000000")[:9], 10)
				return rest.Add(rest, n), true
			}
			n, _ := new(big.Int).SetString(digits, 10)
			return rest.Add(rest, n.Mul(n, big.NewInt(int64(units[f.unit].length)))), true
		}
		if len(fields) > maxBacktrackedFields {
			break
		}
	}
	return nil, false
}

// maxBacktrackedFields keeps a long format from taking exponential time.
const maxBacktrackedFields = 12

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

var spanParts = [...]string{"days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"}

// timespanOf adds up Integers, in the order of spanParts.
func timespanOf(parts Array, negative bool) (Value, error) {
	nanos := new(big.Int)
	for i, per := range [...]int64{0, 24, 60, 60, 1000, 1000, 1000} {
		nanos.Mul(nanos, big.NewInt(per))
		if i < len(parts) {
			nanos.Add(nanos, big.NewInt(int64(parts[i].(Integer))))
		}
	}
	if negative {
		nanos.Neg(nanos)
	}
	s, err := fromNanos(nanos)
	return Timespan{s}, err
}
