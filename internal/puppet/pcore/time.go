package pcore

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"example.com/pullet/internal/ruby/rbtime"
)

// seconds is a count of them, exact to the nanosecond over a far longer reach than a time.Duration.
type seconds struct {
	whole int64
	nanos int64 // from 0 to 999,999,999, also when whole is negative
}

// Timestamp is a moment, with no time zone.
type Timestamp struct{ seconds }

// Timespan is a length of time, which may be negative.
type Timespan struct{ seconds }

type timeValue interface {
	Value
	count() seconds
}

const (
	nanosPerSecond = 1_000_000_000
	maxSeconds     = 1 << 55 // about a billion years, within which time.Time is exact
)

var errTimeRange = errors.New("the time is out of range: the limit is a billion years")

func (s seconds) count() seconds { return s }

// Seconds gives the length, or the distance from the start of 1970.
func (s seconds) Seconds() float64 {
	f, _ := new(big.Rat).SetFrac(s.total(), big.NewInt(nanosPerSecond)).Float64()
	return f
}

// WholeSeconds is Seconds, rounded down.
func (s seconds) WholeSeconds() int64 { return s.whole }

func (s seconds) total() *big.Int {
	n := big.NewInt(s.whole)
	return n.Add(n.Mul(n, big.NewInt(nanosPerSecond)), big.NewInt(s.nanos))
}

func fromNanos(n *big.Int) (seconds, error) {
	whole, nanos := new(big.Int).DivMod(n, big.NewInt(nanosPerSecond), new(big.Int))
	if whole.CmpAbs(big.NewInt(maxSeconds)) > 0 {
		return seconds{}, errTimeRange
	}
	return seconds{whole.Int64(), nanos.Int64()}, nil
}

// scale multiplies by an Integer or a Float, and drops the fraction.
func scale(n *big.Int, factor Value) (seconds, error) {
	if i, ok := factor.(Integer); ok {
		return fromNanos(new(big.Int).Mul(n, big.NewInt(int64(i))))
	}
	f, _ := n.Float64()
	return fromFloatNanos(f * float64(factor.(Float)))
}

func fromFloatNanos(f float64) (seconds, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return seconds{}, errTimeRange
	}
	n, _ := big.NewFloat(f).Int(nil)
	return fromNanos(n)
}

func fromNumber(v Value) (seconds, error) { return scale(big.NewInt(nanosPerSecond), v) }

func isNumber(v Value) bool { return is[Integer](v) || is[Float](v) }

// NewTimestamp gives the moment of t.
func NewTimestamp(t time.Time) Timestamp { return Timestamp{seconds{t.Unix(), int64(t.Nanosecond())}} }

// Time gives the moment in UTC.
func (t Timestamp) Time() time.Time { return time.Unix(t.whole, t.nanos).UTC() }

func (Timestamp) TypeName() string { return "Timestamp" }
func (t Timestamp) String() string { return rbtime.Strftime(t.Time(), "%FT%T.%N %Z") }

// Format is strftime(). The zone is an offset, an abbreviation, "current", or empty for UTC.
func (t Timestamp) Format(format, zone string) (string, error) {
	if rbtime.IsCutShort(format) {
		return "", fmt.Errorf("invalid format: %s", format)
	}
	if zone == "" {
		return rbtime.Strftime(t.Time(), format), nil
	}
	offset, err := zoneOffset(zone)
	return rbtime.Strftime(t.Time().In(time.FixedZone("", offset)), format), err
}

func zoneOffset(zone string) (int, error) {
	if strings.EqualFold(zone, "current") {
		_, offset := time.Now().Zone()
		return offset, nil
	}
	if fields, ok := rbtime.Strptime(zone, "%z"); ok {
		if offset, ok := rbtime.ZoneOffset(fields.Zone); ok {
			return offset, nil
		}
	}
	return 0, fmt.Errorf("Illegal timezone '%s'", zone)
}

// parseTimestamp reads text by a format, an Array of them, or with undef by the usual ones.
func parseTimestamp(text string, format Value, zone string) (Value, error) {
	if is[undef](format) {
		formats := []string{"%FT%T.%N %Z", "%FT%T %Z", "%F %T.%N %Z", "%F %T %Z", "%F %Z", "%FT%T.%N", "%FT%T", "%F %T.%N", "%F %T", "%F"}
		if zone != "" {
			formats = formats[5:]
		}
		format = Strings(formats)
	}
	for _, one := range Flatten(format) {
		fields, ok := rbtime.Strptime(text, ToString(one))
		switch {
		case !ok || fields.Leftover != "":
		case zone == "" || fields.Zone == "":
			return timestampOf(fields, cmp.Or(zone, fields.Zone, "UTC"))
		case is[String](format):
			return nil, errors.New("Using a Timezone designator in format specification is mutually exclusive to providing an explicit timezone argument")
		}
	}
	return nil, unparsable(text, format)
}

func unparsable(text string, format Value) error {
	if formats, ok := format.(Array); ok {
		return fmt.Errorf("Unable to parse '%s' using any of the formats %s", text, strings.Join(mapSlice(formats, ToString), ", "))
	}
	return fmt.Errorf("Unable to parse '%s' using format '%s'", text, format)
}

