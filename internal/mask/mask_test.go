package mask

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHide(t *testing.T) {
	var s Set
	for _, secret := range []string{"hunter2", "er2-more", "line one\n  line two\n", `it's "odd"`, "on"} {
		s.Add(secret)
	}
	for text, want := range map[string]string{
		"a hunter2-more b":      "a [redacted] b",
		"+line two\n-line one":  "+[redacted]\n-[redacted]",
		`'it\'s "odd"'`:         "'[redacted]'",
		`{"v": "it's \"odd\""}`: `{"v": "[redacted]"}`,
		"turned on":             "turned on",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNoSecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[xyz]{4,6}`), 1, 4).Draw(t, "secrets")
		var s Set
		for _, secret := range secrets {
			s.Add(secret)
		}
		hidden := s.Hide(rapid.StringMatching(`[xyz ]{0,60}`).Draw(t, "text"))
		for _, secret := range secrets {
			if strings.Contains(hidden, secret) {
				t.Fatalf("%q is still in %q", secret, hidden)
			}
		}
	})
}
