// Package ask owns requests from one host to another: how they and their answers
// are signed, who may make them, how often, and that none is served twice.
//
// A request is signed by a host's key or by an operator's SSH key, once for any
// number of hosts. An answer is signed by the host that gives it, and tied to its
// request. An answer to an operator is also sealed to a key that the request
// names, so neither the mesh's secret nor a copy of the request reveals it.
//
// The package has no network, clock or disk of its own.
package ask

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/wire"
)

const (
	version      = 1
	requestLabel = "pullet mesh request\x00"

	// MaxRequest bounds a signed request. It leaves room for the names of ten thousand hosts.
	MaxRequest = 1 << 20
	maxNonce   = 64
)

// Request is a question before it is signed. It is plain data, so that it can travel to the operator's key.
type Request struct {
	Mesh   string    `json:"mesh"`
	Topic  string    `json:"topic"`
	Body   []byte    `json:"body"`
	Hosts  []string  `json:"hosts"` // who may serve it; none means any host
	From   string    `json:"from"`  // the host that sends it
	Issued time.Time `json:"issued"`
	SealTo []byte    `json:"seal_to"` // the X25519 key that alone can read the answers, or none
}

// Sign signs r with an operator's key. Each host serves the result at most once.
func (r Request) Sign(key ssh.Signer) ([]byte, error) {
	payload := r.payload(key.PublicKey().Marshal(), true)
	signature, err := record.SignSSH(key, record.Message(requestLabel, r.Mesh, payload))
	if err != nil {
		return nil, err
	}
	return envelope(signature, payload), nil
}

// SignAsHost signs a request with a host's key.
func SignAsHost(r Request, key ed25519.PrivateKey) []byte {
	payload := r.payload(key[ed25519.SeedSize:], false)
	signature := ed25519.Sign(key, record.Message(requestLabel, r.Mesh, payload))
	return envelope(signature, payload)
}

func (r Request) payload(signer []byte, byOperator bool) string {
	var w wire.Writer
	w.Uint(1, version)
	w.Text(2, r.Topic)
	w.Text(3, string(r.Body))
	for _, host := range r.Hosts {
		w.Text(4, host)
	}
	w.Text(5, r.From)
	w.Uint(6, uint64(max(r.Issued.UnixMilli(), 0)))
	w.Text(7, string(r.SealTo))
	w.Text(8, rand.Text())
	w.Text(9, string(signer))
	w.Bool(10, byOperator)
	return string(w)
}

func envelope(signature []byte, payload string) []byte {
	return append(wire.AppendText(nil, string(signature)), payload...)
}

// signedRequest is a request whose signature holds.
type signedRequest struct {
	Request
	nonce      string
	signer     string // a fingerprint
	byOperator bool
}

// openRequest decodes a request and checks its signature.
func openRequest(mesh, raw string) (*signedRequest, error) {
	if len(raw) > MaxRequest {
		return nil, record.ErrOversized
	}
	signature, payload, ok := wire.CutText(raw)
	if !ok {
		return nil, wire.ErrMalformed
	}
	r := &signedRequest{}
	var format uint64
	var publicKey string
	err := wire.Read(payload, func(f wire.Field) error {
		switch f.Tag {
		case 1:
			format = f.Uint
		case 2:
			r.Topic = f.Text
		case 3:
			r.Body = []byte(f.Text)
		case 4:
			r.Hosts = append(r.Hosts, f.Text)
		case 5:
			r.From = f.Text
		case 6:
			r.Issued = time.UnixMilli(int64(f.Uint))
		case 7:
			r.SealTo = []byte(f.Text)
		case 8:
			r.nonce = f.Text
		case 9:
			publicKey = f.Text
		case 10:
			r.byOperator = f.Uint != 0
		}
		return nil
	})
	if format > version {
		return nil, record.ErrNewer
	}
	hasNonce := r.nonce != "" && len(r.nonce) <= maxNonce
	if err != nil || format == 0 || !hasNonce || !record.ValidName(r.From) {
		return nil, wire.ErrMalformed
	}
	r.signer, err = record.FingerprintOf(publicKey, r.byOperator)
	if err != nil {
		return nil, err
	}
	if !record.Verify(publicKey, r.byOperator, record.Message(requestLabel, mesh, payload), signature) {
		return nil, record.ErrForged
	}
	return r, nil
}

// Why a host does not serve a request, besides errors.ErrUnsupported for a topic that it does not know.
// The texts are also the names under which refusals are counted.
var (
	ErrDenied   = errors.New("unauthorized")
	ErrReplayed = errors.New("replayed")
	ErrUntimely = errors.New("expired")
	ErrBusy     = errors.New("busy")
	ErrInternal = errors.New("internal_error")
)
