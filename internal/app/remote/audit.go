package remote

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	format    = 1
	auditFile = "operators.json"

	// Orders and readings are counted apart, so that no amount of reading pushes an order out.
	keptOfEach = 200
	// The same reading by the same operator within this time is one entry: an open page reads again and again.
	sameSitting = time.Hour
)

// audit is what operators have asked of this host, and how far it has got with their standing orders.
type audit struct {
	Version  int                 `json:"version"`
	Requests []api.SignedRequest `json:"requests"` // the newest first
	// Taken has the last standing order that was taken, by what it holds: "pause" or "pin".
	Taken map[string]takenOrder `json:"taken"`
}

type takenOrder struct {
	ID    uint64 `json:"id"`
	Error string `json:"error,omitempty"`
}

func (a *audit) add(r api.SignedRequest) {
	if !r.Order {
		i := slices.IndexFunc(a.Requests, func(old api.SignedRequest) bool {
			sameReading := !old.Order && old.Action == r.Action && old.Detail == r.Detail
			return sameReading && old.Signer == r.Signer && old.By == r.By && r.Time.Sub(old.Time) < sameSitting
		})
		if i >= 0 {
			r.Repeats = a.Requests[i].Repeats + 1
			a.Requests = slices.Delete(a.Requests, i, i+1)
		}
	}
	a.Requests = slices.Insert(a.Requests, 0, r)
	ofItsKind := 0
	a.Requests = slices.DeleteFunc(a.Requests, func(old api.SignedRequest) bool {
		if old.Order != r.Order {
			return false
		}
		ofItsKind++
		return ofItsKind > keptOfEach
	})
}

// withAudit lets use read or change the audit. It is read anew each time, because a
// command with no daemon may outlast a run; memory stands in only for a disk that fails.
func (s *Server) withAudit(use func(*audit) (changed bool)) {
	s.auditing.Lock()
	defer s.auditing.Unlock()
	path := s.path(auditFile)
	current := s.unsavedAudit
	if current == nil {
		current = &audit{}
		err := atomicfile.ReadJSON(path, format, current)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.Log.Printf(diag.Warning, "The record of operators' requests starts afresh: %v", err)
			_ = os.Rename(path, path+".damaged")
			current = &audit{}
		}
	}
	if current.Taken == nil {
		current.Taken = map[string]takenOrder{}
	}
	changed := use(current)
	if !changed {
		return
	}
	current.Version = format
	s.unsavedAudit = nil
	if err := atomicfile.WriteJSON(path, current); err != nil {
		s.Log.Printf(diag.Warning, "Operators' requests cannot be recorded: %v", err)
		s.unsavedAudit = current
	}
}

// record puts a request in the history and, if it is an order, in the log.
func (s *Server) record(r api.SignedRequest) {
	r.Time = time.Now()
	r.Detail = s.Mask.Hide(clip(r.Detail, 300))
	r.Error = s.Mask.Hide(clip(r.Error, 600))
	r.By = clip(r.By, 300)
	level := diag.Info
	if r.Order {
		level = diag.Notice
	}
	s.Log.Printf(level, "%s asks for %s, with the key %s", r.By, joinWords(r.Action, r.Detail), r.Signer)
	s.withAudit(func(a *audit) bool {
		a.add(r)
		return true
	})
}
