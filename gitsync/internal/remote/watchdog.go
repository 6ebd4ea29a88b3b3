package remote

import (
	"context"
	"fmt"
	"io"
	"time"
)

// longest bounds a transfer that keeps trickling.
const longest = 30 * time.Minute

// watchdog ends a context when a server falls silent, so a big, healthy download is not cut short.
type watchdog struct {
	timer   *time.Timer
	silence time.Duration
}

func watch(ctx context.Context, silence time.Duration) (context.Context, *watchdog, func()) {
	ctx, stop := context.WithTimeoutCause(ctx, longest, fmt.Errorf("still not done after %s", longest))
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{silence: silence}
	w.timer = time.AfterFunc(silence, func() { cancel(fmt.Errorf("no answer for %s", silence)) })
	return ctx, w, func() { w.timer.Stop(); cancel(nil); stop() }
}

func (w *watchdog) reader(r io.Reader) io.Reader { return fed{r, w} }

type fed struct {
	io.Reader
	dog *watchdog
}

func (f fed) Read(p []byte) (int, error) {
	f.dog.timer.Reset(f.dog.silence)
	n, err := f.Reader.Read(p)
	f.dog.timer.Reset(f.dog.silence)
	return n, err
}
