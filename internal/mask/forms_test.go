package mask

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestQuotedToAnyDepth(t *testing.T) {
	quotings := []func(string) string{
		strconv.Quote, strconv.QuoteToASCII,
		func(s string) string { text, _ := json.Marshal(s); return string(text) },
		func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" },
		func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'" },
		func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" },
		strings.NewReplacer(`\`, `\\`, `"`, `\"`, "#$", `\#$`, "#{", `\#{`, "\x1b", `\e`, "😀", `\u{1F600}`).Replace,
		strings.NewReplacer(`\`, `\\`, "$", `\$`, "<", `\<`, "&", `\&`, "😀", `\ud83d\ude00`).Replace,
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := "LEAK" + rapid.StringMatching(`[#${'"\\<&é😀\x1b\tnq ]{0,12}`).Draw(t, "middle") + "-TAIL"
		var s Set
		s.Add(secret)
		text := secret
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(quotings)-1), 1, 3).Draw(t, "quotings") {
			text = quotings[i](text)
		}
		if hidden := s.Hide("got " + text); strings.Contains(hidden, "LEAK") || strings.Contains(hidden, "TAIL") {
			t.Fatalf("%q became %q", text, hidden)
		}
	})
}

func TestPieces(t *testing.T) {
	const token, line = "LEAK-0123456789-abcdefghij-klmnopqrst-token", "cert /etc/ssl/web1.example.com.pem on web1.example.com with p&ss word"
	var s Set
	s.Add(token)
	s.Add(line)
	for text, want := range map[string]string{
		"unexpected token at '" + token[:32] + "'": "unexpected token at '[redacted]'",
		"at '" + token[5:37] + "'":                 "at '[redacted]'",
		"got " + token[:9] + "...":                 "got [redacted]...",
		"…" + token[30:] + " failed":               "…[redacted] failed",
		"output: " + token[:20]:                    "output: [redacted]",
		"?p=" + url.QueryEscape(line):              "?p=[redacted]",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"Compiled catalog for web1.example.com", "File[/etc/ssl/web1.example.com.pem]", "open '/etc/ssl/web1.example.com.pem'"} {
		if got := s.Hide(text); got != text {
			t.Errorf("%q only shares words with a secret, and became %q", text, got)
		}
	}
	if s.In("'" + token[:32] + "'") {
		t.Error("a piece counts as the secret, so an export that merely resembles one would be refused")
	}
}

func TestOldSecretsAreForgotten(t *testing.T) {
	var s Set
	for i := range 1200 {
		s.Add(fmt.Sprintf("rotated-%d-value", i))
		s.Add("lasting-value")
		s.Age()
	}
	if s.In("rotated-0-value") || !s.In("rotated-1199-value") || !s.In("lasting-value") {
		t.Error("the wrong secrets were forgotten")
	}
}

func FuzzHide(f *testing.F) {
	f.Add(`pa\ss"word-long-enough`, `"pa\\ss\"word-long…" \u{1F600} \ud83d\ude00 \x`)
	f.Fuzz(func(t *testing.T, secret, text string) {
		var s Set
		s.Add(secret)
		s.Hide(text)
		if len(strings.TrimSpace(secret)) >= MinLength && !s.In(text+secret) {
			t.Errorf("%q is not found", secret)
		}
	})
}

func BenchmarkHideAmongMany(b *testing.B) {
	var s Set
	for i := range 20_000 {
		s.Add(fmt.Sprintf("password = secret-number-%d", i))
	}
	for b.Loop() {
		s.Hide("/Stage[main]/Main/File[/etc/app/12.conf]/content: content changed 'password = old' to 'password = new'")
	}
}
