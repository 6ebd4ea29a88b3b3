package config

import (
	"fmt"
	"strings"
)

// Relay is one of git.relays, in a host's config or the fleet's policy: NAME, or NAME=KEY.
type Relay struct {
	Name string
	Key  string // the fingerprint that the host must have, or ""
}

// UnmarshalText reads a relay.
func (r *Relay) UnmarshalText(text []byte) error {
	const keyDigits = 32
	name, key, hasKey := strings.Cut(strings.ToLower(string(text)), "=")
	r.Name, r.Key = strings.TrimSpace(name), strings.TrimSpace(key)
	if !ValidCertname(r.Name) {
		return fmt.Errorf("%q is not a certname, or CERTNAME=KEY", text)
	}
	if hasKey && (len(r.Key) != keyDigits || strings.Trim(r.Key, "0123456789abcdef") != "") {
		return fmt.Errorf("%q is not a host's key: the 32 hex digits that 'pullet mesh members' shows", r.Key)
	}
	return nil
}

// NamedRelays reads git.relays.
func (g Git) NamedRelays() ([]Relay, error) {
	relays := make([]Relay, len(g.Relays))
	for i, text := range g.Relays {
		if err := relays[i].UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("git.relays: %w", err)
		}
	}
	return relays, nil
}
