package lib

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbregexp"
	"example.com/pullet/internal/ruby/rbtime"
)

// TimeClass is Time.
var TimeClass = class("Time", ruby.ObjectClass, ruby.Comparable)

func init() {
	TimeClass.Define(defineTimeClass, defineTimeParsing, defineCalendar, defineTime, defineTimeArithmetic)
	ruby.Export(TimeClass)
	ruby.Provide("time")
}

type moment time.Time

func (m moment) HashKey() string { return time.Time(m).UTC().String() }

// NewTime makes a Time.
func NewTime(t time.Time) ruby.Value { return ruby.NewObject(TimeClass, moment(t)) }

// TimeOf returns the moment that a Time stands for.
func TimeOf(v ruby.Value) (time.Time, bool) {
	m, ok := dataOf[moment](v)
	return time.Time(m), ok
}

// when returns the receiver, a Time or a Date.
func when(c *call) time.Time {
	if day, ok := dataOf[date](c.Self); ok {
		return time.Time(day)
	}
	return time.Time(state[moment](c))
}

func now(in *interp) time.Time {
	return in.Now()
}

// localZone is the host's time zone, which a result then depends on.
func localZone(in *interp) *time.Location {
	in.Note(ruby.Identity, "time zone")
	return time.Local
}

func zoneArg(in *interp, v value) *time.Location {
	switch v := v.(type) {
	case nil:
		return localZone(in)
	case *ruby.String:
		if hasWord("UTC Z -00:00", strings.ToUpper(v.Text())) {
			return time.UTC
		}
		offset, ok := rbtime.ZoneOffset(v.Text())
		if !ok || len(v.Text()) == 1 && v.Text() >= "a" {
			in.Raise(ruby.ArgumentError, `"+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: %s`, v.Text())
		}
		return time.FixedZone("", offset)
	}
	if in.ToInt(v)%60 != 0 || !isInteger(v) {
		in.Refuse("a time zone whose offset is not in whole minutes")
	}
	if in.ToInt(v)/86400 != 0 {
		in.Raise(ruby.ArgumentError, "argument out of range")
	}
	return time.FixedZone("", in.ToInt(v))
}

// maxSeconds is about thirty million years, well within what Go's times can hold.
const maxSeconds = 1e15

// plusSeconds adds an Integer or a Float, which is exact to the nanosecond below.
func plusSeconds(in *interp, t time.Time, seconds value) time.Time {
	f, ok := floatOf(seconds)
	if !ok {
		in.Raise(ruby.TypeError, "can't convert %s into an exact number", ruby.Describe(seconds))
	}
	if math.Abs(f) > maxSeconds && finite(f) {
		in.Refuse("a time so far away")
	}
	whole := math.Floor(f)
	return time.Unix(t.Unix()+int64(in.ToInt(truncate(in, whole))), int64(t.Nanosecond())+int64((f-whole)*1e9)).In(t.Location())
}

func monthNumber(name string) int {
	if i := strings.Index("jan feb mar apr may jun jul aug sep oct nov dec ", strings.ToLower(name[:min(3, len(name))])+" "); i%4 == 0 {
		return i/4 + 1
	}
	return 0
}

// civil makes a time of year, month, day, hour, minute and second.
func civil(in *interp, args []value, zone *time.Location) time.Time {
	parts := [6]int{0, 1, 1}
	var fraction value = ruby.Int(0)
	for i, arg := range args[:min(len(args), len(parts))] {
		if s, ok := arg.(*ruby.String); ok && i == 1 && monthNumber(s.Text()) > 0 {
			parts[i] = monthNumber(s.Text())
		} else if f, ok := arg.(ruby.Float); ok && i > 0 && !finite(float64(f)) {
			in.Refuse("%s as a part of a time", in.ToS(f))
		} else if arg != nil || i == 0 {
			parts[i] = in.ToInt(strictInteger(in, arg, 10))
		}
		if math.Abs(float64(parts[0])) > 1e7 {
			in.Refuse("a time so far away")
		}
		if f, ok := arg.(ruby.Float); ok && i == 5 {
			fraction = f - ruby.Float(parts[i])
		}
		if i > 0 && (parts[i] < [...]int{0, 1, 1, 0, 0, 0}[i] || parts[i] > [...]int{0, 12, 31, 24, 59, 60}[i]) {
			in.Raise(ruby.ArgumentError, "%s out of range", [...]string{"", "mon", "mday", "argument", "min", "sec"}[i])
		}
	}
	if parts[3] == 24 && parts[4]+parts[5] > 0 {
		in.Raise(ruby.ArgumentError, "min or sec out of range")
	}
	return plusSeconds(in, time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, zone), fraction)
}

