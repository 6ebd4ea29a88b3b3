package vault

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A 500 is Vault's own trouble. It must neither quarantine a secret id nor cost a good lease.
func TestAPassingFault(t *testing.T) {
	var faulty atomic.Bool
	var reads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case faulty.Load():
			http.Error(w, `{"errors":["internal error"]}`, http.StatusInternalServerError)
		case strings.HasSuffix(r.URL.Path, "/login"):
			_, _ = fmt.Fprint(w, `{"auth":{"client_token":"the-token","lease_duration":3600}}`)
		default:
			_, _ = fmt.Fprintf(w, `{"lease_id":"db/1","lease_duration":3600,"renewable":true,"data":{"n":%d}}`, reads.Add(1))
		}
	}))
	defer server.Close()
	k := NewKeeper(Options{Interval: time.Minute, Timeout: time.Minute})
	login := Login{Address: server.URL, Method: AppRole, Mount: "auth/approle", Role: "role", Secret: "secret-id"}
	for i, step := range []struct {
		faulty bool
		want   string
	}{{true, ""}, {false, `{"n":1}`}, {true, `{"n":1}`}} {
		faulty.Store(step.faulty)
		if got, err := k.Read(t.Context(), login, "", "db/creds/app"); string(got) != step.want {
			t.Fatalf("run %d: got %s (%v), want %s", i, got, err, step.want)
		}
		k.Reset()
	}
}
