// Package aptkey is the apt module's apt_key type. It reads and writes apt's keyrings itself, as apt-key is gone from Debian.
package aptkey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

const (
	aptDir         = "/etc/apt"
	maxKeySize     = 16 << 20
	fingerprintLen = 40
)

// Type returns the apt_key type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"apt_key"}, List: list}
}

type aptKey struct {
	decl             *resource.Decl
	dir, id, source  string
	present, refresh bool
}

func declare(d *resource.Decl) resource.Resource {
	k := &aptKey{
		decl: d, dir: aptDir, id: strings.ToUpper(strings.TrimPrefix(d.Name(), "0x")), source: d.String("source"),
		present: d.Enum("ensure", "present") == "present", refresh: d.Bool("refresh", false),
	}
	switch n := len(k.id); {
	case n != 8 && n != 16 && n != fingerprintLen || strings.Trim(k.id, "0123456789ABCDEF") != "":
		d.Failf("id", "Invalid value %q. It must be 8, 16 or 40 hexadecimal digits.", d.Name())
	case k.source != "" && !host.IsHTTP(k.source) && !filepath.IsAbs(k.source) && !strings.HasPrefix(k.source, "ftp://"):
		d.Failf("source", "Invalid value %q. It must be an absolute path or a URL.", k.source)
	case k.refresh && !k.present:
		d.Failf("", "ensure => absent and refresh => true are mutually exclusive")
	case d.Has("content") && d.Has("source"):
		d.Failf("", "The properties content and source are mutually exclusive.")
	}
	for _, a := range d.Schema.Attributes {
		if a.Property && a.Name != "ensure" && d.Has(a.Name) {
			d.Failf(a.Name, "This is a read-only property.")
		}
	}
	d.Bool("weak_ssl", false)
	return k
}

func (k *aptKey) Identity() string { return k.id }

func (k *aptKey) Autorequire(l resource.Links) { l.Require("File", k.source) }

func (k *aptKey) is(candidate key) bool { return strings.HasSuffix(candidate.fingerprint, k.id) }

// copies finds the key in each keyring that has it.
func (k *aptKey) copies(h *host.Host) (found []key, err error) {
	rings, err := loadKeyrings(h, k.dir)
	for _, ring := range rings {
		if i := slices.IndexFunc(ring.keys, k.is); i >= 0 {
			found = append(found, ring.keys[i])
		}
	}
	return found, err
}

func (k *aptKey) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	if len(k.id) < fingerprintLen {
		k.decl.Logf(diag.Warning, "The id should be a full fingerprint (40 characters), as a short one is easy to forge")
	}
	found, err := k.copies(h)
	usable := slices.ContainsFunc(found, func(c key) bool {
		if !k.refresh {
			return true
		}
		_, expired := c.expiry(time.Now())
		return !expired
	})
	switch {
	case err != nil || usable == k.present:
		return nil, err
	case usable:
		return []resource.Change{resource.Removal(func(context.Context) error { return k.remove(h, "") })}, nil
	}
	return []resource.Change{resource.Creation(func(ctx context.Context) error { return k.add(ctx, h) })}, nil
}

// add gives each key a file of its own, then drops any older copy of ours.
func (k *aptKey) add(ctx context.Context, h *host.Host) error {
	data, err := k.fetch(ctx, h)
	if err != nil {
		return err
	}
	keys, err := parseKeys(data)
	if err != nil {
		return fmt.Errorf("the key is not valid OpenPGP: %w", err)
	}
	i := slices.IndexFunc(keys, k.is)
	if i < 0 {
		return fmt.Errorf("The id in your manifest %s and the fingerprint from content/source don't match", k.id)
	}
	pathOf := func(c key) string { return k.fileFor(c.fingerprint) }
	fromServer := !k.decl.Has("content") && k.source == ""
	for _, c := range keys {
		// Like apt-key, take all of a vendor's file, but from a key server only what was asked for.
		if c.public != nil && (!fromServer || c.fingerprint == keys[i].fingerprint) {
			if err := (keyring{pathOf(c), []key{c}}).save(h); err != nil {
				return err
			}
		}
	}
	return k.remove(h, pathOf(keys[i]))
}

func (k *aptKey) remove(h *host.Host, except string) error {
	rings, err := loadKeyrings(h, k.dir)
	for _, ring := range rings {
		if ring.path != except && slices.ContainsFunc(ring.keys, k.is) {
			ring.keys = slices.DeleteFunc(slices.Clone(ring.keys), k.is)
			err = errors.Join(err, ring.save(h))
		}
	}
	return err
}

