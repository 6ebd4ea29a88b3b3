package config

import "errors"

// Identity is the host's certificate, which gives $trusted.
type Identity struct {
	CertFile       string `yaml:"cert_file"`
	KeyFile        string `yaml:"key_file"`
	CAFile         string `yaml:"ca_file"`
	OIDMappingFile string `yaml:"oid_mapping_file"`
}

// Enabled reports whether the host is meant to have a certificate.
func (i Identity) Enabled() bool { return i.CertFile != "" }

// logInByIdentity makes the host's certificate the way into Vault, where the config names no other.
func (c *Config) logInByIdentity() {
	v := &c.Vault
	hasLogin := v.TokenFile != "" || v.AppRole.RoleID != "" || v.Cert.CertFile != "" || v.Agent
	if v.Address != "" && !hasLogin {
		v.Cert.CertFile, v.Cert.KeyFile = c.Identity.CertFile, c.Identity.KeyFile
	}
}

func (c *Config) checkIdentity() error {
	id := c.Identity
	switch {
	case id.Enabled() != (id.KeyFile != ""), !id.Enabled() && id.CAFile != "":
		return errors.New("identity needs both cert_file and key_file")
	case id.Enabled() && len(c.TrustedExtensions) > 0:
		return errors.New("trusted_extensions is for a host with no certificate, so it does not go with identity")
	}
	return nil
}