func timestampOf(f rbtime.Fields, zone string) (Value, error) {
	if !f.HasYear {
		return nil, errors.New("the format has no year: no implicit conversion from nil to integer")
	}
	offset, err := zoneOffset(zone)
	return NewTimestamp(time.Date(f.Year, time.Month(f.Month), f.Day, f.Hour, f.Minute, f.Second-offset, f.Nanosecond, time.UTC)), err
}

// timeBound reads one end of Timestamp[from, to] or Timespan[from, to].
func timeBound(k kind, v Value) (Value, error) {
	if v.TypeName() == kindNames[k] {
		return v, nil
	}
	if is[undef](v) {
		return Default, nil
	}
	if !is[String](v) && !isNumber(v) && !is[*Hash](v) {
		return nil, fmt.Errorf("Unable to create a %s from %s", kindNames[k], Label(v))
	}
	return New(bare(k), Array{v}, nil)
}

func compareTime(a timeValue, b Value) (int, bool) {
	s := a.count()
	switch b := b.(type) {
	case Integer:
		return cmp.Compare(s.whole, int64(b)), true
	case Float:
		return compareNumbers(Float(s.Seconds()), b)
	case timeValue:
		return cmp.Or(cmp.Compare(s.whole, b.count().whole), cmp.Compare(s.nanos, b.count().nanos)), a.TypeName() == b.TypeName()
	}
	return 0, false
}

// TimeArithmetic works out a op b, where op is one of + - * / %, if either is a Timestamp or a Timespan.
func TimeArithmetic(op byte, a, b Value) (result Value, handled bool, err error) {
	if !is[timeValue](a) && !is[timeValue](b) {
		return nil, false, nil
	}
	if isNumber(a) {
		if op == '+' || op == '*' && is[Timespan](b) {
			return TimeArithmetic(op, b, a)
		}
		if op != '-' || is[Timestamp](b) {
			return nil, true, fmt.Errorf("Operator '%c' is not applicable to %s when right side is %s.", op, Label(a), Label(b))
		}
		s, err := fromNumber(a)
		a = (Timespan{s})
		if err != nil {
			return nil, true, err
		}
	}
	switch left, ok := a.(timeValue); {
	case ok && (op == '+' || op == '-'):
		result, err = addTime(op, left, b)
	case is[Timespan](a):
		result, err = a.(Timespan).multiply(op, b)
	default:
		err = fmt.Errorf("Operator '%c' is not applicable to %s.", op, Label(a))
	}
	return result, true, err
}

func addTime(op byte, a timeValue, b Value) (Value, error) {
	if isNumber(b) {
		s, err := fromNumber(b)
		if err != nil {
			return nil, err
		}
		b = Timespan{s}
	}
	other, ok := b.(timeValue)
	moments := 0 // in the result: one makes it a Timestamp
	if is[Timestamp](a) {
		moments++
	}
	sum, verb := a.count().total(), "added to"
	sign := 1
	if op == '-' {
		sign, verb = -1, "subtracted from"
	}
	if is[Timestamp](b) {
		moments += sign
	}
	if !ok || moments < 0 || moments > 1 {
		return nil, fmt.Errorf("A%s cannot be %s %s", Label(b)[1:], verb, Label(a))
	}
	term := other.count().total()
	s, err := fromNanos(sum.Add(sum, term.Mul(term, big.NewInt(int64(sign)))))
	if moments == 1 {
		return Timestamp{s}, err
	}
	return Timespan{s}, err
}

func (t Timespan) multiply(op byte, b Value) (Value, error) {
	if (op == '/' || op == '%') && (Same(b, Integer(0)) && isNumber(b) || b == Value(Timespan{})) {
		return nil, errors.New("Division by 0")
	}
	var s seconds
	var err error
	switch {
	case op == '/' && is[Timespan](b):
		ratio, _ := new(big.Rat).SetFrac(t.total(), b.(Timespan).total()).Float64()
		return Float(ratio), nil
	case op == '*' && isNumber(b):
		s, err = scale(t.total(), b)
	case op == '/' && is[Float](b):
		nanos, _ := t.total().Float64()
		s, err = fromFloatNanos(math.Floor(nanos / float64(b.(Float))))
	case op == '/' && is[Integer](b):
		exact := new(big.Rat).SetFrac(t.total(), big.NewInt(int64(b.(Integer))))
		s, err = fromNanos(new(big.Int).Div(exact.Num(), exact.Denom()))
	case op == '%' && is[Integer](b):
		divisor := b.(Integer)
		return (Integer(t.whole)%divisor + divisor) % divisor, nil
	case op == '%':
		err = fmt.Errorf("Can not do modulus on a Timespan using %s", Label(b))
	case op == '*':
		err = fmt.Errorf("A Timespan cannot be multiplied by %s", Label(b))
	default:
		err = fmt.Errorf("A Timespan cannot be divided by %s", Label(b))
	}
	return Timespan{s}, err
}
