package record

import "example.com/pullet/internal/puppet/pcore"

// Judgement is what the reader of a host's record makes of the $trusted in it.
// The zero value is for a mesh with no CA, where a host's word is all there is.
type Judgement struct {
	// Certified is the $trusted of a certificate that verifies.
	Certified *pcore.Hash
	// Doubted says that the mesh has a CA, and that this host has not proven itself by it.
	Doubted bool
}

// Judged returns a copy of a host's record, with the reader's judgement.
func (r *Record) Judged(j Judgement) *Record {
	judged := *r
	judged.judgement = j
	return &judged
}

// Certified reports whether a certificate proves this host's name and extensions.
func (r *Record) Certified() bool { return r.judgement.Certified != nil }

// Doubted reports whether the mesh has a CA by which this host has not proven itself.
func (r *Record) Doubted() bool { return r.judgement.Doubted }

// Believed gives the $trusted that queries see, from the one that the host claims.
func (r *Record) Believed(claimed *pcore.Hash) *pcore.Hash {
	if r.Certified() {
		return r.judgement.Certified
	}
	// The name is the one part that the record's signature proves.
	believed := claimed.Clone()
	believed.Set(pcore.String("certname"), pcore.String(r.Name))
	believed.Set(pcore.String("authenticated"), pcore.String("local"))
	claimedExtensions, _ := claimed.Field("extensions")
	extensions, isHash := claimedExtensions.(*pcore.Hash)
	if r.judgement.Doubted && isHash && extensions.Len() > 0 {
		believed.Set(pcore.String("unverified_extensions"), extensions)
	}
	if r.judgement.Doubted || !isHash {
		believed.Set(pcore.String("extensions"), pcore.NewHash(0))
	}
	return believed
}
