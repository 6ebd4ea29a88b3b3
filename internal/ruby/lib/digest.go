package lib

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib/crypt"
)

// maxKDFWork bounds iterations times blocks of PBKDF2 to a few seconds.
const maxKDFWork = 10_000_000

var (
	digestModule  = module("Digest")
	digestBase    = class("Digest::Base", ruby.ObjectClass)
	opensslModule = module("OpenSSL")
	opensslDigest = class("OpenSSL::Digest", digestBase)
	hmacClass     = class("OpenSSL::HMAC", ruby.ObjectClass)
	kdfModule     = module("OpenSSL::KDF")
	pkcs5Module   = module("OpenSSL::PKCS5")
	opensslRandom = module("OpenSSL::Random")
	zlibModule    = module("Zlib")
)

func init() {
	digestModule.Define(func(t *table) {
		t.Nest(digestBase)
		for name := range strings.FieldsSeq("MD5 SHA1 SHA2 SHA256 SHA384 SHA512") {
			t.Nest(class("Digest::"+name, digestBase))
		}
		t.Static("hexencode", 1, 1, func(c *call) value { return str(hex.EncodeToString([]byte(c.Text(0)))) })
	})
	digestBase.Define(defineDigestClass, defineDigest)
	opensslModule.Define(func(t *table) {
		t.Nest(opensslDigest, hmacClass, kdfModule, pkcs5Module, opensslRandom, opensslError, x509Module, pkeyModule)
	})
	ruby.Kernel.Define(func(t *table) {
		t.Private("Digest", 1, 1, func(c *call) value { return c.Send(digestModule, "const_get", c.Args[0]) })
	})
	opensslDigest.Define(func(t *table) {
		t.Def("name", 0, 0, func(c *call) value { return str(state[*digest](c).name) })
		for name := range strings.FieldsSeq("MD5 SHA1 SHA224 SHA256 SHA384 SHA512") {
			t.Nest(class("OpenSSL::Digest::"+name, opensslDigest))
		}
	})
	hmacClass.Define(defineHMAC, defineDigest)
	kdfModule.Define(defineKDF)
	pkcs5Module.Define(definePKCS5)
	opensslRandom.Define(func(t *table) {
		t.Static("random_bytes pseudo_bytes", 1, 1, func(c *call) value { return c.Forward(secureRandom, "bytes", 0) })
	})
	zlibModule.Define(defineZlib)
	ruby.StringClass.Define(func(t *table) { t.Def("crypt", 1, 1, cryptString) })
	ruby.Export(digestModule, opensslModule, zlibModule)
	ruby.Provide("digest digest/md5 digest/sha1 digest/sha2 openssl openssl/digest zlib")
}

// A digest is an algorithm, with the state of the input so far.
type digest struct {
	name  string
	hash  func() hash.Hash
	state hash.Hash // nil before any input
}

func (d *digest) Copy() any {
	copied := *d
	copied.state, _ = d.running().(hash.Cloner).Clone() // each of these algorithms can
	return &copied
}

func (d *digest) running() hash.Hash {
	if d.state == nil {
		d.state = d.hash()
	}
	return d.state
}

func (d *digest) add(text string) { d.running().Write([]byte(text)) }
func (d *digest) sum() []byte     { return d.running().Sum(nil) }

// algorithm reads a digest, or the name of one.
func algorithm(in *interp, v value) *digest {
	if d, ok := dataOf[*digest](v); ok {
		return &digest{name: d.name, hash: d.hash}
	}
	name := strings.NewReplacer("SHA-", "SHA", "SHA2-", "SHA").Replace(strings.ToUpper(in.ToStr(v).Text()))
	build, ok := map[string]func() hash.Hash{
		"MD5": md5.New, "SHA1": sha1.New, "SHA224": sha256.New224, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New,
		"SHA512-256": sha512.New512_256, "SHA3-256": func() hash.Hash { return sha3.New256() }, "SHA3-512": func() hash.Hash { return sha3.New512() },
	}[name]
	if !ok {
		in.Refuse("the digest %s", name)
	}
	return &digest{name: name, hash: build}
}

// sumForms gives the ways to write a sum, by the names of the methods that do so.
func sumForms() map[string]func([]byte) value {
	return map[string]func([]byte) value{
		"digest":       func(sum []byte) value { return Binary(string(sum)) },
		"hexdigest":    func(sum []byte) value { return str(hex.EncodeToString(sum)) },
		"base64digest": func(sum []byte) value { return str(base64.StdEncoding.EncodeToString(sum)) },
	}
}

// newDigest makes the state for a class, and returns the arguments that its name did not need.
func newDigest(c *call, of *ruby.Class, args []value) (*digest, []value) {
	for of.Super != nil && !strings.Contains(of.Name, "Digest") {
		of = of.Super
	}
	switch name := of.Name[strings.LastIndexByte(of.Name, ':')+1:]; name {
	case "Digest":
		needArgs(c, 1, 2)
		return algorithm(c.Interp, at(args, 0)), args[1:]
	case "SHA2":
		if c.Name == "initialize" && len(args) > 0 {
			signature(among(ruby.Int(256), ruby.Int(384), ruby.Int(512)))(c)
			return algorithm(c.Interp, str("SHA"+strconv.Itoa(c.Int(0)))), nil
		}
		return algorithm(c.Interp, str("SHA256")), args
	default:
		return algorithm(c.Interp, str(name)), args
	}
}

