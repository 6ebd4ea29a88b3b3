package lib

import (
	"math/big"
	"time"

	"example.com/pullet/internal/ruby"
)

// A Time in Ruby is an exact fraction, so adding 0.1 gives one that lies between two nanoseconds.
// Such a Time keeps its whole value in this hidden variable, beside the moment that Go can hold.
const exactSeconds = "exact"

// epochSeconds gives the exact value of a Time.
func epochSeconds(in *interp, v value) *big.Rat {
	if exact, ok := in.Ivar(v, exactSeconds); ok {
		r, _ := ratioOf(exact)
		return r
	}
	t, _ := TimeOf(v)
	whole := big.NewRat(t.Unix(), 1)
	return whole.Add(whole, big.NewRat(int64(t.Nanosecond()), 1e9))
}

func timeAt(in *interp, of *ruby.Class, seconds *big.Rat, zone *time.Location) value {
	if f, _ := seconds.Float64(); f > maxSeconds || f < -maxSeconds {
		in.Refuse("a time so far away")
	}
	nanoseconds := new(big.Rat).Mul(seconds, big.NewRat(1e9, 1))
	whole, rest := divide(in, roundRatio(in, nanoseconds, "floor"), ruby.Int(1e9))
	made := ruby.NewObject(of, moment(time.Unix(int64(in.ToInt(whole)), int64(in.ToInt(rest))).In(zone)))
	if !nanoseconds.IsInt() {
		in.SetIvar(made, exactSeconds, newRational(in, seconds))
	}
	return made
}

// secondsArg reads a number that is added to a Time.
func secondsArg(in *interp, v value) *big.Rat {
	if !in.IsA(v, ruby.NumericClass) {
		in.Raise(ruby.TypeError, "can't convert %s into an exact number", ruby.Describe(v))
	}
	return strictRatio(in, v)
}

func asFloat(r *big.Rat) value {
	f, _ := r.Float64()
	return ruby.Float(f)
}

func defineTimeArithmetic(t *table) {
	self := func(c *call) *big.Rat { return epochSeconds(c.Interp, c.Self) }
	t.Def("to_f", 0, 0, func(c *call) value { return asFloat(self(c)) })
	t.Def("getutc getgm", 0, 0, func(c *call) value { return timeAt(c.Interp, TimeClass, self(c), time.UTC) })
	t.Def("getlocal", 0, 1, func(c *call) value { return timeAt(c.Interp, TimeClass, self(c), zoneArg(c.Interp, c.Arg(0))) })
	t.Def("+", 1, 1, func(c *call) value {
		return timeAt(c.Interp, TimeClass, new(big.Rat).Add(self(c), secondsArg(c.Interp, c.Args[0])), when(c).Location())
	})
	t.Def("-", 1, 1, func(c *call) value {
		if c.IsA(c.Args[0], TimeClass) {
			return asFloat(new(big.Rat).Sub(self(c), epochSeconds(c.Interp, c.Args[0])))
		}
		return timeAt(c.Interp, TimeClass, new(big.Rat).Sub(self(c), secondsArg(c.Interp, c.Args[0])), when(c).Location())
	})
	t.Def("<=>", 1, 1, func(c *call) value {
		if !c.IsA(c.Args[0], TimeClass) {
			return nil
		}
		return ruby.Int(self(c).Cmp(epochSeconds(c.Interp, c.Args[0])))
	})
	for name, mode := range map[string]string{"round": "floor", "floor": "floor", "ceil": "ceil"} {
		t.Def(name, 0, 1, func(c *call) value {
			digits := c.ToInt(orElse(c.Arg(0), ruby.Int(0)))
			if digits < 0 {
				c.Raise(ruby.ArgumentError, "negative ndigits given")
			}
			scale, _ := ratioOf(power(c.Interp, ruby.Int(10), ruby.Int(digits)))
			scaled := new(big.Rat).Mul(self(c), scale)
			if name == "round" { // a half goes to the later time, before 1970 too
				scaled.Add(scaled, big.NewRat(1, 2))
			}
			rounded, _ := ratioOf(roundRatio(c.Interp, scaled, mode))
			return timeAt(c.Interp, TimeClass, rounded.Quo(rounded, scale), when(c).Location())
		})
	}
	t.Def("inspect", 0, 0, func(c *call) value {
		fraction := when(c).Format(".999999999")
		if _, between := c.Ivar(c.Self, exactSeconds); between {
			fraction = " " + new(big.Rat).Sub(self(c), big.NewRat(when(c).Unix(), 1)).String()
		}
		return stamp(when(c), "%F %T"+fraction+" ", "%z", "UTC")
	})
}

// needNanoseconds refuses to show more of a Time than Go holds.
func needNanoseconds(c *call) {
	if _, between := c.Ivar(c.Self, exactSeconds); between {
		c.Refuse("%s of a Time that lies between two nanoseconds", c.Name)
	}
}
