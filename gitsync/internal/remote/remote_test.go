package remote

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
)

func TestNoProxy(t *testing.T) {
	const list = "Inside.example, .corp.test,10.0.0.0/8 [::1] other.test:8080"
	for host, want := range map[string]bool{
		"inside.example": true, "git.inside.example:443": true, "notinside.example": false, "corp.test": true, "a.corp.test": true,
		"10.1.2.3": true, "11.1.2.3": false, "[::1]:80": true, "other.test:8080": true, "other.test": false, "127.0.0.1": false,
	} {
		if got := excepted(list, &url.URL{Host: host}); got != want {
			t.Errorf("%s is excepted: %t, want %t", host, got, want)
		}
	}
}

func TestGapsGrowWhileAServerIsOverloaded(t *testing.T) {
	var memory Memory
	start := time.Now()
	requests := 0
	for now := start; now.Sub(start) < 2*time.Hour; now = now.Add(time.Minute) {
		if memory.quietFor("server", now) <= 0 {
			requests++
			memory.note("server", &http.Response{StatusCode: http.StatusServiceUnavailable}, now)
		}
	}
	if requests < 12 || requests > 24 {
		t.Errorf("120 polls made %d requests", requests)
	}
}

func TestThePathIsSentAsGitSendsIt(t *testing.T) {
	for address, want := range map[string]string{
		"ssh://git@host:2222/~/control": "~/control", "ssh://host/~ops/control": "~ops/control", "ssh://host/srv/a%20b": "/srv/a b",
		"git@host:org/control.git": "org/control.git", "host:/srv/control": "/srv/control",
	} {
		r, err := Access{}.Parse(address)
		if err != nil || r.serverPath() != want {
			t.Errorf("%s gives %q (%v), want %q", address, r.serverPath(), err, want)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	const hash = "0123456789012345678901234567890123456789"
	f.Add([]byte("000eversion 2\n0000003a" + hash + " refs/heads/a\n0000000dpackfile\n0009\x01PACK0000"))
	f.Add([]byte("0044" + hash + " refs/heads/a\x00side-band\n00000008NAK\nPACK"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		s := &session{link: streamLink{io.Discard, newPackets(bytes.NewReader(answer))}, prefixes: []string{Branches}}
		_ = s.converse(func(refs Refs) Pack {
			pack := Pack{To: io.Discard}
			for name, ref := range refs {
				if !Wanted(name, s.prefixes) {
					t.Errorf("%q was not asked for", name)
				}
				pack.Wants = append(pack.Wants, ref.Object)
			}
			return pack
		})
	})
}

func TestAStoredRetryAfterOpens(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		memory := Memory{File: stateDir + "/code/quiet.json"}
		asked := time.Date(2026, time.December, 31, 5, 0, 0, 0, time.UTC)
		if wait := memory.quietFor("git.example.test", asked); wait != 2*time.Minute {
			t.Errorf("it waits %v", wait)
		}
	})
}
