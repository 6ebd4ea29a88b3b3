package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/mesh/internal/record"
)

// Certificate is what a name's last accepted proof showed. It is kept with the pin, so that it
// outlives the cache and need not be verified at each start. It is immutable.
//
// A name that has one belongs to whoever shows a valid certificate for it, and to no one else.
type Certificate struct {
	identity.Claim
	Checked string `json:"checked,omitempty"` // names the proof and the CA that were verified
	Revoked bool   `json:"revoked,omitempty"`
	Void    string `json:"void,omitempty"` // why the host's latest proof does not hold
}

// verdict is the part of judging a proof that takes time, and that no clock changes.
type verdict struct {
	checked string
	claim   identity.Claim
	err     error
}

// Certified reports whether the key that has a name proved it by a certificate.
func (l *Ledger) Certified(name string) bool {
	return l.KeyOf(name) == l.pins[name].Key && l.holdsCertificate(l.pins[name])
}

// holdsCertificate is still true after the certificate's end: a date alone must not change a role or empty a pool.
func (l *Ledger) holdsCertificate(pin Pin) bool {
	return pin.Key != "" && l.reservedByCertificate(pin) && pin.Certificate.Void == "" && !l.certificateRevoked(pin)
}

func (l *Ledger) reservedByCertificate(pin Pin) bool {
	return l.policy.Authority != nil && pin.Certificate != nil
}

func (l *Ledger) certificateRevoked(pin Pin) bool {
	return l.reservedByCertificate(pin) && (pin.Certificate.Revoked || l.policy.Authority.Revokes(pin.Certificate.ID))
}

func (l *Ledger) checkedName(e *Entry) string {
	sum := sha256.Sum256(append(l.policy.Authority.Digest[:], e.Key+e.Body...))
	return fmt.Sprintf("%x", sum[:12])
}

// judge says what a proof shows now. An expired one counts only as the proof that this host, or its first peer, already believed.
func (l *Ledger) judge(e *Entry) (identity.Claim, error) {
	checked := l.checkedName(e)
	if e.verdict == nil || e.verdict.checked != checked {
		claim, err := l.policy.Authority.Check(identity.Subject{Mesh: l.founder, Name: e.Name, Key: e.Key}, e.Body)
		e.verdict = &verdict{checked, claim, err}
	}
	claim, now := e.verdict.claim, l.Now()
	pin := l.pins[e.Name]
	believed := pin.Key == e.Key && (e.vouched || pin.Certificate != nil && pin.Certificate.ID == claim.ID)
	switch {
	case e.verdict.err != nil:
		return claim, e.verdict.err
	case claim.From.Sub(now) > MaxAhead:
		return claim, fmt.Errorf("its certificate is not valid until %s", claim.From.Format(time.DateTime))
	case now.After(claim.Until) && !believed:
		return claim, expired(claim)
	}
	return claim, nil
}

func expired(claim identity.Claim) error {
	return fmt.Errorf("its certificate %w on %s", identity.ErrExpired, claim.Until.Format(time.DateOnly))
}

// settleCertificate weighs each proof that claims a name.
func (l *Ledger) settleCertificate(name string) {
	if l.policy.Authority == nil {
		return
	}
	// The holder's own proof comes first, since whether another may replace it depends on that.
	if own := l.Find(record.KindCertificate, name, l.pins[name].Key); own != nil {
		l.noteOwnProof(own)
	}
	for _, e := range l.names[name] {
		rival := e.Kind == record.KindCertificate && e.Key != l.pins[name].Key && !e.Expired && !l.policy.Revoked(e.Key)
		if !rival {
			continue
		}
		claim, err := l.judge(e)
		if err == nil && l.yieldsTo(name, claim) {
			l.claim(name, e.Key)
			l.setCertificate(name, &Certificate{Claim: claim, Checked: e.verdict.checked})
		}
	}
}

func (l *Ledger) noteOwnProof(e *Entry) {
	last := l.pins[e.Name].Certificate
	if last != nil && last.Checked == l.checkedName(e) {
		return
	}
	claim, err := l.judge(e)
	revoked := errors.Is(err, identity.ErrRevoked)
	switch {
	case err == nil, revoked:
		l.setCertificate(e.Name, &Certificate{Claim: claim, Checked: e.verdict.checked, Revoked: revoked})
	case last != nil && last.Void != err.Error():
		// The name stays reserved, and a revoked host stays barred, whatever it shows next.
		l.setCertificate(e.Name, &Certificate{Claim: last.Claim, Revoked: last.Revoked, Void: err.Error()})
	}
}

func (l *Ledger) setCertificate(name string, c *Certificate) {
	pin := l.pins[name]
	pin.Certificate = c
	l.setPin(name, pin)
}

// yieldsTo reports whether a name passes to another key that has a valid certificate.
func (l *Ledger) yieldsTo(name string, claim identity.Claim) bool {
	pin := l.pins[name]
	order := l.Latest(record.KindOrder, name)
	overruled := order != nil && order.Issued.After(claim.Bound)
	if pin.Retired || overruled || l.policy.Mesh.Hosts[name] != "" {
		return false
	}
	holderIsValid := l.holdsCertificate(pin) && !l.Now().After(pin.Certificate.Until)
	return !holderIsValid || claim.Newer(pin.Certificate.Claim)
}

// ProofOf says how a key's certificate stands: when it ends if it counts, and what is wrong with it, if anything.
// Both are zero for a key that shows none.
func (l *Ledger) ProofOf(name, key string) (until time.Time, problem error) {
	pin := l.pins[name]
	own := pin.Key == key && l.reservedByCertificate(pin)
	switch {
	case l.policy.Authority == nil:
		return time.Time{}, nil
	case own && l.certificateRevoked(pin):
		return time.Time{}, identity.ErrRevoked
	case own && pin.Certificate.Void != "":
		return time.Time{}, errors.New(pin.Certificate.Void)
	case own && l.Now().After(pin.Certificate.Until):
		return pin.Certificate.Until, expired(pin.Certificate.Claim)
	case own:
		return pin.Certificate.Until, nil
	}
	if e := l.Find(record.KindCertificate, name, key); e != nil && e.Body != identity.NoProof {
		_, problem = l.judge(e)
	}
	return time.Time{}, problem
}

// judged gives a host's record with what its certificate proves, if the mesh has a CA.
func (l *Ledger) judged(r *record.Record) *record.Record {
	if l.policy.Mesh.CA == "" {
		return r
	}
	var certificate *Certificate
	if l.Certified(r.Name) {
		certificate = l.pins[r.Name].Certificate
	}
	// Snapshots are frequent, and a host's judgement seldom changes.
	e := l.Find(r.Kind, r.Name, r.Key)
	if e.judged == nil || e.judgedBy != certificate {
		judgement := record.Judgement{Doubted: certificate == nil}
		if certificate != nil {
			judgement.Certified = identity.Trusted(r.Name, identity.Remote, certificate.Extensions)
		}
		e.judged, e.judgedBy = r.Judged(judgement), certificate
	}
	return e.judged
}

// provesItself reports whether a record is a valid proof, which invented keys must not crowd out.
func (l *Ledger) provesItself(r *record.Record) bool {
	if r.Kind != record.KindCertificate || l.policy.Authority == nil {
		return false
	}
	claim, err := l.judge(&Entry{Record: r})
	return err == nil && l.yieldsTo(r.Name, claim)
}
