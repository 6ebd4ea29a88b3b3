package mesh

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/identity/ca"
	"example.com/pullet/internal/identity/identitytest"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/record"
)

// trustCA puts a policy in force that names a CA, with its revocations as they are now.
func (w *world) trustCA(authority *identitytest.CA, more string) {
	w.Helper()
	files := map[string][]byte{
		"pullet.yaml":   []byte("mesh:\n  ca: certs/ca.pem\n  crl: certs/crl.pem\n" + more),
		"certs/ca.pem":  authority.Read(ca.BundleFile),
		"certs/crl.pem": authority.Read(ca.RevocationsFile),
	}
	var err error
	w.policy, err = ReadPolicy("pullet.yaml", func(path string) ([]byte, error) { return files[path], nil })
	w.must(err)
	for _, h := range w.running() {
		h.SetPolicy(w.policy)
	}
}

// join starts one more host, which claims the role web whatever its certificate says.
func (w *world) join(name string, id *identity.Identity) *host {
	h := w.add(name).start()
	h.SetPolicy(w.policy)
	h.SetIdentity(id)
	claimed := identity.Trusted(name, identity.Remote, []identity.Extension{{Name: "pp_role", Value: "web"}})
	p := Publication{Environment: "production", Trusted: claimed}
	p.Exports = append(p.Exports, export("Host", fmt.Sprint(name, "#", len(w.hosts)-1)))
	w.must(h.Publish(p))
	h.applied("c1")
	return h
}

// pool asks which hosts have the role web, as a compile would.
func (h *host) pool(opts ViewOptions) (names []string, err error) {
	v := h.View(h.w.Context(), opts)
	rows, err := v.Query(pcore.String(`inventory[certname] { trusted.extensions.pp_role = "web" }`))
	if err != nil {
		return nil, err
	}
	for _, row := range rows.(pcore.Array) {
		name, _ := row.(*pcore.Hash).Field("certname")
		names = append(names, pcore.ToString(name))
	}
	return names, v.Commit()
}

func (h *host) hasPool(want ...string) {
	h.w.Helper()
	if got, err := h.pool(ViewOptions{}); err != nil || !slices.Equal(got, want) {
		h.w.Fatalf("%s has the pool %v, %v; want %v\n%+v", h.cfg.Name, got, err, want, h.Members())
	}
}

func (h *host) member(of *host) Member {
	for _, m := range h.Members() {
		if m.Key == of.fingerprint {
			return m
		}
	}
	return Member{}
}

func TestOnlyACertificateThatVerifiesGivesARole(t *testing.T) {
	simulate(t, 1, func(w *world) {
		now := time.Now()
		ours, theirs := identitytest.NewCA(w, "ours"), identitytest.NewCA(w, "theirs")
		revoked := ours.Identity("revoked", "web", now)
		ours.Revoke("revoked")
		lb := w.fleet(1)[0]
		w.trustCA(ours, "")

		good := w.join("good", ours.Identity("good", "web", now))
		w.join("db", ours.Identity("db", "db", now))
		w.join("plain", nil)
		faulty := map[string]*host{
			"from another CA":    w.join("foreign", theirs.Identity("foreign", "web", now)),
			"is revoked":         w.join("revoked", revoked),
			"expired on":         w.join("expired", ours.Identity("expired", "web", now.Add(-identitytest.Year-time.Hour))),
			"for another name":   w.join("misnamed", ours.Identity("other", "web", now)),
			"is not valid until": w.join("early", ours.Identity("early", "web", now.Add(72*time.Hour))),
		}
		w.settle()

		// A copy of a host's certificate and proof is all that the mesh shows of it.
		thief := w.join("good", nil)
		good.mu.Lock()
		stolen := good.ownEntry(record.KindCertificate).Body
		good.mu.Unlock()
		thief.mu.Lock()
		thief.own.proof = ownProof{}
		thief.sign(record.KindCertificate, stolen, time.Now())
		thief.mu.Unlock()
		faulty["does not hold its certificate's key"] = thief
		w.settle()

		lb.hasPool("good")
		for why, h := range faulty {
			if m := lb.member(h); !strings.Contains(m.CertificateProblem, why) || !m.CertifiedUntil.IsZero() || !h.complains(why) {
				t.Errorf("want %q of %+v, which says %q", why, m, h.Health().Problems)
			}
		}
		// Those with no valid certificate keep the rules of a mesh with no CA, but for the revoked one and the thief.
		lb.collects("db#2", "early#8", "expired#6", "foreign#4", "good#1", "misnamed#7", "plain#3")

		w.trustCA(ours, "collect: { Host: { where: 'trusted.extensions.pp_role = \"web\"' } }")
		if got, err := lb.collect(ViewOptions{AllowCold: true}); err != nil || !slices.Equal(got, []string{"good#1"}) {
			t.Errorf("under 'where', got %v, %v", got, err)
		}
	})
}

