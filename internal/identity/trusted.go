package identity

import (
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// The values of $trusted['authenticated'].
const (
	Remote = "remote" // from a certificate
	Local  = "local"  // the host's own word
)

// Extension is one entry of $trusted['extensions'].
type Extension struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Trusted builds $trusted, with its keys in Puppet's order.
func Trusted(certname, authenticated string, extensions []Extension) *pcore.Hash {
	byName := pcore.NewHash(len(extensions))
	for _, e := range extensions {
		byName.Set(pcore.String(e.Name), pcore.String(e.Value))
	}
	hostname, rest, qualified := strings.Cut(certname, ".")
	domain := pcore.Undef
	if qualified {
		domain = pcore.String(rest)
	}
	return pcore.HashOf(
		pcore.String("authenticated"), pcore.String(authenticated),
		pcore.String("certname"), pcore.String(certname),
		pcore.String("extensions"), byName,
		pcore.String("hostname"), pcore.String(hostname),
		pcore.String("domain"), domain,
		pcore.String("external"), pcore.NewHash(0),
	)
}

// IsRemote reports whether a $trusted says that it came from a certificate.
func IsRemote(trusted *pcore.Hash) bool {
	authenticated, _ := trusted.Field("authenticated")
	return authenticated == pcore.String(Remote)
}