// civilTime makes a Time of the call's arguments, and keeps a part of a second exactly.
func civilTime(c *call, microseconds value, zone *time.Location) value {
	t := civil(c.Interp, c.Args, zone)
	seconds := big.NewRat(t.Unix(), 1)
	if microseconds != nil {
		part := secondsArg(c.Interp, microseconds)
		if part.Sign() < 0 || part.Cmp(big.NewRat(1e6, 1)) >= 0 {
			c.Raise(ruby.ArgumentError, "subsecx out of range")
		}
		seconds.Add(seconds, new(big.Rat).Quo(part, big.NewRat(1e6, 1)))
	} else if isReal(c.Arg(5)) {
		seconds.Add(seconds, secondsArg(c.Interp, c.Send(c.Args[5], "%", ruby.Int(1))))
	}
	return timeAt(c.Interp, c.Self.(*ruby.Class), seconds, zone)
}

func defineTimeClass(t *table) {
	t.Static("now new", 0, 8, func(c *call) value {
		zone := c.Named(7, "in").Option("in")
		if s, ok := c.Arg(0).(*ruby.String); ok && len(c.Args) == 1 && !isDigits(s.Text()) {
			return c.Forward(c.Self, "parse", 0)
		}
		if len(c.Args) == 0 {
			return instance(c, moment(now(c.Interp).In(zoneArg(c.Interp, zone))))
		}
		return civilTime(c, nil, zoneArg(c.Interp, orElse(c.Arg(6), zone)))
	})
	t.Static("utc gm", 1, 7, func(c *call) value { return civilTime(c, c.Arg(6), time.UTC) })
	t.Static("local mktime", 1, 7, func(c *call) value { return civilTime(c, c.Arg(6), localZone(c.Interp)) })
	t.Static("at", 1, 3, func(c *call) value {
		zone := c.Named(3, "in").Option("in")
		needArgs(c, 1, 3)
		if len(c.Args) > 2 || len(c.Args) == 2 && !isInteger(c.Args[1]) {
			c.Refuse("Time.at with a unit or a part of a microsecond")
		}
		t, isTime := TimeOf(c.Args[0])
		location := t.Location()
		if !isTime || zone != nil {
			location = zoneArg(c.Interp, zone)
		}
		if isTime && len(c.Args) == 1 {
			return timeAt(c.Interp, c.Self.(*ruby.Class), epochSeconds(c.Interp, c.Args[0]), location)
		}
		seconds := new(big.Rat).Add(secondsArg(c.Interp, c.Args[0]), big.NewRat(int64(intOr(c, 1, 0)), 1e6))
		return timeAt(c.Interp, c.Self.(*ruby.Class), seconds, location)
	})
}

// parseMoment reads the complete dates that people and programs write: 2024-03-01T10:00:00Z, 2024/03/01, 20240301,
// "Fri, 01 Mar 2024 10:00:00 GMT", "Mar 1 10:00:00 2024 UTC", "March 1, 2024". ok is false if there is no digit, so no
// date; Ruby's looser guesses are refused.
func parseMoment(in *interp, s string, fallback *time.Location) (parts []value, zone *time.Location, ok bool) {
	const (
		clock  = `(?<H>\d\d?):(?<M>\d\d)(?::(?<S>\d\d(?:\.\d+)?))?`
		offset = `(?:\s*(?<z>[-+]\d\d:?\d\d|[-+]\d\d|[a-z]{1,4}))?`
		month  = `(?<m>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\.?`
		source = `\A\s*(?:(?:sun|mon|tue|wed|thu|fri|sat)[a-z]*,?\s+)?(?:` +
			`(?<Y>\d{4})(?<m>\d\d)(?<d>\d\d)T?(?<H>\d\d)(?<M>\d\d)(?<S>\d\d)` + offset + `|` +
			month + `\s+(?<d>\d\d?)\s+` + clock + offset + `\s+(?<Y>\d{4})` + offset + `|(?:` +
			`(?<Y>\d{4})[-/.](?<m>\d\d?)[-/.](?<d>\d\d?)|(?<Y>\d{4})(?<m>\d\d)(?<d>\d\d)|` +
			`(?<d>\d\d?)(?:st|nd|rd|th)?[-\s]+` + month + `[-\s]+(?<Y>\d{4})|` + month + `\s+(?<d>\d\d?)(?:st|nd|rd|th)?,?\s+(?<Y>\d{4})` +
			`)(?:(?:T|\s+)` + clock + `(?!\s*[ap]m)` + offset + `)?)\s*\z`
	)
	m, err := rbregexp.MustCompile(source, rbregexp.IgnoreCase).Find(s, 0)
	checkMatch(in, err)
	if m == nil {
		if strings.ContainsAny(s, "0123456789") || monthNumber(s) > 0 {
			in.Refuse("guessing the layout of a date that is not complete, or not in a common form,")
		}
		return nil, nil, false
	}
	for _, name := range "YmdHMS" {
		part, _ := m.Group(m.Index(string(name)))
		switch n := monthNumber(part); {
		case name == 'S':
			nanoseconds := math.Round(leadingFloat(part) * 1e9)
			parts = append(parts, ruby.Float((nanoseconds+0.5)/1e9))
		case n > 0:
			parts = append(parts, ruby.Int(n))
		default:
			parts = append(parts, leadingInteger(part, 10))
		}
	}
	if name, found := m.Group(m.Index("z")); found {
		return parts, zoneArg(in, str(name)), true
	}
	return parts, fallback, true
}

