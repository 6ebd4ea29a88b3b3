package lib

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"hash"
	"slices"

	"example.com/pullet/internal/ruby"
)

// Keys under a password (PKCS #5 and #8), and the stores that Java's keytool imports (PKCS #12).

var (
	pkcs12Class = class("OpenSSL::PKCS12", ruby.ObjectClass)
	pkcs12Error = class("OpenSSL::PKCS12::PKCS12Error", opensslError)
)

func init() {
	opensslModule.Define(func(t *table) { t.Nest(pkcs12Class) })
	pkcs12Class.Define(func(t *table) {
		t.Nest(pkcs12Error)
		t.Static("create", 4, 5, createPKCS12)
		t.Def("to_der", 0, 0, func(c *call) value { return Binary(string(state[[]byte](c))) })
	})
}

// storeRounds is OpenSSL's own default.
const storeRounds = 2048

func rsaOID(arcs ...int) asn1.ObjectIdentifier {
	return append(asn1.ObjectIdentifier{1, 2, 840, 113549}, arcs...)
}
func nistOID(arcs ...int) asn1.ObjectIdentifier {
	return append(asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4}, arcs...)
}

// The structures of RFC 8018 and RFC 5958.
type (
	encryptedKey struct {
		Algorithm struct {
			ID     asn1.ObjectIdentifier
			Scheme encryptionScheme
		}
		Data []byte
	}
	encryptionScheme struct {
		Derivation struct {
			ID         asn1.ObjectIdentifier
			Parameters struct {
				Salt   []byte
				Rounds int
				Length int                      `asn1:"optional"`
				PRF    pkix.AlgorithmIdentifier `asn1:"optional"`
			}
		}
		Cipher struct {
			ID asn1.ObjectIdentifier
			IV []byte
		}
	}
)

// block derives the cipher from a password, or returns nil if the scheme is not PBKDF2 with AES-CBC.
func (s encryptionScheme) block(password string) cipher.Block {
	p := s.Derivation.Parameters
	prf := map[string]func() hash.Hash{"": sha1.New, rsaOID(2, 7).String(): sha1.New, rsaOID(2, 9).String(): sha256.New}[p.PRF.Algorithm.String()]
	size := map[string]int{nistOID(1, 2).String(): 16, nistOID(1, 22).String(): 24, nistOID(1, 42).String(): 32}[s.Cipher.ID.String()]
	if prf == nil || p.Rounds > maxKDFWork || len(s.Cipher.IV) != aes.BlockSize {
		return nil
	}
	secret, _ := pbkdf2.Key(prf, password, p.Salt, p.Rounds, size)
	block, _ := aes.NewCipher(secret) // nil for a size of 0
	return block
}

// decryptKey gives the content of a key's PEM block. With a wrong password, that is not a key.
func decryptKey(in *interp, block *pem.Block, password string) []byte {
	if block.Headers["DEK-Info"] != "" {
		der, _ := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // such files exist, weak as they are
		return der
	}
	if block.Type != "ENCRYPTED PRIVATE KEY" {
		return block.Bytes
	}
	var e encryptedKey
	_, err := asn1.Unmarshal(block.Bytes, &e)
	secret := e.Algorithm.Scheme.block(password)
	if err != nil || secret == nil || len(e.Data)%aes.BlockSize != 0 {
		in.Refuse("a key that is encrypted other than by PBKDF2 and AES")
	}
	cipher.NewCBCDecrypter(secret, e.Algorithm.Scheme.Cipher.IV).CryptBlocks(e.Data, e.Data)
	der, _ := unpad(e.Data)
	return der
}

func randomBlock() []byte {
	b := make([]byte, aes.BlockSize)
	rand.Read(b)
	return b
}

