package remote

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/internal/sys/fetch"
)

const (
	longestRetryAfter = 2 * time.Hour // a mistaken header must not silence a fleet for days
	longestBackoff    = 10 * time.Minute
	retries           = 3
	quietFormat       = 1
)

// Memory is what servers have shown of themselves, and asked of this host.
type Memory struct {
	// File, if set, keeps each Retry-After for the next process, such as a run from cron.
	File string

	mu       sync.Mutex
	habits   map[string]habits    // by repository
	quiet    map[string]time.Time // by server: no request before this time
	troubled map[string]time.Time // by server: since when it has been overloaded
}

type habits struct {
	version2At string // the HTTP address at which the repository speaks version 2
	firstKey   int    // the SSH keys before this one do not open it
}

type quietFile struct {
	Version int                  `json:"version"`
	Until   map[string]time.Time `json:"until"`
}

// lock takes the mutex, and reads the file on first use.
func (m *Memory) lock() (unlock func()) {
	m.mu.Lock()
	if m.habits == nil {
		m.habits, m.quiet, m.troubled = map[string]habits{}, map[string]time.Time{}, map[string]time.Time{}
		var saved quietFile
		if m.File != "" && atomicfile.ReadJSON(m.File, quietFormat, &saved) == nil {
			maps.Copy(m.quiet, saved.Until)
		}
	}
	return m.mu.Unlock
}

func (m *Memory) recall(r *Remote) habits {
	defer m.lock()()
	return m.habits[r.shown]
}

func (m *Memory) remember(r *Remote, h habits) {
	defer m.lock()()
	m.habits[r.shown] = h
}

// quietFor says how long the server is still to be left alone.
func (m *Memory) quietFor(server string, now time.Time) time.Duration {
	defer m.lock()()
	wait := m.quiet[server].Sub(now)
	if wait > longestRetryAfter { // the clock was set back
		return 0
	}
	return wait
}

// note learns from an answer when its server may be asked again, and reports whether that is worth waiting for.
func (m *Memory) note(server string, response *http.Response, now time.Time) (retry bool) {
	defer m.lock()()
	if !overloaded(response) {
		delete(m.troubled, server)
		return false
	}
	if wait, asked := retryAfter(response, now); asked {
		m.quiet[server] = now.Add(min(wait, longestRetryAfter))
		m.save(now)
		return true
	}
	// Half as long again as the trouble has lasted: the gaps grow, and a short outage stays short.
	if m.troubled[server].IsZero() {
		m.troubled[server] = now
	}
	wait := min(now.Sub(m.troubled[server])/2, longestBackoff)
	limited := response.StatusCode == http.StatusTooManyRequests
	if limited {
		wait = max(wait, time.Second)
	}
	m.quiet[server] = now.Add(wait)
	return limited
}

func (m *Memory) save(now time.Time) {
	maps.DeleteFunc(m.quiet, func(_ string, until time.Time) bool { return until.Before(now) })
	if m.File != "" && os.MkdirAll(filepath.Dir(m.File), 0o755) == nil {
		_ = atomicfile.WriteJSON(m.File, quietFile{quietFormat, m.quiet}) // this process obeys all the same
	}
}

func overloaded(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusForbidden: // how GitHub may say 429
		return response.Header.Get("Retry-After") != ""
	}
	return false
}

// retryAfter reads the header, as seconds or as a date by the server's own clock.
func retryAfter(response *http.Response, now time.Time) (time.Duration, bool) {
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		now = date
	}
	return until.Sub(now), true
}

// politely sends a request unless the server wants to be left alone. A wait within the timeout is sat out.
func (a Access) politely(client *fetch.Client, request *http.Request) (*http.Response, error) {
	server := request.URL.Host
	for attempt := 0; ; attempt++ {
		if err := a.awaitServer(request.Context(), server); err != nil {
			return nil, err
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		retry := a.Memory.note(server, response, time.Now())
		if !retry || attempt == retries {
			return response, nil
		}
		_ = response.Body.Close() // unread
		if request.GetBody != nil {
			request.Body, _ = request.GetBody() // it is in memory
		}
	}
}

func (a Access) awaitServer(ctx context.Context, server string) error {
	wait := a.Memory.quietFor(server, time.Now())
	if wait <= 0 {
		return nil
	}
	if wait > a.Timeout {
		until := time.Now().Add(wait).UTC().Format(time.TimeOnly)
		return fmt.Errorf("the server is overloaded or limits requests (429 or 503), so it is left alone until %s UTC", until)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
