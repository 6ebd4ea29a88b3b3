// Package schedule is the schedule type: when the resources that name it may be applied.
package schedule

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/applier/internal/resource"
)

// Type is the schedule type.
func Type() resource.Type { return resource.Type{New: parse} }

// Schedule is a set of moments.
type Schedule struct {
	resource.Inert
	ranges   [][2]int // seconds since midnight
	period   string
	calendar bool // periodmatch => number
	repeat   int64
	weekdays []time.Weekday
}

// Builtin returns a schedule that every catalog has, or nil.
func Builtin(name string) *Schedule {
	switch name {
	case "puppet":
		return &Schedule{period: "hourly", repeat: 2}
	case "hourly", "daily", "weekly", "monthly", "never":
		return &Schedule{period: name, repeat: 1}
	}
	return nil
}

func parse(d *resource.Decl) resource.Resource {
	s := &Schedule{period: d.Enum("period", ""), calendar: d.Enum("periodmatch", "") == "number", repeat: d.Int("repeat", 1)}
	switch {
	case s.repeat < 1:
		d.Failf("repeat", "Repeat must be a number above zero")
	case s.repeat != 1 && s.calendar:
		d.Failf("repeat", "Repeat must be 1 unless periodmatch is 'distance', not 'number'")
	}
	for _, text := range d.Strings("range") {
		from, to, _ := strings.Cut(text, "-")
		start, startOK := timeOfDay(from)
		end, endOK := timeOfDay(to)
		if !startOK || !endOK {
			d.Failf("range", "Invalid range value '%s'", text)
		}
		s.ranges = append(s.ranges, [2]int{start, end})
	}
	for _, text := range d.Strings("weekday") {
		day, ok := weekday(text)
		if !ok {
			d.Failf("weekday", "%s is not a valid day of the week", text)
		}
		s.weekdays = append(s.weekdays, day)
	}
	return s
}

func timeOfDay(text string) (seconds int, ok bool) {
	parts := strings.Split(strings.TrimSpace(text), ":")
	if len(parts) > 3 {
		return 0, false
	}
	units, limits := [...]int{3600, 60, 1}, [...]uint64{23, 59, 60}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || n > limits[i] {
			return 0, false
		}
		seconds += int(n) * units[i]
	}
	return seconds, true
}

func weekday(text string) (time.Weekday, bool) {
	text = strings.ToLower(text)
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		if slices.Contains([]string{strconv.Itoa(int(day)), name, name[:3], strings.TrimSuffix(name, "day"), name[:3] + "day"}, text) {
			return day, true
		}
	}
	return 0, false
}

// Matches reports whether a resource that was last checked at one time is due at another.
func (s *Schedule) Matches(last, now time.Time) bool {
	return s.inWindow(now) && s.periodOver(last.In(now.Location()), now)
}

// inWindow counts a range that spans midnight as belonging to the day that it starts on.
func (s *Schedule) inWindow(now time.Time) bool {
	on := func(day time.Weekday) bool { return s.weekdays == nil || slices.Contains(s.weekdays, day) }
	if s.ranges == nil {
		return on(now.Weekday())
	}
	clock := now.Hour()*3600 + now.Minute()*60 + now.Second()
	return slices.ContainsFunc(s.ranges, func(r [2]int) bool {
		if clock >= r[0] && (clock <= r[1] || r[0] >= r[1]) {
			return on(now.Weekday())
		}
		return r[0] >= r[1] && clock <= r[1] && on((now.Weekday()+6)%7)
	})
}

func (s *Schedule) periodOver(last, now time.Time) bool {
	const day = 24 * time.Hour
	var length time.Duration
	var turned bool
	switch s.period {
	case "":
		return true
	case "never":
		return false
	case "hourly":
		length, turned = time.Hour, now.Hour() != last.Hour()
	case "daily":
		length, turned = day, now.Day() != last.Day()
	case "weekly":
		length, turned = 7*day, last.Weekday() > now.Weekday()
	case "monthly":
		length, turned = 30*day, now.Month() != last.Month()
	}
	elapsed := now.Sub(last)
	if s.calendar {
		return turned || elapsed > length+day
	}
	return elapsed >= length/time.Duration(s.repeat) || elapsed < -length // the clock was wrong
}