func encryptKey(der []byte, password string) encryptedKey {
	var e encryptedKey
	s := &e.Algorithm.Scheme
	e.Algorithm.ID, s.Derivation.ID = rsaOID(1, 5, 13), rsaOID(1, 5, 12)
	s.Derivation.Parameters.Salt, s.Derivation.Parameters.Rounds = randomBlock(), storeRounds
	s.Derivation.Parameters.PRF = pkix.AlgorithmIdentifier{Algorithm: rsaOID(2, 9), Parameters: asn1.NullRawValue}
	s.Cipher.ID, s.Cipher.IV = nistOID(1, 42), randomBlock()
	e.Data = pad(der)
	cipher.NewCBCEncrypter(s.block(password), s.Cipher.IV).CryptBlocks(e.Data, e.Data)
	return e
}

// The structures of RFC 7292.
type (
	typedContent struct {
		ID      asn1.ObjectIdentifier
		Content asn1.RawValue
	}
	bagAttribute struct {
		ID     asn1.ObjectIdentifier
		Values []any `asn1:"set"`
	}
	safeBag struct {
		ID         asn1.ObjectIdentifier
		Content    asn1.RawValue
		Attributes []bagAttribute `asn1:"set,omitempty"`
	}
)

func mustDER(v any) []byte {
	der, err := asn1.Marshal(v)
	if err != nil {
		panic(err) // the structures are fixed
	}
	return der
}

func explicit(v any) asn1.RawValue {
	return asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: mustDER(v)}
}

func bigEndianText(s string) (text []byte) {
	for _, r := range s {
		unit, _ := encodeChar(r, utf16BE)
		text = append(text, unit...)
	}
	return text
}

// macKey is the derivation of RFC 7292, appendix B, for a key as long as one SHA-256 sum.
func macKey(password string, salt []byte) []byte {
	const purpose, width = 3, sha256.BlockSize
	fill := func(b []byte) []byte { return slices.Repeat(b, width)[:(len(b)+width-1)/width*width] }
	sum := sha256.Sum256(slices.Concat(fill([]byte{purpose}), fill(salt), fill(bigEndianText(password+"\x00"))))
	for range storeRounds - 1 {
		sum = sha256.Sum256(sum[:])
	}
	return sum[:]
}

// createPKCS12 takes a password, a name, a key, its certificate and the rest of the chain.
func createPKCS12(c *call) value {
	c.Note(ruby.Chance, "")
	password, k := textOr(c, 0, ""), keyArg(c.Interp, c.Args[2])
	chain := append(certificatesOf(c.Interp, c.Args[3]), certificatesOf(c.Interp, c.Arg(4))...)
	_, der, err := privateForm(k)
	if err != nil || len(chain) == 0 || !k.matches(chain[0].PublicKey) {
		c.Raise(pkcs12Error, "PKCS12_create: key values mismatch")
	}
	id := sha1.Sum(chain[0].Raw)
	labels := []bagAttribute{{rsaOID(1, 9, 21), []any{id[:]}}}
	if c.Args[1] != nil {
		labels = append(labels, bagAttribute{rsaOID(1, 9, 20), []any{asn1.RawValue{Tag: asn1.TagBMPString, Bytes: bigEndianText(c.Text(1))}}})
	}
	var bags []safeBag
	for _, cert := range chain {
		bags = append(bags, safeBag{ID: rsaOID(1, 12, 10, 1, 3), Content: explicit(typedContent{rsaOID(1, 9, 22, 1), explicit(cert.Raw)})})
	}
	bags[0].Attributes = labels
	bags = append(bags, safeBag{rsaOID(1, 12, 10, 1, 2), explicit(encryptKey(der, password)), labels})
	data := func(content []byte) typedContent { return typedContent{rsaOID(1, 7, 1), explicit(content)} }
	safe, salt := mustDER([]typedContent{data(mustDER(bags))}), randomBlock()
	mac := hmac.New(sha256.New, macKey(password, salt))
	mac.Write(safe)
	seal := []any{[]any{pkix.AlgorithmIdentifier{Algorithm: nistOID(2, 1), Parameters: asn1.NullRawValue}, mac.Sum(nil)}, salt, storeRounds}
	return instance(c, mustDER([]any{3, data(safe), seal}))
}
