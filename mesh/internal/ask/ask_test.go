package ask

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/pullet/mesh/internal/record"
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

// testdata/format-1 is a request and its sealed answer, under a key made from zeros. It is never changed.
func TestFormat1StillOpens(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	box, _ := secret.BoxOf(key)
	request, err := os.ReadFile("testdata/format-1/request")
	sealed, unread := os.ReadFile("testdata/format-1/answer")
	if err := errors.Join(err, unread); err != nil {
		t.Fatal(err)
	}
	r, err := openRequest("m", string(request))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(r.Topic, string(r.Body), r.Hosts, r.From, r.Issued.Unix(), r.byOperator, slices.Equal(r.SealTo, box.Public()))
	if got != "report 7 [a b] laptop 1000000000 true true\n" {
		t.Errorf("the request reads %s", got)
	}
	answer, err := OpenAnswer("m", record.Fingerprint(key.Public().(ed25519.PublicKey)), request, string(sealed), box)
	if string(answer) != "run 7" {
		t.Errorf("the answer reads %q, %v", answer, err)
	}
}
