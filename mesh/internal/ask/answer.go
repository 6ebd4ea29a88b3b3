package ask

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"

	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
	"example.com/pullet/mesh/internal/wire"
)

const answerLabel = "pullet mesh answer\x00"

// outcome says how a request ended. The numbers are on the wire.
type outcome uint64

const (
	served outcome = iota
	failed         // the handler's own error
	unknownTopic
	denied
	replayed
	untimely
	busy
	internal
)

// cause returns the error that an outcome matches, or nil.
func (o outcome) cause() error {
	switch o {
	case unknownTopic:
		return errors.ErrUnsupported
	case denied:
		return ErrDenied
	case replayed:
		return ErrReplayed
	case untimely:
		return ErrUntimely
	case busy:
		return ErrBusy
	case internal:
		return ErrInternal
	}
	return nil
}

// refusal is a host's reason for giving no answer.
type refusal struct {
	outcome outcome
	reason  string
}

func (r *refusal) Error() string { return r.reason }
func (r *refusal) Unwrap() error { return r.outcome.cause() }

// signAnswer ties content, which is the answer or the reason for none, to one request.
func signAnswer(mesh string, key ed25519.PrivateKey, request string, sealTo []byte, how outcome, content []byte) string {
	if sealTo != nil {
		sealed, err := secret.SealTo(sealTo, content)
		if err != nil {
			return signAnswer(mesh, key, request, nil, failed, []byte("the request names no usable key to seal the answer to"))
		}
		content = sealed
	}
	asked := sha256.Sum256([]byte(request))
	var w wire.Writer
	w.Uint(1, version)
	w.Text(2, string(asked[:]))
	w.Text(3, string(key[ed25519.SeedSize:]))
	w.Uint(4, uint64(how))
	w.Bool(5, sealTo != nil)
	w.Text(6, string(content))
	payload := string(w)
	signature := ed25519.Sign(key, record.Message(answerLabel, mesh, payload))
	return string(envelope(signature, payload))
}

// OpenAnswer returns what the host with the fingerprint hostKey answered to a signed request.
// An answer by another key, or to another request, gives record.ErrForged.
func OpenAnswer(mesh, hostKey string, request []byte, raw string, box secret.Box) ([]byte, error) {
	signature, payload, ok := wire.CutText(raw)
	if !ok {
		return nil, record.ErrForged
	}
	var asked, publicKey string
	var how outcome
	var isSealed bool
	var content []byte
	err := wire.Read(payload, func(f wire.Field) error {
		switch f.Tag {
		case 2:
			asked = f.Text
		case 3:
			publicKey = f.Text
		case 4:
			how = outcome(f.Uint)
		case 5:
			isSealed = f.Uint != 0
		case 6:
			content = []byte(f.Text)
		}
		return nil
	})
	if err != nil {
		return nil, record.ErrForged
	}
	signer, err := record.FingerprintOf(publicKey, false)
	if err != nil || signer != hostKey {
		return nil, record.ErrForged
	}
	sum := sha256.Sum256(request)
	genuine := record.Verify(publicKey, false, record.Message(answerLabel, mesh, payload), signature)
	if !genuine || asked != string(sum[:]) {
		return nil, record.ErrForged
	}
	if isSealed {
		content, ok = box.Unseal(content)
		if !ok {
			return nil, &refusal{denied, "its answer is sealed to the host that drafted the request"}
		}
	}
	if how != served {
		return nil, &refusal{how, string(content)}
	}
	return content, nil
}
