package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh"
)

const (
	mostPending = 1000
	giveUpAfter = 24 * time.Hour
	postLimit   = 10 * time.Second
	flushLimit  = 2 * time.Second
)

// Notifier posts one host's events, in order. A nil Notifier posts nothing.
type Notifier struct {
	URL      string
	Reporter string
	Path     string // where undelivered events outlast a restart
	Log      diag.Log
	// Trouble hears why events are not being delivered, and nil once they are.
	Trouble func(error)

	mu      sync.Mutex
	loaded  bool
	changed bool
	state   saved
	wake    chan struct{}
}

type saved struct {
	Version int     `json:"version"`
	Own     string  `json:"own,omitempty"` // this host's state, as last posted
	Pending []Event `json:"pending"`
}

// lock also loads the file, the first time.
func (n *Notifier) lock() (unlock func()) {
	n.mu.Lock()
	if !n.loaded {
		n.loaded = true
		n.wake = make(chan struct{}, 1)
		if err := atomicfile.ReadJSON(n.Path, format, &n.state); err != nil {
			n.state = saved{} // there is none, or none that can be believed
		}
	}
	return n.mu.Unlock
}

// Own notes how this host stands, and queues an event if that is news. It waits for no network.
func (n *Notifier) Own(previousState string, host mesh.Host) {
	if n == nil || waitsItsTurn(host) {
		return
	}
	defer n.lock()()
	if n.state.Own != "" {
		previousState = n.state.Own
	}
	if previousState != host.State {
		n.state.Own = host.State
		n.queue(hostEvent(host).stamp(n.Reporter, previousState))
	}
}

// queue is called under the lock. When too many wait, the oldest make way.
func (n *Notifier) queue(e Event) {
	n.state.Pending = append(n.state.Pending, e)
	n.state.Pending = n.state.Pending[max(len(n.state.Pending)-mostPending, 0):]
	n.changed = true
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// Serve posts events until ctx ends, with pauses that double while the URL fails. node is nil without a mesh.
func (n *Notifier) Serve(ctx context.Context, node *mesh.Node) {
	const firstPause, longestPause = time.Second, 5 * time.Minute
	n.lock()()
	var watching sync.WaitGroup
	if node != nil {
		watching.Go(func() { n.watch(ctx, node) })
	}
	pause := firstPause
	for ctx.Err() == nil {
		var retry <-chan time.Time
		err := n.deliver(ctx)
		if err == nil {
			pause = firstPause
		} else {
			retry = time.After(max(pause, min(askedToWait(err), longestPause)))
			pause = min(2*pause, longestPause)
		}
		n.rest(ctx, retry)
	}
	watching.Wait()
	n.save()
}

// rest waits for the time to retry or, if nothing failed, for an event. Events that come meanwhile are only saved.
func (n *Notifier) rest(ctx context.Context, retry <-chan time.Time) {
	for {
		select {
		case <-n.wake:
			if retry == nil {
				return
			}
			n.save()
		case <-retry:
			return
		case <-ctx.Done():
			return
		}
	}
}

// Flush is for a command with no daemon, once its work is done. What it cannot post in a moment is left to the next command.
func (n *Notifier) Flush() {
	if n == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
	defer cancel()
	_ = n.deliver(ctx) // Trouble has heard of it
}

// deliver posts what is pending, and stops at the first event that should be tried again.
func (n *Notifier) deliver(ctx context.Context) error {
	defer n.save()
	n.save()
	for {
		unlock := n.lock()
		pending := slices.Clone(n.state.Pending[:min(len(n.state.Pending), 1)])
		unlock()
		if len(pending) == 0 {
			return nil
		}
		event := pending[0]
		err := n.post(ctx, event)
		if errors.Is(ctx.Err(), context.Canceled) && err != nil {
			return err // the daemon is stopping, which is no fault of the URL's
		}
		n.Trouble(err)
		refused, isRefusal := errors.AsType[*refusal](err)
		hopeless := isRefusal && refused.isFinal() || time.Since(event.Time) > giveUpAfter
		if err != nil && !hopeless {
			return err
		}
		if err != nil {
			n.Log.Printf(diag.Warning, "An event is dropped: %s", event.Text)
		}
		unlock = n.lock()
		n.state.Pending = slices.DeleteFunc(n.state.Pending, func(e Event) bool { return e.ID == event.ID })
		n.changed = true
		unlock()
	}
}

// save is content to fail: a full disk is just when an event must still go out.
func (n *Notifier) save() {
	unlock := n.lock()
	state, changed := n.state, n.changed
	state.Version = format
	state.Pending = slices.Clone(state.Pending)
	n.changed = false
	unlock()
	if changed && os.MkdirAll(filepath.Dir(n.Path), 0o700) == nil {
		_ = atomicfile.WriteJSON(n.Path, state)
	}
}

// refusal is an answer other than success.
type refusal struct {
	status int
	wait   time.Duration
}

func (r *refusal) Error() string {
	return fmt.Sprintf("notify.url answers %d %s", r.status, http.StatusText(r.status))
}

// isFinal reports whether the fault is in this one event, which would otherwise hold up all that follow.
func (r *refusal) isFinal() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}

func askedToWait(err error) time.Duration {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.wait
	}
	return 0
}

// post never quotes the URL, which is often a secret.
func (n *Notifier) post(ctx context.Context, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, postLimit)
	defer cancel()
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("notify.url is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "pullet")
	// A redirect would turn the POST into a GET, and lose the event unnoticed.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("notify.url cannot be reached: %w", err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // so that the connection can be used again
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return &refusal{response.StatusCode, time.Duration(seconds) * time.Second}
}
