package run

import (
	"context"
	"fmt"
	"time"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets"
)

// Subject is the host that a catalog is for, and all that its compile may ask.
type Subject struct {
	Certname string
	Trusted  *pcore.Hash // nil for a host with no certificate
	Facts    *facts.Set
	Node     Classification
	Peers    Peers // nil without a mesh
	Secrets  *secrets.Store
	Log      diag.Log
	Mask     *mask.Set
}

// NewRequest builds the request for a compile. Runs, previews and `compile` all start from it, so that they see the same host.
func NewRequest(env *compiler.Environment, s Subject) compiler.Request {
	request := compiler.Request{
		Certname: s.Certname, Trusted: s.Trusted, Facts: s.Facts, Classes: s.Node.Classes, Parameters: s.Node.Parameters,
		Log: s.Log, Mask: s.Mask,
	}
	usePeers(&request, s.Peers)
	useSecrets(&request, s.Secrets, env.Modules())
	return request
}

// WithCompileLimit bounds the time of one compile.
func WithCompileLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	const longest = 10 * time.Minute
	return context.WithTimeoutCause(ctx, longest, fmt.Errorf("it took longer than the limit of %v", longest))
}

// useSecrets gives a compile, and the Deferred calls in its catalog, Vault and eyaml.
func useSecrets(request *compiler.Request, store *secrets.Store, modules []compiler.Module) {
	moduleDir := ""
	for _, m := range modules {
		if m.Name == "vault_lookup" {
			moduleDir = m.Dir
		}
	}
	addFunction(request, "vault_lookup::lookup", compiler.Function{Call: store.VaultLookup(moduleDir), Returns: "Sensitive"})
	request.Backends = map[string]compiler.Backend{"eyaml_lookup_key": store.Eyaml, "hiera_vault": store.HieraVault}
}
