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
	name, stored := own.Certname(), storedCertname(c.StateDir)
	if stored != "" && stored != name && stored == strings.ToLower(own.FQDN()) {
		return stored
	}
	return name
}

func storedCertname(stateDir string) string {
	var state struct {
		Certname string `json:"certname"`
	}
	data, _ := os.ReadFile(filepath.Join(stateDir, "state.json"))
	_ = json.Unmarshal(data, &state) // a state that is missing or damaged has no name
	return state.Certname
}
