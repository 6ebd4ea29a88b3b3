// Package crypt hashes passwords as the C library's crypt(3) does: DES, MD5, SHA-256, SHA-512 and bcrypt.
package crypt

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"hash"
	"strconv"
	"strings"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt with a given salt needs the bare cipher
)

const (
	alphabet  = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	maxRounds = 10_000_000
	maxCost   = 17
	maxKey    = 511
)

var (
	// ErrSetting reports a salt or password that crypt(3) refuses too.
	ErrSetting = errors.New("invalid salt")
	// ErrUnsupported reports a method or a cost that this package does not run.
	ErrUnsupported = errors.New("crypt with a method other than DES, $1$, $2a$, $2b$, $2x$, $2y$, $5$ and $6$, " +
		"more than 10,000,000 rounds or a cost over 17")
)

// Hash returns the hash of a password. The setting names the method and the salt, as in "$6$salt".
func Hash(password, setting string) (string, error) {
	if len(password) > maxKey || len(setting) < 2 ||
		strings.ContainsFunc(setting, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`!*:;\`, r) }) {
		return "", ErrSetting
	}
	if setting[0] != '$' {
		return desCrypt(password, setting)
	}
	method, salt, _ := strings.Cut(setting[1:], "$")
	switch method {
	case "1":
		return md5Crypt([]byte(password), salt), nil
	case "5", "6":
		return shaCrypt(method, []byte(password), salt)
	case "2a", "2b", "2x", "2y":
		return bcrypt(method, password, salt)
	case "y", "gy", "7", "3", "md5", "sha1":
		return "", ErrUnsupported
	}
	return "", ErrSetting
}

func sum(h hash.Hash, parts ...[]byte) []byte {
	for _, p := range parts {
		h.Write(p)
	}
	defer h.Reset()
	return h.Sum(nil)
}

func cycle(b []byte, n int) []byte { return bytes.Repeat(b, n/len(b)+1)[:n] }

func cutSalt(s string, most int) []byte {
	s, _, _ = strings.Cut(s, "$")
	return []byte(s[:min(len(s), most)])
}

// stretch runs the rounds that the MD5 and SHA methods share.
func stretch(h hash.Hash, digest, key, salt []byte, rounds int) []byte {
	for i := range rounds {
		first, last := digest, key
		if i%2 == 1 {
			first, last = key, digest
		}
		h.Reset()
		h.Write(first)
		if i%3 != 0 {
			h.Write(salt)
		}
		if i%7 != 0 {
			h.Write(key)
		}
		h.Write(last)
		digest = h.Sum(digest[:0])
	}
	return digest
}

// encode writes the digest's bytes three at a time in the given order, low bits first.
func encode(digest []byte, order []int) string {
	var out []byte
	for ; len(order) > 0; order = order[min(3, len(order)):] {
		group, bits := order[:min(3, len(order))], 0
		for _, i := range group {
			bits = bits<<8 | int(digest[i])
		}
		for range len(group) + 1 {
			out, bits = append(out, alphabet[bits&63]), bits>>6
		}
	}
	return string(out)
}

func md5Crypt(key []byte, setting string) string {
	salt, h := cutSalt(setting, 8), md5.New()
	parts := [][]byte{key, []byte("$1$"), salt, cycle(sum(h, key, salt, key), len(key))}
	for n := len(key); n > 0; n >>= 1 {
		if n&1 == 1 {
			parts = append(parts, []byte{0})
		} else {
			parts = append(parts, key[:1])
		}
	}
	digest := stretch(h, sum(h, parts...), key, salt, 1000)
	return "$1$" + string(salt) + "$" + encode(digest, []int{0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11})
}

func shaCrypt(method string, key []byte, setting string) (string, error) {
	prefix, rounds := "$"+method+"$", 5000
	if rest, ok := strings.CutPrefix(setting, "rounds="); ok {
		count, salt, closed := strings.Cut(rest, "$")
		n, err := strconv.Atoi(count)
		if err != nil || !closed || count[0] < '1' || n < 1000 {
			return "", ErrSetting
		}
		if n > maxRounds {
			return "", ErrUnsupported
		}
		prefix, rounds, setting = prefix+"rounds="+count+"$", n, salt
	}
	h, turn, tail := sha512.New(), 1, []int{63}
	if method == "5" {
		h, turn, tail = sha256.New(), 2, []int{31, 30}
	}
	salt := cutSalt(setting, 16)
	alternate := sum(h, key, salt, key)
	parts := [][]byte{key, salt, cycle(alternate, len(key))}
	for n := len(key); n > 0; n >>= 1 {
		if n&1 == 1 {
			parts = append(parts, alternate)
		} else {
			parts = append(parts, key)
		}
	}
	digest := sum(h, parts...)
	keyRun := cycle(sum(h, bytes.Repeat(key, len(key))), len(key))
	saltRun := cycle(sum(h, bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	digest = stretch(h, digest, keyRun, saltRun, rounds)

	var order []int
	third := len(digest) / 3
	for i := range third {
		for j := range 3 {
			order = append(order, i+(j+i*turn)%3*third)
		}
	}
	return prefix + string(salt) + "$" + encode(digest, append(order, tail...)), nil
}

func bcrypt(method, password, setting string) (string, error) {
	digits, encodedSalt, _ := strings.Cut(setting, "$")
	cost, err := strconv.ParseUint(digits, 10, 8)
	if err != nil || len(digits) != 2 || cost < 4 || cost > 31 || len(encodedSalt) < 22 {
		return "", ErrSetting
	}
	// 2x and 2a differ from 2b only for bytes with the high bit set, and 2a only for 0xff.
	if cost > maxCost || method == "2x" && strings.ContainsFunc(password, func(r rune) bool { return r > 127 }) ||
		method == "2a" && strings.Contains(password, "\xff") {
		return "", ErrUnsupported
	}
	encoding := base64.NewEncoding(alphabet[:2] + alphabet[12:] + alphabet[2:12]).WithPadding(base64.NoPadding)
	salt, err := encoding.DecodeString(encodedSalt[:22])
	if err != nil {
		return "", ErrSetting
	}
	key := append([]byte(password), 0)
	cipher, err := blowfish.NewSaltedCipher(key, salt)
	if err != nil {
		return "", err
	}
	for range 1 << cost {
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for i := range 3 * 64 {
		block := text[i%3*8:][:8]
		cipher.Encrypt(block, block)
	}
	return "$" + method + "$" + digits + "$" + encoding.EncodeToString(salt) + encoding.EncodeToString(text[:23]), nil
}
