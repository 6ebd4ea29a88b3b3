package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	body = `{"ref":"refs/heads/production"}`
	// printf %s "$body" | openssl dgst -sha256 -hmac hunter2
	signature = "86facba8f86403643436f70a7fb60b95a3a946e836fe0df39859963ba816419e"
)

func handler(t *testing.T, secret string, pushes *int) (*Handler, error) {
	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte(secret), 0o600); err != nil {
		t.Fatal(err)
	}
	return New(file, func() { *pushes++ })
}

func post(h *Handler, from string, content io.Reader, headers ...string) int {
	request := httptest.NewRequest(http.MethodPost, "/", content)
	request.RemoteAddr = from + ":1234"
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, request)
	return answer.Code
}

func TestEvents(t *testing.T) {
	for name, c := range map[string]struct {
		body    string
		headers []string
		want    int
	}{
		"GitHub":       {body, []string{"X-GitHub-Event", "push", "X-Hub-Signature-256", "sha256=" + signature}, 202},
		"Gitea":        {body, []string{"X-Gitea-Event", "push", "X-Gitea-Signature", signature}, 202},
		"GitLab":       {body, []string{"X-Gitlab-Event", "Push Hook", "X-Gitlab-Token", "hunter2"}, 202},
		"a ping":       {body, []string{"X-GitHub-Event", "ping", "X-Hub-Signature-256", "sha256=" + signature}, 200},
		"no secret":    {body, []string{"X-GitHub-Event", "push"}, 401},
		"wrong token":  {body, []string{"X-Gitlab-Event", "Push Hook", "X-Gitlab-Token", "hunter"}, 401},
		"altered body": {body + " ", []string{"X-Gitea-Event", "push", "X-Gitea-Signature", signature}, 401},
		"too large":    {strings.Repeat(" ", largest+1), []string{"X-Gitlab-Event", "Push Hook", "X-Gitlab-Token", "hunter2"}, 413},
	} {
		pushes := 0
		h, err := handler(t, "\ufeffhunter2 \r\n", &pushes)
		if err != nil {
			t.Fatal(err)
		}
		ofUnknownLength := io.MultiReader(strings.NewReader(c.body))
		got := post(h, "192.0.2.1", ofUnknownLength, c.headers...)
		if got != c.want || (pushes == 1) != (c.want == http.StatusAccepted) {
			t.Errorf("%s: status %d and %d looks, want status %d", name, got, pushes, c.want)
		}
	}
}

func TestAFloodDoesNotShutOutTheServer(t *testing.T) {
	pushes, refused := 0, 0
	h, _ := handler(t, "hunter2", &pushes)
	for range 1000 {
		if post(h, "192.0.2.66", strings.NewReader(body)) == http.StatusTooManyRequests {
			refused++
		}
	}
	post(h, "192.0.2.1", strings.NewReader(body), "X-Gitea-Event", "push", "X-Gitea-Signature", signature)
	if refused < 500 || pushes != 1 {
		t.Errorf("%d of 1000 were refused, and the server's push made %d looks", refused, pushes)
	}
}

func TestAnEmptySecretIsRefused(t *testing.T) {
	if _, err := handler(t, "\n", nil); err == nil {
		t.Error("any event without a token would pass")
	}
}
