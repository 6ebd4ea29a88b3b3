package lib

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	cipherClass = class("OpenSSL::Cipher", ruby.ObjectClass)
	cipherError = class("OpenSSL::Cipher::CipherError", opensslError)
)

func init() {
	opensslModule.Define(func(t *table) { t.Nest(cipherClass) })
	cipherClass.Define(defineCipherSettings, defineCipher)
}

const gcmNonceSize, gcmTagSize = 12, 16

// An aesCipher is an OpenSSL::Cipher. Its mode is CBC, CTR or GCM.
type aesCipher struct {
	bits               int
	mode               string
	decrypts, unpadded bool
	key, iv            []byte
	authenticated, tag []byte // of GCM

	blocks  cipher.BlockMode // CBC's, once it has begun
	counter cipher.Stream    // that of the others
	ended   bool             // final has been called
	held    []byte           // CBC's unfinished block, or all of GCM's plain text
}

func pad(data []byte) []byte {
	n := aes.BlockSize - len(data)%aes.BlockSize
	return slices.Concat(data, bytes.Repeat([]byte{byte(n)}, n))
}

func unpad(data []byte) ([]byte, bool) {
	if len(data) == 0 {
		return nil, false
	}
	n := int(data[len(data)-1])
	if n == 0 || n > aes.BlockSize || !bytes.HasSuffix(data, bytes.Repeat([]byte{byte(n)}, n)) {
		return nil, false
	}
	return data[:len(data)-n], true
}

func (a *aesCipher) ivSize() int {
	if a.mode == "GCM" {
		return gcmNonceSize
	}
	return aes.BlockSize
}

func (a *aesCipher) reset() { a.blocks, a.counter, a.held, a.ended = nil, nil, nil, false }

func (a *aesCipher) block(in *interp) cipher.Block {
	block, err := aes.NewCipher(a.key)
	if err != nil {
		in.Raise(cipherError, "key not set")
	}
	return block
}

func (a *aesCipher) begin(in *interp) {
	switch {
	case a.ended && a.mode == "GCM":
		in.Raise(cipherError, "")
	case a.blocks != nil || a.counter != nil:
	case a.mode == "CTR":
		a.counter = cipher.NewCTR(a.block(in), a.iv)
	case a.mode == "GCM": // whose counter is at 2 for the first block of data
		a.counter = cipher.NewCTR(a.block(in), slices.Concat(a.iv, []byte{0, 0, 0, 2}))
	case a.decrypts:
		a.blocks = cipher.NewCBCDecrypter(a.block(in), a.iv)
	default:
		a.blocks = cipher.NewCBCEncrypter(a.block(in), a.iv)
	}
}

func (a *aesCipher) update(input []byte) []byte {
	if a.counter != nil {
		output := make([]byte, len(input))
		a.counter.XORKeyStream(output, input)
		if a.mode == "GCM" && a.decrypts {
			a.held = append(a.held, output...)
		} else if a.mode == "GCM" {
			a.held = append(a.held, input...)
		}
		return output
	}
	a.held = append(a.held, input...)
	ready := len(a.held)
	if a.decrypts && !a.unpadded {
		ready-- // the last block, which has the padding, waits for final
	}
	output := make([]byte, ready/aes.BlockSize*aes.BlockSize)
	a.blocks.CryptBlocks(output, a.held[:len(output)])
	a.held = a.held[len(output):]
	return output
}

func (a *aesCipher) final(in *interp) []byte {
	last := a.held
	a.held, a.ended = nil, true
	switch {
	case a.mode == "GCM":
		gcm, _ := cipher.NewGCM(a.block(in)) // AES always has the block size for it
		tag := gcm.Seal(nil, a.iv, last, a.authenticated)[len(last):]
		if a.decrypts && (len(a.tag) == 0 || !bytes.HasPrefix(tag, a.tag)) {
			in.Raise(cipherError, "")
		}
		a.tag = tag
		return nil
	case a.mode == "CTR" || a.unpadded && len(last) == 0:
		return nil
	case a.unpadded || a.decrypts && len(last) != aes.BlockSize:
		in.Raise(cipherError, "wrong final block length")
	case !a.decrypts:
		return a.update(pad(last))
	}
	a.blocks.CryptBlocks(last, last)
	plain, ok := unpad(last)
	if !ok {
		in.Raise(cipherError, "bad decrypt")
	}
	return plain
}

