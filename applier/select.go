package applier

import (
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier/internal/types/schedule"
	"example.com/pullet/internal/diag"
)

// selected reports whether the run's tags let n be applied.
func (t *Transaction) selected(n *node) bool {
	if slices.ContainsFunc(t.options.SkipTags, n.tagged) {
		return false
	}
	return len(t.options.Tags) == 0 || slices.ContainsFunc(t.options.Tags, n.tagged)
}

func (n *node) tagged(want string) bool {
	return slices.ContainsFunc(n.Tags, func(tag string) bool { return strings.EqualFold(tag, want) })
}

// schedule finds the schedule that n names, if any.
func (t *Transaction) schedule(n *node) (*schedule.Schedule, error) {
	name := n.Decl.String("schedule")
	if name == "" || n.role != primitive {
		return nil, nil
	}
	found := schedule.Builtin(name)
	if declared := t.find("Schedule", name); declared != nil {
		found, _ = declared.Impl.(*schedule.Schedule)
	}
	if found == nil {
		return nil, diag.Errorf(n.At, "Could not find schedule %s", name)
	}
	return found, nil
}

// due reports whether the schedule of n lets it be applied now.
func (t *Transaction) due(n *node) (bool, error) {
	if t.options.IgnoreSchedules {
		return true, nil
	}
	s, err := t.schedule(n)
	if s == nil {
		return true, err
	}
	lastChecked := t.remember().Checked[t.stateKey(n)]
	return s.Matches(lastChecked, time.Now()), nil
}

// markChecked uses up a scheduled resource's turn in this period, unless it had to wait.
func (t *Transaction) markChecked(n *node) {
	if n.Has("schedule") && n.waitsFor == nil {
		t.remember().Checked[t.stateKey(n)] = time.Now()
		t.state.dirty = true
	}
}
