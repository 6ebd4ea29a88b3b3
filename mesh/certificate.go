package mesh

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

// ReadPolicy reads the policy at path, with the CA's files that it names. read gives nil for a file that
// is not in the repo. With no such file, the Policy is nil, which is the default one.
func ReadPolicy(path string, read func(path string) ([]byte, error)) (*Policy, error) {
	data, err := read(path)
	if err != nil || data == nil {
		return nil, err
	}
	parsed, err := policy.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if err := parsed.ReadAuthority(read); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Policy{parsed}, nil
}

// restorePolicy puts the policy that was saved in force again.
func (n *Node) restorePolicy(trust *trustState) {
	p, err := policy.Parse("pullet.yaml", []byte(trust.Policy))
	if err != nil {
		return
	}
	if trust.Authority != nil {
		_ = p.SetAuthority(*trust.Authority) // without it no certificate counts, until the repo is read again
	}
	n.ledger.SetPolicy(p)
}

func authorityFiles(p *policy.Policy) *policy.AuthorityFiles {
	if p.Authority == nil {
		return nil
	}
	return &p.Authority.Files
}

// SetIdentity has this host prove its name by a certificate or, with nil, say that it has none.
// Until the first call, and so while the certificate cannot be read, its last proof stands.
func (n *Node) SetIdentity(id *identity.Identity) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.own.proof = ownProof{identity: id, known: true}
	n.refresh()
}

// ownProof is this host's certificate, and the proof made from it.
type ownProof struct {
	known    bool
	identity *identity.Identity
	mesh     string // that body is for
	body     string
}

// proofBody gives the body of this host's certificate record, or "" to keep the one that it has. The caller holds mu.
func (n *Node) proofBody(now time.Time) string {
	p := &n.own.proof
	last := ""
	if e := n.ownEntry(record.KindCertificate); e != nil {
		last = e.Body
	}
	switch {
	case !p.known, p.identity == nil && last == "":
		return ""
	case p.identity == nil:
		return identity.NoProof
	case p.mesh != n.mesh:
		body, err := p.identity.Prove(identity.Subject{Mesh: n.mesh, Name: n.cfg.Name, Key: n.fingerprint}, last, now)
		n.setProblem(proofProblem, err)
		p.mesh, p.body = n.mesh, body
	}
	return p.body
}

// certificateProblems lists what is wrong with this host's certificate in its peers' eyes, and with theirs.
func (n *Node) certificateProblems(members []Member) (problems []string) {
	var faulty []string
	for _, m := range members {
		switch {
		case m.CertificateProblem == "":
		case n.isSelf(m.Name, m.Key):
			problems = append(problems, "the mesh has a CA, and this host's peers find that "+m.CertificateProblem)
		case m.InReach || m.Timer:
			faulty = append(faulty, m.Name)
		}
	}
	if faulty != nil {
		problems = append(problems, fmt.Sprintf("the certificate of %s is expired or does not verify; 'pullet mesh members' says why", some(slices.Compact(faulty))))
	}
	return problems
}

// addCertificate says how a member's certificate stands. The caller holds mu.
func (n *Node) addCertificate(m *Member) {
	until, problem := n.ledger.ProofOf(m.Name, m.Key)
	m.CertifiedUntil = until.UTC()
	if problem != nil {
		m.CertificateProblem = printable(problem.Error())
	}
	if errors.Is(problem, identity.ErrRevoked) {
		m.Standing = "revoked"
	}
}

// judgedOffline takes a compile's $trusted as its host's peers would.
func judgedOffline(r *record.Record, p Publication, rules *policy.Policy) *record.Record {
	switch {
	case rules.Mesh.CA == "":
		return r
	case identity.IsRemote(p.Trusted):
		return r.Judged(record.Judgement{Certified: p.Trusted})
	}
	return r.Judged(record.Judgement{Doubted: true})
}

// lostProof reports whether a host that gave part of an answer has since come into doubt, and warns if so.
func (v *View) lostProof(s source, what string) bool {
	now := v.snapshot.Host(s.Host)
	if s.Doubted || now == nil || !now.Doubted() {
		return false
	}
	v.warn("%s has no certificate that verifies, so its extensions no longer count, and it drops out of %s", s.Host, what)
	return true
}
