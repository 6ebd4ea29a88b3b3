package drift

import (
	"slices"
	"testing"
	"time"
)

func at(d time.Duration) time.Time { return time.Unix(1e9, 0).Add(d) }

func TestAPlaceIsDueOnceItHasSettled(t *testing.T) {
	const ms = time.Millisecond
	type event struct {
		how  writing
		when time.Duration
	}
	for name, c := range map[string]struct {
		events []event
		want   time.Duration
	}{
		"one write":               {[]event{{ended, 0}}, 100 * ms},
		"a write and a chmod":     {[]event{{ended, 0}, {unknown, 80 * ms}}, 180 * ms},
		"never quiet":             {[]event{{ended, 0}, {ended, 550 * ms}}, 600 * ms},
		"a new file still open":   {[]event{{begun, 0}, {unknown, 10 * ms}}, 5 * time.Second},
		"a new file, closed late": {[]event{{begun, 0}, {ended, 2000 * ms}}, 2100 * ms},
	} {
		var p pace
		for _, e := range c.events {
			p = p.afterEvent(e.how, at(e.when))
		}
		if got := p.dueAt(time.Time{}).Sub(at(0)); got != c.want {
			t.Errorf("%s: due after %v, want %v", name, got, c.want)
		}
	}
}

func TestAPlaceWaitsForTheRestOfTheSameAct(t *testing.T) {
	const ms = time.Millisecond
	p := pace{}.afterEvent(ended, at(0))
	for nearby, want := range map[time.Duration]time.Duration{-50 * ms: 100 * ms, 90 * ms: 190 * ms, 590 * ms: 600 * ms} {
		if got := p.dueAt(at(nearby)).Sub(at(0)); got != want {
			t.Errorf("with an event elsewhere at %v: due after %v, want %v", nearby, got, want)
		}
	}
}

// mendsWithin gives the times of the mends, if someone undoes each after a delay.
func mendsWithin(span, delay time.Duration) (times []time.Duration, p pace) {
	for now := at(0); ; {
		p = p.afterEvent(ended, now)
		now = p.dueAt(time.Time{})
		if now.After(at(span)) {
			return times, p
		}
		times = append(times, now.Sub(at(0)).Truncate(time.Second))
		p = p.settled().afterMend(now)
		now = now.Add(delay)
	}
}

func TestAFightIsBackedOffFrom(t *testing.T) {
	const s = time.Second
	times, p := mendsWithin(3*time.Minute, 0)
	if want := []time.Duration{0, 0, 0, 0, 0, 5 * s, 15 * s, 35 * s, 75 * s, 155 * s}; !slices.Equal(times, want) || !p.inFight() {
		t.Errorf("mended at %v, want %v", times, want)
	}
	if times, _ = mendsWithin(24*time.Hour, time.Minute); len(times) > 35 {
		t.Errorf("against a job that runs each minute, %d mends in a day", len(times))
	}
	if _, p = mendsWithin(24*time.Hour, 10*time.Minute); p.inFight() {
		t.Error("edits that are ten minutes apart count as a fight")
	}
}

func TestANoisyPlaceIsCheckedLessOften(t *testing.T) {
	var p pace
	checks := 0
	for now := at(0); now.Before(at(time.Minute)); checks++ {
		now = p.afterEvent(ended, now).dueAt(time.Time{})
		p = p.afterFruitlessCheck(now)
	}
	if checks > 25 || p.inFight() {
		t.Errorf("%d checks in a minute, and a fight is %v", checks, p.inFight())
	}
}
