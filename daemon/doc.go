// Package daemon keeps a host converged. Serve is the loop. A Client reaches it, or does the
// same work itself when none is running.
//
// # Parts
//
// A server lasts as long as the process, and owns what a reload must not close: the control
// socket and the metrics port. An agent is the host under one set of settings; a reload makes
// a new one, and hands it what the old one kept. A pass is one run.
//
// The decisions are pure functions, tested in tables: schedule.Schedule.After says when to run,
// whatToFollow and state.State.Refusal what to apply, state.Judge how a run went, and
// state.StatusOf how the host stands. The code here gathers their inputs and acts on their answers.
//
// # Flow
//
// Services, such as the poller of git, put triggers in the loop's inbox. The loop folds each
// into its schedule, and makes a pass when one is due. A pass syncs with the mesh, reads the
// holds, finds the release to be on, compiles it, publishes, applies, and records the outcome.
// If the wanted release is no good it takes the last good one, and else the last catalog.
// hooks.go lists the places where other features join in.
//
// # Invariants
//
//   - Whoever compiles, applies, or changes the code folder or Vault's token holds the turn.
//     Status, pauses and polls never wait for it.
//   - Nothing but a complete, recorded pass of the wanted release makes a host ok.
//   - An attempt at a new release is on disk before it compiles, and again before it applies.
//   - The holds are read again at the last moment before the first change.
//   - Each pass has its own log. What happens beside it is not in its report.
package daemon
