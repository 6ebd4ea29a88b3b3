// Package webhook hears a git server say that there was a push. It reads nothing from the
// event: all that even a forged one could do is make the host ask git.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

const (
	largest          = 25 << 20 // the most that GitHub sends
	atOnce           = 16
	perSecond, burst = 5, 30 // for each sender
	mostSenders      = 1024
)

// Handler takes the events of GitHub, GitLab and Gitea.
type Handler struct {
	secretFile string
	pushed     func()
	places     chan struct{}

	mu      sync.Mutex
	senders map[string]*rate.Limiter
}

// New makes a handler that calls pushed, which must not block. The file is read at each event, so a new secret needs no reload.
func New(secretFile string, pushed func()) (*Handler, error) {
	h := &Handler{secretFile: secretFile, pushed: pushed, places: make(chan struct{}, atOnce), senders: map[string]*rate.Limiter{}}
	_, err := h.secret()
	return h, err
}

func (h *Handler) secret() ([]byte, error) {
	data, err := os.ReadFile(h.secretFile)
	if err != nil {
		return nil, fmt.Errorf("webhook.secret_file: %w", err)
	}
	secret := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if secret == "" || strings.ContainsAny(secret, "\r\n") {
		return nil, fmt.Errorf("webhook.secret_file: %s must hold a secret on one line", h.secretFile)
	}
	return []byte(secret), nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, text := h.judge(w, r)
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(status)
	_, _ = fmt.Fprintln(w, text) // the sender may have gone
}

func (h *Handler) judge(w http.ResponseWriter, r *http.Request) (status int, text string) {
	const tooLarge, tooMany = "the event is larger than 25 MiB", "too many events"
	switch {
	case r.Method != http.MethodPost:
		return http.StatusMethodNotAllowed, "this takes a git server's push events, by POST"
	case !h.admits(r.RemoteAddr):
		return http.StatusTooManyRequests, tooMany
	case r.ContentLength > largest:
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	select {
	case h.places <- struct{}{}:
		defer func() { <-h.places }()
	default:
		return http.StatusTooManyRequests, tooMany
	}

	secret, err := h.secret()
	if err != nil {
		return http.StatusInternalServerError, "this host cannot read its webhook.secret_file"
	}
	signature := hmac.New(sha256.New, secret)
	_, err = io.Copy(signature, http.MaxBytesReader(w, r.Body, largest))
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge:
		return http.StatusRequestEntityTooLarge, tooLarge
	case err != nil:
		return http.StatusBadRequest, "the event was cut short"
	case !proves(r.Header, secret, signature.Sum(nil)):
		return http.StatusUnauthorized, "the secret is missing or wrong"
	case !isPush(r.Header):
		return http.StatusOK, "the secret is right; this event is no push"
	}
	h.pushed()
	return http.StatusAccepted, "looking at git"
}

// admits keeps count for each address, so that a stranger's flood does not shut out the git server.
func (h *Handler) admits(remote string) bool {
	address, _, _ := net.SplitHostPort(remote) // net/http wrote it
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.senders) >= mostSenders {
		clear(h.senders)
	}
	if h.senders[address] == nil {
		h.senders[address] = rate.NewLimiter(perSecond, burst)
	}
	return h.senders[address].Allow()
}

// proves checks a signature of the body or, from GitLab, the secret itself.
func proves(header http.Header, secret, signature []byte) bool {
	same := func(name, want string) bool {
		a, b := sha256.Sum256([]byte(header.Get(name))), sha256.Sum256([]byte(want)) // so that not even the length shows
		return hmac.Equal(a[:], b[:])
	}
	digits := hex.EncodeToString(signature)
	return same("X-Hub-Signature-256", "sha256="+digits) || same("X-Gitea-Signature", digits) || same("X-Gitlab-Token", string(secret))
}

// isPush counts the making and deleting of a branch too.
func isPush(header http.Header) bool {
	events := []string{"push", "create", "delete", "Push Hook", "Tag Push Hook", "System Hook"}
	return slices.ContainsFunc([]string{"X-GitHub-Event", "X-Gitea-Event", "X-Gitlab-Event"}, func(name string) bool {
		return slices.Contains(events, header.Get(name))
	})
}
