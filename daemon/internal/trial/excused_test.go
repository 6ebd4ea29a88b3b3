package trial

import (
	"slices"
	"testing"
)

func TestOnlyAnExcusedReleaseHandsOnItsHabitsBeforeItHasPassed(t *testing.T) {
	habits := []string{"Exec[restless]"}
	unpassed := Record{}.Begin("one", false).WithHabits(habits)
	if got := unpassed.Begin("two", false).Restless; got != nil {
		t.Errorf("a release that never passed hands on %v", got)
	}
	if got := unpassed.Excused().Begin("two", false).Restless; !slices.Equal(got, habits) {
		t.Errorf("a promoted release hands on %v", got)
	}
}