// strptime reads the first argument by the format in the second.
func strptime(c *call, layout string, zone *time.Location) (time.Time, bool) {
	f, ok := rbtime.Strptime(c.Text(0), layout)
	if !ok { // Ruby ignores what follows the format
		return time.Time{}, false
	}
	if f.Zone != "" {
		zone = zoneArg(c.Interp, str(f.Zone))
	}
	if f.HasEpoch {
		return time.Unix(f.Epoch, int64(f.Nanosecond)).In(zone), true
	}
	if !f.HasYear {
		c.Refuse("strptime with a format that has no year")
	}
	return time.Date(f.Year, time.Month(f.Month), max(f.Day, f.YearDay), f.Hour, f.Minute, f.Second, f.Nanosecond, zone), true
}

func defineTimeParsing(t *table) {
	parse := func(c *call, shape string) time.Time {
		if shape != "" { // Ruby matches the argument before it looks at its class
			takes(0, ruby.StringClass, ruby.NilClass)(c)
			if c.Args[0] == nil {
				c.Raise(ruby.ArgumentError, "invalid %s format: nil", c.Name)
			}
		}
		fits, err := rbregexp.MustCompile(shape, rbregexp.IgnoreCase).MatchString(c.Text(0))
		checkMatch(c.Interp, err)
		if !fits {
			c.Raise(ruby.ArgumentError, "invalid %s format: %s", c.Name, c.Inspect(c.Args[0]))
		}
		parts, zone, ok := parseMoment(c.Interp, c.Text(0), localZone(c.Interp))
		if !ok {
			c.Raise(ruby.ArgumentError, "no time information in %s", c.Inspect(c.Args[0]))
		}
		return civil(c.Interp, parts, zone)
	}
	for names, shape := range map[string]string{
		"parse": ``, "iso8601 xmlschema": `\A\s*-?\d+-\d\d-\d\dT\d\d:\d\d:\d\d`, "rfc2822 rfc822": `\d\s+[a-z]{3}\s+\d+\s+\d\d:\d\d`,
	} {
		t.Static(names, 1, 1, func(c *call) value { return instance(c, moment(parse(c, shape))) })
	}
	t.Static("httpdate", 1, 1, func(c *call) value { return instance(c, moment(parse(c, `\A\s*[a-z]{3}.*\d\d:\d\d:\d\d`).UTC())) })
	t.Static("strptime", 2, 2, func(c *call) value {
		t, ok := strptime(c, c.Text(1), localZone(c.Interp))
		if !ok {
			c.Raise(ruby.ArgumentError, "invalid date or strptime format - `%s' `%s'", c.Text(0), c.Text(1))
		}
		return instance(c, moment(t))
	})
}

func field(t *table, names string, get func(time.Time) int) {
	t.Def(names, 0, 0, func(c *call) value { return ruby.Int(get(when(c))) })
}

func layout(t *table, names, format string) {
	t.Def(names, 0, 0, func(c *call) value { return str(rbtime.Strftime(when(c), format)) })
}

