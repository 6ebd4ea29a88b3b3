package secrets

import (
	"cmp"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets/internal/eyaml"
)

// Where hiera-eyaml looks for keys unless told otherwise.
const (
	EyamlPrivateKey = "./keys/private_key.pkcs7.pem"
	EyamlPublicKey  = "./keys/public_key.pkcs7.pem"
)

// Eyaml is the Hiera backend eyaml_lookup_key. It decrypts only the key that is looked up.
func (s *Store) Eyaml(key string, options *pcore.Hash, c hieraContext) (pcore.Value, bool, error) {
	if _, ok := options.Field("path"); !ok {
		return nil, false, errors.New("'eyaml_lookup_key': one of 'path', 'paths' 'glob', 'globs' or 'mapped_paths' must be declared in hiera.yaml")
	}
	data, err := c.Data()
	if err != nil {
		return nil, false, err
	}
	v, found := data.Field(key)
	if !found {
		return nil, false, nil
	}
	if v, err = s.decryptValue(v, options, c); err != nil {
		return nil, false, fmt.Errorf("hiera-eyaml backend error decrypting %s: %w", key, err)
	}
	return v, true, nil
}

func (s *Store) decryptValue(v pcore.Value, options *pcore.Hash, c hieraContext) (_ pcore.Value, err error) {
	switch v := v.(type) {
	case pcore.String:
		return s.decryptString(string(v), options, c)
	case pcore.Array:
		out := slices.Clone(v)
		for i := 0; i < len(v) && err == nil; i++ {
			out[i], err = s.decryptValue(v[i], options, c)
		}
		return out, err
	case *pcore.Hash:
		out := pcore.NewHash(v.Len())
		for key, value := range v.All() {
			if key, err = c.Interpolate(key); err != nil {
				return nil, err
			}
			if value, err = s.decryptValue(value, options, c); err != nil {
				return nil, err
			}
			out.Set(key, value)
		}
		return out, nil
	}
	return v, nil
}

func (s *Store) decryptString(raw string, options *pcore.Hash, c hieraContext) (pcore.Value, error) {
	if !eyaml.Holds(raw) {
		return c.Interpolate(pcore.String(raw))
	}
	whole, plains, err := eyaml.Decrypt(raw, func() (*rsa.PrivateKey, error) { return s.privateKey(options) })
	if err != nil {
		return nil, err
	}
	interpolates := false
	for _, plain := range plains {
		c.Secret(plain)
		interpolates = interpolates || strings.Contains(plain, "%{")
	}
	// One line ending goes, as with Ruby's chomp.
	v, err := c.Interpolate(pcore.String(strings.TrimSuffix(strings.TrimSuffix(whole, "\n"), "\r")))
	if interpolates && err != nil { // the error would quote part of the secret
		return nil, errors.New("the decrypted text holds %{, which Hiera interpolates; write it as %{literal('%')}{")
	} else if interpolates {
		eachString(v, c.Secret)
	}
	return v, err
}

func (s *Store) privateKey(options *pcore.Hash) (*rsa.PrivateKey, error) {
	var pem []byte
	var err error
	from := cmp.Or(text(options, "pkcs7_private_key"), EyamlPrivateKey)
	if name := text(options, "pkcs7_private_key_env_var"); name != "" {
		from, pem = "$"+name, []byte(os.Getenv(name))
	} else if name := text(options, "pkcs7_b64_private_key_env_var"); name != "" {
		from = "$" + name
		pem, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(os.Getenv(name)), ""))
	} else {
		pem, err = os.ReadFile(from)
	}
	if key, ok := s.keys.Load(string(pem)); ok {
		return key.(*rsa.PrivateKey), nil
	}
	var key *rsa.PrivateKey
	if err == nil {
		key, err = eyaml.ParsePrivate(pem)
	}
	if err != nil {
		return nil, fmt.Errorf("the private key %s: %w", from, err)
	}
	s.keys.Store(string(pem), key)
	return key, nil
}

// EyamlKeys makes a key pair, in PEM.
func EyamlKeys() (private, public []byte, err error) { return eyaml.NewKeys() }

// EyamlEncrypt makes an ENC[PKCS7,…] token for a public key or certificate, in PEM.
func EyamlEncrypt(plain, publicKey []byte) (string, error) {
	recipient, err := eyaml.ParsePublic(publicKey)
	if err != nil {
		return "", fmt.Errorf("the public key: %w", err)
	}
	return eyaml.Encrypt(plain, recipient)
}

// EyamlDecrypt replaces each token in text. It is an error if there is none.
func EyamlDecrypt(text string, privateKey []byte) (string, error) {
	key, err := eyaml.ParsePrivate(privateKey)
	if err != nil {
		return "", fmt.Errorf("the private key: %w", err)
	}
	whole, plains, err := eyaml.Decrypt(text, func() (*rsa.PrivateKey, error) { return key, nil })
	if err == nil && len(plains) == 0 {
		err = errors.New("there is no ENC[PKCS7,…] token to decrypt")
	}
	return whole, err
}
