package aptkey

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"example.com/pullet/applier/internal/host"
)

// key is a public key with its identities, subkeys and signatures, as it was stored.
type key struct {
	public      *packet.PublicKey // nil for a kind that we cannot read, which is still kept
	fingerprint string
	packets     []byte
}

// parseKeys reads a keyring, binary or in any number of armored blocks.
func parseKeys(data []byte) ([]key, error) {
	const armorStart, publicKeyTag = "-----BEGIN PGP PUBLIC KEY BLOCK", 6
	if len(data) > 0 && data[0]&0x80 == 0 || bytes.HasPrefix(data, []byte("\ufeff")) {
		blocks := strings.Split(string(data), armorStart)[1:]
		data = nil
		for _, text := range blocks {
			block, err := armor.Decode(strings.NewReader(armorStart + text))
			if err != nil {
				return nil, err
			}
			body, err := io.ReadAll(block.Body)
			if err != nil {
				return nil, err
			}
			data = append(data, body...)
		}
	}
	var keys []key
	rest := bytes.NewReader(data)
	for packets := packet.NewOpaqueReader(rest); rest.Len() > 0; {
		start := len(data) - rest.Len()
		p, err := packets.Next()
		if err != nil {
			return nil, err
		}
		if p.Tag == publicKeyTag {
			var k key
			if parsed, err := p.Parse(); err == nil {
				k.public, _ = parsed.(*packet.PublicKey)
				if k.public != nil {
					k.fingerprint = fmt.Sprintf("%X", k.public.Fingerprint)
				}
			}
			keys = append(keys, k)
		} else if keys == nil {
			return nil, errors.New("it does not start with a public key")
		}
		k := &keys[len(keys)-1]
		k.packets = append(k.packets, data[start:len(data)-rest.Len()]...)
	}
	return keys, nil
}

// expiry gives when the key ends, or the zero time, and whether it or all its subkeys have.
func (k key) expiry(now time.Time) (end time.Time, expired bool) {
	entity, err := openpgp.ReadEntity(packet.NewReader(bytes.NewReader(k.packets)))
	if err != nil {
		return end, false // its signatures are of a kind that only apt can judge
	}
	if sig, _ := entity.PrimarySelfSignature(); sig != nil && sig.KeyLifetimeSecs != nil && *sig.KeyLifetimeSecs != 0 {
		end = k.public.CreationTime.Add(time.Duration(*sig.KeyLifetimeSecs) * time.Second)
	}
	live := func(s openpgp.Subkey) bool { return !s.PublicKey.KeyExpired(s.Sig, now) }
	return end, !end.IsZero() && end.Before(now) || len(entity.Subkeys) > 0 && !slices.ContainsFunc(entity.Subkeys, live)
}

// keyring is one of the files whose keys apt trusts for every source.
type keyring struct {
	path string
	keys []key
}

func loadKeyrings(h *host.Host, dir string) ([]keyring, error) {
	type cacheKey string
	return host.Cached(h, cacheKey(dir), func() (rings []keyring, err error) {
		parts, _ := filepath.Glob(dir + "/trusted.gpg.d/*")
		for _, path := range append([]string{dir + "/trusted.gpg"}, parts...) {
			if ext := filepath.Ext(path); ext != ".gpg" && ext != ".asc" {
				continue
			}
			data, err := h.ReadFile(path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			if keys, err := parseKeys(data); err == nil { // apt passes over a damaged one too
				rings = append(rings, keyring{path, keys})
			}
		}
		return rings, nil
	})
}

// save writes a keyring in the form that its name calls for, or removes an empty one.
func (r keyring) save(h *host.Host) error {
	if len(r.keys) == 0 {
		return h.Remove(r.path)
	}
	var data []byte
	for _, k := range r.keys {
		data = append(data, k.packets...)
	}
	if filepath.Ext(r.path) == ".asc" {
		var text bytes.Buffer
		w, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
		if err != nil {
			return err
		}
		_, err = w.Write(data)
		if err = errors.Join(err, w.Close()); err != nil {
			return err
		}
		data = append(text.Bytes(), '\n')
	}
	return h.WriteFile(r.path, data, host.Perm{Mode: new(uint32(0o644)), IfNew: true})
}
