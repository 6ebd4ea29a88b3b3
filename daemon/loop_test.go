package daemon

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"example.com/pullet/daemon/internal/schedule"
)

// bench is a worker whose runs take ten seconds of virtual time, and the loop that drives it.
type bench struct {
	*testing.T
	began   time.Time
	inbox   inbox
	hangups chan os.Signal

	mu       sync.Mutex
	runs     []string
	unwell   bool
	deadline time.Time
	reloads  bool
	ended    bool
}

func (b *bench) set(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *bench) runFor(ctx context.Context, t schedule.Trigger) (unwell bool) {
	b.set(func() {
		b.runs = append(b.runs, strings.TrimSpace(fmt.Sprint(time.Since(b.began).Round(time.Second), " ", t.Cause, " ", strings.Join(t.Paths, ","))))
		unwell = b.unwell
	})
	sleep(ctx, 10*time.Second)
	return unwell
}

func (b *bench) mend(ctx context.Context, t schedule.Trigger) { b.runFor(ctx, t) }
func (b *bench) rest(context.Context)                         {}

func (b *bench) deadlines() (all []schedule.Asked) {
	b.set(func() {
		if b.deadline.After(time.Now()) {
			all = append(all, schedule.Asked{Trigger: schedule.Trigger{Cause: schedule.PinExpired}, At: b.deadline})
		}
	})
	return all
}

func (b *bench) ask(cause schedule.Cause, paths ...string) {
	b.inbox.put(schedule.Asked{Trigger: schedule.Trigger{Cause: cause, Paths: paths}})
}

// until lets time pass, and checks the runs that began meanwhile.
func (b *bench) until(at time.Duration, want ...string) {
	b.Helper()
	time.Sleep(time.Until(b.began.Add(at)))
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(b.runs, want) {
		b.Errorf("by %s the runs were %q, want %q", at, b.runs, want)
	}
	b.runs = nil
}

func inVirtualTime(t *testing.T, story func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{T: t, began: time.Now(), hangups: make(chan os.Signal, 1)}
		b.inbox.ready = make(chan struct{}, 1)
		l := &loop{b, &b.inbox, schedule.New(5*time.Minute, 0, b.began), func() float64 { return 0 }}
		go func() {
			l.run(t.Context(), b.hangups, func() (reloads bool) {
				b.set(func() { reloads = b.reloads })
				return reloads
			})
			b.set(func() { b.ended = true })
		}()
		b.until(time.Second, "0s start")
		story(b)
	})
}

func TestLoopKeepsTheInterval(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		b.until(11*time.Minute, "5m0s interval", "10m0s interval")
	})
}

func TestLoopBacksOffAndRecovers(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		b.set(func() { b.unwell = true })
		b.until(7*time.Minute, "5m0s interval", "5m25s retry", "6m5s retry")
		b.set(func() { b.unwell = false })
		b.until(13*time.Minute, "7m15s retry", "12m15s interval")
	})
}

func TestTriggersDuringARunComeToOneMore(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		for range 1000 {
			b.ask(schedule.NewCommit)
			b.ask(schedule.Exports)
			b.ask(schedule.Drift, "/etc/motd")
		}
		b.until(4*time.Minute, "10s new commit")
	})
}

func TestDriftIsMendedBetweenRuns(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		b.ask(schedule.Drift, "/b")
		b.ask(schedule.Drift, "/a", "/b")
		b.until(6*time.Minute, "10s drift /a,/b", "5m0s interval")
	})
}

func TestAPinThatEndsDuringARunCausesAnother(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		b.until(time.Minute)
		b.set(func() { b.deadline = b.began.Add(65 * time.Second) })
		b.ask(schedule.PinChanged)
		b.until(4*time.Minute, "1m0s pin changed", "1m10s pin expired")
	})
}

func TestAClientsFailedRunIsRetried(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		b.until(time.Minute)
		b.inbox.put(schedule.Ran{Requested: true, Unwell: true})
		b.until(4*time.Minute, "1m15s retry")
	})
}

func TestOnlyAGoodReloadEndsTheLoop(t *testing.T) {
	inVirtualTime(t, func(b *bench) {
		b.hangups <- syscall.SIGHUP
		b.until(5*time.Minute+time.Second, "5m0s interval")
		b.set(func() { b.reloads = true })
		b.hangups <- syscall.SIGHUP
		b.until(time.Hour)
		b.set(func() {
			if !b.ended {
				b.Error("the loop goes on")
			}
		})
	})
}
