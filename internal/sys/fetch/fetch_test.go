package fetch

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/gittest"
)

func get(t *testing.T, silence time.Duration, address string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := NewClient(silence, nil, nil).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func TestAHungHandshakeLeavesNoSocket(t *testing.T) {
	closed := make(chan struct{})
	address := gittest.Listen(t, func(conn net.Conn) {
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		if _, err := io.Copy(io.Discard, conn); err != nil {
			t.Errorf("the client never hung up: %v", err)
		}
		close(closed)
	})
	_, err := get(t, 500*time.Millisecond, "https://"+address)
	if err == nil {
		t.Error("a silent server gave an answer")
	}
	<-closed
}

func TestABodyThatStalls(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	_, err := get(t, 200*time.Millisecond, server.URL)
	if err == nil || !strings.Contains(err.Error(), "no answer for 200ms") {
		t.Errorf("got %v", err)
	}
}