// defineCalendar defines what Time and Date share.
func defineCalendar(t *table) {
	field(t, "year", time.Time.Year)
	field(t, "month mon", func(t time.Time) int { return int(t.Month()) })
	field(t, "day mday", time.Time.Day)
	field(t, "wday", func(t time.Time) int { return int(t.Weekday()) })
	field(t, "yday", time.Time.YearDay)
	layout(t, "ctime asctime", "%c")
	for day := range time.Weekday(7) {
		t.Def(strings.ToLower(day.String())+"?", 0, 0, func(c *call) value { return ruby.Bool(when(c).Weekday() == day) })
	}
	t.Def("strftime", 0, 1, func(c *call) value {
		if len(c.Args) == 0 && c.IsA(c.Self, dateClass) {
			return c.Send(c.Self, "to_s")
		}
		needArgs(c, 1, 1)
		if showsMany, _ := rbregexp.MustCompile(`%\D?[1-9]\d+[LN]`, 0).MatchString(c.Text(0)); showsMany {
			needNanoseconds(c)
		}
		out := rbtime.Strftime(when(c), c.Text(0))
		c.Grow(len(out))
		return str(out)
	})
	t.Def("to_date", 0, 0, func(c *call) value { return newDate(when(c)) })
	t.Def("<=>", 1, 1, func(c *call) value {
		if c.IsA(c.Self, dateClass) && c.IsA(c.Args[0], ruby.NumericClass) {
			c.Refuse("comparing a Date with a number")
		}
		if c.IsA(c.Self, TimeClass) && !c.IsA(c.Args[0], TimeClass) || c.IsA(c.Self, dateClass) && !c.IsA(c.Args[0], dateClass) {
			return nil
		}
		return ruby.Int(when(c).Compare(when(&call{Interp: c.Interp, Self: c.Args[0]})))
	})
}

// stamp writes a time with its zone, for which UTC has a spelling of its own.
func stamp(t time.Time, format, offset, utc string) value {
	if t.Location() == time.UTC {
		offset = utc
	}
	return str(rbtime.Strftime(t, format+offset))
}

func defineTime(t *table) {
	field(t, "hour", time.Time.Hour)
	field(t, "min", time.Time.Minute)
	field(t, "sec", time.Time.Second)
	field(t, "nsec tv_nsec", time.Time.Nanosecond)
	field(t, "usec tv_usec", func(t time.Time) int { return t.Nanosecond() / 1000 })
	field(t, "to_i tv_sec", func(t time.Time) int { return int(t.Unix()) })
	field(t, "utc_offset gmt_offset gmtoff", func(t time.Time) int { _, offset := t.Zone(); return offset })
	t.Def("to_time", 0, 0, itself)
	t.Def("zone", 0, 0, func(c *call) value {
		name, _ := when(c).Zone()
		return optional(name, name != "")
	})
	t.Def("utc? gmt?", 0, 0, func(c *call) value { return ruby.Bool(when(c).Location() == time.UTC) })
	t.Def("dst? isdst", 0, 0, func(c *call) value { return ruby.Bool(when(c).IsDST()) })
	moveTo := func(c *call, zone *time.Location) value {
		setState(c, moment(when(c).In(zone)))
		return c.Self
	}
	t.Def("utc gmtime", 0, 0, func(c *call) value { return moveTo(c, time.UTC) })
	t.Def("localtime", 0, 1, func(c *call) value { return moveTo(c, zoneArg(c.Interp, c.Arg(0))) })
	t.Def("to_datetime", 0, 0, func(c *call) value { return dateOf(dateTimeClass, when(c)) })
	t.Def("to_a", 0, 0, func(c *call) value {
		c.Args = ruby.Strs(strings.Fields("sec min hour day month year wday yday isdst zone")).Items
		return mapArgs(c, func(name value) value { return c.Send(c.Self, c.ToS(name)) })
	})
	t.Def("to_s", 0, 0, func(c *call) value { return stamp(when(c), "%F %T ", "%z", "UTC") })
	t.Def("rfc2822 rfc822", 0, 0, func(c *call) value { return stamp(when(c), "%a, %d %b %Y %T ", "%z", "-0000") })
	t.Def("httpdate", 0, 0, func(c *call) value { return stamp(when(c).UTC(), "%a, %d %b %Y %T ", "", "GMT") })
	t.Def("iso8601 xmlschema", 0, 1, func(c *call) value {
		digits := toFloat(c.Interp, c.Send(orElse(c.Arg(0), ruby.Int(0)), "to_i"))
		if digits > 100 {
			c.Refuse("a time with more than 100 decimals")
		}
		if digits > 9 {
			needNanoseconds(c)
		}
		if digits > 0 {
			return stamp(when(c), "%FT%T.%"+strconv.Itoa(int(digits))+"N", "%:z", "Z")
		}
		return stamp(when(c), "%FT%T", "%:z", "Z")
	})
}
