package state

import (
	"fmt"
	"strings"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// The bits of a run's exit code, beyond the applier's 2.
const (
	ExitNothing = 1
	ExitFailed  = 4
	ExitStale   = 8
)

// Outcome is what a run came to.
type Outcome struct {
	// Applied is nil if there was nothing to apply.
	Applied *applier.Report
	// Behind says why that was not the wanted release, or is empty.
	Behind string
	// Harmed says that the wanted release was applied before, and did harm.
	Harmed bool
	// Unpublished says why the peers lack this host's exports, or is empty.
	Unpublished string
	// AlwaysNoop is the host's noop setting.
	AlwaysNoop bool
}

// Verdict is the state that a run leaves a host in.
type Verdict struct {
	State    string
	Reason   string
	ExitCode int
}

// Judge gives the verdict on a run. A failure outranks staleness, so that its alert does not clear while git is down.
func Judge(o Outcome) Verdict {
	if o.Applied == nil {
		return Verdict{mesh.Failed, o.Behind, ExitNothing}
	}
	v := JudgeApply(o.Applied, o.AlwaysNoop)
	if o.Applied.Error != "" {
		return v
	}
	for _, reason := range []string{o.Unpublished, o.Behind} {
		if reason != "" {
			v = v.Stale(reason)
		}
	}
	if o.Harmed {
		v.State, v.ExitCode = mesh.Failed, v.ExitCode|ExitFailed
	}
	return v
}

// Stale adds a reason why the host is not ok.
func (v Verdict) Stale(reason string) Verdict {
	if v.Reason != "" {
		reason += "; also, " + v.Reason
	}
	if v.State != mesh.Failed {
		v.State = mesh.Stale
	}
	if v.ExitCode != ExitNothing {
		v.ExitCode |= ExitStale
	}
	v.Reason = reason
	return v
}

// JudgeApply gives the verdict on an apply alone.
func JudgeApply(applied *applier.Report, alwaysNoop bool) Verdict {
	code := applied.ExitCode
	switch {
	case applied.Error != "":
		return Verdict{mesh.Failed, applied.Error, code}
	case code&ExitFailed != 0 && applied.Interrupted:
		return Verdict{mesh.Failed, firstFailure(applied), code | ExitStale}
	case applied.Interrupted:
		return Verdict{mesh.Stale, "the run was stopped before it had finished", code | ExitStale}
	case code&ExitFailed != 0:
		return Verdict{mesh.Failed, firstFailure(applied), code}
	case applied.FailedToGenerate:
		return Verdict{mesh.Failed, "a resource failed to generate others; 'pullet report' has the error", code}
	case len(applied.Waiting) > 0:
		first := applied.Waiting[0]
		return Verdict{mesh.Stale, fmt.Sprintf("%s waits: %s", first.Resource, first.Reason), code | ExitStale}
	case alwaysNoop && applied.Counts.Pending > 0:
		return Verdict{mesh.Stale, fmt.Sprintf("noop is set, and %d of its resources would change", applied.Counts.Pending), code}
	}
	return Verdict{mesh.OK, "", code}
}

// firstFailure gives the line that matters of the first resource that failed, and where that is declared.
func firstFailure(applied *applier.Report) string {
	for _, res := range applied.Resources {
		for _, event := range res.Events {
			if event.Status != applier.StatusFailure {
				continue
			}
			text := res.Resource + ": " + event.Summary()
			if at := diag.At(res.File, res.Line); at.Known() && !strings.HasSuffix(text, at.String()) {
				text += " " + at.String()
			}
			if more := applied.Counts.Failed - 1; more > 0 {
				text += fmt.Sprintf(" (and %d more)", more)
			}
			return text
		}
	}
	return "a resource failed"
}
