package vault

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
)

const denial = `{"errors":["1 error occurred:\n\t* permission denied\n\n"]}`

// Only Vault's own word, to a token that it honours, says that a secret is absent or closed.
func TestUnknownIsNotAbsent(t *testing.T) {
	for name, c := range map[string]struct {
		code      int
		body      string
		tokenDead bool
		want      error // nil is any other error
	}{
		"Vault denies the path":      {403, denial, false, ErrDenied},
		"Vault has no such secret":   {404, `{"errors":[]}`, false, ErrNotFound},
		"Vault has no such mount":    {404, `{"errors":["no handler for route"]}`, false, ErrNotFound},
		"the token is revoked":       {403, denial, true, nil},
		"a proxy forbids":            {403, "<html>permission denied</html>", false, nil},
		"a gateway forbids, in JSON": {403, `{"message":"Forbidden"}`, false, nil},
		"a proxy has no route":       {404, "404 page not found", false, nil},
		"or says so with no body":    {404, "", false, nil},
		"or in JSON":                 {404, `{"message":"no Route matched"}`, false, nil},
		"a proxy's empty page":       {200, "", false, nil},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/lookup-self") && !c.tokenDead {
				_, _ = fmt.Fprint(w, `{"data":{"ttl":0}}`)
				return
			}
			w.WriteHeader(c.code)
			_, _ = fmt.Fprint(w, c.body)
		}))
		k := NewKeeper(Options{Interval: time.Minute, Timeout: time.Minute})
		_, err := k.Read(t.Context(), Login{Address: server.URL, Method: Token, Secret: "a-token"}, "", "secret/app")
		server.Close()
		if err == nil || errors.Is(err, ErrDenied) != errors.Is(c.want, ErrDenied) || errors.Is(err, ErrNotFound) != errors.Is(c.want, ErrNotFound) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// olderVault says no more than "permission denied" of a token that it has revoked. Its wrapping token works once.
type olderVault struct {
	token, reads, unwraps atomic.Int32
	stalled               atomic.Bool
	slowUnwrap            time.Duration
}

func (v *olderVault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/wrapping/lookup") && v.stalled.Load():
		http.Error(w, `{"errors":["Vault is sealed"]}`, http.StatusServiceUnavailable)
	case strings.HasSuffix(path, "/wrapping/lookup"):
		_, _ = fmt.Fprint(w, `{"data":{}}`)
	case strings.HasSuffix(path, "/unwrap") && v.unwraps.Add(1) > 1:
		http.Error(w, `{"errors":["wrapping token is not valid or does not exist"]}`, http.StatusBadRequest)
	case strings.HasSuffix(path, "/unwrap"):
		time.Sleep(v.slowUnwrap)
		_, _ = fmt.Fprint(w, `{"data":{"secret_id":"the-secret-id"}}`)
	case strings.HasSuffix(path, "/login"):
		_, _ = fmt.Fprintf(w, `{"auth":{"client_token":"token-%d","lease_duration":86400}}`, v.token.Add(1))
	case r.Header.Get("X-Vault-Token") != fmt.Sprint("token-", v.token.Load()):
		http.Error(w, denial, http.StatusForbidden)
	case !strings.HasSuffix(path, "/creds/app"):
		_, _ = fmt.Fprint(w, `{"data":{}}`)
	default:
		_, _ = fmt.Fprintf(w, `{"lease_id":"db/1","lease_duration":3600,"data":{"n":%d}}`, v.reads.Add(1))
	}
}

func (v *olderVault) login(t *testing.T, wrapped bool) Login {
	server := httptest.NewServer(v)
	t.Cleanup(server.Close)
	return Login{Address: server.URL, Method: AppRole, Mount: "auth/approle", Role: "role", Secret: "given", Wrapped: wrapped}
}

func TestARevokedTokenIsReplacedWithItsLease(t *testing.T) {
	var v olderVault
	login, k := v.login(t, false), NewKeeper(Options{Interval: time.Minute, Timeout: time.Minute})
	for _, want := range []string{`{"n":1}`, `{"n":2}`} {
		if got, err := k.Read(t.Context(), login, "", "db/creds/app"); string(got) != want {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
		k.Reset()
		v.token.Add(1)
	}
}

func TestAWrappedSecretIDIsNotLost(t *testing.T) {
	v := olderVault{slowUnwrap: 1200 * time.Millisecond}
	login, file := v.login(t, true), filepath.Join(t.TempDir(), "vault.json")
	read := func(timeout time.Duration) error {
		_, err := NewKeeper(Options{File: file, Interval: time.Minute, Timeout: timeout}).Read(t.Context(), login, "", "db/creds/app")
		return err
	}
	v.stalled.Store(true)
	if err := read(time.Minute); err == nil || v.unwraps.Load() > 0 {
		t.Fatalf("it spent the token on a Vault that is down: %v", err)
	}
	v.stalled.Store(false)
	_ = read(time.Second) // the unwrap outlasts the timeout; on a busy machine, so may any other step
	if err := read(time.Minute); err != nil {
		t.Fatalf("after a slow unwrap: %v", err)
	}
	if err := os.WriteFile(file, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := read(time.Minute); err != nil {
		t.Fatalf("after damage to the state: %v", err)
	}
	if err := os.RemoveAll(filepath.Dir(file)); err != nil {
		t.Fatal(err)
	}
	if err := read(time.Minute); err == nil || !strings.Contains(err.Error(), "put a new one") {
		t.Errorf("with every copy gone: %v", err)
	}
}

func TestAStoredSecretIDOpens(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		var v olderVault
		v.unwraps.Store(1) // the wrapping token is spent
		k := NewKeeper(Options{File: filepath.Join(stateDir, "vault.json"), Interval: time.Minute, Timeout: time.Minute})
		if _, err := k.Read(t.Context(), v.login(t, true), "", "db/creds/app"); err != nil {
			t.Error(err)
		}
	})
}
