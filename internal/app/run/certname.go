package run

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/facts"
)

// Certname gives this host's name: the configured one, its certificate's, or else Puppet's default. A host whose state
// says that it has run under its fqdn keeps that name, which its node definition and its peers know it by.
func Certname(c *config.Config) string {
	if c.Certname != "" {
		return c.Certname
	}
	if name := certifiedName(c); name != "" {
		return name
	}
	own := facts.New(facts.Options{})
	return chooseCertname(c.StateDir, own.Certname(), strings.ToLower(own.FQDN()))
}

func chooseCertname(stateDir, puppets, fqdn string) string {
	if puppets == fqdn {
		return puppets
	}
	var state struct {
		Certname string `json:"certname"`
	}
	data, err := os.ReadFile(filepath.Join(stateDir, "state.json"))
	if err != nil || json.Unmarshal(data, &state) != nil {
		return puppets // a new host, or one that starts afresh
	}
	// A state with no name is from a release that always took the fqdn.
	if state.Certname == "" || state.Certname == fqdn {
		return fqdn
	}
	return puppets
}
