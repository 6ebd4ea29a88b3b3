package lib

import (
	"encoding/base64"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
)

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

var base64Module = module("Base64")

func init() {
	base64Module.Define(defineBase64)
	ruby.Export(base64Module)
	ruby.Provide("base64")
}

func urlBase64(padded bool) *base64.Encoding {
	if padded {
		return base64.URLEncoding
	}
	return base64.RawURLEncoding
}

func base64Lines(s string, bytesPerLine int) string {
	var out []byte
	for line := range slices.Chunk([]byte(s), bytesPerLine) {
		out = append(base64.StdEncoding.AppendEncode(out, line), '\n')
	}
	return string(out)
}

// decode64 skips whatever is not a digit, and stops at padding.
func decode64(s string) value {
	var digits []byte
	for i := 0; i < len(s) && (s[i] != '=' || len(digits)%4 < 2); i++ {
		if strings.IndexByte(base64Alphabet, s[i]) >= 0 {
			digits = append(digits, s[i])
		}
	}
	out, _ := base64.RawStdEncoding.AppendDecode(nil, digits) // the only fault left is a last lone digit, which Ruby drops
	return Binary(string(out))
}

func strictDecode64(in *interp, s string) value {
	out, err := base64.StdEncoding.Strict().DecodeString(s)
	if err != nil || strings.ContainsAny(s, "\r\n") {
		in.Raise(ruby.ArgumentError, "invalid base64")
	}
	return Binary(string(out))
}

func defineBase64(t *table) {
	grown := func(c *call) string {
		c.Grow(len(c.Text(0)) * 4 / 3)
		return c.Text(0)
	}
	t.Function("encode64", 1, 1, func(c *call) value { return str(base64Lines(grown(c), 45)) })
	t.Function("decode64", 1, 1, func(c *call) value { return decode64(c.Text(0)) })
	t.Function("strict_encode64", 1, 1, func(c *call) value { return str(base64.StdEncoding.EncodeToString([]byte(grown(c)))) })
	t.Function("strict_decode64", 1, 1, func(c *call) value { return strictDecode64(c.Interp, c.Text(0)) })
	t.Function("urlsafe_encode64", 1, 2, func(c *call) value {
		return str(urlBase64(c.Named(1, "padding").Option("padding") != ruby.False).EncodeToString([]byte(grown(c))))
	})
	t.Function("urlsafe_decode64", 1, 1, func(c *call) value {
		s := strings.NewReplacer("-", "+", "_", "/").Replace(c.Text(0))
		if !strings.HasSuffix(s, "=") {
			s += "==="[:-len(s)&3]
		}
		return strictDecode64(c.Interp, s)
	})
}
