//go:build race

package mesh

import "runtime"

// Go fires all the timers of a synctest bubble under one context of the race detector, which
// can crash when two threads do so at once. Races are found by the order of events, so one thread finds them too.
func init() { runtime.GOMAXPROCS(1) }
