package schedule

// Cause is why a run is made, in the words of the history.
type Cause string

// The causes.
const (
	Start    Cause = "start"
	Interval Cause = "interval"
	Retry    Cause = "retry"
	Request  Cause = "request" // through the control socket
	Order    Cause = "order"   // an operator's, through the mesh

	NewCommit   Cause = "new commit"
	ModuleMoved Cause = "a module moved"
	GitDown     Cause = "git is unreachable"
	GitBack     Cause = "git is back"

	Exports    Cause = "exports changed"
	OwnExports Cause = "own exports changed"
	Rollout    Cause = "rollout"
	SoakEnded  Cause = "end of soak"
	Rollback   Cause = "rollback"
	TurnFree   Cause = "turn"

	PauseChanged Cause = "pause changed"
	PinChanged   Cause = "pin changed"
	PauseExpired Cause = "pause expired"
	PinExpired   Cause = "pin expired"
	LeaseDue     Cause = "lease due"

	WatchOverflow Cause = "watch overflowed"

	// Drift alone causes a partial run.
	Drift Cause = "drift"
)

// Trigger is a reason to run.
type Trigger struct {
	Cause Cause
	By    string   // who signed an Order
	Paths []string // what has drifted
}