func TestACertificateNeedsNoApproval(t *testing.T) {
	simulate(t, 1, func(w *world) {
		authority := identitytest.NewCA(w, "ours")
		lb := w.fleet(1)[0]
		w.trustCA(authority, "")

		// A squatter comes first, and loses the name to the host that can prove it.
		squatter := w.join("web", nil)
		w.settle()
		lb.collects("web#1")
		id := authority.Identity("web", "web", time.Now())
		first := w.join("web", id)
		w.settle()
		lb.collects("web#2")

		// A reinstall may keep the certificate, or get a new one.
		first.stop()
		second := w.join("web", id)
		w.settle()
		lb.collects("web#3")
		second.stop()
		third := w.join("web", authority.Identity("web", "web", time.Now()))
		w.settle()
		lb.collects("web#4")

		// Even once its records have expired, the name is not free.
		third.stop()
		w.age(9 * 24 * time.Hour)
		squatter.export("again")
		w.settle()
		lb.collects()

		w.trustCA(authority, "  strict: true\n")
		w.join("web", id)
		w.join("plain", nil)
		w.settle()
		lb.collects("web#5")
	})
}

func TestARevokedHostStaysBarred(t *testing.T) {
	simulate(t, 1, func(w *world) {
		authority := identitytest.NewCA(w, "ours")
		lb := w.fleet(1)[0]
		w.trustCA(authority, "")
		web := w.join("web", authority.Identity("web", "web", time.Now()))
		w.settle()
		lb.collects("web#1")

		authority.Revoke("web")
		w.trustCA(authority, "")
		lb.collects()
		web.SetIdentity(nil)
		w.join("web", nil)
		w.settle()
		lb.stop()
		lb.start().collects()

		web.SetIdentity(authority.Identity("web", "web", time.Now()))
		w.settle()
		lb.collects("web#1")
	})
}

func TestNoCertificateTroubleEmptiesAPoolSilently(t *testing.T) {
	simulate(t, 1, func(w *world) {
		authority := identitytest.NewCA(w, "ours")
		lb := w.fleet(1)[0]
		w.trustCA(authority, "")
		nearlyOver := time.Now().Add(-identitytest.Year + 24*time.Hour)
		web1 := w.join("web1", authority.Identity("web1", "web", nearlyOver))
		w.join("web2", authority.Identity("web2", "web", nearlyOver))
		w.settle()
		lb.hasPool("web1", "web2")

		w.Log("they expire, and one host restarts without being able to read its own")
		w.age(48 * time.Hour)
		web1.stop()
		web1.start().applied("c1")
		w.settle()
		lb.hasPool("web1", "web2")
		if !lb.complains("web1, web2 is expired") {
			t.Error(lb.Health().Problems)
		}

		w.Log("a host that lost its cache, and a new one, see the same pool")
		lb.stop()
		lb.remove(cacheFile)
		lb.start()
		late := w.add("late")
		late.skew.Store(lb.skew.Load())
		late.start().SetPolicy(w.policy)
		w.settle()
		lb.hasPool("web1", "web2")
		late.hasPool("web1", "web2")

		w.Log("the wrong CA is committed")
		w.trustCA(identitytest.NewCA(w, "other"), "")
		var warnings []string
		_, err := lb.pool(ViewOptions{Log: logTo(&warnings)})
		wantError(t, err, "would lose 2 of 2")
		if len(warnings) != 2 || !strings.Contains(warnings[0], "web1 has no certificate that verifies") {
			t.Error(warnings)
		}
		w.trustCA(authority, "")
		lb.hasPool("web1", "web2")
	})
}

func TestExtensionsWithNoCAAreMarkedLocal(t *testing.T) {
	simulate(t, 1, func(w *world) {
		lb := w.fleet(1)[0]
		w.join("web", nil)
		w.settle()
		ask := func(want string) {
			const query = `inventory[trusted.authenticated, trusted.extensions, trusted.unverified_extensions] { certname = "web" }`
			rows, err := lb.View(w.Context(), ViewOptions{}).Query(pcore.String(query))
			w.must(err)
			if got := string(pcore.JSON(rows.(pcore.Array)[0].(*pcore.Hash).Values())); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		ask(`["local",{"pp_role":"web"},null]`)
		w.trustCA(identitytest.NewCA(w, "ours"), "")
		ask(`["local",{},{"pp_role":"web"}]`)
	})
}

func TestAPolicyWithABadCAIsRefused(t *testing.T) {
	ours, theirs := identitytest.NewCA(t, "ours"), identitytest.NewCA(t, "theirs")
	for policy, want := range map[string]string{
		"mesh: { ca: nowhere.pem }":                  "mesh.ca names nowhere.pem, which is not in the repo",
		"mesh: { ca: ../ca_crt.pem }":                "not a path from the top of the repo",
		"mesh: { ca: ca_crl.pem }":                   "holds no certificate",
		"mesh: { crl: ca_crl.pem }":                  "mesh.crl needs mesh.ca",
		"mesh: { ca: ca_crt.pem, crl: foreign.pem }": "signed by none of the CAs",
	} {
		_, err := ReadPolicy("pullet.yaml", func(path string) ([]byte, error) {
			switch path {
			case "pullet.yaml":
				return []byte(policy), nil
			case "foreign.pem":
				return theirs.Read(ca.RevocationsFile), nil
			}
			data, err := os.ReadFile(filepath.Join(ours.Dir, path))
			if errors.Is(err, os.ErrNotExist) {
				return nil, nil
			}
			return data, err
		})
		wantError(t, err, want)
	}
}
