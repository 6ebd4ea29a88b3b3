package record

import (
	"encoding/json"
	"time"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh/internal/wire"
)

// Status is the body of a KindStatus record. It changes often, so it travels apart from the exports.
type Status struct {
	Run
	Proven   time.Time        `json:"proven,omitzero"` // since when AppliedCommit has been ok
	Progress release.Progress `json:"progress,omitzero"`
	Overdue  bool             `json:"overdue,omitempty"`
	Flapping bool             `json:"flapping,omitempty"`
	Address  string           `json:"address,omitempty"`
	Timer    bool             `json:"timer,omitempty"`
	Ran      time.Time        `json:"ran,omitzero"` // timer hosts only
	Interval time.Duration    `json:"interval,omitempty"`
	Box      []byte           `json:"box,omitempty"`     // the X25519 key that a new secret is sealed to
	Secrets  []string         `json:"secrets,omitempty"` // ids of the secrets that it accepts; it sends with the first
}

// Run is how a host's last run went.
type Run struct {
	State         string    `json:"state,omitempty"`
	WantedCommit  string    `json:"wanted,omitempty"`
	AppliedCommit string    `json:"applied,omitempty"`
	Error         string    `json:"error,omitempty"`
	Environment   string    `json:"environment,omitempty"`
	Branch        string    `json:"branch,omitempty"`
	Since         time.Time `json:"since,omitzero"`
	Pause         string    `json:"pause,omitempty"`
	Pin           string    `json:"pin,omitempty"`
	Held          bool      `json:"held,omitempty"`
	Noop          bool      `json:"noop,omitempty"`

	WantedRelease  string    `json:"wanted_release,omitempty"`
	AppliedRelease string    `json:"applied_release,omitempty"`
	Tip            string    `json:"tip,omitempty"`
	Sighted        time.Time `json:"sighted,omitzero"`
}

// Order is the body of a KindOrder record: an operator gives a name to a key, or retires the name.
// An order never expires, so it is the tombstone of a retired host.
type Order struct {
	Retire bool   `json:"retire,omitempty"`
	Key    string `json:"key,omitempty"` // the key approved, or the one in use when retired
}

// Rotation is the body of a KindRotation record: a new secret for the mesh.
type Rotation struct {
	Generation uint32            `json:"generation"`
	Secret     string            `json:"secret"`         // its id
	Sealed     map[string][]byte `json:"sealed"`         // by host key
	Skip       []string          `json:"skip,omitempty"` // hosts not to wait for
}

// JSON encodes a body.
func JSON[T Status | Order | Rotation](body T) (string, error) {
	data, err := json.Marshal(body)
	return string(data), err
}

func fromJSON[T any](body string) (*T, error) {
	v := new(T)
	return v, json.Unmarshal([]byte(body), v)
}

func (r *Record) decodeBody() (err error) {
	switch r.Kind {
	case KindHost:
		r.Host, err = DecodeHost(r.Body)
	case KindStatus:
		r.Status, err = fromJSON[Status](r.Body)
	case KindRotation:
		r.Rotation, err = fromJSON[Rotation](r.Body)
	case KindOrder:
		r.Order, err = fromJSON[Order](r.Body)
		if err == nil && !r.Order.Retire && !ValidFingerprint(r.Order.Key) {
			err = wire.ErrMalformed
		}
	}
	return err
}