func defineCipherSettings(t *table) {
	self := state[*aesCipher]
	t.Nest(cipherError)
	t.Private("initialize", 1, 1, func(c *call) value {
		family, rest, _ := strings.Cut(strings.ToUpper(c.Text(0)), "-")
		size, mode, _ := strings.Cut(rest, "-")
		if family != "AES" || !hasWord("128 192 256", size) || !hasWord("CBC CTR GCM", mode) {
			c.Refuse("the cipher %s", c.Text(0))
		}
		a := &aesCipher{mode: mode, decrypts: true}
		a.bits, _ = strconv.Atoi(size)
		a.iv = make([]byte, a.ivSize())
		return setState(c, a)
	})
	for name, decrypts := range map[string]bool{"encrypt": false, "decrypt": true} {
		t.Def(name, 0, 0, func(c *call) value {
			self(c).decrypts, self(c).key = decrypts, nil // Ruby wants the key again
			return c.Send(c.Self, "reset")
		})
	}
	secret := func(name string, size func(*aesCipher) int, field func(*aesCipher) *[]byte) {
		t.Def(name+"_len", 0, 0, func(c *call) value { return ruby.Int(size(self(c))) })
		t.Def("random_"+name, 0, 0, func(c *call) value {
			return c.Send(c.Self, name+"=", c.Send(secureRandom, "bytes", ruby.Int(size(self(c)))))
		})
		t.Def(name+"=", 1, 1, func(c *call) value {
			if len(c.Text(0)) != size(self(c)) {
				c.Raise(ruby.ArgumentError, "%s must be %d bytes", name, size(self(c)))
			}
			*field(self(c)) = []byte(c.Text(0))
			self(c).reset()
			return c.Args[0]
		})
	}
	secret("key", func(a *aesCipher) int { return a.bits / 8 }, func(a *aesCipher) *[]byte { return &a.key })
	secret("iv", (*aesCipher).ivSize, func(a *aesCipher) *[]byte { return &a.iv })
	for name, set := range map[string]func(c *call){
		"padding=":   func(c *call) { self(c).unpadded = c.Int(0) == 0 },
		"auth_data=": func(c *call) { self(c).authenticated = []byte(c.Text(0)) },
		"auth_tag=":  func(c *call) { self(c).tag = []byte(c.Text(0)) },
	} {
		t.Def(name, 1, 1, func(c *call) value {
			a := self(c)
			if name != "padding=" && (a.mode != "GCM" || a.ended || name == "auth_tag=" && !a.decrypts) {
				c.Text(0)
				c.Raise(cipherError, "this cipher does not take %s now", name)
			}
			set(c)
			return c.Args[0]
		})
	}
}

func defineCipher(t *table) {
	self := state[*aesCipher]
	t.Def("reset", 0, 0, func(c *call) value {
		self(c).reset()
		return c.Self
	})
	t.Def("update", 1, 1, func(c *call) value {
		c.Grow(len(c.Text(0)))
		self(c).begin(c.Interp)
		return Binary(string(self(c).update([]byte(c.Text(0)))))
	})
	t.Def("final", 0, 0, func(c *call) value {
		self(c).begin(c.Interp)
		return Binary(string(self(c).final(c.Interp)))
	})
	t.Def("auth_tag", 0, 0, func(c *call) value {
		if len(self(c).tag) != gcmTagSize {
			c.Raise(cipherError, "retrieving the authentication tag failed")
		}
		return Binary(string(self(c).tag))
	})
}
