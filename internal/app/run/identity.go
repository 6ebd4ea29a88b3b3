package run

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/pcore"
)

// Identity looks at the host's certificate each time, so that a renewed one counts at once. It is nil for a host with none.
func (h *Host) Identity() (*identity.Identity, error) {
	settings := h.Config.Identity
	if !settings.Enabled() {
		return nil, nil
	}
	id, err := h.certificate.Load(identity.Files{Cert: settings.CertFile, Key: settings.KeyFile, CA: settings.CAFile})
	if err != nil {
		return nil, err
	}
	if id.Name != h.Certname {
		return nil, fmt.Errorf("the certificate in %s is for %s, and this host's certname is %s", id.File, id.Name, h.Certname)
	}
	return id, nil
}

// Trusted gives $trusted for the environment in dir. A certificate that cannot be used is an error, never a host with no role.
func (h *Host) Trusted(dir string) (*pcore.Hash, error) {
	id, err := h.Identity()
	if err != nil {
		return nil, fmt.Errorf("this host's role is unknown: %w", err)
	}
	if id == nil {
		var extensions []identity.Extension
		for _, name := range slices.Sorted(maps.Keys(h.Config.TrustedExtensions)) {
			extensions = append(extensions, identity.Extension{Name: name, Value: h.Config.TrustedExtensions[name]})
		}
		return identity.Trusted(h.Certname, identity.Local, extensions), nil
	}
	names, err := OIDNames(h.Config, dir)
	if err != nil {
		return nil, err
	}
	return id.Trusted(names), nil
}

// OIDNames reads the site's own OID mapping: the one that the config names, or else the one in dir, which may be "".
func OIDNames(c *config.Config, dir string) (identity.Names, error) {
	path := c.Identity.OIDMappingFile
	named := path != ""
	if !named && dir == "" {
		return nil, nil
	}
	if !named {
		path = filepath.Join(dir, identity.MappingFile)
	}
	data, err := identity.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && !named {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the OID mapping: %w", err)
	}
	return identity.ParseNames(path, data)
}

// certifiedName gives the name in the host's certificate, or "" if there is none that can be read.
func certifiedName(c *config.Config) string {
	if !c.Identity.Enabled() {
		return ""
	}
	chain, err := identity.ReadCertificates(c.Identity.CertFile)
	if err != nil || !config.ValidCertname(identity.NameOf(chain[0])) {
		return "" // each compile fails, and says why
	}
	return identity.NameOf(chain[0])
}
