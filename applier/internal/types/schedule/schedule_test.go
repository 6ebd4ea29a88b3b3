package schedule

import (
	"testing"
	"time"
)

func TestMatches(t *testing.T) {
	at := func(day, hour int) time.Time { return time.Date(2024, 1, day, hour, 0, 0, 0, time.UTC) } // the 1st is a Monday
	night := Schedule{ranges: [][2]int{{22 * 3600, 2 * 3600}}, weekdays: []time.Weekday{time.Monday}}
	for i, c := range []struct {
		schedule  Schedule
		last, now time.Time
		want      bool
	}{
		{night, time.Time{}, at(1, 23), true},
		{night, time.Time{}, at(2, 1), true},
		{night, time.Time{}, at(1, 1), false},
		{night, time.Time{}, at(2, 23), false},
		{*Builtin("daily"), time.Time{}, at(1, 0), true},
		{*Builtin("daily"), at(1, 23), at(2, 1), false},
		{*Builtin("daily"), at(20, 0), at(2, 1), true},
		{*Builtin("never"), time.Time{}, at(1, 0), false},
		{Schedule{period: "daily", repeat: 12}, at(1, 23), at(2, 1), true},
		{Schedule{period: "daily", calendar: true}, at(1, 23), at(2, 1), true},
		{Schedule{period: "weekly", calendar: true}, at(1, 0), at(6, 0), false},
		{Schedule{period: "weekly", calendar: true}, at(6, 0), at(7, 0), true},
	} {
		if got := c.schedule.Matches(c.last, c.now); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}