func defineDigestClass(t *table) {
	t.Private("initialize", 0, 2, func(c *call) value {
		d, rest := newDigest(c, ruby.ClassOf(c.Self), c.Args)
		if len(rest) > 1 || len(rest) > 0 && !c.IsA(c.Self, opensslDigest) {
			c.Raise(ruby.ArgumentError, "wrong number of arguments (given %d)", len(c.Args))
		}
		if len(rest) > 0 {
			d.add(c.ToStr(rest[0]).Text())
		}
		return setState(c, d)
	})
	for name, render := range sumForms() {
		t.Static(name, 1, many, func(c *call) value {
			if c.Self == opensslDigest {
				needArgs(c, 2, 2)
			} else if len(c.Args) > 1 {
				c.Refuse("%s with arguments for the digest itself", c.Name)
			}
			d, rest := newDigest(c, c.Self.(*ruby.Class), c.Args)
			d.add(c.ToStr(at(rest, 0)).Text())
			return render(d.sum())
		})
	}
	t.Static("file", 1, 1, func(c *call) value { return c.Forward(c.Send(c.Self, "new"), "file", 0) })
	t.Def("file", 1, 1, func(c *call) value {
		file := openFile(c.Interp, pathArg(c, 0), openMode{}, 0)
		defer file.close(c.Interp)
		for file.fill(c.Interp) {
			c.Release(len(file.ahead))
			state[*digest](c).add(file.consume(len(file.ahead)))
		}
		return c.Self
	})
	t.Def("inspect", 0, 0, func(c *call) value { return str("#<" + ruby.ClassOf(c.Self).Name + ": " + c.ToS(c.Self) + ">") })
	t.Def("digest_length length size", 0, 0, func(c *call) value { return ruby.Int(state[*digest](c).hash().Size()) })
	t.Def("block_length", 0, 0, func(c *call) value { return ruby.Int(state[*digest](c).hash().BlockSize()) })
}

func defineDigest(t *table) {
	t.Def("update <<", 1, 1, func(c *call) value {
		state[*digest](c).add(c.Text(0))
		return c.Self
	})
	t.Def("reset", 0, 0, func(c *call) value {
		state[*digest](c).state = nil
		return c.Self
	})
	for name, render := range sumForms() {
		finish := func(c *call) value {
			defer c.Send(c.Self, "reset")
			return render(state[*digest](c).sum())
		}
		t.Def(name+"!", 0, 0, finish)
		t.Def(name, 0, 1, func(c *call) value {
			if len(c.Args) == 0 || name == "base64digest" && !ruby.Truthy(c.Args[0]) {
				return render(state[*digest](c).sum())
			}
			c.Send(c.Send(c.Self, "reset"), "update", c.Args[0])
			return finish(c)
		})
	}
	t.Def("to_s", 0, 0, func(c *call) value { return c.Send(c.Self, "hexdigest") })
	t.Def("==", 1, 1, func(c *call) value { return ruby.Bool(c.ToS(c.Self) == c.ToS(c.Args[0])) })
}

func keyed(in *interp, name value, key string) *digest {
	d := algorithm(in, name)
	inner := d.hash
	d.hash = func() hash.Hash { return hmac.New(inner, []byte(key)) }
	return d
}

func defineHMAC(t *table) {
	t.Private("initialize", 2, 2, func(c *call) value { return setState(c, keyed(c.Interp, c.Args[1], c.Text(0))) })
	for name, render := range sumForms() {
		t.Static(name, 3, 3, func(c *call) value {
			d := keyed(c.Interp, c.Args[0], c.Text(1))
			d.add(c.Text(2))
			return render(d.sum())
		})
	}
}

func deriveKey(c *call, salt, iterations, length, name value) value {
	d, rounds, size := algorithm(c.Interp, name), c.ToInt(iterations), c.ToInt(length)
	c.Grow(size)
	if rounds > maxKDFWork/(size/d.hash().Size()+1) {
		c.Exceed("more than %d rounds of PBKDF2", maxKDFWork)
	}
	key, err := pbkdf2.Key(d.hash, c.Text(0), []byte(c.ToStr(salt).Text()), rounds, size)
	if err != nil || rounds < 1 {
		c.Refuse("PBKDF2 with no length or no iterations")
	}
	return Binary(string(key))
}

func defineKDF(t *table) {
	t.Static("pbkdf2_hmac", 2, 2, func(c *call) value {
		o := options(c, "salt iterations length hash")
		if o == nil || o.Len() < 4 {
			c.Raise(ruby.ArgumentError, "missing keywords: it takes salt, iterations, length and hash")
		}
		return deriveKey(c, o.Option("salt"), o.Option("iterations"), o.Option("length"), o.Option("hash"))
	})
}

func definePKCS5(t *table) {
	t.Static("pbkdf2_hmac", 5, 5, func(c *call) value { return deriveKey(c, c.Args[1], c.Args[2], c.Args[3], c.Args[4]) })
	t.Static("pbkdf2_hmac_sha1", 4, 4, func(c *call) value { return deriveKey(c, c.Args[1], c.Args[2], c.Args[3], str("SHA1")) })
}

func defineZlib(t *table) {
	t.Function("crc32", 0, 2, func(c *call) value {
		return ruby.Int(crc32.Update(uint32(intOr(c, 1, 0)), crc32.IEEETable, []byte(textOr(c, 0, ""))))
	})
	t.Function("adler32", 0, 1, func(c *call) value { return ruby.Int(adler32.Checksum([]byte(textOr(c, 0, "")))) })
}

func cryptString(c *call) value {
	if len(c.Text(0)) < 2 {
		c.Raise(ruby.ArgumentError, "salt too short (need >=2 bytes)")
	}
	if strings.Contains(text(c), "\x00") {
		c.Raise(ruby.ArgumentError, "string contains null byte")
	}
	hashed, err := crypt.Hash(text(c), c.Text(0))
	if errors.Is(err, crypt.ErrUnsupported) {
		c.Refuse("%v", err)
	} else if err != nil {
		hashed = "*0" // how libxcrypt fails
	}
	return Binary(hashed)
}
