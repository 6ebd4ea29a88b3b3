package lib

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbtime"
)

// unixEpochDay is the Julian day number of 1970-01-01.
const unixEpochDay = 2440588

var (
	dateClass     = class("Date", ruby.ObjectClass, ruby.Comparable)
	dateTimeClass = class("DateTime", dateClass)
	dateError     = class("Date::Error", ruby.ArgumentError)
)

func init() {
	dateClass.Define(defineCalendar, defineDateClass, defineDate)
	dateTimeClass.Define(defineDateTime)
	ruby.Export(dateClass, dateTimeClass)
	ruby.Provide("date")
}

// A date is a Date, held as its midnight in UTC, or a DateTime.
type date time.Time

func (d date) HashKey() string { return moment(d).HashKey() }

func newDate(t time.Time) value { return dateOf(dateClass, t) }

func dateOf(of *ruby.Class, t time.Time) value {
	if !of.Inherits(dateTimeClass) {
		t = time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
	}
	return ruby.NewObject(of, date(t))
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func needGregorian(in *interp, year int) {
	if year < 1583 {
		in.Refuse("a Date in the Julian calendar")
	}
}

// isTimeOfDay checks an hour, a minute and a second, of which any may be missing.
func isTimeOfDay(in *interp, parts []value) bool {
	var clock [3]int
	for i, part := range parts[:min(len(parts), len(clock))] {
		clock[i] = in.ToInt(orElse(part, ruby.Int(0)))
		if clock[i] < 0 {
			in.Refuse("a time that counts from the end of the day")
		}
	}
	return clock == [3]int{24, 0, 0} || clock[0] < 24 && clock[1] < 60 && clock[2] < 60
}

// dateDirectives replaces the directives of strftime that a Date reads otherwise than a Time.
func dateDirectives(c *call) value {
	directive := compile(c.Interp, `%[-0^#_:]*\d*[%ZQ+]`, 0)
	return c.SendBlock(c.ToStr(c.Args[0]), "gsub", ruby.NewProc(func(args []value) value {
		meaning, ok := map[string]string{
			"%%": "%%", "%Z": "%:z", "%+": "%a %b %e %T %:z %Y", "%Q": strconv.FormatInt(when(c).UnixMilli(), 10),
		}[c.ToS(args[0])]
		if !ok {
			c.Refuse("the directive %s for a Date", c.ToS(args[0]))
		}
		return str(meaning)
	}), directive)
}

// calendarDay checks a year, month and day, of which the last two may count from the end.
func calendarDay(in *interp, args []value) (parts []value, ok bool) {
	part := func(i, size int) int {
		n := in.ToInt(orElse(at(args, i), ruby.Int(1)))
		if n < 0 {
			n += size + 1
		}
		ok = ok && n >= 1 && n <= size
		return n
	}
	if len(args) == 0 {
		in.Refuse("a Date in the Julian calendar")
	}
	ok = true
	year := in.ToInt(at(args, 0))
	needGregorian(in, year)
	month := part(1, 12)
	day := part(2, daysIn(year, month))
	return append([]value{ruby.Int(year), ruby.Int(month), ruby.Int(day)}, args[min(3, len(args)):]...), ok
}

func defineDateClass(t *table) {
	t.Nest(dateError)
	build := func(c *call, args []value, zone *time.Location, ok bool) value {
		if ok {
			args, ok = calendarDay(c.Interp, args)
		}
		if !ok {
			c.Raise(dateError, "invalid date")
		}
		return dateOf(c.Self.(*ruby.Class), civil(c.Interp, args, zone))
	}
	t.Static("new civil", 0, 7, func(c *call) value {
		zone := zoneArg(c.Interp, orElse(c.Arg(6), ruby.Int(0)))
		return build(c, c.Args, zone, isTimeOfDay(c.Interp, c.Args[min(3, len(c.Args)):]))
	})
	t.Static("parse iso8601", 0, 2, func(c *call) value {
		if len(c.Args) != 1 {
			c.Refuse("Date.%s with %d arguments", c.Name, len(c.Args))
		}
		if c.Name == "iso8601" && strings.Contains(strings.TrimSpace(c.Text(0)), " ") {
			c.Raise(dateError, "invalid date")
		}
		if c.Matches(compile(c.Interp, `(?i)[\d ][a-y]\s*\z`, 0), c.Args[0]) {
			c.Refuse("a time zone of one letter")
		}
		parts, zone, ok := parseMoment(c.Interp, c.Text(0), time.UTC)
		if !c.Self.(*ruby.Class).Inherits(dateTimeClass) {
			return build(c, parts[:min(3, len(parts))], zone, ok)
		}
		if ok && !isTimeOfDay(c.Interp, parts[min(3, len(parts)):]) {
			c.Refuse("the time in %s", c.Inspect(c.Args[0]))
		}
		return build(c, parts, zone, ok)
	})
	t.Static("strptime", 0, 3, func(c *call) value {
		if len(c.Args)%3 == 0 {
			c.Refuse("Date.strptime with %d arguments", len(c.Args))
		}
		if len(c.Args) == 1 && len(c.Text(0)) > len("2006-01-02") {
			c.Refuse("Date.strptime of more than a date, with no format,")
		}
		t, ok := strptime(c, textOr(c, 1, "%F"), time.UTC)
		if f, _ := rbtime.Strptime(c.Text(0), textOr(c, 1, "%F")); !ok || f.Day > daysIn(f.Year, f.Month) {
			c.Raise(dateError, "invalid date")
		}
		needGregorian(c.Interp, t.Year())
		return dateOf(c.Self.(*ruby.Class), t)
	})
	t.Static("today", 0, 0, func(c *call) value { return newDate(now(c.Interp)) })
	t.Static("valid_date? valid_civil?", 3, 3, func(c *call) value {
		if slices.ContainsFunc(c.Args, func(v value) bool { return !c.IsA(v, ruby.NumericClass) }) {
			return ruby.False
		}
		_, ok := calendarDay(c.Interp, c.Args)
		return ruby.Bool(ok)
	})
	t.Static("leap?", 1, 1, func(c *call) value { return ruby.Bool(daysIn(c.Int(0)%400, 2) == 29) })
	names := func(constant string, length, first, last int, name func(int) string) {
		all := &ruby.Array{Items: make([]value, first)}
		for i := first; i <= last; i++ {
			all.Items = append(all.Items, frozen(name(i)[:min(length, len(name(i)))]))
		}
		all.Freeze()
		t.Const(constant, all)
	}
	for prefix, length := range map[string]int{"": 9, "ABBR_": 3} {
		names(prefix+"MONTHNAMES", length, 1, 12, func(i int) string { return time.Month(i).String() })
		names(prefix+"DAYNAMES", length, 0, 6, func(i int) string { return time.Weekday(i).String() })
	}
}

func julianDay(t time.Time) int {
	return int(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix()/86400) + unixEpochDay
}

func defineDate(t *table) {
	shift := func(names string, least, most, months, days int) {
		t.Def(names, least, most, func(c *call) value {
			if other, ok := dataOf[date](c.Arg(0)); ok && days < 0 {
				return newRational(c.Interp, big.NewRat(when(c).UnixMicro()-time.Time(other).UnixMicro(), (24*time.Hour).Microseconds()))
			} else if c.IsA(c.Arg(0), ruby.NumericClass) && !isInteger(c.Arg(0)) {
				c.Refuse("date arithmetic with a part of a day")
			}
			n, from := intOr(c, 0, 1), when(c)
			if n > 1e6 || n < -1e6 {
				c.Refuse("a date so far away")
			}
			first := from.AddDate(0, 0, 1-from.Day()).AddDate(0, months*n, 0)
			to := first.AddDate(0, 0, min(from.Day(), daysIn(first.Year(), int(first.Month())))-1+days*n)
			needGregorian(c.Interp, to.Year())
			return dateOf(ruby.ClassOf(c.Self), to)
		})
	}
	shift("+", 1, 1, 0, 1)
	shift("-", 1, 1, 0, -1)
	shift(">>", 1, 1, 1, 0)
	shift("<<", 1, 1, -1, 0)
	shift("succ next", 0, 0, 0, 1)
	for unit, length := range map[string][2]int{"day": {0, 1}, "month": {1, 0}, "year": {12, 0}} {
		shift("next_"+unit, 0, 1, length[0], length[1])
		shift("prev_"+unit, 0, 1, -length[0], -length[1])
	}
	t.Before("strftime", func(c *call) {
		if len(c.Args) == 1 {
			c.Args = []value{dateDirectives(c)}
		}
	})
	t.Def("===", 1, 1, func(c *call) value {
		if c.Forward(c.Self, "<=>", 0) == nil {
			return nil
		}
		return ruby.Bool(julianDay(when(c)) == julianDay(time.Time(c.Args[0].(*ruby.Object).Data.(date))))
	})
	field(t, "jd", julianDay)
	field(t, "cwday", func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 })
	field(t, "cweek", func(t time.Time) int { _, week := t.ISOWeek(); return week })
	field(t, "cwyear", func(t time.Time) int { year, _ := t.ISOWeek(); return year })
	layout(t, "to_s iso8601 xmlschema", "%F")
	t.Def("leap?", 0, 0, func(c *call) value { return ruby.Bool(daysIn(when(c).Year(), 2) == 29) })
	t.Def("upto", 1, 1, func(c *call) value {
		if c.Args[0] == nil {
			c.Raise(ruby.TypeError, "expected numeric or date")
		}
		return yieldAll(c, elements(c.Interp, &ruby.Range{Begin: c.Self, End: c.Args[0]}))
	})
	t.Def("to_time", 0, 0, func(c *call) value {
		year, month, day := when(c).Date()
		return NewTime(time.Date(year, month, day, 0, 0, 0, 0, localZone(c.Interp)))
	})
	t.Def("inspect", 0, 0, func(c *call) value {
		utc := when(c).UTC()
		return format(c.Interp, "#<%s: %s ((%dj,%ds,%dn),%+ds,2299161j)>", []value{
			ruby.ClassOf(c.Self), c.Self, ruby.Int(julianDay(utc)), ruby.Int(utc.Hour()*3600 + utc.Minute()*60 + utc.Second()),
			ruby.Int(utc.Nanosecond()), c.Send(NewTime(when(c)), "utc_offset"),
		})
	})
}

func defineDateTime(t *table) {
	t.Static("now", 0, 0, func(c *call) value { return instance(c, date(now(c.Interp))) })
	field(t, "hour", time.Time.Hour)
	field(t, "min minute", time.Time.Minute)
	field(t, "sec second", time.Time.Second)
	layout(t, "to_s iso8601 xmlschema rfc3339", "%FT%T%:z")
	layout(t, "zone", "%:z")
	t.Def("to_time", 0, 0, func(c *call) value {
		_, offset := when(c).Zone()
		return NewTime(when(c).In(time.FixedZone("", offset)))
	})
}
