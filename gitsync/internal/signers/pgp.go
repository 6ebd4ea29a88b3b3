package signers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// keyring is the PGP blocks of a file. It may hold one key several times, as exported at different times.
type keyring struct {
	keys        openpgp.EntityList
	revocations []*packet.Signature // certificates that came without their key
}

func unarmor(text string) ([]byte, error) {
	block, err := armor.Decode(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(block.Body)
}

// add refuses a block that it cannot read, since that might be the one which revokes a key.
func (k *keyring) add(block string) error {
	data, err := unarmor(block)
	if err != nil {
		return err
	}
	// A certificate counts wherever it stands, and a block may hold several.
	onlyCertificates := len(data) > 0
	for rest := bytes.NewReader(data); rest.Len() > 0; {
		next, err := packet.Read(rest) // a fault shows below
		signature, isSignature := next.(*packet.Signature)
		isCertificate := err == nil && isSignature && signature.SigType == packet.SigTypeKeyRevocation
		if isCertificate {
			k.revocations = append(k.revocations, signature)
		}
		onlyCertificates = onlyCertificates && isCertificate
	}
	if onlyCertificates {
		return nil
	}
	keys, err := openpgp.ReadKeyRing(bytes.NewReader(data))
	if _, unsupported := errors.AsType[pgperrors.UnsupportedError](err); unsupported {
		return nil // such a key signs nothing here, revoked or not
	}
	k.keys = append(k.keys, keys...)
	return err
}

// revoked reports whether any copy of a key, or of the subkey that signed, is revoked, whenever and for whatever reason.
func (k *keyring) revoked(signer *openpgp.Entity, issuer uint64) bool {
	primary := signer.PrimaryKey
	byCertificate := slices.ContainsFunc(k.revocations, func(r *packet.Signature) bool { return primary.VerifyRevocationSignature(r) == nil })
	inACopy := slices.ContainsFunc(k.keys.KeysById(primary.KeyId), func(key openpgp.Key) bool { return len(key.Entity.Revocations) > 0 })
	asASubkey := slices.ContainsFunc(k.keys.KeysById(issuer), func(key openpgp.Key) bool { return len(key.Revocations) > 0 })
	return byCertificate || inACopy || asASubkey
}

func (k *keyring) verify(commit *object.Commit) error {
	raw, err := unarmor(commit.PGPSignature)
	if err != nil {
		return fmt.Errorf("its signature cannot be read: %w", err)
	}
	var signed plumbing.MemoryObject
	if err := commit.EncodeWithoutSignature(&signed); err != nil {
		return err
	}
	refusal := errors.New("no listed key made its signature")
	for _, key := range k.keys {
		message, _ := signed.Reader() // it is in memory
		signature, signer, err := openpgp.VerifyDetachedSignature(openpgp.EntityList{key}, message, bytes.NewReader(raw), nil)
		if signer == nil {
			continue
		}
		name := signer.PrimaryKey.KeyIdString()
		switch {
		case k.revoked(signer, *signature.IssuerKeyId), errors.Is(err, pgperrors.ErrKeyRevoked):
			return fmt.Errorf("its key, %s, is revoked", name)
		case err != nil && !errors.Is(err, pgperrors.ErrKeyExpired):
			refusal = fmt.Errorf("its signature by %s does not hold: %w", name, err)
		case k.expiredAt(signer, *signature.IssuerKeyId, signature.CreationTime):
			return fmt.Errorf("its key, %s, had expired when it signed", name)
		default:
			return nil // as with an SSH key, the passing of time alone must not make a fleet stale
		}
	}
	return refusal
}

// expiredAt reports whether a key, or the subkey that signed, had expired by a time.
// Of the copies in the file, the one that its owner has signed last counts, be its life longer or shorter.
func (k *keyring) expiredAt(signer *openpgp.Entity, issuer uint64, when time.Time) bool {
	return slices.ContainsFunc([]uint64{signer.PrimaryKey.KeyId, issuer}, func(id uint64) bool {
		copies := slices.DeleteFunc(k.keys.KeysById(id), func(key openpgp.Key) bool { return key.SelfSignature == nil })
		if len(copies) == 0 {
			return false
		}
		latest := slices.MaxFunc(copies, func(a, b openpgp.Key) int { return a.SelfSignature.CreationTime.Compare(b.SelfSignature.CreationTime) })
		return latest.PublicKey.KeyExpired(latest.SelfSignature, when)
	})
}
