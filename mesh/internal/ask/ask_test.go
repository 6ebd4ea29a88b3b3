package ask

import (
	"crypto/ed25519"
	"fmt"
	"testing"
	"time"

	"example.com/pullet/mesh/internal/secret"
)

func TestSeenStaysBoundedAndForgetsNothing(t *testing.T) {
	start := time.Unix(1e9, 0)
	seen := Seen{}
	var served []*signedRequest
	for i := range 3 * noncesPerSigner {
		r := &signedRequest{Request: Request{Issued: start.Add(time.Duration(i) * time.Millisecond)}, nonce: fmt.Sprint(i), signer: "key"}
		if seen.has(r) {
			t.Fatalf("request %d is new, and was taken for a replay", i)
		}
		seen.add(r)
		served = append(served, r)
	}
	if kept := len(seen["key"].Served); kept != noncesPerSigner {
		t.Errorf("%d requests are remembered", kept)
	}
	for _, clock := range []time.Duration{0, time.Hour} {
		seen.forget(start.Add(clock), true)
		for i, r := range served {
			if !seen.has(r) {
				t.Fatalf("after %s, request %d can be served again", clock, i)
			}
		}
	}
}

// FuzzOpen checks that nothing but the signed bytes passes as a request or an answer.
func FuzzOpen(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	request := SignAsHost(Request{Mesh: "m", Topic: "facts", From: "a", Body: []byte("question")}, key)
	genuine, err := openRequest("m", string(request))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(request))
	f.Add(signAnswer("m", key, string(request), nil, served, []byte("answer")))
	f.Fuzz(func(t *testing.T, raw string) {
		r, err := openRequest("m", raw)
		if err == nil && (r.Topic != "facts" || string(r.Body) != "question") {
			t.Errorf("passed as signed: %+v", r)
		}
		answer, err := OpenAnswer("m", genuine.signer, request, raw, secret.Box{})
		if err == nil && string(answer) != "answer" {
			t.Errorf("passed as the answer: %q", answer)
		}
	})
}
