package eval

import (
	"fmt"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/pcore"
)

// CodeNoExtensions marks a read of a certificate extension on a host that has none at all.
const CodeNoExtensions = "no-extensions"

// Trusted gives the host's $trusted.
func (c *Compile) Trusted() *pcore.Hash {
	if c.in.Trusted == nil {
		return identity.Trusted(c.in.Certname, identity.Local, nil)
	}
	return c.in.Trusted
}

// watchedTrusted gives $trusted as the code sees it.
func (c *Compile) watchedTrusted() *pcore.Hash {
	trusted := c.Trusted()
	extensions, _ := trusted.Field("extensions")
	given, _ := extensions.(*pcore.Hash)
	if identity.IsRemote(trusted) || given.Len() > 0 {
		return trusted
	}
	watched := trusted.Clone()
	watched.Set(pcore.String("extensions"), pcore.NewLazyHash(noExtensions{c}))
	return watched
}

// noExtensions is an empty hash that warns when it is read: the host would lose its role without a word. It implements pcore.HashSource.
type noExtensions struct{ c *Compile }

func (n noExtensions) Get(name string) (pcore.Value, bool) {
	message := fmt.Sprintf("The code reads the certificate extension '%s', and this host has no certificate and no trusted_extensions, so it is undef", name)
	n.c.warn(diag.Pos{}, CodeNoExtensions, message, "Set identity or trusted_extensions in the host's config. 'pullet init --from-agent' takes the agent's certificate.")
	return pcore.Undef, false
}

func (n noExtensions) Keys() []string {
	if n.c.in.Lint { // a run is spared this, since code that prints all of $trusted comes here too
		n.c.warn(diag.Pos{}, CodeNoExtensions, "The code walks the certificate's extensions, and this host has no certificate and no trusted_extensions, so it finds none",
			"Set identity or trusted_extensions in the host's config. 'pullet init --from-agent' takes the agent's certificate.")
	}
	return nil
}