func (k *aptKey) fetch(ctx context.Context, h *host.Host) (data []byte, err error) {
	var r io.ReadCloser
	switch {
	case k.decl.Has("content"):
		return []byte(k.decl.String("content")), nil
	case filepath.IsAbs(k.source):
		r, err = host.OpenFile(k.source)
	case host.IsHTTP(k.source):
		r, err = host.Download{URL: k.source, Insecure: k.decl.Bool("weak_ssl", false)}.Open(ctx)
	case k.source != "":
		err = errors.New("pullet cannot fetch a key over ftp: use https, a file or content")
	default:
		r, err = k.askServer(ctx)
	}
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(r, maxKeySize+1))
	if len(data) > maxKeySize {
		err = fmt.Errorf("the key is larger than %d MiB", maxKeySize>>20)
	}
	return data, errors.Join(err, r.Close())
}

func (k *aptKey) askServer(ctx context.Context) (io.ReadCloser, error) {
	request := host.Download{URL: lookupURL(k.decl.StringOr("server", "keyserver.ubuntu.com"), k.id)}
	for option := range strings.FieldsFuncSeq(k.decl.String("options"), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, _ := strings.Cut(option, "=")
		if name != "http-proxy" {
			return nil, fmt.Errorf("pullet has no key server option '%s', only http-proxy", name)
		}
		request.Proxy = strings.Trim(value, `"'`)
	}
	return request.Open(ctx)
}

// lookupURL is where the HKP protocol has a key.
func lookupURL(server, id string) string {
	scheme, address, ok := strings.Cut(server, "://")
	if !ok {
		scheme, address = "hkp", server
	}
	authority, path, _ := strings.Cut(address, "/")
	if scheme == "hkp" && !strings.Contains(authority, ":") {
		authority += ":11371"
	}
	return strings.Replace(scheme, "hkp", "http", 1) + "://" + strings.TrimSuffix(authority+"/"+path, "/") + "/pks/lookup?op=get&options=mr&search=0x" + id
}

func describe(k key) *pcore.Hash {
	end, expired := k.expiry(time.Now())
	expiry := ""
	if !end.IsZero() {
		expiry = end.Format(time.DateOnly)
	}
	bits, _ := k.public.BitLength() // 0 for an unknown curve
	kind := map[packet.PublicKeyAlgorithm]string{
		packet.PubKeyAlgoRSA: "rsa", packet.PubKeyAlgoDSA: "dsa", packet.PubKeyAlgoECDH: "ecc", packet.PubKeyAlgoECDSA: "ecdsa",
	}[k.public.PubKeyAlgo]
	n := len(k.fingerprint)
	return resource.State("ensure", "present", "fingerprint", k.fingerprint, "long", k.fingerprint[n-16:], "short", k.fingerprint[n-8:],
		"created", k.public.CreationTime.Format(time.DateOnly), "expired", strconv.FormatBool(expired), "expiry", expiry,
		"size", strconv.Itoa(int(bits)), "type", kind)
}

func (k *aptKey) Read(_ context.Context, h *host.Host) (*pcore.Hash, error) {
	found, err := k.copies(h)
	if found == nil {
		return resource.State("ensure", "absent"), err
	}
	return describe(found[0]), nil
}

func list(_ context.Context, h *host.Host) (found []resource.Instance, err error) {
	rings, err := loadKeyrings(h, aptDir)
	for _, ring := range rings {
		for _, k := range ring.keys {
			if k.public != nil && !slices.ContainsFunc(found, func(i resource.Instance) bool { return i.Title == k.fingerprint }) {
				found = append(found, resource.Instance{Title: k.fingerprint, State: describe(k)})
			}
		}
	}
	return found, err
}

func (k *aptKey) fileFor(fingerprint string) string {
	return k.dir + "/trusted.gpg.d/pullet-" + fingerprint + ".gpg"
}

// Touches gives the keyrings that have the key, or else the one that it would be written to.
func (k *aptKey) Touches(s resource.Survey) []resource.Touch {
	var paths []string
	if s.Host != nil {
		rings, _ := loadKeyrings(s.Host, k.dir) // Plan reports one that cannot be read
		for _, ring := range rings {
			if slices.ContainsFunc(ring.keys, k.is) {
				paths = append(paths, ring.path)
			}
		}
	}
	if paths == nil && len(k.id) == fingerprintLen {
		paths = []string{k.fileFor(k.id)}
	}
	return resource.Paths(paths...)
}
